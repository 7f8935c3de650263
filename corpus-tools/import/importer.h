/* importer.h - adds the modules of folders, archives and other sources to a pack. */
#pragma once

#include "proto/model/config.h"

typedef struct {
    const char *const *sources;
    const char *pack;
    const char *excluded; /* a folder not to enter, or NULL */
    const char *llvm;     /* as --llvm; looked for only if it is needed */
    gboolean check;       /* parse every module with that LLVM, within LIMITS */
    cg_limits_t limits;
    const char *const *clang_flags; /* for C and C++ files */
    guint threads;                  /* that compile them */
    gboolean prints_json;
} cg_import_t;

/* Appends to the pack, and prints what it added and left out. A long import commits as it goes, so
 * after a failure the same import adds only the rest. Fails with CG_ERROR_INPUT if it finds no
 * module. */
gboolean cg_import(const cg_import_t *import, GError **error);
