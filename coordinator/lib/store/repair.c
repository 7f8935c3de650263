#include "coordinator/lib/store/repair.h"

#include "coordinator/lib/store/damage.h"

/* ARGV: a counter, and the highest number that it has given out. Returns whether it was wrong. */
static const char raise_script[] = "local counter, highest = unpack(ARGV)\n"
                                   "local old = call('HGET', 'meta', counter) or '0'\n"
                                   "if (old == '0' or old:find('^[1-9]%d*$')) and #old < 9 and\n"
                                   "   tonumber(old) >= tonumber(highest) then return 0 end\n"
                                   "call('HSET', 'meta', counter, highest)\n"
                                   "return 1";

/* NAMES has the name of each number so far, as GBytes. Of two names with one number, either may be
 * the damaged one. */
static gboolean check_name(const cg_scan_t *scan, GHashTable *names, GError **error)
{
    gpointer number = GUINT_TO_POINTER(cg_reply_serial(scan->value));
    if (!number)
        return cg_damage_set_aside(scan->store, cg_scanned(scan, "it has no number"), error);
    GBytes *rival = g_hash_table_lookup(names, number);
    if (!rival)
        return g_hash_table_insert(names, number, g_bytes_new(scan->field->str, scan->field->len));
    cg_damage_t damage = cg_scanned(scan, "another has the same number");
    cg_damage_t other = {scan->hash, cg_span_of_bytes(rival), scan->value, damage.cause};
    return cg_damage_set_aside(scan->store, damage, error) &&
           cg_damage_set_aside(scan->store, other, error);
}

/* A counter that fell back would give a number out twice. */
static gboolean raise_counter(cg_store_t *store, const char *hash, guint32 highest, GError **error)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, raise_script);
    cg_request_add(request, hash);
    cg_request_add_number(request, highest);
    g_autoptr(redisReply) was_wrong = cg_session_write(store, request, error);
    if (was_wrong && was_wrong->integer)
        cg_damage_name(store, (cg_damage_t){"meta", cg_span_of(hash), NULL,
                                            "it is not the last number given out"});
    return was_wrong != NULL;
}

/* HASH gives names their numbers, or holds RECORDs by number. Its counter has the same name. */
static gboolean check_numbered(cg_store_t *store, const char *hash, const cg_record_t *record,
                               GError **error)
{
    g_autoptr(GHashTable) names =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    guint32 highest = 0;
    g_auto(cg_scan_t) scan = {store, .hash = hash};
    while (cg_scan_next(&scan, error)) {
        highest = MAX(highest, cg_reply_serial(record ? scan.field : scan.value));
        void *read = NULL;
        if (record ? !cg_damage_read_record(store, cg_scanned(&scan, NULL), record, &read, error)
                   : !check_name(&scan, names, error))
            return FALSE;
        cg_record_unref(read);
    }
    return scan.is_whole && raise_counter(store, hash, highest, error);
}

gboolean cg_repair(cg_store_t *store, GError **error)
{
    if (!check_numbered(store, "configs", NULL, error) ||
        !check_numbered(store, "finding-keys", NULL, error) ||
        !check_numbered(store, "sweeps", &cg_sweep_description_record, error) ||
        !check_numbered(store, "runs", &cg_run_progress_record, error))
        return FALSE;
    g_autoptr(GArray) configs = cg_store_configs(store, error);
    g_autoptr(GArray) toolchains = configs ? cg_store_toolchains(store, error) : NULL;
    return toolchains != NULL;
}
