/* intrinsics.h - finds the intrinsics that a subtarget has, by compiling a plain call of each. */
#pragma once

#include "worker/tasks/grow/trial.h"

/* Whether the slot has still to probe most of the intrinsics that all targets share. */
gboolean cg_knows_few_intrinsics(const cg_grower_t *grower);

/* Probes some, and tries code around those that pass on the same subtarget. The shared ones among
 * them are then available to other batches. */
gboolean cg_try_intrinsics(cg_grower_t *grower, const cg_variation_t *variation, GError **error);
