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

/* Allows nothing yet. Needs Landlock; -1 on failure. */
cg_descriptor_t cg_ruleset_new(GError **error);

/* PATHS, which may be NULL, are files or whole folders. Those that do not exist are passed over. */
void cg_ruleset_allow(cg_descriptor_t ruleset, cg_right_t right, const char *const *paths);
