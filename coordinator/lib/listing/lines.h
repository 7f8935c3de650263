/* lines.h - bugs as lines of text for a terminal. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"

typedef enum {
    CG_LINE_PLAIN = 0,
    CG_LINE_VERDICT = 1, /* with a column for the verdict */
    CG_LINE_CUT = 2,     /* with the title cut to fit a screen */
} cg_line_flags_t;

/* Each appends one line to OUT. */
void cg_line_of_headings(GString *out, cg_line_flags_t flags);
void cg_line_of_bug(GString *out, const cg_bug_t *bug, cg_line_flags_t flags);

/* Such as "stock llc or opt fails the same way". Static. */
const char *cg_confirmation_meaning(cg_confirmation_t confirmation);

/* Appends "1,234 jobs" for COUNT of NOUN. */
void cg_append_count(GString *out, guint64 count, const char *noun);

/* Appends TEXT without line breaks, cut to MOST characters. */
void cg_append_text(GString *out, const char *text, glong most);

/* The same for BUG's title, after labels such as "[flaky]". */
void cg_append_title(GString *out, const cg_bug_t *bug, glong most);

/* Such as "first shown by LLVM 19.1.7; 16.0.6 passes", or "" if no older build is known to pass.
 * Interned. */
const char *cg_first_build_phrase(const cg_bug_t *bug);

/* A sentence for each bug that BUG's function shows with the verifier on or off. Owned by the
 * caller. */
char **cg_verifier_lines(const cg_bug_t *bug);

/* Appends a line that counts the listed bugs without a diagnosis, if there are any: those of the
 * catalog's sweep, or of the whole state. */
void cg_line_of_undiagnosed(GString *out, const cg_catalog_t *catalog, gboolean in_sweep);

/* Appends the line "Not listed: ..." that counts what the default list leaves out, if there is any:
 * in the catalog's sweep, or in the whole state. */
void cg_line_of_noise(GString *out, const cg_catalog_t *catalog, gboolean in_sweep);

/* The screen of text that ends a sweep. COMPARISON may be NULL, and STORE_FLAGS are
 * cg_store_flags(). Owned by the caller. */
char *cg_catalog_summary(const cg_catalog_t *catalog, const cg_comparison_t *comparison,
                         const char *store_flags);

/* "ID.ll" or "ID.bc", as printed commands call FINDING's reproducer. Owned by the caller. */
char *cg_reproducer_name(const cg_bug_t *bug, const cg_finding_t *finding);

/* The shell command that runs the stock tool on that file, under FINDING's limits where it would
 * otherwise hang or take all memory. Owned by the caller. */
char *cg_reproducer_command(const cg_catalog_t *catalog, const cg_bug_t *bug,
                            const cg_finding_t *finding);
