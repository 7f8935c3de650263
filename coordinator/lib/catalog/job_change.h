/* job_change.h - judges one job of a comparison. For this folder's files only. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"

/* The two results of one job. */
typedef struct {
    const cg_swept_module_t *module;
    const cg_row_t *row; /* the whole of it */
    const cg_cell_t *before, *after;
    const cg_dead_config_t *dead;        /* in place of AFTER, if its configuration was left out */
    cg_limits_t most_before, most_after; /* the highest under which each build has been swept */
} cg_job_pair_t;

/* Fills in JOB, and returns whether it is a change. */
gboolean cg_judge_job(const cg_catalog_t *catalog, const cg_job_pair_t *pair, cg_job_change_t *job);

typedef struct {
    const char *reason;  /* interned, or NULL if the job is compared */
    gboolean is_suspect; /* it may have broken */
} cg_job_omission_t;

/* Why PAIR is no evidence. JOB is what cg_judge_job() made of it, or NULL if it is no change. */
cg_job_omission_t cg_job_omission(const cg_catalog_t *catalog, const cg_job_pair_t *pair,
                                  const cg_job_change_t *job);

/* Whether BUG, which may be NULL, casts doubt on a job that the build BASELINE did not compile. A
 * patch answers for a crash on its own new test, unless the baseline has that bug too. */
gboolean cg_is_new_bug(const cg_bug_t *bug, const char *baseline);

static inline gboolean cg_cell_was_compiled(const cg_cell_t *cell)
{
    return cell->outcome == CG_OK || cg_outcome_is_failure(cell->outcome);
}
