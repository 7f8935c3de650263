/* pool.h - runs experiments on this host's cores, and stores each result as it comes. */
#pragma once

#include "coordinator/lib/store/store.h"

/* How many threads a command takes for a side task. Login nodes are shared. */
static inline guint cg_modest_threads(void)
{
    return MIN(g_get_num_processors(), 8);
}

typedef struct {
    gboolean (*run)(guint index, gpointer data, GError **error);
    gpointer data;
    guint count, threads;
    gboolean is_fatal; /* a failure also ends the jobs that are running, and all later ones */
} cg_batch_t;

/* Calls RUN for each index below COUNT, on THREADS threads, until one fails. */
gboolean cg_batch_run(cg_batch_t batch, GError **error);

typedef struct {
    cg_store_t *store;
    const GArray *toolchains; /* of cg_toolchain_t; it must have every build that is requested */
    guint threads;
    double seconds;          /* see cg_experiment_input_t */
    gboolean scales_seconds; /* SECONDS are for an optimized LLVM, and a slower one gets more */
    /* If set, it is called for each result, by one thread at a time. */
    void (*on_result)(const cg_experiment_request_t *request, const void *result, double seconds,
                      gpointer data);
    gpointer data;
} cg_pool_t;

/* Runs REQUESTS (of cg_experiment_request_t). Stops at the first error, such as a toolchain that
 * has changed. */
gboolean cg_pool_run(const cg_pool_t *pool, const GArray *requests, GError **error);

/* Makes Ctrl-C, SIGTERM and SIGHUP end all jobs and STORE's waits with CG_ERROR_STOPPED. */
void cg_stop_on_signals(cg_store_t *store);
