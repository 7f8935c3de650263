#include "worker/lib/ir/summary.h"

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/operations.h"

enum {
    CLEAR_INSTRUCTIONS_MAX = 12,
    NAMED_MAX = 3,
    USUAL_ELEMENTS_MAX = 64
};

/* The likelier an instruction is to blame, the higher. */
typedef enum {
    CONTROL,
    PLAIN,
    COMMON,
    RARE
} blame_t;

/* Operations that LLVM lowers by the same code, so that one missing case affects them all. */
static cg_rewrite_t siblings[] = {
    {CG_PATTERN("^llvm\\.(?:experimental\\.constrained\\.|vp\\.)?"), ""},
    {CG_PATTERN("^(?:l?l?(?:round|rint)|roundeven|nearbyint|floor|ceil)$"), "round"},
    {CG_PATTERN("^(?:min|max)(?:imum|num|imumnum)$"), "minimum"},
    {CG_PATTERN("^(?:a?(?:sin|cos|tan)[h2]?|sincos\\w*|(?:exp|log)(?:2|10)?|powi?)$"), "libm"},
    {CG_PATTERN("^(?:shl|[al]shr)$"), "shift"},
    {CG_PATTERN("^fsh[lr]$"), "funnel"},
    {CG_PATTERN("^[su](?:div|rem)$"), "divide"},
    {CG_PATTERN("^[su](?:min|max)$"), "min"},
    {CG_PATTERN("^[su](?:add|sub)(\\..*)$"), "add\\1"},
    {CG_PATTERN("^[su]((?:mul|div|shl)\\.(?:with|fix|sat)|cmp$|itofp$).*"), "\\1"},
    {CG_PATTERN("^f(?:add|sub|mul|div)$"), "float arithmetic"},
    {CG_PATTERN("^fcmps$"), "fcmp"},
    {CG_PATTERN("^fpto[su]i"), "fptoi"},
    {CG_PATTERN("^[sz]ext$"), "extend"},
    {CG_PATTERN("^ct[lt]z$"), "count"},
    {CG_PATTERN("^(vector\\.reduce|masked|matrix|coro|eh|experimental\\.gc)\\..*"), "\\1"},
    {CG_PATTERN("^mem(?:cpy|move|set)\\b"), "memory"},
    {CG_PATTERN("^stack(?:save|restore)$"), "stack"},
    {CG_PATTERN("^(?:va_(?:start|end|copy|arg))$"), "varargs"},
    {CG_PATTERN("^(?:invoke|landingpad|resume)$"), "landingpad"},
    {CG_PATTERN("^(?:catch|cleanup)\\w+$"), "funclet"},
    {CG_PATTERN("^(?:atomicrmw|cmpxchg|atomic access)$"), "atomic"},
    {CG_PATTERN("^(?:load|store)$"), "access"},
};

static cg_pattern_t exotic = CG_PATTERN(
    "^(?:llvm\\.(?:experimental\\.(?!constrained)|vp\\.|eh\\.sjlj|local|gc|init\\.tramp|"
    "\\w+\\.fix|\\w+\\.element\\.|(?:read|write)_\\w*register|convert\\.|sponentry|swift|"
    "(?:[gs]et|reset)\\.(?:rounding|fp)|flt\\.rounds|clear_cache|adjust\\.tramp)|"
    "blockaddress|inalloca|preallocated|swifterror|catch|cleanup|callbr|indirectbr|va_arg)");

typedef struct {
    const char *text, *element, *kind;
    guint rarity;
} type_t;

static const char *interned(cg_span_t span)
{
    g_autofree char *text = cg_span_dup(span);
    return g_intern_string(text);
}

static gboolean is_power_of_two(guint64 number)
{
    return (number & (number - 1)) == 0;
}

static type_t describe_scalar(const char *text)
{
    if (g_str_has_suffix(text, "*"))
        return (type_t){text, text, "pointer", 0};
    if (cg_is_integer_type(cg_span_of(text))) {
        guint64 bits = g_ascii_strtoull(text + 1, NULL, 10);
        gboolean is_odd = !is_power_of_two(bits) || bits == 2 || bits == 4 || bits > 128;
        return (type_t){text, text, "integer", is_odd ? CG_TYPE_RARE : bits == 128};
    }
    if (g_str_has_prefix(text, "ptr"))
        return (type_t){text, text, "pointer", strchr(text, '(') != NULL};
    if (cg_span_in(cg_span_of(text), "half bfloat float double fp128 x86_fp80 ppc_fp128"))
        return (type_t){text, text, "float", !cg_span_in(cg_span_of(text), "float double")};
    return (type_t){text, text, "aggregate", 1};
}

