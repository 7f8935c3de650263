/* reduce.c - cgcorpus reduce: from a bug to a report that is ready to file. */
#include <stdio.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/filing/batch.h"
#include "corpus-tools/filing/choice.h"
#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/text.h"

#define USAGE "reduce (ID | --all) [-o DIR]"

enum {
    THREADS_MAX = 4096
};

typedef struct {
    cg_query_t query;
    cg_batch_options_t options;
    cg_executors_t *executors; /* for the catalog as it was last loaded */
    /* A finding of the one bug that is wanted, whose id a split may change; 0 for all. */
    guint32 anchor;
    const char *folder;
} request_t;

static void clear_request(request_t *request)
{
    g_clear_pointer(&request->executors, cg_executors_free);
    cg_query_clear(&request->query);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request_t, clear_request)

static GPtrArray *wanted_bugs(const request_t *request)
{
    const cg_catalog_t *catalog = request->query.catalog;
    GPtrArray *bugs = g_ptr_array_new();
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = catalog->bugs->pdata[i];
        if (request->anchor ? bug == cg_catalog_bug_of(catalog, request->anchor)
                            : cg_bug_is_listed(bug))
            g_ptr_array_add(bugs, bug);
    }
    return bugs;
}

/* Each round may split bugs, or fail on a finding where another would do. */
static gboolean reduce_wanted(request_t *request, GError **error)
{
    cg_query_t *query = &request->query;
    gboolean retries = request->anchor || request->options.afresh;
    g_autoptr(json_t) attempts =
        retries ? NULL : cg_store_table(query->store, CG_TABLE_REDUCTIONS, error);
    if (!retries && !attempts)
        return FALSE;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (;;) {
        g_clear_pointer(&request->executors, cg_executors_free);
        request->executors = cg_executors_new(query->catalog);
        cg_choice_t choice = {request->executors, attempts, tried, request->options.afresh,
                              !request->anchor};
        g_autoptr(GPtrArray) bugs = wanted_bugs(request);
        g_autoptr(GPtrArray) chosen = cg_choose_evidence(&choice, bugs);
        if (!chosen->len)
            return TRUE;
        if (!cg_batch_reduce(query->store, query->catalog, chosen, &request->options, error) ||
            !cg_query_load(query, 0, CG_CATALOG_GRIDS, error))
            return FALSE;
    }
}

/* Always sets ERROR. */
static gboolean explain_unreduced(const request_t *request, const cg_bug_t *bug, GError **error)
{
    const cg_finding_t *finding = bug->best->finding;
    g_autofree char *number = g_strdup_printf("%u", finding->number);
    g_autoptr(json_t) attempt = NULL;
    if (cg_query_toolchain(&request->query, finding->config.build, error) &&
        (attempt = cg_store_get(request->query.store, CG_TABLE_REDUCTIONS, number, error)))
        cg_fail(error, CG_ERROR_INPUT, "%s", cg_json_string(attempt, "error"));
    g_prefix_error(error, "%s is not reduced: ", bug->id);
    return FALSE;
}

static gboolean file_bug(const request_t *request, const cg_bug_t *bug, const char *folder,
                         GError **error)
{
    return cg_filing_write(request->query.store, request->query.catalog, bug, request->executors,
                           folder, error);
}

static void note_other_causes(const cg_bug_t *bug)
{
    guint count = 0;
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        count += evidence->signature->opaque && !evidence->reduction;
    }
    if (count && cg_bug_is_listed(bug))
        cg_note("%u more finding%s of %s may have another cause; 'reduce --all' tells", count,
                cg_plural(count), bug->id);
}

