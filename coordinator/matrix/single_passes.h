/* single_passes.h - the passes that the deep preset runs one at a time, from LLVM's own list. */
#pragma once

#include "coordinator/matrix/candidates.h"
#include "proto/settings/targets.h"

/* What TOOLCHAIN's opt lists, but for the passes that TABLE omits: interned pipelines. */
GPtrArray *cg_single_passes(const cg_toolchain_t *toolchain, const cg_target_table_t *table,
                            cg_limits_t limits, GError **error);

/* Tries CONFIG, which runs one of them, on an ordinary module. Sets CANDIDATE's result and cause.
 */
gboolean cg_probe_single_pass(cg_executor_t *executor, const cg_config_t *config,
                              cg_candidate_t *candidate, guint32 memory_mb, GError **error);
