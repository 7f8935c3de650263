#include "proto/base/hash.h"

#include <string.h>

cg_hash_t cg_hash(const void *data, size_t size)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, data, (gssize)size);
    g_checksum_get_digest(checksum, digest, &length);
    cg_hash_t hash;
    memcpy(hash.bytes, digest, sizeof hash.bytes);
    return hash;
}

cg_hash_t cg_hash_bytes(GBytes *bytes)
{
    return cg_hash(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

guint64 cg_hash64(const char *text)
{
    cg_hash_t hash = cg_hash(text, strlen(text));
    guint64 first;
    memcpy(&first, hash.bytes, sizeof first);
    return GUINT64_FROM_BE(first);
}

char *cg_hash_hex(const cg_hash_t *hash)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < sizeof hash->bytes; i++)
        g_string_append_printf(hex, "%02x", hash->bytes[i]);
    return g_string_free(hex, FALSE);
}

guint cg_hash_bucket(gconstpointer hash)
{
    guint bucket;
    memcpy(&bucket, hash, sizeof bucket);
    return bucket;
}

gboolean cg_hash_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(cg_hash_t)) == 0;
}
