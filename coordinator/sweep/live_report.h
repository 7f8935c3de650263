/* live_report.h - keeps the report of this very run at the path of --report. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct {
    const char *path;           /* NULL without --report */
    double written_at, seconds; /* when it was last written, and how long that took */
} cg_live_report_t;

/* Replaces an earlier run's report at once, so that it cannot pass for this one's if this run is
 * killed. Fails if the path cannot be written, or holds something else. */
gboolean cg_live_report_begin(cg_live_report_t *live, const cg_settings_t *settings,
                              GError **error);

gboolean cg_live_report_is_due(const cg_live_report_t *live, const cg_sweep_run_t *run);

/* Writes what RUN has stored. FAILURE, if not NULL, is the error that ends it. */
gboolean cg_live_report_write(cg_live_report_t *live, const cg_sweep_run_t *run,
                              const GError *failure, GError **error);
