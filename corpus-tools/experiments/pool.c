#include "corpus-tools/experiments/pool.h"

#include <signal.h>

struct running {
    cg_batch_t batch;
    GError *error; /* the first */
};

static void run_item(gpointer number, gpointer data)
{
    struct running *running = data;
    GError *problem = NULL;
    if (g_atomic_pointer_get(&running->error) ||
        running->batch.run(GPOINTER_TO_UINT(number) - 1, running->batch.data, &problem))
        return;
    if (!g_atomic_pointer_compare_and_exchange(&running->error, NULL, problem))
        g_error_free(problem);
    else if (running->batch.is_fatal)
        cg_executor_stop_all();
}

gboolean cg_batch_run(cg_batch_t batch, GError **error)
{
    struct running running = {batch, NULL};
    GThreadPool *threads = g_thread_pool_new(run_item, &running, (gint)batch.threads, FALSE, NULL);
    for (guint number = 1; number <= batch.count; number++)
        g_thread_pool_push(threads, GUINT_TO_POINTER(number), NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
    if (running.error)
        g_propagate_error(error, running.error);
    return !running.error;
}

struct experiments {
    const cg_pool_t *pool;
    const GArray *requests;
};

G_LOCK_DEFINE_STATIC(store);

static gboolean run_experiment(guint index, gpointer data, GError **error)
{
    const struct experiments *all = data;
    const cg_pool_t *pool = all->pool;
    const cg_experiment_request_t *request =
        &g_array_index(all->requests, cg_experiment_request_t, index);
    const cg_toolchain_t *toolchain = cg_find_build(pool->toolchains, request->build);
    G_LOCK(store);
    g_autoptr(cg_finding_t) finding = cg_store_experiment_input(pool->store, request, error);
    G_UNLOCK(store);
    if (!finding)
        return FALSE;
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    cg_experiment_input_t input = {executor, finding,
                                   .seconds = pool->seconds *
                                              (pool->scales_seconds ? toolchain->slowness : 1)};
    void *result = cg_experiment_run(request->kind, &input, error);
    G_LOCK(store);
    /* If LLVM was rebuilt meanwhile, the result says nothing about this build. */
    gboolean is_stored = result && cg_toolchain_check(toolchain, error) &&
                         cg_store_put_result(pool->store, request, result, error);
    if (is_stored && pool->on_result)
        pool->on_result(request, result, g_timer_elapsed(timer, NULL), pool->data);
    G_UNLOCK(store);
    cg_record_unref(result);
    return is_stored;
}

gboolean cg_pool_run(const cg_pool_t *pool, const GArray *requests, GError **error)
{
    struct experiments all = {pool, requests};
    return cg_batch_run(
        (cg_batch_t){run_experiment, &all, requests->len, pool->threads, .is_fatal = TRUE}, error);
}

static volatile int is_interrupted;

static void on_signal(G_GNUC_UNUSED int number)
{
    is_interrupted = TRUE;
    cg_executor_stop_all();
}

void cg_stop_on_signals(cg_store_t *store)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    cg_store_set_interrupt(store, &is_interrupted);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        /* A signal that is ignored, as under nohup, stays ignored. */
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN)
            sigaction(signals[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}
