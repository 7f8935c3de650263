/* excerpt.h - the lines of a document that show one crash, or quote one. */
#pragma once

#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/signature.h"

typedef struct {
    const cg_line_t *begin, *end;
    gboolean has_stack;
    gboolean has_llvm_output; /* not only quotations */
    gboolean has_command;
    gboolean is_debugged;
    gboolean may_be_title; /* it is the document's first line, or stands outside its code blocks */
    cg_signature_t *signature;
} cg_excerpt_t;

/* Takes the signatures of EXCERPTS, an array of cg_excerpt_t, and returns one for each crash. */
GPtrArray *cg_distinct_crashes(GArray *excerpts);
