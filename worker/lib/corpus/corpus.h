/* corpus.h - lists the files that a user names, and reads the modules in them. */
#pragma once

#include "proto/model/entry.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/front_end.h"

/* Lists the files below some roots, a few at a time, in a fixed order. Not thread-safe. */
typedef struct cg_walk cg_walk_t;

/* ROOTS are folders, files, "@LIST", "-" (standard input: a list, or a file that only this process
 * can identify), or "stress:1-100", which comes out as several shorter ranges.
 * The folder EXCLUDED (or NULL) is not entered. Fails with CG_ERROR_INPUT if a root is missing. */
cg_walk_t *cg_walk_new(const char *const *roots, const char *excluded, GError **error);

/* The next file, or NULL at the end. Only its name is set, unless it has a reason to be left out,
 * as an unreadable folder or a symlink loop has. */
cg_entry_t *cg_walk_next(cg_walk_t *walk);

void cg_walk_free(cg_walk_t *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_walk_t, cg_walk_free)

/* Reads files and packs, and keeps the latest packs open. Not thread-safe. */
typedef struct cg_corpus cg_corpus_t;

/* Containers are unpacked into packs in the folder SPOOL, which all ranks share. Whatever needs
 * it fails with CG_ERROR_ENVIRONMENT if it is not there. TOOLS holds llvm-stress. */
cg_corpus_t *cg_corpus_new(const char *spool, const char *tools);
void cg_corpus_free(cg_corpus_t *corpus);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_corpus_t, cg_corpus_free)

/* The file that CORPUS began to read last. Another thread may ask while the reader is blocked. */
const char *cg_corpus_last_path(const cg_corpus_t *corpus);

/* Without a front end, sources are left out. */
void cg_corpus_set_front_end(cg_corpus_t *corpus, cg_front_end_t front_end);

/* What a file holds: either ENTRY (a module, or left out), or COUNT entries in PACK. */
typedef struct {
    cg_entry_t *entry;
    char *pack;
    guint64 count;
    char *read_error; /* why PACK lacks some of the file, or NULL */
    /* If ENTRY is a module with no RUN: lines, its cg_stated_triple(), which saves reading it
     * again. Else NULL. */
    const char *only_triple;
} cg_contents_t;

/* Identifies PATH by its content. A bad file gives an entry with a reason. Fails only on a fault
 * of the environment, such as a full spool, or on a pack of a newer format. The caller owns what
 * CONTENTS then points to. */
gboolean cg_corpus_identify(cg_corpus_t *corpus, const char *path, cg_contents_t *contents,
                            GError **error);

/* Appends COUNT entries of PACK from FIRST on to ENTRIES, without reading their modules. For a pack
 * that cannot be opened, one entry says why. */
gboolean cg_corpus_list(cg_corpus_t *corpus, const char *pack, guint64 first, guint64 count,
                        GPtrArray *entries, GError **error);

/* ENTRY's module as LLVM should see it: text has lost its byte-order mark, CRs and stray no-break
 * spaces. Fails if the bytes are gone or no longer match the hash. */
GBytes *cg_corpus_read(cg_corpus_t *corpus, const cg_entry_t *entry, GError **error);
