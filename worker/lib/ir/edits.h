/* edits.h - changes to a text, gathered in any order and applied in one pass. */
#pragma once

#include "worker/lib/ir/lexer.h"

typedef struct cg_edits cg_edits_t;

cg_edits_t *cg_edits_new(cg_span_t text);
void cg_edits_free(cg_edits_t *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_edits_t, cg_edits_free)

/* An edit that starts inside what an earlier-starting one replaces is ignored. Edits at one place
 * apply in the order in which they were made. */
void cg_edits_replace(cg_edits_t *edits, cg_span_t old, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void cg_edits_insert(cg_edits_t *edits, const char *at, const char *text);
void cg_edits_remove(cg_edits_t *edits, cg_span_t old);

gboolean cg_edits_any(const cg_edits_t *edits);

/* The edited text, owned by the caller. */
GString *cg_edits_apply(cg_edits_t *edits);

/* The arguments of "%.*s" for a span. */
#define CG_SPAN_ARGUMENTS(span) (int)cg_span_length(span), (span).start
