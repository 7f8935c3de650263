/* trial.h - compiles a batch, and sorts out its failures. A new one is no finding yet: its function
 * is proposed as a module, which the sweep then compiles like any other. */
#pragma once

#include "worker/tasks/grow/batch.h"

/* A configuration to try. */
typedef struct {
    cg_config_t config;
    gboolean is_one_off; /* not of the matrix */
} cg_variation_t;

gboolean cg_try_batch(cg_grower_t *grower, const cg_batch_t *batch, const cg_variation_t *variation,
                      GError **error);

/* Compiles BATCH as a probe, whose failures only show what the subtarget lacks. Sets *PASSING to
 * the members that compile, or to NULL. */
gboolean cg_probe_batch(cg_grower_t *grower, const cg_batch_t *batch,
                        const cg_variation_t *variation, GBytes **passing, GError **error);
