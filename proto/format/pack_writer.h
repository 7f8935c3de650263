/* pack_writer.h - makes a pack or appends to one. Not thread-safe.
 *
 * Until a commit, and after a crash or a full disk at any moment, readers see the pack as the
 * last commit left it. After a failure the writer can only be freed. */
#pragma once

#include "proto/model/entry.h"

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

/* Fails, and leaves it alone, if PATH holds anything but a sound pack. */
cg_pack_writer_t *cg_pack_writer_open(const char *path, cg_pack_mode_t mode, GError **error);

/* Discards what was not committed, and a new pack that never was. */
void cg_pack_writer_free(cg_pack_writer_t *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_pack_writer_t, cg_pack_writer_free)

/* Adds ENTRY's name and detail, with its reason or else with MODULE, whose hash and size ENTRY
 * must hold. ADDED may be NULL. */
gboolean cg_pack_writer_add(cg_pack_writer_t *writer, const cg_entry_t *entry, GBytes *module,
                            cg_pack_added_t *added, GError **error);

/* More may be added afterwards. */
gboolean cg_pack_writer_commit(cg_pack_writer_t *writer, GError **error);

/* Of all entries, old and new. */
guint64 cg_pack_writer_count(const cg_pack_writer_t *writer);
