#include "worker/lib/experiments/experiment.h"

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
    if (!cg_experiments[kind].run(input, result, error))
        g_clear_pointer(&result, cg_record_unref);
    return result;
}

char *cg_experiment_key(const cg_experiment_request_t *request)
{
    /* Reducing a reduced form further replaces it. */
    const char *form = request->on_reduced && request->kind != CG_REDUCE ? "reduced:" : "";
    return cg_experiments[request->kind].is_per_build
               ? g_strdup_printf("%s%u:%s", form, request->finding, request->build)
               : g_strdup_printf("%s%u", form, request->finding);
}
