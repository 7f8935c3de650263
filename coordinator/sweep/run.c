#include "coordinator/sweep/run.h"

#include <math.h>
#include <unistd.h>

#include "coordinator/lib/listing/lines.h"
#include "proto/base/error.h"

static const double terminal_seconds = 0.2, log_seconds_least = 3, log_seconds_most = 60;

double cg_run_seconds(const cg_sweep_run_t *run)
{
    return (double)(g_get_monotonic_time() - run->started_at) / G_USEC_PER_SEC;
}

/* NaN while there is no estimate. */
static double seconds_of_work_left(const cg_sweep_run_t *run)
{
    const cg_run_counts_t *tally = &run->tally;
    double share = cg_scheduler_share_left(run->scheduler);
    if (run->phase < CG_RUN_GROWING && tally->is_listed && share <= 0.999)
        return cg_run_seconds(run) * MAX(share, 0) / (1 - share);
    if (run->phase == CG_RUN_GROWING && tally->grows_until > 0)
        return MAX(tally->grows_until - cg_run_seconds(run), 0);
    if (run->phase == CG_RUN_DIAGNOSING && tally->diagnosed && tally->undiagnosed)
        return tally->triage_seconds / tally->diagnosed * tally->undiagnosed /
               MAX(cg_grid_slots(run->grid), 1);
    return NAN;
}

static cg_run_progress_t progress_of(const cg_sweep_run_t *run, cg_run_state_t state)
{
    const cg_run_counts_t *tally = &run->tally;
    double seconds = cg_run_seconds(run);
    double left = seconds_of_work_left(run);
    if (run->time_limit > 0 && left > run->time_limit - seconds)
        left = MAX(run->time_limit - seconds, 0);
    return (cg_run_progress_t){
        .state = state,
        .phase = MAX(run->phase, tally->is_listed ? CG_RUN_COMPILING : CG_RUN_LISTING),
        .host = g_get_host_name(),
        .ranks = cg_grid_ranks(run->grid),
        .slots = cg_grid_slots(run->grid),
        .bugs = tally->bugs,
        .diagnosed = tally->diagnosed,
        .undiagnosed = tally->undiagnosed,
        .questions = tally->questions,
        .tries = tally->tries,
        .modules = tally->modules,
        .jobs = tally->jobs,
        .jobs_done = tally->jobs_compiled + tally->jobs_reused,
        .jobs_reused = tally->jobs_reused,
        .listing_done = tally->is_listed,
        .jobs_per_second = (double)tally->jobs_compiled / seconds,
        .seconds = seconds,
        .seconds_left = left};
}

void cg_run_show_progress(cg_sweep_run_t *run)
{
    double now = cg_run_seconds(run);
    if (now - run->shown_at < terminal_seconds || !(run->tally.jobs || run->tally.tries))
        return;
    /* Under mpirun a person may be watching a log, so its first lines come sooner. */
    gboolean is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal && now - run->shown_at < CLAMP(now / 5, log_seconds_least, log_seconds_most))
        return;
    cg_run_progress_t progress = progress_of(run, CG_RUN_RUNNING);
    g_autofree char *line = cg_line_of_progress(&progress);
    /* The cursor goes back to the start, so that a message overwrites the line. */
    fprintf(stderr, is_terminal ? "%s\033[K\r" : "cgsweep: %s\n", line);
    run->shown_at = now;
    run->is_on_screen = is_terminal;
}

void cg_run_clear_progress(cg_sweep_run_t *run)
{
    if (run->is_on_screen)
        fputs("\033[K", stderr);
    run->is_on_screen = FALSE;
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
    cg_run_progress_t progress = progress_of(run, state);
    return !run->id.run || cg_store_update_run(run->store, &run->id, &progress, error);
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
