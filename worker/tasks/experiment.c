/* experiment.c - the task of examining, replaying or reducing one finding. */
#include "worker/lib/exec/launch.h"
#include "worker/lib/experiments/examine.h"
#include "worker/lib/reduce/reduce.h"
#include "worker/tasks/tasks.h"

enum {
    REDUCE_SECONDS = 300
};

static json_t *experiment(const cg_slot_t *slot, cg_executor_t *executor, cg_chore_kind_t kind,
                          const cg_finding_t *finding, GError **error)
{
    if (kind == CG_CHORE_EXAMINE)
        return cg_examine(executor, finding, slot->rank->targets, error);
    if (kind == CG_CHORE_REPLAY)
        return cg_replay(executor, finding, error);
    return cg_reduce(executor, finding, REDUCE_SECONDS * cg_executor_toolchain(executor)->slowness,
                     error);
}

/* A chore runs at the full limit, which the node may not have for every slot. */
static gboolean needs_token(const cg_slot_t *slot, const cg_finding_t *finding)
{
    if (!slot->rank->memory.tokens)
        return FALSE;
    g_autoptr(cg_signature_t) signature = cg_signature_of(finding->text, NULL);
    return signature->outcome == CG_MEMORY || signature->outcome == CG_TIMEOUT;
}

gboolean cg_task_experiment(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                            GError **error)
{
    const cg_finding_t *finding = task->findings->pdata[0];
    cg_toolchain_t toolchain = cg_toolchain_from_json(json_object_get(task->details, "toolchain"));
    /* A replay may be for the LLVM of an earlier sweep. */
    cg_executor_t *executor = cg_slot_executor(slot, toolchain.build);
    if (!executor && !cg_toolchain_check(&toolchain, NULL))
        return TRUE;
    g_autoptr(cg_executor_t) visitor = executor ? NULL : cg_executor_new(&toolchain);
    executor = executor ? executor : visitor;

    G_GNUC_UNUSED g_auto(cg_descriptor_t) token =
        needs_token(slot, finding) ? cg_memory_take_token(slot->rank->memory) : -1;
    cg_chore_kind_t kind = (cg_chore_kind_t)cg_json_int(task->details, "kind");
    g_autoptr(json_t) result = experiment(slot, executor, kind, finding, error);
    if (!result)
        return FALSE;
    /* What a tree that was rebuilt meanwhile has shown says nothing about this build. */
    if (!cg_toolchain_check(cg_executor_toolchain(executor), visitor ? NULL : error))
        return visitor != NULL;
    answer->details = g_steal_pointer(&result);
    return TRUE;
}
