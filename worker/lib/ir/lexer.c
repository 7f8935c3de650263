#include "worker/lib/ir/lexer.h"

#include "proto/base/each.h"
#include "proto/model/backend.h"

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
    while (at < rest->end && (*at == ' ' || *at == '\t' || *at == '\0'))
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

cg_token_t cg_lex_to(cg_span_t *rest, char kind)
{
    cg_token_t token = cg_lex(rest);
    while (token.kind && token.kind != kind)
        token = cg_lex(rest);
    return token;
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

gboolean cg_is_integer_type(cg_span_t word)
{
    return cg_span_length(word) > 1 && (*word.start == 'i' || *word.start == 'b') &&
           g_ascii_isdigit(word.start[1]);
}

gboolean cg_token_starts_type(cg_token_t token)
{
    if (token.kind != CG_TOKEN_WORD)
        return token.kind == '%' || (opens(token.kind) && token.kind != '(');
    return cg_is_integer_type(token.text) ||
           cg_span_in(token.text,
                      "void ptr float double half bfloat fp128 token target metadata label") ||
           cg_backend_owning(CG_TYPES, token.text) ||
           cg_backend_owning(CG_EXTENSION_TYPES, token.text);
}

cg_span_t cg_span_bare(cg_span_t span)
{
    if (span.start < span.end && is_sigil(*span.start))
        span.start++;
    if (cg_span_length(span) >= 2 && *span.start == '"')
        return (cg_span_t){span.start + 1, span.end - 1};
    return span;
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

typedef struct {
    cg_span_t old;
    char *text;
} edit_t;

static void clear_edit(gpointer edit)
{
    g_free(((edit_t *)edit)->text);
}

GArray *cg_edits_new(void)
{
    GArray *edits = g_array_new(FALSE, FALSE, sizeof(edit_t));
    g_array_set_clear_func(edits, clear_edit);
    return edits;
}

void cg_edits_replace(GArray *edits, cg_span_t old, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_array_append_vals(edits, &(edit_t){old, g_strdup_vprintf(format, arguments)}, 1);
    va_end(arguments);
}

void cg_edits_insert(GArray *edits, const char *at, const char *text)
{
    g_array_append_vals(edits, &(edit_t){{at, at}, g_strdup(text)}, 1);
}

void cg_edits_remove(GArray *edits, cg_span_t old)
{
    g_array_append_vals(edits, &(edit_t){old, g_strdup("")}, 1);
}

static int by_place(gconstpointer a, gconstpointer b)
{
    const char *one = ((const edit_t *)a)->old.start;
    const char *other = ((const edit_t *)b)->old.start;
    return (one > other) - (one < other);
}

GString *cg_edits_apply(GArray *edits, cg_span_t text)
{
    g_array_sort(edits, by_place); /* stable */
    GString *out = g_string_sized_new(cg_span_length(text));
    const char *copied = text.start;
    CG_EACH (const edit_t, edit, edits) {
        if (edit->old.start < copied)
            continue;
        g_string_append_len(out, copied, edit->old.start - copied);
        g_string_append(out, edit->text);
        copied = edit->old.end;
    }
    return g_string_append_len(out, copied, text.end - copied);
}
