#include "corpus-tools/report/model_parts.h"

#include "corpus-tools/report/phrase.h"
#include "proto/base/text.h"

typedef struct {
    cg_backend_survey_t *backends;
    cg_corpus_survey_t *corpus;
} surveys_t;

static const char *state_of(const cg_sweep_t *sweep)
{
    for (size_t i = 0; i < json_array_size(sweep->runs); i++) {
        if (g_str_equal(cg_json_string(json_array_get(sweep->runs, i), "state"), "running"))
            return "running";
    }
    return sweep->complete ? "complete" : "partial";
}

static json_t *describe_sweep(const cg_catalog_t *catalog)
{
    const json_t *record = cg_catalog_record(catalog);
    return json_pack(
        "{sO ss sO sO sO sO sO sO}", "number", json_object_get(record, "sweep"), "state",
        state_of(catalog->sweep), "complete", json_object_get(record, "complete"), "started",
        json_object_get(record, "started"), "seconds", json_object_get(record, "seconds"), "llvm",
        json_object_get(record, "versions"), "revisions", json_object_get(record, "revisions"),
        "corpus", json_object_get(record, "corpus"));
}

static json_t *describe_builds(const cg_catalog_t *catalog)
{
    const json_t *builds = json_object_get(cg_catalog_record(catalog), "builds");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const cg_toolchain_t *llvm =
            cg_catalog_toolchain(catalog, json_string_value(json_array_get(builds, i)));
        if (llvm)
            json_array_append_new(
                rows, cg_with_revision(json_pack("{ss ss so sb sb}", "version", llvm->version,
                                                 "build", llvm->build, "tools",
                                                 cg_json_text(llvm->tools), "assertions",
                                                 llvm->assertions, "symbols", llvm->symbols),
                                       llvm->revision));
    }
    return rows;
}

static json_t *describe_totals(const cg_catalog_t *catalog, const json_t *bugs)
{
    json_t *verdicts = json_object();
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        cg_set_count(verdicts, cg_verdict_name(verdict), catalog->totals.verdicts[verdict]);
    json_t *skipped = json_object();
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (catalog->totals.skipped[reason])
            cg_set_count(skipped, reason ? cg_reason_name(reason) : "other",
                         catalog->totals.skipped[reason]);
    }
    json_int_t open = 0;
    json_int_t unseen = 0;
    for (size_t i = 0; i < json_array_size(bugs); i++) {
        const json_t *bug = json_array_get(bugs, i);
        open += cg_report_bug_is_open(bug);
        unseen += cg_report_bug_is_open(bug) && !cg_json_int(bug, "sweep_count");
    }
    return json_pack("{sI sI sI sI sI sO so so sI sI}", "modules",
                     (json_int_t)catalog->sweep->modules, "jobs", (json_int_t)catalog->totals.jobs,
                     "planned_jobs", (json_int_t)catalog->sweep->jobs, "open_bugs", open,
                     "open_bugs_unseen", unseen, "outcomes",
                     json_object_get(cg_catalog_record(catalog), "outcomes"), "verdicts", verdicts,
                     "skipped", skipped, "rechecked", (json_int_t)catalog->totals.rechecked,
                     "disagreements", (json_int_t)catalog->totals.disagreements);
}

G_GNUC_PRINTF(3, 4) static void notify(json_t *report, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(json_object_get(report, "notices"),
                          json_pack("{ss so}", "kind", kind, "text", cg_json_text(text)));
}

static void notify_of_progress(json_t *report, const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    if (sweep->complete)
        return;
    const char *state = state_of(sweep);
    gboolean is_running = g_str_equal(state, "running");
    g_autofree char *done = cg_text_count(catalog->totals.jobs);
    g_autofree char *listed = cg_text_count(sweep->jobs);
    int parts = (int)cg_json_int(sweep->document, "parts");
    int begun = (int)json_array_size(sweep->runs);
    g_autofree char *missing = g_strdup_printf(", and only %d of its %d parts began", begun, parts);
    notify(
        report, state,
        "This sweep is %s: %s of the %s jobs listed so far have run%s. Every figure is of those, "
        "and a bug that is missing may yet show.%s",
        is_running ? "still running" : "partial", done, listed, begun < parts ? missing : "",
        is_running || begun < parts ? "" : " The same cgsweep command resumes it.");
}

static void notify_of_disagreements(json_t *report, const cg_totals_t *totals)
{
    if (totals->disagreements)
        notify(report, "disagreements",
               "Stock llc and opt failed %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
               " jobs that the fast path had passed and that were rechecked. Their results are "
               "shown, but other failures may be hidden; cgsweep --engine tools finds them all.",
               totals->disagreements, totals->rechecked);
}

static void notify_of_assertions(json_t *report)
{
    const json_t *builds = json_object_get(report, "llvm");
    g_autoptr(json_t) without = json_array();
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        g_autofree char *label = cg_phrase_llvm(build, "version", 1);
        if (!json_is_true(json_object_get(build, "assertions")))
            cg_add_to_set(without, label);
    }
    g_autofree char *versions = cg_phrase_list(without, G_MAXSIZE);
    if (*versions)
        notify(report, "no-assertions",
               "LLVM %s %s built without assertions, so many bugs pass unseen. To find them, sweep "
               "a build made with LLVM_ENABLE_ASSERTIONS=ON.",
               versions, json_array_size(without) > 1 ? "were" : "was");
}

static gboolean survey_module(const cg_module_t *module, gpointer data, GError **error)
{
    (void)error;
    const surveys_t *surveys = data;
    cg_backend_survey_add(surveys->backends, module);
    cg_corpus_survey_add(surveys->corpus, module);
    return TRUE;
}

static gboolean add_surveys(json_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                            GError **error)
{
    surveys_t surveys = {cg_backend_survey_new(catalog), cg_corpus_survey_new(catalog)};
    gboolean saw_all = cg_sweep_each_module(catalog->sweep, store, survey_module, &surveys, error);
    cg_backend_survey_finish(surveys.backends, report);
    cg_corpus_survey_finish(surveys.corpus, report);
    return saw_all;
}

json_t *cg_report_build(const cg_catalog_t *catalog, cg_store_t *store, const json_t *baseline,
                        GError **error)
{
    json_t *bugs = cg_model_bugs(catalog, store, error);
    if (!bugs)
        return NULL;
    g_autoptr(json_t) report =
        json_pack("{si ss si so s[] so so so so so so}", "version", CG_REPORT_VERSION, "generator",
                  "cgcorpus " CG_VERSION, "rules", CG_SIGNATURE_VERSION, "sweep",
                  describe_sweep(catalog), "notices", "llvm", describe_builds(catalog), "totals",
                  describe_totals(catalog, bugs), "changes", cg_model_changes(catalog, baseline),
                  "trends", cg_model_trends(catalog), "bugs", bugs, "gaps", cg_model_gaps(catalog));
    notify_of_progress(report, catalog);
    notify_of_disagreements(report, &catalog->totals);
    notify_of_assertions(report);
    return add_surveys(report, catalog, store, error) ? g_steal_pointer(&report) : NULL;
}
