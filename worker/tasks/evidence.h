/* evidence.h - one compile. A failure becomes a finding, and is sent if rank 0 lacks it. */
#pragma once

#include "worker/tasks/module.h"

/* The key of the finding that a failure with SIGNATURE under CONFIG belongs to. */
guint64 cg_finding_key(const cg_loaded_t *loaded, const cg_config_t *config,
                       const cg_signature_t *signature);

/* Runs JOB, whose module is LOADED as it was retargeted, and watches it for known hangs. Returns
 * the number of its failure among ANSWER's hints, from 1; or 0. */
guint32 cg_compile_for_evidence(cg_loaded_t *loaded, cg_job_t job, cg_message_t *answer,
                                cg_result_t *result);
