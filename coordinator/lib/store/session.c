#include "coordinator/lib/store/session.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/format/compression.h"

enum {
    FIRST_PAUSE_MICROSECONDS = 2000,
    LONGEST_PAUSE_MICROSECONDS = 200000,
    QUIET_SECONDS = 1,
    ANSWER_SECONDS_MIN = 2,
    ANSWER_SECONDS_MAX = 10
};

/* Redis 7.0 does not say which command of a script its ACL denied. */
#define HELPERS                                                                                    \
    "local function run(verb, ...)\n"                                                              \
    "  local reply = redis.pcall(verb, ...)\n"                                                     \
    "  if type(reply) ~= 'table' or not reply.err then return reply end\n"                         \
    "  if reply.err:find(\"can't run this\") or reply.err:find('no permissions to run') then\n"    \
    "    error('DENIED ' .. verb)\n"                                                               \
    "  end\n"                                                                                      \
    "  return redis.call(verb, ...)\n"                                                             \
    "end\n"                                                                                        \
    "local function call(verb, hash, ...) return run(verb, KEYS[1] .. hash, ...) end\n"            \
    "local function now() return tonumber(run('TIME')[1]) end\n"

/* After a crash Redis can lack only its latest writes. So if it has this session's last write, all
 * numbers that it gave this session are still valid. */
#define CHECK_WRITES                                                                               \
    "local writes = tonumber(table.remove(ARGV, 1))\n"                                             \
    "local writer = table.remove(ARGV, 1)\n"                                                       \
    "local last = cjson.decode(call('HGET', 'writers', writer) or '[0]')\n"                        \
    "if last[1] < writes then return redis.error_reply('CGSWEEP has lost data that it had "        \
    "acknowledged: it was emptied, or restarted without a complete append-only file. Run the "     \
    "command again to redo what is missing') end\n"

static const char write_once[] =
    "if last[1] > writes then return last[2] end\n"
    "local reply = script() or 0\n"
    "if type(reply) == 'table' and reply.err then return reply end\n"
    "if call('EXISTS', 'sweeps') + call('EXISTS', 'index') > 0 then\n"
    "  call('HINCRBY', 'index', 'generation', 1)\n"
    "end\n"
    "call('HSET', 'writers', writer, cjson.encode({writes + 1, reply}))\n"
    "return reply";

static cg_request_t *hash_request(const cg_store_t *store, const char *verb, const char *hash)
{
    g_autofree char *key = g_strconcat(store->prefix, hash, NULL);
    return cg_request_new(verb, key, NULL);
}

/* EVAL rather than EVALSHA: hashing a script costs microseconds, and NOSCRIPT cannot happen. */
cg_request_t *cg_session_script(const cg_store_t *store, const char *script)
{
    g_autofree char *whole = g_strconcat(HELPERS, script, NULL);
    return cg_request_new("EVAL", whole, "1", store->prefix, NULL);
}

static cg_request_t *checked_script(const cg_store_t *store, const char *script)
{
    g_autofree char *whole = g_strconcat(CHECK_WRITES, script, NULL);
    cg_request_t *request = cg_session_script(store, whole);
    cg_request_add_number(request, store->writes);
    cg_request_add(request, store->writer);
    return request;
}

cg_request_t *cg_session_writing_script(const cg_store_t *store, const char *script)
{
    g_autofree char *whole =
        g_strconcat("local function script()\n", script, "\nend\n", write_once, NULL);
    return checked_script(store, whole);
}

static gboolean reconnect(cg_store_t *store, GError **error)
{
    int seconds = (int)CLAMP(store->wait_seconds, ANSWER_SECONDS_MIN, ANSWER_SECONDS_MAX);
    g_autoptr(redisContext) connection =
        cg_connection_open(store->address, store->certificates, seconds, error);
    if (!connection)
        return FALSE;
    if (store->writes) {
        g_autoptr(cg_request_t) check = checked_script(store, "return 0");
        g_autoptr(redisReply) reply = cg_connection_call(connection, check, error);
        if (!reply)
            return FALSE;
    }
    store->connection = g_steal_pointer(&connection);
    store->connections++;
    return TRUE;
}

static redisReply *attempt(cg_store_t *store, const cg_request_t *request, GError **error)
{
    if (!store->connection && !reconnect(store, error))
        return NULL;
    redisReply *reply = cg_connection_call(store->connection, request, error);
    if (g_error_matches(*error, CG_OUTAGE, CG_OUTAGE_AWAY))
        g_clear_pointer(&store->connection, redisFree);
    return reply;
}

