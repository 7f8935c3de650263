#include "corpus-tools/experiments/executors.h"

#include <signal.h>

struct cg_executors {
    GHashTable *by_build;
};

cg_executors_t *cg_executors_new(const cg_catalog_t *catalog)
{
    cg_executors_t *executors = g_new(cg_executors_t, 1);
    executors->by_build =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)cg_executor_free);
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (cg_toolchain_check(toolchain, NULL))
            g_hash_table_insert(executors->by_build, (char *)toolchain->build,
                                cg_executor_new(toolchain));
    }
    return executors;
}

void cg_executors_free(cg_executors_t *executors)
{
    g_hash_table_unref(executors->by_build);
    g_free(executors);
}

cg_executor_t *cg_executors_get(const cg_executors_t *executors, const char *build)
{
    return g_hash_table_lookup(executors->by_build, build);
}

static volatile int is_interrupted;

static void on_signal(G_GNUC_UNUSED int number)
{
    is_interrupted = TRUE;
    cg_executor_stop_all();
}

void cg_executors_stop_on_signals(cg_store_t *store)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    cg_store_set_interrupt(store, &is_interrupted);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        /* nohup has its reasons for ignoring one. */
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}
