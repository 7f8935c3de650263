/* lit_directives.h - the lines of a test that speak to lit, LLVM's test runner. */
#pragma once

#include <glib.h>

typedef enum {
    CG_LIT_RUN,
    CG_LIT_XFAIL,
    CG_LIT_REQUIRES,
    CG_LIT_UNSUPPORTED,
} cg_lit_keyword_t;

extern const char *const cg_lit_keywords[];

typedef struct {
    cg_lit_keyword_t keyword;
    char *text; /* with its continuations, and after the substitutions of DEFINE: lines */
} cg_lit_directive_t;

/* An array of cg_lit_directive_t, in order. TEST is text. */
GArray *cg_lit_directives(GBytes *test);

/* TEXT with blank lines in place of its directives. Owned by the caller. */
char *cg_lit_strip(const char *text);
