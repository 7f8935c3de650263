#include "coordinator/sweep/sweep.h"

#include <signal.h>

#include "coordinator/lib/listing/index.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/sweep/checks.h"
#include "coordinator/sweep/growth.h"
#include "coordinator/sweep/jobs.h"
#include "coordinator/sweep/live_report.h"
#include "coordinator/sweep/setup.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

/* While the corpus is being listed, one task in this many compiles. */
enum {
    LISTING_TURNS = 4
};
static const double publish_seconds = 2;
/* mpirun follows TERM with KILL within a second. */
static const double hurried_stop_seconds = 0.4;
/* As its interrupt, this keeps the store from waiting for Redis. */
static const volatile int no_waiting = 1;

const cg_command_line_t cg_sweep_command_line = {
    .usage = "[CORPUS...]",
    .summary = "Compiles every module of a corpus (default: ./corpus) for every target and level,\n"
               "and keeps a list of the distinct bugs. Run it alone, or under mpirun or srun.",
    .settings = "llvm target opt isel verify passes optimize llc-flag preset target-table "
                "as-written raw unmask "
                "reduce no-diagnose diagnose-time compare engine grow no-feedback seed "
                "jobs " CG_LIMIT_SETTINGS " " CG_CONTAINMENT_SETTINGS
                " node-memory time-limit part lease force coverage dry-run "
                "fail-on baseline report revision keep-builds keep-size " CG_STORE_SETTINGS,
};

struct sweep {
    cg_setup_t *setup;
    cg_sweep_run_t *run;
    cg_intake_t *intake;
    cg_triage_t *triage;
    cg_check_queue_t *checks;
    cg_growing_t *growing; /* NULL until the corpus is swept, and without --grow */
    const volatile int *signal;
    cg_live_report_t *report;
    guint turns;
    double published_at;
};

static void feed_slots(struct sweep *sweep)
{
    while (cg_grid_has_free_slot(sweep->run->grid)) {
        gboolean compiles_first = ++sweep->turns % LISTING_TURNS == 0;
        if (!(compiles_first && cg_jobs_assign(sweep->run)) && !cg_intake_assign(sweep->intake) &&
            !cg_jobs_assign(sweep->run) && !(sweep->growing && cg_growing_assign(sweep->growing)))
            return;
    }
}

static gboolean check_not_stopped(const struct sweep *sweep, GError **error)
{
    double limit = sweep->run->time_limit;
    if (*sweep->signal)
        return cg_fail(error, CG_ERROR_STOPPED, "stopped by a signal");
    /* However short the limit, a run does one job first, so that resuming always makes progress. */
    gboolean has_advanced = sweep->run->tally.jobs_compiled || sweep->run->tally.experiments_done ||
                            sweep->run->tally.tries;
    return limit <= 0 || cg_run_seconds(sweep->run) < limit || !has_advanced ||
           cg_fail(error, CG_ERROR_STOPPED, "stopped at the time limit");
}

static guint tasks_left(const struct sweep *sweep)
{
    return cg_triage_left(sweep->triage) + cg_check_queue_left(sweep->checks);
}

/* A report that cannot be written now must not stop the sweep. The last one decides. */
static gboolean update_report(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    if (!cg_live_report_is_due(sweep->report, run))
        return TRUE;
    if (!cg_intake_flush(sweep->intake, error) || !cg_ledger_commit(run->ledger, TRUE, error))
        return FALSE;
    g_autoptr(GError) problem = NULL;
    if (!cg_live_report_write(sweep->report, run, NULL, &problem))
        cg_note("%s", problem->message);
    return TRUE;
}

static gboolean merge_coverage(const struct sweep *sweep, GError **error)
{
    return !sweep->setup->coverage ||
           cg_coverage_merge(sweep->setup->coverage,
                             sweep->growing ? CG_REACHED_BY_GROWING : CG_REACHED_BY_CORPUS, error);
}

