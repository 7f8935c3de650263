/* revisions.c - tells builds of one LLVM version apart by the commit that they report. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"

enum {
    PREFIX_MIN = 4 /* as in git; anything shorter could be a version */
};

static void note_revision(struct cg_catalog_tables *tables, const char *build, const char *revision)
{
    if (!*revision)
        return;
    gpointer key = (gpointer)g_intern_string(build);
    gpointer value = (gpointer)g_intern_string(revision);
    g_hash_table_insert(tables->revisions, key, value);
    guint recency = GPOINTER_TO_UINT(g_hash_table_lookup(tables->recency, key));
    if (recency > GPOINTER_TO_UINT(g_hash_table_lookup(tables->revision_recency, value)))
        g_hash_table_insert(tables->revision_recency, value, GUINT_TO_POINTER(recency));
}

/* The history outlives a pruned toolchain. */
void cg_revisions_read(cg_catalog_t *catalog)
{
    for (size_t r = 0; r < catalog->history->len; r++) {
        const cg_history_t *record = catalog->history->pdata[r];
        for (guint i = 0; i < MIN(record->builds->len, record->revisions->len); i++)
            note_revision(catalog->tables, record->builds->pdata[i], record->revisions->pdata[i]);
    }
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        note_revision(catalog->tables, toolchain->build, toolchain->revision);
    }
}

const char *cg_catalog_revision(const cg_catalog_t *catalog, const char *build)
{
    const char *revision = g_hash_table_lookup(catalog->tables->revisions, g_intern_string(build));
    return revision ? revision : g_intern_static_string("");
}

cg_llvm_t cg_catalog_llvm(const cg_catalog_t *catalog, const cg_config_t *config)
{
    return (cg_llvm_t){config->llvm, cg_catalog_revision(catalog, config->build)};
}

int cg_llvm_compare(const cg_catalog_t *catalog, cg_llvm_t a, cg_llvm_t b)
{
    if (cg_llvm_equal(a, b))
        return 0;
    GHashTable *recency = catalog->tables->revision_recency;
    int order = cg_version_compare(a.version, b.version);
    if (!order)
        order = CG_ORDER(GPOINTER_TO_UINT(g_hash_table_lookup(recency, a.revision)),
                         GPOINTER_TO_UINT(g_hash_table_lookup(recency, b.revision)));
    return order ? order : strcmp(a.revision, b.revision);
}

const char *cg_llvm_label(cg_llvm_t llvm)
{
    return cg_toolchain_label(
        &(cg_toolchain_t){.version = llvm.version, .revision = llvm.revision});
}

const char *cg_llvm_label_at(const json_t *versions, const json_t *revisions, size_t index)
{
    const char *version = json_string_value(json_array_get(versions, index));
    return cg_llvm_label((cg_llvm_t){g_intern_string(version ? version : ""),
                                     json_string_value(json_array_get(revisions, index))});
}

json_t *cg_with_revision(json_t *object, const char *revision)
{
    json_object_set_new(object, "revision", cg_json_text(*revision ? revision : NULL));
    return object;
}

GPtrArray *cg_history_revisions(const cg_catalog_t *catalog, const cg_history_t *record)
{
    GPtrArray *revisions = g_ptr_array_new();
    for (guint i = 0; i < record->builds->len; i++)
        g_ptr_array_add(revisions,
                        (gpointer)cg_catalog_revision(catalog, record->builds->pdata[i]));
    return revisions;
}

gboolean cg_find_revision(const GArray *toolchains, const char *prefix,
                          const cg_toolchain_t **found, GError **error)
{
    *found = NULL;
    for (guint i = 0; strlen(prefix) >= PREFIX_MIN && i < toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(toolchains, cg_toolchain_t, i);
        if (!g_str_has_prefix(toolchain->revision, prefix))
            continue;
        /* One build may report a commit in full and another in short. */
        if (*found && !g_str_has_prefix(toolchain->revision, (*found)->revision) &&
            !g_str_has_prefix((*found)->revision, toolchain->revision))
            return cg_fail(error, CG_ERROR_USAGE, "'%s' could be the revision %s or %s", prefix,
                           (*found)->revision, toolchain->revision);
        *found = toolchain;
    }
    return TRUE;
}
