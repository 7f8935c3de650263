#include "coordinator/lib/store/prune.h"

#include <string.h>

#include "coordinator/lib/store/lock.h"
#include "coordinator/lib/store/rows.h"
#include "proto/base/error.h"
#include "proto/model/row.h"

/* ARGV: hash, field, old value and new value ("" deletes), repeated. A row that a running sweep
 * has just added to no longer has its old value, and is left alone. */
static const char change_script[] =
    "for i = 1, #ARGV, 4 do\n"
    "  local hash, field, old, new = unpack(ARGV, i, i + 3)\n"
    "  if old == '' or call('HGET', hash, field) == old then\n"
    "    if new == '' then call('HDEL', hash, field) else call('HSET', hash, field, new) end\n"
    "  end\n"
    "end";

struct pruner {
    cg_store_t *store;
    const cg_prune_t *prune;
    cg_pruned_t *pruned;
    cg_request_t *changes; /* not yet sent, or NULL */
    const char *hash;      /* the one being scanned */
    GArray *configs;
    /* What stays. */
    GHashTable *sweeps, *whole_sweeps, *runs; /* numbers */
    GHashTable *builds;                       /* interned ids */
    GHashTable *modules;                      /* of cg_hash_t; NULL if a listing is unfinished */
    guint32 newest;
};

static void begin_changes(struct pruner *pruner)
{
    if (!pruner->changes)
        pruner->changes = cg_lock_script(pruner->store, change_script, TRUE);
}

/* With nothing to send, this still prolongs the lock. */
static gboolean send_changes(struct pruner *pruner, GError **error)
{
    begin_changes(pruner);
    g_autoptr(cg_request_t) changes = g_steal_pointer(&pruner->changes);
    return pruner->prune->dry_run || cg_session_do_write(pruner->store, changes, error);
}

static void change_document(struct pruner *pruner, const char *hash, const char *field,
                            const char *text)
{
    begin_changes(pruner);
    cg_request_add(pruner->changes, hash);
    cg_request_add(pruner->changes, field);
    cg_request_add(pruner->changes, "");
    cg_request_add(pruner->changes, text);
}

static gboolean send_if_full(struct pruner *pruner, GError **error)
{
    return !pruner->changes || !cg_request_is_full(pruner->changes) || send_changes(pruner, error);
}

static const char *build_of(const struct pruner *pruner, gint64 config)
{
    guint known = config > 0 && config < pruner->configs->len ? (guint)config : 0;
    return g_array_index(pruner->configs, cg_config_t, known).build;
}

/* Removes the pruned toolchains, or their configurations, from LIST. Returns whether it did. */
static gboolean filter_builds(const struct pruner *pruner, json_t *list)
{
    size_t before = json_array_size(list);
    for (size_t i = before; i-- > 0;) {
        const json_t *item = json_array_get(list, i);
        const char *build = json_is_string(item) ? json_string_value(item)
                                                 : build_of(pruner, json_integer_value(item));
        if (g_strv_contains(pruner->prune->builds, build))
            json_array_remove(list, i);
    }
    return json_array_size(list) < before;
}

static gboolean is_running(const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        if (g_str_equal(cg_json_string(json_array_get(runs, i), "state"), "running"))
            return TRUE;
    }
    return FALSE;
}

static void keep_module(cg_entry_t *entry, gpointer modules)
{
    cg_hash_t *module = g_new(cg_hash_t, 1);
    *module = entry->hash;
    g_hash_table_add(modules, module);
    cg_entry_free(entry);
}

static gboolean keep_sweep(struct pruner *pruner, const json_t *sweep, const json_t *runs,
                           GError **error)
{
    guint32 number = (guint32)cg_json_int(sweep, "number");
    g_hash_table_add(pruner->sweeps, GUINT_TO_POINTER(number));
    pruner->newest = pruner->pruned->sweeps_kept++ ? pruner->newest : number;
    const json_t *builds = json_object_get(sweep, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++)
        g_hash_table_add(pruner->builds,
                         (gpointer)g_intern_string(json_string_value(json_array_get(builds, i))));

    gboolean listed = (gint64)json_array_size(runs) == cg_json_int(sweep, "parts");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i);
        g_hash_table_add(pruner->runs, GUINT_TO_POINTER((guint32)cg_json_int(run, "run")));
        listed &= json_is_true(json_object_get(run, "listing_done"));
    }
    if (!listed)
        g_clear_pointer(&pruner->modules, g_hash_table_unref);
    return !pruner->modules ||
           cg_store_each_entry(pruner->store, number, keep_module, pruner->modules, error);
}

