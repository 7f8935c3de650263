/* growth.h - the phase of --grow. Slots make and compile modules, and propose the few that are
 * worth keeping. One that fails in a new way is stored, and then joins the corpus: its findings
 * come from ordinary jobs, and a resumed or later sweep lists it again. */
#pragma once

#include "coordinator/sweep/grow_options.h"
#include "coordinator/sweep/intake.h"

typedef struct cg_growing cg_growing_t;

/* Borrows RUN, which has seeds and has begun, and INTAKE. Reads what earlier runs left, and hands
 * their failing modules to INTAKE. */
cg_growing_t *cg_growing_new(cg_sweep_run_t *run, cg_intake_t *intake, cg_grow_options_t options,
                             GError **error);
void cg_growing_free(cg_growing_t *growing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_growing_t, cg_growing_free)

/* Starts the clock. What earlier runs of this sweep have spent is not spent again. */
void cg_growing_start(cg_growing_t *growing, gboolean is_diagnosing);

/* Gives a free slot a task. False before the start, and once the time is up. */
gboolean cg_growing_assign(cg_growing_t *growing);

/* Whether the time is up, and every task has ended. */
gboolean cg_growing_is_done(const cg_growing_t *growing);

/* Stores the counts and what was reached, if that is due; or with NOW in any case. */
gboolean cg_growing_save(cg_growing_t *growing, gboolean now, GError **error);

/* A line for the sweep's summary. Owned by the caller. */
char *cg_growing_summary(const cg_growing_t *growing);
