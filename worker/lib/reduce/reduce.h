/* reduce.h - shrinks a finding's module and command, keeping its signature. */
#pragma once

#include "proto/model/experiment.h"
#include "worker/lib/reduce/reducer.h"

/* Works for at most SECONDS, plus the time to confirm, and puts the best test case that it reached
 * into RESULT, an empty record. If the finding does not reproduce, that is told in RESULT, not
 * ERROR. */
gboolean cg_reduce(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                   cg_reduction_t *result, GError **error);

/* The same, but every step must also keep CONDITION true. */
gboolean cg_reduce_while(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                         cg_reduce_condition_t condition, cg_reduction_t *result, GError **error);
