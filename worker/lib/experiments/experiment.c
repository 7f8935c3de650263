#include "worker/lib/experiments/experiment.h"

#include <string.h>

#include "worker/lib/ir/backport.h"
#include "worker/lib/reduce/machine_pass.h"
#include "worker/lib/reduce/reduce.h"

static gboolean reduce(const cg_experiment_input_t *input, void *result, GError **error)
{
    return cg_reduce(input->executor, input->finding, input->seconds, result, error);
}

static gboolean isolate(const cg_experiment_input_t *input, void *result, GError **error)
{
    return cg_reduce_to_machine_pass(input->executor, input->finding, input->seconds, result,
                                     error);
}

const cg_experiment_t cg_experiments[CG_EXPERIMENTS] = {
    [CG_EXAMINE] = {"examine", "examinations", &cg_examination_record, .run = cg_examine},
    [CG_REPLAY] = {"replay", "replays", &cg_replay_record, .run = cg_replay, .is_per_build = TRUE},
    [CG_REDUCE] = {"reduce", "reductions", &cg_reduction_record, .run = reduce},
    [CG_DIAGNOSE] = {"diagnose", "diagnoses", &cg_diagnosis_record, .run = cg_diagnose},
    [CG_ISOLATE] = {"isolate", "machine-tests", &cg_reduction_record, .run = isolate},
};

CG_DEFINE_RECORD(cg_experiment_task, "a task", CG_FIELDS(cg_experiment_task_t, experiment, seconds),
                 CG_NESTED(cg_experiment_task_t, toolchain, &cg_toolchain_record, FALSE));

void *cg_experiment_run(cg_experiment_kind_t kind, const cg_experiment_input_t *input,
                        GError **error)
{
    void *result = cg_record_new(cg_experiments[kind].record);
    *(guint64 *)result = input->finding->weight;
    const cg_toolchain_t *toolchain = cg_executor_toolchain(input->executor);
    cg_finding_t finding = *input->finding;
    cg_experiment_input_t moved = *input;
    if (!cg_experiments[kind].is_per_build && finding.config.build != toolchain->build) {
        finding.config = cg_config_on(&finding.config, toolchain->version, finding.reproducer);
        finding.config.build = toolchain->build;
        moved.finding = &finding;
    }
    if (!cg_experiments[kind].run(&moved, result, error))
        g_clear_pointer(&result, cg_record_unref);
    return result;
}

char *cg_experiment_key(const cg_experiment_request_t *request)
{
    /* Reducing a reduced form further replaces it. */
    const char *form = request->reduced && request->kind != CG_REDUCE ? "reduced:" : "";
    return cg_experiments[request->kind].is_per_build
               ? g_strdup_printf("%s%u:%s", form, request->finding, request->build)
               : g_strdup_printf("%s%u", form, request->finding);
}

cg_reduction_t *cg_reduction_on(const cg_reduction_t *reduction, const char *version,
                                const char *text)
{
    g_autoptr(GBytes) module = g_bytes_new_static(reduction->module, strlen(reduction->module));
    cg_reduction_t *copy = cg_record_new(&cg_reduction_record);
    *copy = *reduction;
    copy->module = g_strdup(reduction->module);
    copy->text = g_strdup(text);
    copy->config = cg_config_on(&reduction->config, version, module);
    return copy;
}
