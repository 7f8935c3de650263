/* history.c - reads the records of earlier sweeps. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"

const json_t *cg_history_lookup(const json_t *map, const cg_evidence_t *evidence)
{
    /* Most maps of most records are empty, and hashing the key is most of the work. */
    return json_object_size(map) ? json_object_get(map, evidence->key) : NULL;
}

const cg_history_t *cg_catalog_record_of(const cg_catalog_t *catalog, guint32 sweep)
{
    CG_EACH_POINTER (cg_history_t, record, catalog->history) {
        if (record->sweep == sweep)
            return record;
    }
    return NULL;
}

guint64 cg_bug_jobs_in(const cg_bug_t *bug, const cg_history_t *record)
{
    guint64 jobs = 0;
    for (guint i = 0; record && i < bug->evidence->len; i++)
        jobs += (guint64)json_integer_value(
            cg_history_lookup(record->findings, bug->evidence->pdata[i]));
    return jobs;
}

gboolean cg_bug_is_known_in(const cg_bug_t *bug, const cg_history_t *record, gboolean as_bug)
{
    for (guint i = 0; record && i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (cg_history_lookup(record->findings, evidence) &&
            (!as_bug || bug->marked.verdict || !cg_history_lookup(record->noise, evidence)))
            return TRUE;
    }
    return FALSE;
}

/* A sweep that has not finished yet comes last. */
guint32 cg_history_order(const cg_catalog_t *catalog)
{
    const cg_history_t *own = cg_stored(catalog, CG_TABLE_HISTORY, catalog->sweep->number);
    guint32 last = 0;
    g_autoptr(GList) records = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_HISTORY]);
    for (const GList *each = records; each; each = each->next)
        last = MAX(last, ((cg_history_t *)each->data)->order);
    return own ? own->order : last + 1;
}

static int compare_records(gconstpointer a, gconstpointer b)
{
    const cg_history_t *left = a;
    const cg_history_t *right = b;
    return left->order == right->order ? CG_ORDER(left->sweep, right->sweep)
                                       : CG_ORDER(left->order, right->order);
}

static void remember_ids(cg_catalog_t *catalog, const cg_history_t *record)
{
    const char *id = NULL;
    json_t *key = NULL;
    json_object_foreach (record->ids, id, key) {
        cg_evidence_t *evidence = cg_evidence_with_key(catalog, json_string_value(key));
        if (evidence)
            cg_remember_id(catalog, id, evidence);
    }
}

void cg_history_read(cg_catalog_t *catalog)
{
    cg_history_t own = {.sweep = catalog->sweep->number, .order = cg_history_order(catalog)};
    g_autoptr(GList) records = g_list_sort(
        g_hash_table_get_values(catalog->tables->stored[CG_TABLE_HISTORY]), compare_records);
    for (const GList *each = records; each; each = each->next) {
        remember_ids(catalog, each->data);
        if (compare_records(each->data, &own) < 0)
            g_ptr_array_add(catalog->history, cg_record_ref(each->data));
    }
}

const cg_history_t *cg_history_last_mention(const cg_catalog_t *catalog,
                                            const cg_evidence_t *evidence)
{
    for (size_t i = catalog->history->len; i-- > 0;) {
        const cg_history_t *record = catalog->history->pdata[i];
        if (cg_history_lookup(record->findings, evidence) ||
            cg_history_lookup(record->superseded, evidence))
            return record;
    }
    return NULL;
}

gboolean cg_history_was_pruned(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               gboolean build_has_cells)
{
    const cg_history_t *record = cg_history_last_mention(catalog, evidence);
    const cg_history_t *own = cg_stored(catalog, CG_TABLE_HISTORY, catalog->sweep->number);
    if ((record && cg_history_lookup(record->superseded, evidence)) ||
        (own && cg_history_lookup(own->superseded, evidence)))
        return FALSE;
    return !build_has_cells || (record && !cg_stored(catalog, CG_TABLE_SWEEPS, record->sweep));
}

/* A date alone means midnight, and a time without a zone is local. */
static GDateTime *parse_date(const char *text)
{
    const char *rest = "";
    if (strlen(text) == strlen("YYYY-MM-DD") || strlen(text) == strlen("YYYY-MM-DD HH:MM"))
        rest = strchr(text, ':') ? ":00" : "T00:00:00";
    g_autofree char *full = g_strconcat(text, rest, NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    return g_date_time_new_from_iso8601(full, local);
}

static gboolean parse_sweep(const char *text, guint64 *number)
{
    text += g_str_has_prefix(text, CG_SWEEP_PREFIX) ? strlen(CG_SWEEP_PREFIX) : 0;
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, number, NULL);
}

gboolean cg_names_sweep(const char *since)
{
    return parse_sweep(since, NULL);
}

gboolean cg_find_sweep_before(const GPtrArray *history, const char *since,
                              const cg_history_t **record, GError **error)
{
    guint64 number = 0;
    gboolean is_sweep = parse_sweep(since, &number);
    g_autoptr(GDateTime) date = is_sweep ? NULL : parse_date(since);
    if (!is_sweep && !date)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--since: '%s' is neither a sweep's number nor a date such as 2025-03-31",
                       since);
    *record = NULL;
    CG_EACH_POINTER (const cg_history_t, each, history) {
        if (is_sweep ? each->sweep == number : each->started < g_date_time_to_unix(date))
            *record = each;
    }
    return *record || !is_sweep ||
           cg_fail(error, CG_ERROR_USAGE, "--since: no sweep %u ended before sweep %u",
                   (guint)number, ((const cg_history_t *)history->pdata[history->len - 1])->sweep);
}