/* One round of the event loop. Slots are fed before Redis is waited for. */
static gboolean step(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    if (!check_not_stopped(sweep, error) || !cg_triage_assign(sweep->triage, error))
        return FALSE;
    cg_check_queue_assign(sweep->checks);
    feed_slots(sweep);
    if (run->phase != CG_RUN_CHECKING && cg_triage_is_due(sweep->triage) &&
        !(cg_intake_flush(sweep->intake, error) && cg_triage_plan(sweep->triage, error) &&
          cg_triage_assign(sweep->triage, error)))
        return FALSE;
    run->tally.questions = tasks_left(sweep);
    if (!cg_ledger_commit(run->ledger, FALSE, error) || !update_report(sweep, error))
        return FALSE;
    if (cg_run_seconds(run) - sweep->published_at >= publish_seconds) {
        sweep->published_at = cg_run_seconds(run);
        if (!cg_run_publish(run, CG_RUN_RUNNING, error))
            return FALSE;
    }
    cg_run_show_progress(run);
    gboolean is_awaiting = cg_grid_tasks(run->grid) || !cg_grid_has_free_slot(run->grid);
    return (!is_awaiting || cg_grid_pump(run->grid, error)) && merge_coverage(sweep, error) &&
           cg_intake_admit(sweep->intake, error);
}

static gboolean drain_scheduler(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    while (!run->tally.is_listed || !cg_scheduler_is_empty(run->scheduler)) {
        if (!step(sweep, error))
            return FALSE;
    }
    return TRUE;
}

/* The modules that earlier runs grew are swept first, so that their failures are known. */
static gboolean grow(struct sweep *sweep, GError **error)
{
    sweep->growing = cg_growing_new(sweep->run, sweep->intake, sweep->setup->growth, error);
    if (!sweep->growing || !cg_intake_admit(sweep->intake, error) || !drain_scheduler(sweep, error))
        return FALSE;
    sweep->run->phase = CG_RUN_GROWING;
    cg_growing_start(sweep->growing, sweep->setup->triage.diagnose);
    while (!cg_growing_is_done(sweep->growing)) {
        if (!step(sweep, error) || !cg_growing_save(sweep->growing, FALSE, error))
            return FALSE;
    }
    return cg_growing_save(sweep->growing, TRUE, error) && drain_scheduler(sweep, error);
}

static gboolean do_jobs(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    if (!drain_scheduler(sweep, error))
        return FALSE;
    /* One part of many may well be empty. */
    if (!run->tally.modules && run->parts == 1 && *sweep->setup->roots) {
        const char *example = cg_intake_first_left_out(sweep->intake);
        return cg_fail(error, CG_ERROR_INPUT, "found no LLVM module in %s%s%s%s",
                       sweep->setup->roots[0], sweep->setup->roots[1] ? " or the other paths" : "",
                       example ? "; " : "", example ? example : "");
    }
    /* Until the run says that it has listed the corpus, the catalog adds earlier runs' modules. */
    return cg_run_begin(run, error) && (!run->seeds || grow(sweep, error)) &&
           cg_intake_flush(sweep->intake, error) && cg_ledger_commit(run->ledger, TRUE, error) &&
           cg_run_publish(run, CG_RUN_RUNNING, error);
}

/* The last round may have seen a hang finish, and the jobs that it cut short come first. */
static gboolean plan_experiments(struct sweep *sweep, GError **error)
{
    cg_jobs_redo_cut(sweep->run);
    if (!drain_scheduler(sweep, error))
        return FALSE;
    sweep->run->phase = CG_RUN_DIAGNOSING;
    return cg_triage_plan(sweep->triage, error);
}

static gboolean plan_checks(struct sweep *sweep, GError **error)
{
    sweep->run->phase = CG_RUN_CHECKING;
    return cg_check_queue_refill(sweep->checks, error);
}

/* The results of one round may call for another. */
static gboolean do_rounds(struct sweep *sweep, gboolean (*plan)(struct sweep *, GError **),
                          GError **error)
{
    while (plan(sweep, error)) {
        if (!tasks_left(sweep))
            return TRUE;
        while (tasks_left(sweep)) {
            if (!step(sweep, error))
                return FALSE;
        }
    }
    return FALSE;
}

static void print_dry_run(const cg_setup_t *setup)
{
    const cg_run_counts_t *tally = &setup->run.tally;
    cg_matrix_print(setup->matrix, stdout);
    printf("\n%" G_GUINT64_FORMAT " job%s for %" G_GUINT64_FORMAT " module%s", tally->jobs,
           cg_plural(tally->jobs), tally->modules, cg_plural(tally->modules));
    if (tally->duplicates || tally->left_out)
        printf(" (besides %" G_GUINT64_FORMAT " duplicate%s and %" G_GUINT64_FORMAT
               " other file%s)",
               tally->duplicates, cg_plural(tally->duplicates), tally->left_out,
               cg_plural(tally->left_out));
    putchar('\n');
}

