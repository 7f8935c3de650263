/* report.c - cgcorpus report: what changed, what to fix first, and the health of backends and
 * corpus. */
#include "coordinator/lib/report/formats.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/filing/filing.h"
#include "proto/base/output.h"

static const char usage[] = "report [--format FORMAT] [-o FILE] [--since SWEEP|DATE]";

enum {
    DRAFTS_MAX = 20
};

/* When a sweep ends, it replays the bugs against the previous sweep. A comparison with any other
 * needs the replays that diff would run, or its bugs would show as not compared. */
static gboolean replay_missing(cg_query_t *query, guint32 baseline, GError **error)
{
    g_autoptr(cg_history_t) first = cg_record_ref(cg_catalog_record_of(query->catalog, baseline));
    g_autoptr(cg_history_t) second = cg_record_ref(cg_catalog_record(query->catalog));
    cg_diff_end_t from = {.side = cg_side_of_record(first)};
    cg_diff_end_t to = {.side = cg_side_of_record(second)};
    return cg_replay_missing(query, &from, &to, FALSE, error);
}

static gboolean build_report(cg_report_t *report, cg_query_t *query, const cg_settings_t *settings,
                             GError **error)
{
    const char *since = cg_settings_get(settings, "since");
    guint32 baseline = 0;
    if (!cg_report_baseline(query->catalog, since, &baseline, error) ||
        (baseline && query->catalog->sweep->complete && !replay_missing(query, baseline, error)))
        return FALSE;
    gboolean is_whole = cg_settings_switch(settings, "include-modules");
    if (!(is_whole ? cg_report_build_whole : cg_report_build)(report, query->catalog, query->store,
                                                              baseline, error))
        return FALSE;
    guint drafts = 0;
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        if (entry->is_fresh_regression && entry->bug->reduced && entry->reproducer &&
            drafts++ < DRAFTS_MAX)
            entry->draft = cg_filing_draft(query->catalog, entry->bug);
    }
    return TRUE;
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "output");
    const char *name = cg_settings_get(settings, "format");
    const char *folder = cg_settings_get(settings, "publish");
    const cg_report_format_t *format = cg_format_choose(name, path, error);
    if (!format || !cg_expect_arguments(settings, 0, usage, error) ||
        !cg_output_check(path, &cg_report_output, error) ||
        (folder && !cg_publish_check(folder, error)))
        return CG_EXIT_USAGE;
    g_auto(cg_query_t) query = {0};
    g_auto(cg_report_t) report = {0};
    const char *failure = cg_settings_get(settings, "failure");
    if (failure)
        cg_report_build_empty(&report, failure);
    else if (!cg_query_open(&query, settings, CG_CATALOG_GRIDS, error) ||
             !build_report(&report, &query, settings, error))
        return CG_EXIT_USAGE;
    if (folder && !cg_report_publish(&report, folder, error))
        return CG_EXIT_USAGE;
    if (folder)
        cg_note("published %s/index.html", folder);
    if (!folder || path || name) {
        g_autoptr(GString) text = g_string_new(NULL);
        format->write(text, &report);
        cg_save(path ? path : "-", text->str, text->len, error);
    }
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"format", 0, "FORMAT", CG_FORMAT_NAMES " (default: by FILE's extension, else text)", FALSE,
     NULL},
    {"output", 'o', "FILE", "Where to write (default: standard output)", FALSE, NULL},
    {"since", 0, "SWEEP|DATE",
     "Compare with this sweep, or the last one before this date (default: the previous sweep)",
     FALSE, NULL},
    {"sweep", 0, "N", "Report on this sweep (default: the latest)", FALSE, NULL},
    {"publish", 0, "DIR", "Write every format into DIR, dated and as the latest, with an index",
     FALSE, NULL},
    {"include-modules", 0, NULL,
     "Also give unreduced modules and whole paths, which may be private", FALSE, NULL},
    {"failure", 0, "TEXT", "Report only that there was no sweep, for this reason", FALSE, NULL},
    {0},
};

const cg_command_t cg_report_command = {
    "report",
    {usage, "Report what changed, what to fix first, and the health of backends and corpus",
     CG_STORE_SETTINGS, options},
    run,
};
