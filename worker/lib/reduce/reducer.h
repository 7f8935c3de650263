/* reducer.h - the state of one reduction. It keeps the best test case so far, and tests candidates
 * against it. */
#pragma once

#include "proto/model/finding.h"
#include "worker/lib/exec/executor.h"

/* A module with its command. */
typedef struct {
    char *module;
    cg_config_t command;
} cg_test_case_t;

/* What a test case must do besides failing, such as pass on another build. */
typedef struct {
    gboolean (*holds)(const char *module, const cg_config_t *command,
                      gconstpointer data); /* or NULL */
    gconstpointer data;
} cg_reduce_condition_t;

/* Steps may write only ERROR to REFUSES_UNDEFINED. */
typedef struct {
    cg_executor_t *executor;
    const cg_toolchain_t *toolchain;
    const cg_finding_t *finding;
    cg_signature_t *original;
    cg_reduce_condition_t condition;
    gint64 deadline;
    GError *error;              /* once set, every test fails */
    const char *unfinished;     /* why the result may shrink further, or NULL */
    const char *delta_passes;   /* those of llvm-reduce that have not crashed; NULL for all */
    char **needed_words;        /* the identifying words without which it does not fail, or NULL */
    char *input;                /* the module whose kinds of undefined behaviour are allowed */
    gboolean refuses_undefined; /* a candidate with any other kind fails its test */

    char *undefined_in_input; /* those kinds, or NULL until they are needed */
    GPtrArray *cases;    /* of cg_test_case_t: some of those that passed the test, the best last */
    gboolean uses_stock; /* candidates are tested with llc or opt, not in a runner */
    cg_limits_t limits;  /* while reducing */
    cg_signature_t *expected; /* the failure as those tests show it */
    GHashTable *answers;      /* the results of earlier tests, by test case */
} cg_reducer_t;

/* Borrows EXECUTOR and FINDING. */
cg_reducer_t *cg_reducer_new(cg_executor_t *executor, const cg_finding_t *finding, double seconds);
void cg_reducer_free(cg_reducer_t *reducer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_reducer_t, cg_reducer_free)

/* Makes MODULE and COMMAND the first test case, if they reproduce the finding. Prefers a runner. */
gboolean cg_reducer_begin(cg_reducer_t *reducer, const char *module, const cg_config_t *command);

/* Whether COMMAND compiles the best module without any failure. */
gboolean cg_reducer_passes(cg_reducer_t *reducer, const cg_config_t *command);

/* If COMMAND makes the verifier reject the best module, that becomes the failure to keep. */
gboolean cg_reducer_turn_to_broken_ir(cg_reducer_t *reducer, const cg_config_t *command);

/* Borrowed until the next test. */
const cg_test_case_t *cg_reducer_best(const cg_reducer_t *reducer);

/* Makes MODULE and COMMAND the best test case if they fail with its signature and, as far as can be
 * told, for the same cause. NULL stands for the best test case's module or command. */
gboolean cg_reducer_try(cg_reducer_t *reducer, const char *module, const cg_config_t *command);

/* Whether cg_reducer_try() refuses every other CPU and set of features. */
gboolean cg_reducer_needs_subtarget(cg_reducer_t *reducer);

/* Whether MODULE has a kind of undefined behaviour that the reducer's input lacks. */
gboolean cg_reducer_adds_undefined(cg_reducer_t *reducer, const char *module);

/* MS, a time for an optimized LLVM, scaled for the reducer's build. */
guint32 cg_reducer_scaled_ms(const cg_reducer_t *reducer, size_t ms);

/* Whether time is up or ERROR is set. */
gboolean cg_reducer_is_over(cg_reducer_t *reducer);

/* Tests under stock tools from now on, going back to the last test case that fails there. FALSE if
 * none does. */
gboolean cg_reducer_use_stock(cg_reducer_t *reducer);

/* The best test case's crash text, owned by the caller, if it fails reliably under stock tools. */
char *cg_reducer_confirm_best(cg_reducer_t *reducer);

/* The same, but goes back to the last test case that does. NULL if there is none. */
char *cg_reducer_confirm(cg_reducer_t *reducer);

/* Whether going from BEST, which fails with SIGNATURE, to NEXT can keep that signature but replace
 * the bug that causes it. */
gboolean cg_may_change_bug(const cg_signature_t *signature, const cg_test_case_t *best,
                           const cg_test_case_t *next);

/* --- Running the toolchain's programs to transform a module, not to test it ---
 *
 * A fault of the environment sets the reducer's error. */

/* Runs opt's PASSES on MODULE for the best test case's triple, in a runner if there is one. */
gboolean cg_reducer_run_passes(cg_reducer_t *reducer, const char *module, const char *passes,
                               gboolean wants_output, cg_result_t *result);

/* cg_launch() with the reducer's toolchain. */
gboolean cg_reducer_launch(cg_reducer_t *reducer, cg_spawn_t spawn, const cg_access_t *access,
                           cg_child_t *child);

/* The standard output of WORDS on INPUT (or NULL), owned by the caller; NULL if the tool fails. */
char *cg_reducer_output(cg_reducer_t *reducer, const char *const *words, GBytes *input);
