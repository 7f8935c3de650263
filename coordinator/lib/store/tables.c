/* tables.c - the tables of records. */
#include <string.h>

#include "coordinator/lib/store/damage.h"
#include "coordinator/lib/store/filed.h"
#include "proto/base/error.h"

struct table {
    const char *hash;
    const cg_record_t *record;
};

/* An export holds only the hashes that backup.c lists. */
static const struct table tables[CG_TABLE_RESULTS] = {
    [CG_TABLE_TOOLCHAINS] = {"toolchains", &cg_toolchain_record},
    [CG_TABLE_SWEEPS] = {"sweeps", &cg_sweep_description_record},
    [CG_TABLE_HISTORY] = {"history", &cg_history_record},
    [CG_TABLE_UPSTREAM] = {"upstream", &cg_filed_record},
    [CG_TABLE_MARKS] = {"marks", &cg_stored_mark_record},
    [CG_TABLE_DISAGREEMENTS] = {"disagreements", &cg_disagreements_record},
    [CG_TABLE_CHECKS] = {"checks", &cg_check_record},
    [CG_TABLE_GATES] = {"gates", &cg_gate_result_record},
    [CG_TABLE_FINISHED_HANGS] = {"finished-hangs", &cg_finished_hang_record},
    [CG_TABLE_FOLDED] = {"folded", &cg_folded_record},
    [CG_TABLE_BISECTIONS] = {"bisections", &cg_bisection_record},
    [CG_TABLE_COMMITS] = {"commits", &cg_built_commit_record},
    [CG_TABLE_COVERAGE] = {"coverage", &cg_coverage_record},
    [CG_TABLE_BLOCKS] = {"blocks", &cg_reached_blocks_record},
    [CG_TABLE_GROWN] = {"grown", &cg_grown_record},
    [CG_TABLE_GROWTH] = {"growth", &cg_growth_record},
    [CG_TABLE_REACH] = {"reach", &cg_reach_record},
};

static struct table describe(cg_table_t table)
{
    if (table < CG_TABLE_RESULTS)
        return tables[table];
    const cg_experiment_t *experiment = &cg_experiments[table - CG_TABLE_RESULTS];
    return (struct table){experiment->table, experiment->record};
}

gboolean cg_store_put(cg_store_t *store, cg_table_t table, const char *key, const void *record,
                      GError **error)
{
    g_autoptr(json_t) object = record ? cg_record_to_json(describe(table).record, record) : NULL;
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, "call(unpack(ARGV))");
    cg_request_add(request, object ? "HSET" : "HDEL");
    cg_request_add(request, describe(table).hash);
    cg_request_add(request, key);
    if (object)
        cg_request_add_json(request, object);
    return cg_session_do_write(store, request, error);
}

gboolean cg_store_put_once(cg_store_t *store, cg_table_t table, const char *key, const void *record,
                           gboolean *is_first, GError **error)
{
    g_autoptr(json_t) object = cg_record_to_json(describe(table).record, record);
    g_autoptr(cg_request_t) request =
        cg_session_writing_script(store, "return call('HSETNX', unpack(ARGV))");
    cg_request_add(request, describe(table).hash);
    cg_request_add(request, key);
    cg_request_add_json(request, object);
    g_autoptr(redisReply) reply = cg_session_write(store, request, error);
    *is_first = reply && reply->integer;
    return reply != NULL;
}

static gboolean get_record(cg_store_t *store, cg_table_t table, const char *key, void **record,
                           GError **error)
{
    g_autoptr(redisReply) value = cg_session_get(store, describe(table).hash, key, error);
    cg_damage_t found = {describe(table).hash, cg_span_of(key), value, NULL};
    *record = NULL;
    return value && cg_damage_read_record(store, found, describe(table).record, record, error);
}

gboolean cg_store_get(cg_store_t *store, cg_table_t table, guint32 number, void **record,
                      GError **error)
{
    g_autofree char *key = g_strdup_printf("%u", number);
    return get_record(store, table, key, record, error);
}

GHashTable *cg_store_table(cg_store_t *store, cg_table_t table, GError **error)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cg_record_unref);
    cg_parsed_t *parsed = cg_parsed_renew(&store->parsed[table]);
    g_auto(cg_scan_t) scan = {store, .hash = describe(table).hash};
    while (cg_scan_next(&scan, error)) {
        void *record = cg_parsed_get(parsed, scan.value);
        if (!record && !cg_damage_read_record(store, cg_scanned(&scan, NULL),
                                              describe(table).record, &record, error))
            return NULL;
        cg_parsed_put(parsed, scan.value, record);
        if (record)
            g_hash_table_replace(by_key, g_strdup(scan.field->str), record);
    }
    return scan.is_whole ? g_steal_pointer(&by_key) : NULL;
}

GList *cg_table_keys(GHashTable *table)
{
    return g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strverscmp);
}

GPtrArray *cg_store_records(cg_store_t *store, cg_table_t table, GError **error)
{
    g_autoptr(GHashTable) by_key = cg_store_table(store, table, error);
    if (!by_key)
        return NULL;
    GPtrArray *records = g_ptr_array_new_with_free_func(cg_record_unref);
    g_autoptr(GList) keys = cg_table_keys(by_key);
    for (const GList *key = keys; key; key = key->next)
        g_ptr_array_add(records, cg_record_ref(g_hash_table_lookup(by_key, key->data)));
    return records;
}

