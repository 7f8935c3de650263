#include "corpus-tools/upstream/linker.h"

#include "proto/base/error.h"

enum {
    NOTE_EVERY_US = 10 * G_USEC_PER_SEC
};

struct linker {
    const cg_rerun_setup_t *setup;
    guint count;
    GMutex lock; /* of the rest */
    cg_store_t *store;
    GHashTable *earlier;
    guint done;
    gint64 noted_at;
    GError *error; /* the first */
};

static gboolean has_crash(const cg_filed_t *filed, const char *id)
{
    CG_EACH (const cg_filed_crash_t, crash, filed->crashes) {
        if (*crash->build && g_str_equal(crash->id, id))
            return TRUE;
    }
    return FALSE;
}

/* What the same module did on other builds still leads to their bugs. */
static void keep_earlier_failures(const struct linker *linker, cg_filed_t *filed)
{
    const cg_filed_t *earlier = g_hash_table_lookup(linker->earlier, filed->address);
    if (!earlier || earlier->hash != filed->hash)
        return;
    CG_EACH (const cg_filed_crash_t, crash, earlier->crashes) {
        if (!*crash->build || cg_find_build(linker->setup->toolchains, crash->build) ||
            has_crash(filed, crash->id))
            continue;
        cg_filed_crash_t copy = *crash;
        g_ptr_array_ref(copy.frames);
        g_ptr_array_ref(copy.operations);
        g_array_append_val(filed->crashes, copy);
    }
}

static gboolean store_report(struct linker *linker, cg_filed_t *filed, GError **error)
{
    linker->done++;
    if (g_get_monotonic_time() - linker->noted_at >= NOTE_EVERY_US) {
        linker->noted_at = g_get_monotonic_time();
        cg_note("%u of %u reports", linker->done, linker->count);
    }
    return cg_store_put(linker->store, CG_TABLE_UPSTREAM, filed->address, filed, error);
}

static void work(gpointer item, gpointer data)
{
    const cg_dumped_t *report = item;
    struct linker *linker = data;
    g_autoptr(GError) problem = NULL;
    if (g_atomic_pointer_get(&linker->error))
        return;
    keep_earlier_failures(linker, report->filed);
    gboolean has_run = cg_rerun_report(report, linker->setup, &problem);
    g_mutex_lock(&linker->lock);
    if (!linker->error && (!has_run || !store_report(linker, report->filed, &problem))) {
        g_atomic_pointer_set(&linker->error, g_steal_pointer(&problem));
        cg_executor_stop_all();
    }
    g_mutex_unlock(&linker->lock);
}

gboolean cg_link_reports(cg_store_t *store, const GPtrArray *reports, const cg_rerun_setup_t *setup,
                         guint threads, GError **error)
{
    g_autoptr(GHashTable) earlier = cg_store_table(store, CG_TABLE_UPSTREAM, error);
    if (!earlier)
        return FALSE;
    struct linker linker = {setup, reports->len, .store = store, .earlier = earlier,
                            .noted_at = g_get_monotonic_time()};
    g_mutex_init(&linker.lock);
    GThreadPool *pool = g_thread_pool_new(work, &linker, (gint)threads, FALSE, NULL);
    CG_EACH_POINTER (cg_dumped_t, report, reports)
        g_thread_pool_push(pool, report, NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    g_mutex_clear(&linker.lock);
    if (linker.error)
        g_propagate_error(error, linker.error);
    return !linker.error;
}
