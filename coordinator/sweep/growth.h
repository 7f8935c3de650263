/* growth.h - the phase of --grow. Slots make and compile modules, and propose the few that are
 * worth keeping. One that fails in a new way is stored, and then joins the corpus: its findings
 * come from ordinary jobs, and a resumed or later sweep lists it again. */
#pragma once

#include "coordinator/sweep/intake.h"

typedef struct {
    double seconds;      /* 0 without --grow */
    gboolean takes_rest; /* SECONDS count from the start of the run, not of the phase */
    gboolean is_blind;
    guint32 seed, varies;
    double slowness; /* how much longer a task should last, for an LLVM that is slow to start one */
} cg_grow_options_t;

/* TIME_LIMIT is 0 if there is none. Fails with CG_ERROR_USAGE. */
gboolean cg_grow_options_read(cg_grow_options_t *options, const cg_settings_t *settings,
                              double time_limit, GError **error);

/* Gives each toolchain of MATRIX a library that builds modules. Fails with CG_ERROR_USAGE unless
 * MATRIX has a configuration to grow them for. */
gboolean cg_grow_options_fit(cg_grow_options_t *options, cg_matrix_t *matrix, cg_limits_t limits,
                             GError **error);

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

/* A line for the sweep's summary. Interned. */
const char *cg_growing_summary(const cg_growing_t *growing);
