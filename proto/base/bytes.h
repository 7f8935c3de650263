/* bytes.h - content hashes, and the field encoding of every binary format: LEB128 numbers and
 * counted bytes. */
#pragma once

#include <glib.h>

#include "proto/base/record.h"

/* The first 128 bits of SHA-256. */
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

void cg_put_number(GByteArray *out, guint64 number);
void cg_put_data(GByteArray *out, const void *data, size_t size);
void cg_put_bytes(GByteArray *out, GBytes *bytes);     /* NULL is written as empty */
void cg_put_string(GByteArray *out, const char *text); /* likewise */
void cg_put_hash(GByteArray *out, const cg_hash_t *hash);
void cg_put_json(GByteArray *out, const json_t *value);

/* Reads borrowed memory. After a bad field FAILED stays set and every read gives zero or an
 * empty value, so a decoder checks once at its end. */
typedef struct {
    const guint8 *at, *end;
    gboolean failed;
} cg_reader_t;

cg_reader_t cg_reader(const void *data, size_t size);
cg_reader_t cg_reader_of(GBytes *bytes);
gboolean cg_reader_has_more(const cg_reader_t *in);

guint64 cg_get_number(cg_reader_t *in);
guint32 cg_get_at_most(cg_reader_t *in, guint32 most);
/* The length of a list whose items take a byte or more each, so it is safe to allocate for. */
guint32 cg_get_count(cg_reader_t *in);
cg_hash_t cg_get_hash(cg_reader_t *in);

/* These results are owned by the caller and never NULL. */
GBytes *cg_get_bytes(cg_reader_t *in);
char *cg_get_string(cg_reader_t *in);
json_t *cg_get_json(cg_reader_t *in);

/* A copy of BYTES that ends with a NUL; never NULL. Owned by the caller. */
char *cg_bytes_to_string(GBytes *bytes);
