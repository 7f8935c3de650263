/* variation.h - configurations near those of the matrix, within what the user's flags leave open.
 */
#pragma once

#include "worker/tasks/grow/trial.h"

/* One of the task's configurations; with MAY_VARY usually changed, in a way that is known to work.
 */
gboolean cg_choose_variation(cg_grower_t *grower, gboolean may_vary, cg_variation_t *variation,
                             GError **error);
