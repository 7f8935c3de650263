/* catalog.c - loads a catalog step by step, and looks things up in it. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"
#include "proto/model/backend.h"

static const cg_table_t tables_read[] = {
    CG_TABLE_TOOLCHAINS, CG_TABLE_HISTORY, CG_TABLE_EXAMINATIONS, CG_TABLE_REPLAYS,
    CG_TABLE_REDUCTIONS, CG_TABLE_MARKS,   CG_TABLE_SWEEPS};

static void free_evidence(gpointer data)
{
    cg_evidence_t *evidence = data;
    cg_signature_free(evidence->signature);
    g_free(evidence);
}

static cg_catalog_t *new_catalog(void)
{
    cg_catalog_t *catalog = g_new0(cg_catalog_t, 1);
    catalog->totals.first_invalid = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    catalog->bugs = g_ptr_array_new_with_free_func((GDestroyNotify)cg_bug_free);
    catalog->evidence = g_ptr_array_new();
    catalog->toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    catalog->history = json_array();
    struct cg_catalog_tables *tables = catalog->tables = g_new0(struct cg_catalog_tables, 1);
    tables->evidence = g_ptr_array_new_with_free_func(free_evidence);
    tables->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    tables->by_former_id =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    tables->recency = g_hash_table_new(NULL, NULL);
    tables->revisions = g_hash_table_new(NULL, NULL);
    tables->revision_recency = g_hash_table_new(NULL, NULL);
    return catalog;
}

void cg_catalog_free(cg_catalog_t *catalog)
{
    struct cg_catalog_tables *tables = catalog->tables;
    for (cg_table_t table = 0; table < CG_TABLES; table++)
        json_decref(tables->stored[table]);
    g_clear_pointer(&tables->findings, g_ptr_array_unref);
    g_ptr_array_unref(tables->evidence);
    g_hash_table_unref(tables->by_key);
    g_hash_table_unref(tables->by_former_id);
    g_hash_table_unref(tables->recency);
    g_hash_table_unref(tables->revisions);
    g_hash_table_unref(tables->revision_recency);
    g_free(tables);
    g_clear_pointer(&catalog->sweep, cg_sweep_free);
    g_clear_pointer(&catalog->configs, g_array_unref);
    g_ptr_array_unref(catalog->totals.first_invalid);
    g_ptr_array_unref(catalog->bugs);
    g_ptr_array_unref(catalog->evidence);
    g_array_unref(catalog->toolchains);
    json_decref(catalog->history);
    g_free(catalog);
}

static gboolean check_format(json_t *table, const char *what, GError **error)
{
    const char *key = NULL;
    json_t *document = NULL;
    json_object_foreach (table, key, document) {
        if (cg_json_int(document, "version") > CG_CATALOG_FORMAT)
            return cg_fail(error, CG_ERROR_FORMAT,
                           "%s %s was stored by a newer cgsweep; upgrade to read it", what, key);
    }
    return TRUE;
}

static gboolean read_store(cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    json_t **stored = catalog->tables->stored;
    for (size_t i = 0; i < G_N_ELEMENTS(tables_read); i++) {
        stored[tables_read[i]] = cg_store_table(store, tables_read[i], error);
        if (!stored[tables_read[i]])
            return FALSE;
    }
    catalog->configs = cg_store_configs(store, error);
    catalog->tables->findings = catalog->configs ? cg_store_findings(store, error) : NULL;
    return catalog->tables->findings &&
           check_format(stored[CG_TABLE_HISTORY], "the record of sweep", error) &&
           check_format(stored[CG_TABLE_MARKS], "mark", error);
}

const json_t *cg_stored(const cg_catalog_t *catalog, cg_table_t table, guint32 number)
{
    g_autofree char *key = g_strdup_printf("%u", number);
    return json_object_get(catalog->tables->stored[table], key);
}

static cg_evidence_t *new_evidence(const cg_catalog_t *catalog, cg_finding_t *finding)
{
    cg_evidence_t *evidence = g_new0(cg_evidence_t, 1);
    evidence->finding = finding;
    evidence->signature = cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    g_snprintf(evidence->key, sizeof evidence->key, "%016" G_GINT64_MODIFIER "x", finding->key);
    const json_t *examination = cg_stored(catalog, CG_TABLE_EXAMINATIONS, finding->number);
    if (cg_is_result_of(examination, finding))
        evidence->examination = examination;
    /* A reduced form stands by itself, so it outlives the reproducer that it was made from. */
    const json_t *reduction = cg_stored(catalog, CG_TABLE_REDUCTIONS, finding->number);
    if (json_object_get(reduction, "module"))
        evidence->reduction = reduction;
    return evidence;
}

