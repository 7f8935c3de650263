/* shell_words.h - the words and operators of a command line, as lit splits them.
 * Nothing is expanded or run. */
#pragma once

#include <glib.h>

typedef enum {
    CG_TOKEN_WORD,
    CG_TOKEN_PIPE,
    CG_TOKEN_END,    /* of a pipeline: ";", "&&", "||", "&", or the line's end */
    CG_TOKEN_INPUT,  /* "<", with its file as the text */
    CG_TOKEN_OUTPUT, /* a redirection of stdout, likewise; those of stderr give no token */
} cg_token_kind_t;

typedef struct {
    cg_token_kind_t kind;
    char *text; /* unquoted; NULL for an operator */
} cg_token_t;

/* An array of cg_token_t that ends with CG_TOKEN_END, or NULL if a quote is left open. */
GArray *cg_shell_words(const char *line);
