/* lines.h - bugs as lines of text for a terminal. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"
#include "proto/base/text.h"

typedef enum {
    CG_LINE_PLAIN = 0,
    CG_LINE_VERDICT = 1, /* with a column for the verdict */
    CG_LINE_CUT = 2,     /* with the title cut to fit a screen */
} cg_line_flags_t;

/* A bug as a line of the list, and what the list can be narrowed by. Lists hold interned strings.
 */
typedef struct {
    const char *id, *verdict;
    cg_status_t status;
    guint64 jobs, modules;
    char *labels, *title;
    GPtrArray *backends, *addresses;
    gboolean ignored, is_regression;
    char *history; /* NULL unless some build or commit passes */
    GPtrArray *passes, *origins, *tools;
    guint32 came; /* how many sweeps had ended when it came, or last came back */
} cg_bug_entry_t;
extern const cg_record_t cg_bug_entry_record;

/* Leaves the last four empty. Clear it with cg_record_clear(). */
cg_bug_entry_t cg_bug_entry_of(const cg_bug_t *bug);

typedef struct {
    guint32 number;
    cg_llvm_t llvm;
    const char *target, *module, *foreign, *site;
    guint64 count;
} cg_finding_row_t;

/* All that `show` needs of the catalog. */
typedef struct {
    const char *id;
    json_t *object, *lookalikes;   /* as `show --json` has them */
    char *heading, *backend_lines; /* the second only for several backends */
    GPtrArray *backends;
    GArray *findings; /* of cg_finding_row_t, the best first */
    GArray *grid;     /* as cg_bug_grid() gives it */
    json_t *reduced;  /* the description of its reduced finding, or NULL */
    char *reduced_module;
} cg_bug_page_t;

cg_bug_page_t *cg_bug_page_of(const cg_catalog_t *catalog, const cg_bug_t *bug);
void cg_bug_page_encode(const cg_bug_page_t *page, GByteArray *out);
cg_bug_page_t *cg_bug_page_decode(GBytes *bytes); /* NULL if it is damaged */
void cg_bug_page_free(cg_bug_page_t *page);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_bug_page_t, cg_bug_page_free)

/* Appends "  LABEL  VALUE" as one line, unless VALUE is "". */
void cg_append_field(GString *out, const char *label, const char *value);

/* A sentence if the catalog's sweep has not finished, or NULL. Owned by the caller. */
char *cg_line_of_partial_sweep(const cg_catalog_t *catalog);

/* Each appends one line to OUT. */
void cg_line_of_entry(GString *out, const cg_bug_entry_t *entry, cg_line_flags_t flags);
void cg_line_of_headings(GString *out, cg_line_flags_t flags);
void cg_line_of_bug(GString *out, const cg_bug_t *bug, cg_line_flags_t flags);

/* What the log and `status --follow` say of a run, and of a bug that has just been diagnosed. Owned
 * by the caller. */
char *cg_line_of_progress(const cg_run_progress_t *run);
char *cg_line_of_diagnosis(const cg_bug_t *bug);

/* "3b5b5c1ec4a3 SUBJECT", or else the range and why. "" for NULL. Interned. */
const char *cg_phrase_bisection(const cg_bisection_t *bisection);

/* What people call the commit of each goal, such as "Broken by". */
extern const char *const cg_goal_labels[CG_GOALS];

/* Such as "stock llc or opt fails the same way". Static. */
const char *cg_confirmation_meaning(cg_confirmation_t confirmation);

/* Adds a phrase to a list of them, formatted as by printf(). */
#define cg_add_phrase(list, ...) g_ptr_array_add(list, (gpointer)cg_phrase(__VA_ARGS__))

/* Appends TEXT without line breaks, cut to MOST characters. */
void cg_append_text(GString *out, const char *text, glong most);

/* The same for BUG's title, after labels such as "[flaky]". */
void cg_append_title(GString *out, const cg_bug_t *bug, glong most);

/* A sentence for each bug that BUG's function shows with the verifier on or off. Owned by the
 * caller. */
char **cg_verifier_lines(const cg_bug_t *bug);

/* The line "Not listed: ..." that counts what the default list leaves out: in the catalog's sweep,
 * or in the whole state. NULL if that is nothing. Owned by the caller. */
char *cg_line_of_noise(const cg_catalog_t *catalog, gboolean in_sweep);

/* Lines on how much of the catalog's sweep did not run, and on the commonest causes; NULL unless it
 * is most of the jobs or files, or LLVM rejects many commands. WITH_EXAMPLES adds LLVM's messages,
 * which may quote a module. Owned by the caller. */
char *cg_not_run_text(const cg_catalog_t *catalog, gboolean with_examples);

/* The screen of text that ends a sweep. COMPARISON may be NULL, and STORE_FLAGS are
 * cg_store_flags(). Owned by the caller. */
char *cg_catalog_summary(const cg_catalog_t *catalog, const cg_comparison_t *comparison,
                         const char *store_flags);

/* "ID.ll" or "ID.bc", as printed commands call FINDING's reproducer. Owned by the caller. */
char *cg_reproducer_name(const char *id, const cg_finding_t *finding);

/* The shell command that runs the stock tool on that file, under FINDING's limits where it would
 * otherwise hang or take all memory. TOOLCHAIN may be NULL. Owned by the caller. */
char *cg_reproducer_command(const cg_toolchain_t *toolchain, const char *id,
                            const cg_finding_t *finding);
