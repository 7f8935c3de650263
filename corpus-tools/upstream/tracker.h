/* tracker.h - reads the reports that were saved from a bug tracker, runs them, and stores the
 * results. */
#pragma once

#include "coordinator/lib/store/filed.h"
#include "coordinator/lib/store/store.h"
#include "worker/lib/exec/executor.h"

#define CG_DUMP_RECIPE "\"gh api --paginate 'repos/OWNER/NAME/issues?state=all&per_page=100'\""

typedef struct {
    cg_filed_t *filed; /* with its address, title and state */
    char *text;        /* with its title and comments */
} cg_tracker_report_t;

void cg_tracker_report_free(cg_tracker_report_t *report);

/* Adds the reports in TEXT, the content of PATH, to REPORTS. It is a list of issues in JSON, or one
 * report. Damaged JSON, or JSON of another kind, fails with CG_ERROR_INPUT and adds nothing. */
gboolean cg_dump_read(const char *path, const char *text, GPtrArray *reports, GError **error);

typedef struct {
    const GArray *toolchains; /* of cg_toolchain_t, the newest last */
    cg_limits_t limits;
    gboolean scales_limits; /* they are for an optimized LLVM, and a slower one gets more time */
} cg_rerun_setup_t;

/* Runs each of REPORTS, and stores it in place of any earlier report with its address. */
gboolean cg_link_reports(cg_store_t *store, const GPtrArray *reports, const cg_rerun_setup_t *setup,
                         guint threads, GError **error);
