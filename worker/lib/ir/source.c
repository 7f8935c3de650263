#include "worker/lib/ir/source.h"

#include "proto/base/pattern.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/mir.h"

/* Stricter than the lexer, since a sentence may start with "define" too. */
#define NAME "(\"[^\"]*\"|[-\\w$.]+)"
static cg_pattern_t top_level = CG_PATTERN(
    "^\\s*((define|declare)\\s[^@;`]*@" NAME "\\s*\\("
    "|target\\s+(triple|datalayout)\\s*=|source_filename\\s*=\\s*\"|module\\s+asm(\\s|\\(|$)"
    "|attributes\\s+#\\d+\\s*=|uselistorder(_bb)?\\s"
    "|@" NAME "\\s*=[^;]*\\b(global|constant|alias|ifunc)\\b"
    "|%" NAME "\\s*=\\s*type\\b|\\$" NAME "\\s*=\\s*comdat\\b"
    "|![-\\w$.\\\\]+\\s*=\\s*(distinct\\s+)?!|\\^\\d+\\s*=\\s*\\w+:)");

gboolean cg_may_hold_ir(const char *document)
{
    static cg_pattern_t keyword = CG_PATTERN("(?<!#)define|global|constant|body:");
    return cg_pattern_matches(&keyword, document);
}

gboolean cg_is_top_level_ir(const char *line)
{
    return cg_pattern_matches(&top_level, line);
}

gboolean cg_starts_entity(char **lines)
{
    enum {
        HEAD_LINES_MAX = 6
    };
    static cg_pattern_t opening = CG_PATTERN("^\\s*(?:(?:define|declare)(?:\\s|$)|[@%!]\\S+\\s*=)");
    if (!cg_pattern_matches(&opening, lines[0]))
        return cg_is_top_level_ir(lines[0]);
    g_autoptr(GString) head = g_string_new(lines[0]);
    for (guint i = 1; i < HEAD_LINES_MAX && lines[i] && *lines[i]; i++) {
        if (cg_is_top_level_ir(head->str) || cg_pattern_matches(&opening, lines[i]))
            break;
        g_string_append_printf(head, " %s", lines[i]);
    }
    return cg_is_top_level_ir(head->str);
}

gboolean cg_continues_entity(const char *line)
{
    static cg_pattern_t rest =
        CG_PATTERN("^\\s*(?:,|#\\d+\\s*$|c\"|\\[\\s*(?:\\d+ x |[a-z]\\w* "
                   "[-@\\d])|<?\\{|(?:nounwind|readnone|readonly|"
                   "zeroinitializer|undef|poison|null)\\b(?! [a-z]+ )|memory\\(|align \\d)");
    return cg_pattern_matches(&rest, line);
}

/* Unlike LLVM's printer, people break lines anywhere. */
static cg_token_t lex_across_lines(cg_span_t *rest)
{
    cg_token_t token = cg_lex(rest);
    while (g_ascii_isspace(token.kind))
        token = cg_lex(rest);
    return token;
}

guint cg_count_entity_lines(char **lines, gboolean *defines)
{
    cg_token_t first = cg_lex_peek(cg_span_of(lines[0]));
    gboolean awaits_body = cg_span_is(first.text, "define");
    gboolean awaits_parameters = cg_span_is(first.text, "declare");
    char last = '=';
    gboolean is_asm = cg_span_is(first.text, "module");
    *defines |= awaits_body || first.kind == '@';
    guint count = 0;
    for (gint64 depth = 0;
         lines[count] &&
         (depth > 0 || awaits_body || awaits_parameters || last == '=' || last == ',' ||
          (is_asm && cg_lex_peek(cg_span_of(lines[count])).kind == '"'));
         count++) {
        cg_span_t rest = cg_span_of(lines[count]);
        /* A Markdown fence ends a module that was cut short. */
        if (cg_span_in((cg_span_t){cg_lex_peek(rest).text.start, rest.end}, "```* ~~~*"))
            break;
        for (char kind; (kind = cg_lex(&rest).kind);) {
            depth += (strchr("{[(", kind) != NULL) - (strchr("}])", kind) != NULL);
            awaits_body &= kind != '{';
            awaits_parameters &= kind != '(';
            last = g_ascii_isspace(kind) ? last : kind;
        }
    }
    return count;
}

