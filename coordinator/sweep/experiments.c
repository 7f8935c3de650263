#include "coordinator/sweep/experiments.h"

#include "coordinator/lib/planning/closing.h"

/* Examining a finding again is right once its reproducer has changed, but not for ever. */
enum {
    ROUNDS_MAX = 3
};

struct cg_chores {
    cg_sweep_run_t *run;
    gboolean reduce;
    GQueue waiting;        /* of cg_chore_t */
    GHashTable *under_way; /* by name */
    GHashTable *rounds;    /* how often each chore was taken since the jobs ended */
    json_t *toolchains;
};

cg_chores_t *cg_chores_new(cg_sweep_run_t *run, gboolean reduce)
{
    cg_chores_t *chores = g_new0(cg_chores_t, 1);
    chores->run = run;
    chores->reduce = reduce;
    chores->rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    chores->under_way = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return chores;
}

void cg_chores_free(cg_chores_t *chores)
{
    g_list_free_full(chores->waiting.head, g_free);
    g_hash_table_unref(chores->rounds);
    g_hash_table_unref(chores->under_way);
    json_decref(chores->toolchains);
    g_free(chores);
}

static char *name_of(const cg_chore_t *chore)
{
    return g_strdup_printf("%d %u %s", chore->kind, chore->finding, chore->build);
}

static gboolean take_round(cg_chores_t *chores, const cg_chore_t *chore)
{
    char *key = name_of(chore);
    guint rounds = GPOINTER_TO_UINT(g_hash_table_lookup(chores->rounds, key)) + 1;
    g_hash_table_insert(chores->rounds, key, GUINT_TO_POINTER(rounds));
    return rounds <= ROUNDS_MAX;
}

gboolean cg_chores_refill(cg_chores_t *chores, gboolean are_jobs_done, GError **error)
{
    const cg_sweep_run_t *run = chores->run;
    json_decref(chores->toolchains);
    chores->toolchains = cg_store_table(run->store, CG_TABLE_TOOLCHAINS, error);
    g_autoptr(GArray) wanted =
        chores->toolchains ? cg_closing_chores(run->store, run->id.sweep, chores->reduce, error)
                           : NULL;
    while (chores->waiting.length)
        g_free(g_queue_pop_head(&chores->waiting));
    for (guint i = 0; wanted && i < wanted->len; i++) {
        const cg_chore_t *chore = &g_array_index(wanted, cg_chore_t, i);
        g_autofree char *name = name_of(chore);
        if (g_hash_table_contains(chores->under_way, name))
            continue;
        if (are_jobs_done ? take_round(chores, chore) : chore->kind == CG_CHORE_EXAMINE) {
            cg_chore_t *copy = g_new(cg_chore_t, 1);
            *copy = *chore;
            g_queue_push_tail(&chores->waiting, copy);
        }
    }
    return wanted != NULL;
}

guint cg_chores_left(const cg_chores_t *chores)
{
    return chores->waiting.length + g_hash_table_size(chores->under_way);
}

static gboolean receive_result(gpointer owner, gpointer payload, cg_message_t *answer,
                               GError **error)
{
    const cg_chores_t *chores = owner;
    return !answer->details ||
           cg_closing_store_result(chores->run->store, payload, answer->details, error);
}

static void end_chore(gpointer owner, gpointer payload, gboolean is_done)
{
    cg_chores_t *chores = owner;
    g_autofree char *name = name_of(payload);
    g_hash_table_remove(chores->under_way, name);
    chores->run->tally.chores_done += is_done;
    if (is_done)
        g_free(payload);
    else
        g_queue_push_head(&chores->waiting, payload);
}

gboolean cg_chores_assign(cg_chores_t *chores, GError **error)
{
    const cg_sweep_run_t *run = chores->run;
    while (chores->waiting.length && cg_grid_has_free_slot(run->grid)) {
        const cg_chore_t *chore = g_queue_peek_head(&chores->waiting);
        cg_finding_t *finding = cg_store_finding(run->store, chore->finding, error);
        if (!finding)
            return FALSE;
        g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_CHORE, 0);
        g_ptr_array_add(task->findings, finding);
        task->details = json_pack("{si}", "kind", (int)chore->kind);
        json_object_set(task->details, "toolchain",
                        json_object_get(chores->toolchains, chore->build));
        g_hash_table_add(chores->under_way, name_of(chore));
        cg_grid_assign(
            run->grid, task, NULL,
            (cg_task_t){receive_result, end_chore, chores, g_queue_pop_head(&chores->waiting)});
    }
    return TRUE;
}
