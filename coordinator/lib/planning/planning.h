/* planning.h - which experiments a catalog still lacks.
 *
 * Each function returns an array of cg_experiment_request_t, the best bug's first, which the caller
 * owns. Their results may call for more, so load the catalog and ask again until there are none. */
#pragma once

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/catalog/comparison.h"

typedef struct {
    gboolean are_jobs_done; /* so a known bug that has not shown needs a replay */
    /* No reduction is planned beside another experiment, so that the same findings are reduced on
     * any number of ranks. */
    gboolean is_in_rounds;
    gboolean diagnoses;
    gboolean reduces;          /* for a diagnosis */
    const GPtrArray *compared; /* the other builds to replay each bug on, or NULL */
} cg_triage_plan_t;

/* The next step for each bug: to confirm and judge it, to reduce and diagnose it, or to replay it
 * on the builds that have not shown it. Bugs that earlier sweeps left unfinished count too. */
GArray *cg_plan_triage(const cg_catalog_t *catalog, cg_triage_plan_t plan);

/* Whether there is a bug or gap that it would replay on the compared builds. */
gboolean cg_wants_other_builds(const cg_catalog_t *catalog);

/* The replays on SIDE that cg_changes() needs to compare it with OTHER: of listed bugs, or ALL. */
GArray *cg_plan_comparison(const cg_catalog_t *catalog, const cg_side_t *side,
                           const cg_side_t *other, gboolean all);

/* The jobs of COMPARISON to check next, as cg_job_change_t. Once they all have checks, it gives the
 * jobs to reduce, and sets *ARE_REDUCTIONS. TRIED is a set of the keys of checks that were asked
 * for and gave no result. The array is owned by the caller. */
GPtrArray *cg_plan_checks(const cg_comparison_t *comparison, GHashTable *tried,
                          gboolean *are_reductions);

/* What `cgcorpus reduce` or --reduce is asked for, and has done so far. */
typedef struct {
    GHashTable *tried;    /* the numbers of the findings that it has asked for; a set */
    gboolean retries;     /* also findings whose reduction has failed before */
    gboolean afresh;      /* also those that are reduced already, from their original module */
    gboolean splits;      /* also those that may have another cause than their bug's */
    gboolean is_in_sweep; /* so the builds of the catalog's sweep are known to be there */
} cg_reduce_plan_t;

/* The reductions that make BUGS as small as they get, which it adds to TRIED. Every bug's first
 * reduction comes before any second one. */
GArray *cg_plan_reductions(const cg_catalog_t *catalog, const GPtrArray *bugs,
                           const cg_reduce_plan_t *plan);
