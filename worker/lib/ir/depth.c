#include "worker/lib/ir/depth.h"

#include <string.h>

#include "proto/base/each.h"
#include "worker/lib/ir/lexer.h"

/* A named type, metadata node or global. */
struct node {
    cg_span_t name;
    guint next, end; /* the names in its definition that are still to be followed */
    guint height;    /* the longest chain known to start here; 0 until it is visited */
};

struct graph {
    GArray *nodes;
    GArray *uses; /* of cg_span_t */
    guint brackets;
};

static void read_graph(cg_span_t text, struct graph *graph)
{
    guint depth = 0;
    struct node *open = NULL;
    for (cg_token_t token; (token = cg_lex(&text)).kind;) {
        depth += strchr("([{<", token.kind) != NULL;
        depth -= depth && strchr(")]}>", token.kind);
        graph->brackets = MAX(graph->brackets, depth);
        if (!depth && strchr("%!@", token.kind) && cg_lex_peek(text).kind == '=') {
            struct node node = {token.text, graph->uses->len, graph->uses->len, 0};
            g_array_append_val(graph->nodes, node);
            open = &g_array_index(graph->nodes, struct node, graph->nodes->len - 1);
        } else if (cg_span_is(token.text, "define")) {
            open = NULL;
        } else if (open && token.kind == *open->name.start) {
            g_array_append_val(graph->uses, token.text);
            open->end++;
        }
    }
}

/* Depth first, on a stack of its own. A name that closes a cycle is not followed again. */
static void measure(struct node *root, const GArray *uses, GHashTable *by_name)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_ptr_array_add(path, root);
    while (path->len) {
        struct node *node = path->pdata[path->len - 1];
        node->height = MAX(node->height, 1);
        if (node->next == node->end) {
            g_ptr_array_remove_index(path, path->len - 1);
            continue;
        }
        struct node *used =
            g_hash_table_lookup(by_name, &g_array_index(uses, cg_span_t, node->next));
        if (used && !used->height) {
            g_ptr_array_add(path, used);
            continue;
        }
        if (used && used->next == used->end)
            node->height = MAX(node->height, used->height + 1);
        node->next++;
    }
}

gboolean cg_ir_is_too_deep(cg_span_t text)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct node));
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(cg_span_t));
    struct graph graph = {nodes, uses, 0};
    read_graph(text, &graph);
    g_autoptr(GHashTable) by_name = g_hash_table_new(cg_span_hash, cg_span_equal);
    CG_EACH (struct node, node, nodes)
        g_hash_table_insert(by_name, &node->name, node);
    CG_EACH (struct node, node, nodes) {
        measure(node, uses, by_name);
        if (node->height > (*node->name.start == '%' ? CG_NESTING_MAX : CG_CHAIN_MAX))
            return TRUE;
    }
    return graph.brackets > CG_NESTING_MAX;
}
