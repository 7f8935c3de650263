/* shell.h - the words and operators of a command line, as lit splits them. Nothing is expanded or
 * run. */
#pragma once

#include <glib.h>

typedef enum {
    CG_SHELL_WORD,
    CG_SHELL_PIPE,
    CG_SHELL_END,    /* of a pipeline: ";", "&&", "||", "&", or the line's end */
    CG_SHELL_INPUT,  /* "<", with its file as the text */
    CG_SHELL_OUTPUT, /* a redirection of stdout, likewise; those of stderr give no token */
} cg_shell_kind_t;

typedef struct {
    cg_shell_kind_t kind;
    char *text; /* unquoted; NULL for an operator */
} cg_shell_token_t;

/* An array of cg_shell_token_t that ends with CG_SHELL_END, or NULL if a quote is left open. */
GArray *cg_shell_words(const char *line);

/* The words of LINE's first command, without its redirections; none if a quote is left open. Free
 * with g_strfreev(). */
char **cg_shell_command(const char *line);
