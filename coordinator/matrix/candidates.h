/* candidates.h - the configurations that settings ask for, before any is tried. */
#pragma once

#include "coordinator/matrix/matrix.h"
#include "worker/lib/exec/probe.h"

typedef struct {
    cg_config_t config;
    gboolean is_native;
    gboolean
        stands_for_backend;  /* it stands for its whole backend, so RUN lines may vary its target */
    gboolean is_single_pass; /* from the list that opt prints */
    const char *asked_target, *asked_passes; /* what the user typed, or NULL if from the table */
    cg_probe_t result;                       /* these are set by probing */
    const char *cause;                       /* interned, or NULL */
    /* If the configuration that was asked for fails and CONFIG is a working substitute: the one
     * asked for, and the change. */
    cg_config_t original;
    const char *remedy;
} cg_candidate_t;

/* An array of cg_candidate_t, each configuration once, with those of one target together. */
GArray *cg_candidates(const cg_settings_t *settings, const GArray *toolchains, cg_limits_t limits,
                      GError **error);
