/* show.h - what the files of cgcorpus show share. */
#pragma once

#include "corpus-tools/commands/query.h"

typedef struct {
    const cg_query_t *query;
    const cg_bug_t *bug;
    const cg_finding_t *finding;     /* with the reproducer to show */
    const cg_signature_t *signature; /* of FINDING */
    const char *chosen;              /* the value of --finding, or NULL */
    gboolean full;
    const char *module; /* the reproducer as text; NULL for bitcode whose LLVM is gone */
    GString *out;
} cg_shown_t;

/* Appends "  LABEL  VALUE" as one line, unless VALUE is "". */
void cg_append_field(GString *out, const char *label, const char *value);

void cg_show_text(cg_shown_t *page);

/* Appends a row for each version, target and selector, with a column for each level. Unless FULL,
 * rows that were only skipped are left out, and in a long grid so are the backends that do not show
 * BUG. */
void cg_show_grid(GString *out, const cg_catalog_t *catalog, const cg_bug_t *bug, gboolean full);
