/* scan.c - one pass over an entity's tokens, for its constructs, edit points and uses. */
#include "proto/base/pattern.h"
#include "worker/lib/ir/index.h"

typedef struct {
    cg_ir_t *ir;
    cg_entity_t *entity;
    cg_span_t line;          /* the current one */
    cg_span_t rest;          /* of that line */
    const char *callee;      /* where the line's call names it */
    gboolean only_addresses; /* the line is a getelementptr */
} scanner_t;

static void add_construct(scanner_t *scanner, cg_construct_t construct)
{
    GArray *constructs = scanner->ir->constructs;
    if (!construct.rule)
        return;
    /* Repeats come in runs and only waste memory, so checking the last few is enough. */
    guint recent = MIN(constructs->len - scanner->entity->constructs.first, 8);
    for (guint i = constructs->len - recent; i < constructs->len; i++) {
        const cg_construct_t *other = &g_array_index(constructs, cg_construct_t, i);
        if (other->rule == construct.rule && cg_span_equal(&other->text, &construct.text))
            return;
    }
    g_array_append_val(constructs, construct);
    scanner->ir->types_have_constructs |= scanner->entity->kind == CG_ENTITY_TYPE;
}

static void add_point(scanner_t *scanner, cg_edit_kind_t kind, cg_span_t text,
                      const cg_entity_t *function)
{
    g_array_append_vals(scanner->ir->points, &(cg_edit_point_t){kind, text, function}, 1);
}

/* Marks the text from the space or comma before START up to the scanner's position. */
static void add_clause(scanner_t *scanner, cg_edit_kind_t kind, const char *start)
{
    start -= start > scanner->line.start && start[-1] == ' ';
    start -= start > scanner->line.start && start[-1] == ',';
    add_point(scanner, kind, (cg_span_t){start, scanner->rest.start}, NULL);
}

static void add_use(scanner_t *scanner, cg_entity_t *used)
{
    if (used->last_user != scanner->entity && used != scanner->entity)
        g_ptr_array_add(scanner->ir->uses, used);
    used->last_user = scanner->entity;
}

static gboolean line_has(const scanner_t *scanner, const char *text)
{
    return memmem(scanner->line.start, cg_span_length(scanner->line), text, strlen(text)) != NULL;
}

/* The token after the next, which is an opening bracket. */
static cg_span_t argument(cg_span_t rest)
{
    cg_lex(&rest);
    return cg_lex(&rest).text;
}

static void on_address_space(scanner_t *scanner, cg_span_t word)
{
    cg_span_t number = argument(scanner->rest);
    cg_lex_group(&scanner->rest);
    if (!cg_span_is(number, "0"))
        add_construct(scanner, (cg_construct_t){&cg_address_space_rule, number, NULL});
    if (scanner->ir->has_program_space && cg_span_is(number, "1"))
        add_clause(scanner, CG_EDIT_PROGRAM_SPACE, word.start);
}

static void on_alloca(scanner_t *scanner, G_GNUC_UNUSED cg_span_t word)
{
    if (!line_has(scanner, ", addrspace("))
        add_point(scanner, CG_EDIT_ALLOCA, scanner->line, NULL);
}

/* The number of patchable bytes is the second of ARGUMENTS. */
static void on_stack_map(scanner_t *scanner, cg_span_t arguments)
{
    cg_span_t last = {0};
    guint commas = 0;
    for (cg_token_t token; commas < 2 && (token = cg_lex(&arguments)).kind && token.kind != ')';) {
        commas += token.kind == ',';
        last = token.kind == ',' ? last : token.text;
    }
    if (commas && last.start && g_ascii_isdigit(*last.start))
        add_point(scanner, CG_EDIT_PATCH_BYTES, last, NULL);
}

static void on_call(scanner_t *scanner, G_GNUC_UNUSED cg_span_t word)
{
    cg_span_t rest = scanner->rest;
    gboolean has_address_space = FALSE;
    while (rest.start < rest.end && !cg_token_starts_type(cg_lex_peek(rest))) {
        if (!cg_lex_group(&rest))
            has_address_space |= cg_span_is(cg_lex(&rest).text, "addrspace");
    }
    cg_span_t type = cg_lex_type(&rest);
    cg_token_t callee = cg_lex(&rest);
    scanner->callee = callee.text.start;
    if (cg_span_starts(callee.text, "@llvm.lifetime."))
        add_point(scanner, CG_EDIT_LIFETIME, scanner->line, NULL);
    else if (!has_address_space && !cg_span_is(callee.text, "asm"))
        add_point(scanner, CG_EDIT_CALL, (cg_span_t){type.start, type.start},
                  callee.kind == '@' ? cg_ir_lookup(scanner->ir, callee.text) : NULL);
    if (cg_span_starts(callee.text, "@llvm.experimental.") &&
        cg_span_in(callee.text, "@llvm.experimental.stackmap @llvm.experimental.patchpoint* "
                                "@llvm.experimental.gc.statepoint*"))
        on_stack_map(scanner, rest);
}