static type_t describe_type(cg_span_t span)
{
    static cg_pattern_t sequence =
        CG_PATTERN("^[<[](?<scalable>vscale x )?(?<count>\\d+) x (?<element>.*)[]>]$");
    const char *text = interned(span);
    g_autoptr(GMatchInfo) match = cg_pattern_match(&sequence, text);
    if (!match)
        return describe_scalar(text);
    g_autofree char *element = cg_pattern_group(match, "element");
    g_autofree char *digits = cg_pattern_group(match, "count");
    guint64 count = g_ascii_strtoull(digits, NULL, 10);
    type_t type = describe_scalar(g_intern_string(element));
    gboolean is_vector = *text == '<';
    gboolean is_odd =
        count > USUAL_ELEMENTS_MAX || (is_vector && (count == 1 || !is_power_of_two(count)));
    type.rarity += 1 + (is_odd ? 2 : 0) + (is_vector && g_str_equal(element, "i1"));
    return (type_t){text, type.element, is_vector ? "vector" : "aggregate", type.rarity};
}

/* Among equally rare types a float is the likelier cause, and a pointer the least. */
static guint suspicion(type_t type)
{
    return type.rarity * 4 + (g_str_equal(type.kind, "float")     ? 3
                              : g_str_equal(type.kind, "pointer") ? 1
                              : *type.kind                        ? 2
                                                                  : 0);
}

static type_t rarest_type(cg_span_t line)
{
    type_t rarest = {"", "", "", 0};
    for (cg_token_t token; (token = cg_lex_peek(line)).kind;) {
        gboolean is_type = token.kind != '%' && cg_token_starts_type(token) &&
                           !cg_span_in(token.text, "void label metadata token");
        cg_span_t rest = line;
        cg_span_t span = is_type ? cg_lex_type(&rest) : cg_span_of("");
        /* A constant aggregate, such as <i32 1, i32 2>, starts like a type. */
        static cg_pattern_t well_formed = CG_PATTERN("^(?:[<[](?:vscale x )?\\d+ x |<?{ |\\w)");
        if (is_type && cg_pattern_matches(&well_formed, interned(span)) &&
            suspicion(describe_type(span)) > suspicion(rarest))
            rarest = describe_type(span);
        if (cg_span_length(span) && *span.start != '{')
            line = rest;
        else
            cg_lex(&line);
    }
    return rarest;
}

typedef struct {
    const char *name; /* an intrinsic's is without its types */
    const char *callee;
    blame_t blame;
    type_t type;
    const char *cast; /* such as "i128 to bfloat", or NULL */
    const char *form; /* as special_form() gives it */
    gboolean has_only_constants;
} instruction_t;

/* These words turn a plain instruction or argument into one that a backend may lack. */
static gboolean take_modifier(cg_span_t line, instruction_t *instruction)
{
    for (cg_token_t word; (word = cg_lex(&line)).kind;) {
        if (word.kind == CG_TOKEN_WORD &&
            cg_span_in(
                word.text,
                "atomic blockaddress asm byval inalloca preallocated swifterror inreg sret nest")) {
            instruction->name =
                cg_span_is(word.text, "atomic") ? "atomic access" : interned(word.text);
            instruction->blame = RARE;
            g_autofree char *form = g_strconcat(instruction->name, " argument", NULL);
            if (!cg_span_in(word.text, "atomic blockaddress asm"))
                instruction->form = g_intern_string(form);
            return TRUE;
        }
    }
    return FALSE;
}

static const char *types_of_cast(cg_span_t line)
{
    static cg_rewrite_t cast = {CG_PATTERN("^.* (<[^>]*>|\\w+) %\\S+( to (?:<[^>]*>|\\w+))\\s*$"),
                                "\\1\\2"};
    g_autofree char *text = cg_span_dup(line);
    g_autofree char *types = cg_rewrite(&cast, 1, text);
    return g_str_equal(types, text) ? NULL : g_intern_string(types);
}

