/* triage.h - the queue of experiments on a sweep's bugs. It is served throughout the sweep, the
 * best bug first, and before any job. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct {
    gboolean reduce;         /* every bug as far as it goes, with no limit on the total time */
    gboolean diagnose;       /* the listed bugs */
    double diagnose_seconds; /* of all slots; 0 for no limit */
    GArray *compared; /* of cg_toolchain_t: --compare; NULL for all that are installed or swept */
} cg_triage_options_t;

typedef struct cg_triage cg_triage_t;

/* Borrows RUN. */
cg_triage_t *cg_triage_new(cg_sweep_run_t *run, cg_triage_options_t options);
void cg_triage_free(cg_triage_t *triage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_triage_t, cg_triage_free)

/* Replaces the waiting experiments by a new plan, and logs the bugs that now have a diagnosis. */
gboolean cg_triage_plan(cg_triage_t *triage, GError **error);

/* Whether enough has happened for a new plan. */
gboolean cg_triage_is_due(const cg_triage_t *triage);

/* How many experiments are waiting or running. */
guint cg_triage_left(const cg_triage_t *triage);

/* Hands experiments to free slots. */
gboolean cg_triage_assign(cg_triage_t *triage, GError **error);
