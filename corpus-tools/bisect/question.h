/* question.h - one failure to bisect, and how to ask a build about it. */
#pragma once

#include "coordinator/lib/catalog/changes.h"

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

/* Sets *OLD and *NEW to the two builds in a row between which it last came or went. FALSE if it
 * never has. */
gboolean cg_question_builds(const cg_question_t *question, cg_goal_t goal,
                            const cg_toolchain_t **old, const cg_toolchain_t **new);

typedef struct {
    const cg_question_t *question;
    guint runs;
    cg_commit_replay_t replay; /* what is known so far, which is brought up to RUNS */
} cg_asking_t;

/* Runs ASKINGS (of cg_asking_t) on this host's cores. */
gboolean cg_ask_build(const cg_toolchain_t *toolchain, GArray *askings, GError **error);
