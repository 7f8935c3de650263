#include "worker/lib/ir/source.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/mir.h"

/* Appends the non-ASCII character at AT as LLVM's lexer needs it, and returns its length. */
static size_t append_exotic(GString *out, const char *at, size_t left)
{
    gunichar c = g_utf8_get_char_validated(at, (gssize)left);
    if ((gint32)c < 0) {
        g_string_append_c(out, *at == '\xa0' ? ' ' : *at); /* Latin-1's no-break space */
        return 1;
    }
    size_t length = (size_t)g_unichar_to_utf8(c, NULL);
    if (g_unichar_isspace(c))
        g_string_append_c(out, ' ');
    else if (g_unichar_type(c) != G_UNICODE_FORMAT)
        g_string_append_len(out, at, (gssize)length);
    return length;
}

/* The length of the terminal colour code at AT, or 0. */
static size_t colour_length(const char *at, size_t left)
{
    if (left < 3 || at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2;
    while (length < left && (g_ascii_isdigit(at[length]) || at[length] == ';'))
        length++;
    return length < left && at[length] == 'm' ? length + 1 : 0;
}

static gboolean is_clean(const char *data, size_t size)
{
    guint8 bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (guint8)data[i];
    return !size || (bits < 0x80 && !memchr(data, '\r', size) && !memchr(data, '\033', size));
}

GBytes *cg_clean_text(GBytes *text)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (is_clean(data, size))
        return g_bytes_ref(text);
    GString *out = g_string_sized_new(size);
    gboolean quoted = FALSE;
    gboolean comment = FALSE;
    for (size_t at = 0; at < size;) {
        char c = data[at];
        size_t handled = (guint8)c >= 0x80 && !quoted ? append_exotic(out, data + at, size - at)
                                                      : colour_length(data + at, size - at);
        at += handled;
        if (handled)
            continue;
        at++;
        if (c == '\r' && at < size && (data[at] == '\n' || (data[at] == '\r' && !quoted)))
            continue;
        if (c == '\r' && !quoted)
            c = '\n';
        comment = c != '\n' && (comment || (c == ';' && !quoted));
        quoted ^= c == '"' && !comment;
        g_string_append_c(out, c);
    }
    return g_string_free_to_bytes(out);
}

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

/* Whether LINE starts a definition or declaration at the top level of a module. */
static gboolean is_top_level_ir(const char *line)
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
        return is_top_level_ir(lines[0]);
    g_autoptr(GString) head = g_string_new(lines[0]);
    for (guint i = 1; i < HEAD_LINES_MAX && lines[i] && *lines[i]; i++) {
        if (is_top_level_ir(head->str) || cg_pattern_matches(&opening, lines[i]))
            break;
        g_string_append_printf(head, " %s", lines[i]);
    }
    return is_top_level_ir(head->str);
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
    return is_top_level_ir(start) || cg_pattern_matches(&module_comment, heading);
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

/* A named type, metadata node or global. */
struct node {
    cg_span_t name;
    guint next, end; /* the names in its definition that are still to be followed */
    guint height;    /* the longest chain known to start here; 0 until it is visited */
};

struct graph {
    GArray *nodes;
    GArray *uses; /* of cg_span_t */
    guint brackets;
};

static void read_graph(cg_span_t text, struct graph *graph)
{
    guint depth = 0;
    struct node *open = NULL;
    for (cg_token_t token; (token = cg_lex(&text)).kind;) {
        depth += strchr("([{<", token.kind) != NULL;
        depth -= depth && strchr(")]}>", token.kind);
        graph->brackets = MAX(graph->brackets, depth);
        if (!depth && strchr("%!@", token.kind) && cg_lex_peek(text).kind == '=') {
            struct node node = {token.text, graph->uses->len, graph->uses->len, 0};
            g_array_append_val(graph->nodes, node);
            open = &g_array_index(graph->nodes, struct node, graph->nodes->len - 1);
        } else if (cg_span_is(token.text, "define")) {
            open = NULL;
        } else if (open && token.kind == *open->name.start) {
            g_array_append_val(graph->uses, token.text);
            open->end++;
        }
    }
}

/* Depth first, on a stack of its own. A name that closes a cycle is not followed again. */
static void measure(struct node *root, const GArray *uses, GHashTable *by_name)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_ptr_array_add(path, root);
    while (path->len) {
        struct node *node = path->pdata[path->len - 1];
        node->height = MAX(node->height, 1);
        if (node->next == node->end) {
            g_ptr_array_remove_index(path, path->len - 1);
            continue;
        }
        struct node *used =
            g_hash_table_lookup(by_name, &g_array_index(uses, cg_span_t, node->next));
        if (used && !used->height) {
            g_ptr_array_add(path, used);
            continue;
        }
        if (used && used->next == used->end)
            node->height = MAX(node->height, used->height + 1);
        node->next++;
    }
}

gboolean cg_ir_is_too_deep(cg_span_t text)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(struct node));
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(cg_span_t));
    struct graph graph = {nodes, uses, 0};
    read_graph(text, &graph);
    g_autoptr(GHashTable) by_name = g_hash_table_new(cg_span_hash, cg_span_equal);
    CG_EACH (struct node, node, nodes)
        g_hash_table_insert(by_name, &node->name, node);
    CG_EACH (struct node, node, nodes) {
        measure(node, uses, by_name);
        if (node->height > (*node->name.start == '%' ? CG_NESTING_MAX : CG_CHAIN_MAX))
            return TRUE;
    }
    return graph.brackets > CG_NESTING_MAX;
}