/* Asm that has only comments is the same on every target, unless a constraint or an operand's
 * modifier belongs to one. Clang adds x86's three clobbers to all asm; other targets ignore them.
 */
static void on_asm(scanner_t *scanner, cg_span_t word)
{
    static cg_pattern_t portable = CG_PATTERN(
        "^[a-z ]*\"(?: |\\\\0[9A]|/\\*[^\"*{]*\\*/|(?:#|//|\\$\\{:comment\\})[^\"\\\\{]*)*+\", \""
        "(?:[=+&%*!|,\\drminX]|~\\{(?:memory|cc|dirflag|fpsr|flags)\\})*+\"");
    g_autofree char *rest = cg_span_dup(scanner->rest);
    const cg_rule_t *rule =
        cg_pattern_matches(&portable, rest) ? &cg_portable_asm_rule : &cg_asm_rule;
    add_construct(scanner, (cg_construct_t){rule, word, NULL});
}

static void on_block_address(scanner_t *scanner, cg_span_t word)
{
    cg_entity_t *function = cg_ir_lookup(scanner->ir, argument(scanner->rest));
    cg_lex_group(&scanner->rest);
    if (!function)
        return;
    function->address_taken = TRUE;
    add_point(scanner, CG_EDIT_BLOCK_ADDRESS, (cg_span_t){word.start, scanner->rest.start},
              function);
}

/* Takes the argument of a keyword such as section "a" or syncscope("a"), if it has one. */
static cg_span_t take_argument(scanner_t *scanner)
{
    if (cg_span_starts(scanner->rest, " \""))
        return cg_span_bare(cg_lex(&scanner->rest).text);
    cg_span_t text = cg_span_bare(argument(scanner->rest));
    return cg_span_starts(scanner->rest, "(") && cg_lex_group(&scanner->rest) ? text
                                                                              : cg_span_of("");
}

static void on_object_format(scanner_t *scanner, cg_span_t word)
{
    cg_span_t name = take_argument(scanner);
    if (cg_span_is(word, "section") && memchr(name.start, ',', cg_span_length(name)))
        scanner->ir->format_shown = CG_OBJECT_MACHO;
    if (cg_span_is(word, "comdat"))
        add_clause(scanner, CG_EDIT_COMDAT, word.start);
    else if (!cg_span_is(name, "llvm.metadata"))
        add_clause(scanner, CG_EDIT_FORMAT, word.start);
}

/* Every target knows the syncscope "singlethread", and the widest one, which has no name. */
static void on_platform(scanner_t *scanner, cg_span_t word)
{
    if (!cg_span_is(take_argument(scanner), "singlethread"))
        add_clause(scanner, CG_EDIT_PLATFORM, word.start);
}

static void on_target_type(scanner_t *scanner, G_GNUC_UNUSED cg_span_t word)
{
    add_construct(scanner, cg_construct_of_target_type(take_argument(scanner)));
}

static void on_element_address(scanner_t *scanner, cg_span_t word)
{
    /* Only the instruction counts: as a constant expression, it can be any instruction's operand.
     */
    scanner->only_addresses = word.start > scanner->line.start + 1 && word.start[-2] == '=';
}

static const struct {
    const char *word;
    void (*handle)(scanner_t *scanner, cg_span_t word);
} keywords[] = {
    {"call", on_call},
    {"getelementptr", on_element_address},
    {"alloca", on_alloca},
    {"addrspace", on_address_space},
    {"invoke", on_call},
    {"asm", on_asm},
    {"blockaddress", on_block_address},
    {"section", on_object_format},
    {"comdat", on_object_format},
    {"dllimport", on_object_format},
    {"dllexport", on_object_format},
    {"code_model", on_platform},
    {"syncscope", on_platform},
    {"target", on_target_type},
};

static void on_word(scanner_t *scanner, cg_span_t word)
{
    if (cg_span_length(word) < 3 || !g_ascii_islower(*word.start))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        if (*keywords[i].word == *word.start && cg_span_is(word, keywords[i].word)) {
            keywords[i].handle(scanner, word);
            return;
        }
    }
    add_construct(scanner, cg_construct_of_word(word));
}

static void on_global(scanner_t *scanner, cg_span_t name)
{
    cg_entity_t *global = cg_ir_lookup(scanner->ir, name);
    if (!global)
        return;
    if (name.start == global->name.start) {
        add_construct(scanner,
                      cg_construct_of_symbol(cg_span_bare(name), scanner->ir->platform.backend));
        return;
    }
    global->address_taken |= name.start != scanner->callee;
    add_use(scanner, global);
}

