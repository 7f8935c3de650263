/* symbols.h - names for the frames of a stack. */
#pragma once

#include "worker/lib/exec/containment.h"

/* TEXT with a function name in every frame " #N 0xADDRESS (FILE+0xOFFSET)" that has one.
 * Owned by the caller. Thread-safe; each file is read once per process. */
char *cg_symbolize(const char *text);

/* The demangled name of the function at OFFSET in the library PATH, borrowed; or NULL. BINDING, if
 * given, is set to its STB_LOCAL, STB_GLOBAL or STB_WEAK. */
const char *cg_function_at(const char *path, guint64 offset, guint *binding);

/* For when those files have been rebuilt. Call it while no job runs. */
void cg_forget_symbols(void);

/* As cg_launch(), for a tool that may crash: it is given a program to ask for the names of its
 * frames. READABLE is as in cg_access_t. */
gboolean cg_launch_compiler(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                            const char *const *readable, gboolean wants_source_lines,
                            cg_child_t *child, GError **error);
