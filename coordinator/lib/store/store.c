/* store.c - opening a state: its address, its schema, and repairs. */
#include <string.h>

#include "coordinator/lib/store/damage.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

static gboolean set_namespace(cg_store_t *store, const char *name, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z0-9_.@+/:-]{1,100}\\z", name, G_REGEX_RAW, 0))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--namespace '%s': use up to 100 letters, digits and _ . @ + / : -", name);
    store->prefix = cg_phrase("cgsweep:{%s}:", name);
    return TRUE;
}

static gboolean use_shared(cg_store_t *store, const char *given, GError **error)
{
    store->address = cg_address_parse(given, error);
    if (!store->address)
        return FALSE;
    store->name = cg_phrase("Redis at %s", cg_phrase_take(cg_address_url(store->address)));
    size_t room = sizeof((struct sockaddr_un){0}).sun_path;
    return !store->address->socket || strlen(store->address->socket) < room ||
           cg_fail(error, CG_ERROR_USAGE,
                   "--redis: a socket's path must be under %zu bytes; use a relative one", room);
}

static gboolean use_private(cg_store_t *store, const char *state, cg_store_mode_t mode,
                            GError **error)
{
    if (!*state)
        return cg_fail(error, CG_ERROR_USAGE, "--state is empty");
    store->server = cg_server_join(state, mode == CG_STORE_CREATE, error);
    if (!store->server)
        return FALSE;
    store->address = g_new0(cg_address_t, 1);
    store->address->socket = g_strdup(store->server->socket.sun_path);
    store->name = cg_phrase("the private Redis of %s", state);
    return TRUE;
}

static char *describe_flags(const cg_store_t *store, const cg_settings_t *settings)
{
    /* Without --config, a ./cgsweep.conf that was named for this command would be refused. */
    const char *const names[] = {"config", store->server ? "state" : "redis", "namespace",
                                 "redis-ca"};
    g_autofree char *url = cg_address_url(store->address);
    GString *flags = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!cg_settings_given(settings, names[i]))
            continue;
        g_autofree char *word = cg_text_shell_word(
            g_str_equal(names[i], "redis") ? url : cg_settings_get(settings, names[i]));
        g_string_append_printf(flags, " --%s %s", names[i], word);
    }
    return g_string_free(flags, FALSE);
}

static gboolean check_schema(cg_store_t *store, const char *namespace, cg_store_mode_t mode,
                             GError **error)
{
    g_autoptr(redisReply) schema = cg_session_get(store, "meta", "schema", error);
    if (!schema)
        return FALSE;
    guint version = store->schema = cg_reply_serial(schema);
    if (schema->str && !version)
        cg_damage_name(store, (cg_damage_t){"meta", cg_span_of("schema"), schema, "no number"});
    if (version > CG_SCHEMA_VERSION)
        return cg_fail(error, CG_ERROR_FORMAT,
                       "%s holds schema version %s, and this release reads up to version %d; use a "
                       "newer cgsweep",
                       store->name, schema->str, CG_SCHEMA_VERSION);
    /* Only a sweep writes what an older release cannot read, so queries leave the version alone. */
    if (version == CG_SCHEMA_VERSION || (schema->str && mode == CG_STORE_EXISTING))
        return TRUE;
    if (mode == CG_STORE_EXISTING)
        return cg_fail(error, CG_ERROR_INPUT,
                       "no sweep has run in namespace '%s' of %s; run cgsweep first", namespace,
                       store->name);
    g_autoptr(cg_request_t) request =
        cg_session_writing_script(store, "call('HSET', 'meta', 'schema', ARGV[1])");
    store->schema = CG_SCHEMA_VERSION;
    cg_request_add_number(request, store->schema);
    return cg_session_do_write(store, request, error);
}

static gboolean find_ended_runs(cg_store_t *store, GError **error)
{
    if (!store->server || !store->server->was_unused)
        return TRUE;
    g_autoptr(redisReply) runs = cg_session_get(store, "meta", "runs", error);
    store->ended_runs = runs ? cg_reply_number(runs) : 0;
    return runs != NULL;
}

static gboolean convert_snapshot(cg_store_t *store, GError **error)
{
    return !store->server || !cg_server_has_snapshot(store->server) ||
           cg_session_rewrite_files(store, error);
}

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

/* Mends what a sweep's scripts rely on, before it writes. Other damage is set aside by whoever
 * reads it. */
static gboolean repair(cg_store_t *store, GError **error)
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

cg_store_t *cg_store_open(const cg_settings_t *settings, cg_store_mode_t mode, GError **error)
{
    g_autoptr(cg_store_t) store = g_new0(cg_store_t, 1);
    store->writer = cg_phrase_take(g_uuid_string_random());
    store->damaged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store->is_repairing = mode == CG_STORE_CREATE;
    store->certificates = g_intern_string(cg_settings_get(settings, "redis-ca"));
    g_autofree char *state = cg_absolute_path(cg_settings_get(settings, "state"));
    store->copies_folder = cg_phrase_take(g_build_filename(state, CG_COPIES_FOLDER, NULL));
    store->copies = CG_ROWS(cg_toolchain_t);
    const char *url = cg_settings_get(settings, "redis");
    const char *namespace = cg_settings_get(settings, "namespace");
    if (!cg_settings_seconds(settings, "redis-wait", &store->wait_seconds, error) ||
        !set_namespace(store, namespace, error) ||
        !(url ? use_shared(store, url, error)
              : use_private(store, cg_settings_get(settings, "state"), mode, error)) ||
        !check_schema(store, namespace, mode, error) || !find_ended_runs(store, error) ||
        !convert_snapshot(store, error) || (store->is_repairing && !repair(store, error)))
        return NULL;
    store->flags = cg_phrase_take(describe_flags(store, settings));
    return g_steal_pointer(&store);
}

void cg_store_close(cg_store_t *store)
{
    cg_session_end(store);
    g_clear_pointer(&store->connection, redisFree);
    g_clear_pointer(&store->server, cg_server_leave);
    g_clear_pointer(&store->address, cg_address_free);
    for (size_t i = 0; i < G_N_ELEMENTS(store->parsed); i++) {
        g_clear_pointer(&store->parsed[i].earlier, g_hash_table_unref);
        g_clear_pointer(&store->parsed[i].latest, g_hash_table_unref);
    }
    g_hash_table_unref(store->damaged);
    g_array_unref(store->copies);
    g_free(store);
}

const char *cg_store_flags(const cg_store_t *store)
{
    return store->flags;
}

const char *cg_store_copies_folder(const cg_store_t *store)
{
    return store->copies_folder;
}

void cg_store_set_interrupt(cg_store_t *store, const volatile int *flag)
{
    store->interrupt = flag;
}
