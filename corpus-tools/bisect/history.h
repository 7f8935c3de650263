/* history.h - a graph of commits, and the lines through it that are bisected. Runs no git. */
#pragma once

#include <glib.h>

#include "proto/base/each.h"

typedef struct cg_node {
    char *hash;
    GPtrArray *parents; /* empty at the edge of the graph */
    GPtrArray *reverted_by;
    /* The oldest commit from which first parents lead here with no change to the tools. Only such
     * commits are built. */
    struct cg_node *built_as;
    gpointer data; /* the caller's */
} cg_node_t;

typedef struct cg_graph cg_graph_t;

cg_graph_t *cg_graph_new(void);
void cg_graph_free(cg_graph_t *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_graph_t, cg_graph_free)

/* Add parents before their children. One that is never added lies at the edge. */
cg_node_t *cg_graph_add(cg_graph_t *graph, const char *hash, const char *const *parents,
                        gboolean changes_tools);
cg_node_t *cg_graph_find(const cg_graph_t *graph, const char *hash); /* or NULL */

/* The commit whose hash begins with PREFIX, or NULL. */
cg_node_t *cg_graph_find_prefix(const cg_graph_t *graph, const char *prefix);

typedef struct cg_line cg_line_t;

typedef struct {
    cg_node_t *commit;
    cg_node_t *previous; /* its parent along the line */
    guint reach;         /* the commits that could be to blame up to here, merged ones too */
    cg_line_t *branch;   /* see cg_line_branch() */
} cg_step_t;

/* The commits from an old one to a new one that change the tools, along first parents. */
struct cg_line {
    GArray *steps;       /* of cg_step_t; the first is the old commit */
    GHashTable *arrival; /* by node, the step that brings it in; never the first */
    GHashTable *places;  /* by BUILT_AS, its step plus one */
};

static inline cg_step_t *cg_step(const cg_line_t *line, int step)
{
    return &g_array_index(line->steps, cg_step_t, step);
}

static inline int cg_last_step(const cg_line_t *line)
{
    return (int)line->steps->len - 1;
}

/* NULL unless OLD is an ancestor of NEW, or NEW itself. The graph owns it. */
cg_line_t *cg_graph_line(cg_graph_t *graph, cg_node_t *old, cg_node_t *new);

/* The line from where a merged branch forked to its merge, which is STEP; NULL if STEP merges
 * nothing. */
cg_line_t *cg_line_branch(const cg_line_t *line, int step);
