/* attempt.h - one try at a stage of a job, by a runner or by the stock tools. Private to the
 * executor. */
#pragma once

#include "worker/lib/exec/executor.h"

typedef enum {
    CG_ATTEMPT_PASSED,
    CG_ATTEMPT_FAILED,
    CG_ATTEMPT_DISTURBED, /* killed or stopped from outside, which says nothing about LLVM */
    CG_ATTEMPT_DECLINED,  /* by a runner, which says why in the result */
} cg_attempt_end_t;

/* An attempt leaves LLVM's raw output and the ending in RESULT, and makes no signature. It sets the
 * outcome only if it knows that the module is invalid, and fails as cg_executor_run() does. */
typedef struct {
    const cg_job_t *job;
    const cg_config_t *config; /* one stage of the job's, or "opt -S" for a job that prints */
    gboolean keeps_output;     /* as the result's module */
    const char *backend;       /* for signatures */
    cg_result_t *result;
    cg_attempt_end_t end;
    cg_recording_t recording;
} cg_attempt_t;

/* RUNNERS are those of one executor, the last used first. */
void cg_runners_clear(GQueue *runners);

gboolean cg_runner_attempt(GQueue *runners, const char *library, cg_attempt_t *attempt,
                           GError **error);

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, cg_attempt_t *attempt, GError **error);
