/* builder.h - runs the user's build command in a checkout of its own, here or on a SLURM node. */
#pragma once

#include <sys/types.h>

#include "corpus-tools/bisect/repository.h"
#include "proto/base/error.h"

/* Set the first four, and zero the rest. Strings are interned. */
typedef struct {
    const cg_repository_t *repository;
    const char *command;
    const char *folder; /* holds the checkouts and logs */
    guint number;       /* from 0 */

    const char *checkout;
    int lock;
    pid_t process; /* 0 while it is idle */
    cg_node_t *commit;
    const char *log;
} cg_builder_t;

/* The nodes of the SLURM job that this process is in, or 1. */
guint cg_job_nodes(void);

gboolean cg_builder_start(cg_builder_t *builder, cg_node_t *commit, GError **error);

typedef enum {
    CG_BUILD_RUNNING,
    CG_BUILD_DONE,
    CG_BUILD_FAILED,
    CG_BUILD_KILLED, /* as for lack of memory, so another run may try it again */
    CG_BUILD_LOST,   /* for a cause that says nothing of the commit */
} cg_build_state_t;

/* Does not wait. ERROR is set for CG_BUILD_LOST. */
cg_build_state_t cg_builder_poll(cg_builder_t *builder, GError **error);

/* Fails with CODE, PROBLEM, and the end of the last build's log. */
gboolean cg_builder_fail(const cg_builder_t *builder, cg_error_t code, const char *problem,
                         GError **error);

/* Ends its build. The checkout and its build tree stay for the next run. */
void cg_builder_clear(cg_builder_t *builder);