static int conclude(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    if (sweep->setup->is_dry) {
        print_dry_run(sweep->setup);
        cg_run_check_damage(run, NULL, error);
        return CG_EXIT_DONE;
    }
    g_autoptr(GString) coverage = g_string_new(NULL);
    if ((sweep->setup->coverage && !cg_coverage_save(sweep->setup->coverage, coverage, error)) ||
        !cg_run_publish(run, run->tally.damaged ? CG_RUN_STOPPED : CG_RUN_COMPLETE, error))
        return CG_EXIT_DONE;
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_PLAIN, error);
    g_autoptr(cg_comparison_t) comparison = NULL;
    if (!catalog || !cg_history_save(catalog, run->store, error) ||
        (coverage->len && catalog->sweep->complete && !cg_coverage_forget_blocks(run, error)) ||
        !cg_comparison_of_sweep(catalog, run->store, &comparison, error) ||
        (comparison && !cg_gate_save(comparison, catalog->sweep, run->store, error)))
        return CG_EXIT_DONE;
    g_autofree char *summary = cg_catalog_summary(catalog, comparison, cg_store_flags(run->store));
    printf("%s%s%s", sweep->growing ? cg_growing_summary(sweep->growing) : "", coverage->str,
           summary);
    (void)fflush(stdout); /* main() reports a failure */
    if (!cg_run_check_damage(run, catalog, error) ||
        !cg_fold_old_builds(catalog, run->store, error) ||
        !cg_index_update(catalog, run->store, error))
        return CG_EXIT_DONE;
    if (sweep->setup->fail_on == CG_FAIL_ON_REGRESSION && !comparison) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "the state no longer has the baseline's results");
        return CG_EXIT_DONE;
    }
    /* One part of a sweep passes if the jobs that have run so far do. */
    if (sweep->setup->fail_on == CG_FAIL_ON_REGRESSION &&
        (comparison->broken->len || comparison->obstacle))
        return cg_comparison_exit_status(comparison, error);
    guint new_bugs =
        cg_catalog_record(catalog)->new->len + cg_catalog_record(catalog)->regressed->len;
    /* The next sweep will not call these bugs new, so their status must not be hidden. */
    gboolean fails = new_bugs && sweep->setup->fail_on == CG_FAIL_ON_NEW;
    cg_run_check_undone(run, fails ? NULL : error);
    return fails ? CG_EXIT_CONDITION : CG_EXIT_DONE;
}

/* Saves what has been done, if the store still answers: it is not waited for again. */
static void salvage(struct sweep *sweep, GError **error)
{
    cg_sweep_run_t *run = sweep->run;
    if (!run->id.run)
        return;
    cg_store_set_interrupt(run->store, &no_waiting);
    if (cg_ledger_commit(run->ledger, TRUE, NULL) && cg_intake_flush(sweep->intake, NULL) &&
        (!sweep->growing || cg_growing_save(sweep->growing, TRUE, NULL)) &&
        merge_coverage(sweep, NULL) &&
        (!sweep->setup->coverage || cg_coverage_save(sweep->setup->coverage, NULL, NULL)))
        cg_run_publish(run, CG_RUN_STOPPED, NULL);
    if (!g_error_matches(*error, CG_ERROR, CG_ERROR_STOPPED))
        return;
    g_autoptr(GError) stop = g_steal_pointer(error);
    cg_fail(error, CG_ERROR_STOPPED, "%s after %s of %s%s jobs; the same command resumes",
            stop->message, cg_phrase_number(run->tally.jobs_compiled + run->tally.jobs_reused),
            cg_phrase_number(run->tally.jobs), run->tally.is_listed ? "" : " or more");
}

