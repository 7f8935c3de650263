/* symbolizer.h - chooses the program that a crashing tool asks for the names of its frames. */
#pragma once

#include "worker/lib/toolchain/toolchain.h"

/* Its absolute path, owned by the caller; NULL for a build that has no symbols. */
char *cg_symbolizer_for(const cg_toolchain_t *toolchain, gboolean wants_source_lines);
