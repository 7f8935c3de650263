/* coverage.h - merges the blocks that the nodes have reached, and stores them for each build. */
#pragma once

#include "coordinator/sweep/run.h"

typedef struct cg_coverage_merger cg_coverage_merger_t;

/* TOOLCHAINS are those of the plan. Says on stderr which of them can record nothing, and fails if
 * none can. */
cg_coverage_merger_t *cg_coverage_merger_new(cg_sweep_run_t *run, const GArray *toolchains,
                                             GError **error);
void cg_coverage_merger_free(cg_coverage_merger_t *merger);

/* Takes what the grid has heard of, as reached BY the corpus or by growing. Stores it now and then,
 * so that a run that resumes this one can go on from it. */
gboolean cg_coverage_merge(cg_coverage_merger_t *merger, cg_reach_state_t by, GError **error);

/* Stores the run's blocks, and the census of all the sweep's runs so far. Appends a line on each
 * build to SUMMARY, unless that is NULL. */
gboolean cg_coverage_save(cg_coverage_merger_t *merger, GString *summary, GError **error);

/* Deletes the blocks of a sweep that is complete. Its census stays. */
gboolean cg_coverage_forget_blocks(const cg_sweep_run_t *run, GError **error);