static void read_evidence(cg_catalog_t *catalog)
{
    struct cg_catalog_tables *tables = catalog->tables;
    g_ptr_array_set_size(catalog->evidence, (int)tables->findings->len);
    for (guint number = 0; number < tables->findings->len; number++) {
        if (!tables->findings->pdata[number])
            continue;
        cg_evidence_t *evidence = new_evidence(catalog, tables->findings->pdata[number]);
        catalog->evidence->pdata[number] = evidence;
        g_ptr_array_add(tables->evidence, evidence);
        g_hash_table_insert(tables->by_key, evidence->key, evidence);
    }
}

cg_catalog_t *cg_catalog_load(cg_store_t *store, guint32 sweep, cg_catalog_flags_t flags,
                              GError **error)
{
    g_autoptr(cg_catalog_t) catalog = new_catalog();
    catalog->sweep = cg_sweep_load(store, sweep, error);
    if (!catalog->sweep || !read_store(catalog, store, error))
        return NULL;
    read_evidence(catalog);
    cg_history_read(catalog);
    cg_builds_read(catalog);
    cg_revisions_read(catalog);
    cg_group_findings(catalog);
    if (!cg_count_rows(catalog, store, flags, error))
        return NULL;
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_verdict_settle(catalog, catalog->bugs->pdata[i]);
        cg_bug_describe(catalog, catalog->bugs->pdata[i]);
    }
    cg_verifier_link(catalog);
    cg_history_extend(catalog);
    cg_rank_bugs(catalog);
    return g_steal_pointer(&catalog);
}

/* Former ids count only if no present one matches. */
static GPtrArray *bugs_with_prefix(const cg_catalog_t *catalog, const char *prefix)
{
    GPtrArray *matches = g_ptr_array_new();
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = catalog->bugs->pdata[i];
        if (g_str_has_prefix(bug->id, prefix))
            g_ptr_array_add(matches, bug);
    }
    if (matches->len)
        return matches;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(catalog->tables->by_former_id, NULL);
    for (gpointer *id = ids; *id; id++) {
        const cg_bug_t *heir = g_str_has_prefix(*id, prefix) ? cg_group_heir(catalog, *id) : NULL;
        if (heir)
            cg_add_once(matches, heir);
    }
    return matches;
}

const cg_bug_t *cg_catalog_find(const cg_catalog_t *catalog, const char *id, GError **error)
{
    g_autofree char *prefix = g_strstrip(g_ascii_strdown(id, -1));
    g_autoptr(GPtrArray) matches = *prefix ? bugs_with_prefix(catalog, prefix) : g_ptr_array_new();
    if (matches->len == 1)
        return matches->pdata[0];
    if (matches->len)
        cg_fail(error, CG_ERROR_USAGE, "'%s' could be any of %u bugs, such as %s and %s", id,
                matches->len, ((cg_bug_t *)matches->pdata[0])->id,
                ((cg_bug_t *)matches->pdata[1])->id);
    else
        cg_fail(error, CG_ERROR_USAGE, "there is no bug '%s'; 'cgcorpus bugs --all' lists them",
                id);
    return NULL;
}

const cg_bug_t *cg_catalog_match(const cg_catalog_t *catalog, const cg_signature_t *signature)
{
    return cg_group_heir(catalog, signature->id);
}

cg_evidence_t *cg_evidence_numbered(const cg_catalog_t *catalog, guint32 finding)
{
    return finding < catalog->evidence->len ? catalog->evidence->pdata[finding] : NULL;
}

const cg_bug_t *cg_catalog_bug_of(const cg_catalog_t *catalog, guint32 finding)
{
    const cg_evidence_t *evidence = cg_evidence_numbered(catalog, finding);
    return evidence ? evidence->bug : NULL;
}

const cg_config_t *cg_catalog_config(const cg_catalog_t *catalog, guint32 number)
{
    return &g_array_index(catalog->configs, cg_config_t,
                          number < catalog->configs->len ? number : 0);
}
