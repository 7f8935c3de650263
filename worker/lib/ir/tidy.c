#include "worker/lib/ir/tidy.h"

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/index.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/source.h"

#define OUTSIDE_STRINGS(pattern) "\"[^\"]*+\"(*SKIP)(*FAIL)|" pattern
#define DEBUG_LINES "^ +(?:#dbg_|(?:tail )?call .*@llvm\\.dbg\\.).*\\n"

enum {
    DEBUG_INFO = 1 /* its row in the table below */
};

/* What a crash seldom needs. Of two overlapping rules, the wider comes first. */
static cg_rewrite_t removable_details[] = {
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
    if (kind >= G_N_ELEMENTS(removable_details))
        return NULL;
    return cg_rewrite(&removable_details[kind], 1, module);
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

char *cg_tidy_subtarget(const char *module)
{
    static cg_rewrite_t attributes[] = {
        {CG_PATTERN(" \"target-(?:cpu|features)\"=\"[^\"]*\""), ""},
        /* A group may be missing, but not empty. */
        {CG_PATTERN("(?m)^attributes #\\d+ = \\{ *\\}\\n"), ""},
    };
    return cg_rewrite(attributes, G_N_ELEMENTS(attributes), module);
}

char *cg_tidy_code_with_attributes(const char *module)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) code = g_string_new(NULL);
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t entity = cg_next_entity(&rest);
        if (entity.kind == CG_ENTITY_ATTRIBUTES)
            g_hash_table_insert(
                groups, cg_span_dup(entity.name),
                g_strchomp(cg_span_dup((cg_span_t){entity.name.end, entity.text.end})));
        else if (entity.kind == CG_ENTITY_FUNCTION && entity.is_defined)
            g_string_append_len(code, entity.text.start, (gssize)cg_span_length(entity.text));
    }
    g_autoptr(GArray) edits = cg_edits_new();
    cg_span_t rest = cg_span_of(code->str);
    for (cg_token_t token; (token = cg_lex_to(&rest, '#')).kind;) {
        g_autofree char *name = cg_span_dup(token.text);
        const char *group = g_hash_table_lookup(groups, name);
        cg_edits_replace(edits, token.text, "%s", group ? group : "");
    }
    return g_string_free(cg_edits_apply(edits, cg_span_of(code->str)), FALSE);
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
    *name = NULL;
    CG_EACH_MATCH (match, cg_pattern_match(&definition, module)) {
        if (g_strcmp0(*name, function) == 0)
            break;
        body = cg_match_span(match, 0, module).end;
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
        cg_entity_t entity = cg_next_entity(&rest);
        if (is_removable(&entity)) {
            cg_entity_t *copy = g_new(cg_entity_t, 1);
            *copy = entity;
            g_hash_table_replace(unused, &copy->name, copy);
        } else {
            g_array_append_val(used, entity.text);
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
    g_autoptr(GArray) edits = cg_edits_new();
    g_autoptr(GList) left = g_hash_table_get_values(unused);
    for (const GList *item = left; item; item = item->next)
        cg_edits_remove(edits, ((const cg_entity_t *)item->data)->text);
    return g_string_free(cg_edits_apply(edits, cg_span_of(module)), FALSE);
}

/* NAMES maps old names to new ones, both with their sigil. */
static GHashTable *new_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* A label is spelt as its uses are. */
static char *key_of(cg_token_t token)
{
    g_autofree char *text = cg_span_dup(token.text);
    return g_strconcat(token.kind == CG_TOKEN_LABEL ? "%" : "", text, NULL);
}

static void give_name(GHashTable *names, cg_token_t token, const char *stem, guint *count)
{
    char *name = *count ? g_strdup_printf("%s%u", stem, *count) : g_strdup(stem);
    g_hash_table_insert(names, key_of(token), name);
    ++*count;
}

static void apply_names(GArray *edits, cg_span_t text, GHashTable *names)
{
    char previous = '\n';
    for (cg_token_t token; (token = cg_lex(&text)).kind; previous = token.kind) {
        /* The fields of metadata look like labels too. */
        gboolean is_label = token.kind == CG_TOKEN_LABEL && previous == '\n';
        g_autofree char *key = is_label || strchr("%@#", token.kind) ? key_of(token) : NULL;
        const char *name = key ? g_hash_table_lookup(names, key) : NULL;
        if (name)
            cg_edits_replace(edits, token.text, "%s", name + is_label);
    }
}

char *cg_tidy_global_names(const char *module)
{
    g_autoptr(GHashTable) names = new_names();
    guint functions = 0;
    guint variables = 0;
    guint types = 0;
    guint groups = 0;
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t entity = cg_next_entity(&rest);
        cg_token_t name = cg_lex_peek(entity.name);
        gboolean is_function = entity.kind == CG_ENTITY_FUNCTION;
        if (name.kind == '%')
            give_name(names, name, "%T", &types);
        else if (name.kind == '#')
            g_hash_table_insert(names, key_of(name), g_strdup_printf("#%u", groups++));
        else if (name.kind == '@' && !cg_span_starts(name.text, "@llvm."))
            give_name(names, name, is_function ? "@f" : "@g",
                      is_function ? &functions : &variables);
    }
    g_autoptr(GArray) edits = cg_edits_new();
    apply_names(edits, cg_span_of(module), names);
    return g_string_free(cg_edits_apply(edits, cg_span_of(module)), FALSE);
}

