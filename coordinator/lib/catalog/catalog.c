/* catalog.c - loads a catalog step by step. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

static void free_evidence(gpointer data)
{
    cg_evidence_t *evidence = data;
    g_clear_pointer(&evidence->folded, g_hash_table_unref);
    g_free(evidence);
}

static cg_catalog_t *new_catalog(void)
{
    cg_catalog_t *catalog = g_new0(cg_catalog_t, 1);
    catalog->totals.first_invalid = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    catalog->bugs = g_ptr_array_new_with_free_func((GDestroyNotify)cg_bug_free);
    catalog->evidence = g_ptr_array_new();
    catalog->filed = g_ptr_array_new();
    catalog->history = g_ptr_array_new_with_free_func(cg_record_unref);
    struct cg_catalog_tables *tables = catalog->tables = g_new0(struct cg_catalog_tables, 1);
    tables->evidence = g_ptr_array_new_with_free_func(free_evidence);
    tables->numbered = g_ptr_array_new();
    tables->taken_over = g_ptr_array_new_with_free_func(cg_record_unref);
    tables->by_key = g_hash_table_new(g_str_hash, g_str_equal);
    tables->signatures =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    tables->replayed_builds = g_hash_table_new(NULL, NULL);
    tables->by_kind = cg_groups_new();
    tables->by_former_id = cg_groups_new();
    tables->recency = g_hash_table_new(NULL, NULL);
    tables->revisions = g_hash_table_new(NULL, NULL);
    tables->revision_recency = g_hash_table_new(NULL, NULL);
    return catalog;
}

void cg_catalog_free(cg_catalog_t *catalog)
{
    struct cg_catalog_tables *tables = catalog->tables;
    for (cg_table_t table = 0; table < CG_TABLES; table++)
        g_clear_pointer(&tables->stored[table], g_hash_table_unref);
    g_clear_pointer(&tables->findings, g_ptr_array_unref);
    g_ptr_array_unref(tables->numbered);
    g_ptr_array_unref(tables->taken_over);
    g_ptr_array_unref(tables->evidence);
    g_hash_table_unref(tables->by_key);
    g_hash_table_unref(tables->by_kind);
    g_hash_table_unref(tables->signatures);
    g_clear_pointer(&tables->earlier_signatures, g_hash_table_unref);
    g_hash_table_unref(tables->replayed_builds);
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
    g_ptr_array_unref(catalog->filed);
    g_clear_pointer(&catalog->toolchains, g_array_unref);
    g_ptr_array_unref(catalog->history);
    g_free(catalog);
}

static gboolean read_store(cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    for (cg_table_t table = CG_TABLE_SWEEPS; table < CG_TABLES; table++) {
        if (table == CG_TABLE_FOLDED)
            continue; /* it is read last, so that it has every finding that is gone by then */
        if (table >= CG_TABLE_COMMITS && table <= CG_TABLE_REACH)
            continue; /* they are large, and no bug depends on them */
        catalog->tables->stored[table] = cg_store_table(store, table, error);
        if (!catalog->tables->stored[table])
            return FALSE;
    }
    catalog->toolchains = cg_store_toolchains(store, error);
    catalog->configs = catalog->toolchains ? cg_store_configs(store, error) : NULL;
    catalog->tables->findings = catalog->configs ? cg_store_findings(store, error) : NULL;
    if (catalog->tables->findings)
        catalog->tables->stored[CG_TABLE_FOLDED] = cg_store_table(store, CG_TABLE_FOLDED, error);
    return catalog->tables->stored[CG_TABLE_FOLDED] != NULL;
}

static cg_evidence_t *new_evidence(cg_finding_t *finding, cg_signature_t *signature)
{
    cg_evidence_t *evidence = g_new0(cg_evidence_t, 1);
    evidence->finding = finding;
    evidence->signature = signature;
    evidence->backend = cg_backend(finding->config.triple);
    evidence->refusal = cg_refusal_in(evidence->signature);
    g_snprintf(evidence->key, sizeof evidence->key, "%016" G_GINT64_MODIFIER "x", finding->key);
    return evidence;
}

static void read_evidence(cg_catalog_t *catalog)
{
    static GHashTable *last_signatures;
    struct cg_catalog_tables *tables = catalog->tables;
    tables->earlier_signatures = last_signatures;
    last_signatures = g_hash_table_ref(tables->signatures);
    g_ptr_array_set_size(catalog->evidence, (int)tables->findings->len);
    g_ptr_array_set_size(tables->numbered, (int)tables->findings->len);
    for (guint number = 0; number < tables->findings->len; number++) {
        cg_finding_t *finding = tables->findings->pdata[number];
        if (!finding)
            continue;
        cg_evidence_t *evidence =
            new_evidence(finding, cg_parsed_signature(catalog, finding->text,
                                                      cg_backend_of(finding->config.triple)));
        catalog->evidence->pdata[number] = tables->numbered->pdata[number] = evidence;
        g_ptr_array_add(tables->evidence, evidence);
        g_hash_table_insert(tables->by_key, evidence->key, evidence);
        cg_groups_add(tables->by_kind, cg_kind_of_failure(evidence->signature), evidence);
    }
    g_autoptr(GList) keys = g_hash_table_get_keys(tables->stored[CG_TABLE_RESULTS + CG_REPLAY]);
    for (const GList *key = keys; key; key = key->next) {
        const char *colon = strrchr(key->data, ':');
        g_hash_table_add(tables->replayed_builds, (char *)g_intern_string(colon ? colon + 1 : ""));
    }
}

cg_catalog_t *cg_catalog_load(cg_store_t *store, guint32 sweep, cg_catalog_flags_t flags,
                              GError **error)
{
    g_autoptr(cg_catalog_t) catalog = new_catalog();
    if (cg_store_generation(store, &catalog->generation, error))
        catalog->sweep = cg_sweep_load(store, sweep, error);
    if (!catalog->sweep || !read_store(catalog, store, error))
        return NULL;
    read_evidence(catalog);
    cg_read_folded(catalog);
    cg_history_read(catalog);
    cg_builds_read(catalog);
    cg_find_false_gaps(catalog);
    cg_find_reproducers(catalog);
    cg_read_bisections(catalog);
    cg_group_findings(catalog);
    if (!cg_count_rows(catalog, store, flags, error))
        return NULL;
    gboolean has_diagnoses =
        g_hash_table_size(catalog->tables->stored[CG_TABLE_RESULTS + CG_DIAGNOSE]) > 0;
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        cg_verdict_settle(catalog, bug);
        cg_heed_newest_build(catalog, bug);
        cg_bug_describe(catalog, bug);
        cg_find_commits(catalog, bug);
        bug->lacks_diagnosis = has_diagnoses && !bug->is_diagnosed && cg_bug_is_listed(bug);
    }
    cg_verifier_link(catalog);
    cg_history_extend(catalog);
    cg_link_upstream(catalog);
    cg_rank_bugs(catalog);
    return g_steal_pointer(&catalog);
}
