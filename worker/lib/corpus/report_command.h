/* report_command.h - the llc or opt command that a report gives. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* The commands in the plain TEXT as "; RUN:" lines, owned by the caller; or NULL. They come from
 * the most reliable place that has any: a stack dump, a terminal session, or a sentence. */
char *cg_reported_command(const char *text);
