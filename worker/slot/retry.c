#include "worker/slot/retry.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "worker/lib/exec/probe.h"
#include "worker/slot/crash_log.h"

enum {
    TRIES = 3,
    CAUSE_BYTES = 300
};

static gboolean compiles_empty_function(const cg_toolchain_t *toolchain, guint32 memory_mb,
                                        gboolean stock)
{
    g_auto(cg_result_t) result = {0};
    cg_limits_t limits = {CG_ENGINE_CHECK_MS, memory_mb};
    return cg_engine_try(toolchain, limits, stock, &result, NULL) && result.outcome != CG_SKIPPED;
}

static gboolean node_works(const cg_rank_state_t *rank)
{
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        if (!cg_toolchain_check(toolchain, NULL) ||
            !compiles_empty_function(toolchain, rank->memory.allowance_mb, TRUE) ||
            !compiles_empty_function(toolchain, rank->memory.allowance_mb, FALSE))
            return FALSE;
    }
    return TRUE;
}

/* The error of the last try, or NULL. */
static GError *try_again_and_again(const char *name, cg_work_t *work, gpointer data)
{
    GError *problem = NULL;
    cg_crash_log_blame(name);
    for (guint tries = 1; !work(data, &problem) && tries < TRIES &&
                          g_error_matches(problem, CG_ERROR, CG_ERROR_ENVIRONMENT);
         tries++)
        g_clear_error(&problem);
    cg_crash_log_blame(NULL);
    return problem;
}

/* A module has many jobs, so each rank names it once. */
static void tell_once(cg_rank_state_t *rank, const char *name, const char *cause)
{
    g_autofree char *notice = g_strdup_printf("set aside: %s", name);
    cg_hint_t told = {.key = cg_hash64(notice)};
    if (cg_rank_state_hint(rank, told.key).weight == told.weight)
        return;
    cg_rank_state_learn(rank, told);
    cg_note("%s: %s", notice, cause);
}

gboolean cg_slot_work_on(cg_slot_t *slot, const char *name, cg_work_t *work, gpointer data,
                         char **cause, GError **error)
{
    const char *objection = cg_crash_log_objection(name);
    g_autoptr(GError) problem = objection ? NULL : try_again_and_again(name, work, data);
    if (problem &&
        !(g_error_matches(problem, CG_ERROR, CG_ERROR_ENVIRONMENT) && node_works(slot->rank))) {
        if (cg_child_is_cancelled())
            return cg_fail(error, CG_ERROR_STOPPED, "stopped");
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    const char *why = problem ? problem->message : objection;
    if (why) {
        *cause = g_utf8_make_valid(why, (gssize)MIN(strlen(why), CAUSE_BYTES));
        tell_once(slot->rank, name, *cause);
    }
    return TRUE;
}
