/* sweeps.c - sweeps, their runs and the runs' listings. */
#include "coordinator/lib/store/damage.h"
#include "proto/base/error.h"
#include "proto/format/compression.h"

enum {
    SILENT_SECONDS_MAX = 60
};

/* Members are spliced into documents as text, because cjson would turn [] into {}. */
#define RUN_HELPERS                                                                                \
    "local function put_run(run, sweep, part, members)\n"                                          \
    "  call('HSET', 'runs', run, string.format('{\"run\":%d,\"sweep\":%d,\"part\":%d,"             \
    "\"updated\":%d,', run, sweep, part, now()) .. members:sub(2))\n"                              \
    "end\n"                                                                                        \
    "local function standing_run(sweep, part)\n"                                                   \
    "  local run = call('HGET', 'parts', sweep .. ':' .. part)\n"                                  \
    "  local document = run and call('HGET', 'runs', run)\n"                                       \
    "  return document and cjson.decode(document) or {}\n"                                         \
    "end\n"

static const char begin_script[] = RUN_HELPERS CG_AWAIT_LOCK
    "local identity, part, members = unpack(ARGV)\n"
    "local sweep = call('HGET', 'identities', identity)\n"
    "local state = sweep and standing_run(sweep, part).state\n"
    "if not sweep or state == 'complete' or call('HEXISTS', 'sweeps', sweep) == 0 then\n"
    "  sweep, state = call('HINCRBY', 'meta', 'sweeps', 1), nil\n"
    "  call('HSET', 'identities', identity, sweep)\n"
    "  call('HSET', 'sweeps', sweep,\n"
    "       string.format('{\"number\":%d,\"started\":%d,', sweep, now()) .. members:sub(2))\n"
    "end\n"
    "local run = call('HINCRBY', 'meta', 'runs', 1)\n"
    "put_run(run, sweep, part, '{\"state\":\"running\"}')\n"
    "call('HSET', 'parts', sweep .. ':' .. part, run)\n"
    "call('HSET', 'meta', 'latest', sweep)\n"
    "return {tonumber(sweep), run, state and 1 or 0}";

static const char update_script[] =
    RUN_HELPERS "local run, state, members = unpack(ARGV)\n"
                "local old = call('HGET', 'runs', run)\n"
                "if not old then return redis.error_reply('CGSWEEP no longer holds this sweep, "
                "which was pruned; run the command again') end\n"
                "old = cjson.decode(old)\n"
                "put_run(run, old.sweep, old.part, members)\n"
                "if state == 'complete' then\n"
                "  call('HSET', 'parts', old.sweep .. ':' .. old.part, run)\n"
                "end";

/* ARGV: "SWEEP:PART", repeated. Returns the time; then for each part that has begun, the part, its
 * run's number and that run. */
static const char runs_script[] =
    "local runs = {now()}\n"
    "for _, part in ipairs(ARGV) do\n"
    "  local run = call('HGET', 'parts', part)\n"
    "  runs[#runs + 1] = run and {part, run, call('HGET', 'runs', run)} or nil\n"
    "end\n"
    "return runs";

gboolean cg_store_begin_run(cg_store_t *store, const char *identity, guint part, guint parts,
                            const cg_sweep_description_t *sweep, cg_run_id_t *id, GError **error)
{
    cg_sweep_description_t description = *sweep;
    description.identity = identity;
    description.parts = parts;
    g_autoptr(json_t) document = cg_record_to_json(&cg_sweep_description_record, &description);
    g_autofree char *question = g_strdup_printf("%s/%u", identity, parts);
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, begin_script);
    cg_request_add(request, question);
    cg_request_add_number(request, part);
    cg_request_add_json(request, document);
    g_autoptr(redisReply) reply = cg_session_write(store, request, error);
    if (reply)
        *id = (cg_run_id_t){cg_reply_number(reply->element[0]), cg_reply_number(reply->element[1]),
                            cg_reply_number(reply->element[2]) != 0};
    return reply != NULL;
}

/* A sweep runs for hours, in which the policy can change. */
static gboolean check_policy_again(cg_store_t *store, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (store->server || cg_connection_check_policy(store->connection, &problem))
        return TRUE;
    g_clear_pointer(&store->connection, redisFree);
    return problem->domain == CG_OUTAGE ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "%s %s", store->name, problem->message);
}

