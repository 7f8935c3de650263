#include "worker/tasks/grow/grow.h"

#include "worker/lib/ir/portability.h"

enum {
    PROBED_AT_ONCE = 24,
    CALL_MODULES_MAX = 64,
    TRIED_AT_ONCE = 24,
    FUNCTIONS_IN_BATCH = 32,
    FUNCTIONS_IN_CUT = 8,
    PARENTS_OF_BATCH = 8,
    CALL_MODULES_OF_BATCH = 2,
    VARIATIONS = 4, /* the first is of the matrix */
    COMPILES_OF_BATCH = 3,
};

/* --- Finding the intrinsics that a subtarget has, by compiling a plain call of each --- */

/* It needs a register's name, an attribute or an earlier pass, so a plain call is a misuse. */
static gboolean needs_context(const char *intrinsic)
{
    g_autofree char *overloaded = g_strconcat(intrinsic, ".", NULL);
    const cg_construct_rule_t *rule =
        cg_construct_of_symbol(cg_span_of(intrinsic), cg_backend("")).rule;
    rule = rule ? rule : cg_construct_of_symbol(cg_span_of(overloaded), cg_backend("")).rule;
    return rule && rule->need == CG_NEEDS_OWN_TARGET;
}

static void list_intrinsics(cg_grower_t *grower)
{
    cg_backend_cache_t *cache = grower->cache;
    g_autoptr(GBytes) listing =
        cg_grow_request(grower, (cg_grow_request_t){.kind = CG_GROW_LIST}, NULL);
    g_autofree char *text = listing ? cg_bytes_to_string(listing) : g_strdup("");
    /* A backend that has no row in the table of backends goes by its name. */
    g_autofree char *by_name = g_strdup_printf("llvm.%s.*", grower->backend->name);
    const char *own =
        grower->backend->owns[CG_INTRINSICS] ? grower->backend->owns[CG_INTRINSICS] : by_name;
    cache->common_intrinsics = g_ptr_array_new();
    cache->own_intrinsics = g_ptr_array_new();
    char *rest = text;
    for (char *name; (name = strsep(&rest, "\n")) && *name;) {
        if (*name != '+' && !needs_context(name)) {
            guint place = cg_below(grower, cache->common_intrinsics->len + 1);
            g_ptr_array_insert(cache->common_intrinsics, (gint)place,
                               (char *)g_intern_string(name));
        } else if (*name == '+' && cg_span_in(cg_span_of(name + 1), own)) {
            g_ptr_array_add(cache->own_intrinsics, (char *)g_intern_string(name + 1));
        }
    }
}

/* Whether the slot has still to probe most of the intrinsics that all targets share. */
static gboolean knows_few_intrinsics(const cg_grower_t *grower)
{
    const cg_backend_cache_t *cache = grower->cache;
    return !cache->common_intrinsics || cache->next_intrinsic < cache->common_intrinsics->len;
}

/* The shared ones are taken in turn, again and again, each time with other types. */
static GPtrArray *choose_names(cg_grower_t *grower, gboolean takes_own)
{
    cg_backend_cache_t *cache = grower->cache;
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    const GPtrArray *names = takes_own ? cache->own_intrinsics : cache->common_intrinsics;
    while (names->len && parts->len < PROBED_AT_ONCE) {
        const char *name = takes_own ? cg_one_of(grower, names)
                                     : names->pdata[cache->next_intrinsic++ % names->len];
        g_ptr_array_add(parts, g_bytes_new_static(name, strlen(name)));
    }
    return parts;
}

/* LLVM may crash on the types that are tried for one of NAMES, which is then left out. */
static cg_batch_t *make_calls(cg_grower_t *grower, GPtrArray *names)
{
    cg_grow_request_t request = {.kind = CG_GROW_CALL};
    cg_batch_t *calls = cg_batch_make(grower, request, names, NULL);
    if (calls)
        return calls;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_set_size(one, 1);
    for (guint i = names->len; i-- > 0;) {
        one->pdata[0] = names->pdata[i];
        g_autoptr(GBytes) call = cg_grow_request(grower, request, one);
        if (!call)
            g_ptr_array_remove_index(names, i);
    }
    return cg_batch_make(grower, request, names, NULL);
}

/* Probes some, and tries code around those that pass on the same subtarget. The shared ones among
 * them are then available to other batches. */
static void try_intrinsics(cg_grower_t *grower, const cg_variation_t *variation)
{
    cg_backend_cache_t *cache = grower->cache;
    if (!cache->common_intrinsics)
        list_intrinsics(grower);
    gboolean takes_own =
        cache->own_intrinsics->len && cg_percent(grower, knows_few_intrinsics(grower) ? 10 : 60);
    g_autoptr(GPtrArray) names = choose_names(grower, takes_own);
    g_autoptr(cg_batch_t) probe = make_calls(grower, names);
    if (!probe)
        return;
    probe->is_for_one_subtarget = takes_own;
    g_autoptr(GBytes) passing = cg_batch_probe(grower, probe, variation);
    if (!passing)
        return;
    if (!takes_own && cache->calls->len == CALL_MODULES_MAX)
        g_ptr_array_remove_index(cache->calls, 0);
    if (!takes_own)
        g_ptr_array_add(cache->calls, g_bytes_ref(passing));

    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, passing);
    cg_grow_request_t request = {CG_GROW_MAKE, TRIED_AT_ONCE, .call_parts = 1,
                                 .has_own_calls = TRUE};
    g_autoptr(cg_batch_t) batch = cg_batch_make(grower, request, parts, NULL);
    if (batch) {
        batch->is_for_one_subtarget = takes_own;
        cg_batch_try(grower, batch, variation);
    }
}

