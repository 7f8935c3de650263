/* unoptimized.h - one unit of a project as the optimizer receives it. Thread-safe. */
#pragma once

#include "corpus-tools/import/database.h"
#include "worker/lib/clang/clang.h"

/* Compiles UNIT to bitcode, with the user's EXTRA flags after its own. Sets *DROPPED, which the
 * caller owns, if clang refused some flags. Fails only on a fault of the environment. */
gboolean cg_compile_unoptimized(const cg_clang_t *clang, cg_project_unit_t *unit,
                                const char *const *extra, cg_compiled_t *compiled, char **dropped,
                                GError **error);
