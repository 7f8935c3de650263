/* setup.h - everything that is checked and opened before the first task. */
#pragma once

#include "coordinator/sweep/baseline.h"
#include "coordinator/sweep/coverage.h"
#include "coordinator/sweep/growth.h"
#include "coordinator/sweep/triage.h"
#include "worker/lib/corpus/corpus.h"

typedef struct {
    const cg_settings_t *settings;
    const char *const *roots;
    cg_walk_t *walk;
    cg_matrix_t *matrix;
    char *spool;
    double lease; /* in seconds */
    cg_triage_options_t triage;
    cg_grow_options_t growth;
    cg_coverage_merger_t *coverage; /* NULL without --coverage */
    gboolean is_dry;
    cg_fail_on_t fail_on;
    guint copies_max; /* of builds */
    cg_copying_t copying;
    GThread *copier;        /* or NULL */
    cg_baseline_t baseline; /* all NULL if the sweep compares nothing */
    cg_sweep_run_t run;
} cg_setup_t;

/* Fills SETUP, which must be zero, and sends the plan to GRID. Clear it even after a failure. */
gboolean cg_setup(cg_setup_t *setup, const cg_settings_t *settings, cg_grid_t *grid,
                  const volatile int *signal, GError **error);
void cg_setup_clear(cg_setup_t *setup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_setup_t, cg_setup_clear)