/* What sets a plain instruction apart, as a title says it; or NULL. */
static const char *special_form(cg_span_t line)
{
    static cg_rewrite_t forms[] = {
        {CG_PATTERN("^.* = (atomicrmw) (?:volatile )?(\\w+) .*"), "\\1 \\2"},
        {CG_PATTERN("^.* = alloca (.*), align (32|64|\\d{3,})\\b.*"), "alloca \\1 aligned to \\2"},
        {CG_PATTERN("^ *store (volatile )?.* (poison|undef), ptr.*"), "\\1store of \\2"},
        {CG_PATTERN("^.*\\b(load|store) volatile .*"), "volatile \\1"},
        {CG_PATTERN("^ *store (\\w+) .*, ptr @.*"), "store of \\1 to a global"},
        {CG_PATTERN("^.* = load (\\w+), ptr @.*"), "load of \\1 from a global"},
        {CG_PATTERN("^.*\\bcall [^@]*@(llvm\\.[\\w.]+)\\(.*"), "\\1"},
        {CG_PATTERN("^.*\\bcall [^@]*%[\\w.]+\\(.*"), "indirect call"},
        {CG_PATTERN("^.*\\bcall .*\\.\\.\\.\\).*"), "variadic call"},
    };
    g_autofree char *text = cg_span_dup(line);
    g_autofree char *form = cg_rewrite(forms, G_N_ELEMENTS(forms), g_strchomp(text));
    return g_str_equal(form, text) ? NULL : g_intern_string(form);
}

static instruction_t read_instruction(cg_span_t line)
{
    static cg_pattern_t without_variables = CG_PATTERN("^ *%\\S+ = (?!.*\\(\\))[^%]*$");
    instruction_t instruction = {
        .callee = "", .type = rarest_type(line), .form = special_form(line)};
    for (blame_t blame = RARE; blame >= COMMON; blame--) {
        g_auto(GStrv) names =
            cg_operations(line, blame == RARE ? CG_OPERATION_RARE : CG_OPERATION_COMMON);
        if (!*names)
            continue;
        instruction.name = g_intern_string(*names);
        instruction.blame = blame;
        instruction.cast = blame == COMMON ? types_of_cast(line) : NULL;
        g_autoptr(GMatchInfo) constants = cg_pattern_match_span(&without_variables, line);
        instruction.has_only_constants =
            constants && (blame == COMMON || g_str_has_prefix(*names, "llvm."));
        if (g_str_has_prefix(*names, "llvm."))
            instruction.callee = interned(cg_span_bare(cg_lex_to(&line, '@').text));
        return instruction;
    }
    if (take_modifier(line, &instruction))
        return instruction;
    const char *cast = types_of_cast(line);
    cg_token_t token = cg_lex(&line);
    if (token.kind == '%' && cg_lex(&line).kind == '=')
        token = cg_lex(&line);
    instruction.name = cg_span_is(token.text, "tail") ? "call" : interned(token.text);
    gboolean is_control = token.kind != CG_TOKEN_WORD ||
                          cg_is_integer_type(token.text) || /* a switch's case */

                          cg_span_in(token.text, "br ret unreachable to cleanup catch filter");
    instruction.cast = cg_span_is(token.text, "bitcast") && instruction.type.rarity ? cast : NULL;
    instruction.blame = is_control ? CONTROL : instruction.cast ? COMMON : PLAIN;
    return instruction;
}

/* A function's arguments alone can be to blame, so its header counts as an instruction. */
static GArray *read_instructions(const char *module)
{
    GArray *instructions = g_array_new(FALSE, FALSE, sizeof(instruction_t));
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_span_t line = cg_lex_line(&rest);
        instruction_t instruction = {"argument", "", CONTROL, .type = {"", "", "", 0}};
        if (cg_span_starts(line, "  ")) {
            instruction = read_instruction(line);
        } else if (cg_span_starts(line, "define ") || cg_span_starts(line, "declare ")) {
            /* Without the brace that opens the body, which reads like a struct's. */
            instruction.type = rarest_type((cg_span_t){line.start, MAX(line.start, line.end - 2)});
            if (!take_modifier(line, &instruction) && cg_span_starts(line, "declare "))
                continue;
        } else {
            continue;
        }
        g_array_append_val(instructions, instruction);
    }
    return instructions;
}

