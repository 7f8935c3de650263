#include "corpus-tools/commands/query.h"

#include <stdio.h>
#include <string.h>

#include "proto/base/error.h"
#include "worker/lib/ir/backport.h"

void cg_query_clear(cg_query_t *query)
{
    g_clear_pointer(&query->catalog, cg_catalog_free);
    g_clear_pointer(&query->toolchains, g_array_unref);
    g_clear_pointer(&query->page, cg_bug_page_free);
    g_clear_pointer(&query->store, cg_store_close);
}

gboolean cg_query_load(cg_query_t *query, guint32 sweep, cg_catalog_flags_t flags, GError **error)
{
    query->bug = NULL;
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

gboolean cg_query_open_bug(cg_query_t *query, const cg_settings_t *settings, const char *usage,
                           cg_catalog_flags_t flags, GError **error)
{
    if (!cg_expect_arguments(settings, 1, usage, error) ||
        !cg_query_open(query, settings, flags, error))
        return FALSE;
    query->bug = cg_catalog_find(query->catalog, cg_settings_arguments(settings)[0], error);
    return query->bug != NULL;
}

const cg_toolchain_t *cg_query_toolchain(const cg_query_t *query, const char *build, GError **error)
{
    cg_toolchain_t *toolchain = (cg_toolchain_t *)cg_find_build(query->toolchains, build);
    if (!toolchain)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "the state no longer knows LLVM build %s", build);
    return toolchain && cg_store_make_runnable(query->store, toolchain, error) ? toolchain : NULL;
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
