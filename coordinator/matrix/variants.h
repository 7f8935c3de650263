/* variants.h - a backend's other widths, byte orders, ABIs and vector units, found by compiling
 * probes for what its LLVM lists. */
#pragma once

#include "proto/settings/targets.h"
#include "worker/lib/exec/executor.h"

typedef struct {
    cg_target_t target;
    const char *flag; /* for llc, interned; or NULL */
} cg_variant_t;

/* An array of cg_variant_t for the backend whose default target is USUAL, which is not among them.
 * It has what each of TOOLCHAINS lists, so it may have repeats. Fails as cg_executor_run() does. */
GArray *cg_variants(const GArray *toolchains, const cg_target_table_t *table,
                    const cg_target_t *usual, guint32 memory_mb, GError **error);
