#include "worker/lib/reduce/tidy.h"

#include "proto/base/pattern.h"
#include "worker/lib/ir/lexer.h"

#define OUTSIDE_STRINGS(pattern) "\"[^\"]*+\"(*SKIP)(*FAIL)|" pattern
#define DEBUG_LINES "^ +(?:#dbg_|(?:tail )?call .*@llvm\\.dbg\\.).*\\n"

/* What these leave unused goes with them. The wider of two rules comes first. */
static cg_rewrite_t clutter[] = {
    {CG_PATTERN("(?m)" OUTSIDE_STRINGS(DEBUG_LINES "|,? ![a-zA-Z][\\w.]* !\\d+|^![a-zA-Z].*\\n")),
     ""},
    {CG_PATTERN("(?m)" OUTSIDE_STRINGS(DEBUG_LINES "|,? !dbg !\\d+|^!llvm\\.dbg\\..*\\n")), ""},
    {CG_PATTERN("(= alloca .*), i32 0(?=, align)"), "\\1"},
    {CG_PATTERN("(?m)^source_filename = .*\\n"), ""},
    {CG_PATTERN("(?m)^target datalayout = .*\\n"), ""},
    {CG_PATTERN("(?m)^target triple = .*\\n"), ""},
    {CG_PATTERN(OUTSIDE_STRINGS("(?<!attributes) #\\d+")), ""},
    {CG_PATTERN("(?m)^(declare .*) #\\d+$"), "\\1"},
    {CG_PATTERN(OUTSIDE_STRINGS(
         " (?:dso_local|(?:local_)?unnamed_addr|noundef|nonnull|nocapture|noalias|readonly|"
         "writeonly|immarg|captures\\([^)]*\\)|dereferenceable\\(\\d+\\))(?=[ ,)\\n])")),
     ""},
    {CG_PATTERN(OUTSIDE_STRINGS(" (?:internal|fastcc|tail|inbounds)(?= )")), ""},
};

char *cg_tidy_strip(const char *module, guint kind)
{
    if (kind >= G_N_ELEMENTS(clutter))
        return NULL;
    return cg_rewrite(&clutter[kind], 1, module);
}

char *cg_tidy_comments(const char *module)
{
    static cg_rewrite_t comments[] = {
        {CG_PATTERN(OUTSIDE_STRINGS(";.*")), ""},
        {CG_PATTERN("(?m)(?<![ \\t])[ \\t]++$"), ""},
    };
    return cg_rewrite(comments, G_N_ELEMENTS(comments), module);
}

char *cg_tidy_use_orders(const char *module)
{
    static cg_rewrite_t directives = {CG_PATTERN("(?m)^ *uselistorder.*\\n"), ""};
    return cg_rewrite(&directives, 1, module);
}

char *cg_tidy_addresses(const char *module)
{
    static cg_rewrite_t addresses[] = {
        {CG_PATTERN("(?m)^( +(?:store|%\\S+ = load) .*, ptr) (?:null|undef|poison)(?=,|$)"),
         "\\1 %new.address"},
        /* The list of arguments, in a function that now needs one more. */
        {CG_PATTERN("(?m)^(define [^@]*@[^(]*\\()(?=.*\\n(?:(?!\\}).*+\\n)*?.*%new\\.address)"),
         "\\1ptr %new.address, "},
        {CG_PATTERN("%new\\.address, \\)"), "%new.address)"},
    };
    return cg_rewrite(addresses, G_N_ELEMENTS(addresses), module);
}

char *cg_tidy_spacing(const char *module)
{
    static cg_rewrite_t spacing[] = {
        {CG_PATTERN("\\n+"), "\\n"},
        {CG_PATTERN("(?m)^\\}\\n(?!define )(?=.)"), "}\\n\\n"},
        {CG_PATTERN("(?m)^define "), "\\ndefine "},
        {CG_PATTERN("\\A\\n+"), ""},
    };
    return cg_rewrite(spacing, G_N_ELEMENTS(spacing), module);
}

typedef struct {
    cg_span_t text;
    cg_span_t name; /* empty for a line that stays in any case */
    gboolean is_used;
} line_t;

static cg_span_t removable_name(cg_span_t line)
{
    cg_span_t none = {line.start, line.start};
    gboolean is_declaration = cg_span_starts(line, "declare ");
    if (is_declaration || cg_span_starts(line, "attributes ")) {
        cg_token_t token = cg_lex(&line);
        while (token.kind && token.kind != (is_declaration ? '@' : '#'))
            token = cg_lex(&line);
        return token.text;
    }
    gboolean is_node = *line.start == '!' && g_ascii_isdigit(line.start[1]);
    return is_node || strchr("@%$", *line.start) ? cg_lex(&line).text : none;
}

static void mark_uses(cg_span_t text, GHashTable *named, GPtrArray *pending)
{
    for (cg_token_t token = cg_lex(&text); token.kind; token = cg_lex(&text)) {
        line_t *used = strchr("@%$!#", token.kind) ? g_hash_table_lookup(named, &token.text) : NULL;
        if (used && !used->is_used) {
            used->is_used = TRUE;
            g_ptr_array_add(pending, used);
        }
    }
}

char *cg_tidy_unused(const char *module)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    g_autoptr(GHashTable) named = g_hash_table_new(cg_span_hash, cg_span_equal);
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        line_t *line = g_new(line_t, 1);
        line->text = cg_lex_line(&rest);
        line->name = removable_name(line->text);
        line->is_used = !cg_span_length(line->name);
        g_ptr_array_add(lines, line);
        if (line->is_used)
            g_ptr_array_add(pending, line);
        else
            g_hash_table_insert(named, &line->name, line);
    }
    for (guint i = 0; i < pending->len; i++)
        mark_uses(((line_t *)pending->pdata[i])->text, named, pending);

    GString *out = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        const line_t *line = lines->pdata[i];
        if (line->is_used)
            g_string_append_len(out, line->text.start, (gssize)cg_span_length(line->text));
    }
    return g_string_free(out, FALSE);
}
