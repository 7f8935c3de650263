/* evidence.h - turns a failure into a finding, and sends only what the coordinator lacks. */
#pragma once

#include "worker/tasks/module.h"

typedef struct {
    const cg_entry_t *entry;
    const cg_subject_t *subject; /* inspected */
    const cg_config_t *config;
    GBytes *compiled; /* the module as the job got it */
} cg_scene_t;

/* The key of the finding that a failure with SIGNATURE belongs to. */
guint64 cg_evidence_key(const cg_scene_t *scene, const cg_signature_t *signature);

/* The place, from 1, of KEY in ANSWER's news, where it is added if need be. */
guint32 cg_evidence_mention(cg_message_t *answer, guint64 key, guint32 flags);

/* Adds RUN's text and reproducer to ANSWER, if they are the first or the smallest for KEY. */
void cg_evidence_offer(const cg_scene_t *scene, const cg_run_t *run, guint64 key,
                       cg_message_t *answer);
