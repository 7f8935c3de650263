/* progress.h - one line that rewrites itself on a terminal, and plain periodic lines in a log. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct {
    double shown_at; /* in the run's seconds */
    gboolean is_on_screen;
} cg_progress_t;

/* Prints on stderr if a line is due. EXPERIMENTS counts the findings that are still being checked.
 */
void cg_progress_show(cg_progress_t *progress, const cg_sweep_run_t *run, guint experiments);

/* Clears the line from a terminal. */
void cg_progress_end(cg_progress_t *progress);