static const char *family_of(const char *name)
{
    g_autofree char *family = cg_rewrite(siblings, G_N_ELEMENTS(siblings), name);
    return g_intern_string(family);
}

static const char *intrinsic_group_of(const char *name)
{
    static cg_pattern_t group = CG_PATTERN("^llvm\\.((?:experimental\\.)?\\w+)\\.");
    g_autofree char *found = cg_pattern_find(&group, name);
    return g_intern_string(found ? found : "");
}

/* The first calling convention of MODULE, interned; or "". */
static const char *convention_of(const char *module)
{
    static cg_pattern_t convention =
        CG_PATTERN("(?m)(?:^define|^declare|\\bcall|\\binvoke) (?:\\w+ )*?"
                   "(\\w+cc|cc ?\\d+|(?:amdgpu|ptx|spir|aarch64)_\\w+) ");
    g_autofree char *found = cg_pattern_find(&convention, module);
    return g_intern_string(found ? found : "");
}

/* A reduction leaves only the attributes that the failure needs. strictfp goes with its
 * intrinsics. */
static const char *conditions_of(const char *module, const char *convention)
{
    static cg_pattern_t group = CG_PATTERN("(?m)^attributes #\\d+ = { (.*) }$");
    static cg_rewrite_t shorter[] = {
        {CG_PATTERN("\"target-(?:features|cpu)\"=|\"|\\bstrictfp\\b ?"), ""},
        {CG_PATTERN("^ +| +$"), ""}};
    static cg_pattern_t linkage = CG_PATTERN("(?m)^(?:@\\S+ =|declare|define)(?: \\w+)*? "
                                             "(thread_local|hidden|protected|extern_weak)\\b");
    g_autofree char *special = cg_pattern_find(&linkage, module);
    g_autoptr(GString) all = g_string_new(convention);
    g_string_append_printf(all, " %s", special ? special : "");
    g_autoptr(GPtrArray) groups = cg_pattern_intern_all(&group, module);
    CG_EACH_POINTER (const char, attributes, groups) {
        /* Only intrinsics have these, and LLVM adds them itself. */
        if (!strstr(attributes, "nocallback") && !strstr(attributes, "memory(") &&
            !strstr(all->str, attributes))
            g_string_append_printf(all, " %s", attributes);
    }
    g_autofree char *text = cg_rewrite(shorter, G_N_ELEMENTS(shorter), all->str);
    return g_intern_string(text);
}

/* A calling convention that a failure needs is likelier at fault than an everyday instruction,
 * which only gives it a value to pass. */
static void blame_convention(cg_ir_summary_t *summary, const char *module)
{
    const char *convention = convention_of(module);
    gboolean has_rival = summary->is_rare && !strchr(summary->operation, '+');
    gboolean is_at_fault = *convention && !has_rival && (summary->is_clear || !*summary->name);
    summary->conditions = conditions_of(module, is_at_fault ? "" : convention);
    if (!is_at_fault)
        return;
    g_autofree char *operation = g_strconcat(
        convention, " function", summary->type_rarity ? " on " : NULL, summary->type, NULL);
    summary->operation = g_intern_string(operation);
    summary->name = summary->family = convention;
    summary->is_clear = summary->stands_out = summary->computes = TRUE;
}

/* Every unusual type in the headers of MODULE's functions, since it takes them all. */
static void append_passed_types(GString *operation, const char *module)
{
    static cg_pattern_t vector = CG_PATTERN("(?m)(?:^define|\\G(?!\\A))[^<\\n]*(<[^<>\\n]*>)");
    g_autoptr(GPtrArray) types = cg_pattern_intern_all(&vector, module);
    guint named = 1;
    CG_EACH_POINTER (const char, type, types) {
        if (!strstr(operation->str, type) && named++ < NAMED_MAX)
            g_string_append_printf(operation, " and %s", type);
    }
}

/* Names each instruction that computes or is as much to blame as SUSPECT, since the reduction needs
 * them all. */
