#include "corpus-tools/commands/query.h"

#include <stdio.h>
#include <string.h>

#include "coordinator/lib/planning/planning.h"
#include "corpus-tools/experiments/pool.h"
#include "proto/base/error.h"
#include "worker/lib/ir/backport.h"

enum {
    REPLAYS_WORTH_A_NOTE = 10,
    ROUNDS_MAX = 4 /* two are enough, unless a running sweep keeps replacing reproducers */
};

void cg_query_clear(cg_query_t *query)
{
    g_clear_pointer(&query->catalog, cg_catalog_free);
    g_clear_pointer(&query->toolchains, g_array_unref);
    g_clear_pointer(&query->page, cg_bug_page_free);
    g_clear_pointer(&query->store, cg_store_close);
}

gboolean cg_query_load(cg_query_t *query, guint32 sweep, cg_catalog_flags_t flags, GError **error)
{
    g_clear_pointer(&query->catalog, cg_catalog_free);
    query->catalog = cg_catalog_load(query->store, sweep, flags, error);
    if (query->catalog && !query->toolchains)
        query->toolchains = g_array_ref(query->catalog->toolchains);
    return query->catalog != NULL;
}

gboolean cg_query_open(cg_query_t *query, const cg_settings_t *settings, cg_catalog_flags_t flags,
                       GError **error)
{
    guint sweep = 0;
    if (!cg_settings_count(settings, "sweep", 1, G_MAXINT32, &sweep, error))
        return FALSE;
    query->store = cg_store_open(settings, CG_STORE_EXISTING, error);
    return query->store && cg_query_load(query, sweep, flags, error);
}

const cg_toolchain_t *cg_query_toolchain(const cg_query_t *query, const char *build, GError **error)
{
    cg_toolchain_t *toolchain = (cg_toolchain_t *)cg_find_build(query->toolchains, build);
    if (!toolchain)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "the state no longer knows LLVM build %s", build);
    return toolchain && cg_store_make_runnable(query->store, toolchain, error) ? toolchain : NULL;
}

/* Runs the replays that END lacks, and adds their number to *DONE. */
static gboolean run_replays(const cg_query_t *query, const cg_diff_end_t *end,
                            const cg_diff_end_t *other, gboolean all, guint *done, GError **error)
{
    g_autoptr(GArray) requests = cg_plan_comparison(query->catalog, &end->side, &other->side, all);
    if (!requests->len)
        return TRUE;
    const cg_toolchain_t *toolchain =
        end->toolchain.build ? &end->toolchain : cg_query_toolchain(query, end->side.build, NULL);
    if (!toolchain)
        return TRUE;
    if (requests->len >= REPLAYS_WORTH_A_NOTE)
        cg_note("replaying %u reproducers on LLVM %s", requests->len,
                cg_toolchain_label(toolchain));
    *done += requests->len;
    g_autoptr(GArray) toolchains = g_array_append_vals(CG_ROWS(cg_toolchain_t), toolchain, 1);
    cg_pool_t pool = {query->store, toolchains, .threads = cg_modest_threads()};
    return cg_pool_run(&pool, requests, error);
}

gboolean cg_replay_missing(cg_query_t *query, const cg_diff_end_t *from, const cg_diff_end_t *to,
                           gboolean all, GError **error)
{
    for (guint round = 0, done = 1; round < ROUNDS_MAX && done; round++) {
        done = 0;
        if (!run_replays(query, from, to, all, &done, error) ||
            (from->side.build != to->side.build &&
             !run_replays(query, to, from, all, &done, error)) ||
            (done && !cg_query_load(query, query->catalog->sweep->number, CG_CATALOG_GRIDS, error)))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *cg_bugs_named(const cg_catalog_t *catalog, const char *const *ids, GError **error)
{
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    for (; *ids; ids++) {
        const cg_bug_t *bug = cg_catalog_find(catalog, *ids, error);
        if (!bug)
            return NULL;
        g_ptr_array_add(bugs, (gpointer)bug);
    }
    return g_steal_pointer(&bugs);
}

GPtrArray *cg_bugs_holding(const cg_catalog_t *catalog, const GArray *findings)
{
    GPtrArray *bugs = g_ptr_array_new();
    CG_EACH (const guint32, finding, findings) {
        const cg_bug_t *bug = cg_catalog_bug_of(catalog, *finding);
        if (bug && !g_ptr_array_find(bugs, bug, NULL))
            g_ptr_array_add(bugs, (gpointer)bug);
    }
    return bugs;
}

GPtrArray *cg_listed_bugs(const cg_catalog_t *catalog)
{
    GPtrArray *bugs = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug))
            g_ptr_array_add(bugs, bug);
    }
    return bugs;
}

gboolean cg_expect_arguments(const cg_settings_t *settings, guint count, const char *usage,
                             GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    guint given = g_strv_length((char **)arguments);
    if (given > count)
        return cg_fail(error, CG_ERROR_USAGE, "unexpected argument '%s'; usage: cgcorpus %s",
                       arguments[count], usage);
    return given == count ||
           cg_fail(error, CG_ERROR_USAGE, "an argument is missing; usage: cgcorpus %s", usage);
}

void cg_print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}

void cg_print_json_line(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT);
    putchar('\n');
}

static cg_finding_t *reproducer_of(const cg_query_t *query, guint number, GError **error)
{
    const cg_bug_page_t *page = query->page;
    if (!number && page->reduced) {
        cg_finding_t *reduced = cg_finding_from_json(page->reduced, error);
        if (reduced)
            reduced->reproducer = g_bytes_new(page->reduced_module, strlen(page->reduced_module));
        return reduced;
    }
    CG_EACH (const cg_finding_row_t, row, page->findings) {
        if (number && row->number != number)
            continue;
        cg_finding_t *finding = cg_store_finding(query->store, row->number, error);
        if (finding)
            finding->config =
                cg_config_on(&finding->config, finding->config.llvm, finding->reproducer);
        return finding;
    }
    cg_fail(error, CG_ERROR_USAGE, "bug %s has no finding %u; 'show' lists its findings", page->id,
            number);
    return NULL;
}

cg_finding_t *cg_query_open_reproducer(cg_query_t *query, const cg_settings_t *settings,
                                       const char *usage, GError **error)
{
    guint number = 0;
    if (cg_expect_arguments(settings, 1, usage, error) &&
        cg_settings_count(settings, "finding", 1, G_MAXINT32, &number, error))
        query->store = cg_store_open(settings, CG_STORE_EXISTING, error);
    if (query->store)
        query->page = cg_index_page(query->store, cg_settings_arguments(settings)[0], error);
    if (query->page)
        query->toolchains = cg_store_toolchains(query->store, error);
    return query->page && query->toolchains ? reproducer_of(query, number, error) : NULL;
}
