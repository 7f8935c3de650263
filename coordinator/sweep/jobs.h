/* jobs.h - which jobs have a stored result that still counts, and the way of the others: from the
 * scheduler to the grid, and from there to the ledger. */
#pragma once

#include "coordinator/sweep/run.h"

/* Reads what earlier runs have learnt of the runner and of hangs. */
gboolean cg_jobs_recall(cg_sweep_run_t *run, GError **error);

/* Counts the jobs of MODULES (of cg_entry_t), and schedules those that are not known yet. */
gboolean cg_jobs_schedule(cg_sweep_run_t *run, const GPtrArray *modules, GError **error);

/* Gives a free slot the next shard. False if there is none now. */
gboolean cg_jobs_assign(cg_sweep_run_t *run);

/* Stores that the hang of the finding with this number has been seen to finish. */
gboolean cg_jobs_refute_hang(cg_sweep_run_t *run, guint32 finding, GError **error);

/* Schedules the jobs again that were cut short as such a hang. */
void cg_jobs_redo_cut(cg_sweep_run_t *run);
