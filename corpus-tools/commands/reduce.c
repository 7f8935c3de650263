/* reduce.c - cgcorpus reduce: from a bug to a report that is ready to file. */
#include <stdio.h>

#include "coordinator/lib/planning/planning.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/text.h"
#include "worker/lib/lit/commands.h"

#define USAGE "reduce (ID | --all) [-o DIR]"

enum {
    THREADS_MAX = 4096
};

typedef struct {
    cg_query_t *query;
    cg_pool_t pool;
    gboolean afresh;
    guint done, count; /* reductions of this round */
    /* A finding of the one bug to reduce, since a split may change the bug's id; 0 for all bugs. */
    guint32 finding;
    const char *folder;
} request_t;

static GPtrArray *wanted_bugs(const request_t *request)
{
    const cg_catalog_t *catalog = request->query->catalog;
    if (!request->finding)
        return cg_listed_bugs(catalog);
    g_autoptr(GArray) findings = g_array_append_vals(CG_ROWS(guint32), &request->finding, 1);
    return cg_bugs_holding(catalog, findings);
}

static const char *describe(const cg_reduction_t *reduction, double seconds)
{
    if (!reduction->module)
        return cg_phrase("not reduced: %s", reduction->error);
    return cg_phrase("%s in %s%s%s", cg_phrase_count(cg_count_lines(reduction->module), "line"),
                     cg_phrase_take(cg_text_duration(seconds)), *reduction->unfinished ? "; " : "",
                     reduction->unfinished);
}

static void note_result(const cg_experiment_request_t *reduce, const void *result, double seconds,
                        gpointer data)
{
    request_t *request = data;
    const cg_catalog_t *catalog = request->query->catalog;
    const cg_evidence_t *evidence = catalog->evidence->pdata[reduce->finding];
    const cg_config_t *config = &evidence->finding->config;
    cg_note("[%u/%u] %s on %s, LLVM %s: %s", ++request->done, request->count, evidence->bug->id,
            *config->triple ? config->triple : "its own target",
            cg_llvm_label(cg_catalog_llvm(catalog, config)), describe(result, seconds));
}

/* It takes rounds, because a reduction may split a bug, or fail where another finding would do. */
static gboolean reduce_wanted(request_t *request, GError **error)
{
    cg_query_t *query = request->query;
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    cg_reduce_plan_t plan = {tried, .retries = request->finding || request->afresh,
                             .afresh = request->afresh, .splits = !request->finding};
    request->pool.store = query->store;
    request->pool.on_result = note_result;
    request->pool.data = request;
    for (;;) {
        g_autoptr(GPtrArray) bugs = wanted_bugs(request);
        CG_EACH_POINTER (const cg_bug_t, bug, bugs) /* unpacks the builds that were rebuilt */
            cg_query_toolchain(query, bug->best->finding->config.build, NULL);
        g_autoptr(GArray) reductions = cg_plan_reductions(query->catalog, bugs, &plan);
        if (!reductions->len)
            return TRUE;
        request->pool.toolchains = query->catalog->toolchains;
        request->done = 0;
        request->count = reductions->len;
        if (!cg_pool_run(&request->pool, reductions, error) ||
            !cg_query_load(query, 0, CG_CATALOG_GRIDS, error))
            return FALSE;
    }
}

/* Looks for a machine pass to blame for each reduced failure of llc on IR. */
static gboolean isolate_wanted(request_t *request, GError **error)
{
    cg_query_t *query = request->query;
    g_autoptr(GPtrArray) bugs = wanted_bugs(request);
    g_autoptr(GArray) isolations = g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t));
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        const cg_config_t *command = bug->reduced ? &bug->reduced->reduction->config : NULL;
        if (!command || !cg_config_generates_code(command) || cg_stage_reads_mir(command->stages))
            continue;
        cg_experiment_request_t isolate = cg_machine_test_request(bug);
        const cg_reduction_t *earlier = cg_catalog_result(query->catalog, &isolate);
        if ((!earlier || *earlier->unfinished || request->afresh) &&
            cg_query_toolchain(query, isolate.build, NULL))
            g_array_append_val(isolations, isolate);
    }
    request->pool.toolchains = query->catalog->toolchains;
    request->pool.on_result = NULL;
    return !isolations->len || (cg_pool_run(&request->pool, isolations, error) &&
                                cg_query_load(query, 0, CG_CATALOG_GRIDS, error));
}

/* Always sets ERROR. */
static gboolean explain_unreduced(const request_t *request, const cg_bug_t *bug, GError **error)
{
    cg_experiment_request_t reduce = cg_request_for(CG_REDUCE, bug->best);
    const cg_reduction_t *attempt = cg_catalog_result(request->query->catalog, &reduce);
    if (cg_query_toolchain(request->query, reduce.build, error))
        cg_fail(error, CG_ERROR_INPUT, "%s",
                attempt ? attempt->error : "its reproducer has changed meanwhile");
    g_prefix_error(error, "%s is not reduced: ", bug->id);
    return FALSE;
}

