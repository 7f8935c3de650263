/* store.c - opening a state. */
#include "coordinator/lib/store/session.h"

#include <string.h>
#include <sys/un.h>

#include "coordinator/lib/store/damage.h"
#include "coordinator/lib/store/repair.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

static gboolean set_namespace(cg_store_t *store, const char *name, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z0-9_.@+/:-]{1,100}\\z", name, G_REGEX_RAW, 0))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--namespace '%s': use up to 100 letters, digits and _ . @ + / : -", name);
    store->prefix = g_strdup_printf("cgsweep:{%s}:", name);
    return TRUE;
}

static gboolean use_shared(cg_store_t *store, const char *given, GError **error)
{
    store->address = cg_address_parse(given, error);
    if (!store->address)
        return FALSE;
    g_autofree char *url = cg_address_url(store->address);
    store->name = g_strconcat("Redis at ", url, NULL);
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
    store->address->socket = g_strdup(cg_server_socket(store->server));
    store->name = g_strconcat("the private Redis of ", state, NULL);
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
    if (!store->server || !cg_server_was_unused(store->server))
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

cg_store_t *cg_store_open(const cg_settings_t *settings, cg_store_mode_t mode, GError **error)
{
    g_autoptr(cg_store_t) store = g_new0(cg_store_t, 1);
    store->writer = g_uuid_string_random();
    store->damaged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    store->is_repairing = mode == CG_STORE_CREATE;
    store->certificates = g_strdup(cg_settings_get(settings, "redis-ca"));
    g_autofree char *state = cg_absolute_path(cg_settings_get(settings, "state"));
    store->copies_folder = g_build_filename(state, CG_COPIES_FOLDER, NULL);
    store->copies = CG_ROWS(cg_toolchain_t);
    const char *url = cg_settings_get(settings, "redis");
    const char *namespace = cg_settings_get(settings, "namespace");
    if (!cg_settings_seconds(settings, "redis-wait", &store->wait_seconds, error) ||
        !set_namespace(store, namespace, error) ||
        !(url ? use_shared(store, url, error)
              : use_private(store, cg_settings_get(settings, "state"), mode, error)) ||
        !check_schema(store, namespace, mode, error) || !find_ended_runs(store, error) ||
        !convert_snapshot(store, error) || (store->is_repairing && !cg_repair(store, error)))
        return NULL;
    store->flags = describe_flags(store, settings);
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
    g_free(store->name);
    g_free(store->flags);
    g_free(store->copies_folder);
    g_array_unref(store->copies);
    g_free(store->prefix);
    g_free(store->certificates);
    g_free(store->writer);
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
