/* reproduce.h - turns a source and its clang command into a module that fails under opt and llc
 * as the source does under clang. */
#pragma once

#include "worker/lib/clang/clang.h"

/* As cg_front_end_t's COMPILE, with the clang and the tools of EXECUTOR's toolchain. LIMITS are
 * those of a job. Says on stderr if clang does not fail, or if the tools do not fail alike. */
gboolean cg_clang_reproduce(cg_executor_t *executor, cg_limits_t limits, const cg_unit_t *unit,
                            cg_compiled_t *compiled, GError **error);