static void note_other_causes(const cg_bug_t *bug)
{
    guint count = 0;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence)
        count += evidence->signature->opaque && !evidence->reduction;
    if (count && cg_bug_is_listed(bug))
        cg_note("%u more finding%s of %s may have another cause; 'reduce --all' tells", count,
                cg_plural(count), bug->id);
}

static gboolean deliver_one(const request_t *request, GError **error)
{
    const cg_bug_t *bug = cg_catalog_bug_of(request->query->catalog, request->finding);
    if (!bug)
        return cg_fail(error, CG_ERROR_INPUT, "the bug was pruned meanwhile");
    if (!bug->reduced)
        return explain_unreduced(request, bug, error);
    note_other_causes(bug);
    if (!request->folder) {
        g_autofree char *test = cg_lit_regression_test(bug->reduced->reduction);
        g_autofree char *visible = cg_text_block(test);
        fputs(visible, stdout);
        return TRUE;
    }
    if (!cg_filing_write(request->query->catalog, bug, request->folder, error))
        return FALSE;
    cg_note("wrote %s, %srepro.sh and issue.md for %s in %s",
            cg_lit_file_name(&bug->reduced->reduction->config),
            cg_machine_test(request->query->catalog, bug) ? "reduced.mir, " : "", bug->id,
            request->folder);
    return TRUE;
}

static gboolean deliver_all(const request_t *request, GError **error)
{
    g_autoptr(GPtrArray) bugs = wanted_bugs(request);
    guint reduced = 0;
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        g_autoptr(GError) obstacle = NULL;
        if (!bug->reduced) {
            explain_unreduced(request, bug, &obstacle);
            cg_note("%s", obstacle->message);
            continue;
        }
        g_autofree char *folder =
            request->folder ? g_build_filename(request->folder, bug->id, NULL) : NULL;
        if (folder && !cg_filing_check(folder, &obstacle))
            cg_note("%s", obstacle->message);
        else if (folder && !cg_filing_write(request->query->catalog, bug, folder, error))
            return FALSE;
        g_autofree char *title = cg_text_line(bug->title);
        printf("%s  %3u lines  %s\n", bug->id, cg_count_lines(bug->reduced->reduction->module),
               title);
        reduced++;
    }
    cg_note("%u of %u bug%s reduced%s%s", reduced, bugs->len, cg_plural(bugs->len),
            request->folder && reduced ? ", each with a folder in " : "",
            request->folder && reduced ? request->folder : "");
    return TRUE;
}

static gboolean read_request(request_t *request, const cg_settings_t *settings, GError **error)
{
    request->folder = cg_settings_get(settings, "output");
    request->pool.threads = g_get_num_processors();
    request->pool.scales_seconds = !cg_settings_given(settings, "budget");
    request->afresh = cg_settings_switch(settings, "force");
    if (request->folder && g_file_test(request->folder, G_FILE_TEST_EXISTS) &&
        !g_file_test(request->folder, G_FILE_TEST_IS_DIR))
        return cg_fail(error, CG_ERROR_INPUT, "%s is not a folder", request->folder);
    if (!cg_settings_count(settings, "jobs", 1, THREADS_MAX, &request->pool.threads, error) ||
        !cg_settings_seconds(settings, "budget", &request->pool.seconds, error))
        return FALSE;
    gboolean takes_all = cg_settings_switch(settings, "all");
    return (takes_all || !request->folder || cg_filing_check(request->folder, error)) &&
           cg_expect_arguments(settings, takes_all ? 0 : 1, USAGE, error);
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    request_t request = {.query = &query};
    if (!read_request(&request, settings, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_GRIDS, error))
        return CG_EXIT_USAGE;
    const char *id = cg_settings_arguments(settings)[0];
    const cg_bug_t *bug = id ? cg_catalog_find(query.catalog, id, error) : NULL;
    if (id && !bug)
        return CG_EXIT_USAGE;
    request.finding = bug ? bug->best->finding->number : 0;
    cg_stop_on_signals(query.store);
    if (reduce_wanted(&request, error) && (!request.folder || isolate_wanted(&request, error)))
        (request.finding ? deliver_one : deliver_all)(&request, error);
    if (g_error_matches(*error, CG_ERROR, CG_ERROR_STOPPED))
        cg_note("finished reductions are stored; the same command goes on from there");
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "DIR", "Write the tests, repro.sh and issue.md here; with --all, in DIR/ID",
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
     CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS " jobs", options},
    run,
};
