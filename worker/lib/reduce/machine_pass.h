/* machine_pass.h - from a failure of llc on IR to a test of one machine pass. */
#pragma once

#include "proto/model/experiment.h"
#include "worker/lib/exec/executor.h"

/* As cg_reduce(), but RESULT has the MIR from before the pass that fails, and a -run-pass command.
 * It has an error instead if no machine pass fails that way on its own. */
gboolean cg_reduce_to_machine_pass(cg_executor_t *executor, const cg_finding_t *finding,
                                   double seconds, cg_reduction_t *result, GError **error);
