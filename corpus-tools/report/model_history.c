/* model_history.c - the sweep, the trends across sweeps, and what changed since an earlier one. */
#include <string.h>

#include "corpus-tools/report/builder.h"
#include "proto/base/error.h"

/* A date alone means midnight, and a time without a zone is local. */
static GDateTime *parse_date(const char *text)
{
    const char *rest = "";
    if (strlen(text) == strlen("YYYY-MM-DD") || strlen(text) == strlen("YYYY-MM-DD HH:MM"))
        rest = strchr(text, ':') ? ":00" : "T00:00:00";
    g_autofree char *full = g_strconcat(text, rest, NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    return g_date_time_new_from_iso8601(full, local);
}

gboolean cg_report_baseline(const cg_catalog_t *catalog, const char *since, guint32 *sweep,
                            GError **error)
{
    guint64 number = 0;
    if (since && g_ascii_string_to_unsigned(
                     g_str_has_prefix(since, "sweep:") ? strchr(since, ':') + 1 : since, 10, 0,
                     G_MAXUINT32, &number, NULL)) {
        *sweep = (guint32)number;
        return (cg_catalog_record_of(catalog, *sweep) && *sweep != catalog->sweep->number) ||
               cg_fail(error, CG_ERROR_USAGE,
                       "--since: no sweep %u ended before sweep %u, which this report is of",
                       *sweep, catalog->sweep->number);
    }
    g_autoptr(GDateTime) date = since ? parse_date(since) : NULL;
    if (since && !date)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--since: '%s' is neither a sweep's number nor a date such as 2025-03-31",
                       since);
    *sweep = 0;
    for (size_t i = 0; i + 1 < catalog->history->len; i++) {
        const cg_history_t *record = catalog->history->pdata[i];
        if (!date || record->started < g_date_time_to_unix(date))
            *sweep = record->sweep;
    }
    return TRUE;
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

static const char *title_before(const cg_change_t *change)
{
    if (change->was)
        return change->was->title;
    return change->other_titles[0] ? change->other_titles[0] : change->bug->title;
}

static const char *title_after(const cg_change_t *change)
{
    if (!change->other_titles[1])
        return change->bug->title;
    return change->bug->became ? change->bug->became->title : change->other_titles[1];
}

static void add_change(cg_report_t *report, const cg_change_t *change)
{
    if (!cg_change_is_listed(change))
        return;
    cg_bug_row_t *row =
        CG_ADD_ROW(report->changes.lists[change->kind], cg_bug_row_t, CG_BUG_ROW(change->bug),
                   .cause = change->cause, .was = change->was ? change->was->id : NULL,
                   .remark = change->remark);
    if (change->kind == CG_CHANGE_CHANGED) {
        row->before = title_before(change);
        row->after = title_after(change);
    }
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