static int drive(cg_setup_t *setup, cg_live_report_t *report, const volatile int *signal,
                 GError **error)
{
    cg_sweep_run_t *run = &setup->run;
    g_autoptr(cg_intake_t) intake = cg_intake_new(run, setup->walk, setup->roots);
    g_autoptr(cg_triage_t) triage = cg_triage_new(run, setup->triage);
    g_autoptr(cg_check_queue_t) checks = cg_check_queue_new(run);
    struct sweep sweep = {.setup = setup,
                          .run = run,
                          .intake = intake,
                          .triage = triage,
                          .checks = checks,
                          .signal = signal,
                          .report = report};
    /* Checks come last, because they go by bugs, which the diagnosis may still join or split. */
    gboolean is_done =
        do_jobs(&sweep, error) && (setup->is_dry || (do_rounds(&sweep, plan_experiments, error) &&
                                                     do_rounds(&sweep, plan_checks, error)));
    cg_run_clear_progress(run);
    int status = is_done ? conclude(&sweep, error) : CG_EXIT_DONE;
    gboolean is_hurried = *signal && *signal != SIGUSR1;
    cg_grid_stop(run->grid, is_hurried ? hurried_stop_seconds : setup->lease);
    if (!is_done)
        salvage(&sweep, error);
    g_clear_pointer(&sweep.growing, cg_growing_free);
    return status;
}

static gboolean follows_gate(cg_store_t *store)
{
    guint32 latest = 0;
    g_autoptr(cg_sweep_description_t) sweep = NULL;
    return cg_store_latest_sweep(store, &latest, NULL) &&
           cg_store_get(store, CG_TABLE_SWEEPS, latest, (void **)&sweep, NULL) && sweep &&
           (*sweep->tested || sweep->is_gate);
}

/* Stores FAILURE as the latest sweep, so that a report shows it and not an earlier run's result. It
 * does nothing for a run that has begun, or on whose result nothing depends: a mistyped path should
 * not hide the last sweep. */
static void save_early_failure(cg_setup_t *setup, const GError *failure)
{
    cg_sweep_run_t *run = &setup->run;
    const char *fail_on = cg_settings_get(setup->settings, "fail-on");
    gboolean is_gate =
        !g_strcmp0(fail_on, "regression") || cg_settings_get(setup->settings, "baseline");
    gboolean is_awaited = is_gate || fail_on;
    if (run->id.run || cg_settings_switch(setup->settings, "dry-run") ||
        !(is_awaited || g_error_matches(failure, CG_ERROR, CG_ERROR_ENVIRONMENT)))
        return;
    /* A wrong flag leaves no state behind. */
    gboolean makes_state = is_awaited && !g_error_matches(failure, CG_ERROR, CG_ERROR_USAGE);
    if (!run->store)
        run->store =
            cg_store_open(setup->settings, makes_state ? CG_STORE_CREATE : CG_STORE_EXISTING, NULL);
    if (!run->store)
        return;
    cg_store_set_interrupt(run->store, &no_waiting);
    if (!is_awaited && !follows_gate(run->store))
        return;
    g_autoptr(cg_sweep_description_t) sweep = cg_record_new(&cg_sweep_description_record);
    sweep->failure = cg_phrase_take(cg_text_line(failure->message));
    sweep->is_gate = is_gate;
    if (setup->baseline.build) {
        sweep->baseline = setup->baseline.build;
        sweep->tested = setup->baseline.tested;
    }
    g_autofree char *identity = g_uuid_string_random(); /* nothing resumes it */
    cg_run_progress_t progress = {.state = CG_RUN_STOPPED, .host = g_get_host_name()};
    if (cg_store_begin_run(run->store, identity, 1, 1, sweep, &run->id, NULL))
        cg_store_update_run(run->store, &run->id, &progress, NULL);
}

int cg_sweep(const cg_settings_t *settings, cg_grid_t *grid, cg_live_report_t *report,
             const volatile int *signal)
{
    g_autoptr(GError) error = NULL;
    g_auto(cg_setup_t) setup = {0};
    int status = cg_setup(&setup, settings, grid, signal, &error)
                     ? drive(&setup, report, signal, &error)
                     : CG_EXIT_DONE;
    /* The signal also reaches the programs that setup runs, which then look broken. */
    if (error && *signal && !setup.spool) {
        g_clear_error(&error);
        cg_fail(&error, CG_ERROR_STOPPED, "stopped by a signal before the first job");
    }
    if (error)
        save_early_failure(&setup, error);
    g_autoptr(GError) unwritten = NULL;
    cg_live_report_write(report, &setup.run, error, &unwritten);
    status = error ? cg_report_error(error) : status;
    int report_status = unwritten ? cg_report_error(unwritten) : CG_EXIT_DONE;
    return status ? status : report_status;
}
