/* trial.h - the state of one reduction. A form is a module with its command; a trial keeps the
 * best form so far, and tests candidates against it. */
#pragma once

#include "proto/model/finding.h"
#include "worker/lib/exec/executor.h"

typedef struct {
    char *module;
    cg_config_t command;
} cg_form_t;

/* What a form must do besides failing, such as pass on another build. */
typedef struct {
    gboolean (*holds)(const char *module, const cg_config_t *command,
                      gconstpointer data); /* or NULL */
    gconstpointer data;
} cg_reduce_condition_t;

/* Steps may write only ERROR, UNFINISHED, DELTA_PASSES and NEEDED_WORDS. */
typedef struct {
    cg_executor_t *executor;
    const cg_toolchain_t *toolchain;
    const cg_finding_t *finding;
    cg_signature_t *original;
    cg_reduce_condition_t condition;
    gint64 deadline;
    GError *error;            /* once set, every test fails */
    const char *unfinished;   /* why the result may shrink further, or NULL */
    const char *delta_passes; /* those of llvm-reduce that have not crashed; NULL for all */
    char **
        needed_words; /* of cg_identifying_words(), those without which it does not fail; or NULL */

    GPtrArray *forms;         /* of cg_form_t: some of those that passed the test, the best last */
    gboolean uses_stock;      /* candidates are tested with llc or opt, not in a runner */
    cg_limits_t limits;       /* while reducing */
    cg_signature_t *expected; /* the failure as those tests show it */
    GHashTable *answers;      /* the results of earlier tests, by form */
} cg_trial_t;

/* Borrows EXECUTOR and FINDING. */
cg_trial_t *cg_trial_new(cg_executor_t *executor, const cg_finding_t *finding, double seconds);
void cg_trial_free(cg_trial_t *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_trial_t, cg_trial_free)

/* Makes MODULE and COMMAND the first form, if they reproduce the finding. Prefers a runner. */
gboolean cg_trial_begin(cg_trial_t *trial, const char *module, const cg_config_t *command);

/* Borrowed until the next test. */
const cg_form_t *cg_trial_best(const cg_trial_t *trial);

/* Makes MODULE and COMMAND the best form if they fail with its signature and, as far as can be
 * told, for the same cause. NULL stands for the best form's module or command. */
gboolean cg_trial_try(cg_trial_t *trial, const char *module, const cg_config_t *command);

/* MS, a time for an optimized LLVM, scaled for the trial's build. */
guint32 cg_trial_scaled_ms(const cg_trial_t *trial, size_t ms);

/* Whether time is up or ERROR is set. */
gboolean cg_trial_is_over(cg_trial_t *trial);

/* Tests under stock tools from now on, going back to the last form that fails there. FALSE if none
 * does. */
gboolean cg_trial_use_stock(cg_trial_t *trial);

/* The best form's crash text, owned by the caller, if it fails reliably under stock tools. */
char *cg_trial_confirm_best(cg_trial_t *trial);

/* The same, but goes back to the last form that does. NULL if there is none. */
char *cg_trial_confirm(cg_trial_t *trial);
