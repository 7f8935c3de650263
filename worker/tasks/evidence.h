/* evidence.h - turns a failure into a finding, and sends only what the coordinator lacks. */
#pragma once

#include "worker/tasks/module.h"

typedef struct {
    const cg_entry_t *entry;
    const cg_module_t *loaded; /* inspected */
    const cg_config_t *config;
    GBytes *compiled; /* the module as the job got it */
} cg_job_context_t;

/* The key of the finding that a failure with SIGNATURE belongs to. */
guint64 cg_evidence_key(const cg_job_context_t *context, const cg_signature_t *signature);

/* The number, from 1, of KEY among ANSWER's hints, where it is added if need be. */
guint32 cg_evidence_mention(cg_message_t *answer, guint64 key, guint32 flags);

/* Adds RESULT's text and reproducer to ANSWER, if they are the first or the smallest for KEY. */
void cg_evidence_offer(const cg_job_context_t *context, const cg_result_t *result, guint64 key,
                       cg_message_t *answer);