gboolean cg_store_update_run(cg_store_t *store, const cg_run_id_t *id,
                             const cg_run_progress_t *progress, GError **error)
{
    g_autoptr(json_t) document = cg_record_to_json(&cg_run_progress_record, progress);
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, update_script);
    cg_request_add_number(request, id->run);
    cg_request_add(request, cg_run_state_names[progress->state]);
    cg_request_add_json(request, document);
    return cg_session_do_write(store, request, error) && check_policy_again(store, error);
}

gboolean cg_store_put_listing(cg_store_t *store, guint32 run, guint32 block,
                              const GPtrArray *entries, GError **error)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (guint i = 0; i < entries->len; i++)
        cg_entry_encode(entries->pdata[i], bytes);
    g_autoptr(GBytes) frame = cg_compress(bytes->data, bytes->len, CG_COMPRESS_FAST);
    g_autofree char *field = g_strdup_printf("%u:%u", run, block);
    g_autoptr(cg_request_t) request =
        cg_session_writing_script(store, "call('HSET', 'listings', unpack(ARGV))");
    cg_request_add(request, field);
    cg_request_add_bytes(request, frame);
    return cg_session_do_write(store, request, error);
}

static gboolean find_newest_sweep(cg_store_t *store, guint32 *sweep, GError **error)
{
    g_autoptr(GPtrArray) sweeps = cg_store_records(store, CG_TABLE_SWEEPS, error);
    *sweep = sweeps && sweeps->len
                 ? ((cg_sweep_description_t *)sweeps->pdata[sweeps->len - 1])->number
                 : 0;
    return sweeps != NULL;
}

gboolean cg_store_latest_sweep(cg_store_t *store, guint32 *sweep, GError **error)
{
    g_autoptr(redisReply) value = cg_session_get(store, "meta", "latest", error);
    *sweep = value ? cg_reply_serial(value) : 0;
    g_autoptr(cg_sweep_description_t) description = NULL;
    if (!value || !cg_store_get(store, CG_TABLE_SWEEPS, *sweep, (void **)&description, error))
        return FALSE;
    /* Pruning every sweep leaves 0. */
    if (value->str && !*sweep && !g_str_equal(value->str, "0"))
        cg_damage_name(store, (cg_damage_t){"meta", cg_span_of("latest"), value, "no number"});
    return description || find_newest_sweep(store, sweep, error);
}

static gboolean add_run(cg_store_t *store, GPtrArray *runs, cg_damage_t found, gint64 now,
                        GError **error)
{
    cg_run_progress_t *run = NULL;
    if (!cg_damage_read_record(store, found, &cg_run_progress_record, (void **)&run, error))
        return FALSE;
    if (run && run->state == CG_RUN_RUNNING &&
        (now - run->updated > SILENT_SECONDS_MAX || run->run <= store->ended_runs))
        run->state = CG_RUN_LOST;
    if (run)
        g_ptr_array_add(runs, run);
    return TRUE;
}

