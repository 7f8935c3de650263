/* bisection.h - bisects many bugs at once: plans the searches, builds and replays what they want,
 * and stores their answers. */
#pragma once

#include "corpus-tools/bisect/repository.h"
#include "corpus-tools/bisect/results.h"
#include "corpus-tools/bisect/search.h"

typedef struct {
    cg_question_t question;
    const cg_results_t *results;
    const char *old[CG_GOALS], *new[CG_GOALS]; /* each goal's range; NULL if it is not searched */
    cg_search_t searches[CG_GOALS];
    const char *remarks[CG_GOALS]; /* why a regression or fix is not searched, or NULL */
    /* From cg_bisector_conclude(): what each search has found so far, or else what was stored
     * before; or NULL. */
    cg_bisection_t *answers[CG_GOALS];
} cg_case_t;

/* Start from {0}, and set the first part. */
typedef struct {
    cg_repository_t repository;
    const char *range; /* or NULL for each bug's own builds */
    const char *command, *tools;
    const char *const *paths, *const *given_folders;
    const char *folder; /* of the checkouts */
    guint builders;     /* 0 for one on each node of the SLURM job */
    guint64 copies_bytes_max;
    double seconds_max;
    gboolean is_forced, are_named; /* the bugs */

    cg_results_t results; /* with its catalog and store set */
    cg_graph_t *graph;
    GPtrArray *cases; /* of cg_case_t, in the order of their bugs */
    guint builds;
} cg_bisector_t;

void cg_bisector_clear(cg_bisector_t *bisector);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_bisector_t, cg_bisector_clear)

/* plan.c: makes a case of each member of BUGS, and reads the commits and what is known of them. */
gboolean cg_bisector_plan(cg_bisector_t *bisector, const GPtrArray *bugs, GError **error);

/* Brings the searches up to date, and returns those that are open. The array is the caller's. */
GPtrArray *cg_bisector_update(cg_bisector_t *bisector);

/* Sets the cases' answers, and stores them. */
gboolean cg_bisector_conclude(const cg_bisector_t *bisector, GError **error);

/* Whether a commit that the command cannot build keeps the search for GOAL from its answer. */
gboolean cg_case_lacks_build(const cg_case_t *one, cg_goal_t goal);

/* loop.c: goes on until no search is open. Fails with CG_ERROR_STOPPED at a signal or the limit. */
gboolean cg_bisector_run(cg_bisector_t *bisector, GError **error);
