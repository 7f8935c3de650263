/* executors.h - an executor for each toolchain of a state that this host still has.
 * Not thread-safe. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "worker/lib/exec/executor.h"

typedef struct cg_executors cg_executors_t;

cg_executors_t *cg_executors_new(const cg_catalog_t *catalog);
void cg_executors_free(cg_executors_t *executors);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_executors_t, cg_executors_free)

/* Borrowed, or NULL if the toolchain BUILD is gone or has changed. */
cg_executor_t *cg_executors_get(const cg_executors_t *executors, const char *build);

/* Makes Ctrl-C, SIGTERM and SIGHUP end all jobs and STORE's waits with CG_ERROR_STOPPED. */
void cg_executors_stop_on_signals(cg_store_t *store);
