/* checks.h - has the grid check the jobs that seem to have broken since the baseline. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct cg_check_queue cg_check_queue_t;

/* Borrows RUN. */
cg_check_queue_t *cg_check_queue_new(cg_sweep_run_t *run);
void cg_check_queue_free(cg_check_queue_t *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_check_queue_t, cg_check_queue_free)

/* Plans the next round, once the jobs are done and the queue is empty. It stays empty if the sweep
 * has no baseline. */
gboolean cg_check_queue_refill(cg_check_queue_t *queue, GError **error);

/* How many are waiting or running. */
guint cg_check_queue_left(const cg_check_queue_t *queue);

/* Hands checks to free slots. */
void cg_check_queue_assign(cg_check_queue_t *queue);
