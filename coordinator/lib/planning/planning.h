/* planning.h - which experiments a catalog still lacks.
 *
 * Each function returns an array of cg_experiment_request_t, owned by the caller. Their results
 * may call for more experiments, so load the catalog and ask again until there are none. */
#pragma once

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/catalog/comparison.h"

/* For the catalog's sweep: examines the reproducers that decide each bug's verdict, replays known
 * bugs that a toolchain has not shown, and with REDUCE, reduces bugs that have no reduced form. */
GArray *cg_plan_sweep(const cg_catalog_t *catalog, gboolean reduce);

/* Appends what the listed bugs of the catalog's sweep need for a diagnosis, the best bug first.
 * That is a reduction, unless WITH_REDUCTIONS is false, and then the diagnosis itself. */
void cg_plan_diagnoses(const cg_catalog_t *catalog, gboolean with_reductions, GArray *requests);

/* The replays on SIDE that cg_changes() needs to compare it with OTHER: of listed bugs, or ALL. */
GArray *cg_plan_comparison(const cg_catalog_t *catalog, const cg_side_t *side,
                           const cg_side_t *other, gboolean all);

/* The jobs of COMPARISON to check next, as cg_job_change_t. Once they all have checks, it gives the
 * jobs to reduce, and sets *ARE_REDUCTIONS. TRIED is a set of the keys of checks that were asked
 * for and gave no result. The array is owned by the caller. */
GPtrArray *cg_plan_checks(const cg_comparison_t *comparison, GHashTable *tried,
                          gboolean *are_reductions);

/* What `cgcorpus reduce` is asked for, and has done so far. */
typedef struct {
    GHashTable *tried; /* the numbers of the findings that it has asked for; a set */
    gboolean retries;  /* also findings whose reduction has failed before */
    gboolean afresh;   /* also those that are reduced already, from their original module */
    gboolean splits;   /* also those that may have another cause than their bug's */
} cg_reduce_plan_t;

/* The reductions of BUGS that this host has the toolchains for, which it adds to TRIED. Every bug's
 * first reduction comes before any second one. */
GArray *cg_plan_reductions(const cg_catalog_t *catalog, const GPtrArray *bugs,
                           const cg_reduce_plan_t *plan);