GArray *cg_store_toolchains(cg_store_t *store, GError **error)
{
    g_autoptr(GPtrArray) records = cg_store_records(store, CG_TABLE_TOOLCHAINS, error);
    GArray *toolchains = records ? g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t)) : NULL;
    for (guint i = 0; records && i < records->len; i++) {
        const cg_toolchain_t *stored = records->pdata[i];
        const cg_toolchain_t *copy = cg_find_build(store->copies, stored->build);
        g_array_append_vals(toolchains, copy ? copy : stored, 1);
    }
    return toolchains;
}

gboolean cg_store_make_runnable(cg_store_t *store, cg_toolchain_t *toolchain, GError **error)
{
    gboolean has_copy = cg_copy_exists(store->copies_folder, toolchain->build);
    if (cg_toolchain_check(toolchain, has_copy ? NULL : error))
        return TRUE;
    cg_toolchain_t copy;
    if (!has_copy || !cg_copy_open(store->copies_folder, toolchain->build, &copy, error))
        return FALSE;
    copy.revision = toolchain->revision;
    g_array_append_val(store->copies, copy);
    *toolchain = copy;
    return TRUE;
}

const cg_toolchain_t *cg_find_build(const GArray *toolchains, const char *build)
{
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        if (g_str_equal(toolchain->build, build))
            return toolchain;
    }
    return NULL;
}

cg_finding_t *cg_store_experiment_input(cg_store_t *store, const cg_experiment_request_t *request,
                                        GError **error)
{
    g_autoptr(cg_finding_t) finding = cg_store_finding(store, request->finding, error);
    if (!finding || !request->reduced)
        return g_steal_pointer(&finding);
    g_autoptr(cg_reduction_t) reduction = NULL;
    if (!cg_store_get(store, CG_TABLE_RESULTS + CG_REDUCE, request->reduced, (void **)&reduction,
                      error))
        return NULL;
    if (!reduction || !reduction->module) {
        cg_fail(error, CG_ERROR_FORMAT, "finding %u has no reduced form", request->reduced);
        return NULL;
    }
    g_autoptr(cg_reduction_t) taken_over =
        request->reduced == request->finding
            ? NULL
            : cg_reduction_on(reduction, finding->config.llvm, reduction->text);
    return cg_reduced_finding(finding, taken_over ? taken_over : reduction);
}

/* A diagnosis may be made again on a later build. What the module triggered on the earlier one
 * still joins that build's bugs. */
static gboolean keep_triggers(cg_store_t *store, const char *key, cg_diagnosis_t *diagnosis,
                              GError **error)
{
    g_autoptr(cg_diagnosis_t) earlier = NULL;
    if (!get_record(store, CG_TABLE_RESULTS + CG_DIAGNOSE, key, (void **)&earlier, error))
        return FALSE;
    for (guint i = 0; earlier && i < earlier->triggers->len; i++) {
        if (!g_ptr_array_find(diagnosis->triggers, earlier->triggers->pdata[i], NULL))
            g_ptr_array_add(diagnosis->triggers, earlier->triggers->pdata[i]);
    }
    return TRUE;
}

gboolean cg_store_put_result(cg_store_t *store, const cg_experiment_request_t *request,
                             void *result, GError **error)
{
    cg_table_t table = CG_TABLE_RESULTS + request->kind;
    g_autofree char *key = cg_experiment_key(request);
    g_autoptr(cg_reduction_t) earlier = NULL;
    if (request->kind == CG_REDUCE && !((const cg_reduction_t *)result)->module &&
        !cg_store_get(store, table, request->finding, (void **)&earlier, error))
        return FALSE;
    if (request->kind == CG_DIAGNOSE && !keep_triggers(store, key, result, error))
        return FALSE;
    return (earlier && earlier->module) || cg_store_put(store, table, key, result, error);
}

/* Writes nothing and returns 0 if another grower has written since the value was read. */
static const char replace_script[] =
    "local backend, old, new = unpack(ARGV)\n"
    "if (call('HGET', 'reach', backend) or old) ~= old then return 0 end\n"
    "call('HSET', 'reach', backend, new)\n"
    "return 1";

gboolean cg_store_merge_reach(cg_store_t *store, const char *backend, guint8 *reached,
                              GError **error)
{
    for (;;) {
        g_autoptr(redisReply) old = cg_session_get(store, "reach", backend, error);
        g_autoptr(cg_reach_t) stored = NULL;
        cg_damage_t found = {"reach", cg_span_of(backend), old, NULL};
        if (!old || !cg_damage_read_record(store, found, &cg_reach_record, (void **)&stored, error))
            return FALSE;
        g_autofree guint8 *others = cg_reach_decode(stored ? stored->bits : NULL);
        for (size_t i = 0; i < CG_REACH_BITS / 8; i++)
            reached[i] |= others[i];
        g_autofree char *bits = g_base64_encode(reached, CG_REACH_BITS / 8);
        g_autoptr(json_t) merged =
            cg_record_to_json(&cg_reach_record, &(cg_reach_t){CG_GROWTH_VERSION, bits});
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, replace_script);
        cg_request_add(request, backend);
        cg_request_add_data(request, old->str ? old->str : "", old->len);
        cg_request_add_json(request, merged);
        g_autoptr(redisReply) reply = cg_session_write(store, request, error);
        if (!reply || cg_reply_number(reply))
            return reply != NULL;
    }
}
