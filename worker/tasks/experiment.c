/* experiment.c - the task of running one experiment on one finding. */
#include "worker/lib/experiments/experiment.h"
#include "proto/base/error.h"
#include "worker/lib/exec/child.h"
#include "worker/slot/retry.h"
#include "worker/tasks/tasks.h"

/* An experiment gets the full memory limit, which the node may not have for all slots at once. */
static gboolean needs_token(const cg_slot_t *slot, const cg_finding_t *finding)
{
    if (!slot->rank->memory.tokens)
        return FALSE;
    g_autoptr(cg_signature_t) signature = cg_signature_of(finding->text, NULL);
    return cg_outcome_is_limit(signature->outcome);
}

struct experiment {
    cg_experiment_kind_t kind;
    cg_experiment_input_t input;
    void *result;
};

static gboolean run_experiment(gpointer data, GError **error)
{
    struct experiment *experiment = data;
    experiment->result = cg_experiment_run(experiment->kind, &experiment->input, error);
    return experiment->result != NULL;
}

gboolean cg_task_experiment(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                            GError **error)
{
    const cg_finding_t *finding = task->findings->pdata[0];
    g_autoptr(cg_experiment_task_t) wanted =
        cg_record_read(&cg_experiment_task_record, task->details, error);
    if (!wanted)
        return FALSE;
    cg_experiment_kind_t kind = 0;
    while (!g_str_equal(cg_experiments[kind].name, wanted->experiment)) {
        if (++kind == CG_EXPERIMENTS)
            return cg_fail(error, CG_ERROR_FORMAT, "there is no experiment '%s'",
                           wanted->experiment);
    }
    /* A replay may be for the LLVM of an earlier sweep. */
    cg_executor_t *executor = cg_slot_executor(slot, wanted->toolchain.build);
    if (!executor && !cg_toolchain_check(&wanted->toolchain, NULL))
        return TRUE;
    g_autoptr(cg_executor_t) temporary = executor ? NULL : cg_executor_new(&wanted->toolchain);
    executor = executor ? executor : temporary;

    G_GNUC_UNUSED g_auto(cg_descriptor_t) token =
        needs_token(slot, finding) ? cg_memory_take_token(slot->rank->memory) : -1;
    struct experiment experiment = {
        kind, {executor, finding, slot->rank->targets, wanted->seconds}, NULL};
    g_autofree char *name =
        g_strdup_printf("the experiment '%s' on %s", wanted->experiment, finding->module);
    g_autofree char *cause = NULL;
    if (!cg_slot_work_on(slot, name, run_experiment, &experiment, &cause, error))
        return FALSE;
    if (cause) {
        cg_message_add_undone(answer, 0, name, CG_REASON_SET_ASIDE, cause);
        return TRUE;
    }
    answer->details = cg_record_to_json(cg_experiments[kind].record, experiment.result);
    cg_record_unref(experiment.result);
    if (cg_toolchain_check(cg_executor_toolchain(executor), temporary ? NULL : error))
        return TRUE;
    /* LLVM was rebuilt meanwhile, so the result says nothing about this build. */
    g_clear_pointer(&answer->details, json_decref);
    return temporary != NULL;
}
