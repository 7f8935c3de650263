/* growth.c - what growing has found, and at what rate. */
#include "coordinator/lib/report/model.h"

static void add_to_rate(cg_growth_rate_t *rate, double slot_seconds, guint32 new_ids)
{
    rate->slot_seconds += slot_seconds;
    rate->new_ids += new_ids;
    rate->per_slot_hour = rate->slot_seconds > 0 ? 3600 * rate->new_ids / rate->slot_seconds : 0;
}

/* BACKEND is interned. */
static cg_growth_backend_t *backend_row(GArray *rows, const char *backend)
{
    CG_EACH (cg_growth_backend_t, row, rows) {
        if (row->backend == backend)
            return row;
    }
    return CG_ADD_ROW(rows, cg_growth_backend_t, .backend = backend);
}

static void add_run(cg_report_growth_t *growth, guint32 number, const cg_growth_t *stored)
{
    cg_growth_run_t run = {number, stored->sweep, stored->part, stored->seconds,
                           .stored = cg_record_to_json(&cg_growth_record, stored)};
    json_object_del(run.stored, "version");
    CG_EACH (const cg_backend_yield_t, yield, stored->backends) {
        cg_growth_backend_t *row = backend_row(growth->backends, yield->backend);
        cg_growth_rate_t *sums[] = {&growth->all, &run.rate, &row->all,
                                    stored->sweep == growth->latest_sweep ? &row->latest : NULL};
        for (size_t i = 0; i < G_N_ELEMENTS(sums) && sums[i]; i++)
            add_to_rate(sums[i], yield->seconds, yield->bugs);
    }
    g_array_prepend_val(growth->runs, run);
}

/* The runs of one part follow each other, as when a job is requeued, and parts run side by side. */
static void add_to_halves(cg_report_growth_t *growth, const cg_growth_run_t *run,
                          const GArray *found_at)
{
    double middle = 0; /* of its part's growing, in seconds from the start of RUN */
    CG_EACH (const cg_growth_run_t, other, growth->runs) {
        if (other->sweep == run->sweep && other->part == run->part)
            middle += other->seconds / 2 - (other->number < run->number ? other->seconds : 0);
    }
    guint32 early = 0;
    CG_EACH (const guint32, second, found_at)
        early += MIN(*second + 0.5, run->seconds) <= middle;
    double share = run->seconds > 0 ? CLAMP(middle / run->seconds, 0, 1) : 0;
    add_to_rate(&growth->first_half, run->rate.slot_seconds * share, early);
    add_to_rate(&growth->second_half, run->rate.slot_seconds * (1 - share), found_at->len - early);
}

void cg_growth_add_runs(cg_report_growth_t *growth, GHashTable *table, guint32 last_sweep)
{
    g_autoptr(GList) keys = cg_table_keys(table);
    for (const GList *key = keys; key; key = key->next) {
        const cg_growth_t *stored = g_hash_table_lookup(table, key->data);
        if (stored->sweep <= last_sweep)
            growth->latest_sweep = stored->sweep;
    }
    for (const GList *key = keys; key; key = key->next) {
        const cg_growth_t *stored = g_hash_table_lookup(table, key->data);
        if (stored->sweep <= last_sweep)
            add_run(growth, (guint32)g_ascii_strtoull(key->data, NULL, 10), stored);
    }
    CG_EACH (const cg_growth_run_t, run, growth->runs) {
        g_autofree char *key = g_strdup_printf("%u", run->number);
        const cg_growth_t *stored = g_hash_table_lookup(table, key);
        if (stored && run->sweep == growth->latest_sweep)
            add_to_halves(growth, run, stored->found_at);
    }
}

static void add_bugs(cg_report_growth_t *growth, const cg_catalog_t *catalog, const GArray *kept,
                     gboolean is_latest)
{
    g_autoptr(GPtrArray) bugs = cg_bugs_only_grown(catalog, kept);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (!is_latest && !bug->first_sweep)
            continue;
        CG_ADD_ROW(growth->bugs, cg_growth_bug_t, bug->id, bug->title, cg_status_name(bug->status),
                   cg_grown_origin(bug->best->finding->module));
        CG_EACH_POINTER (const char, backend, bug->backends)
            backend_row(growth->backends, backend)->bugs++;
    }
}

gboolean cg_growth_build(cg_report_growth_t *growth, cg_store_t *store, const cg_catalog_t *catalog,
                         const GArray *kept, GError **error)
{
    guint32 latest = 0;
    g_autoptr(GHashTable) table = cg_store_table(store, CG_TABLE_GROWTH, error);
    if (!table || !cg_store_latest_sweep(store, &latest, error))
        return FALSE;
    gboolean is_latest = !catalog || catalog->sweep->number == latest;
    cg_growth_add_runs(growth, table, is_latest ? G_MAXUINT32 : catalog->sweep->number);
    if (catalog)
        add_bugs(growth, catalog, kept, is_latest);
    CG_EACH (const cg_kept_t, module, kept)
        *(module->stored->config ? &growth->failing : &growth->passing) += 1;
    CG_SORT_ROWS(growth->backends, cg_growth_backend_t, all.new_ids);
    CG_SORT_ROWS(growth->backends, cg_growth_backend_t, bugs);
    return TRUE;
}
