/* builds.c - orders LLVM builds, and tells those of one version apart by their revisions. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"

enum {
    PREFIX_MIN = 4 /* as in git; anything shorter could be a version */
};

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

static void note_swept(struct cg_catalog_tables *tables, const GPtrArray *builds, guint *place)
{
    for (guint i = 0; i < builds->len; i++)
        g_hash_table_insert(tables->recency, builds->pdata[i], GUINT_TO_POINTER(++*place));
}

/* Both strings are interned. */
static void note_revision(struct cg_catalog_tables *tables, const char *build, const char *revision)
{
    if (!*revision)
        return;
    g_hash_table_insert(tables->revisions, (gpointer)build, (gpointer)revision);
    gpointer recency = g_hash_table_lookup(tables->recency, build);
    if (GPOINTER_TO_UINT(recency) >
        GPOINTER_TO_UINT(g_hash_table_lookup(tables->revision_recency, revision)))
        g_hash_table_insert(tables->revision_recency, (gpointer)revision, recency);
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
    struct cg_catalog_tables *tables = catalog->tables;
    guint place = 0;
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        note_swept(tables, record->builds, &place);
        for (guint i = 0; i < MIN(record->builds->len, record->revisions->len); i++)
            note_revision(tables, record->builds->pdata[i], record->revisions->pdata[i]);
    }
    tables->earlier_builds = place;
    note_swept(tables, catalog->sweep->description->builds, &place);
    g_array_sort_with_data(catalog->toolchains, compare_toolchains, catalog);
    tables->newest = cg_side_of_record(NULL);
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        note_revision(tables, toolchain->build, toolchain->revision);
        if (cg_builds_in_sweep(catalog, toolchain->build))
            tables->newest = (cg_side_t){NULL, toolchain->build, toolchain->version};
    }
}

const cg_toolchain_t *cg_catalog_toolchain(const cg_catalog_t *catalog, const char *build)
{
    return cg_find_build(catalog->toolchains, build);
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

cg_llvm_t cg_llvm_of(const cg_catalog_t *catalog, const cg_toolchain_t *toolchain)
{
    return (cg_llvm_t){toolchain->version, cg_catalog_revision(catalog, toolchain->build)};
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

/* The others were only compared. */
static gboolean is_swept(const cg_catalog_t *catalog, const char *build)
{
    CG_EACH (const cg_config_t, config, catalog->configs) {
        if (config->build == build)
            return TRUE;
    }
    return recency(catalog, build) > 0;
}

gboolean cg_find_swept(const cg_catalog_t *catalog, const char *word, const char *except,
                       const cg_toolchain_t **found, GError **error)
{
    g_autofree char *start = g_strconcat(word, ".", NULL);
    for (guint i = catalog->toolchains->len; i-- > 0;) {
        *found = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        gboolean has_version =
            g_str_equal((*found)->version, word) || g_str_has_prefix((*found)->version, start);
        if (g_str_equal((*found)->build, word) ||
            (has_version && (*found)->build != except && is_swept(catalog, (*found)->build)))
            return TRUE;
    }
    return cg_find_revision(catalog->toolchains, word, found, error);
}

gboolean cg_find_llvm(const cg_catalog_t *catalog, const char *word, const char *except,
                      cg_toolchain_t *found, GError **error)
{
    const cg_toolchain_t *swept = NULL;
    if (catalog && !cg_find_swept(catalog, word, except, &swept, error))
        return FALSE;
    gboolean is_installed = cg_toolchain_find(word, NULL, found, swept ? NULL : error);
    if (swept && !(is_installed && is_swept(catalog, found->build)))
        *found = *swept;
    return swept || is_installed;
}

const cg_sweep_description_t *cg_latest_sweep_with(const cg_catalog_t *catalog, const char *build,
                                                   gboolean as_tested)
{
    for (guint i = catalog->history->len; i-- > 0;) {
        const cg_history_t *record = catalog->history->pdata[i];
        const cg_sweep_description_t *sweep = cg_stored(catalog, CG_TABLE_SWEEPS, record->sweep);
        if (sweep && (as_tested ? sweep->tested == build && sweep->baseline != build
                                : g_ptr_array_find(sweep->builds, build, NULL)))
            return sweep;
    }
    return NULL;
}
