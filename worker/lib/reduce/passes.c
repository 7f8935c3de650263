#include "worker/lib/reduce/passes.h"

#include <string.h>

/* Like opt, this splits at commas and parentheses even inside "<>". */
cg_passes_t *cg_passes_parse(const char *pipeline)
{
    cg_passes_t *passes = g_new(cg_passes_t, 1);
    *passes = (cg_passes_t){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    const cg_pass_t *open = NULL;
    for (const char *at = pipeline; *at; at += *at != '\0') {
        size_t length = strcspn(at, ",()\n");
        g_autofree char *name = g_strndup(at, length);
        cg_pass_t *node = g_new(cg_pass_t, 1);
        *node = (cg_pass_t){g_intern_string(name), open};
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

static gboolean encloses(const cg_pass_t *adaptor, const cg_pass_t *node)
{
    while (node && node != adaptor)
        node = node->adaptor;
    return node == adaptor;
}

/* Closes adaptors from OPEN outward until one encloses NEXT, which may be NULL, and returns it. */
static const cg_pass_t *close_adaptors(GString *out, const cg_pass_t *open, const cg_pass_t *next)
{
    for (; !encloses(open, next); open = open->adaptor)
        g_string_append_c(out, ')');
    return open;
}

char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept)
{
    GString *out = g_string_new(NULL);
    const cg_pass_t *open = NULL;
    for (guint i = first; i < end; i++) {
        const cg_pass_t *pass = passes->leaves->pdata[i];
        if (kept && !kept[i - first])
            continue;
        const cg_pass_t *shared = close_adaptors(out, open, pass);
        g_string_append(out, out->len ? "," : "");
        gssize start = (gssize)out->len;
        for (const cg_pass_t *adaptor = pass->adaptor; adaptor != shared;
             adaptor = adaptor->adaptor)
            g_string_insert(g_string_insert_c(out, start, '('), start, adaptor->name);
        g_string_append(out, pass->name);
        open = pass->adaptor;
    }
    close_adaptors(out, open, NULL);
    return g_string_free(out, FALSE);
}
