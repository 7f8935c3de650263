/* diff_replays.h - runs replays on all cores and stores their results. */
#pragma once

#include "coordinator/catalog/closing.h"
#include "worker/exec/toolchain.h"

/* Does those of CHORES (of cg_chore_t) that are meant for TOOLCHAIN, and adds their number to
 * *DONE. */
gboolean cg_run_replays(cg_store_t *store, const GArray *chores, const cg_toolchain_t *toolchain,
                        guint *done, GError **error);
