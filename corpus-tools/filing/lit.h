/* lit.h - a module with its commands, as a test for LLVM's lit. Results are owned by the caller. */
#pragma once

#include "proto/model/config.h"

/* CONFIG as a shell command that reads INPUT, a shell word, and discards its output. */
char *cg_lit_command(const cg_config_t *config, const char *input);

/* MODULE below a RUN: line for each of COUNT CONFIGS. The test fails while LLVM does. */
char *cg_lit_test(const char *module, const cg_config_t *configs, guint count);

guint cg_count_lines(const char *text);
