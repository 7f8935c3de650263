/* check.c - the task of checking one job that seems to have broken since the baseline. */
#include "worker/lib/experiments/regression.h"
#include "worker/tasks/job.h"
#include "worker/tasks/module.h"
#include "worker/tasks/tasks.h"

/* Leaves SIDE empty if CONFIG's build is not in the sweep. Its module is borrowed from *JOBS. */
static gboolean load_side(cg_slot_t *slot, const cg_entry_t *entry, GBytes *bytes,
                          const cg_config_t *config, cg_module_jobs_t **jobs,
                          cg_regression_side_t *side, GError **error)
{
    side->executor = cg_slot_executor(slot, config->build);
    if (!side->executor)
        return TRUE;
    *jobs = cg_module_jobs_new(slot, entry, config->build, bytes);
    return cg_module_jobs_input(*jobs, config, &side->module, error);
}

/* The answer has no details if the module has changed, or a tool was killed. */
gboolean cg_task_check(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                       GError **error)
{
    const cg_entry_t *entry = g_array_index(task->items, cg_item_t, 0).entry;
    g_autoptr(cg_check_task_t) wanted = cg_record_read(&cg_check_task_record, task->details, error);
    g_autoptr(GBytes) bytes = NULL;
    if (!wanted || !cg_module_read(slot, entry, 0, answer, &bytes, error))
        return FALSE;
    if (!bytes)
        return TRUE;
    g_autoptr(cg_module_jobs_t) before = NULL;
    g_autoptr(cg_module_jobs_t) after = NULL;
    cg_regression_t regression = {wanted, .limits = slot->rank->plan.limits};
    if (!load_side(slot, entry, bytes, &wanted->before, &before, &regression.before, error) ||
        !load_side(slot, entry, bytes, &wanted->after, &after, &regression.after, error))
        return FALSE;
    /* What was left out is what may have broken, so both builds get the baseline's text. */
    if (wanted->is_narrowed && regression.before.module)
        regression.after.module = regression.before.module;

    G_GNUC_UNUSED g_auto(cg_descriptor_t) token =
        slot->rank->memory.tokens && cg_outcome_is_limit(wanted->outcome)
            ? cg_memory_take_token(slot->rank->memory)
            : -1;
    g_autoptr(cg_check_t) check = cg_record_new(&cg_check_record);
    if (!cg_regression_check(&regression, check, error) || !cg_slot_check_builds(slot, error))
        return FALSE;
    if (check->outcome != CG_SKIPPED)
        answer->details = cg_record_to_json(&cg_check_record, check);
    return TRUE;
}
