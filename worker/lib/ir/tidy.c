#include "worker/lib/ir/tidy.h"

#include "proto/base/pattern.h"
#include "worker/lib/ir/edits.h"
#include "worker/lib/ir/index.h"
#include "worker/lib/ir/source.h"

#define OUTSIDE_STRINGS(pattern) "\"[^\"]*+\"(*SKIP)(*FAIL)|" pattern
#define DEBUG_LINES "^ +(?:#dbg_|(?:tail )?call .*@llvm\\.dbg\\.).*\\n"

enum {
    DEBUG_INFO = 1 /* its row in the table below */
};

/* What a crash seldom needs. Of two overlapping rules, the wider comes first. */
static cg_rewrite_t clutter[] = {
    {CG_PATTERN("(?m)" OUTSIDE_STRINGS(DEBUG_LINES "|,? ![a-zA-Z][\\w.]* !\\d+|^![a-zA-Z].*\\n")),
     ""},
    [DEBUG_INFO] = {CG_PATTERN(
                        "(?m)" OUTSIDE_STRINGS(DEBUG_LINES "|,? !dbg !\\d+|^!llvm\\.dbg\\..*\\n")),
                    ""},
    {CG_PATTERN(OUTSIDE_STRINGS(",? ![a-zA-Z][\\w.]* !\\d+")), ""},
    {CG_PATTERN("(?m)^!(?!llvm\\.module\\.flags)[a-zA-Z].*\\n"), ""},
    {CG_PATTERN("(?m)^![a-zA-Z]\\S* = !\\{\\}\\n"), ""},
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

char *cg_tidy_debug_info(const char *module)
{
    return cg_tidy_strip(module, DEBUG_INFO);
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
        {CG_PATTERN("(?m)^( +(?:store|%\\S+ = load) .*, ptr) (?:null|undef|poison)(?=[, ]|$)"),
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

gboolean cg_tidy_lacks_layout(const char *module)
{
    g_autofree char *layout = cg_first_value(cg_span_of(module), "datalayout");
    return !layout && strstr(module, "addrspace(");
}

char *cg_tidy_layout_from(const char *module, const char *other)
{
    g_autofree char *layout = cg_first_value(cg_span_of(other), "datalayout");
    return layout ? g_strdup_printf("target datalayout = \"%s\"\n%s", layout, module)
                  : g_strdup(module);
}

char **cg_tidy_split(const char *module)
{
    static cg_pattern_t top_level = CG_PATTERN("\\n(?![\\s}]|\\S+:)");
    return g_regex_split(cg_pattern_regex(&top_level), module, 0);
}

char *cg_tidy_isolate(const char *module, const char *function, const char *triple)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(module, strlen(module));
    g_autoptr(cg_ir_t) ir = cg_ir_new(bytes, "");
    if (!cg_ir_function(ir, function))
        return g_strdup(module);
    cg_fit_request_t request = {.triple = triple, .only = function};
    g_autoptr(GBytes) text = cg_ir_fit(ir, &request).text;
    return text ? cg_span_dup(cg_span_of_bytes(text)) : g_strdup(module);
}

const char *cg_tidy_find_body(const char *module, const char *function, char **name)
{
    static cg_pattern_t definition =
        CG_PATTERN("(?m)^define (?!available_externally)[^@\\n]*@([A-Za-z_]\\w*)\\(.*\\{\\n");
    const char *body = NULL;
    g_autoptr(GMatchInfo) match = cg_pattern_match(&definition, module);
    for (*name = NULL; match && g_match_info_matches(match) && g_strcmp0(*name, function) != 0;
         g_match_info_next(match, NULL)) {
        int end = 0;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        body = module + end;
        g_free(*name);
        *name = g_match_info_fetch(match, 1);
    }
    return body;
}

/* Function definitions and named metadata, such as !llvm.module.flags, count as used. */
static gboolean is_removable(const cg_entity_t *entity)
{
    if (entity->kind == CG_ENTITY_METADATA)
        return g_ascii_isdigit(entity->name.start[1]);
    return cg_span_length(entity->name) &&
           !(entity->kind == CG_ENTITY_FUNCTION && entity->is_defined);
}

char *cg_tidy_unused(const char *module)
{
    g_autoptr(GArray) used = g_array_new(FALSE, FALSE, sizeof(cg_span_t));
    g_autoptr(GHashTable) unused = g_hash_table_new_full(cg_span_hash, cg_span_equal, NULL, g_free);
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t line = cg_entity_of_line(cg_lex_line(&rest));
        if (is_removable(&line)) {
            cg_entity_t *copy = g_new(cg_entity_t, 1);
            *copy = line;
            g_hash_table_replace(unused, &copy->name, copy);
        } else {
            g_array_append_val(used, line.text);
        }
    }
    for (guint i = 0; i < used->len; i++) {
        cg_span_t rest = g_array_index(used, cg_span_t, i);
        for (cg_token_t token; (token = cg_lex(&rest)).kind;) {
            const cg_entity_t *named = g_hash_table_lookup(unused, &token.text);
            if (named) {
                g_array_append_val(used, named->text);
                g_hash_table_remove(unused, &token.text);
            }
        }
    }
    g_autoptr(cg_edits_t) edits = cg_edits_new(cg_span_of(module));
    g_autoptr(GList) left = g_hash_table_get_values(unused);
    for (const GList *item = left; item; item = item->next)
        cg_edits_remove(edits, ((const cg_entity_t *)item->data)->text);
    return g_string_free(cg_edits_apply(edits), FALSE);
}
