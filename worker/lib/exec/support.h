/* support.h - which constructs the targets of one LLVM can compile, found by trying each once.
 * Use one per thread. It has its own executor, so it works while a job is running. A probe that
 * crashes LLVM is never a finding. */
#pragma once

#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/retarget.h"

typedef struct cg_support cg_support_t;

/* Starts no process until the first question. */
cg_support_t *cg_support_new(const cg_toolchain_t *toolchain);
void cg_support_free(cg_support_t *support);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_support_t, cg_support_free)

/* The prober for CONFIG's triple, CPU and features. It answers no only if LLVM fails or hangs on
 * the probe and yet compiles an empty function. Borrowed. */
cg_prober_t *cg_support_prober(cg_support_t *support, const cg_config_t *config);

/* The data layout of CONFIG's target, interned; NULL if llc does not tell it. */
const char *cg_support_layout(cg_support_t *support, const cg_config_t *config);

/* Fails, as cg_executor_run() does, if a probe could not be run since the last call. */
gboolean cg_support_check(cg_support_t *support, GError **error);

/* The interned names of the features that llc lists for TRIPLE. Adds its CPUs to CPUS, unless that
 * is NULL. Fails as cg_executor_run() does. */
GPtrArray *cg_list_features(cg_executor_t *executor, const char *triple, GPtrArray *cpus,
                            GError **error);
