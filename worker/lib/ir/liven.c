/* liven.c - undoes what makes a reduced module unlike a program. llvm-reduce leaves constants for
 * operands, unused results and "unreachable", and the optimizer deletes such code. */
#include "proto/base/pattern.h"
#include "worker/lib/ir/edits.h"
#include "worker/lib/ir/index.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/tidy.h"

#define TYPE                                                                                       \
    "(?<![\\w.%@])(?<type><[^<>]*>|\\{[^{}]*\\}|\\[\\d[^][]*\\]|(?:[ib]\\d+|half|bfloat|float|"    \
    "double|fp128|x86_fp80|ppc_fp128|ptr|void)\\b(?: addrspace\\(\\d+\\))?)"
#define CONSTANT                                                                                   \
    "(?:undef|poison|null|zeroinitializer|true|false|(?:-|f)?\\d[\\w.+-]*|"                        \
    "[+-](?:inf|[qs]?nan(?:\\(\\w+\\))?))(?=[,)\\n]| to )"

/* A walk through the possible changes, which makes only one. */
typedef struct {
    cg_edits_t *edits;
    guint to_pass;    /* how many changes come before that one */
    const char *name; /* for a new argument */
    cg_entity_t function;
    cg_span_t body;
} walk_t;

static gboolean is_chosen(walk_t *walk)
{
    return !cg_edits_any(walk->edits) && walk->to_pass-- == 0;
}

/* The caller frees the result. */
static GMatchInfo *match_in(cg_pattern_t *pattern, cg_span_t text)
{
    GMatchInfo *match = NULL;
    g_regex_match_full(cg_pattern_regex(pattern), text.start, text.end - text.start, 0, 0, &match,
                       NULL);
    return match;
}

/* Empty if the group took no part in a match in TEXT. */
static cg_span_t group_in(const GMatchInfo *match, const char *name, cg_span_t text)
{
    int start = -1;
    int end = -1;
    if (g_match_info_matches(match))
        g_match_info_fetch_named_pos(match, name, &start, &end);
    return (cg_span_t){text.start + MAX(start, 0), text.start + MAX(end, 0)};
}

static cg_span_t find_type(cg_pattern_t *pattern, cg_span_t text)
{
    g_autoptr(GMatchInfo) match = match_in(pattern, text);
    return group_in(match, "type", text);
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

/* Any constant goes from an instruction that has no variable, since that would be folded. So do
 * the zeros and ones that llvm-reduce puts into arithmetic. Elsewhere only undefined values do,
 * except where they are the usual way to write it. */
static void replace_constants(walk_t *walk, cg_span_t instruction)
{
    static cg_pattern_t operand =
        CG_PATTERN(TYPE "(?: [a-z]+)*? (?:%[\\w.]+, )?(?<value>" CONSTANT ")");
    cg_span_t opcode = cg_lex_peek(instruction).text;
    if (cg_span_in(opcode, "ret alloca phi landingpad catch filter"))
        return;
    gboolean has_variable = FALSE;
    cg_span_t rest = instruction;
    for (cg_token_t token; (token = cg_lex(&rest)).kind && !cg_span_is(token.text, "label");)
        has_variable |= token.kind == '%';
    if (has_variable && cg_span_in(opcode, "shufflevector insertelement insertvalue"))
        return;
    g_auto(GStrv) arithmetic = cg_operations(instruction, CG_OPERATION_COMMON);
    const char *doubtful = *arithmetic ? "undef poison null zeroinitializer 0 1 true false "
                                         "0.000000e+00 1.000000e+00"
                                       : "undef poison null";
    g_autoptr(GMatchInfo) match = match_in(&operand, instruction);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        cg_span_t value = group_in(match, "value", instruction);
        if ((!has_variable || cg_span_in(value, doubtful)) && is_chosen(walk)) {
            cg_edits_replace(walk->edits, value, "%s", walk->name);
            add_argument(walk, group_in(match, "type", instruction));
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
    cg_span_t opcode = cg_lex_peek(instruction).text;
    if (cg_span_in(opcode, "icmp fcmp"))
        return cg_span_of("i1");
    cg_span_t type = find_type(&converted, instruction);
    if (cg_span_length(type))
        return type;
    return find_type(cg_span_is(opcode, "extractelement") ? &element : &first, instruction);
}

static gboolean is_used(const walk_t *walk, cg_span_t name)
{
    guint mentions = 0;
    cg_span_t rest = walk->body;
    for (cg_token_t token; mentions < 2 && (token = cg_lex_to(&rest, '%')).kind;)
        mentions += cg_span_equal(&token.text, &name);
    return mentions > 1;
}

/* Returns it if the function ends by returning nothing of worth, or else stores it. */
static void use_result(walk_t *walk, cg_span_t name, cg_span_t instruction)
{
    static cg_pattern_t idle_return = CG_PATTERN("  ret (?<type>void|[^%\\n]*)\\n\\z");
    if (cg_edits_any(walk->edits) || is_used(walk, name))
        return;
    cg_span_t type = result_type(instruction);
    cg_span_t returned = find_type(&idle_return, walk->body);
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

/* Takes the body from REST. */
static void walk_function(walk_t *walk, cg_span_t *rest)
{
    walk->body.start = rest->start;
    while (rest->start < rest->end && *rest->start != '}')
        cg_lex_line(rest);
    walk->body.end = rest->start;
    for (int uses_results = 0; uses_results < 2; uses_results++) {
        for (cg_span_t lines = walk->body; lines.start < lines.end;) {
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

char *cg_tidy_liven(const char *module, guint change)
{
    g_autoptr(cg_edits_t) edits = cg_edits_new(cg_span_of(module));
    g_autofree char *name = g_strdup_printf("%%new.%x", g_str_hash(module));
    walk_t walk = {.edits = edits, .to_pass = change, .name = name};
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        walk.function = cg_entity_of_line(cg_lex_line(&rest));
        if (walk.function.kind == CG_ENTITY_FUNCTION && walk.function.is_defined)
            walk_function(&walk, &rest);
    }
    return cg_edits_any(edits) ? g_string_free(cg_edits_apply(edits), FALSE) : NULL;
}