/* A named type counts as used only where a value has it, not in address arithmetic. */
static void on_local(scanner_t *scanner, cg_span_t name)
{
    gboolean may_matter =
        scanner->ir->types_have_constructs || scanner->entity->kind == CG_ENTITY_TYPE;
    if (!may_matter || scanner->only_addresses || cg_span_starts(scanner->rest, "*"))
        return;
    cg_entity_t *type = cg_ir_lookup(scanner->ir, name);
    if (type)
        add_use(scanner, type);
}

static void on_token(scanner_t *scanner, cg_token_t token)
{
    if (token.kind == CG_TOKEN_WORD)
        on_word(scanner, token.text);
    else if (token.kind == '%')
        on_local(scanner, token.text);
    else if (token.kind == '@')
        on_global(scanner, token.text);
    else if (token.kind == '*')
        scanner->ir->typed_pointers = TRUE;
    else if (token.kind == '"' && cg_span_starts(scanner->rest, "("))
        add_construct(scanner, cg_construct_of_bundle(cg_span_bare(token.text)));
}

static void scan_code(scanner_t *scanner)
{
    for (cg_span_t lines = scanner->entity->text; lines.start < lines.end;) {
        scanner->rest = scanner->line = cg_lex_line(&lines);
        scanner->only_addresses = FALSE;
        for (cg_token_t token; (token = cg_lex(&scanner->rest)).kind;)
            on_token(scanner, token);
    }
}

static void on_attribute(scanner_t *scanner, cg_span_t key, cg_span_t value)
{
    cg_entity_t *group = scanner->entity;
    cg_span_t name = cg_span_bare(key);
    gboolean is_cpu = cg_span_is(name, "target-cpu");
    gboolean is_features = cg_span_is(name, "target-features");
    if (is_cpu || is_features || cg_span_is(name, "tune-cpu"))
        add_clause(scanner, is_features ? CG_EDIT_FEATURES : CG_EDIT_CPU, key.start);
    else if (cg_span_in(key, "ssp sspstrong sspreq"))
        add_clause(scanner, CG_EDIT_STACK_GUARD, key.start);
    else if (cg_is_platform_attribute(name))
        add_clause(scanner, CG_EDIT_PLATFORM, key.start);
    if (is_cpu && !cg_span_is(value, "generic"))
        group->cpu = value;
    if (is_features)
        group->features = value;
}

static void scan_attributes(scanner_t *scanner)
{
    cg_entity_t *group = scanner->entity;
    scanner->rest.start = group->name.end;
    for (cg_token_t key; (key = cg_lex(&scanner->rest)).kind;) {
        if (key.kind != '"' && key.kind != CG_TOKEN_WORD)
            continue;
        cg_span_t value = {key.text.end, key.text.end};
        if (cg_span_starts(scanner->rest, "=")) {
            cg_lex(&scanner->rest);
            value = cg_span_bare(cg_lex(&scanner->rest).text);
        }
        group->count++;
        group->forbids_size |= cg_span_in(key.text, "optnone optdebug");
        if (cg_span_is(key.text, "optnone"))
            add_point(scanner, CG_EDIT_OPTNONE, key.text, NULL);
        group->optsize |= cg_span_is(key.text, "optsize");
        group->minsize |= cg_span_is(key.text, "minsize");
        on_attribute(scanner, key.text, value);
    }
}

static void scan_comdat(scanner_t *scanner)
{
    if (!line_has(scanner, " any\n") && !line_has(scanner, " nodeduplicate\n"))
        scanner->ir->format_shown = CG_OBJECT_COFF;
    add_point(scanner, CG_EDIT_COMDAT, scanner->line, NULL);
}

static void scan_metadata(scanner_t *scanner)
{
    if (cg_span_is(scanner->entity->name, "!llvm.linker.options"))
        add_point(scanner, CG_EDIT_FORMAT, scanner->line, NULL);
    else if (line_has(scanner, "@"))
        scan_code(scanner);
}

void cg_ir_scan(cg_ir_t *ir, cg_entity_t *entity)
{
    scanner_t scanner = {.ir = ir, .entity = entity, .line = entity->text, .rest = entity->text};
    entity->constructs.first = ir->constructs->len;
    entity->points.first = ir->points->len;
    entity->uses.first = ir->uses->len;
    if (entity->kind == CG_ENTITY_ATTRIBUTES)
        scan_attributes(&scanner);
    else if (entity->kind == CG_ENTITY_COMDAT)
        scan_comdat(&scanner);
    else if (entity->kind == CG_ENTITY_METADATA)
        scan_metadata(&scanner);
    else if (entity->kind != CG_ENTITY_TARGET)
        scan_code(&scanner);
    if (entity->kind == CG_ENTITY_FUNCTION)
        entity->attributes = cg_ir_lookup(
            ir, cg_lex_peek((cg_span_t){entity->attributes_at, entity->declaration_end}).text);
    entity->constructs.end = ir->constructs->len;
    entity->points.end = ir->points->len;
    entity->uses.end = ir->uses->len;
}
