/* symbols.h - names for the frames of a stack. */
#pragma once

#include "worker/lib/toolchain/toolchain.h"

/* TEXT with a function name in every frame " #N 0xADDRESS (FILE+0xOFFSET)" that has one.
 * Owned by the caller. Thread-safe; each file is read once per process. */
char *cg_symbolize(const char *text);

/* For when those files have been rebuilt. Call it while no job runs. */
void cg_forget_symbols(void);

/* The absolute path of the program that a crashing tool asks for the names of its frames, owned by
 * the caller; NULL for a build that has no symbols. */
char *cg_symbolizer_for(const cg_toolchain_t *toolchain, gboolean wants_source_lines);
