/* reduce.h - shrinks a finding's module and command, keeping its signature. */
#pragma once

#include "proto/model/finding.h"
#include "worker/lib/exec/executor.h"

/* Works for at most SECONDS, plus the time to confirm, and returns the best form reached, as the
 * store keeps it:
 *   weight      the finding's, as hex
 *   module      the reduced IR text
 *   config      the reduced configuration: one written stage
 *   text        the crash text of the two under stock tools
 *   cause       the operations that are left, which tell causes behind one opaque message apart;
 *               "" if none of them does
 *   unfinished  only if it may shrink further: why it did not
 * or only "weight" and "error", if the finding does not reproduce. */
json_t *cg_reduce(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                  GError **error);