/* An argument's name stands last before its comma; a type's does not. Returns how many arguments
 * had only a number. */
static guint name_arguments(GHashTable *names, cg_span_t list)
{
    guint count = 0;
    guint numbered = 0;
    cg_lex(&list);
    for (cg_token_t token; (token = cg_lex_peek(list)).kind && token.kind != ')';) {
        if (!cg_lex_group(&list) && cg_lex(&list).kind == '%' &&
            strchr(",)", cg_lex_peek(list).kind)) {
            numbered += g_ascii_isdigit(token.text.start[1]);
            give_name(names, token, "%a", &count);
        }
    }
    return numbered;
}

/* The entry block gets a label only if there are other blocks. */
static void rename_in_function(GArray *edits, const cg_entity_t *function)
{
    g_autoptr(GHashTable) names = new_names();
    cg_span_t body = function->body;
    guint numbered = name_arguments(names, (cg_span_t){function->name.end, function->text.end});
    cg_token_t entry = cg_lex_peek(body);
    gboolean has_label = entry.kind == CG_TOKEN_LABEL;
    g_hash_table_insert(names, has_label ? key_of(entry) : g_strdup_printf("%%%u", numbered),
                        g_strdup("%entry"));
    cg_span_t label = has_label ? cg_lex_line(&body) : (cg_span_t){body.start, body.start};
    guint blocks = 1;
    guint values = 0;
    while (body.start < body.end) {
        cg_span_t line = cg_lex_line(&body);
        cg_token_t token = cg_lex(&line);
        if (token.kind == CG_TOKEN_LABEL)
            give_name(names, token, "%bb", &blocks);
        else if (token.kind == '%' && cg_lex(&line).kind == '=')
            give_name(names, token, "%v", &values);
    }
    cg_edits_replace(edits, label, "%s", blocks > 1 ? "entry:\n" : "");
    apply_names(edits, function->text, names);
}

char *cg_tidy_local_names(const char *module)
{
    g_autoptr(GArray) edits = cg_edits_new();
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t entity = cg_next_entity(&rest);
        if (entity.kind == CG_ENTITY_FUNCTION && entity.is_defined)
            rename_in_function(edits, &entity);
    }
    return g_string_free(cg_edits_apply(edits, cg_span_of(module)), FALSE);
}

#define TYPE                                                                                       \
    "(?<![\\w.%@])(<[^<>]*>|\\{[^{}]*\\}|\\[\\d[^][]*\\]|(?:[ib]\\d+|half|bfloat|float|"           \
    "double|fp128|x86_fp80|ppc_fp128|ptr|void)\\b(?: addrspace\\(\\d+\\))?)"
#define CONSTANT                                                                                   \
    "(?:undef|poison|null|zeroinitializer|true|false|(?:-|f)?\\d[\\w.+-]*|"                        \
    "[+-](?:inf|[qs]?nan(?:\\(\\w+\\))?))(?=[,)\\n]| to )"

