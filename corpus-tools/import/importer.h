/* importer.h - adds the modules of folders, archives and other sources to a pack. */
#pragma once

#include <stdio.h>

#include "proto/format/pack.h"
#include "proto/model/config.h"
#include "proto/model/entry.h"

enum {
    CG_IMPORT_EXAMPLES = 3
};

struct cg_causes {
    guint64 total, counts[CG_REASONS];
    const char *examples[CG_REASONS][CG_IMPORT_EXAMPLES]; /* interned */
};

/* What an import added to a pack, and what it left out and why. Start from {0}. */
typedef struct {
    guint64 found;                      /* modules, whether or not the pack had them */
    guint64 modules[CG_PACK_KNOWN + 1]; /* the same, by cg_pack_added_t */
    struct cg_causes flawed, left_out;
} cg_import_counts_t;

/* These print the counts by cause, each with a few examples. */
void cg_import_print(const cg_import_counts_t *counts, FILE *out);
void cg_import_print_left_out(const cg_import_counts_t *counts, FILE *out);

void cg_import_print_json(const cg_import_counts_t *counts, FILE *out);

typedef struct {
    const char *const *sources;
    const char *pack;
    const char *excluded; /* a folder not to enter, or NULL */
    const char *llvm;     /* as --llvm; looked for only if it is needed */
    gboolean check;       /* parse every module with that LLVM, within LIMITS */
    cg_limits_t limits;
    const char *const *clang_flags; /* for C and C++ files */
    guint threads;                  /* that compile them */
} cg_import_t;

/* Appends to the pack, and adds to COUNTS. A long import commits as it goes, so after a failure
 * the same import adds only the rest. Fails with CG_ERROR_INPUT if it finds no module. */
gboolean cg_import(const cg_import_t *import, cg_import_counts_t *counts, GError **error);
