/* lit.h - what a test tells lit, LLVM's test runner: its commands, the builds that it is for, and
 * its parts. Commands are parsed, and never given to a shell. Pure and thread-safe. */
#pragma once

#include "proto/model/config.h"

/* A quick test: FALSE if MODULE surely has no RUN: lines. */
gboolean cg_may_have_run_lines(GBytes *module);

/* The target of COMMAND, one of MODULE's: its own, an earlier stage's, the one that MODULE states,
 * or else HOST. Interned. */
const char *cg_triple_as_written(const cg_config_t *command, GBytes *module, const char *host);

/* The distinct commands in MODULE's RUN: lines, in order, as cg_written_config() gives them;
 * empty for bitcode. Flags that write files or load plugins are dropped. *UNUSABLE counts the
 * commands that cannot be run, such as one whose input comes from sed. */
GArray *cg_run_lines(GBytes *module, guint *unusable);

/* The first triple that one of those COMMANDS names, or "". */
const char *cg_triple_in_commands(const GArray *commands);

typedef struct {
    const char *triple;        /* its default target */
    const char *architectures; /* as llc --version lists them, separated by spaces */
    gboolean assertions;
} cg_lit_build_t;

typedef enum {
    CG_LIT_SHOULD_PASS,
    CG_LIT_SHOULD_FAIL,
    CG_LIT_NOT_RUN,
} cg_lit_expectation_t;

/* As in lit, a feature that is not known is absent. A malformed condition is false. */
cg_lit_expectation_t cg_lit_expectation(GBytes *module, const cg_lit_build_t *build);

typedef struct {
    char *name;
    GBytes *text;
} cg_test_part_t;

/* An array of cg_test_part_t, or NULL if TEST does not run split-file. A part that commands read is
 * a test of its own: it starts with those commands, and with TEST's conditions. */
GArray *cg_split_file(GBytes *test);
