/* engine.h - whether a toolchain's jobs can go through a runner, the fast path. */
#pragma once

#include "worker/lib/exec/executor.h"

/* Compiles an empty function for one of the toolchain's targets: with llc if STOCK, else as a job
 * would be. */
gboolean cg_engine_try(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean stock,
                       cg_result_t *result, GError **error);

/* Sets *TROUBLE, interned, to why a runner cannot use the toolchain's library, or to NULL. */
gboolean cg_engine_check(const cg_toolchain_t *toolchain, cg_limits_t limits, const char **trouble,
                         GError **error);
