/* retry.h - work on one input, which must not stop the sweep. */
#pragma once

#include "worker/slot/slot.h"

/* Must be safe to call again after it has failed. */
typedef gboolean cg_work_t(gpointer data, GError **error);

/* Does WORK on the input NAME. If that keeps failing though this node can compile, or has crashed
 * earlier runs, the input is set aside: the user is told, and *CAUSE is set for the caller to own.
 * Fails only with an error that is not the input's. */
gboolean cg_slot_work_on(cg_slot_t *slot, const char *name, cg_work_t *work, gpointer data,
                         char **cause, GError **error);
