#include "worker/lib/ir/edits.h"

#include "proto/base/each.h"

typedef struct {
    cg_span_t old;
    char *text;
} edit_t;

struct cg_edits {
    cg_span_t text;
    GArray *list;
};

cg_edits_t *cg_edits_new(cg_span_t text)
{
    cg_edits_t *edits = g_new(cg_edits_t, 1);
    *edits = (cg_edits_t){text, g_array_new(FALSE, FALSE, sizeof(edit_t))};
    return edits;
}

void cg_edits_free(cg_edits_t *edits)
{
    for (guint i = 0; i < edits->list->len; i++)
        g_free(g_array_index(edits->list, edit_t, i).text);
    g_array_unref(edits->list);
    g_free(edits);
}

void cg_edits_replace(cg_edits_t *edits, cg_span_t old, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_array_append_vals(edits->list, &(edit_t){old, g_strdup_vprintf(format, arguments)}, 1);
    va_end(arguments);
}

void cg_edits_insert(cg_edits_t *edits, const char *at, const char *text)
{
    g_array_append_vals(edits->list, &(edit_t){{at, at}, g_strdup(text)}, 1);
}

void cg_edits_remove(cg_edits_t *edits, cg_span_t old)
{
    g_array_append_vals(edits->list, &(edit_t){old, g_strdup("")}, 1);
}

gboolean cg_edits_any(const cg_edits_t *edits)
{
    return edits->list->len > 0;
}

static int by_place(gconstpointer a, gconstpointer b)
{
    const char *one = ((const edit_t *)a)->old.start;
    const char *other = ((const edit_t *)b)->old.start;
    return (one > other) - (one < other);
}

GString *cg_edits_apply(cg_edits_t *edits)
{
    g_array_sort(edits->list, by_place); /* stable */
    GString *out = g_string_sized_new(cg_span_length(edits->text));
    const char *copied = edits->text.start;
    CG_EACH (const edit_t, edit, edits->list) {
        if (edit->old.start < copied)
            continue;
        g_string_append_len(out, copied, edit->old.start - copied);
        g_string_append(out, edit->text);
        copied = edit->old.end;
    }
    return g_string_append_len(out, copied, edits->text.end - copied);
}
