/* lit_conditions.h - what a test's REQUIRES, UNSUPPORTED and XFAIL lines say of one LLVM build. */
#pragma once

#include <glib.h>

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
