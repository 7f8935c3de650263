/* lexer.h - the tokens of textual IR, and edits to it. Never reads past the end, whatever the
 * text. */
#pragma once

#include "proto/base/text.h"

/* Other kinds are the token's first character: a sigil with its name, a quote, or punctuation. */
enum {
    CG_TOKEN_END = 0,
    CG_TOKEN_WORD = 'w', /* a keyword, type or number */
    CG_TOKEN_LABEL = 'l',
};

typedef struct {
    char kind;
    cg_span_t text;
} cg_token_t;

/* Each of these takes its text from the start of REST. */
cg_token_t cg_lex(cg_span_t *rest);
cg_token_t cg_lex_to(cg_span_t *rest, char kind);        /* up to the next token of KIND */
gboolean cg_lex_word(cg_span_t *rest, const char *word); /* takes it only if it is next */
gboolean cg_lex_group(cg_span_t *rest);                  /* a bracketed group, if one is next */
cg_span_t cg_lex_type(cg_span_t *rest);
cg_span_t cg_lex_line(cg_span_t *rest); /* with its newline */

static inline cg_token_t cg_lex_peek(cg_span_t rest)
{
    return cg_lex(&rest);
}

/* Whether WORD is a type such as i32, or the byte type b8. */
gboolean cg_is_integer_type(cg_span_t word);

gboolean cg_token_starts_type(cg_token_t token);

/* A name or string without its sigil and quotes. */
cg_span_t cg_span_bare(cg_span_t span);

/* For GHashTable keys that point to a cg_span_t. */
guint cg_span_hash(gconstpointer span);
gboolean cg_span_equal(gconstpointer a, gconstpointer b);

/* An empty list of changes to a text, which are gathered in any order and applied in one pass. */
GArray *cg_edits_new(void);

/* An edit that starts inside what an earlier-starting one replaces is ignored. Edits at one place
 * apply in the order in which they were made. */
void cg_edits_replace(GArray *edits, cg_span_t old, const char *format, ...) G_GNUC_PRINTF(3, 4);
void cg_edits_insert(GArray *edits, const char *at, const char *text);
void cg_edits_remove(GArray *edits, cg_span_t old);

/* TEXT with the edits, owned by the caller. */
GString *cg_edits_apply(GArray *edits, cg_span_t text);

/* The arguments of "%.*s" for a span. */
#define CG_SPAN_ARGUMENTS(span) (int)cg_span_length(span), (span).start
