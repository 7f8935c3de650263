#include "coordinator/lib/catalog/grown.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"

const char *cg_grown_origin(const char *name)
{
    if (!cg_is_grown_name(name))
        return NULL;
    g_autoptr(cg_grown_t) child = cg_record_new(&cg_grown_record);
    cg_grown_set_parent(child, name);
    return g_intern_string(child->origin);
}

static void clear_kept(gpointer data)
{
    cg_kept_t *kept = data;
    cg_record_unref(kept->stored);
    g_free(kept->name);
    g_ptr_array_unref(kept->bugs);
}

static gboolean add_kept(GArray *all, const cg_grown_t *stored, GError **error)
{
    g_autoptr(cg_entry_t) entry = cg_grown_entry(&(cg_grown_t){.text = stored->text});
    cg_kept_t kept = {cg_record_ref(stored), entry->hash, g_strdup(entry->name), cg_config_blank(),
                      .bugs = g_ptr_array_new()};
    gboolean is_read = !stored->config ||
                       cg_record_from_json(&cg_config_record, stored->config, &kept.config, error);
    g_array_append_val(all, kept);
    return is_read;
}

static void add_bug(const cg_catalog_t *catalog, cg_kept_t *kept, guint32 finding)
{
    const cg_bug_t *bug = cg_catalog_bug_of(catalog, finding);
    if (bug)
        cg_add_once(kept->bugs, bug);
}

static gboolean find_bugs(const cg_catalog_t *catalog, cg_kept_t *kept, GBytes *stored_row,
                          GError **error)
{
    g_autoptr(cg_row_t) row = cg_row_new();
    if (!cg_row_decode(row, g_bytes_get_data(stored_row, NULL), g_bytes_get_size(stored_row),
                       error))
        return FALSE;
    CG_EACH (const cg_cell_t, cell, row->cells) {
        add_bug(catalog, kept, cell->finding);
        for (guint i = 0; i < cell->unmasked_count; i++)
            add_bug(catalog, kept, cell->unmasked[i]);
    }
    g_autofree char *key = g_strdup_printf("%016" G_GINT64_MODIFIER "x", kept->stored->key);
    const cg_evidence_t *evidence = cg_evidence_with_key(catalog, key);
    kept->kept_for = evidence && evidence->bug ? evidence->bug
                     : kept->bugs->len         ? kept->bugs->pdata[0]
                                               : NULL;
    return TRUE;
}

static int compare_kept(gconstpointer a, gconstpointer b)
{
    const cg_kept_t *left = a;
    const cg_kept_t *right = b;
    int order = CG_ORDER(!left->stored->config, !right->stored->config);
    return order ? order : strcmp(left->stored->backend, right->stored->backend);
}

GArray *cg_kept_modules(cg_store_t *store, const cg_catalog_t *catalog, GError **error)
{
    g_autoptr(GPtrArray) records = cg_store_records(store, CG_TABLE_GROWN, error);
    if (!records)
        return NULL;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(cg_kept_t));
    g_array_set_clear_func(all, clear_kept);
    CG_EACH_POINTER (const cg_grown_t, stored, records) {
        if (!add_kept(all, stored, error))
            return NULL;
    }
    g_array_sort(all, compare_kept);
    g_autoptr(GArray) failing = g_array_new(FALSE, FALSE, sizeof(cg_hash_t));
    CG_EACH (const cg_kept_t, kept, all)
        g_array_append_vals(failing, &kept->hash, catalog && kept->stored->config ? 1 : 0);
    g_autoptr(GPtrArray) rows =
        cg_store_rows(store, (const cg_hash_t *)failing->data, failing->len, error);
    for (guint i = 0; rows && i < rows->len; i++) {
        if (!find_bugs(catalog, &g_array_index(all, cg_kept_t, i), rows->pdata[i], error))
            return NULL;
    }
    return rows ? g_steal_pointer(&all) : NULL;
}

/* All that is known of a bug's modules once their results are pruned. */
static gboolean has_only_grown_reproducers(const cg_bug_t *bug)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (!cg_is_grown_name(evidence->finding->module))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *cg_bugs_only_grown(const cg_catalog_t *catalog, const GArray *kept)
{
    g_autofree guint64 *grown = g_new0(guint64, catalog->bugs->len);
    CG_EACH (const cg_kept_t, module, kept) {
        CG_EACH_POINTER (const cg_bug_t, bug, module->bugs)
            grown[bug->rank]++;
    }
    GPtrArray *bugs = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug) &&
            (bug->modules ? grown[bug->rank] >= bug->modules : has_only_grown_reproducers(bug)))
            g_ptr_array_add(bugs, bug);
    }
    return bugs;
}
