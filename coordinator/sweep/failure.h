/* failure.h - stores a run that failed before it began a sweep, so that a report shows that failure
 * and not the result of an earlier run. */
#pragma once

#include "coordinator/sweep/setup.h"

/* Stores FAILURE as the latest sweep, and sets the run's id. It does nothing for a run that has
 * begun, or on whose result nothing depends: a mistyped path should not hide the last sweep. */
void cg_save_early_failure(cg_setup_t *setup, const GError *failure);