struct wait {
    gint64 asked_at, failed_at;
    gulong pause;
    gboolean announced;
};

static double seconds_since(gint64 moment)
{
    return (double)(g_get_monotonic_time() - moment) / G_USEC_PER_SEC;
}

/* After one wait has timed out, the calls that the program makes while exiting do not wait. */
static gboolean wait_out(cg_store_t *store, const GError *problem, struct wait *wait,
                         GError **error)
{
    gboolean away = g_error_matches(problem, CG_OUTAGE, CG_OUTAGE_AWAY);
    if (problem->domain != CG_OUTAGE || store->gave_up ||
        (away && !store->reached && !store->server))
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s %s", store->name, problem->message);
    store->reached = TRUE;
    wait->failed_at = wait->failed_at ? wait->failed_at : g_get_monotonic_time();
    gboolean is_noticeable = seconds_since(wait->asked_at) > QUIET_SECONDS;
    g_autofree char *limit = cg_text_duration(store->wait_seconds);
    if (is_noticeable && store->interrupt && *store->interrupt) {
        store->gave_up = TRUE;
        return cg_fail(error, CG_ERROR_STOPPED, "stopped while %s %s", store->name,
                       problem->message);
    }
    if (seconds_since(wait->failed_at) > MAX(store->wait_seconds, 1)) {
        store->gave_up = TRUE;
        return cg_fail(error, CG_ERROR_ENVIRONMENT,
                       "%s %s; gave up after %s (--redis-wait). What it has stored is kept",
                       store->name, problem->message, limit);
    }
    if (is_noticeable && !wait->announced) {
        cg_note("%s %s; waiting up to %s", store->name, problem->message, limit);
        wait->announced = TRUE;
    }
    g_usleep(wait->pause);
    wait->pause = MIN(wait->pause + wait->pause / 4, LONGEST_PAUSE_MICROSECONDS);
    return TRUE;
}

redisReply *cg_session_call(cg_store_t *store, const cg_request_t *request, GError **error)
{
    struct wait wait = {.asked_at = g_get_monotonic_time(), .pause = FIRST_PAUSE_MICROSECONDS};
    redisReply *reply = NULL;
    while (!reply) {
        if (!store->connection && store->server && !cg_server_start(store->server, error))
            return NULL;
        g_autoptr(GError) problem = NULL;
        reply = attempt(store, request, &problem);
        if (!reply && !wait_out(store, problem, &wait, error))
            return NULL;
    }
    if (wait.announced)
        cg_note("%s is back", store->name);
    if (store->server)
        store->server->starts = 0;
    store->reached = TRUE;
    return reply;
}

redisReply *cg_session_write(cg_store_t *store, const cg_request_t *request, GError **error)
{
    g_autoptr(redisReply) reply = cg_session_call(store, request, error);
    if (reply) {
        store->writes++;
    } else if (store->gave_up) {
        /* The write may have happened, and the next must not be taken for its repeat. */
        store->writer = cg_phrase_take(g_uuid_string_random());
        store->writes = 0;
    }
    if (reply && store->server && !cg_server_check_files(store->server, error))
        return NULL;
    return g_steal_pointer(&reply);
}

gboolean cg_session_do_write(cg_store_t *store, const cg_request_t *request, GError **error)
{
    g_autoptr(redisReply) reply = cg_session_write(store, request, error);
    return reply != NULL;
}

gboolean cg_session_rewrite_files(cg_store_t *store, GError **error)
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

void cg_session_end(cg_store_t *store)
{
    if (!store->connection || !store->writes)
        return;
    g_autoptr(cg_request_t) request = hash_request(store, "HDEL", "writers");
    cg_request_add(request, store->writer);
    freeReplyObject(cg_connection_call(store->connection, request, NULL));
}

redisReply *cg_session_get(cg_store_t *store, const char *hash, const char *field, GError **error)
{
    g_autoptr(cg_request_t) request = hash_request(store, "HGET", hash);
    cg_request_add(request, field);
    return cg_session_call(store, request, error);
}