/* Goes through the changes of some kind, and makes one of them. */
typedef struct {
    GArray *edits;
    guint to_pass;    /* how many changes come before that one */
    const char *name; /* for a new argument */
    cg_entity_t function;
} walk_t;

static gboolean is_chosen(walk_t *walk)
{
    return !walk->edits->len && walk->to_pass-- == 0;
}

/* Group 1 of the first match, which is a type; empty if there is no match. */
static cg_span_t find_type(cg_pattern_t *pattern, cg_span_t text)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match_span(pattern, text);
    return match ? cg_match_span(match, 1, text.start) : (cg_span_t){text.start, text.start};
}

static void add_argument(walk_t *walk, cg_span_t type)
{
    cg_span_t rest = {walk->function.name.end, walk->function.text.end};
    const char *open = rest.start;
    cg_lex_group(&rest);
    const char *close = rest.start - 1;
    gboolean is_variadic = close[-1] == '.';
    const char *at = is_variadic ? close - strlen("...") : close;
    cg_edits_replace(walk->edits, (cg_span_t){at, at}, "%s%.*s %s%s",
                     is_variadic || at == open + 1 ? "" : ", ", CG_SPAN_ARGUMENTS(type), walk->name,
                     is_variadic ? ", " : "");
}

/* A backend may need these as immediates, although the verifier takes any value. */
static gboolean takes_immediates(cg_span_t instruction)
{
    g_auto(GStrv) hints = cg_operations(instruction, CG_OPERATION_HINT);
    g_auto(GStrv) rare = cg_operations(instruction, CG_OPERATION_RARE);
    return *hints || (*rare && cg_backend_owning(CG_INTRINSICS, cg_span_of(*rare)));
}

/* Constants become arguments: any in an instruction that has no variable, since that would be
 * folded, and the zeros and ones that llvm-reduce puts into operations. Elsewhere only undefined
 * values do, except where they are the usual way to write the instruction. */
static void replace_constants(walk_t *walk, cg_span_t instruction)
{
    static cg_pattern_t operand = CG_PATTERN(TYPE "(?: [a-z]+)*? (?:%[\\w.]+, )?(" CONSTANT ")");
    cg_span_t opcode = cg_lex_peek(instruction).text;
    if (cg_span_in(opcode, "ret alloca phi landingpad catch filter"))
        return;
    gboolean keeps_numbers = takes_immediates(instruction);
    gboolean has_variable = keeps_numbers;
    cg_span_t rest = instruction;
    for (cg_token_t token; (token = cg_lex(&rest)).kind && !cg_span_is(token.text, "label");)
        has_variable |= token.kind == '%';
    if (has_variable && cg_span_in(opcode, "shufflevector insertelement insertvalue"))
        return;
    g_auto(GStrv) operations = cg_operations(instruction, CG_OPERATION_COMMON | CG_OPERATION_RARE);
    const char *doubtful = *operations && !keeps_numbers
                               ? "undef poison null zeroinitializer 0 1 true false "
                                 "0.000000e+00 1.000000e+00"
                               : "undef poison null";
    CG_EACH_MATCH (match, cg_pattern_match_span(&operand, instruction)) {
        cg_span_t value = cg_match_span(match, 2, instruction.start);
        if ((!has_variable || cg_span_in(value, doubtful)) && is_chosen(walk)) {
            cg_edits_replace(walk->edits, value, "%s", walk->name);
            add_argument(walk, cg_match_span(match, 1, instruction.start));
        }
    }
}

static cg_span_t return_type(const walk_t *walk)
{
    static cg_pattern_t before_name = CG_PATTERN(TYPE " $");
    return find_type(&before_name,
                     (cg_span_t){walk->function.text.start, walk->function.name.start});
}

static const char *zero_of(cg_span_t type)
{
    if (cg_span_in(type, "i* ptr*"))
        return *type.start == 'i' ? " 0" : " null";
    return cg_span_is(type, "void") ? "" : " zeroinitializer";
}

static void replace_unreachable(walk_t *walk, cg_span_t instruction)
{
    cg_span_t opcode = cg_lex_peek(instruction).text;
    if (!cg_span_is(opcode, "unreachable") || !is_chosen(walk))
        return;
    cg_span_t type = return_type(walk);
    cg_edits_replace(walk->edits, opcode, "ret %.*s%s", CG_SPAN_ARGUMENTS(type), zero_of(type));
}

