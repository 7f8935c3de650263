#include "worker/tasks/grow/batch.h"

#include "proto/base/pattern.h"

static void clear_member(gpointer data)
{
    g_free(((cg_member_t *)data)->name);
}

cg_batch_t *cg_batch_new(cg_grower_t *grower, GBytes *text, const guint32 *parents)
{
    static cg_pattern_t definition = CG_PATTERN("\ndefine [^@\n]*@(g\\d+_\\d+)\\(");
    cg_batch_t *batch = g_new0(cg_batch_t, 1);
    batch->module = cg_module_new_printed(grower->slot, grower->toolchain->build, text);
    batch->members = g_array_new(FALSE, FALSE, sizeof(cg_member_t));
    g_array_set_clear_func(batch->members, clear_member);
    cg_span_t span = cg_span_of_bytes(text);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(cg_pattern_regex(&definition), span.start, (gssize)cg_span_length(span), 0,
                       0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        cg_member_t member = {g_match_info_fetch(match, 1), 0};
        guint64 part = g_ascii_strtoull(strchr(member.name, '_') + 1, NULL, 10);
        member.parent = parents && part ? parents[part - 1] : 0;
        g_array_append_val(batch->members, member);
    }
    return batch;
}

void cg_batch_free(cg_batch_t *batch)
{
    cg_module_free(batch->module);
    g_array_unref(batch->members);
    g_free(batch);
}

gboolean cg_batch_isolate(cg_grower_t *grower, const cg_batch_t *batch, guint place, GBytes **text,
                          GError **error)
{
    const char *name = cg_batch_member(batch, place)->name;
    g_autoptr(GBytes) wanted = g_bytes_new(name, strlen(name));
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, batch->module->bytes);
    g_ptr_array_add(parts, wanted);
    return cg_order(grower, (cg_grow_request_t){.kind = CG_GROW_ISOLATE}, parts, text, error);
}

guint cg_batch_find(const cg_batch_t *batch, cg_span_t name)
{
    for (guint i = 0; i < batch->members->len; i++) {
        if (cg_span_is(name, cg_batch_member(batch, i)->name))
            return i;
    }
    return G_MAXUINT;
}

gboolean cg_batch_fit(const cg_batch_t *batch, const cg_config_t *config, const gboolean *is_out,
                      GBytes **text, guint *dropped, GError **error)
{
    g_autoptr(GPtrArray) without = g_ptr_array_new();
    for (guint i = 0; i < batch->members->len; i++) {
        if (is_out[i])
            g_ptr_array_add(without, cg_batch_member(batch, i)->name);
    }
    gboolean is_empty = without->len == batch->members->len;
    g_ptr_array_add(without, NULL);
    cg_fit_t fit = {.skip = is_empty};
    if (!is_empty &&
        !cg_module_fit(batch->module, config, (const char *const *)without->pdata, &fit, error))
        return FALSE;
    *text = fit.text || fit.skip ? fit.text : g_bytes_ref(batch->module->bytes);
    *dropped = fit.dropped;
    return TRUE;
}

gboolean cg_batch_make(cg_grower_t *grower, cg_grow_request_t order, const GPtrArray *parts,
                       const guint32 *parents, cg_batch_t **batch, GError **error)
{
    g_autoptr(GBytes) text = NULL;
    if (!cg_order(grower, order, parts, &text, error))
        return FALSE;
    *batch = text ? cg_batch_new(grower, text, parents) : NULL;
    if (order.kind == CG_GROW_MAKE) {
        grower->harvest->counts.made += order.count;
        grower->harvest->counts.invalid += order.count - (*batch ? (*batch)->members->len : 0);
    }
    return TRUE;
}
