/* evidence.h - one compile. A failure becomes a finding, and is sent if rank 0 lacks it. */
#pragma once

#include "worker/tasks/module.h"

typedef struct {
    cg_loaded_t *loaded;
    const cg_config_t *config;
    GBytes *compiled; /* the module as the job got it */
    gboolean stock;   /* as in cg_job_t, like the next */
    guint32 suspect_ms;
} cg_job_context_t;

/* The key of the finding that a failure with SIGNATURE belongs to. Needs only the context's module
 * and configuration. */
guint64 cg_finding_key(const cg_job_context_t *context, const cg_signature_t *signature);

/* Compiles once. Returns the number of its failure among ANSWER's hints, from 1; or 0. */
guint32 cg_compile_for_evidence(const cg_job_context_t *context, cg_message_t *answer,
                                cg_result_t *result);
