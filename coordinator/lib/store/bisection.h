/* bisection.h - the records of `cgcorpus bisect`: what each commit did, and the answers. */
#pragma once

#include "proto/base/record.h"

/* What a reproducer does at one commit. */
typedef enum {
    CG_AT_UNREADABLE, /* that build rejects it, or could not show its failure */
    CG_AT_PASSES,
    CG_AT_OTHER_CRASH,
    CG_AT_FAILS,
    CG_AT_FLAKY,
    /* These are never stored. */
    CG_AT_UNBUILDABLE,
    CG_AT_BEING_BUILT,
    CG_AT_UNTRIED,
    CG_AT_UNTRIED_BUT_BUILT,
} cg_at_commit_t;

typedef struct {
    const char *reproducer; /* a hash of its modules, command and failure */
    cg_at_commit_t result;
    guint32 runs;
    const char *remark;   /* why it is unreadable, or the title of the other crash */
    const char *other_id; /* of that crash's signature */
} cg_commit_replay_t;

/* Stands for the builds that were swept, or that the user had made. */
#define CG_GIVEN_BUILDS "given"

/* One commit as one command builds it. */
typedef struct {
    const char *commit;
    const char *recipe;          /* a hash of that command, or CG_GIVEN_BUILDS */
    const char *build, *version; /* "" if it has never built */
    gboolean is_broken;
    GArray *replays; /* of cg_commit_replay_t */
} cg_built_commit_t;
CG_DECLARE_RECORD(cg_built_commit)

typedef enum {
    CG_FIRST_BAD,
    CG_FIXING,
    CG_GOALS
} cg_goal_t;

extern const char *const cg_goal_names[];

typedef struct {
    const char *hash, *subject, *author, *url;
    guint32 pull_request; /* or 0 */
    const char *pull_request_url;
} cg_commit_t;
extern const cg_record_t cg_commit_record;

/* Where one failure came or went. */
typedef struct {
    cg_goal_t goal;
    GPtrArray *keys;    /* of its findings */
    const char *build;  /* the newest at the time; if the failure comes back later, this is void */
    gint64 time;        /* in microseconds */
    cg_commit_t commit; /* its hash is "" unless that is the answer */
    const char *after, *until; /* else the range that holds it, if there is one */
    guint32 commits;           /* in that range */
    const char *why;           /* there is no single commit */
    const char *bound;         /* the first commit searched, or for a fix the last */
    gboolean fails_at_bound;
} cg_bisection_t;
CG_DECLARE_RECORD(cg_bisection)

/* The hash of its commit, or "". BISECTION may be NULL. */
static inline const char *cg_bisected_hash(const cg_bisection_t *bisection)
{
    return bisection ? bisection->commit.hash : "";
}
