/* hash.h - content identity: the first 128 bits of SHA-256. */
#pragma once

#include <glib.h>

typedef struct {
    guint8 bytes[16];
} cg_hash_t;

cg_hash_t cg_hash(const void *data, size_t size);
cg_hash_t cg_hash_bytes(GBytes *bytes);

/* The first 64 bits of TEXT's hash. */
guint64 cg_hash64(const char *text);

/* 32 hex digits, owned by the caller. */
char *cg_hash_hex(const cg_hash_t *hash);

/* For GHashTable keys that point to a cg_hash_t. */
guint cg_hash_bucket(gconstpointer hash);
gboolean cg_hash_equal(gconstpointer a, gconstpointer b);