static gboolean judge_sweep(struct pruner *pruner, json_t *sweep, GError **error)
{
    guint32 number = (guint32)cg_json_int(sweep, "number");
    g_autofree char *key = g_strdup_printf("%u", number);
    g_autoptr(json_t) runs = cg_store_sweep_runs(pruner->store, number, error);
    if (!runs)
        return FALSE;
    json_t *builds = json_object_get(sweep, "builds");
    gboolean narrowed = filter_builds(pruner, builds);
    if (narrowed && is_running(runs))
        return cg_fail(error, CG_ERROR_INPUT, "sweep %u is running with that LLVM", number);
    if ((narrowed && !json_array_size(builds)) ||
        (pruner->pruned->sweeps_kept >= pruner->prune->keep && !is_running(runs))) {
        pruner->pruned->sweeps++;
        change_document(pruner, "sweeps", key, "");
        return TRUE;
    }
    if (narrowed) {
        filter_builds(pruner, json_object_get(sweep, "configs"));
        g_autofree char *text = cg_json_dump(sweep);
        change_document(pruner, "sweeps", key, text);
    } else {
        g_hash_table_add(pruner->whole_sweeps, GUINT_TO_POINTER(number));
    }
    return keep_sweep(pruner, sweep, runs, error);
}

/* The latest sweep can be an old one that was resumed. */
static gint newest_first(gconstpointer a, gconstpointer b, gpointer latest)
{
    gint64 first = cg_json_int(*(json_t *const *)a, "number");
    gint64 second = cg_json_int(*(json_t *const *)b, "number");
    if (first == *(guint32 *)latest || second == *(guint32 *)latest)
        return (second == *(guint32 *)latest) - (first == *(guint32 *)latest);
    return (second > first) - (second < first);
}

/* The changes go as one, so that a refusal changes nothing and the latest sweep always exists. */
static gboolean judge_sweeps(struct pruner *pruner, GError **error)
{
    guint32 latest;
    g_autoptr(json_t) table = cg_store_table(pruner->store, CG_TABLE_SWEEPS, error);
    if (!table || !cg_store_latest_sweep(pruner->store, &latest, error))
        return FALSE;
    g_autoptr(GPtrArray) sweeps = g_ptr_array_new();
    const char *key;
    json_t *sweep;
    json_object_foreach (table, key, sweep)
        g_ptr_array_add(sweeps, sweep);
    g_ptr_array_sort_with_data(sweeps, newest_first, &latest);
    for (guint i = 0; i < sweeps->len; i++) {
        if (!judge_sweep(pruner, sweeps->pdata[i], error))
            return FALSE;
    }
    g_autofree char *newest = g_strdup_printf("%u", pruner->newest);
    change_document(pruner, "meta", "latest", newest);
    return send_changes(pruner, error);
}

static gboolean keep_if_in(struct pruner *pruner, GHashTable *set, guint32 number,
                           const redisReply *field, GError **error)
{
    if (!g_hash_table_contains(set, GUINT_TO_POINTER(number)))
        change_document(pruner, pruner->hash, field->str, "");
    return send_if_full(pruner, error);
}

static gboolean judge_identity(const redisReply *field, const redisReply *value, gpointer data,
                               GError **error)
{
    struct pruner *pruner = data;
    return keep_if_in(pruner, pruner->whole_sweeps, cg_reply_number(value), field, error);
}

static gboolean judge_part(const redisReply *field, const redisReply *value G_GNUC_UNUSED,
                           gpointer data, GError **error)
{
    struct pruner *pruner = data;
    return keep_if_in(pruner, pruner->sweeps, cg_reply_number(field), field, error);
}

/* A run that another has replaced needs its listing only if it may yet complete. */
static gboolean judge_run(const redisReply *field, const redisReply *value, gpointer data,
                          GError **error)
{
    struct pruner *pruner = data;
    g_autoptr(json_t) run = cg_reply_json(value, error);
    guint32 sweep = (guint32)cg_json_int(run, "sweep");
    if (g_hash_table_contains(pruner->sweeps, GUINT_TO_POINTER(sweep)) &&
        g_str_equal(cg_json_string(run, "state"), "running"))
        g_hash_table_add(pruner->runs, GUINT_TO_POINTER(cg_reply_number(field)));
    return run && keep_if_in(pruner, pruner->sweeps, sweep, field, error);
}

static gboolean judge_listing(const redisReply *field, const redisReply *value G_GNUC_UNUSED,
                              gpointer data, GError **error)
{
    struct pruner *pruner = data;
    return keep_if_in(pruner, pruner->runs, cg_reply_number(field), field, error);
}

