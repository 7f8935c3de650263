/* index.c - the hash that keeps what was derived from a state, for as long as that is unchanged.
 * Every write raises its field "generation". */
#include "coordinator/lib/store/session.h"

#include "proto/format/compression.h"

/* ARGV: the deriver's version and a field. */
static const char get_script[] =
    "local generation, stamp = unpack(call('HMGET', 'index', 'generation', 'stamp'))\n"
    "return generation and stamp == ARGV[1] .. generation and call('HGET', 'index', ARGV[2])";

/* ARGV: the generation, whether to begin anew, and fields with their values. */
static const char put_script[] =
    "if call('HGET', 'index', 'generation') ~= ARGV[1] then return 0 end\n"
    "if ARGV[2] == '1' then call('UNLINK', 'index') end\n"
    "call('HSET', 'index', 'generation', ARGV[1], unpack(ARGV, 3))\n"
    "return 1";

gboolean cg_store_generation(cg_store_t *store, guint64 *generation, GError **error)
{
    g_autoptr(redisReply) value = cg_session_get(store, "index", "generation", error);
    /* A release that reads an older schema also writes to it, and raises nothing. */
    gboolean counts = value && value->str && store->schema == CG_SCHEMA_VERSION;
    *generation = counts ? g_ascii_strtoull(value->str, NULL, 10) : 0;
    return value != NULL;
}

GBytes *cg_store_get_derived(cg_store_t *store, const char *version, const char *field)
{
    g_autoptr(cg_request_t) request = cg_session_script(store, get_script);
    cg_request_add(request, version);
    cg_request_add(request, field);
    g_autoptr(redisReply) value = cg_session_call(store, request, NULL);
    return value && value->str ? cg_reply_decompress(value, NULL) : NULL;
}

/* A Redis that is full or refuses is not waited for: the next command derives it all again. */
void cg_store_put_derived(cg_store_t *store, const char *version, guint64 generation,
                          GHashTable *fields)
{
    GHashTableIter each;
    const char *field = NULL;
    GByteArray *bytes = NULL;
    g_hash_table_iter_init(&each, fields);
    for (gboolean is_first = TRUE, has_more = TRUE; has_more && store->connection;
         is_first = FALSE) {
        g_autoptr(cg_request_t) request = cg_session_script(store, put_script);
        cg_request_add_number(request, generation);
        cg_request_add_number(request, is_first);
        while (!cg_request_is_full(request) &&
               (has_more = g_hash_table_iter_next(&each, (gpointer *)&field, (gpointer *)&bytes))) {
            g_autoptr(GBytes) frame = cg_compress(bytes->data, bytes->len, CG_COMPRESS_FAST);
            cg_request_add(request, field);
            cg_request_add_bytes(request, frame);
        }
        g_autofree char *stamp = g_strdup_printf("%s%" G_GUINT64_FORMAT, version, generation);
        cg_request_add(request, "stamp");
        cg_request_add(request, has_more ? "" : stamp);
        g_autoptr(redisReply) reply = cg_connection_call(store->connection, request, NULL);
        if (!reply)
            g_clear_pointer(&store->connection, redisFree);
        has_more &= reply && reply->integer;
    }
}
