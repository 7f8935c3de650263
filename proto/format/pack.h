/* pack.h - reads and writes a packed corpus (docs/pack-format.md). Not thread-safe.
 *
 * A reader sees a pack as it was when it was opened, whatever is appended later. Damage fails with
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

/* The number of entries: modules, their duplicates, and files that were left out. */
guint64 cg_pack_count(const cg_pack_t *pack);

/* Entry INDEX, owned by the caller. */
cg_entry_t *cg_pack_entry(cg_pack_t *pack, guint64 index, GError **error);

/* The module of entry INDEX, checked against its hash. Owned by the caller; may outlive PACK. */
GBytes *cg_pack_read(cg_pack_t *pack, guint64 index, GError **error);

/* Makes a pack or appends to one. Until a commit, and after a crash or a full disk at any moment,
 * readers see the pack as the last commit left it. After a failure a writer can only be freed. */
typedef struct cg_pack_writer cg_pack_writer_t;

typedef enum {
    CG_PACK_LASTING, /* small, synced to disk, and locked: a second writer waits its turn */
    CG_PACK_SCRATCH, /* quick, for a new name that no one else knows */
} cg_pack_mode_t;

typedef enum {
    CG_PACK_NEW,
    CG_PACK_DUPLICATE, /* a new name for a module that the pack has */
    CG_PACK_KNOWN,     /* the same name with the same content; nothing was added */
} cg_pack_added_t;

/* Fails, and leaves the file alone, if PATH holds anything but a sound pack. */
cg_pack_writer_t *cg_pack_writer_open(const char *path, cg_pack_mode_t mode, GError **error);

/* Begins a lasting pack that takes the place of PATH when it is committed. */
cg_pack_writer_t *cg_pack_writer_replace(const char *path, GError **error);

/* Discards what was not committed, and removes a new pack that was never committed. */
void cg_pack_writer_free(cg_pack_writer_t *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_pack_writer_t, cg_pack_writer_free)

/* Adds ENTRY's name and detail, with its reason or else with MODULE, whose hash and size ENTRY
 * must hold. ADDED may be NULL. */
gboolean cg_pack_writer_add(cg_pack_writer_t *writer, const cg_entry_t *entry, GBytes *module,
                            cg_pack_added_t *added, GError **error);

/* More entries may be added after a commit. */
gboolean cg_pack_writer_commit(cg_pack_writer_t *writer, GError **error);

/* The number of entries, old and new. */
guint64 cg_pack_writer_count(const cg_pack_writer_t *writer);
