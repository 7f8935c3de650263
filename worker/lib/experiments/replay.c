#include "worker/lib/experiments/replay.h"

#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/experiment.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/tidy.h"

enum {
    STEPS_MAX = 60,
    SCALED_MS_MAX = 10000, /* a longer limit may have been meant for a slow build already */
};

static GBytes *older_form(GBytes *module, const cg_result_t *result)
{
    if (result->outcome != CG_INVALID || result->stage || cg_is_bitcode(module))
        return NULL;
    g_autofree char *text = cg_bytes_to_string(module);
    char *older = *text ? cg_backport(text, result->text) : NULL;
    return older ? g_bytes_new_take(older, strlen(older)) : NULL;
}

gboolean cg_run_on_other_build(cg_executor_t *executor, cg_job_t job, cg_result_t *result,
                               GBytes **form, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_ref(job.module);
    cg_config_t config = cg_config_on(job.config, cg_executor_toolchain(executor)->version, module);
    job.config = &config;
    for (guint steps = 0;; steps++) {
        if (!cg_executor_run(executor, &job, result, error))
            return FALSE;
        GBytes *older = steps < STEPS_MAX ? older_form(module, result) : NULL;
        if (!older)
            break;
        g_bytes_unref(module);
        job.module = module = older;
    }
    if (form)
        *form = g_steal_pointer(&module);
    return TRUE;
}

gboolean cg_tried_and_failed(const cg_result_t *result)
{
    return result->signature && result->signature->verdict != CG_VERDICT_INVALID &&
           !cg_probe_is_refusal(result->text);
}

/* --- Replaying: compiles a reproducer with stock tools, and compares that with the finding --- */

static cg_replay_result_t replay_result(const cg_signature_t *original, const cg_result_t *compiled)
{
    if (compiled->outcome == CG_OK)
        return CG_REPLAY_PASSES;
    if (!compiled->signature)
        return CG_REPLAY_UNKNOWN;
    if (cg_signature_same_failure(original, compiled->signature))
        return CG_REPLAY_SAME;
    return cg_tried_and_failed(compiled) ? CG_REPLAY_CHANGED : CG_REPLAY_UNKNOWN;
}

/* A slow build gets more time than the build that showed the failure had. */
static cg_limits_t limits_on(const cg_toolchain_t *toolchain, const cg_finding_t *finding)
{
    cg_limits_t limits = finding->limits;
    if (toolchain->build != finding->config.build)
        limits.cpu_ms = MAX(limits.cpu_ms, MIN(limits.cpu_ms, SCALED_MS_MAX) * toolchain->slowness);
    return limits;
}

/* The module with only the function that failed, if another one NOW fails first; else NULL. */
static GBytes *own_function(const cg_finding_t *finding, const cg_signature_t *original,
                            const cg_signature_t *now)
{
    if (!*original->function || !*now->function || g_str_equal(original->function, now->function) ||
        cg_is_bitcode(finding->reproducer))
        return NULL;
    g_autofree char *whole = cg_bytes_to_string(finding->reproducer);
    char *alone = cg_tidy_isolate(whole, original->function, finding->config.triple);
    return g_bytes_new_take(alone, strlen(alone));
}

gboolean cg_replay(const cg_experiment_input_t *input, void *result, GError **error)
{
    const cg_finding_t *finding = input->finding;
    cg_job_t job = {.config = &finding->config,
                    .module = finding->reproducer,
                    .limits = limits_on(cg_executor_toolchain(input->executor), finding),
                    .stock = TRUE,
                    .wants_source_lines = TRUE};
    g_autoptr(cg_signature_t) original =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    g_auto(cg_result_t) compiled = {0};
    if (!cg_run_on_other_build(input->executor, job, &compiled, NULL, error))
        return FALSE;
    cg_replay_t *replay = result;
    g_autoptr(GBytes) alone = replay_result(original, &compiled) == CG_REPLAY_CHANGED
                                  ? own_function(finding, original, compiled.signature)
                                  : NULL;
    replay->is_isolated = alone != NULL;
    job.module = alone;
    if (alone && !cg_run_on_other_build(input->executor, job, &compiled, NULL, error))
        return FALSE;
    replay->result = replay_result(original, &compiled);
    replay->knows_older_forms = TRUE;
    replay->text = g_strdup(compiled.text);
    return TRUE;
}
