/* results.h - the failures to bisect, and what each commit does with them: its stored replays, and
 * the builds of it that can be asked. */
#pragma once

#include "coordinator/lib/catalog/changes.h"
#include "corpus-tools/bisect/history.h"

/* One failure to bisect. */
typedef struct {
    const cg_catalog_t *catalog;
    GPtrArray *member;             /* as cg_bug_members() gives it */
    const cg_evidence_t *evidence; /* its newest */
    GPtrArray *modules;            /* of cg_finding_t: those that are replayed, the best first */
    const char *key;               /* of those; interned */
} cg_question_t;

cg_question_t cg_question_about(const cg_catalog_t *catalog, GPtrArray *member);

/* Sets MODULES and KEY, unless they are set. */
gboolean cg_question_load(cg_question_t *question, cg_store_t *store, GError **error);
void cg_question_clear(cg_question_t *question);

/* How often a result must repeat before it may name a commit. */
guint cg_runs_to_confirm(const cg_question_t *question);

typedef struct {
    const cg_question_t *question;
    guint runs;
    cg_commit_replay_t replay; /* what is known so far, which is brought up to RUNS */
} cg_asking_t;

typedef struct {
    const cg_catalog_t *catalog;
    cg_store_t *store;
    const char *recipe; /* of the build command; NULL if there is none. Interned. */
    gboolean has_built; /* that command has worked for some commit */
    /* Two builds with one id did otherwise, so the tools read files that no copy has. */
    gboolean copies_lack_files;
    GPtrArray *commits;    /* owns the DATA of nodes */
    GHashTable *shown;     /* by a recipe or build and a key: a bit for each result that it gave */
    GHashTable *flaky;     /* by a reproducer's key: a node at which it is flaky */
    GPtrArray *unrecorded; /* commits that failed to build before the command had ever worked */
} cg_results_t;

/* With IS_FORCED, what is stored for GRAPH's commits is not read. Clear it even on failure. */
gboolean cg_results_load(cg_results_t *results, const cg_graph_t *graph, gboolean is_forced,
                         GError **error);
void cg_results_clear(cg_results_t *results);

/* Takes each build in FOLDER whose name has a commit's hash, or that reports its revision. */
void cg_results_add_builds(cg_results_t *results, const cg_graph_t *graph, const char *folder);

/* Every NODE below is a BUILT_AS. */

cg_at_commit_t cg_result_at(const cg_results_t *results, const cg_question_t *question,
                            const cg_node_t *node);
gboolean cg_result_needs_confirming(const cg_results_t *results, const cg_question_t *question,
                                    const cg_node_t *node);

/* Why NODE cannot tell, as a clause such as "does not build". Interned. */
const char *cg_result_obstacle(const cg_results_t *results, const cg_question_t *question,
                               const cg_node_t *node);

/* The version that NODE's build has reported, or "". */
const char *cg_result_version(const cg_node_t *node);

void cg_results_set_building(cg_results_t *results, cg_node_t *node, gboolean is_building);

/* Whether NODE is not known to be broken, and the command has not built it. */
gboolean cg_results_may_build(const cg_results_t *results, const cg_node_t *node);

/* Notes how a build of NODE ended, and stores that if it IS_LASTING. TOOLCHAIN is NULL if it
 * failed. */
gboolean cg_results_add_build(cg_results_t *results, cg_node_t *node,
                              const cg_toolchain_t *toolchain, gboolean is_lasting, GError **error);

/* The recipe of a build of NODE that seems to exist and can add to what is known of QUESTION; or
 * NULL. */
const char *cg_recipe_at_hand(const cg_results_t *results, const cg_question_t *question,
                              const cg_node_t *node);

/* Opens that build. If it is not usable after all, it is forgotten. */
gboolean cg_results_open_build(const cg_results_t *results, const cg_node_t *node,
                               const char *recipe, cg_toolchain_t *toolchain);

/* Runs those of ASKINGS (of cg_asking_t) that RECIPE's build of NODE has yet to answer, and stores
 * them. */
gboolean cg_results_ask(cg_results_t *results, cg_node_t *node, const char *recipe,
                        const cg_toolchain_t *toolchain, GArray *askings, GError **error);