/* Right for most instructions. A wrong guess makes an invalid module, which its test rejects. */
static cg_span_t result_type(cg_span_t instruction)
{
    static cg_pattern_t first = CG_PATTERN(TYPE);
    static cg_pattern_t converted = CG_PATTERN(" to " TYPE "$");
    static cg_pattern_t element = CG_PATTERN("x " TYPE ">");
    static cg_pattern_t lanes = CG_PATTERN("(<(?:vscale x )?\\d+ x )");
    cg_span_t opcode = cg_lex_peek(instruction).text;
    if (cg_span_in(opcode, "icmp fcmp")) {
        cg_span_t shape = find_type(&lanes, instruction);
        return cg_span_of(cg_span_length(shape) ? cg_phrase("%.*si1>", CG_SPAN_ARGUMENTS(shape))
                                                : "i1");
    }
    cg_span_t type = find_type(&converted, instruction);
    if (cg_span_length(type))
        return type;
    return find_type(cg_span_is(opcode, "extractelement") ? &element : &first, instruction);
}

static guint count_mentions(const walk_t *walk, cg_span_t name)
{
    guint mentions = 0;
    cg_span_t rest = walk->function.body;
    for (cg_token_t token; (token = cg_lex_to(&rest, '%')).kind;)
        mentions += cg_span_equal(&token.text, &name);
    return mentions;
}

static cg_pattern_t idle_return = CG_PATTERN("  ret (void|[^%\\n]*)\\n\\z");

/* The unused result NAME is returned if the function returns only a constant, or else stored. */
static void use_result(walk_t *walk, cg_span_t name, cg_span_t instruction)
{
    if (walk->edits->len || count_mentions(walk, name) > 1)
        return;
    cg_span_t type = result_type(instruction);
    cg_span_t returned = find_type(&idle_return, walk->function.body);
    if (cg_span_length(returned) && is_chosen(walk)) {
        cg_edits_replace(walk->edits, return_type(walk), "%.*s", CG_SPAN_ARGUMENTS(type));
        cg_edits_replace(walk->edits, returned, "%.*s %.*s", CG_SPAN_ARGUMENTS(type),
                         CG_SPAN_ARGUMENTS(name));
    }
    if (is_chosen(walk)) {
        cg_edits_replace(walk->edits, (cg_span_t){instruction.end, instruction.end},
                         "  store %.*s %.*s, ptr %s\n", CG_SPAN_ARGUMENTS(type),
                         CG_SPAN_ARGUMENTS(name), walk->name);
        add_argument(walk, cg_span_of("ptr"));
    }
}

static void keep_live(walk_t *walk)
{
    for (int uses_results = 0; uses_results < 2; uses_results++) {
        for (cg_span_t lines = walk->function.body; lines.start < lines.end;) {
            cg_span_t instruction = cg_lex_line(&lines);
            cg_token_t result = cg_lex_peek(instruction);
            if (result.kind == '%')
                cg_lex_to(&instruction, '=');
            if (!uses_results) {
                replace_constants(walk, instruction);
                replace_unreachable(walk, instruction);
            } else if (result.kind == '%') {
                use_result(walk, result.text, instruction);
            }
        }
    }
}

static char *make_change(const char *module, guint change, void (*walk_function)(walk_t *))
{
    g_autoptr(GArray) edits = cg_edits_new();
    g_autofree char *name = g_strdup_printf("%%new.%x", g_str_hash(module));
    walk_t walk = {.edits = edits, .to_pass = change, .name = name};
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end && !edits->len;) {
        walk.function = cg_next_entity(&rest);
        walk_function(&walk);
    }
    return edits->len ? g_string_free(cg_edits_apply(edits, cg_span_of(module)), FALSE) : NULL;
}

char *cg_tidy_keep_live(const char *module, guint change)
{
    return make_change(module, change, keep_live);
}

/* --- Changes that show what a failure does not need --- */

