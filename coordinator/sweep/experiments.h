/* experiments.h - has the grid examine, replay and reduce findings, as the catalog asks. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct cg_chores cg_chores_t;

/* Borrows RUN. */
cg_chores_t *cg_chores_new(cg_sweep_run_t *run, gboolean reduce);
void cg_chores_free(cg_chores_t *chores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_chores_t, cg_chores_free)

/* Replaces the waiting chores by what the catalog lacks; while jobs remain, only for examinations.
 */
gboolean cg_chores_refill(cg_chores_t *chores, gboolean are_jobs_done, GError **error);

/* How many wait or are under way. */
guint cg_chores_left(const cg_chores_t *chores);

/* Hands chores to free slots. */
gboolean cg_chores_assign(cg_chores_t *chores, GError **error);
