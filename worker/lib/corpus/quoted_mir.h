/* quoted_mir.h - the MIR in a bug report. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* Adds a GBytes to MODULES for each distinct block of MIR among a report's LINES, with its command
 * as "# RUN:" lines. Empties the block's lines, since the IR in it is no module of its own. */
void cg_take_quoted_mir(char **lines, GPtrArray *modules);