static gboolean turn_page(cg_scan_t *scan, GError **error)
{
    static const char *const bulky[] = {"evidence", "listings", NULL};
    g_autoptr(cg_request_t) request = hash_request(scan->store, "HSCAN", scan->hash);
    cg_request_add(request, scan->page ? scan->page->element[0]->str : "0");
    cg_request_add(request, "COUNT");
    cg_request_add_number(request, g_strv_contains(bulky, scan->hash)      ? 8
                                   : g_str_equal(scan->hash, "reductions") ? 64
                                                                           : 500);
    gboolean is_first = !scan->page;
    freeReplyObject(scan->page);
    scan->page = cg_session_call(scan->store, request, error);
    scan->next = 0;
    if (!scan->page)
        return FALSE;
    /* A cursor means nothing to a restarted server. */
    if (!is_first && scan->connection != scan->store->connections)
        g_clear_pointer(&scan->page, freeReplyObject);
    scan->connection = scan->store->connections;
    return TRUE;
}

gboolean cg_scan_next(cg_scan_t *scan, GError **error)
{
    if (!scan->seen)
        scan->seen =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    do {
        while (scan->page && scan->next + 1 < scan->page->element[1]->elements) {
            scan->field = scan->page->element[1]->element[scan->next++];
            scan->value = scan->page->element[1]->element[scan->next++];
            if (g_hash_table_add(scan->seen, g_bytes_new(scan->field->str, scan->field->len)))
                return TRUE;
        }
        scan->is_whole = scan->page && g_str_equal(scan->page->element[0]->str, "0");
    } while (!scan->is_whole && turn_page(scan, error));
    return FALSE;
}

void cg_scan_clear(cg_scan_t *scan)
{
    g_clear_pointer(&scan->page, freeReplyObject);
    g_clear_pointer(&scan->seen, g_hash_table_unref);
}

json_t *cg_reply_json(const redisReply *value, GError **error)
{
    if (!value->str)
        return json_null();
    json_error_t problem;
    json_t *document =
        json_loadb(value->str, value->len, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!document)
        cg_fail(error, CG_ERROR_FORMAT, "no JSON: %s", problem.text);
    return document;
}

guint32 cg_reply_number(const redisReply *value)
{
    return (guint32)(value->str ? g_ascii_strtoll(value->str, NULL, 10) : value->integer);
}

guint32 cg_reply_serial(const redisReply *value)
{
    guint64 number = 0;
    if (value->str && strlen(value->str) == value->len && *value->str != '0')
        g_ascii_string_to_unsigned(value->str, 10, 1, CG_SERIAL_MAX, &number, NULL);
    return (guint32)number;
}

cg_span_t cg_reply_span(const redisReply *value)
{
    return (cg_span_t){value->str, value->str + value->len};
}

GBytes *cg_reply_decompress(const redisReply *value, GError **error)
{
    g_autoptr(GBytes) frame = g_bytes_new_static(value->str, value->len);
    return cg_decompress(frame, 4 * CG_MODULE_MAX_BYTES, error);
}

cg_parsed_t *cg_parsed_renew(cg_parsed_t *parsed)
{
    g_clear_pointer(&parsed->earlier, g_hash_table_unref);
    parsed->earlier = parsed->latest;
    parsed->latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cg_record_unref);
    return parsed;
}

void *cg_parsed_get(const cg_parsed_t *parsed, const redisReply *value)
{
    gboolean is_text = parsed->earlier && strlen(value->str) == value->len;
    return is_text ? cg_record_ref(g_hash_table_lookup(parsed->earlier, value->str)) : NULL;
}

void cg_parsed_put(cg_parsed_t *parsed, const redisReply *value, const void *record)
{
    if (record)
        g_hash_table_replace(parsed->latest, g_strdup(value->str), cg_record_ref(record));
}

/* --- The lock of prune and restore --- */

/* A full Redis checks only a script's first write and allows deletions, so this deletes first. */
#define HOLD "call('DEL', 'lock') call('SET', 'lock', writer, 'EX', 60)\n"

gboolean cg_lock_take(cg_store_t *store, GError **error)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, CG_AWAIT_LOCK HOLD);
    return cg_session_do_write(store, request, error);
}

/* Deletes something in either case, so that it too runs on a full Redis. */
void cg_lock_release(cg_store_t *store)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(
        store, "call('DEL', call('GET', 'lock') == writer and 'lock' or 'nothing')");
    cg_session_do_write(store, request, NULL);
}

cg_request_t *cg_lock_script(const cg_store_t *store, const char *script, gboolean shrinks)
{
    g_autofree char *whole =
        g_strconcat("if call('GET', 'lock') ~= writer then return redis.error_reply("
                    "'CGSWEEP heard nothing of this command for a minute; run it again') end\n",
                    shrinks ? HOLD : "", "local reply = (function()\n", script, "\nend)()\n",
                    shrinks ? "" : HOLD, "return reply", NULL);
    return cg_session_writing_script(store, whole);
}
