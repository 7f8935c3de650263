/* diff_jobs.h - the part of diff that compares two builds job by job. */
#pragma once

#include "coordinator/lib/catalog/comparison.h"
#include "corpus-tools/commands/diff_replays.h"

/* Start from {0}. It borrows from the query's catalog and from the ends. */
typedef struct {
    cg_sweep_t *sweep;
    cg_comparison_t *comparison;
} cg_job_diff_t;

/* Takes the jobs of TO's sweep, or of the latest sweep that has used its LLVM. Fails with
 * CG_ERROR_INPUT if there is none. */
gboolean cg_job_diff_load(cg_job_diff_t *diff, const cg_query_t *query, const cg_diff_end_t *from,
                          const cg_diff_end_t *to, GError **error);
void cg_job_diff_clear(cg_job_diff_t *diff);

/* A line of JSON for each job whose outcome differs. */
void cg_job_diff_print(const cg_job_diff_t *diff, const cg_catalog_t *catalog);
