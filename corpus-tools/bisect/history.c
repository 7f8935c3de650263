#include "corpus-tools/bisect/history.h"

#include "proto/base/record.h"

enum {
    PREFIX_MIN = 7
};

struct cg_graph {
    GHashTable *nodes;     /* by hash */
    GHashTable *by_prefix; /* arrays of nodes, by their first PREFIX_MIN digits */
    GHashTable *lines;     /* by "OLD..NEW" */
};

static void free_node(gpointer data)
{
    cg_node_t *node = data;
    g_ptr_array_unref(node->parents);
    g_ptr_array_unref(node->reverted_by);
    g_free(node->hash);
    g_free(node);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as merges nest
static void free_line(gpointer data)
{
    cg_line_t *line = data;
    if (!line)
        return;
    CG_EACH (const cg_step_t, step, line->steps)
        free_line(step->branch);
    g_array_unref(line->steps);
    g_hash_table_unref(line->arrival);
    g_hash_table_unref(line->places);
    g_free(line);
}

cg_graph_t *cg_graph_new(void)
{
    cg_graph_t *graph = g_new(cg_graph_t, 1);
    *graph = (cg_graph_t){
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_node),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_line)};
    return graph;
}

void cg_graph_free(cg_graph_t *graph)
{
    g_hash_table_unref(graph->lines);
    g_hash_table_unref(graph->by_prefix);
    g_hash_table_unref(graph->nodes);
    g_free(graph);
}

cg_node_t *cg_graph_find(const cg_graph_t *graph, const char *hash)
{
    return g_hash_table_lookup(graph->nodes, hash);
}

cg_node_t *cg_graph_find_prefix(const cg_graph_t *graph, const char *prefix)
{
    g_autofree char *start = g_strndup(prefix, PREFIX_MIN);
    const GPtrArray *alike = g_hash_table_lookup(graph->by_prefix, start);
    for (guint i = 0; alike && i < alike->len; i++) {
        if (g_str_has_prefix(((cg_node_t *)alike->pdata[i])->hash, prefix))
            return alike->pdata[i];
    }
    return NULL;
}

static cg_node_t *node_called(cg_graph_t *graph, const char *hash)
{
    cg_node_t *node = cg_graph_find(graph, hash);
    if (node)
        return node;
    node = g_new(cg_node_t, 1);
    *node = (cg_node_t){g_strdup(hash), g_ptr_array_new(), g_ptr_array_new(), node, NULL};
    g_hash_table_insert(graph->nodes, node->hash, node);
    g_autofree char *prefix = g_strndup(hash, PREFIX_MIN);
    if (!g_hash_table_contains(graph->by_prefix, prefix))
        g_hash_table_insert(graph->by_prefix, g_strdup(prefix), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(graph->by_prefix, prefix), node);
    return node;
}

cg_node_t *cg_graph_add(cg_graph_t *graph, const char *hash, const char *const *parents,
                        gboolean changes_tools)
{
    cg_node_t *node = node_called(graph, hash);
    for (; *parents; parents++)
        g_ptr_array_add(node->parents, node_called(graph, *parents));
    if (node->parents->len && !changes_tools)
        node->built_as = ((cg_node_t *)node->parents->pdata[0])->built_as;
    return node;
}

/* The set of NODE and its ancestors. */
static GHashTable *ancestors_of(cg_node_t *node)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    for (GSList *waiting = g_slist_prepend(NULL, node); waiting;) {
        node = waiting->data;
        waiting = g_slist_delete_link(waiting, waiting);
        for (guint i = g_hash_table_add(found, node) ? 0 : G_MAXUINT; i < node->parents->len; i++)
            waiting = g_slist_prepend(waiting, node->parents->pdata[i]);
    }
    return found;
}

/* Moves NODE and its ancestors from LEFT to the last step of LINE. Returns how many of them could
 * be to blame. */
