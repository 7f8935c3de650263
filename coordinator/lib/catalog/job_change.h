/* job_change.h - judges one job of a comparison. For this folder's files only. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"

/* The two results of one job. */
typedef struct {
    const cg_module_t *module;
    const cg_row_t *row; /* the whole of it */
    const cg_cell_t *before, *after;
    const cg_dead_config_t *dead; /* in place of AFTER, if its configuration was left out */
} cg_job_pair_t;

/* Fills in JOB, and returns whether it is a change. */
gboolean cg_judge_job(const cg_catalog_t *catalog, const cg_job_pair_t *pair, cg_job_change_t *job);
