/* filing.h - the files of a bug report. Nothing here sends anything anywhere. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* A bug that has a reduced form, and what is known of that form. */
typedef struct {
    const cg_catalog_t *catalog; /* loaded with CG_CATALOG_GRIDS */
    const cg_bug_t *bug;
    const cg_finding_t *reduced;        /* cg_bug_reproducer() */
    const char *module;                 /* its reproducer */
    const cg_reduction_t *machine_test; /* cg_machine_test() */
    const cg_signature_t *signature;
    const cg_toolchain_t *toolchain;           /* may be NULL */
    GPtrArray *replays[CG_REPLAY_CHANGED + 1]; /* labels of the state's other LLVMs, by result */
    gboolean is_published;                     /* so it names no file of the corpus */
} cg_filing_t;

/* The experiment that looks for a machine pass to blame for BUG, which has a reduced form. */
cg_experiment_request_t cg_machine_test_request(const cg_bug_t *bug);

/* The MIR test that this experiment has found, or NULL. */
const cg_reduction_t *cg_machine_test(const cg_catalog_t *catalog, const cg_bug_t *bug);

/* Fails if FOLDER has a test, repro.sh or issue.md that is not cgsweep's or has been edited. */
gboolean cg_filing_check(const char *folder, GError **error);

/* Writes the reduced tests, repro.sh and issue.md into FOLDER, which it makes if needed. */
gboolean cg_filing_write(const cg_catalog_t *catalog, const cg_bug_t *bug, const char *folder,
                         GError **error);

/* The draft of BUG, which has a reduced form, for a report. It runs nothing. Owned by the caller.
 */
char *cg_filing_draft(const cg_catalog_t *catalog, const cg_bug_t *bug);

/* The text of issue.md. It and the three parts of it below are owned by the caller. */
char *cg_filing_issue(const cg_filing_t *filing);

/* What LLVM says in TEXT of what went wrong and in which pass, then the frames that tell something.
 * It has no path or address of this machine. */
char *cg_crash_excerpt(const char *text);

/* A URL that opens MODULE and COMMAND on LLVM's trunk. NULL if the address would be too long to
 * work. */
char *cg_link_to_compiler_explorer(const char *module, const cg_config_t *command);

/* A URL that searches LLVM's open and closed issues for SIGNATURE and the operation in MODULE, its
 * reduced reproducer. The backend is named only if no other has the bug. */
char *cg_link_to_duplicates(const cg_signature_t *signature, const char *module,
                            gboolean has_one_backend);
