#include "coordinator/sweep/hangs.h"

struct cg_hangs {
    cg_store_t *store;
    cg_ledger_t *ledger;
    GHashTable *finished; /* numbers of findings */
    GHashTable *watched;  /* by such a number, an array of entries with one job each */
};

static void learn(cg_hangs_t *hangs, guint32 finding)
{
    g_hash_table_add(hangs->finished, GUINT_TO_POINTER(finding));
    cg_ledger_flag(hangs->ledger, finding, CG_HINT_FINISHES);
}

cg_hangs_t *cg_hangs_new(cg_store_t *store, cg_ledger_t *ledger, GError **error)
{
    g_autoptr(GPtrArray) stored =
        store ? cg_store_records(store, CG_TABLE_FINISHED_HANGS, error) : g_ptr_array_new();
    if (!stored)
        return NULL;
    cg_hangs_t *hangs = g_new(cg_hangs_t, 1);
    *hangs =
        (cg_hangs_t){store, ledger, g_hash_table_new(NULL, NULL),
                     g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (guint i = 0; i < stored->len; i++)
        learn(hangs, ((const cg_finished_hang_t *)stored->pdata[i])->finding);
    return hangs;
}

void cg_hangs_free(cg_hangs_t *hangs)
{
    g_hash_table_unref(hangs->finished);
    g_hash_table_unref(hangs->watched);
    g_free(hangs);
}

gboolean cg_hangs_refute(cg_hangs_t *hangs, guint32 finding, GError **error)
{
    if (g_hash_table_contains(hangs->finished, GUINT_TO_POINTER(finding)))
        return TRUE;
    learn(hangs, finding);
    g_autofree char *key = g_strdup_printf("%u", finding);
    return cg_store_put(hangs->store, CG_TABLE_FINISHED_HANGS, key, &(cg_finished_hang_t){finding},
                        error);
}

gboolean cg_hangs_observe(cg_hangs_t *hangs, const cg_message_t *answer, GError **error)
{
    CG_EACH (const cg_hint_t, hint, answer->hints) {
        if ((hint->flags & CG_HINT_FINISHES) &&
            !cg_hangs_refute(hangs, cg_ledger_finding_number(hangs->ledger, hint->key), error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_hangs_refutes(const cg_hangs_t *hangs, const cg_cell_t *cell)
{
    return cell->cut_short &&
           g_hash_table_contains(hangs->finished, GUINT_TO_POINTER(cell->finding));
}

void cg_hangs_watch(cg_hangs_t *hangs, const cg_entry_t *module, const cg_cell_t *cell)
{
    if (!cell->cut_short)
        return;
    GPtrArray *jobs = g_hash_table_lookup(hangs->watched, GUINT_TO_POINTER(cell->finding));
    if (!jobs) {
        jobs = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
        g_hash_table_insert(hangs->watched, GUINT_TO_POINTER(cell->finding), jobs);
    }
    g_autoptr(GArray) config = g_array_new(FALSE, FALSE, sizeof cell->config);
    g_array_append_val(config, cell->config);
    g_ptr_array_add(jobs, cg_entry_copy(module, config));
}

guint cg_hangs_reschedule(cg_hangs_t *hangs, cg_scheduler_t *scheduler)
{
    guint count = 0;
    GHashTableIter at;
    gpointer finding;
    GPtrArray *jobs;
    for (g_hash_table_iter_init(&at, hangs->watched);
         g_hash_table_iter_next(&at, &finding, (gpointer *)&jobs);) {
        if (!g_hash_table_contains(hangs->finished, finding))
            continue;
        /* The ledger may not have known the finding before, and slots must not cut these again. */
        cg_ledger_flag(hangs->ledger, GPOINTER_TO_UINT(finding), CG_HINT_FINISHES);
        g_ptr_array_set_free_func(jobs, NULL);
        for (guint i = 0; i < jobs->len; i++)
            cg_scheduler_add(scheduler, jobs->pdata[i]);
        count += jobs->len;
        g_hash_table_iter_remove(&at);
    }
    return count;
}
