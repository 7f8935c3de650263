#include "worker/tasks/grow/grow.h"

#include "worker/tasks/grow/intrinsics.h"
#include "worker/tasks/grow/variation.h"

enum {
    FUNCTIONS_IN_BATCH = 32,
    FUNCTIONS_IN_CUT = 8,
    PARENTS_OF_BATCH = 8,
    CALL_MODULES_OF_BATCH = 2,
    VARIATIONS = 4, /* the first is of the matrix */
    COMPILES_OF_BATCH = 3
};

/* The task's parents, each with one or a few small functions. */
typedef struct {
    GPtrArray *texts; /* of GBytes */
    GArray *numbers;  /* of guint32, as in cg_proposal_t */
} parents_t;

static void free_lore(gpointer data)
{
    cg_backend_lore_t *lore = data;
    GPtrArray *lists[] = {lore->calls, lore->cpus, lore->features, lore->common_intrinsics,
                          lore->own_intrinsics};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    g_free(lore);
}

static cg_backend_lore_t *recall(const cg_grower_t *grower)
{
    g_autofree char *key =
        g_strconcat("grow ", grower->toolchain->build, grower->backend->name, NULL);
    cg_backend_lore_t *lore = g_datalist_get_data(&grower->slot->task_memory, key);
    if (!lore) {
        lore = g_new0(cg_backend_lore_t, 1);
        lore->calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_datalist_set_data_full(&grower->slot->task_memory, key, lore, free_lore);
    }
    return lore;
}

static gboolean has_time(const cg_grower_t *grower)
{
    return g_get_monotonic_time() < grower->deadline;
}

/* A module that was not grown is cut down first. The sweep has compiled it under the matrix, so the
 * cut is tried under a VARIATION only. */
static gboolean add_parent(cg_grower_t *grower, parents_t *parents, const cg_entry_t *entry,
                           guint32 number, const cg_variation_t *variation, GError **error)
{
    g_autoptr(GBytes) text = cg_corpus_read(grower->slot->corpus, entry, NULL);
    if (text && !cg_is_grown_name(entry->name)) {
        g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_ptr_array_add(whole, g_steal_pointer(&text));
        g_autoptr(cg_batch_t) cut = NULL;
        if (!cg_batch_make(grower, (cg_grow_request_t){CG_GROW_CUT, .count = FUNCTIONS_IN_CUT},
                           whole, &number, &cut, error) ||
            (cut && variation->is_one_off && cg_percent(grower, 25) &&
             !cg_try_batch(grower, cut, variation, error)))
            return FALSE;
        text = cut && cut->members->len ? g_bytes_ref(cut->module->bytes) : NULL;
    }
    if (text) {
        g_ptr_array_add(parents->texts, g_steal_pointer(&text));
        g_array_append_val(parents->numbers, number);
    }
    return TRUE;
}

static gboolean try_new_batch(cg_grower_t *grower, const parents_t *parents,
                              const cg_variation_t *variations, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    guint32 numbers[PARENTS_OF_BATCH + CALL_MODULES_OF_BATCH] = {0};
    while (parts->len < MIN(parents->texts->len, PARENTS_OF_BATCH)) {
        guint place = cg_below(grower, parents->texts->len);
        numbers[parts->len] = g_array_index(parents->numbers, guint32, place);
        g_ptr_array_add(parts, parents->texts->pdata[place]);
    }
    cg_grow_request_t order = {CG_GROW_MAKE, .count = FUNCTIONS_IN_BATCH};
    for (; order.call_parts < MIN(grower->lore->calls->len, CALL_MODULES_OF_BATCH);
         order.call_parts++)
        g_ptr_array_add(parts, cg_one_of(grower, grower->lore->calls));
    g_autoptr(cg_batch_t) batch = NULL;
    if (!cg_batch_make(grower, order, parts, numbers, &batch, error))
        return FALSE;
    guint first = cg_below(grower, VARIATIONS);
    for (guint i = 0; batch && i < COMPILES_OF_BATCH && (!i || has_time(grower)); i++) {
        const cg_variation_t *variation = &variations[(first + i) % VARIATIONS];
        if (!cg_try_batch(grower, batch, variation, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean grow(cg_grower_t *grower, const GArray *items, GError **error)
{
    cg_variation_t variations[VARIATIONS];
    for (guint i = 0; i < VARIATIONS; i++) {
        if (!cg_choose_variation(grower, i > 0, &variations[i], error))
            return FALSE;
    }
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    parents_t parents = {texts, numbers};
    for (guint i = 0; i < items->len; i++) {
        if (!add_parent(grower, &parents, g_array_index(items, cg_item_t, i).entry, i + 1,
                        &variations[VARIATIONS - 1], error))
            return FALSE;
    }
    do {
        const cg_variation_t *any = &variations[cg_below(grower, VARIATIONS)];
        if (!try_new_batch(grower, &parents, variations, error) ||
            (has_time(grower) && cg_percent(grower, cg_knows_few_intrinsics(grower) ? 50 : 15) &&
             !cg_try_intrinsics(grower, any, error)))
            return FALSE;
    } while (has_time(grower));
    return TRUE;
}

gboolean cg_task_grow(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                      GError **error)
{
    g_autoptr(cg_grow_task_t) details = cg_record_read(&cg_grow_task_record, task->details, error);
    if (!details)
        return FALSE;
    const cg_config_t *first = g_hash_table_lookup(
        slot->rank->configs, GUINT_TO_POINTER(g_array_index(details->configs, guint32, 0)));
    const guint32 seeds[] = {(guint32)details->seed, (guint32)(details->seed >> 32)};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
    g_autofree guint8 *reached = details->reached ? cg_reach_decode(details->reached) : NULL;
    g_autoptr(cg_grow_result_t) harvest = cg_record_new(&cg_grow_result_record);
    cg_grower_t grower = {.slot = slot,
                          .toolchain = cg_executor_toolchain(cg_slot_executor(slot, first->build)),
                          .backend = cg_backend(first->triple),
                          .task = details,
                          .reached = reached,
                          .random = random,
                          .deadline = g_get_monotonic_time() + (gint64)details->ms * 1000,
                          .harvest = harvest};
    grower.lore = recall(&grower);
    g_autoptr(GHashTable) met = grower.met =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    gboolean is_done = grow(&grower, task->items, error);
    answer->details = cg_record_to_json(&cg_grow_result_record, harvest);
    return is_done;
}