static guint bring_in(cg_line_t *line, cg_node_t *node, GHashTable *left)
{
    guint count = 0;
    for (GSList *waiting = g_slist_prepend(NULL, node); waiting;) {
        node = waiting->data;
        waiting = g_slist_delete_link(waiting, waiting);
        if (!g_hash_table_remove(left, node))
            continue;
        if (cg_last_step(line))
            g_hash_table_insert(line->arrival, node, GINT_TO_POINTER(cg_last_step(line)));
        count += node->built_as == node;
        CG_EACH_POINTER (cg_node_t, parent, node->parents)
            waiting = g_slist_prepend(waiting, parent);
    }
    return count;
}

/* PATH leads from the old commit to the new. LEFT has the commits in between, merged ones too. It
 * may also have those up to the old one, which the first step takes. */
static cg_line_t *line_along(const GSList *path, GHashTable *left)
{
    cg_line_t *line = g_new(cg_line_t, 1);
    *line =
        (cg_line_t){CG_ROWS(cg_step_t), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    guint reach = 0;
    for (cg_node_t *previous = NULL; path; previous = path->data, path = path->next) {
        cg_node_t *node = path->data;
        if (previous && node->built_as == previous->built_as) {
            /* What it merges has changed nothing, so none of that is to blame. */
            g_autoptr(GHashTable) unblamed = g_hash_table_new(NULL, NULL);
            bring_in(&(cg_line_t){line->steps, unblamed, NULL}, node, left);
            continue;
        }
        cg_step_t *step = CG_ADD_ROW(line->steps, cg_step_t, node, .previous = previous);
        guint brought = bring_in(line, node, left);
        step->reach = reach += previous ? MAX(brought, 1) : 0;
        g_hash_table_insert(line->places, node->built_as, GUINT_TO_POINTER(line->steps->len));
    }
    return line;
}

/* From OLD to NEW, by first parents wherever those lead there; or NULL. */
static GSList *path_between(const cg_node_t *old, cg_node_t *new)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GSList *path = g_slist_prepend(NULL, new);
    while (path && path->data != old) {
        const GPtrArray *parents = ((cg_node_t *)path->data)->parents;
        guint i = 0;
        while (i < parents->len && !g_hash_table_add(seen, parents->pdata[i]))
            i++;
        path = i < parents->len ? g_slist_prepend(path, parents->pdata[i])
                                : g_slist_delete_link(path, path);
    }
    return path;
}

cg_line_t *cg_graph_line(cg_graph_t *graph, cg_node_t *old, cg_node_t *new)
{
    g_autofree char *name = g_strconcat(old->hash, "..", new->hash, NULL);
    if (!g_hash_table_contains(graph->lines, name)) {
        g_autoptr(GSList) path = path_between(old, new);
        g_autoptr(GHashTable) left = ancestors_of(new);
        g_hash_table_insert(graph->lines, g_strdup(name), path ? line_along(path, left) : NULL);
    }
    return g_hash_table_lookup(graph->lines, name);
}

static gboolean arrives_at(const cg_line_t *line, const cg_node_t *node, int step)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(line->arrival, node)) == step;
}

cg_line_t *cg_line_branch(const cg_line_t *line, int step)
{
    cg_step_t *merge = cg_step(line, step);
    cg_node_t *node = NULL;
    CG_EACH_POINTER (cg_node_t, parent, merge->commit->parents)
        node = !node && parent != merge->previous && arrives_at(line, parent, step) ? parent : node;
    if (!node || merge->branch)
        return merge->branch;
    g_autoptr(GSList) path = g_slist_prepend(g_slist_prepend(NULL, merge->commit), node);
    while (arrives_at(line, node, step) && node->parents->len)
        path = g_slist_prepend(path, node = node->parents->pdata[0]);
    g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, line->arrival);
    while (g_hash_table_iter_next(&each, (gpointer *)&node, NULL)) {
        if (arrives_at(line, node, step))
            g_hash_table_add(merged, node);
    }
    return merge->branch = line_along(path, merged);
}
