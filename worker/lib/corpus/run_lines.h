/* run_lines.h - a module's own llc and opt commands. Parsed, never given to a shell. */
#pragma once

#include "proto/model/config.h"

/* The distinct commands in MODULE's RUN: lines, in order, as an array of cg_config_t; empty for
 * bitcode. Each has WRITTEN, RAW and EXPECTS_FAILURE set, and the triple, CPU, features, level,
 * selector, verifier and passes that its last stage names; -march gives a triple too.
 * Flags that write files or load plugins are dropped. *UNUSABLE counts the commands that could
 * not be taken, such as one whose input comes from sed. */
GArray *cg_run_lines(GBytes *module, guint *unusable);
