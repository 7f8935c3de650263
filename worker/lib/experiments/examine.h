/* examine.h - experiments on a finding's reproducer. Results are JSON, as the store keeps them. */
#pragma once

#include "proto/model/finding.h"
#include "proto/settings/targets.h"
#include "worker/lib/exec/executor.h"

/* Confirms FINDING under stock llc or opt of its own build, and gathers evidence for a verdict
 * where the text cannot decide. The result has:
 *   weight        the finding's, as hex: another reproducer needs another examination
 *   confirmation  "confirmed", "flaky", "runner-only", or "unexamined" for a timeout that is no bug
 *   verdict, reason   only where the evidence decided
 *   with_verifier, without_verifier   the crash text with that setting, only where the verifier
 *                 stops a function that otherwise fails in another way */
json_t *cg_examine(cg_executor_t *executor, const cg_finding_t *finding,
                   const cg_target_table_t *targets, GError **error);

/* Compiles FINDING's reproducer with the executor's LLVM, usually another build, and with more time
 * if that is a slow one. The result has:
 *   result   "passes", "same", "changed" (fails in another way), or "unknown" (does not parse,
 *            or this LLVM lacks the target, the pass or a flag)
 *   text     the output, unless it passes */
json_t *cg_replay(cg_executor_t *executor, const cg_finding_t *finding, GError **error);