/* The type that stands before a use of NAME in CODE; empty if there is none. */
static cg_span_t type_at_use(cg_span_t code, cg_span_t name)
{
    static cg_pattern_t operands =
        CG_PATTERN(TYPE "(?: [a-z]+)*? (?:(%[\\w.]+)(?:, (%[\\w.]+))?|[^ ,]+, (%[\\w.]+))");
    CG_EACH_MATCH (match, cg_pattern_match_span(&operands, code)) {
        /* The last group that took part is the second operand, if there is one. */
        cg_span_t last = cg_match_span(match, g_match_info_get_match_count(match) - 1, code.start);
        g_autofree char *first = g_match_info_fetch(match, 2);
        if (cg_span_is(name, first) || cg_span_equal(&last, &name))
            return cg_match_span(match, 1, code.start);
    }
    return (cg_span_t){code.start, code.start};
}

/* The last of LINES comes first, since it may be the only user of those before it. */
static void replace_instructions(walk_t *walk, cg_span_t lines)
{
    for (const char *end = lines.end, *start; end > lines.start; end = start) {
        const char *newline = memrchr(lines.start, '\n', (size_t)(end - 1 - lines.start));
        start = newline ? newline + 1 : lines.start;
        cg_span_t instruction = {start, end};
        cg_token_t result = cg_lex(&instruction);
        if (result.kind != '%' || cg_lex(&instruction).kind != '=' || !is_chosen(walk))
            continue;
        cg_edits_remove(walk->edits, (cg_span_t){start, end});
        cg_span_t type = type_at_use(lines, result.text);
        g_autofree char *name = cg_span_dup(result.text);
        walk_t same_name = *walk;
        same_name.name = name;
        if (count_mentions(walk, result.text) > 1)
            add_argument(&same_name, cg_span_length(type) ? type : result_type(instruction));
    }
}

/* Ends the function after one of its first instructions, and returns that result. */
static void return_earlier(walk_t *walk)
{
    for (cg_span_t rest = walk->function.body; rest.start < rest.end;) {
        cg_span_t instruction = cg_lex_line(&rest);
        cg_token_t result = cg_lex(&instruction);
        if (cg_span_in(result.text, "br switch") || cg_span_starts(rest, "  ret "))
            return;
        cg_span_t type = result.kind == '%' ? type_at_use(rest, result.text) : cg_span_of("");
        if (!cg_span_length(type) || !is_chosen(walk))
            continue;
        cg_edits_replace(walk->edits, return_type(walk), "%.*s", CG_SPAN_ARGUMENTS(type));
        cg_edits_replace(walk->edits, rest, "  ret %.*s %.*s\n", CG_SPAN_ARGUMENTS(type),
                         CG_SPAN_ARGUMENTS(result.text));
    }
}

static void return_nothing(walk_t *walk)
{
    cg_span_t returned = find_type(&idle_return, walk->function.body);
    if (!cg_span_length(returned) || cg_span_is(returned, "void") || !is_chosen(walk))
        return;
    cg_edits_replace(walk->edits, return_type(walk), "void");
    cg_edits_replace(walk->edits, returned, "void");
}

static void drop_unused_arguments(walk_t *walk)
{
    cg_span_t list = {walk->function.name.end, walk->function.text.end};
    cg_token_t before = cg_lex(&list);
    for (cg_token_t last = before, token; !strchr(")\n", last.kind); last = token) {
        while (cg_lex_group(&list))
            continue;
        token = cg_lex(&list);
        if (!strchr(",)", token.kind))
            continue;
        /* It takes one comma along. */
        gboolean is_first = before.kind == '(';
        if (last.kind == '%' && !count_mentions(walk, last.text) && is_chosen(walk))
            cg_edits_remove(walk->edits,
                            (cg_span_t){before.text.start + is_first,
                                        is_first && token.kind == ',' ? cg_lex_peek(list).text.start
                                                                      : token.text.start});
        before = token;
    }
}

static void drop_values(walk_t *walk)
{
    if (!cg_span_length(walk->function.body))
        return;
    return_earlier(walk);
    return_nothing(walk);
    replace_instructions(walk, walk->function.body);
    drop_unused_arguments(walk);
}

char *cg_tidy_fewer_values(const char *module, guint change)
{
    return make_change(module, change, drop_values);
}

