#include "worker/lib/lit/shell.h"

#include <string.h>

#include "proto/base/record.h"

static const char blanks[] = " \t\r\n";

/* Past the ">" that closes the "<" at OPEN within one word, or NULL. */
static const char *past_brackets(const char *open)
{
    int depth = 0;
    for (const char *at = open; *at && !strchr(" \t'\"%", *at); at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth == 0)
            return at + 1;
    }
    return NULL;
}

static const char *past_quote(const char *open)
{
    for (const char *at = open + 1; *at; at++) {
        if (*at == *open)
            return at + 1;
        if (*open == '"' && *at == '\\' && at[1])
            at++;
    }
    return NULL;
}

/* A stack dump prints arguments unquoted, so the brackets of "-passes=default<O2>" and of
 * "<source>" belong to their word. NULL if a quote is left open. */
static const char *past_word(const char *start)
{
    const char *at = start;
    while (at && *at && !strchr(" \t\r\n|&;>", *at)) {
        if (*at == '<' && !past_brackets(at))
            break;
        if (*at == '<')
            at = past_brackets(at);
        else if (*at == '\'' || *at == '"')
            at = past_quote(at);
        else
            at += *at == '\\' && at[1] ? 2 : 1;
    }
    return at;
}

static const char *read_word(const char *at, cg_shell_kind_t kind, GArray *tokens)
{
    at += strspn(at, blanks);
    const char *end = past_word(at);
    g_autofree char *quoted = end ? g_strndup(at, (gsize)(end - at)) : NULL;
    char *text = quoted ? g_shell_unquote(quoted, NULL) : NULL;
    if (!text)
        return NULL;
    CG_ADD_ROW(tokens, cg_shell_token_t, kind, text);
    return end;
}

static const char *read_token(const char *at, GArray *tokens)
{
    const char *arrow = at + (g_ascii_isdigit(*at) || *at == '&');
    if (*arrow == '>') {
        const char *file = arrow + 1 + strspn(arrow + 1, ">&");
        if (*at == '2' || (file[-1] == '&' && g_ascii_isdigit(*file)))
            return past_word(file + strspn(file, blanks));
        return read_word(file, CG_SHELL_OUTPUT, tokens);
    }
    if (*at == '<' && !past_brackets(at))
        return read_word(at + 1, CG_SHELL_INPUT, tokens);
    if (!strchr("|&;", *at))
        return read_word(at, CG_SHELL_WORD, tokens);
    CG_ADD_ROW(tokens, cg_shell_token_t, *at == '|' && at[1] != '|' ? CG_SHELL_PIPE : CG_SHELL_END,
               NULL);
    return at + (at[1] == *at || at[1] == '&' ? 2 : 1);
}

static void clear_token(gpointer token)
{
    g_free(((cg_shell_token_t *)token)->text);
}

GArray *cg_shell_words(const char *line)
{
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(cg_shell_token_t));
    g_array_set_clear_func(tokens, clear_token);
    for (const char *at = line + strspn(line, blanks); *at && *at != '#';) {
        at = read_token(at, tokens);
        if (!at)
            return NULL;
        at += strspn(at, blanks);
    }
    CG_ADD_ROW(tokens, cg_shell_token_t, CG_SHELL_END, NULL);
    return g_steal_pointer(&tokens);
}

char **cg_shell_command(const char *line)
{
    g_autoptr(GArray) tokens = cg_shell_words(line);
    GPtrArray *words = g_ptr_array_new();
    for (guint i = 0; tokens && g_array_index(tokens, cg_shell_token_t, i).text; i++) {
        cg_shell_token_t *token = &g_array_index(tokens, cg_shell_token_t, i);
        if (token->kind == CG_SHELL_WORD)
            g_ptr_array_add(words, g_strdup(token->text));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}
