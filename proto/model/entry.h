/* entry.h - one line of a corpus listing: a module, or a file that was left out. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/model/outcome.h"

#define CG_MODULE_MAX_BYTES ((size_t)256 << 20)

typedef struct {
    char *name;         /* what users see: a path, or an archive's path and a member's; any bytes */
    cg_reason_t reason; /* set if this is no module; the rest is then zero but for DETAIL */
    char *detail;       /* the cause in a sentence, or "" */
    cg_hash_t hash;     /* of the bytes as found */
    guint64 size;
    char *pack;      /* the pack that holds the module, or "" if NAME is its file */
    guint64 index;   /* its place in that pack */
    GArray *configs; /* of guint32: the module's own configurations, or NULL */
    GBytes *bytes;   /* of a module that is in no file, as a grown one; sent but never listed */
} cg_entry_t;

/* DETAIL and PACK start as "". */
cg_entry_t *cg_entry_new(const char *name);

/* An entry with MODULE's hash and size, owned by the caller. */
cg_entry_t *cg_entry_of_module(const char *name, GBytes *module);

/* An entry for what is no module, owned by the caller. */
cg_entry_t *cg_entry_left_out(const char *name, cg_reason_t reason, const char *detail);

/* ENTRY with a copy of CONFIGS, which may be NULL, in place of its own. */
cg_entry_t *cg_entry_copy(const cg_entry_t *entry, const GArray *configs);
void cg_entry_free(cg_entry_t *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_entry_t, cg_entry_free)

void cg_entry_encode(const cg_entry_t *entry, GByteArray *out);
cg_entry_t *cg_entry_decode(cg_reader_t *in);