/* TEXT with NEW for each match of OLD outside strings. */
static char *replace_all(const char *text, const char *old, const char *new)
{
    g_autofree char *source = g_strconcat(OUTSIDE_STRINGS(""), old, NULL);
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, new, 0, NULL);
}

char *cg_tidy_fewer_keywords(const char *module, guint change)
{
    /* LLVM's parser knows which of these a function or call can do without. */
    static cg_pattern_t keyword = CG_PATTERN(
        "(?m)(?:^define|^declare|\\bcall|\\binvoke|\\G(?!\\A))"
        "(?:" TYPE "|[%@#!][-\\w.$]*|\"[^\"]*\"|\\d\\w*|[^\\w\\n])*+(?<keyword>[a-z]\\w*)");
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    CG_EACH_MATCH (match, cg_pattern_match(&keyword, module)) {
        g_autofree char *word = cg_pattern_group(match, "keyword");
        if (!cg_span_in(cg_span_of(word),
                        "asm metadata label null undef poison zeroinitializer true false"))
            cg_add_to_set(words, g_intern_string(word));
    }
    if (change >= words->len)
        return NULL;
    g_autofree char *old = g_strdup_printf(" %s\\b(?! \")(?:\\([^()]*\\)|(?<= cc| align) \\d+)?",
                                           (char *)words->pdata[change]);
    return replace_all(module, old, "");
}

#define OPERAND " (%[\\w.]+|<[^<>]*>|splat \\([^()]*\\)|[-+\\w.]+)"
#define CALL_TO(names) "(?m)(?:tail )?call (?:\\w+ )*?" TYPE " @llvm\\.(" names ")\\.[\\w.]+\\("

char *cg_tidy_plainer_operations(const char *module, guint change)
{
    /* An intrinsic that adds a mask, a length or a rounding mode to a plainer operation. */
    static cg_rewrite_t unwrapped[] = {
        {CG_PATTERN("@llvm\\.vp\\.(.*), <[\\w ]* x i1>.*, i32[^,\\n]*\\)"), "@llvm.\\1)"},
        {CG_PATTERN("@llvm\\.masked\\.([su](?:div|rem).*), <[\\w ]* x i1>.*\\)"), "@llvm.\\1)"},
        {CG_PATTERN("@llvm\\.experimental\\.constrained\\.(?!fcmp)(.*?), metadata.*\\)"),
         "@llvm.\\1)"},
        {CG_PATTERN(CALL_TO("f?(?:add|sub|mul)|[suf](?:div|rem)|shl|[al]shr|and|x?or") TYPE OPERAND
                    ", " TYPE OPERAND "\\).*"),
         "\\2 \\3 \\4, \\6"},
        {CG_PATTERN(
             CALL_TO("(?:fp)?trunc(?=\\.\\w+\\.)|[sz]ext|fpext|fpto[su]i(?!\\.sat)|[su]itofp")
                 TYPE OPERAND "\\).*"),
         "\\2 \\3 \\4 to \\1"},
    };
    static cg_rewrite_t direct[] = {
        {CG_PATTERN("indirectbr .*?\\[(label [^],]*).*"), "br \\1"},
        {CG_PATTERN("indirectbr .*(label [^],]*)\\].*"), "br \\1"},
    };
    for (guint i = 0; i <= G_N_ELEMENTS(direct); i++) {
        g_autofree char *plainer = i ? cg_rewrite(&direct[i - 1], 1, module)
                                     : cg_rewrite(unwrapped, G_N_ELEMENTS(unwrapped), module);
        if (!g_str_equal(plainer, module) && change-- == 0)
            return cg_tidy_unused(plainer);
    }
    return NULL;
}

/* How an intrinsic's name spells the scalar TYPE. */
static const char *mangled(const char *type)
{
    static const char *const types[] = {"half",  "bfloat",   "float",     "double",
                                        "fp128", "x86_fp80", "ppc_fp128", NULL};
    static const char *const suffixes[] = {"f16", "bf16", "f32", "f64", "f128", "f80", "ppcf128"};
    guint index = 0;
    return cg_words_find(types, type, &index) ? suffixes[index] : type;
}

