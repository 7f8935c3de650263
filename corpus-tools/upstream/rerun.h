/* rerun.h - reads a report's crashes, and runs its modules under their commands. */
#pragma once

#include "corpus-tools/upstream/dump.h"
#include "worker/lib/exec/executor.h"

typedef struct {
    const GArray *toolchains; /* of cg_toolchain_t, the newest last */
    cg_limits_t limits;
    gboolean scales_limits; /* they are for an optimized LLVM, and a slower one gets more time */
} cg_rerun_setup_t;

/* Fills in the rest of REPORT's record. Thread-safe. */
gboolean cg_rerun_report(const cg_dumped_t *report, const cg_rerun_setup_t *setup, GError **error);
