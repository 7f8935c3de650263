#include "worker/lib/exec/executor.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/symbols.h"

enum {
    ATTEMPTS_MAX = 6,
    /* Each target machine takes over a megabyte. The default matrix needs about 90. */
    KEPT_MACHINES_MAX = 128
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

struct cg_executor {
    cg_toolchain_t toolchain;
    cg_runner_t *runners[CG_ISELS * 2]; /* by selector and verifier; made on first use */
    guint machines_left;
};

cg_executor_t *cg_executor_new(const cg_toolchain_t *toolchain)
{
    cg_executor_t *executor = g_new0(cg_executor_t, 1);
    executor->toolchain = *toolchain;
    executor->machines_left = KEPT_MACHINES_MAX;
    return executor;
}

void cg_executor_free(cg_executor_t *executor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(executor->runners); i++)
        g_clear_pointer(&executor->runners[i], cg_runner_free);
    g_free(executor);
}

const cg_toolchain_t *cg_executor_toolchain(const cg_executor_t *executor)
{
    return &executor->toolchain;
}

void cg_result_clear(cg_result_t *result)
{
    g_free(result->text);
    g_clear_pointer(&result->signature, cg_signature_free);
    g_bytes_unref(result->module);
    *result = (cg_result_t){0};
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

static void read_failure(const cg_executor_t *executor, const char *backend, cg_result_t *result)
{
    if (result->outcome != CG_INVALID) {
        g_autofree char *output = cg_symbolize(result->text);
        g_free(result->text);
        result->text = cg_ending_append(output, result->ending);
        result->signature = cg_signature_of(result->text, backend);
        result->outcome = result->signature->outcome;
    }
    if (result->outcome == CG_INVALID) {
        g_clear_pointer(&result->signature, cg_signature_free);
        result->reason = why_invalid(executor, result);
    }
}

static cg_runner_t *runner_for(cg_executor_t *executor, const cg_config_t *config)
{
    cg_runner_t **runner = &executor->runners[config->isel * 2 + (config->verify != FALSE)];
    if (!*runner)
        *runner = cg_runner_new(executor->toolchain.library, config, &executor->machines_left);
    return *runner;
}

static cg_config_t printing_config(const char *triple)
{
    cg_config_t config = cg_config_blank();
    config.stages = cg_stage(NULL, CG_WORDS("opt", "-S"));
    config.triple = g_intern_string(triple ? triple : "");
    return config;
}

gboolean cg_executor_run(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                         GError **error)
{
    gboolean needs_tool = !*executor->toolchain.library || job->stock ||
                          (job->config && !cg_config_suits_runner(job->config));
    cg_config_t config = job->config ? *job->config : printing_config(job->print_for);
    cg_attempt_t attempt = {job, &config, job->config ? cg_backend_of(config.triple) : "", result,
                            CG_ATTEMPT_DISTURBED};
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
        if (result->by_tools ? !cg_tool_attempt(&executor->toolchain, &attempt, error)
                             : !cg_runner_attempt(runner_for(executor, &config), &attempt, error))
            return FALSE;
        declined = result->declined;
    }
    if (cg_child_is_cancelled())
        return cg_fail(error, CG_ERROR_STOPPED, "stopped");
    if (attempt.end == CG_ATTEMPT_DISTURBED) {
        cg_result_clear(result);
        result->outcome = CG_SKIPPED;
        result->reason = CG_REASON_KILLED;
    }
    if (attempt.end == CG_ATTEMPT_FAILED)
        read_failure(executor, attempt.backend, result);
    else if (!result->text)
        result->text = g_strdup("");
    return TRUE;
}

gboolean cg_executor_print(cg_executor_t *executor, GBytes *module, cg_limits_t limits,
                           cg_result_t *result, GError **error)
{
    return cg_executor_run(executor, &(cg_job_t){.module = module, .limits = limits}, result,
                           error);
}
