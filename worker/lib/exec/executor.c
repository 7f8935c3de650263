#include "worker/lib/exec/executor.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/symbols.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/source.h"

enum {
    ATTEMPTS_MAX = 6,
    PIPED_STEP_MB = 16
};

/* The first of these in the text of a rejection gives its reason. */
static const struct {
    const char *words;
    cg_reason_t reason;
} rejections[] = {
    {"Unknown attribute kind", CG_REASON_TOO_NEW},
    {"Incompatible epoch", CG_REASON_TOO_NEW},
    {"can't skip to bit", CG_REASON_TRUNCATED},
    {"file too small", CG_REASON_TRUNCATED},
    {"nexpected end of file", CG_REASON_TRUNCATED},
    {"found end of file", CG_REASON_TRUNCATED},
    {"multiple of 4 bytes", CG_REASON_TRUNCATED},
    {"Invalid bitcode signature", CG_REASON_TRUNCATED},
    {"module is broken", CG_REASON_BROKEN},
    {"cannot be verified", CG_REASON_BROKEN},
    {"Broken module", CG_REASON_BROKEN},
};

/* The last stage that a runner did before another. Jobs that differ only in llc share it. */
struct stage_cache {
    const cg_stage_t *command;
    GBytes *input, *output;
};

struct cg_executor {
    cg_toolchain_t toolchain;
    GQueue runners;
    cg_recording_t recording;
    struct stage_cache stage_cache;
};

cg_executor_t *cg_executor_new(const cg_toolchain_t *toolchain)
{
    cg_executor_t *executor = g_new0(cg_executor_t, 1);
    executor->toolchain = *toolchain;
    executor->recording.file = -1;
    return executor;
}

static void clear_stage_cache(struct stage_cache *stage_cache)
{
    g_bytes_unref(stage_cache->input);
    g_bytes_unref(stage_cache->output);
}

void cg_executor_free(cg_executor_t *executor)
{
    cg_runners_clear(&executor->runners);
    clear_stage_cache(&executor->stage_cache);
    g_free(executor);
}

const cg_toolchain_t *cg_executor_toolchain(const cg_executor_t *executor)
{
    return &executor->toolchain;
}

cg_recording_t *cg_executor_recording(cg_executor_t *executor)
{
    return &executor->recording;
}

void cg_result_clear(cg_result_t *result)
{
    g_free(result->text);
    g_clear_pointer(&result->signature, cg_signature_free);
    g_bytes_unref(result->module);
    g_bytes_unref(result->assembly);
    *result = (cg_result_t){0};
}

void cg_result_read_failure(cg_result_t *result, const char *backend)
{
    g_autofree char *output = cg_symbolize(result->text);
    g_free(result->text);
    result->text = cg_ending_append(output, result->ending);
    result->signature = cg_signature_of(result->text, backend);
    result->outcome = result->signature->outcome;
}

static cg_reason_t why_invalid(const cg_executor_t *executor, const cg_result_t *result)
{
    static const char producer_prefix[] = "Producer: 'LLVM";
    const char *producer = strstr(result->text, producer_prefix);
    if (producer &&
        g_ascii_strtoull(producer + strlen(producer_prefix), NULL, 10) > executor->toolchain.major)
        return CG_REASON_TOO_NEW;
    for (size_t i = 0; i < G_N_ELEMENTS(rejections); i++) {
        if (strstr(result->text, rejections[i].words))
            return rejections[i].reason;
    }
    return result->reason ? result->reason : CG_REASON_SYNTAX;
}

static void skip(cg_result_t *result, cg_reason_t reason)
{
    g_clear_pointer(&result->signature, cg_signature_free);
    result->outcome = CG_SKIPPED;
    result->reason = reason;
    result->text = result->text ? result->text : g_strdup("");
}

static void read_failure(const cg_executor_t *executor, const char *backend, cg_result_t *result)
{
    if (result->outcome != CG_INVALID)
        cg_result_read_failure(result, backend);
    if (result->outcome == CG_INVALID) {
        g_clear_pointer(&result->signature, cg_signature_free);
        result->reason = why_invalid(executor, result);
    } else if (cg_is_denial(result->signature)) {
        skip(result, CG_REASON_DENIED);
    }
}

static const char *library_for(const cg_executor_t *executor, const cg_job_t *job)
{
    return job->kind == CG_JOB_GROW ? executor->toolchain.growing_library
                                    : executor->toolchain.library;
}

static cg_config_t printing_config(const char *triple)
{
    cg_config_t config = cg_config_blank();
    config.stages = cg_stage(NULL, CG_WORDS("opt", "-S"));
    config.triple = g_intern_string(triple ? triple : "");
    return config;
}

static gboolean needs_tools(const cg_executor_t *executor, const cg_job_t *job)
{
    return !*library_for(executor, job) || job->stock ||
           cg_containment_distrusts_runner(job->module) ||
           (job->config && !cg_config_suits_runner(job->config));
}

