#include "corpus-tools/commands/diff_replays.h"

#include "coordinator/lib/planning/closing.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/experiments/examine.h"

enum {
    THREADS_MAX = 8, /* login nodes are shared */
    WORTH_A_NOTE = 10,
    ROUNDS_MAX = 4 /* two are enough, unless a running sweep keeps replacing reproducers */
};

struct task {
    const cg_chore_t *chore;
    const cg_toolchain_t *toolchain;
    cg_finding_t *finding;
    json_t *result;
    GError *error;
};

static void work(gpointer data, gpointer finished)
{
    struct task *task = data;
    cg_executor_t *executor = cg_executor_new(task->toolchain);
    task->result = cg_replay(executor, task->finding, &task->error);
    cg_executor_free(executor);
    g_async_queue_push(finished, task);
}

/* Waits for one task. *PROBLEM keeps the first error. */
static void collect(cg_store_t *store, GAsyncQueue *finished, GError **problem)
{
    g_autofree struct task *task = g_async_queue_pop(finished);
    if (!*problem && task->result)
        cg_closing_store_result(store, task->chore, task->result, problem);
    if (!*problem)
        *problem = g_steal_pointer(&task->error);
    g_clear_error(&task->error);
    json_decref(task->result);
    cg_finding_free(task->finding);
}

static GPtrArray *chores_for(const GArray *chores, const cg_toolchain_t *toolchain)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < chores->len; i++) {
        if (g_array_index(chores, cg_chore_t, i).build == toolchain->build)
            g_ptr_array_add(chosen, &g_array_index(chores, cg_chore_t, i));
    }
    return chosen;
}

/* Does those of CHORES that are meant for TOOLCHAIN, and adds their number to *DONE. */
static gboolean run_replays(cg_store_t *store, const GArray *chores,
                            const cg_toolchain_t *toolchain, guint *done, GError **error)
{
    g_autoptr(GPtrArray) chosen = chores_for(chores, toolchain);
    if (!chosen->len)
        return TRUE;
    if (chosen->len >= WORTH_A_NOTE)
        cg_note("replaying %u reproducers on LLVM %s", chosen->len, cg_toolchain_label(toolchain));
    guint threads = MIN(g_get_num_processors(), THREADS_MAX);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    GError *problem = NULL;
    GThreadPool *pool = g_thread_pool_new(work, finished, (int)threads, FALSE, NULL);
    guint running = 0;
    for (guint i = 0; i < chosen->len && !problem; i++) {
        const cg_chore_t *chore = chosen->pdata[i];
        cg_finding_t *finding = cg_store_finding(store, chore->finding, &problem);
        if (!finding)
            break;
        struct task *task = g_new(struct task, 1);
        *task = (struct task){chore, toolchain, finding, NULL, NULL};
        g_thread_pool_push(pool, task, NULL);
        if (++running > threads) {
            collect(store, finished, &problem);
            running--;
        }
    }
    for (; running; running--)
        collect(store, finished, &problem);
    g_thread_pool_free(pool, FALSE, TRUE);
    *done += chosen->len;
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

cg_diff_end_t cg_diff_end_of(const cg_query_t *query, cg_side_t side, GError **why_not)
{
    const cg_toolchain_t *toolchain = cg_query_toolchain(query, side.build, why_not);
    return (cg_diff_end_t){side, toolchain ? *toolchain : (cg_toolchain_t){0}};
}

gboolean cg_replay_missing(cg_query_t *query, const cg_diff_end_t *from, const cg_diff_end_t *to,
                           gboolean all, GError **error)
{
    for (guint round = 0, done = 1; round < ROUNDS_MAX && done; round++) {
        g_autoptr(GArray) chores = cg_changes_chores(query->catalog, &from->side, &to->side, all);
        done = 0;
        if (!run_replays(query->store, chores, &from->toolchain, &done, error) ||
            (from->side.build != to->side.build &&
             !run_replays(query->store, chores, &to->toolchain, &done, error)) ||
            (done && !cg_query_load(query, query->catalog->sweep->number, CG_CATALOG_GRIDS, error)))
            return FALSE;
    }
    return TRUE;
}
