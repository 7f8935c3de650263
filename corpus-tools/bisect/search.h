/* search.h - finds where on a line a failure came or went, and which commit to try next. It keeps
 * nothing but what the results say, so a search can be taken up at any time. */
#pragma once

#include "coordinator/lib/store/bisection.h"
#include "corpus-tools/bisect/history.h"

/* What is known of one reproducer. Each NODE is a BUILT_AS. */
typedef struct {
    cg_at_commit_t (*result)(gpointer question, cg_node_t *node);
    /* Whether a result that is to name a commit needs more replays, which can be had. */
    gboolean (*needs_confirming)(gpointer question, cg_node_t *node);
    gpointer question;
} cg_oracle_t;

typedef enum {
    CG_SEARCH_OPEN,
    CG_SEARCH_FOUND,          /* UNTIL is the commit */
    CG_SEARCH_NARROWED,       /* no commit between AFTER and UNTIL can tell */
    CG_SEARCH_FAILS_AT_BOUND, /* at the line's start, or for a fix at its end */
    CG_SEARCH_NEVER_FAILS,    /* on any commit that was tried */
} cg_search_state_t;

typedef struct {
    cg_oracle_t oracle;
    const cg_line_t *line;
    cg_goal_t goal;
    gboolean may_lie_inside; /* it is worth a search even if both ends pass */

    /* cg_search_update() sets the rest. */
    cg_search_state_t state;
    cg_node_t *after, *until; /* the range that is left; either is NULL while it is not known */
    guint commits;            /* in that range */
    cg_node_t *obstacle;      /* a commit there that could not tell, or NULL */
    cg_node_t *wanted;        /* the commit to try next; NULL if it waits for a build */
    double worth;             /* what that would tell, in bits */
    struct cg_stretch_to_split {
        const cg_line_t *line; /* NULL unless it is splitting one */
        int low, high;
    } split;
} cg_search_t;

void cg_search_update(cg_search_t *search);

/* What trying NODE would tell an open SEARCH, in bits. */
double cg_search_gain(const cg_search_t *search, const cg_node_t *node);

/* Of what SEARCHES (of cg_search_t *, the most urgent first) want, the commit that is built
 * already, or else the one that tells most about them all; or NULL. */
cg_node_t *cg_next_commit(const GPtrArray *searches);

/* How many more builds they are likely to take. */
guint cg_builds_expected(const GPtrArray *searches);
