/* front_end_command.h - the command of a report that names neither llc nor opt. Pure and
 * thread-safe. */
#pragma once

#include <glib.h>

/* The words of the clang command in the plain TEXT, or NULL. Free with g_strfreev(). */
char **cg_reported_clang_command(const char *text);

/* The triple in "Target:", as clang prints it with its version, or NULL. Owned by the caller. */
char *cg_reported_triple(const char *text);

/* "; RUN:" lines for the IR in TEXT, from its clang or rustc command, or else from its crash. Owned
 * by the caller. */
char *cg_implied_command(const char *text);

/* If MODULE starts with such lines for a clang command, its words; *IR is then set to the rest. */
char **cg_clang_command_of(GBytes *module, GBytes **ir);
