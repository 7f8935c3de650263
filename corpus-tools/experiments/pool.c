#include "corpus-tools/experiments/pool.h"

#include <signal.h>

struct batch {
    const cg_pool_t *pool;
    GMutex lock;   /* of the store and ERROR; a thread holds it except while its experiment runs */
    GError *error; /* the first */
};

static gboolean run_one(struct batch *batch, const cg_experiment_request_t *request, GError **error)
{
    const cg_pool_t *pool = batch->pool;
    const cg_toolchain_t *toolchain = cg_find_build(pool->toolchains, request->build);
    g_autoptr(cg_finding_t) finding = cg_store_experiment_input(pool->store, request, error);
    if (!finding)
        return FALSE;
    g_mutex_unlock(&batch->lock);
    g_autoptr(GTimer) timer = g_timer_new();
    cg_experiment_input_t input = {cg_executor_new(toolchain), finding, pool->targets,
                                   .seconds = pool->seconds *
                                              (pool->scales_seconds ? toolchain->slowness : 1)};
    void *result = cg_experiment_run(request->kind, &input, error);
    cg_executor_free(input.executor);
    g_mutex_lock(&batch->lock);
    /* If LLVM was rebuilt meanwhile, the result says nothing about this build. */
    gboolean is_stored = result && cg_toolchain_check(toolchain, error) &&
                         cg_store_put_result(pool->store, request, result, error);
    if (is_stored && pool->on_result)
        pool->on_result(request, result, g_timer_elapsed(timer, NULL), pool->data);
    cg_record_unref(result);
    return is_stored;
}

static void work(gpointer request, gpointer data)
{
    struct batch *batch = data;
    g_autoptr(GError) problem = NULL;
    g_mutex_lock(&batch->lock);
    if (!batch->error && !run_one(batch, request, &problem) && !batch->error) {
        batch->error = g_steal_pointer(&problem);
        cg_executor_stop_all();
    }
    g_mutex_unlock(&batch->lock);
}

gboolean cg_pool_run(const cg_pool_t *pool, const GArray *requests, GError **error)
{
    struct batch batch = {.pool = pool};
    g_mutex_init(&batch.lock);
    GThreadPool *threads = g_thread_pool_new(work, &batch, (gint)pool->threads, FALSE, NULL);
    for (guint i = 0; i < requests->len; i++)
        g_thread_pool_push(threads, &g_array_index(requests, cg_experiment_request_t, i), NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
    g_mutex_clear(&batch.lock);
    if (batch.error)
        g_propagate_error(error, batch.error);
    return !batch.error;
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
