#include "corpus-tools/commands/diff_replays.h"

#include "coordinator/lib/planning/planning.h"
#include "corpus-tools/experiments/pool.h"
#include "proto/base/error.h"

enum {
    THREADS_MAX = 8, /* login nodes are shared */
    WORTH_A_NOTE = 10,
    ROUNDS_MAX = 4 /* two are enough, unless a running sweep keeps replacing reproducers */
};

/* Runs the replays that END lacks, and adds their number to *DONE. */
static gboolean run_replays(const cg_query_t *query, const cg_diff_end_t *end,
                            const cg_diff_end_t *other, gboolean all, guint *done, GError **error)
{
    if (!end->toolchain.build)
        return TRUE;
    g_autoptr(GArray) requests = cg_plan_comparison(query->catalog, &end->side, &other->side, all);
    if (requests->len >= WORTH_A_NOTE)
        cg_note("replaying %u reproducers on LLVM %s", requests->len,
                cg_toolchain_label(&end->toolchain));
    *done += requests->len;
    g_autoptr(GArray) toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    g_array_append_val(toolchains, end->toolchain);
    cg_pool_t pool = {query->store, toolchains,
                      .threads = MIN(g_get_num_processors(), THREADS_MAX)};
    return cg_pool_run(&pool, requests, error);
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
        done = 0;
        if (!run_replays(query, from, to, all, &done, error) ||
            (from->side.build != to->side.build &&
             !run_replays(query, to, from, all, &done, error)) ||
            (done && !cg_query_load(query, query->catalog->sweep->number, CG_CATALOG_GRIDS, error)))
            return FALSE;
    }
    return TRUE;
}
