/* names.c - plain names for printed IR, so that two reductions of one bug read alike. */
#include "worker/lib/ir/lexer.h"
#include "worker/lib/reduce/tidy.h"

typedef struct {
    GHashTable *names; /* old to new, both with their sigil */
    guint functions, variables, types, arguments, values, blocks;
} naming_t;

static naming_t new_naming(void)
{
    return (naming_t){.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

static void clear_naming(naming_t *naming)
{
    g_hash_table_unref(naming->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(naming_t, clear_naming)

/* A label is spelt as its uses are. */
static char *key_of(cg_token_t token)
{
    g_autofree char *text = cg_span_dup(token.text);
    return g_strconcat(token.kind == CG_TOKEN_LABEL ? "%" : "", text, NULL);
}

static void give_name(naming_t *naming, cg_token_t token, const char *stem, guint *count)
{
    char *name = *count ? g_strdup_printf("%s%u", stem, *count) : g_strdup(stem);
    g_hash_table_insert(naming->names, key_of(token), name);
    ++*count;
}

static void append_renamed(GString *out, cg_span_t text, const naming_t *naming)
{
    const char *copied = text.start;
    char previous = '\n';
    for (cg_token_t token = cg_lex(&text); token.kind; token = cg_lex(&text)) {
        /* The fields of metadata look like labels too. */
        gboolean is_label = token.kind == CG_TOKEN_LABEL && previous == '\n';
        previous = token.kind;
        g_autofree char *key = is_label || strchr("%@", token.kind) ? key_of(token) : NULL;
        const char *name = key ? g_hash_table_lookup(naming->names, key) : NULL;
        if (name) {
            g_string_append_len(out, copied, token.text.start - copied);
            g_string_append(out, name + is_label);
            copied = token.text.end;
        }
    }
    g_string_append_len(out, copied, text.end - copied);
}

static cg_token_t skip_to(cg_span_t *rest, char kind)
{
    cg_token_t token = cg_lex(rest);
    while (token.kind && token.kind != kind)
        token = cg_lex(rest);
    return token;
}

static void name_global(naming_t *naming, cg_span_t line)
{
    gboolean is_function = cg_span_starts(line, "define ") || cg_span_starts(line, "declare ");
    if (*line.start == '%') {
        give_name(naming, cg_lex(&line), "%T", &naming->types);
    } else if (is_function || *line.start == '@') {
        cg_token_t token = skip_to(&line, '@');
        if (token.kind && !cg_span_starts(token.text, "@llvm."))
            give_name(naming, token, is_function ? "@f" : "@g",
                      is_function ? &naming->functions : &naming->variables);
    }
}

char *cg_tidy_global_names(const char *module)
{
    g_auto(naming_t) naming = new_naming();
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;)
        name_global(&naming, cg_lex_line(&rest));
    GString *out = g_string_new(NULL);
    append_renamed(out, cg_span_of(module), &naming);
    return g_string_free(out, FALSE);
}

/* An argument's name ends its part of the list; a type's does not. Returns the unnamed ones. */
static guint name_arguments(naming_t *naming, cg_span_t header)
{
    guint unnamed = 0;
    int depth = 0;
    skip_to(&header, '@');
    for (cg_token_t token = cg_lex(&header); token.kind; token = cg_lex(&header)) {
        char next = cg_lex_peek(header).kind;
        depth += (strchr("([{<", token.kind) != NULL) - (strchr(")]}>", token.kind) != NULL);
        if (!depth)
            break;
        if (depth == 1 && token.kind == '%' && (next == ',' || next == ')')) {
            unnamed += g_ascii_isdigit(token.text.start[1]);
            give_name(naming, token, "%a", &naming->arguments);
        }
    }
    return unnamed;
}

static void name_local(naming_t *naming, cg_span_t line)
{
    cg_token_t token = cg_lex(&line);
    if (token.kind == CG_TOKEN_LABEL)
        give_name(naming, token, naming->blocks ? "%bb" : "%entry", &naming->blocks);
    else if (token.kind == '%' && cg_lex(&line).kind == '=')
        give_name(naming, token, "%v", &naming->values);
}

/* Takes the function's body from REST. A lone block needs no label, and any other entry gets one.
 */
static void append_function(GString *out, cg_span_t header, cg_span_t *rest)
{
    g_auto(naming_t) naming = new_naming();
    guint unnamed = name_arguments(&naming, header);
    if (cg_lex_peek(*rest).kind == CG_TOKEN_LABEL) {
        name_local(&naming, cg_lex_line(rest));
    } else {
        g_hash_table_insert(naming.names, g_strdup_printf("%%%u", unnamed), g_strdup("%entry"));
        naming.blocks = 1;
    }
    const char *body = rest->start;
    while (rest->start < rest->end && *rest->start != '}')
        name_local(&naming, cg_lex_line(rest));
    append_renamed(out, header, &naming);
    if (naming.blocks > 1)
        g_string_append(out, "entry:\n");
    append_renamed(out, (cg_span_t){body, rest->start}, &naming);
}

char *cg_tidy_local_names(const char *module)
{
    GString *out = g_string_new(NULL);
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_span_t line = cg_lex_line(&rest);
        if (cg_span_starts(line, "define "))
            append_function(out, line, &rest);
        else
            g_string_append_len(out, line.start, (gssize)cg_span_length(line));
    }
    return g_string_free(out, FALSE);
}
