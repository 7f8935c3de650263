/* link.c - cgcorpus link: attaches a tracker's reports to the bugs that they match. */
#include <stdio.h>

#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/upstream/tracker.h"
#include "proto/base/files.h"
#include "worker/lib/corpus/corpus.h"

enum {
    THREADS_MAX = 1024,
    TITLE_WIDTH = 90
};

static const char usage[] = "link [FILE...]";

static gboolean read_file(const cg_entry_t *file, GPtrArray *reports, GError **error)
{
    if (file->reason)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", file->name, file->detail);
    g_autofree char *text = cg_read_text_file(file->name, error);
    return text && cg_dump_read(file->name, text, reports, error);
}

/* Of two reports with one address, the later counts. */
static void drop_repeats(GPtrArray *reports)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint first = reports->len;
    for (guint i = reports->len; i-- > 0;) {
        cg_tracker_report_t *report = reports->pdata[i];
        if (g_hash_table_contains(seen, report->filed->address))
            continue;
        g_hash_table_add(seen, report->filed->address);
        reports->pdata[i] = reports->pdata[--first];
        reports->pdata[first] = report;
    }
    g_ptr_array_remove_range(reports, 0, first);
}

/* A file that cannot be read is named, and clears *ALL_READ. */
static gboolean read_reports(const cg_settings_t *settings, GPtrArray *reports, gboolean *all_read,
                             GError **error)
{
    for (const char *const *path = cg_settings_arguments(settings); *path; path++) {
        /* A walk would take standard input for a list of files, and refuse a pipe. */
        gboolean is_folder = g_file_test(*path, G_FILE_TEST_IS_DIR);
        g_autoptr(cg_walk_t) walk =
            is_folder ? cg_walk_new(CG_WORDS(*path), cg_settings_get(settings, "state"), error)
                      : NULL;
        if (is_folder && !walk)
            return FALSE;
        for (cg_entry_t *file = walk ? cg_walk_next(walk) : cg_entry_new(*path); file;
             file = walk ? cg_walk_next(walk) : NULL) {
            g_autoptr(GError) problem = NULL;
            if (!read_file(file, reports, &problem)) {
                cg_note("%s", problem->message);
                *all_read = FALSE;
            }
            cg_entry_free(file);
        }
    }
    drop_repeats(reports);
    return reports->len || cg_fail(error, CG_ERROR_INPUT, "found no report");
}

/* Those of --llvm, or else the latest sweep's. */
static gboolean find_toolchains(const cg_query_t *query, const cg_settings_t *settings,
                                GArray *toolchains, GError **error)
{
    for (const char *const *llvm = cg_settings_list(settings, "llvm"); *llvm; llvm++) {
        cg_toolchain_t named;
        if (!cg_toolchain_find(*llvm, NULL, &named, error))
            return FALSE;
        g_array_append_val(toolchains, named);
    }
    if (toolchains->len)
        return TRUE;
    CG_EACH_POINTER (const char, build, cg_catalog_record(query->catalog)->builds) {
        g_autoptr(GError) gone = NULL;
        const cg_toolchain_t *swept = cg_query_toolchain(query, build, &gone);
        if (swept)
            g_array_append_vals(toolchains, swept, 1);
        else
            cg_note("%s; no module is run on it", gone->message);
    }
    return TRUE;
}

static gboolean add_reports(const cg_query_t *query, const cg_settings_t *settings,
                            gboolean *all_read, GError **error)
{
    g_autoptr(GPtrArray) reports =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_tracker_report_free);
    g_autoptr(GArray) toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    cg_rerun_setup_t setup = {toolchains, .scales_limits = !cg_settings_given(settings, "timeout")};
    guint threads = cg_modest_threads();
    if (!cg_settings_limits(settings, &setup.limits, error) ||
        !cg_settings_count(settings, "jobs", 1, THREADS_MAX, &threads, error) ||
        !find_toolchains(query, settings, toolchains, error) ||
        !read_reports(settings, reports, all_read, error))
        return FALSE;
    cg_stop_on_signals(query->store);
    return cg_link_reports(query->store, reports, &setup, threads, error);
}

