/* chore.c - the task of examining, replaying or reducing one finding. */
#include "worker/exec/examine.h"
#include "worker/reduce/reduce.h"
#include "worker/slot.h"

enum {
    REDUCE_SECONDS = 300
};

gboolean cg_chore(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer, GError **error)
{
    const cg_finding_t *finding = task->findings->pdata[0];
    gint64 kind = cg_json_int(task->details, "kind");
    cg_toolchain_t toolchain = cg_toolchain_from_json(json_object_get(task->details, "toolchain"));
    /* A replay may be for the LLVM of an earlier sweep. */
    cg_executor_t *executor = cg_slot_executor(slot, toolchain.build);
    if (!executor && !cg_toolchain_check(&toolchain, NULL))
        return TRUE;
    g_autoptr(cg_executor_t) visitor = executor ? NULL : cg_executor_new(&toolchain);
    executor = executor ? executor : visitor;

    g_autoptr(json_t) result = NULL;
    if (kind == CG_CHORE_EXAMINE)
        result = cg_examine(executor, finding, slot->site->targets, error);
    else if (kind == CG_CHORE_REPLAY)
        result = cg_replay(executor, finding, error);
    else
        result = cg_reduce(executor, finding, REDUCE_SECONDS, error);
    /* What a tree that was rebuilt meanwhile has shown says nothing about this build. */
    if (!result || !cg_toolchain_check(&toolchain, visitor ? NULL : error))
        return result && visitor;
    answer->details = g_steal_pointer(&result);
    return TRUE;
}
