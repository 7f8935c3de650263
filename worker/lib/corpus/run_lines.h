/* run_lines.h - a module's own llc and opt commands. Parsed, never given to a shell. */
#pragma once

#include "proto/model/config.h"

/* A quick test: FALSE if MODULE surely has none. */
gboolean cg_may_have_run_lines(GBytes *module);

/* The target of COMMAND, one of MODULE's: its own, an earlier stage's, the one that MODULE states,
 * or else HOST. Interned. */
const char *cg_triple_as_written(const cg_config_t *command, GBytes *module, const char *host);

/* The distinct commands in MODULE's RUN: lines, in order, as cg_written_config() gives them;
 * empty for bitcode. Flags that write files or load plugins are dropped. *UNUSABLE counts the
 * commands that cannot be run, such as one whose input comes from sed. */
GArray *cg_run_lines(GBytes *module, guint *unusable);
