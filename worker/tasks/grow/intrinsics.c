#include "worker/tasks/grow/intrinsics.h"

enum {
    PROBED_AT_ONCE = 24,
    CALL_MODULES_MAX = 64,
    TRIED_AT_ONCE = 24
};

static gboolean list_intrinsics(cg_grower_t *grower, GError **error)
{
    cg_backend_lore_t *lore = grower->lore;
    g_autoptr(GBytes) listing = NULL;
    if (!cg_order(grower, (cg_grow_request_t){.kind = CG_GROW_LIST}, NULL, &listing, error))
        return FALSE;
    g_autofree char *text = listing ? cg_span_dup(cg_span_of_bytes(listing)) : g_strdup("");
    /* A backend that has no row in the table of backends goes by its name. */
    g_autofree char *by_name = g_strdup_printf("llvm.%s.*", grower->backend->name);
    const char *own =
        grower->backend->owns[CG_INTRINSICS] ? grower->backend->owns[CG_INTRINSICS] : by_name;
    lore->common_intrinsics = g_ptr_array_new();
    lore->own_intrinsics = g_ptr_array_new();
    char *rest = text;
    for (char *name; (name = strsep(&rest, "\n")) && *name;) {
        if (*name != '+') {
            guint place = cg_below(grower, lore->common_intrinsics->len + 1);
            g_ptr_array_insert(lore->common_intrinsics, (gint)place, (char *)g_intern_string(name));
        } else if (cg_span_in(cg_span_of(name + 1), own)) {
            g_ptr_array_add(lore->own_intrinsics, (char *)g_intern_string(name + 1));
        }
    }
    return TRUE;
}

gboolean cg_knows_few_intrinsics(const cg_grower_t *grower)
{
    const cg_backend_lore_t *lore = grower->lore;
    return !lore->common_intrinsics || lore->next_intrinsic < lore->common_intrinsics->len;
}

/* The shared ones are taken in turn, again and again, each time with other types. */
static GPtrArray *choose_names(cg_grower_t *grower, gboolean takes_own)
{
    cg_backend_lore_t *lore = grower->lore;
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const GPtrArray *names = takes_own ? lore->own_intrinsics : lore->common_intrinsics;
    while (names->len && parts->len < PROBED_AT_ONCE) {
        const char *name = takes_own ? cg_one_of(grower, names)
                                     : names->pdata[lore->next_intrinsic++ % names->len];
        g_ptr_array_add(parts, g_bytes_new_static(name, strlen(name)));
    }
    return parts;
}

/* LLVM may crash on the types that are tried for one of NAMES, which is then left out. */
static gboolean order_calls(cg_grower_t *grower, GPtrArray *names, GBytes **calls, GError **error)
{
    cg_grow_request_t order = {.kind = CG_GROW_CALL};
    if (!cg_order(grower, order, names, calls, error))
        return FALSE;
    if (*calls)
        return TRUE;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_set_size(one, 1);
    for (guint i = names->len; i-- > 0;) {
        g_autoptr(GBytes) call = NULL;
        one->pdata[0] = names->pdata[i];
        if (!cg_order(grower, order, one, &call, error))
            return FALSE;
        if (!call)
            g_ptr_array_remove_index(names, i);
    }
    return cg_order(grower, order, names, calls, error);
}

gboolean cg_try_intrinsics(cg_grower_t *grower, const cg_variation_t *variation, GError **error)
{
    cg_backend_lore_t *lore = grower->lore;
    if (!lore->common_intrinsics && !list_intrinsics(grower, error))
        return FALSE;
    gboolean takes_own =
        lore->own_intrinsics->len && cg_percent(grower, cg_knows_few_intrinsics(grower) ? 10 : 60);
    g_autoptr(GPtrArray) names = choose_names(grower, takes_own);
    g_autoptr(GBytes) calls = NULL;
    if (!order_calls(grower, names, &calls, error))
        return FALSE;
    g_autoptr(cg_batch_t) probe = calls ? cg_batch_new(grower, calls, NULL) : NULL;
    g_autoptr(GBytes) passing = NULL;
    if (probe)
        probe->is_for_one_subtarget = takes_own;
    if (probe && !cg_probe_batch(grower, probe, variation, &passing, error))
        return FALSE;
    if (!passing)
        return TRUE;
    if (!takes_own && lore->calls->len == CALL_MODULES_MAX)
        g_ptr_array_remove_index(lore->calls, 0);
    if (!takes_own)
        g_ptr_array_add(lore->calls, g_bytes_ref(passing));

    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, passing);
    g_autoptr(cg_batch_t) batch = NULL;
    cg_grow_request_t order = {CG_GROW_MAKE, TRIED_AT_ONCE, .call_parts = 1, .has_own_calls = TRUE};
    if (!cg_batch_make(grower, order, parts, NULL, &batch, error))
        return FALSE;
    if (batch)
        batch->is_for_one_subtarget = takes_own;
    return !batch || cg_try_batch(grower, batch, variation, error);
}
