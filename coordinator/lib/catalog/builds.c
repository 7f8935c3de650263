/* builds.c - the order of LLVM versions and builds. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"

int cg_version_compare(const char *a, const char *b)
{
    return strverscmp(a, b);
}

static guint recency(const cg_catalog_t *catalog, const char *build)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(catalog->tables->recency, build));
}

int cg_builds_compare(const cg_catalog_t *catalog, const cg_side_t *a, const cg_side_t *b)
{
    if (a->build == b->build)
        return 0;
    int order = cg_version_compare(a->version, b->version);
    if (!order)
        order = CG_ORDER(recency(catalog, a->build), recency(catalog, b->build));
    return order ? order : strcmp(a->build, b->build);
}

gboolean cg_builds_in_sweep(const cg_catalog_t *catalog, const char *build)
{
    return recency(catalog, build) > catalog->tables->earlier_builds;
}

cg_side_t cg_side_of_evidence(const cg_evidence_t *evidence)
{
    return (cg_side_t){NULL, evidence->finding->config.build, evidence->finding->config.llvm};
}

cg_side_t cg_side_of_record(const cg_history_t *record)
{
    if (!record || !record->builds->len || !record->versions->len)
        return (cg_side_t){record, g_intern_static_string(""), g_intern_static_string("")};
    return (cg_side_t){record, record->builds->pdata[record->builds->len - 1],
                       record->versions->pdata[record->versions->len - 1]};
}

const cg_side_t *cg_catalog_newest(const cg_catalog_t *catalog)
{
    return &catalog->tables->newest;
}

static void note_swept(cg_catalog_t *catalog, const GPtrArray *builds, guint *place)
{
    for (guint i = 0; i < builds->len; i++)
        g_hash_table_insert(catalog->tables->recency, builds->pdata[i], GUINT_TO_POINTER(++*place));
}

static int compare_toolchains(gconstpointer a, gconstpointer b, gpointer catalog)
{
    const cg_toolchain_t *left = a;
    const cg_toolchain_t *right = b;
    return cg_builds_compare(catalog, &(cg_side_t){NULL, left->build, left->version},
                             &(cg_side_t){NULL, right->build, right->version});
}

void cg_builds_read(cg_catalog_t *catalog)
{
    guint place = 0;
    for (guint i = 0; i < catalog->history->len; i++)
        note_swept(catalog, ((cg_history_t *)catalog->history->pdata[i])->builds, &place);
    catalog->tables->earlier_builds = place;
    note_swept(catalog, catalog->sweep->description->builds, &place);

    g_array_sort_with_data(catalog->toolchains, compare_toolchains, catalog);

    catalog->tables->newest = cg_side_of_record(NULL);
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (cg_builds_in_sweep(catalog, toolchain->build))
            catalog->tables->newest = (cg_side_t){NULL, toolchain->build, toolchain->version};
    }
}

const cg_toolchain_t *cg_catalog_toolchain(const cg_catalog_t *catalog, const char *build)
{
    return cg_find_build(catalog->toolchains, build);
}
