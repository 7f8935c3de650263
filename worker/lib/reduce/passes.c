#include "worker/lib/reduce/passes.h"

#include <string.h>

typedef struct node node_t;
struct node {
    char *name;
    const node_t *adaptor; /* or NULL */
};

struct cg_passes {
    GPtrArray *nodes;  /* owns passes and adaptors */
    GPtrArray *leaves; /* the passes */
};

static void free_node(gpointer data)
{
    node_t *node = data;
    g_free(node->name);
    g_free(node);
}

/* Like opt, it takes no separator inside "<>" for a parameter. */
cg_passes_t *cg_passes_parse(const char *pipeline)
{
    cg_passes_t *passes = g_new(cg_passes_t, 1);
    *passes = (cg_passes_t){g_ptr_array_new_with_free_func(free_node), g_ptr_array_new()};
    const node_t *open = NULL;
    for (const char *at = pipeline; *at; at += *at != '\0') {
        size_t length = strcspn(at, ",()\n");
        node_t *node = g_new(node_t, 1);
        *node = (node_t){g_strndup(at, length), open};
        g_ptr_array_add(passes->nodes, node);
        at += length;
        if (*at == '(')
            open = node;
        else if (length)
            g_ptr_array_add(passes->leaves, node);
        if (*at == ')' && open)
            open = open->adaptor;
    }
    return passes;
}

void cg_passes_free(cg_passes_t *passes)
{
    g_ptr_array_unref(passes->nodes);
    g_ptr_array_unref(passes->leaves);
    g_free(passes);
}

guint cg_passes_count(const cg_passes_t *passes)
{
    return passes->leaves->len;
}

const char *cg_passes_name(const cg_passes_t *passes, guint index)
{
    return ((const node_t *)passes->leaves->pdata[index])->name;
}

static gboolean encloses(const node_t *adaptor, const node_t *node)
{
    while (node && node != adaptor)
        node = node->adaptor;
    return node == adaptor;
}

/* Closes adaptors from OPEN outward until one encloses NEXT, which may be NULL, and returns it. */
static const node_t *close_adaptors(GString *out, const node_t *open, const node_t *next)
{
    for (; !encloses(open, next); open = open->adaptor)
        g_string_append_c(out, ')');
    return open;
}

char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept)
{
    GString *out = g_string_new(NULL);
    const node_t *open = NULL;
    for (guint i = first; i < end; i++) {
        const node_t *pass = passes->leaves->pdata[i];
        if (kept && !kept[i - first])
            continue;
        const node_t *shared = close_adaptors(out, open, pass);
        g_string_append(out, out->len ? "," : "");
        gssize start = (gssize)out->len;
        for (const node_t *adaptor = pass->adaptor; adaptor != shared; adaptor = adaptor->adaptor)
            g_string_insert(g_string_insert_c(out, start, '('), start, adaptor->name);
        g_string_append(out, pass->name);
        open = pass->adaptor;
    }
    close_adaptors(out, open, NULL);
    return g_string_free(out, FALSE);
}