/* JOB compiles in one stage, or is of another kind. */
static gboolean run_stage(cg_executor_t *executor, const cg_job_t *job, gboolean keeps_output,
                          cg_result_t *result, GError **error)
{
    gboolean needs_tool = needs_tools(executor, job);
    cg_config_t config = job->config ? *job->config : printing_config(job->print_for);
    cg_attempt_t attempt = {job,
                            &config,
                            keeps_output,
                            job->config ? cg_backend_of(config.triple) : "",
                            result,
                            CG_ATTEMPT_DISTURBED,
                            executor->recording};
    if (!cg_command_fits(config.stages->argv) ||
        !cg_command_fits(CG_WORDS(config.triple, config.cpu, config.features, config.passes))) {
        cg_result_clear(result);
        skip(result, CG_REASON_LONG_COMMAND);
        return TRUE;
    }
    const char *declined = NULL;
    for (guint attempts = 0; attempts < ATTEMPTS_MAX && attempt.end != CG_ATTEMPT_PASSED &&
                             attempt.end != CG_ATTEMPT_FAILED;
         attempts++) {
        cg_result_clear(result);
        if (cg_child_is_cancelled())
            break;
        /* If runner after runner dies, the job may do something that a runner cannot undo. */
        result->by_tools = needs_tool || declined || attempts >= ATTEMPTS_MAX / 2;
        result->declined = declined;
        if (result->by_tools && job->kind == CG_JOB_GROW) {
            *result = (cg_result_t){CG_SKIPPED, .text = g_strdup(""), .declined = declined};
            return TRUE;
        }
        if (result->by_tools ? !cg_tool_attempt(&executor->toolchain, &attempt, error)
                             : !cg_runner_attempt(&executor->runners, library_for(executor, job),
                                                  &attempt, error))
            return FALSE;
        declined = result->declined;
    }
    if (cg_child_is_cancelled())
        return cg_fail(error, CG_ERROR_STOPPED, "stopped");
    if (attempt.end == CG_ATTEMPT_DISTURBED) {
        cg_result_clear(result);
        skip(result, CG_REASON_KILLED);
    }
    if (attempt.end == CG_ATTEMPT_FAILED)
        read_failure(executor, attempt.backend, result);
    else if (!result->text)
        result->text = g_strdup("");
    return TRUE;
}

/* Runs a stage whose output the next one reads. */
static gboolean run_early_stage(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                                GError **error)
{
    struct stage_cache *last = &executor->stage_cache;
    const cg_stage_t *command = cg_config_stages(job->config);
    if (!needs_tools(executor, job) && last->command == command && last->input == job->module) {
        cg_result_clear(result);
        *result = (cg_result_t){.text = g_strdup(""), .module = g_bytes_ref(last->output)};
        return TRUE;
    }
    if (!run_stage(executor, job, TRUE, result, error))
        return FALSE;
    if (result->module && !result->by_tools) {
        clear_stage_cache(last);
        *last =
            (struct stage_cache){command, g_bytes_ref(job->module), g_bytes_ref(result->module)};
    }
    return TRUE;
}

/* What the stage before has written stays in memory, so it counts against the limit. It counts in
 * steps, since a runner must be started anew for another limit. */
static guint32 memory_left(guint32 memory_mb, GBytes *piped)
{
    gsize piped_mb = piped ? (g_bytes_get_size(piped) >> 20) / PIPED_STEP_MB * PIPED_STEP_MB : 0;
    return piped_mb < memory_mb ? memory_mb - (guint32)piped_mb : 1;
}

static gboolean run_stages(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                           GError **error)
{
    g_autoptr(GBytes) input = NULL;
    guint32 cpu_us = 0;
    guint32 new_blocks = 0;
    gboolean by_tools = TRUE;
    for (guint i = 0;; i++) {
        gboolean is_last = i + 1 == job->config->stages->count;
        cg_config_t config = cg_config_stage(job->config, i);
        cg_job_t stage = *job;
        stage.config = &config;
        stage.module = input ? input : job->module;
        stage.limits.memory_mb = memory_left(job->limits.memory_mb, input);
        if (is_last ? !run_stage(executor, &stage, job->wants_output, result, error)
                    : !run_early_stage(executor, &stage, result, error))
            return FALSE;
        result->cpu_us = cpu_us += result->cpu_us;
        result->new_blocks = new_blocks += result->new_blocks;
        result->by_tools = by_tools &= result->by_tools;
        result->stage = i;
        if (result->outcome != CG_OK)
            result->module = g_steal_pointer(&input);
        if (result->outcome != CG_OK || is_last)
            return TRUE;
        g_bytes_unref(input);
        input = g_steal_pointer(&result->module);
    }
}

static gboolean has_overflowed(const cg_result_t *result)
{
    return result->signature && result->signature->overflowed;
}

/* Any stack can be overflowed by nesting deeply enough, so that is no bug. Bitcode is measured as
 * text, and is too deep if even printing it overflows. */
static gboolean skip_if_too_deep(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                                 GError **error)
{
    g_auto(cg_result_t) printed = {0};
    cg_job_t printing = {.kind = CG_JOB_PRINT, .module = job->module, .limits = job->limits};
    if (cg_is_bitcode(job->module) && !run_stage(executor, &printing, TRUE, &printed, error))
        return FALSE;
    GBytes *text = cg_is_bitcode(job->module) ? printed.module : job->module;
    if (text ? cg_ir_is_too_deep(cg_span_of_bytes(text)) : has_overflowed(&printed))
        skip(result, CG_REASON_TOO_DEEP);
    return TRUE;
}

gboolean cg_executor_run(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                         GError **error)
{
    if (job->kind == CG_JOB_COMPILE ? !run_stages(executor, job, result, error)
                                    : !run_stage(executor, job, TRUE, result, error))
        return FALSE;
    return !has_overflowed(result) || skip_if_too_deep(executor, job, result, error);
}

gboolean cg_executor_print(cg_executor_t *executor, GBytes *module, cg_limits_t limits,
                           cg_result_t *result, GError **error)
{
    cg_job_t job = {.kind = CG_JOB_PRINT, .module = module, .limits = limits};
    return cg_executor_run(executor, &job, result, error);
}
