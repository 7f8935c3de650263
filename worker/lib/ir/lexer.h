/* lexer.h - the tokens of printed IR. Never reads past the end, whatever the text. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct {
    const char *start, *end;
} cg_span_t;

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

/* Each takes from the start of REST. */
cg_token_t cg_lex(cg_span_t *rest);
gboolean cg_lex_word(cg_span_t *rest, const char *word); /* takes it only if it is next */
gboolean cg_lex_group(cg_span_t *rest);                  /* a bracketed group, if one is next */
cg_span_t cg_lex_type(cg_span_t *rest);
cg_span_t cg_lex_line(cg_span_t *rest); /* with its newline */

static inline cg_token_t cg_lex_peek(cg_span_t rest)
{
    return cg_lex(&rest);
}

gboolean cg_token_starts_type(cg_token_t token);

static inline size_t cg_span_length(cg_span_t span)
{
    return (size_t)(span.end - span.start);
}

static inline cg_span_t cg_span_of(const char *text)
{
    return (cg_span_t){text, text + strlen(text)};
}

static inline gboolean cg_span_starts(cg_span_t span, const char *prefix)
{
    return cg_span_length(span) >= strlen(prefix) && !memcmp(span.start, prefix, strlen(prefix));
}

static inline gboolean cg_span_is(cg_span_t span, const char *text)
{
    return cg_span_length(span) == strlen(text) && cg_span_starts(span, text);
}

/* Whether SPAN is among the words of LIST, where "abc*" stands for all that start with abc. */
gboolean cg_span_in(cg_span_t span, const char *list);

/* A name or string without its sigil and quotes. */
cg_span_t cg_span_bare(cg_span_t span);

/* Owned by the caller. */
char *cg_span_dup(cg_span_t span);

/* "llvm.maximum" for "@llvm.maximum.f32". Owned by the caller. */
char *cg_span_without_types(cg_span_t intrinsic);

/* For GHashTable keys that point to a cg_span_t. */
guint cg_span_hash(gconstpointer span);
gboolean cg_span_equal(gconstpointer a, gconstpointer b);