static const char *operation_of(const GArray *instructions, const instruction_t *suspect,
                                const char *module)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (suspect->blame == CONTROL) {
        g_string_printf(text, "passing %s", suspect->type.text);
        append_passed_types(text, module);
        return g_intern_string(text->str);
    }
    g_string_assign(text, *suspect->callee ? suspect->callee
                          : suspect->form  ? suspect->form
                                           : suspect->name);
    guint named = 1;
    CG_EACH (const instruction_t, each, instructions) {
        const char *name = each->form && !*each->callee ? each->form : each->name;
        if (each->blame >= MIN(suspect->blame, COMMON) &&
            family_of(each->name) != family_of(suspect->name) && !strstr(text->str, name) &&
            named++ < NAMED_MAX)
            g_string_append_printf(text, " + %s", name);
    }
    const char *type = suspect->cast && named == 1 ? suspect->cast : suspect->type.text;
    if (!*suspect->callee && *type && !strchr(type, '{') && !strstr(text->str, type) &&
        (suspect->type.rarity || (suspect->blame == COMMON && named == 1)))
        g_string_append_printf(text, " %s%s", named > 1 ? "on " : "", type);
    return g_intern_string(text->str);
}

/* An everyday instruction among several others, or beside a branch, only takes part. */
static gboolean stands_out(const GArray *instructions, const instruction_t *suspect,
                           const char *module)
{
    guint working = 0;
    CG_EACH (const instruction_t, each, instructions)
        working += each->blame != CONTROL;
    gboolean is_unusual = suspect->blame == RARE || suspect->type.rarity;
    return is_unusual ? working <= CLEAR_INSTRUCTIONS_MAX / 2
                      : working <= NAMED_MAX && !strstr(module, "  br i1 ");
}

static cg_ir_summary_t summarize_instructions(const char *module)
{
    g_autoptr(GArray) instructions = read_instructions(module);
    const instruction_t *suspect = NULL;
    CG_EACH (const instruction_t, each, instructions) {
        if (!suspect || each->blame > suspect->blame ||
            (each->blame == suspect->blame &&
             suspicion(each->type) >= suspicion(suspect->type) + (each->blame != RARE)))
            suspect = each;
    }
    if (!suspect || (suspect->blame == CONTROL && !suspect->type.rarity))
        return (cg_ir_summary_t){"", "", "", "", "", "", "", .conditions = ""};

    g_autoptr(GPtrArray) families = g_ptr_array_new();
    g_ptr_array_add(families, (char *)family_of(suspect->name));
    gboolean is_exotic = strstr(module, " gc \"") != NULL;
    CG_EACH (const instruction_t, each, instructions) {
        is_exotic |= cg_pattern_matches(&exotic, each->name);
        if (each->blame != suspect->blame || suspect->blame < COMMON ||
            g_ptr_array_find(families, family_of(each->name), NULL))
            continue;
        g_ptr_array_add(families, (char *)family_of(each->name));
    }
    guint count = families->len;
    g_ptr_array_sort(families, cg_compare_strings);
    g_ptr_array_add(families, NULL);
    g_autofree char *family = g_strjoinv(" ", (char **)families->pdata);
    return (cg_ir_summary_t){
        .operation = operation_of(instructions, suspect, module),
        .name = suspect->name,
        .family = g_intern_string(family),
        .type = g_intern_string(suspect->type.text),
        .element = g_intern_string(suspect->type.element),
        .type_kind = g_intern_string(suspect->type.kind),
        .intrinsic_group = intrinsic_group_of(suspect->name),
        .has_usual_element = !describe_scalar(suspect->type.element).rarity,
        .computes = suspect->blame >= COMMON,
        .is_rare = suspect->blame == RARE,
        .is_clear = count <= 2 && instructions->len <= CLEAR_INSTRUCTIONS_MAX,
        .stands_out = stands_out(instructions, suspect, module),
        .has_only_constants = suspect->has_only_constants,
        .is_exotic = is_exotic,
        .type_rarity = suspect->type.rarity,
    };
}

cg_ir_summary_t cg_ir_summarize(const char *module)
{
    cg_ir_summary_t summary = summarize_instructions(module);
    blame_convention(&summary, module);
    return summary;
}
