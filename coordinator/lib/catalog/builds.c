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

static const char *last_string(const json_t *record, const char *name)
{
    const json_t *list = json_object_get(record, name);
    const char *text = json_string_value(json_array_get(list, json_array_size(list) - 1));
    return g_intern_string(text ? text : "");
}

cg_side_t cg_side_of_record(const json_t *record)
{
    return (cg_side_t){record, last_string(record, "builds"), last_string(record, "versions")};
}

static void note_swept(cg_catalog_t *catalog, const json_t *document, guint *place)
{
    const json_t *builds = json_object_get(document, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const char *build = g_intern_string(json_string_value(json_array_get(builds, i)));
        ++*place;
        g_hash_table_insert(catalog->tables->recency, (gpointer)build, GUINT_TO_POINTER(*place));
    }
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
    for (guint i = 0; i < json_array_size(catalog->history); i++)
        note_swept(catalog, json_array_get(catalog->history, i), &place);
    catalog->tables->earlier_builds = place;
    note_swept(catalog, catalog->sweep->document, &place);

    const char *build = NULL;
    json_t *document = NULL;
    json_object_foreach (catalog->tables->stored[CG_TABLE_TOOLCHAINS], build, document) {
        cg_toolchain_t toolchain = cg_toolchain_from_json(document);
        g_array_append_val(catalog->toolchains, toolchain);
    }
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
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (g_str_equal(toolchain->build, build))
            return toolchain;
    }
    return NULL;
}