/* A shape is what stands before a vector's element, such as "vscale x 4 x ", or "" for a scalar. */
static const char *mangled_shape(const char *shape)
{
    const char *lanes = shape + strcspn(shape, "0123456789");
    return *shape ? cg_phrase("%sv%.*s", lanes > shape ? "nx" : "", (int)strcspn(lanes, " "), lanes)
                  : "";
}

static gboolean is_shape(const char *part)
{
    return g_str_has_suffix(part, " x ");
}

/* The plainer ones to try in place of PART, which is a type or a vector's shape; the best first. */
static const char *const *plainer_than(const char *part)
{
    static const char *const scalar[] = {"", NULL};
    static const char *const fixed[] = {"", "4 x ", "2 x ", NULL};
    static const char *const any[] = {"", "4 x ", "2 x ", "vscale x 4 x ", "vscale x 2 x ", NULL};
    static const char *const integers[] = {"i32", "i64", "i8", "i128", "i256", NULL};
    static const char *const floats[] = {"float", "double", NULL};
    if (!is_shape(part))
        return strchr("i[{", *part) ? integers : floats;
    gboolean is_usual = cg_span_in(cg_span_of(mangled_shape(part)), "v2 v4 nxv2 nxv4");
    if (*part == 'v')
        return is_usual ? fixed : any;
    return is_usual ? scalar : fixed;
}

static char *replace_part(const char *module, const char *old, const char *new)
{
    static cg_rewrite_t zeros[] = {
        {CG_PATTERN("(\\bi\\d+ (?:%[\\w.]+, )?)zeroinitializer"), "\\g<1>0"},
        {CG_PATTERN("(\\b(?:half|b?float|double) (?:%[\\w.]+, )?)zeroinitializer"), "\\g<1>0.0"},
    };
    if (is_shape(old)) {
        g_autofree char *reshaped = replace_all(module, cg_phrase("<%s([^<>]*)>", old),
                                                *new ? cg_phrase("<%s\\1>", new) : "\\1");
        g_autofree char *spelt = cg_rewrite(zeros, G_N_ELEMENTS(zeros), reshaped);
        return replace_all(spelt, cg_phrase("(?<=\\.)%s(?=[a-z])", mangled_shape(old)),
                           mangled_shape(new));
    }
    g_autofree char *retyped =
        replace_all(module, cg_phrase("(?<![\\w.%%@])\\Q%s\\E(?!\\w)", old), new);
    return replace_all(retyped, cg_phrase("(?<=[.\\d])\\Q%s\\E(?=[.(])", mangled(old)),
                       mangled(new));
}

/* A target's intrinsic and inline asm may take any type, and yet work with only a few. */
static gboolean is_fixed_by_target(const char *module, const char *part, const char *triple)
{
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        g_autofree char *line = cg_span_dup(cg_lex_line(&rest));
        cg_span_t tokens = cg_span_of(line);
        if (strstr(line, part) &&
            (strstr(line, " asm ") || cg_uses_extensions(cg_lex_to(&tokens, '@').text, triple)))
            return TRUE;
    }
    return FALSE;
}

char *cg_tidy_plainer_types(const char *module, guint change, const char *triple)
{
    static cg_pattern_t odd_part = CG_PATTERN(OUTSIDE_STRINGS(
        "((?<=<)(?:vscale x )?\\d+ x |(?<!= )\\{ [\\w <>,]* \\}|\\[\\d+ x [\\w <>]*\\](?! c\")|"
        "(?<![\\w.%@])(?:i(?!(?:1|8|16|32|64)\\b)\\d+|half|bfloat|(?:x86_|ppc_)?fp(?:80|128))"
        "\\b)"));
    g_autoptr(GPtrArray) parts = cg_pattern_intern_all(&odd_part, module);
    for (guint i = 0, first = 0; i < parts->len; i++) {
        const char *part = parts->pdata[i];
        if (!g_ptr_array_find(parts, part, &first) || first < i ||
            is_fixed_by_target(module, part, triple))
            continue;
        for (const char *const *plain = plainer_than(part); *plain && !g_str_equal(*plain, part);
             plain++) {
            if (change-- == 0)
                return replace_part(module, part, *plain);
        }
    }
    return NULL;
}
