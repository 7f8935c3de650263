/* replay.h - compiles a module with a build that did not print it, and may be older. */
#pragma once

#include "worker/lib/exec/executor.h"

/* As cg_executor_run(), but while the build rejects the module, tries again with an older form of
 * it. *FORM, if given, receives the last one that was tried. */
gboolean cg_run_on_other_build(cg_executor_t *executor, cg_job_t job, cg_result_t *result,
                               GBytes **form, GError **error);

/* Whether RESULT is a failure to compile. A build that rejects the module, or lacks the target, the
 * pass or a flag, has not tried. */
gboolean cg_tried_and_failed(const cg_result_t *result);
