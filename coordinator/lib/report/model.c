/* model.c - builds a report: its totals and notices here, and the rest in the model_*.c files. */
#include "coordinator/lib/listing/not_run.h"
#include "coordinator/lib/report/builder.h"
#include "coordinator/lib/report/paths.h"
#include "coordinator/lib/report/redact.h"

static void build_totals(cg_report_t *report, const cg_catalog_t *catalog)
{
    cg_report_totals_t *totals = &report->totals;
    totals->modules = catalog->sweep->modules;
    totals->jobs = catalog->totals.jobs;
    totals->planned_jobs = catalog->sweep->jobs;
    totals->rechecked = catalog->totals.rechecked;
    totals->disagreements = catalog->totals.disagreements;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++)
        CG_ADD_ROW(totals->outcomes, cg_job_count_t, cg_outcome_name(outcome),
                   catalog->totals.outcomes[outcome]);
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        CG_ADD_ROW(totals->verdicts, cg_job_count_t, cg_verdict_name(verdict),
                   catalog->totals.verdicts[verdict]);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (catalog->totals.skipped[reason])
            CG_ADD_ROW(totals->skipped, cg_job_count_t, reason ? cg_reason_name(reason) : "other",
                       catalog->totals.skipped[reason]);
    }
    CG_EACH (const cg_report_bug_t, entry, report->bugs) {
        totals->open_bugs += entry->open;
        totals->open_bugs_unseen += entry->open && !entry->bug->sweep_jobs;
    }
}

#define notify(report, kind, ...)                                                                  \
    CG_ADD_ROW((report)->notices, cg_notice_t, kind, cg_phrase(__VA_ARGS__))

static void notify_of_progress(cg_report_t *report, const cg_sweep_t *sweep)
{
    gboolean running = FALSE;
    for (guint i = 0; i < sweep->runs->len; i++)
        running |= ((cg_run_progress_t *)sweep->runs->pdata[i])->state == CG_RUN_RUNNING;
    if (running)
        report->sweep.state = "running";
    if (*sweep->description->failure) {
        report->sweep.state = CG_SWEEP_FAILED;
        notify(report, CG_SWEEP_FAILED, "This run failed before its first job: %s.",
               sweep->description->failure);
        return;
    }
    if (sweep->complete)
        return;
    guint parts = sweep->description->parts;
    guint begun = sweep->runs->len;
    notify(
        report, report->sweep.state,
        "This sweep is %s: %s of the %s jobs listed so far have run%s. Every figure is of those, "
        "and a bug that is missing may yet show.%s",
        running ? "still running" : "partial", cg_phrase_number(report->totals.jobs),
        cg_phrase_number(sweep->jobs),
        begun < parts ? cg_phrase(", and only %u of its %u parts began", begun, parts) : "",
        running || begun < parts ? "" : " The same cgsweep command resumes it.");
}

static void notify_of_not_run(cg_report_t *report, const cg_catalog_t *catalog)
{
    g_autofree char *text = cg_not_run_text(catalog, FALSE);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n ", -1);
    g_autofree char *joined = g_strjoinv("", lines);
    notify(report, "not-run", "%s", g_strdelimit(joined, "\n", ' '));
}

static void notify_of_disagreements(cg_report_t *report)
{
    if (report->totals.disagreements)
        notify(report, "disagreements",
               "Stock llc and opt failed %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
               " jobs that the fast path had passed and that were rechecked. Their results are "
               "shown, but other failures may be hidden; cgsweep --engine tools finds them all.",
               report->totals.disagreements, report->totals.rechecked);
}

static void notify_of_assertions(cg_report_t *report)
{
    g_autoptr(GPtrArray) without = g_ptr_array_new();
    CG_EACH (const cg_report_build_t, build, report->llvm) {
        if (!build->assertions)
            cg_add_to_set(without, cg_llvm_label(build->llvm));
    }
    if (without->len)
        notify(report, "no-assertions",
               "LLVM %s %s built without assertions, so many bugs pass unseen. To find them, sweep "
               "a build made with LLVM_ENABLE_ASSERTIONS=ON.",
               cg_phrase_list(without, G_MAXUINT), without->len > 1 ? "were" : "was");
}

static gboolean count_module(const cg_module_t *module, gpointer builder,
                             G_GNUC_UNUSED GError **error)
{
    cg_count_jobs(builder, module);
    cg_count_module(builder, module);
    return TRUE;
}

static void begin(cg_report_t *report)
{
    cg_record_init(&cg_report_record, report);
    report->version = CG_REPORT_VERSION;
    report->generator = "cgcorpus " CG_VERSION;
    report->rules = CG_SIGNATURE_VERSION;
}

void cg_report_add_error(cg_report_t *report, const char *message)
{
    g_autoptr(GArray) no_roots = CG_ROWS(char);
    notify(report, CG_SWEEP_FAILED, "This run failed: %s.", cg_relative_paths(no_roots, message));
}

void cg_report_build_empty(cg_report_t *report, const char *failure)
{
    begin(report);
    report->sweep.started = g_get_real_time() / G_USEC_PER_SEC;
    report->sweep.state = failure ? CG_SWEEP_FAILED : CG_SWEEP_STARTING;
    if (failure)
        cg_report_add_error(report, failure);
    else
        notify(report, CG_SWEEP_STARTING,
               "This run is starting, was killed before it stored a result, or was a dry run.");
}

gboolean cg_report_build_whole(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                               guint32 baseline, GError **error)
{
    begin(report);
    cg_builder_t builder = {.report = report, .catalog = catalog};
    g_autoptr(GArray) kept = cg_kept_modules(store, catalog, error);
    if (!kept || !cg_growth_build(&report->growth, store, catalog, kept, error) ||
        !cg_build_bugs(&builder, store, error) ||
        !cg_comparison_of_sweep(catalog, store, &report->comparison, error))
        return FALSE;
    cg_build_gaps(&builder);
    cg_build_upstream(&builder);
    cg_build_history(&builder, baseline);
    build_totals(report, catalog);
    notify_of_progress(report, catalog->sweep);
    notify_of_not_run(report, catalog);
    notify_of_disagreements(report);
    notify_of_assertions(report);

    builder.configs = g_new0(struct cg_config_jobs, catalog->configs->len);
    g_autofree guint64 *grown_modules = builder.grown_modules = g_new0(guint64, catalog->bugs->len);
    builder.origins = cg_origins_new();
    gboolean saw_all = cg_sweep_each_module(catalog->sweep, store, count_module, &builder, error);
    cg_build_backends(&builder);
    cg_build_corpus(&builder);
    cg_build_origins(&builder);
    cg_build_discovery(&builder);
    return saw_all;
}

gboolean cg_report_build(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                         guint32 baseline, GError **error)
{
    return cg_report_build_whole(report, catalog, store, baseline, error) &&
           cg_report_redact(report, catalog, store, error);
}

void cg_report_clear(cg_report_t *report)
{
    g_clear_pointer(&report->copies, g_ptr_array_unref);
    g_clear_pointer(&report->comparison, cg_comparison_free);
    cg_record_clear(&cg_report_record, report);
}