gboolean cg_starts_as_ir(cg_span_t text)
{
    enum {
        START_BYTES = 16 << 10
    };
    static cg_pattern_t module_comment = CG_PATTERN("; ModuleID = |RUN:.*\\b(llc|opt|llvm-as)\\b");
    cg_span_t rest = text;
    const char *code = lex_across_lines(&rest).text.start;
    g_autofree char *start = g_strndup(code, MIN((size_t)(text.end - code), START_BYTES));
    g_autofree char *heading = g_strndup(text.start, MIN((size_t)(code - text.start), START_BYTES));
    return cg_is_top_level_ir(start) || cg_pattern_matches(&module_comment, heading);
}

/* Whether the top-level TOKEN, followed by REST, starts to define a function, variable or asm. */
static gboolean starts_definition(cg_token_t token, cg_span_t rest)
{
    cg_span_t next = lex_across_lines(&rest).text;
    if (token.kind == '@')
        return cg_span_is(next, "=") && !cg_span_starts(lex_across_lines(&rest).text, "extern");
    return cg_span_is(token.text, "define") ||
           (cg_span_is(token.text, "module") && cg_span_is(next, "asm"));
}

cg_reason_t cg_module_flaw(GBytes *module)
{
    if (cg_is_bitcode(module))
        return cg_bitcode_flaw(module);
    g_autoptr(GBytes) clean = cg_clean_text(module);
    cg_span_t text = cg_span_of_bytes(clean);
    if (!cg_starts_as_ir(text))
        return CG_REASON_NONE;
    gboolean has_code = FALSE;
    gint64 depth = 0;
    for (cg_token_t token; (token = cg_lex(&text)).kind;) {
        const char *quote = memchr(token.text.start, '"', cg_span_length(token.text));
        if (quote && (quote == token.text.end - 1 || token.text.end[-1] != '"'))
            return CG_REASON_TRUNCATED;
        depth +=
            (token.kind == '{' || token.kind == '(') - (token.kind == '}' || token.kind == ')');
        has_code = has_code || (depth == 0 && starts_definition(token, text));
    }
    if (depth > 0)
        return CG_REASON_TRUNCATED;
    return has_code ? CG_REASON_NONE : CG_REASON_NO_CODE;
}

const char *cg_module_extension(GBytes *module)
{
    if (cg_is_bitcode(module))
        return ".bc";
    return cg_is_mir(cg_span_of_bytes(module)) ? ".mir" : ".ll";
}

static gboolean next_value(cg_span_t *rest, const char *key, cg_span_t *value)
{
    for (cg_token_t token; (token = cg_lex(rest)).kind;) {
        if ((token.kind != CG_TOKEN_WORD && token.kind != '"') ||
            !cg_span_is(cg_span_bare(token.text), key) || cg_lex(rest).kind != '=')
            continue;
        token = cg_lex(rest);
        *value = cg_span_bare(token.text);
        if (token.kind == '"' && cg_span_length(*value))
            return TRUE;
    }
    return FALSE;
}

char *cg_first_value(cg_span_t text, const char *key)
{
    cg_span_t value;
    return next_value(&text, key, &value) ? cg_span_dup(value) : NULL;
}

const char *cg_stated_triple(GBytes *module)
{
    cg_span_t text = cg_span_of_bytes(module);
    g_autofree char *triple = NULL;
    if (cg_is_bitcode(module)) {
        triple = cg_bitcode_triple(module);
    } else if (memmem(text.start, cg_span_length(text), "triple", strlen("triple"))) {
        g_autoptr(GBytes) clean = cg_clean_text(module);
        triple = cg_first_value(cg_span_of_bytes(clean), "triple");
    }
    return g_intern_string(triple && g_utf8_validate(triple, -1, NULL) ? triple : "");
}

gboolean cg_loses_values(const char *key, const char *before, const char *after)
{
    gboolean had_any = FALSE;
    for (cg_span_t old, rest = cg_span_of(before); next_value(&rest, key, &old); had_any = TRUE) {
        for (cg_span_t kept, other = cg_span_of(after); next_value(&other, key, &kept);) {
            if (cg_span_equal(&old, &kept))
                return FALSE;
        }
    }
    return had_any;
}
