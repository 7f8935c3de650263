/* session.h - how the files of this folder talk to Redis: calls that outlast an outage, scripts
 * that take effect once, and scans. All data is in hashes, which are named here without their
 * namespace's prefix. */
#pragma once

#include "coordinator/lib/store/connection.h"
#include "coordinator/lib/store/server.h"
#include "coordinator/lib/store/store.h"
#include "proto/base/text.h"

enum {
    CG_SCHEMA_VERSION = 3, /* reads every older one as it is */
    CG_ROW_BUCKETS = 64,
    /* Far above real use; it keeps a corrupt number from sizing an array. */
    CG_SERIAL_MAX = 1 << 26
};

/* Records by their text. A sweep reads the state again and again, and most of it stays the same. */
typedef struct {
    GHashTable *earlier, *latest;
} cg_parsed_t;

/* Begins another reading, which forgets what the last one did not meet. Returns PARSED. */
cg_parsed_t *cg_parsed_renew(cg_parsed_t *parsed);
void *cg_parsed_get(const cg_parsed_t *parsed, const redisReply *value); /* a reference, or NULL */
void cg_parsed_put(cg_parsed_t *parsed, const redisReply *value, const void *record);

struct cg_store {
    cg_address_t *address;
    cg_server_t *server;      /* NULL under --redis */
    redisContext *connection; /* NULL during an outage */
    guint connections;        /* made so far */
    const char *name;         /* "Redis at ...", for messages; all strings are interned */
    const char *flags, *prefix, *certificates, *copies_folder;
    GArray *copies; /* of cg_toolchain_t: the builds that this session runs from their copies */
    double wait_seconds;
    const volatile int *interrupt;
    gboolean reached; /* it has answered before, so it is worth waiting for */
    gboolean gave_up;
    guint32 ended_runs; /* the runs up to this one are known to have no process */
    const char *writer; /* this session's random name */
    guint64 writes;     /* how many Redis has acknowledged */
    guint schema;
    gboolean is_repairing;             /* damaged records are set aside, and not only named */
    GHashTable *damaged;               /* the names of those that were met */
    cg_parsed_t parsed[CG_TABLES + 1]; /* the last is of the findings */
    gboolean has_checked_findings;     /* against their evidence */
    guint32 last_config, last_finding; /* numbers given out, when that was last asked */
};

/* Sends REQUEST until it is answered. */
redisReply *cg_session_call(cg_store_t *store, const cg_request_t *request, GError **error);

/* A field's value, or a nil reply. */
redisReply *cg_session_get(cg_store_t *store, const char *hash, const char *field, GError **error);

/* A call of the Lua function body SCRIPT; words added to it are its ARGV. It has call(VERB, HASH,
 * ...), which is redis.call within the namespace, and now(). */
cg_request_t *cg_session_script(const cg_store_t *store, const char *script);

/* The same for a script that writes; send it with cg_session_write() before making another. It
 * takes effect once however often it is sent, and fails if Redis has lost an earlier write. */
cg_request_t *cg_session_writing_script(const cg_store_t *store, const char *script);
redisReply *cg_session_write(cg_store_t *store, const cg_request_t *request, GError **error);
gboolean cg_session_do_write(cg_store_t *store, const cg_request_t *request, GError **error);

/* Has the private server write its files anew, and waits, since exiting would abort that. */
gboolean cg_session_rewrite_files(cg_store_t *store, GError **error);

/* Removes what writing has left in Redis, if that takes no waiting. */
void cg_session_end(cg_store_t *store);

/* Meets each field of a hash once. Set STORE and HASH, and leave the rest zero. STORE may be used
 * between steps. */
typedef struct {
    cg_store_t *store;
    const char *hash;
    const redisReply *field, *value; /* valid until the next step */
    gboolean is_whole;               /* it has ended without an error */
    redisReply *page;
    size_t next;
    guint connection;
    GHashTable *seen;
} cg_scan_t;

/* False at the end, and on an error. */
gboolean cg_scan_next(cg_scan_t *scan, GError **error);
void cg_scan_clear(cg_scan_t *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_scan_t, cg_scan_clear)

/* No sweep begins while prune or restore holds the lock. It lapses a minute after its holder's last
 * step, so a killed holder blocks nobody for long. A script that starts with this is sent again
 * until nobody holds the lock. */
#define CG_AWAIT_LOCK                                                                              \
    "if call('EXISTS', 'lock') == 1 then\n"                                                        \
    "  return redis.error_reply('LOCKED by prune or restore')\n"                                   \
    "end\n"

/* Waits for another holder. Works on a full Redis. */
gboolean cg_lock_take(cg_store_t *store, GError **error);
void cg_lock_release(cg_store_t *store);

/* A writing script that fails unless the lock is still held, and prolongs it. With SHRINKS it
 * also runs on a full Redis. */
cg_request_t *cg_lock_script(const cg_store_t *store, const char *script, gboolean shrinks);

/* The JSON in VALUE; JSON null for a nil reply. */
json_t *cg_reply_json(const redisReply *value, GError **error);

/* The decimal number in VALUE, or 0. */
guint32 cg_reply_number(const redisReply *value);

/* The same, but 0 unless VALUE is exactly a number that a counter can have given out. */
guint32 cg_reply_serial(const redisReply *value);

cg_span_t cg_reply_span(const redisReply *value);

/* What the zstd frame in VALUE holds. */
GBytes *cg_reply_decompress(const redisReply *value, GError **error);
