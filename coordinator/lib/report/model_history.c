/* model_history.c - the sweep, the trends across sweeps, and what changed since an earlier one. */
#include "coordinator/lib/catalog/filter.h"
#include "coordinator/lib/report/builder.h"
#include "coordinator/lib/report/facts.h"
#include "proto/base/error.h"

gboolean cg_report_baseline(const cg_catalog_t *catalog, const char *since, guint32 *sweep,
                            GError **error)
{
    const cg_history_t *record = cg_catalog_previous(catalog);
    if (since && !cg_find_sweep_before(catalog, since, &record, error))
        return FALSE;
    if (record == cg_catalog_record(catalog) && !cg_names_sweep(since))
        record = cg_catalog_previous(catalog);
    *sweep = record ? record->sweep : 0;
    return record != cg_catalog_record(catalog) ||
           cg_fail(error, CG_ERROR_USAGE, "--since: this report is of sweep %u itself", *sweep);
}

/* Without its corpus, which a trend does not have. */
static cg_report_sweep_t sweep_of(const cg_catalog_t *catalog, const cg_history_t *record)
{
    cg_llvms_t llvms = {g_ptr_array_ref(record->versions), cg_history_revisions(catalog, record)};
    const char *state = record->complete ? "complete" : "partial";
    return (cg_report_sweep_t){record->sweep,   state,           record->complete,
                               record->started, record->seconds, .llvm = llvms};
}

static void add_trend(const cg_builder_t *builder, const cg_history_t *record)
{
    guint64 failed = 0;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++) {
        if (cg_outcome_is_failure(outcome))
            failed += (guint64)json_integer_value(
                json_object_get(record->outcomes, cg_outcome_name(outcome)));
    }
    CG_ADD_ROW(builder->report->trends, cg_trend_t, sweep_of(builder->catalog, record),
               .modules = record->modules, .jobs = record->jobs,
               .bugs = (guint64)json_integer_value(
                   json_object_get(record->verdicts, cg_verdict_name(CG_VERDICT_BUG))),
               .new = record->new->len, .regressed = record->regressed->len,
               .fixed = record->fixed->len, .failed_share = cg_share(failed, record->jobs));
}

static void say_what_became(cg_bug_row_t *row, const cg_change_t *change)
{
    const cg_bug_t *bug = change->bug;
    const cg_bug_t *before = change->was ? change->was : bug;
    const cg_bug_t *after =
        !change->was && change->other_titles[1] && bug->became ? bug->became : bug;
    if (before != after) {
        row->before = cg_title_beside(before, after);
        row->after = cg_title_beside(after, before);
    } else {
        row->before = change->other_titles[0] ? change->other_titles[0] : bug->title;
        row->after = change->other_titles[1] ? change->other_titles[1] : bug->title;
    }
}

static void add_change(cg_report_t *report, const cg_change_t *change)
{
    if (!cg_change_is_listed(change))
        return;
    cg_bug_row_t *row =
        CG_ADD_ROW(report->changes.lists[change->kind], cg_bug_row_t, CG_BUG_ROW(change->bug),
                   .cause = change->cause, .was = change->was ? change->was->id : NULL,
                   .remark = change->remark);
    if (change->kind == CG_CHANGE_CHANGED)
        say_what_became(row, change);
    if (change->kind == CG_CHANGE_FIXED && *change->bug->fixed.version)
        row->passes_on = cg_llvm_label(change->bug->fixed);
    report->changes.regressed +=
        change->kind == CG_CHANGE_NEW && change->bug->status == CG_STATUS_REGRESSED;
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        if (entry->bug == change->bug || entry->bug == change->was)
            entry->cause = change->cause;
        if (entry->bug == change->bug)
            entry->fails_as = change->other_titles[1];
    }
}

/* With nothing to compare with, a bug is new unless the sweep's own newest LLVM has lost it. */
static void add_first_changes(cg_report_t *report, const cg_catalog_t *catalog)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (!bug->sweep_jobs || bug->status == CG_STATUS_CHANGED)
            continue;
        gboolean is_fixed = bug->status == CG_STATUS_FIXED;
        add_change(report, &(cg_change_t){is_fixed ? CG_CHANGE_FIXED : CG_CHANGE_NEW, bug,
                                          .cause = is_fixed ? "llvm" : "unknown"});
    }
}

static void build_changes(cg_report_t *report, const cg_catalog_t *catalog,
                          const cg_history_t *baseline)
{
    cg_side_t from = cg_side_of_record(baseline);
    cg_side_t to = cg_side_of_record(cg_catalog_record(catalog));
    report->changes.same_llvm = g_str_equal(cg_phrase_list(baseline->builds, G_MAXUINT),
                                            cg_phrase_list(to.record->builds, G_MAXUINT));
    g_autoptr(GArray) all = cg_changes(catalog, &from, &to);
    CG_EACH (const cg_change_t, change, all)
        add_change(report, change);
}

void cg_build_history(const cg_builder_t *builder, guint32 baseline)
{
    const cg_catalog_t *catalog = builder->catalog;
    cg_report_t *report = builder->report;
    const cg_history_t *record = cg_catalog_record(catalog);
    cg_record_clear(&cg_report_sweep_record, &report->sweep);
    report->sweep = sweep_of(catalog, record);
    report->sweep.corpus = g_ptr_array_ref(record->corpus);
    for (guint i = 0; i < record->builds->len; i++) {
        const cg_toolchain_t *llvm = cg_catalog_toolchain(catalog, record->builds->pdata[i]);
        if (llvm)
            CG_ADD_ROW(report->llvm, cg_report_build_t, {llvm->version, llvm->revision},
                       llvm->build, llvm->tools, llvm->assertions, llvm->symbols);
    }
    for (size_t i = 0; i < catalog->history->len; i++)
        add_trend(builder, catalog->history->pdata[i]);
    CG_EACH (const cg_trend_t, trend, report->trends) {
        if (trend->sweep.number == baseline)
            report->changes.since = trend;
    }
    if (baseline)
        build_changes(report, catalog, cg_catalog_record_of(catalog, baseline));
    else
        add_first_changes(report, catalog);
}
