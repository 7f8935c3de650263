#include "coordinator/lib/store/repair.h"

#include "coordinator/lib/store/damage.h"

/* ARGV: a counter, and the highest number that it has given out. Returns whether it was wrong. */
static const char raise_script[] = "local counter, highest = unpack(ARGV)\n"
                                   "local old = call('HGET', 'meta', counter) or '0'\n"
                                   "if (old == '0' or old:find('^[1-9]%d*$')) and #old < 9 and\n"
                                   "   tonumber(old) >= tonumber(highest) then return 0 end\n"
                                   "call('HSET', 'meta', counter, highest)\n"
                                   "return 1";

struct scan {
    cg_store_t *store;
    const char *hash;
    const cg_record_t *record;
    GHashTable *names; /* number to the name that has it, as GBytes */
    guint32 highest;
};

/* Of two names with one number, either may be the damaged one. */
static gboolean check_name(const redisReply *name, const redisReply *value, gpointer data,
                           GError **error)
{
    struct scan *scan = data;
    guint32 number = cg_reply_serial(value);
    cg_damage_t damage = {scan->hash, cg_reply_span(name), value, "it has no number"};
    if (!number)
        return cg_damage_set_aside(scan->store, damage, error);
    scan->highest = MAX(scan->highest, number);
    GBytes *rival = g_hash_table_lookup(scan->names, GUINT_TO_POINTER(number));
    if (!rival)
        return g_hash_table_insert(scan->names, GUINT_TO_POINTER(number),
                                   g_bytes_new(name->str, name->len));
    damage.cause = "another has the same number";
    cg_damage_t other = {scan->hash, cg_span_of_bytes(rival), value, damage.cause};
    return cg_damage_set_aside(scan->store, damage, error) &&
           cg_damage_set_aside(scan->store, other, error);
}

static gboolean check_record(const redisReply *number, const redisReply *value, gpointer data,
                             GError **error)
{
    struct scan *scan = data;
    scan->highest = MAX(scan->highest, cg_reply_serial(number));
    void *record = NULL;
    cg_damage_t found = {scan->hash, cg_reply_span(number), value, NULL};
    gboolean is_read = cg_damage_read_record(scan->store, found, scan->record, &record, error);
    cg_record_unref(record);
    return is_read;
}

/* A counter that fell back would give a number out twice. */
static gboolean raise_counter(const struct scan *scan, GError **error)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(scan->store, raise_script);
    cg_request_add(request, scan->hash);
    cg_request_add_number(request, scan->highest);
    g_autoptr(redisReply) was_wrong = cg_session_write(scan->store, request, error);
    if (was_wrong && was_wrong->integer)
        cg_damage_name(scan->store, (cg_damage_t){"meta", cg_span_of(scan->hash), NULL,
                                                  "it is not the last number given out"});
    return was_wrong != NULL;
}

/* HASH gives names their numbers, or holds RECORDs by number. Its counter has the same name. */
static gboolean check_numbered(cg_store_t *store, const char *hash, const cg_record_t *record,
                               GError **error)
{
    g_autoptr(GHashTable) names =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    struct scan scan = {store, hash, record, names, 0};
    return cg_session_scan(store, hash, record ? check_record : check_name, &scan, error) &&
           raise_counter(&scan, error);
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
