/* experiment.c - the tasks that run an experiment: on a finding, or to check a job that seems to
 * have broken since the baseline. */
#include "worker/lib/experiments/experiment.h"
#include "proto/base/error.h"
#include "worker/lib/experiments/regression.h"
#include "worker/tasks/tasks.h"

struct experiment {
    cg_slot_t *slot;
    cg_experiment_kind_t kind;
    cg_experiment_input_t input;
    void *result;
};

/* An experiment gets the full memory limit, which the node may not have for all slots at once. */
static cg_descriptor_t take_token_for(const cg_slot_t *slot, cg_outcome_t outcome)
{
    return slot->rank->memory.tokens && cg_outcome_is_limit(outcome)
               ? cg_memory_take_token(slot->rank->memory)
               : -1;
}

static void run_experiment(gpointer data)
{
    struct experiment *experiment = data;
    experiment->result =
        cg_experiment_run(experiment->kind, &experiment->input, &experiment->slot->error);
}

void cg_task_experiment(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    const cg_finding_t *finding = task->findings->pdata[0];
    g_autoptr(cg_experiment_task_t) wanted =
        cg_record_read(&cg_experiment_task_record, task->details, &slot->error);
    if (!wanted)
        return;
    cg_experiment_kind_t kind = 0;
    while (!g_str_equal(cg_experiments[kind].name, wanted->experiment)) {
        if (++kind == CG_EXPERIMENTS) {
            cg_fail(&slot->error, CG_ERROR_FORMAT, "there is no experiment '%s'",
                    wanted->experiment);
            return;
        }
    }
    /* A replay may be for the LLVM of an earlier sweep. */
    cg_executor_t *executor = cg_slot_executor(slot, wanted->toolchain.build);
    if (!executor && !cg_toolchain_check(&wanted->toolchain, NULL))
        return;
    g_autoptr(cg_executor_t) temporary = executor ? NULL : cg_executor_new(&wanted->toolchain);
    executor = executor ? executor : temporary;

    g_autoptr(cg_signature_t) signature = cg_signature_of(finding->text, NULL);
    G_GNUC_UNUSED g_auto(cg_descriptor_t) token = take_token_for(slot, signature->outcome);
    struct experiment experiment = {
        slot, kind, {executor, finding, slot->rank->targets, .seconds = wanted->seconds}, NULL};
    g_autofree char *name =
        g_strdup_printf("the experiment '%s' on %s", wanted->experiment, finding->module);
    g_autofree char *cause = cg_slot_work_on(slot, name, run_experiment, &experiment);
    if (cause)
        cg_message_add_undone(answer, 0, name, CG_REASON_SET_ASIDE, cause);
    /* If LLVM was rebuilt meanwhile, the result says nothing about this build. */
    if (experiment.result &&
        cg_toolchain_check(cg_executor_toolchain(executor), temporary ? NULL : &slot->error))
        answer->details = cg_record_to_json(cg_experiments[kind].record, experiment.result);
    cg_record_unref(experiment.result);
}

/* Returns the module from which SIDE borrows. If CONFIG's build is not in the sweep, that is NULL
 * and SIDE stays empty. */
static cg_loaded_t *load_side(cg_slot_t *slot, const cg_entry_t *entry, GBytes *bytes,
                              const cg_config_t *config, cg_regression_side_t *side)
{
    side->executor = cg_slot_executor(slot, config->build);
    cg_loaded_t *loaded = side->executor ? cg_module_new(slot, config->build, entry, bytes) : NULL;
    side->module = loaded ? cg_job_input(loaded, config) : NULL;
    return loaded;
}

/* The answer has no details if the module has changed, or a tool was killed. */
void cg_task_check(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    const cg_entry_t *entry = g_array_index(task->items, cg_item_t, 0).entry;
    g_autoptr(cg_check_task_t) wanted =
        cg_record_read(&cg_check_task_record, task->details, &slot->error);
    g_autoptr(GBytes) bytes = wanted ? cg_module_read(slot, entry, 0, answer) : NULL;
    if (!bytes)
        return;
    cg_regression_t regression = {wanted, .limits = slot->rank->plan.limits};
    G_GNUC_UNUSED g_autoptr(cg_loaded_t) before =
        load_side(slot, entry, bytes, &wanted->before, &regression.before);
    G_GNUC_UNUSED g_autoptr(cg_loaded_t) after =
        load_side(slot, entry, bytes, &wanted->after, &regression.after);
    if (slot->error)
        return;
    /* What was left out is what may have broken, so both builds get the baseline's text. */
    if (wanted->is_narrowed && regression.before.module)
        regression.after.module = regression.before.module;

    G_GNUC_UNUSED g_auto(cg_descriptor_t) token = take_token_for(slot, wanted->outcome);
    g_autoptr(cg_check_t) check = cg_record_new(&cg_check_record);
    if (cg_regression_check(&regression, check, &slot->error) && cg_slot_check_builds(slot) &&
        check->outcome != CG_SKIPPED)
        answer->details = cg_record_to_json(&cg_check_record, check);
}
