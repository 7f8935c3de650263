/* sweep.h - rank 0's whole job. */
#pragma once

#include "coordinator/sweep/live_report.h"
#include "proto/settings/settings.h"

extern const cg_command_line_t cg_sweep_command_line;

/* Sweeps on GRID as SETTINGS say, prints the summary or the error, and returns the exit status.
 * Stops early once *SIGNAL holds a signal's number. */
int cg_sweep(const cg_settings_t *settings, cg_grid_t *grid, cg_live_report_t *report,
             const volatile int *signal);
