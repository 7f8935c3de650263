/* experiments.h - runs on the grid the experiments that a sweep's bugs still need. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct {
    gboolean reduce;         /* every bug, with no limit on the total time */
    gboolean diagnose;       /* the listed bugs, best first, as far as the time allows */
    double diagnose_seconds; /* 0 goes by the time that the jobs took */
} cg_experiment_options_t;

typedef struct cg_experiment_queue cg_experiment_queue_t;

/* Borrows RUN. */
cg_experiment_queue_t *cg_experiment_queue_new(cg_sweep_run_t *run,
                                               cg_experiment_options_t options);
void cg_experiment_queue_free(cg_experiment_queue_t *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_experiment_queue_t, cg_experiment_queue_free)

/* Replaces the waiting experiments by a new plan. Until the jobs are done, it only examines. */
gboolean cg_experiment_queue_refill(cg_experiment_queue_t *queue, gboolean are_jobs_done,
                                    GError **error);

/* How many are waiting or running. */
guint cg_experiment_queue_left(const cg_experiment_queue_t *queue);

/* Hands experiments to free slots. */
gboolean cg_experiment_queue_assign(cg_experiment_queue_t *queue, GError **error);
