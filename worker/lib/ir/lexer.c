#include "worker/lib/ir/lexer.h"

#include "proto/base/pattern.h"

static gboolean is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '.' || c == '_' || c == '-' || c == '$';
}

static gboolean is_sigil(char c)
{
    return c == '%' || c == '@' || c == '!' || c == '#' || c == '$';
}

static const char *find_or_end(const char *at, const char *end, char c)
{
    const char *found = memchr(at, c, (size_t)(end - at));
    return found ? found : end;
}

/* LLVM prints a quote inside a string as \22. */
static const char *skip_name(const char *at, const char *end)
{
    if (at < end && *at == '"') {
        at = find_or_end(at + 1, end, '"');
        return at + (at < end);
    }
    while (at < end && is_name_character(*at))
        at++;
    return at;
}

cg_token_t cg_lex(cg_span_t *rest)
{
    const char *at = rest->start;
    while (at < rest->end && (*at == ' ' || *at == '\0'))
        at++;
    if (at < rest->end && *at == ';')
        at = find_or_end(at, rest->end, '\n');
    cg_token_t token = {CG_TOKEN_END, {at, at}};
    if (at < rest->end) {
        token.kind = *at;
        if (is_sigil(*at)) {
            at = skip_name(at + 1, rest->end);
        } else if (*at == '"' || is_name_character(*at)) {
            at = skip_name(at, rest->end);
            if (at < rest->end && *at == ':')
                token.kind = CG_TOKEN_LABEL;
            else if (token.kind != '"')
                token.kind = CG_TOKEN_WORD;
        } else {
            at++;
        }
    }
    rest->start = token.text.end = at;
    return token;
}

gboolean cg_lex_word(cg_span_t *rest, const char *word)
{
    cg_token_t next = cg_lex_peek(*rest);
    if (next.kind != CG_TOKEN_WORD || !cg_span_is(next.text, word))
        return FALSE;
    rest->start = next.text.end;
    return TRUE;
}

static gboolean opens(char kind)
{
    return kind == '(' || kind == '[' || kind == '{' || kind == '<';
}

gboolean cg_lex_group(cg_span_t *rest)
{
    if (!opens(cg_lex_peek(*rest).kind))
        return FALSE;
    size_t depth = 0;
    char kind;
    do {
        kind = cg_lex(rest).kind;
        depth += opens(kind);
        depth -= kind == ')' || kind == ']' || kind == '}' || kind == '>';
    } while (depth && kind != CG_TOKEN_END && kind != '\n');
    return TRUE;
}

cg_span_t cg_lex_type(cg_span_t *rest)
{
    const char *start = cg_lex_peek(*rest).text.start;
    if (!cg_lex_group(rest))
        cg_lex(rest);
    for (;;) {
        char next = cg_lex_peek(*rest).kind;
        if (next == '*')
            cg_lex(rest);
        else if (next == '(' || cg_lex_word(rest, "addrspace"))
            cg_lex_group(rest);
        else
            return (cg_span_t){start, rest->start};
    }
}

cg_span_t cg_lex_line(cg_span_t *rest)
{
    cg_span_t line = {rest->start, find_or_end(rest->start, rest->end, '\n')};
    line.end += line.end < rest->end;
    rest->start = line.end;
    return line;
}

gboolean cg_token_starts_type(cg_token_t token)
{
    if (token.kind != CG_TOKEN_WORD)
        return token.kind == '%' || (opens(token.kind) && token.kind != '(');
    const char *text = token.text.start;
    if (cg_span_length(token.text) > 1 && (*text == 'i' || *text == 'b') &&
        g_ascii_isdigit(text[1]))
        return TRUE;
    return cg_span_in(token.text, "void ptr float double half bfloat fp128 x86_fp80 ppc_fp128 "
                                  "x86_mmx x86_amx token target metadata label");
}

gboolean cg_span_in(cg_span_t span, const char *list)
{
    size_t size = cg_span_length(span);
    while (*list) {
        const char *end = strchrnul(list, ' ');
        gboolean is_prefix = end[-1] == '*';
        size_t length = (size_t)(end - list) - (size_t)is_prefix;
        if ((is_prefix ? size >= length : size == length) && !memcmp(span.start, list, length))
            return TRUE;
        list = end + (*end == ' ');
    }
    return FALSE;
}

cg_span_t cg_span_bare(cg_span_t span)
{
    if (span.start < span.end && is_sigil(*span.start))
        span.start++;
    if (cg_span_length(span) >= 2 && *span.start == '"')
        return (cg_span_t){span.start + 1, span.end - 1};
    return span;
}

char *cg_span_dup(cg_span_t span)
{
    return g_strndup(span.start, cg_span_length(span));
}

char *cg_span_without_types(cg_span_t intrinsic)
{
    static cg_rewrite_t types = {
        CG_PATTERN("\\.((nx)?v\\d+|a\\d+)*([if]\\d+|bf16|ppcf128|p\\d+.*|sl?_.*|f_.*)(\\..*)?$"),
        ""};
    g_autofree char *name = cg_span_dup(cg_span_bare(intrinsic));
    return cg_rewrite(&types, 1, name);
}

guint cg_span_hash(gconstpointer span)
{
    const cg_span_t *text = span;
    guint hash = 0;
    for (const char *at = text->start; at < text->end; at++)
        hash = hash * 33 + (guchar)*at;
    return hash;
}

gboolean cg_span_equal(gconstpointer a, gconstpointer b)
{
    const cg_span_t *one = a;
    const cg_span_t *other = b;
    return cg_span_length(*one) == cg_span_length(*other) &&
           !memcmp(one->start, other->start, cg_span_length(*one));
}