static void filter_cells(struct pruner *pruner, cg_row_t *row, gboolean listed)
{
    guint kept = 0;
    for (guint i = 0; listed && i < row->cells->len; i++) {
        cg_cell_t cell = g_array_index(row->cells, cg_cell_t, i);
        if (g_hash_table_contains(pruner->builds, build_of(pruner, cell.config)))
            g_array_index(row->cells, cg_cell_t, kept++) = cell;
    }
    pruner->pruned->results += row->cells->len - kept;
    g_array_set_size(row->cells, kept);
    if (!cg_row_find(row, row->slowest_config))
        row->slowest_ms = 0;
}

/* What stays of a row becomes one piece. */
static gboolean judge_row(const redisReply *field, const redisReply *value, gpointer data,
                          GError **error)
{
    struct pruner *pruner = data;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(cg_row_t) row = cg_row_new();
    if (!cg_rows_join_pieces(value, bytes, error) ||
        !cg_row_decode(row, bytes->data, bytes->len, error))
        return FALSE;
    cg_hash_t module = cg_rows_module(field);
    filter_cells(pruner, row, !pruner->modules || g_hash_table_contains(pruner->modules, &module));
    cg_row_encode(row, g_byte_array_set_size(bytes, 0));
    g_autoptr(GByteArray) piece = g_byte_array_new();
    if (row->cells->len)
        cg_put_data(piece, bytes->data, bytes->len);
    if (piece->len && piece->len == value->len && memcmp(piece->data, value->str, piece->len) == 0)
        return TRUE;
    begin_changes(pruner);
    cg_request_add(pruner->changes, pruner->hash);
    cg_request_add_data(pruner->changes, field->str, field->len);
    cg_request_add_data(pruner->changes, value->str, value->len);
    cg_request_add_data(pruner->changes, piece->data, piece->len);
    return send_if_full(pruner, error);
}

static gboolean judge_hash(struct pruner *pruner, const char *hash, cg_field_visitor_t judge,
                           GError **error)
{
    pruner->hash = hash;
    return cg_session_scan(pruner->store, hash, judge, pruner, error) &&
           send_changes(pruner, error);
}

static gboolean judge_all(struct pruner *pruner, GError **error)
{
    pruner->configs = cg_store_configs(pruner->store, error);
    gboolean fine = pruner->configs && judge_sweeps(pruner, error) &&
                    judge_hash(pruner, "identities", judge_identity, error) &&
                    judge_hash(pruner, "parts", judge_part, error) &&
                    judge_hash(pruner, "runs", judge_run, error) &&
                    judge_hash(pruner, "listings", judge_listing, error);
    for (guint bucket = 0; fine && bucket < CG_ROW_BUCKETS; bucket++) {
        g_autofree char *hash = cg_rows_hash(bucket);
        fine = judge_hash(pruner, hash, judge_row, error);
    }
    return fine;
}

/* The private server's file only shrinks when it is rewritten, which stopping would cut short. */
static gboolean shrink_file(cg_store_t *store, GError **error)
{
    g_autoptr(cg_request_t) rewrite = cg_request_new("BGREWRITEAOF", NULL);
    g_autoptr(cg_request_t) ask = cg_request_new("INFO", "persistence", NULL);
    freeReplyObject(cg_session_call(store, rewrite, NULL)); /* refused if one is under way */
    for (;; g_usleep(G_USEC_PER_SEC / 100)) {
        g_autoptr(redisReply) info = cg_session_call(store, ask, error);
        if (!info || strstr(info->str, "aof_rewrite_in_progress:0"))
            return info != NULL;
    }
}

static void clear_pruner(struct pruner *pruner)
{
    g_clear_pointer(&pruner->changes, cg_request_free);
    g_clear_pointer(&pruner->configs, g_array_unref);
    g_clear_pointer(&pruner->modules, g_hash_table_unref);
    g_hash_table_unref(pruner->sweeps);
    g_hash_table_unref(pruner->whole_sweeps);
    g_hash_table_unref(pruner->runs);
    g_hash_table_unref(pruner->builds);
}

gboolean cg_store_prune(cg_store_t *store, const cg_prune_t *prune, cg_pruned_t *pruned,
                        GError **error)
{
    *pruned = (cg_pruned_t){0};
    if (!cg_lock_take(store, error))
        return FALSE;
    struct pruner pruner = {
        .store = store,
        .prune = prune,
        .pruned = pruned,
        .sweeps = g_hash_table_new(NULL, NULL),
        .whole_sweeps = g_hash_table_new(NULL, NULL),
        .runs = g_hash_table_new(NULL, NULL),
        .builds = g_hash_table_new(NULL, NULL),
        .modules = g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, g_free, NULL),
    };
    gboolean fine = judge_all(&pruner, error);
    clear_pruner(&pruner);
    cg_lock_release(store);
    return fine && (prune->dry_run || !store->server || shrink_file(store, error));
}