/* REPLY is that of runs_script. */
static gboolean add_runs(cg_store_t *store, GPtrArray *runs, const redisReply *reply,
                         GError **error)
{
    for (size_t i = 1; i < reply->elements; i++) {
        redisReply *const *item = reply->element[i]->element;
        cg_damage_t part = {"parts", cg_reply_span(item[0]), item[1], "it names no run"};
        cg_damage_t run = {"runs", cg_reply_span(item[1]), item[2], NULL};
        if (run.value->str ? !add_run(store, runs, run, reply->element[0]->integer, error)
                           : !cg_damage_set_aside(store, part, error))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *cg_store_sweep_runs(cg_store_t *store, guint32 sweep, GError **error)
{
    g_autoptr(cg_sweep_description_t) description = NULL;
    if (!cg_store_get(store, CG_TABLE_SWEEPS, sweep, (void **)&description, error))
        return NULL;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(cg_record_unref);
    for (guint32 part = 1, parts = description ? description->parts : 0; part <= parts;) {
        g_autoptr(cg_request_t) request = cg_session_script(store, runs_script);
        while (part <= parts && !cg_request_is_full(request)) {
            g_autofree char *field = g_strdup_printf("%u:%u", sweep, part++);
            cg_request_add(request, field);
        }
        g_autoptr(redisReply) reply = cg_session_call(store, request, error);
        if (!reply || !add_runs(store, runs, reply, error))
            return NULL;
    }
    return g_steal_pointer(&runs);
}

GPtrArray *cg_store_all_runs(cg_store_t *store, GError **error)
{
    g_autoptr(cg_request_t) request = cg_session_script(store, "return now()");
    g_autoptr(redisReply) now = cg_session_call(store, request, error);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(cg_record_unref);
    g_auto(cg_scan_t) scan = {store, .hash = "runs"};
    while (now && cg_scan_next(&scan, error) &&
           add_run(store, runs, cg_scanned(&scan, NULL), now->integer, error))
        continue;
    return scan.is_whole ? g_steal_pointer(&runs) : NULL;
}

gboolean cg_sweep_grows(const cg_sweep_description_t *sweep)
{
    return g_ptr_array_find(sweep->corpus, g_intern_static_string(CG_GROWN_ORIGIN), NULL);
}

gboolean cg_run_has_listed(const cg_run_progress_t *run)
{
    return run->listing_done || run->state == CG_RUN_COMPLETE;
}

/* What is taken over from a run's listing. What a replaced run could not read may be readable now.
 */
typedef enum {
    ALL_ENTRIES,
    ONLY_MODULES,
    ONLY_GROWN
} wanted_t;

/* A damaged block stays, since a gap would end the listing. The next run writes its own. */
static gboolean visit_listing(cg_store_t *store, guint32 run, wanted_t wanted,
                              cg_entry_visitor_t visit, gpointer data, GError **error)
{
    for (guint block = 0;; block++) {
        g_autofree char *field = g_strdup_printf("%u:%u", run, block);
        g_autoptr(redisReply) value = cg_session_get(store, "listings", field, error);
        if (!value || !value->str)
            return value != NULL;
        g_autoptr(GBytes) bytes = cg_reply_decompress(value, NULL);
        cg_reader_t in = bytes ? cg_reader_of(bytes) : (cg_reader_t){.failed = TRUE};
        while (cg_reader_has_more(&in)) {
            g_autoptr(cg_entry_t) entry = cg_entry_decode(&in);
            if (!in.failed && (wanted == ALL_ENTRIES || !entry->reason) &&
                (wanted != ONLY_GROWN || cg_is_grown_name(entry->name)))
                visit(g_steal_pointer(&entry), data);
        }
        if (in.failed)
            cg_damage_name(store, (cg_damage_t){"listings", cg_span_of(field), value,
                                                "a part of a sweep's list of modules"});
    }
}

/* A part has several runs if it was resumed, or run twice at once. Each may have grown modules of
 * its own, and the others know more of the corpus until the part's run has listed it all. */
gboolean cg_store_each_entry(cg_store_t *store, guint32 sweep, cg_entry_visitor_t visit,
                             gpointer data, GError **error)
{
    g_autoptr(cg_sweep_description_t) description = NULL;
    g_autoptr(GPtrArray) runs = cg_store_sweep_runs(store, sweep, error);
    if (!runs || !cg_store_get(store, CG_TABLE_SWEEPS, sweep, (void **)&description, error))
        return FALSE;
    g_autoptr(GHashTable) wanting = g_hash_table_new(NULL, NULL); /* a part to its run */
    CG_EACH_POINTER (cg_run_progress_t, run, runs) {
        if (!visit_listing(store, run->run, ALL_ENTRIES, visit, data, error))
            return FALSE;
        if (!cg_run_has_listed(run) || (description && cg_sweep_grows(description)))
            g_hash_table_insert(wanting, GUINT_TO_POINTER(run->part), run);
    }
    if (!g_hash_table_size(wanting))
        return TRUE;
    g_autoptr(GPtrArray) all = cg_store_all_runs(store, error);
    if (!all)
        return FALSE;
    CG_EACH_POINTER (const cg_run_progress_t, other, all) {
        const cg_run_progress_t *run = g_hash_table_lookup(wanting, GUINT_TO_POINTER(other->part));
        if (run && other->sweep == sweep && other->run != run->run &&
            !visit_listing(store, other->run, cg_run_has_listed(run) ? ONLY_GROWN : ONLY_MODULES,
                           visit, data, error))
            return FALSE;
    }
    return TRUE;
}
