#include "coordinator/lib/store/prune.h"

#include <string.h>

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
    GArray *configs;
    GPtrArray *all_runs;
    /* What stays. */
    GHashTable *sweeps, *whole_sweeps; /* numbers */
    GHashTable *runs, *listings;       /* numbers of runs */
    GHashTable *builds;                /* interned ids */
    GHashTable *modules;               /* of cg_hash_t; NULL if more may be listed */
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

/* Removes the pruned toolchains and their configurations. Returns whether SWEEP had any. */
static gboolean remove_builds(const struct pruner *pruner, cg_sweep_description_t *sweep)
{
    guint before = sweep->builds->len;
    for (const char *const *build = pruner->prune->builds; *build; build++)
        g_ptr_array_remove(sweep->builds, (gpointer)g_intern_string(*build));
    for (guint i = sweep->configs->len; i-- > 0;) {
        if (g_strv_contains(pruner->prune->builds,
                            build_of(pruner, g_array_index(sweep->configs, guint32, i))))
            g_array_remove_index(sweep->configs, i);
    }
    return sweep->builds->len < before;
}

/* A sweep that two commands run goes on after the first has completed it. */
static gboolean is_running(const struct pruner *pruner, guint32 sweep)
{
    CG_EACH_POINTER (cg_run_progress_t, run, pruner->all_runs) {
        if (run->sweep == sweep && run->state == CG_RUN_RUNNING)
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

static gboolean keep_sweep(struct pruner *pruner, const cg_sweep_description_t *sweep,
                           const GPtrArray *runs, GError **error)
{
    guint32 number = sweep->number;
    g_hash_table_add(pruner->sweeps, GUINT_TO_POINTER(number));
    pruner->newest = pruner->pruned->sweeps_kept++ ? pruner->newest : number;
    for (guint i = 0; i < sweep->builds->len; i++)
        g_hash_table_add(pruner->builds, sweep->builds->pdata[i]);

    gboolean listed = runs->len == sweep->parts;
    gboolean is_complete = listed;
    CG_EACH_POINTER (const cg_run_progress_t, run, runs) {
        g_hash_table_add(pruner->listings, GUINT_TO_POINTER(run->run));
        listed &= cg_run_has_listed(run);
        is_complete &= run->state == CG_RUN_COMPLETE;
    }
    gboolean needs_all_listings = !listed || cg_sweep_grows(sweep);
    CG_EACH_POINTER (const cg_run_progress_t, run, pruner->all_runs) {
        if (run->sweep != number)
            continue;
        g_hash_table_add(pruner->runs, GUINT_TO_POINTER(run->run));
        /* A lost run may only be suspended, and then goes on. */
        gboolean may_go_on = run->state == CG_RUN_RUNNING || run->state == CG_RUN_LOST;
        if (may_go_on || needs_all_listings)
            g_hash_table_add(pruner->listings, GUINT_TO_POINTER(run->run));
        /* Results are stored before the listing that names their modules. */
        if (run->state == CG_RUN_RUNNING || (may_go_on && !is_complete))
            listed &= cg_run_has_listed(run) && !cg_sweep_grows(sweep);
    }
    if (!listed)
        g_clear_pointer(&pruner->modules, g_hash_table_unref);
    return !pruner->modules ||
           cg_store_each_entry(pruner->store, number, keep_module, pruner->modules, error);
}

static gboolean judge_sweep(struct pruner *pruner, cg_sweep_description_t *sweep, GError **error)
{
    guint32 number = sweep->number;
    g_autofree char *key = g_strdup_printf("%u", number);
    g_autoptr(GPtrArray) runs = cg_store_sweep_runs(pruner->store, number, error);
    if (!runs)
        return FALSE;
    gboolean narrowed = remove_builds(pruner, sweep);
    if (narrowed && is_running(pruner, number))
        return cg_fail(error, CG_ERROR_INPUT, "sweep %u is running with that LLVM", number);
    if ((narrowed && !sweep->builds->len) ||
        (pruner->pruned->sweeps_kept >= pruner->prune->keep && !is_running(pruner, number))) {
        pruner->pruned->sweeps++;
        change_document(pruner, "sweeps", key, "");
        return TRUE;
    }
    if (narrowed) {
        g_autoptr(json_t) object = cg_record_to_json(&cg_sweep_description_record, sweep);
        g_autofree char *text = cg_json_dump(object);
        change_document(pruner, "sweeps", key, text);
    } else {
        g_hash_table_add(pruner->whole_sweeps, GUINT_TO_POINTER(number));
    }
    return keep_sweep(pruner, sweep, runs, error);
}

/* The latest sweep can be an old one that was resumed. */
static gint newest_first(gconstpointer a, gconstpointer b, gpointer latest)
{
    guint32 first = (*(cg_sweep_description_t *const *)a)->number;
    guint32 second = (*(cg_sweep_description_t *const *)b)->number;
    if (first == *(guint32 *)latest || second == *(guint32 *)latest)
        return (second == *(guint32 *)latest) - (first == *(guint32 *)latest);
    return (second > first) - (second < first);
}

/* One request holds all changes, so that an error changes nothing and "latest" stays valid. */
static gboolean judge_sweeps(struct pruner *pruner, GError **error)
{
    guint32 latest;
    g_autoptr(GPtrArray) sweeps = cg_store_records(pruner->store, CG_TABLE_SWEEPS, error);
    if (!sweeps || !cg_store_latest_sweep(pruner->store, &latest, error))
        return FALSE;
    g_ptr_array_sort_with_data(sweeps, newest_first, &latest);
    for (guint i = 0; i < sweeps->len; i++) {
        if (!judge_sweep(pruner, sweeps->pdata[i], error))
            return FALSE;
    }
    g_autofree char *newest = g_strdup_printf("%u", pruner->newest);
    change_document(pruner, "meta", "latest", newest);
    return send_changes(pruner, error);
}

/* Deletes the fields of HASH that belong to none of the sweeps or runs KEPT. The owner's number
 * begins the value with BY_VALUE, and else the field. */
static gboolean judge_hash(struct pruner *pruner, const char *hash, GHashTable *kept,
                           gboolean by_value, GError **error)
{
    g_auto(cg_scan_t) scan = {pruner->store, .hash = hash};
    while (send_if_full(pruner, error) && cg_scan_next(&scan, error)) {
        guint32 owner = cg_reply_number(by_value ? scan.value : scan.field);
        if (!g_hash_table_contains(kept, GUINT_TO_POINTER(owner)))
            change_document(pruner, hash, scan.field->str, "");
    }
    return scan.is_whole && send_changes(pruner, error);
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
static gboolean judge_row(struct pruner *pruner, const cg_scan_t *scan, GError **error)
{
    const redisReply *field = scan->field;
    const redisReply *value = scan->value;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(cg_row_t) row = cg_row_new();
    if (!cg_rows_join_pieces(pruner->store, cg_scanned(scan, NULL), bytes, error) ||
        !cg_row_decode(row, bytes->data, bytes->len, error))
        return FALSE;
    cg_hash_t module = cg_rows_module(field);
    filter_cells(pruner, row, !pruner->modules || g_hash_table_contains(pruner->modules, &module));
    cg_row_encode(row, g_byte_array_set_size(bytes, 0));
    g_autoptr(GByteArray) piece = g_byte_array_new();
    g_autoptr(GBytes) kept = g_bytes_new_static(bytes->data, bytes->len);
    if (row->cells->len)
        cg_rows_put_piece(pruner->store, &module, kept, piece);
    if (piece->len && piece->len == value->len && memcmp(piece->data, value->str, piece->len) == 0)
        return TRUE;
    begin_changes(pruner);
    cg_request_add(pruner->changes, scan->hash);
    cg_request_add_data(pruner->changes, field->str, field->len);
    cg_request_add_data(pruner->changes, value->str, value->len);
    cg_request_add_data(pruner->changes, piece->data, piece->len);
    return send_if_full(pruner, error);
}

static gboolean judge_all(struct pruner *pruner, GError **error)
{
    pruner->configs = cg_store_configs(pruner->store, error);
    pruner->all_runs = pruner->configs ? cg_store_all_runs(pruner->store, error) : NULL;
    gboolean fine = pruner->all_runs && judge_sweeps(pruner, error) &&
                    judge_hash(pruner, "identities", pruner->whole_sweeps, TRUE, error) &&
                    judge_hash(pruner, "parts", pruner->sweeps, FALSE, error) &&
                    judge_hash(pruner, "blocks", pruner->sweeps, FALSE, error) &&
                    judge_hash(pruner, "runs", pruner->runs, FALSE, error) &&
                    judge_hash(pruner, "listings", pruner->listings, FALSE, error);
    if (cg_store_damage(pruner->store)) /* it may hide modules that a sweep lists */
        g_clear_pointer(&pruner->modules, g_hash_table_unref);
    for (guint bucket = 0; fine && bucket < CG_ROW_BUCKETS; bucket++) {
        g_autofree char *hash = cg_rows_hash(bucket);
        g_auto(cg_scan_t) scan = {pruner->store, .hash = hash};
        while (cg_scan_next(&scan, error) && judge_row(pruner, &scan, error))
            continue;
        fine = scan.is_whole && send_changes(pruner, error);
    }
    return fine;
}

static void clear_pruner(struct pruner *pruner)
{
    g_clear_pointer(&pruner->changes, cg_request_free);
    g_clear_pointer(&pruner->configs, g_array_unref);
    g_clear_pointer(&pruner->all_runs, g_ptr_array_unref);
    g_clear_pointer(&pruner->modules, g_hash_table_unref);
    g_hash_table_unref(pruner->sweeps);
    g_hash_table_unref(pruner->whole_sweeps);
    g_hash_table_unref(pruner->runs);
    g_hash_table_unref(pruner->listings);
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
        .listings = g_hash_table_new(NULL, NULL),
        .builds = g_hash_table_new(NULL, NULL),
        .modules = g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, g_free, NULL),
    };
    gboolean fine = judge_all(&pruner, error);
    if (fine)
        pruned->copies = cg_copies_drop(store->copies_folder,
                                        prune->drops_copies ? NULL : pruner.builds, prune->dry_run);
    clear_pruner(&pruner);
    cg_lock_release(store);
    /* The private server's files shrink only when they are rewritten. */
    return fine && (prune->dry_run || !store->server || cg_session_rewrite_files(store, error));
}
