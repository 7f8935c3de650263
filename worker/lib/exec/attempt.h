/* attempt.h - one try at a job, by a runner or by the stock tools, before its text is read. */
#pragma once

#include "worker/lib/exec/executor.h"

typedef enum {
    CG_ATTEMPT_PASSED,
    CG_ATTEMPT_FAILED,
    CG_ATTEMPT_DISTURBED, /* killed or stopped from outside, which says nothing about LLVM */
    CG_ATTEMPT_DECLINED,  /* by a runner, which says why in the run */
} cg_attempt_end_t;

/* Each function fills in RESULT but for its signature, sets its outcome only if it knows the module
 * to be invalid, and fails as cg_executor_run() does. A job with no configuration prints. */

typedef struct cg_runner cg_runner_t;
/* LLVM's options are process-wide, so a runner serves the selector and verifier of CONFIG only.
 * It keeps target machines as long as *MACHINES_LEFT, which must outlive it, allows. */
cg_runner_t *cg_runner_new(const char *library, const cg_config_t *config, guint *machines_left);
void cg_runner_free(cg_runner_t *runner);
gboolean cg_runner_attempt(cg_runner_t *runner, const cg_job_t *job, cg_result_t *result,
                           cg_attempt_end_t *end, GError **error);

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, const cg_job_t *job, cg_result_t *result,
                         cg_attempt_end_t *end, GError **error);

/* TEXT, which is freed, with a last line of ENDING and DETAIL. */
char *cg_attempt_ending(char *text, const char *ending, const char *detail);

/* "SIGSEGV", or NULL for a signal that a program does not bring on itself. */
const char *cg_fault_name(int signal);
