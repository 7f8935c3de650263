/* pack.h - read-only access to a packed corpus (docs/pack-format.md). Not thread-safe.
 *
 * A pack is seen as it was when it was opened, whatever is appended later. Damage fails with
 * CG_ERROR_DAMAGED, and only a newer format with CG_ERROR_FORMAT. */
#pragma once

#include "proto/model/entry.h"

#define CG_PACK_MAGIC "\211CGPACK\n"

typedef struct cg_pack cg_pack_t;

cg_pack_t *cg_pack_open(const char *path, GError **error);
/* The same for an open file, which stays the caller's. */
cg_pack_t *cg_pack_open_descriptor(const char *path, int descriptor, GError **error);
void cg_pack_free(cg_pack_t *pack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_pack_t, cg_pack_free)

const char *cg_pack_path(const cg_pack_t *pack);

/* Why a module that PROBLEM kept from being read is left out: OTHERWISE, unless it is damage. */
cg_reason_t cg_pack_reason(const GError *problem, cg_reason_t otherwise);

/* Of entries: modules, their duplicates, and files that were left out. */
guint64 cg_pack_count(const cg_pack_t *pack);

/* Entry INDEX, owned by the caller. */
cg_entry_t *cg_pack_entry(cg_pack_t *pack, guint64 index, GError **error);

/* The module of entry INDEX, checked against its hash. Owned by the caller; may outlive PACK. */
GBytes *cg_pack_read(cg_pack_t *pack, guint64 index, GError **error);
