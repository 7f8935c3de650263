#include "coordinator/sweep/run.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "coordinator/lib/listing/lines.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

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

/* --- A sweep that has left work undone must not pass --- */

enum {
    CAUSES_BYTES_MAX = 2000
};

static const char *const advice[CG_REASONS] = {
    [CG_REASON_READ_ERROR] = "make it readable, or remove it from the corpus",
    [CG_REASON_CHANGED] = "keep the corpus readable and unchanged during a sweep",
    [CG_REASON_KILLED] = "the node may lack memory (see --node-memory)",
    [CG_REASON_DENIED] = "give --allow-read, or remove the module from the corpus",
    [CG_REASON_UNCONTAINED] = "use a kernel with Landlock, or remove it from the corpus",
    [CG_REASON_SET_ASIDE] = "its cause is named above; remove it from the corpus if it stays",
    [CG_REASON_NO_CLANG] = "install one, or remove the source from the corpus",
};

static void note_damaged_pack(cg_sweep_run_t *run, const char *cause)
{
    const char *known = run->tally.damaged++ ? run->tally.damage : "";
    const char *after_pack = strstr(cause, " is damaged: ");
    g_autofree char *pack = g_strndup(cause, after_pack ? (gsize)(after_pack - cause) + 1 : 0);
    if (*known && (strstr(known, pack) || strlen(known) > CAUSES_BYTES_MAX))
        return;
    run->tally.damage = cg_phrase("%s%s; ", known, cause);
}

void cg_run_note_undone(cg_sweep_run_t *run, cg_reason_t reason, gboolean is_job, const char *name,
                        const char *detail)
{
    if (reason == CG_REASON_DAMAGED && detail)
        note_damaged_pack(run, detail);
    if (reason == CG_REASON_DAMAGED || !cg_reason_is_temporary(reason))
        return;
    cg_undone_t *undone = &run->tally.undone[reason];
    *(is_job ? &undone->jobs : &undone->others) += 1;
    undone->example = undone->example ? undone->example : g_intern_string(name);
}

gboolean cg_run_check_undone(const cg_sweep_run_t *run, GError **error)
{
    gboolean is_whole = TRUE;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        const cg_undone_t *undone = &run->tally.undone[reason];
        if (!undone->example)
            continue;
        is_whole = FALSE;
        g_autoptr(GString) amount = g_string_new(NULL);
        if (undone->jobs)
            g_string_printf(amount, "%" G_GUINT64_FORMAT " job%s%s", undone->jobs,
                            cg_plural(undone->jobs), undone->others ? " and " : "");
        if (undone->others)
            g_string_append_printf(amount, "%" G_GUINT64_FORMAT " input%s", undone->others,
                                   cg_plural(undone->others));
        cg_note("%s left undone, first %s: %s; %s", amount->str, undone->example,
                cg_reason_name(reason), advice[reason] ? advice[reason] : "see above");
    }
    return is_whole || cg_fail(error, CG_ERROR_ENVIRONMENT,
                               "not all was swept; the same command tries what is left undone");
}

/* Damage that is found before a job is scheduled costs nothing: the job is done again. */
static gboolean has_lost_results(const cg_sweep_run_t *run, const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    return cg_store_damage(run->store) && (sweep->modules < run->tally.modules ||
                                           (sweep->complete && catalog->totals.jobs < sweep->jobs));
}

gboolean cg_run_check_damage(const cg_sweep_run_t *run, const cg_catalog_t *catalog, GError **error)
{
    if (run->tally.damaged)
        return cg_fail(error, CG_ERROR_DAMAGED,
                       "%s%u module%s or more could not be read, so the sweep is not complete. "
                       "Replace the pack, or save the rest with 'cgcorpus import'",
                       run->tally.damage, run->tally.damaged, cg_plural(run->tally.damaged));
    return !catalog || !has_lost_results(run, catalog) ||
           cg_fail(error, CG_ERROR_DAMAGED,
                   "results of this sweep were in corrupt records; the same command redoes them");
}