/* --- The task --- */

/* The task's parents, each with one or a few small functions. */
typedef struct {
    GPtrArray *texts; /* of GBytes */
    GArray *numbers;  /* of guint32, as in cg_proposal_t */
} parents_t;

static void free_cache(gpointer data)
{
    cg_backend_cache_t *cache = data;
    GPtrArray *lists[] = {cache->calls, cache->cpus, cache->features, cache->common_intrinsics,
                          cache->own_intrinsics};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_clear_pointer(&lists[i], g_ptr_array_unref);
    g_free(cache);
}

static cg_backend_cache_t *cache_of(const cg_grower_t *grower)
{
    g_autofree char *key =
        g_strconcat("grow ", grower->toolchain->build, grower->backend->name, NULL);
    cg_backend_cache_t *cache = g_datalist_get_data(&grower->slot->task_memory, key);
    if (!cache) {
        cache = g_new0(cg_backend_cache_t, 1);
        cache->calls = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_datalist_set_data_full(&grower->slot->task_memory, key, cache, free_cache);
    }
    return cache;
}

static gboolean has_time(const cg_grower_t *grower)
{
    return !grower->slot->error && g_get_monotonic_time() < grower->deadline;
}

/* A module that was not grown is cut down first. The sweep has compiled it under the matrix, so the
 * cut is tried under a VARIATION only. */
static void add_parent(cg_grower_t *grower, parents_t *parents, const cg_entry_t *entry,
                       guint32 number, const cg_variation_t *variation)
{
    g_autoptr(GBytes) text = cg_corpus_read(grower->slot->corpus, entry, NULL);
    if (text && !cg_is_grown_name(entry->name)) {
        g_autoptr(GPtrArray) whole = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        g_ptr_array_add(whole, g_steal_pointer(&text));
        cg_grow_request_t request = {CG_GROW_CUT, .count = FUNCTIONS_IN_CUT};
        g_autoptr(cg_batch_t) cut = cg_batch_make(grower, request, whole, &number);
        if (cut && variation->is_one_off && cg_percent(grower, 25))
            cg_batch_try(grower, cut, variation);
        text = cut && cut->members->len ? g_bytes_ref(cut->module->bytes) : NULL;
    }
    if (text) {
        g_ptr_array_add(parents->texts, g_steal_pointer(&text));
        g_array_append_val(parents->numbers, number);
    }
}

static void try_new_batch(cg_grower_t *grower, const parents_t *parents,
                          const cg_variation_t *variations)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    guint32 numbers[PARENTS_OF_BATCH + CALL_MODULES_OF_BATCH] = {0};
    while (parts->len < MIN(parents->texts->len, PARENTS_OF_BATCH)) {
        guint place = cg_below(grower, parents->texts->len);
        numbers[parts->len] = g_array_index(parents->numbers, guint32, place);
        g_ptr_array_add(parts, parents->texts->pdata[place]);
    }
    cg_grow_request_t request = {CG_GROW_MAKE, .count = FUNCTIONS_IN_BATCH};
    for (; request.call_parts < MIN(grower->cache->calls->len, CALL_MODULES_OF_BATCH);
         request.call_parts++)
        g_ptr_array_add(parts, cg_one_of(grower, grower->cache->calls));
    g_autoptr(cg_batch_t) batch = cg_batch_make(grower, request, parts, numbers);
    guint first = cg_below(grower, VARIATIONS);
    for (guint i = 0; batch && i < COMPILES_OF_BATCH && (!i || has_time(grower)); i++)
        cg_batch_try(grower, batch, &variations[(first + i) % VARIATIONS]);
}

static void grow(cg_grower_t *grower, const GArray *items)
{
    cg_variation_t variations[VARIATIONS];
    for (guint i = 0; i < VARIATIONS; i++)
        variations[i] = cg_choose_variation(grower, i > 0);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    parents_t parents = {texts, numbers};
    for (guint i = 0; i < items->len && !grower->slot->error; i++)
        add_parent(grower, &parents, g_array_index(items, cg_item_t, i).entry, i + 1,
                   &variations[VARIATIONS - 1]);
    do {
        const cg_variation_t *any = &variations[cg_below(grower, VARIATIONS)];
        try_new_batch(grower, &parents, variations);
        if (has_time(grower) && cg_percent(grower, knows_few_intrinsics(grower) ? 50 : 15))
            try_intrinsics(grower, any);
    } while (has_time(grower));
}

void cg_task_grow(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    g_autoptr(cg_grow_task_t) details =
        cg_record_read(&cg_grow_task_record, task->details, &slot->error);
    if (!details)
        return;
    const cg_config_t *first =
        cg_matrix_config(slot->rank, g_array_index(details->configs, guint32, 0));
    const guint32 seeds[] = {(guint32)details->seed, (guint32)(details->seed >> 32)};
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
    g_autofree guint8 *reached = details->reached ? cg_reach_decode(details->reached) : NULL;
    g_autoptr(cg_grow_result_t) result = cg_record_new(&cg_grow_result_record);
    cg_grower_t grower = {.slot = slot,
                          .toolchain = cg_executor_toolchain(cg_slot_executor(slot, first->build)),
                          .backend = cg_backend(first->triple),
                          .task = details,
                          .reached = reached,
                          .random = random,
                          .deadline = g_get_monotonic_time() + (gint64)details->ms * 1000,
                          .result = result};
    grower.cache = cache_of(&grower);
    g_autoptr(GHashTable) proposed = grower.proposed =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    grow(&grower, task->items);
    answer->details = cg_record_to_json(&cg_grow_result_record, result);
}
