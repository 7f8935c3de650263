#include "worker/lib/ir/edits.h"

typedef struct {
    cg_span_t old;
    gsize offset, length; /* of the new text, in the pool */
} edit_t;

struct cg_edits {
    cg_span_t text;
    GArray *list;
    GString *pool;
};

cg_edits_t *cg_edits_new(cg_span_t text)
{
    cg_edits_t *edits = g_new(cg_edits_t, 1);
    *edits = (cg_edits_t){text, g_array_new(FALSE, FALSE, sizeof(edit_t)), g_string_new(NULL)};
    return edits;
}

void cg_edits_free(cg_edits_t *edits)
{
    g_array_unref(edits->list);
    g_string_free(edits->pool, TRUE);
    g_free(edits);
}

/* The new text is what the pool has gained since OFFSET. */
static void add(cg_edits_t *edits, cg_span_t old, gsize offset)
{
    g_array_append_vals(edits->list, &(edit_t){old, offset, edits->pool->len - offset}, 1);
}

void cg_edits_replace(cg_edits_t *edits, cg_span_t old, const char *format, ...)
{
    gsize offset = edits->pool->len;
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(edits->pool, format, arguments);
    va_end(arguments);
    add(edits, old, offset);
}

void cg_edits_insert(cg_edits_t *edits, const char *at, const char *text)
{
    gsize offset = edits->pool->len;
    g_string_append(edits->pool, text);
    add(edits, (cg_span_t){at, at}, offset);
}

void cg_edits_remove(cg_edits_t *edits, cg_span_t old)
{
    add(edits, old, edits->pool->len);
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
    GString *out = g_string_sized_new(cg_span_length(edits->text) + edits->pool->len);
    const char *copied = edits->text.start;
    for (guint i = 0; i < edits->list->len; i++) {
        const edit_t *edit = &g_array_index(edits->list, edit_t, i);
        if (edit->old.start < copied)
            continue;
        g_string_append_len(out, copied, edit->old.start - copied);
        g_string_append_len(out, edits->pool->str + edit->offset, (gssize)edit->length);
        copied = edit->old.end;
    }
    return g_string_append_len(out, copied, edits->text.end - copied);
}
