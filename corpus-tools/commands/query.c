#include "corpus-tools/commands/query.h"

#include <stdio.h>

#include "proto/base/error.h"
#include "proto/base/text.h"

void cg_query_clear(cg_query_t *query)
{
    g_clear_pointer(&query->catalog, cg_catalog_free);
    g_clear_pointer(&query->store, cg_store_close);
}

gboolean cg_query_load(cg_query_t *query, guint32 sweep, cg_catalog_flags_t flags, GError **error)
{
    query->bug = NULL;
    g_clear_pointer(&query->catalog, cg_catalog_free);
    query->catalog = cg_catalog_load(query->store, sweep, flags, error);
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

void cg_query_note_partial(const cg_query_t *query)
{
    const cg_catalog_t *catalog = query->catalog;
    if (catalog->sweep->complete)
        return;
    if (*catalog->sweep->description->failure) {
        cg_note("sweep %u failed before its first job: %s", catalog->sweep->number,
                catalog->sweep->description->failure);
        return;
    }
    g_autofree char *done = cg_text_count(catalog->totals.jobs);
    g_autofree char *jobs = cg_text_count(catalog->sweep->jobs);
    cg_note("sweep %u has not finished: %s of the %s jobs listed so far have run",
            catalog->sweep->number, done, jobs);
}

const cg_toolchain_t *cg_query_toolchain(const cg_query_t *query, const char *build, GError **error)
{
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(query->catalog, build);
    if (!toolchain)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "the state no longer knows LLVM build %s", build);
    return toolchain && cg_toolchain_check(toolchain, error) ? toolchain : NULL;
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

cg_finding_t *cg_query_reproducer(const cg_query_t *query, const cg_settings_t *settings,
                                  GError **error)
{
    guint number = 0;
    if (!cg_settings_count(settings, "finding", 1, G_MAXINT32, &number, error))
        return NULL;
    if (!number)
        return cg_bug_reproducer(query->bug, query->store, error);
    if (cg_catalog_bug_of(query->catalog, number) == query->bug)
        return cg_store_finding(query->store, number, error);
    cg_fail(error, CG_ERROR_USAGE, "bug %s has no finding %u; 'show' lists its findings",
            query->bug->id, number);
    return NULL;
}