static gboolean forget_reports(const cg_query_t *query, GError **error)
{
    CG_EACH_POINTER (const cg_filed_t, report, query->catalog->filed) {
        if (!cg_store_put(query->store, CG_TABLE_UPSTREAM, report->address, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static void print_json(const cg_catalog_t *catalog)
{
    g_autoptr(json_t) list = json_array();
    g_autoptr(GHashTable) bugs_of = g_hash_table_new(NULL, NULL);
    CG_EACH_POINTER (cg_filed_t, report, catalog->filed) {
        json_t *object = cg_filed_to_json(report);
        json_t *bugs = json_array();
        g_hash_table_insert(bugs_of, report, bugs);
        json_object_set_new(object, "bugs", bugs);
        json_array_append_new(list, object);
    }
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        CG_EACH (const cg_match_t, link, bug->links)
            json_array_append_new(g_hash_table_lookup(bugs_of, link->report),
                                  json_pack("{ss ss ss}", "id", bug->id, "certainty",
                                            cg_certainty_name(link->certainty), "why", link->why));
    }
    cg_print_json(list);
}

static void append_links(GString *out, const cg_catalog_t *catalog)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (!bug->links->len)
            continue;
        g_string_append_printf(out, "%s  ", bug->id);
        if (bug->verdict != CG_VERDICT_BUG)
            g_string_append_printf(out, "[%s] ", cg_verdict_name(bug->verdict));
        cg_append_text(out, bug->title, TITLE_WIDTH);
        CG_EACH (const cg_match_t, link, bug->links)
            g_string_append_printf(out, "\n  %s", cg_link_phrase(link));
        g_string_append_c(out, '\n');
    }
    g_string_append(out, out->len ? "\n" : "No report matches a bug.\n\n");
}

static const char *rerun_result(const cg_filed_t *report)
{
    static const char *const results[] = {
        [CG_RERUN_PASSES] = "compiled without the reported failure",
        [CG_RERUN_CHANGED] = "failed in another way than reported",
        [CG_RERUN_REPRODUCES] = "reproduced"};
    return results[report->rerun] ? results[report->rerun]
                                  : cg_phrase("undecided: %s", report->remark);
}

static void append_rerun_counts(GString *out, const cg_catalog_t *catalog)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    CG_EACH_POINTER (const cg_filed_t, report, catalog->filed) {
        gpointer result = (gpointer)rerun_result(report);
        g_hash_table_insert(
            counts, result,
            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, result)) + 1));
    }
    g_autoptr(GList) results = cg_table_keys(counts);
    g_string_append(out, "Reports:\n");
    for (const GList *result = results; result; result = result->next)
        g_string_append_printf(out, "%7u  %s\n",
                               GPOINTER_TO_UINT(g_hash_table_lookup(counts, result->data)),
                               (char *)result->data);
}

static void print_text(const cg_catalog_t *catalog)
{
    g_autoptr(GString) out = g_string_new(NULL);
    append_links(out, catalog);
    append_rerun_counts(out, catalog);
    cg_lines_of_upstream(g_string_append_c(out, '\n'), catalog, G_MAXUINT);
    fputs(out->str, stdout);
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    gboolean has_files = *cg_settings_arguments(settings) != NULL;
    gboolean clears = cg_settings_switch(settings, "clear");
    gboolean all_read = TRUE;
    if (clears && has_files)
        return cg_fail(error, CG_ERROR_USAGE, "--clear goes with no file");
    if (!cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    if (clears)
        return forget_reports(&query, error) ? CG_EXIT_DONE : CG_EXIT_ENVIRONMENT;
    if (has_files && (!add_reports(&query, settings, &all_read, error) ||
                      !cg_query_load(&query, 0, CG_CATALOG_PLAIN, error)))
        return CG_EXIT_USAGE;
    if (!query.catalog->filed->len)
        return cg_fail(error, CG_ERROR_USAGE, "name a folder of reports, or the output of %s",
                       CG_DUMP_RECIPE);
    (cg_settings_switch(settings, "json") ? print_json : print_text)(query.catalog);
    return all_read ? CG_EXIT_DONE : CG_EXIT_USAGE;
}

static const cg_option_t options[] = {
    {"llvm", 0, "X", "Run the reports' modules on this LLVM (default: the latest sweep's)", TRUE,
     NULL},
    {"clear", 0, NULL, "Forget all reports", FALSE, NULL},
    {"json", 0, NULL, "Print a JSON array with one object per report", FALSE, NULL},
    {0},
};

const cg_command_t cg_link_command = {
    "link",
    {usage, "Attach the reports in a tracker's dump to the bugs that they match",
     CG_LIMIT_SETTINGS " " CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS " jobs", options},
    run,
};
