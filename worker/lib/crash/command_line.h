/* command_line.h - the compiler command that a line of a log or report gives. */
#pragma once

#include <glib.h>

/* The command in LINE, from its compiler on and without the words around it; or NULL. Owned by the
 * caller. Sets *IS_TYPED if LINE shows the command being run, and does not just speak of it. */
char *cg_command_in_line(const char *line, gboolean *is_typed);
