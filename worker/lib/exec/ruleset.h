/* ruleset.h - Landlock: the files that a process may use. It is denied all others. */
#pragma once

#include "proto/base/files.h"

typedef enum {
    CG_MAY_READ,
    CG_MAY_RUN,   /* and read */
    CG_MAY_WRITE, /* and read, and create and remove plain files and folders */
} cg_right_t;

/* The version of Landlock's ABI, or 0 on a kernel without it. */
guint cg_landlock_version(void);

/* Keep it for as long as a process is under it: a rule is for an inode, and on 9p (WSL 2) or
 * eCryptfs a path gets a new inode unless it stays open. */
typedef struct {
    cg_descriptor_t descriptor;
    GArray *open_paths; /* of cg_descriptor_t */
} cg_ruleset_t;

/* Allows nothing yet. Needs Landlock. */
cg_ruleset_t *cg_ruleset_new(GError **error);
void cg_ruleset_free(cg_ruleset_t *ruleset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_ruleset_t, cg_ruleset_free)

/* PATHS, which may be NULL, are files or whole folders. Those that do not exist are passed over. */
void cg_ruleset_allow(cg_ruleset_t *ruleset, cg_right_t right, const char *const *paths);
