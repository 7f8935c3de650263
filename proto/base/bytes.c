#include "proto/base/bytes.h"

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

void cg_put_number(GByteArray *out, guint64 number)
{
    guint8 digits[10];
    guint length = 0;
    for (; number >= 0x80; number >>= 7)
        digits[length++] = (guint8)(number | 0x80);
    digits[length++] = (guint8)number;
    g_byte_array_append(out, digits, length);
}

void cg_put_data(GByteArray *out, const void *data, size_t size)
{
    cg_put_number(out, size);
    if (size)
        g_byte_array_append(out, data, (guint)size);
}

void cg_put_bytes(GByteArray *out, GBytes *bytes)
{
    gsize size = 0;
    const void *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    cg_put_data(out, data, size);
}

void cg_put_string(GByteArray *out, const char *text)
{
    cg_put_data(out, text, text ? strlen(text) : 0);
}

void cg_put_hash(GByteArray *out, const cg_hash_t *hash)
{
    g_byte_array_append(out, hash->bytes, sizeof hash->bytes);
}

void cg_put_json(GByteArray *out, const json_t *value)
{
    g_autofree char *text = cg_json_dump(value ? value : json_null());
    cg_put_string(out, text);
}

cg_reader_t cg_reader(const void *data, size_t size)
{
    const guint8 *start = size ? data : (const guint8 *)"";
    return (cg_reader_t){.at = start, .end = start + size};
}

cg_reader_t cg_reader_of(GBytes *bytes)
{
    return cg_reader(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

gboolean cg_reader_has_more(const cg_reader_t *in)
{
    return !in->failed && in->at < in->end;
}

guint64 cg_get_number(cg_reader_t *in)
{
    guint64 number = 0;
    for (guint shift = 0; shift < 64 && cg_reader_has_more(in); shift += 7) {
        guint8 digit = *in->at++;
        number |= (guint64)(digit & 0x7f) << shift;
        if (digit < 0x80)
            return number;
    }
    in->failed = TRUE;
    return 0;
}

guint32 cg_get_at_most(cg_reader_t *in, guint32 most)
{
    guint64 number = cg_get_number(in);
    in->failed |= number > most;
    return in->failed ? 0 : (guint32)number;
}

guint32 cg_get_count(cg_reader_t *in)
{
    guint32 count = cg_get_at_most(in, G_MAXUINT32);
    in->failed |= count > (size_t)(in->end - in->at);
    return in->failed ? 0 : count;
}

static const void *get_data(cg_reader_t *in, size_t *size)
{
    *size = cg_get_count(in);
    in->at += *size;
    return in->at - *size;
}

cg_hash_t cg_get_hash(cg_reader_t *in)
{
    cg_hash_t hash = {{0}};
    in->failed |= (size_t)(in->end - in->at) < sizeof hash.bytes;
    if (!in->failed) {
        memcpy(hash.bytes, in->at, sizeof hash.bytes);
        in->at += sizeof hash.bytes;
    }
    return hash;
}

GBytes *cg_get_bytes(cg_reader_t *in)
{
    size_t size;
    const void *data = get_data(in, &size);
    return g_bytes_new(data, size);
}

char *cg_get_string(cg_reader_t *in)
{
    size_t size;
    const char *data = get_data(in, &size);
    return g_strndup(data, size);
}

json_t *cg_get_json(cg_reader_t *in)
{
    size_t size;
    const char *data = get_data(in, &size);
    json_t *value = json_loadb(data, size, JSON_DECODE_ANY, NULL);
    in->failed |= !value;
    return value ? value : json_null();
}

char *cg_bytes_to_string(GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return g_strndup(size ? data : "", size);
}
