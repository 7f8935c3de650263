/* commands.h - the compiler commands that a bug report gives or implies. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* A module that starts with this came from a report that names no command and no target. It is
 * swept on every backend, even with --as-written. */
#define CG_NO_TARGET_MARK "; Reported with no command or target"

/* The commands in the plain TEXT as "; RUN:" lines, owned by the caller; or NULL. They come from
 * the most reliable place that has any: a stack dump, a terminal session, or a sentence. */
char *cg_reported_command(const char *text);

/* The words of the clang command in the plain TEXT, or NULL. Free with g_strfreev(). */
char **cg_reported_clang_command(const char *text);

/* The triple in "Target:", as clang prints it with its version, or NULL. Owned by the caller. */
char *cg_reported_triple(const char *text);

/* "; RUN:" lines for the IR in TEXT, from its clang or rustc command, or else from its crash. Owned
 * by the caller. */
char *cg_implied_command(const char *text);

/* If MODULE starts with such lines for a clang command, its words; *IR is then set to the rest. */
char **cg_clang_command_of(GBytes *module, GBytes **ir);