static gboolean deliver_one(const request_t *request, GError **error)
{
    const cg_bug_t *bug = cg_catalog_bug_of(request->query.catalog, request->anchor);
    if (!bug)
        return cg_fail(error, CG_ERROR_INPUT, "the bug was pruned meanwhile");
    if (!bug->reduced)
        return explain_unreduced(request, bug, error);
    note_other_causes(bug);
    if (!request->folder) {
        const json_t *reduction = bug->reduced->reduction;
        cg_config_t command = cg_config_from_json(json_object_get(reduction, "config"));
        g_autofree char *test = cg_lit_test(cg_json_string(reduction, "module"), &command, 1);
        g_autofree char *visible = cg_text_block(test);
        fputs(visible, stdout);
        return TRUE;
    }
    if (!file_bug(request, bug, request->folder, error))
        return FALSE;
    cg_note("wrote reduced.ll, repro.sh and issue.md for %s in %s", bug->id, request->folder);
    return TRUE;
}

static gboolean deliver_all(const request_t *request, GError **error)
{
    g_autoptr(GPtrArray) bugs = wanted_bugs(request);
    guint reduced = 0;
    for (guint i = 0; i < bugs->len; i++) {
        const cg_bug_t *bug = bugs->pdata[i];
        g_autoptr(GError) obstacle = NULL;
        if (!bug->reduced) {
            explain_unreduced(request, bug, &obstacle);
            cg_note("%s", obstacle->message);
            continue;
        }
        g_autofree char *folder =
            request->folder ? g_build_filename(request->folder, bug->id, NULL) : NULL;
        if (folder && !file_bug(request, bug, folder, error))
            return FALSE;
        g_autofree char *title = cg_text_line(bug->title);
        printf("%s  %3u lines  %s\n", bug->id,
               cg_count_lines(cg_json_string(bug->reduced->reduction, "module")), title);
        reduced++;
    }
    cg_note("%u of %u bug%s reduced%s%s", reduced, bugs->len, cg_plural(bugs->len),
            request->folder && reduced ? ", each with a folder in " : "",
            request->folder && reduced ? request->folder : "");
    return TRUE;
}

static gboolean may_be_folder(const char *path, GError **error)
{
    return !path || !g_file_test(path, G_FILE_TEST_EXISTS) ||
           g_file_test(path, G_FILE_TEST_IS_DIR) ||
           cg_fail(error, CG_ERROR_INPUT, "%s is not a folder", path);
}

static gboolean read_request(request_t *request, const cg_settings_t *settings, GError **error)
{
    cg_query_t *query = &request->query;
    request->folder = cg_settings_get(settings, "output");
    request->options.threads = g_get_num_processors();
    request->options.stretches = !cg_settings_given(settings, "budget");
    request->options.afresh = cg_settings_switch(settings, "force");
    if (!may_be_folder(request->folder, error) ||
        !cg_settings_count(settings, "jobs", 1, THREADS_MAX, &request->options.threads, error) ||
        !cg_settings_seconds(settings, "budget", &request->options.seconds, error))
        return FALSE;
    if (cg_settings_switch(settings, "all"))
        return cg_expect_arguments(settings, 0, USAGE, error) &&
               cg_query_open(query, settings, CG_CATALOG_GRIDS, error);
    if (!cg_query_open_bug(query, settings, USAGE, CG_CATALOG_GRIDS, error))
        return FALSE;
    request->anchor = query->bug->best->finding->number;
    return TRUE;
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(request_t) request = {0};
    if (!read_request(&request, settings, error))
        return CG_EXIT_USAGE;
    cg_executors_stop_on_signals(request.query.store);
    if (reduce_wanted(&request, error))
        (request.anchor ? deliver_one : deliver_all)(&request, error);
    if (g_error_matches(*error, CG_ERROR, CG_ERROR_STOPPED))
        cg_note("finished reductions are stored; the same command goes on from there");
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "DIR", "Write reduced.ll, repro.sh and issue.md here; with --all, in DIR/ID",
     FALSE, NULL},
    {"all", 0, NULL, "Reduce every listed bug, and split those that have several causes", FALSE,
     NULL},
    {"budget", 0, "T", "The time for one reduction; a later run goes on from its result", FALSE,
     "10m"},
    {"force", 0, NULL, "Start again from the original module", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_reduce_command = {
    "reduce",
    {USAGE, "Shrink a bug's module and command, and write a report to file",
     CG_STORE_SETTINGS " jobs", options},
    run,
};
