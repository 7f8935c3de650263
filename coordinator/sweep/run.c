#include "coordinator/sweep/run.h"

#include <math.h>

#include "proto/base/error.h"

double cg_run_seconds(const cg_sweep_run_t *run)
{
    return (double)(g_get_monotonic_time() - run->started_at) / G_USEC_PER_SEC;
}

double cg_run_seconds_left(const cg_sweep_run_t *run)
{
    if (run->tally.grows_until > 0)
        return run->tally.grows_until - cg_run_seconds(run);
    double left = cg_scheduler_share_left(run->scheduler);
    if (!run->tally.is_listed || left > 0.999)
        return -1;
    return cg_run_seconds(run) * MAX(left, 0) / (1 - left);
}

gboolean cg_run_begin(cg_sweep_run_t *run, GError **error)
{
    if (run->id.run || !run->store)
        return TRUE;
    if (!cg_store_begin_run(run->store, run->identity, run->part, run->parts, run->description,
                            &run->id, error))
        return FALSE;
    if (run->id.resumed && run->parts == 1)
        cg_note("resuming sweep %u", run->id.sweep);
    return cg_run_publish(run, CG_RUN_RUNNING, error);
}

gboolean cg_run_publish(const cg_sweep_run_t *run, cg_run_state_t state, GError **error)
{
    if (!run->id.run)
        return TRUE;
    const cg_run_counts_t *tally = &run->tally;
    double seconds = cg_run_seconds(run);
    double left = cg_run_seconds_left(run);
    cg_run_progress_t progress = {.state = state,
                                  .host = g_get_host_name(),
                                  .ranks = cg_grid_ranks(run->grid),
                                  .slots = cg_grid_slots(run->grid),
                                  .bugs = tally->bugs,
                                  .modules = tally->modules,
                                  .jobs = tally->jobs,
                                  .jobs_done = tally->jobs_compiled + tally->jobs_reused,
                                  .jobs_reused = tally->jobs_reused,
                                  .listing_done = tally->is_listed,
                                  .jobs_per_second = (double)tally->jobs_compiled / seconds,
                                  .seconds = seconds,
                                  .seconds_left = left < 0 ? NAN : left};
    return cg_store_update_run(run->store, &run->id, &progress, error);
}

gboolean cg_run_sight(cg_sweep_run_t *run, const cg_cell_t *cell)
{
    guint before = run->tally.bugs;
    run->tally.bugs += cell->finding && cg_ledger_sight(run->ledger, cell->finding);
    for (guint i = 0; i < cell->unmasked_count; i++)
        run->tally.bugs += cg_ledger_sight(run->ledger, cell->unmasked[i]);
    return run->tally.bugs > before;
}

void cg_run_redo_cut_jobs(cg_sweep_run_t *run)
{
    guint64 count = cg_hangs_reschedule(run->hangs, run->scheduler);
    guint64 compiled = MIN(count, run->tally.jobs_compiled);
    run->tally.jobs_compiled -= compiled;
    run->tally.jobs_reused -= count - compiled;
}
