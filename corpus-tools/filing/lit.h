/* lit.h - a module with its commands, as a test for LLVM's lit. Results are owned by the caller. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/experiment.h"

/* MODULE with IR's escapes for control characters, which LLVM prints raw in some strings. */
char *cg_lit_visible(const char *module);

/* CONFIG as a shell command that reads INPUT, a shell word, and discards its output. */
char *cg_lit_command(const cg_config_t *config, const char *input);

/* MODULE below a RUN: line for each of COUNT CONFIGS. The test fails while LLVM does. */
char *cg_lit_test(const char *module, const cg_config_t *configs, guint count);

/* The module of REDUCTION as a test for LLVM's tree, in which FileCheck looks for the function that
 * failed. It is as cg_lit_test() if the command has no output to check. */
char *cg_lit_regression_test(const cg_reduction_t *reduction);

/* What the test of a reduced COMMAND is called. Static. */
const char *cg_lit_file_name(const cg_config_t *command);

guint cg_count_lines(const char *text);
