/* baseline.h - finds the two builds that a sweep compares job by job. */
#pragma once

#include "coordinator/lib/store/store.h"

typedef struct {
    const char *build, *tested; /* interned ids */
    const char *tools;          /* of the baseline, or NULL if only its stored results are left */
    gboolean is_copy;           /* TOOLS are those of its kept copy */
} cg_baseline_t;

/* From --llvm, --baseline and what STORE has swept before. STORE is NULL if there is no state yet.
 * Fails with CG_ERROR_USAGE if there is nothing to compare with. */
gboolean cg_baseline_find(const cg_settings_t *settings, cg_store_t *store, cg_baseline_t *baseline,
                          GError **error);
