/* index.c - builds the index of a printed module, and finds the target that it is for. */
#include "worker/lib/ir/index.h"

#include "proto/base/each.h"
#include "proto/base/pattern.h"

static const char linkages[] = "private internal external extern_weak available_externally "
                               "linkonce linkonce_odr weak weak_odr common appending";

static const struct {
    const char *start;
    cg_entity_kind_t kind;
} line_starts[] = {
    {"!", CG_ENTITY_METADATA},
    {"@", CG_ENTITY_VARIABLE},
    {"define ", CG_ENTITY_FUNCTION},
    {"declare ", CG_ENTITY_FUNCTION},
    {"%", CG_ENTITY_TYPE},
    {"$", CG_ENTITY_COMDAT},
    {"attributes ", CG_ENTITY_ATTRIBUTES},
    {"module asm", CG_ENTITY_ASM},
    {"target ", CG_ENTITY_TARGET},
};

static cg_span_t take_linkage(cg_span_t *rest)
{
    if (cg_span_in(cg_lex_peek(*rest).text, linkages))
        return cg_lex(rest).text;
    return (cg_span_t){rest->start, rest->start};
}

static void read_function(cg_entity_t *function, cg_span_t rest)
{
    function->is_defined = cg_span_is(cg_lex(&rest).text, "define");
    cg_span_t linkage = take_linkage(&rest);
    function->is_emitted = function->is_defined && !cg_span_is(linkage, "available_externally");
    function->linkage = (cg_span_t){function->text.start, linkage.end};
    function->name = cg_lex_to(&rest, '@').text;
    cg_lex_group(&rest);
    if (!cg_lex_word(&rest, "unnamed_addr"))
        cg_lex_word(&rest, "local_unnamed_addr");
    function->has_address_space = cg_lex_word(&rest, "addrspace") && cg_lex_group(&rest);
    function->attributes_at = rest.start;
    if (cg_lex_peek(rest).kind == '#')
        cg_lex(&rest);
    function->declaration_end = rest.start;
}

static void read_variable(cg_entity_t *variable, cg_span_t rest)
{
    variable->name = cg_lex(&rest).text;
    cg_lex(&rest);
    variable->linkage = take_linkage(&rest);
    do
        variable->keyword = cg_lex_to(&rest, CG_TOKEN_WORD).text;
    while (rest.start < rest.end && !cg_span_in(variable->keyword, "global constant alias ifunc"));
    if (cg_span_in(variable->keyword, "alias ifunc"))
        variable->kind = CG_ENTITY_ALIAS;
    variable->type = cg_lex_type(&rest);
    variable->declaration_end = rest.start;
    variable->is_defined = !cg_span_in(variable->linkage, "external extern_weak");
    variable->is_emitted =
        variable->is_defined && !cg_span_is(variable->linkage, "available_externally");
}

static void read_target(cg_ir_t *ir, cg_span_t line)
{
    cg_span_t rest = line;
    g_autofree char *value = cg_span_dup(cg_span_bare(cg_lex_to(&rest, '"').text));
    if (cg_span_starts(line, "target triple")) {
        ir->triple = g_intern_string(value);
        return;
    }
    g_auto(GStrv) specs = g_strsplit(value, "-", -1);
    for (char **spec = specs; *spec; spec++) {
        ir->has_program_space |= g_str_equal(*spec, "P1");
        if (cg_span_in(cg_span_of(*spec), "p:* p0:*"))
            ir->pointer_bits = (guint)g_ascii_strtoull(strchr(*spec, ':') + 1, NULL, 10);
    }
}

static void take_body(cg_entity_t *function, cg_span_t *rest)
{
    function->body.start = rest->start;
    while (rest->start < rest->end && *rest->start != '}')
        cg_lex_line(rest);
    function->body.end = rest->start;
    function->text.end = cg_lex_line(rest).end;
}

cg_entity_t cg_next_entity(cg_span_t *rest)
{
    cg_span_t line = cg_lex_line(rest);
    cg_entity_t entity = {.text = line, .name = {line.start, line.start}};
    for (size_t i = 0; !entity.kind && i < G_N_ELEMENTS(line_starts); i++)
        entity.kind =
            cg_span_starts(line, line_starts[i].start) ? line_starts[i].kind : CG_ENTITY_NONE;
    if (entity.kind == CG_ENTITY_FUNCTION)
        read_function(&entity, line);
    else if (entity.kind == CG_ENTITY_VARIABLE)
        read_variable(&entity, line);
    else if (entity.kind == CG_ENTITY_ATTRIBUTES)
        entity.name = cg_lex_to(&line, '#').text;
    else if (entity.kind == CG_ENTITY_ASM)
        entity.is_defined = entity.is_emitted = TRUE;
    else if (entity.kind && entity.kind != CG_ENTITY_TARGET)
        entity.name = cg_lex(&line).text;
    if (entity.kind == CG_ENTITY_FUNCTION && entity.is_defined)
        take_body(&entity, rest);
    /* From LLVM 23 on, the strings of module asm follow on indented lines. */
    while (entity.kind == CG_ENTITY_ASM && cg_span_starts(*rest, " "))
        entity.text.end = cg_lex_line(rest).end;
    return entity;
}

/* Metadata can be most of the text, so only module flags and nodes that name a global are kept. */
static gboolean matters(const cg_entity_t *entity)
{
    if (entity->kind != CG_ENTITY_METADATA)
        return entity->kind != CG_ENTITY_NONE;
    cg_span_t value = {entity->name.end, entity->text.end};
    return cg_span_starts(entity->text, "!llvm.") || cg_span_starts(value, " = !{i32 ") ||
           cg_span_starts(value, " = distinct !{i32 ") ||
           memchr(value.start, '@', cg_span_length(value));
}

/* Cuts the text into entities and names them; reads the triple and layout. */
static void split_into_entities(cg_ir_t *ir)
{
    GArray *entities = g_array_new(FALSE, FALSE, sizeof(cg_entity_t));
    for (cg_span_t rest = ir->text; rest.start < rest.end;) {
        cg_entity_t entity = cg_next_entity(&rest);
        if (!matters(&entity))
            continue;
        if (entity.kind == CG_ENTITY_TARGET)
            read_target(ir, entity.text);

        g_array_append_val(entities, entity);
    }
    ir->count = entities->len;
    ir->entities = (cg_entity_t *)g_array_free(entities, FALSE);
    for (guint i = 0; i < ir->count; i++) {
        cg_entity_t *entity = &ir->entities[i];
        if (cg_span_length(entity->name))
            g_hash_table_insert(ir->names, &entity->name, entity);
    }
}

cg_entity_t *cg_ir_lookup(const cg_ir_t *ir, cg_span_t name)
{
    return g_hash_table_lookup(ir->names, &name);
}

static char *quoted_name(const char *name)
{
    GString *quoted = g_string_new("@\"");
    for (; *name; name++) {
        if (*name == '\\')
            g_string_append(quoted, "\\\\");
        else if (g_ascii_isprint(*name) && *name != '"')
            g_string_append_c(quoted, *name);
        else
            g_string_append_printf(quoted, "\\%02X", (guchar)*name);
    }
    return g_string_free(g_string_append_c(quoted, '"'), FALSE);
}

const cg_entity_t *cg_ir_function(const cg_ir_t *ir, const char *name)
{
    g_autofree char *plain = g_strconcat("@", name, NULL);
    g_autofree char *escaped = g_strconcat("@\"", name, "\"", NULL);
    g_autofree char *quoted = quoted_name(name);
    const char *const spellings[] = {plain, quoted, escaped, name};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        const cg_entity_t *entity = cg_ir_lookup(ir, cg_span_of(spellings[i]));
        if (entity && entity->kind == CG_ENTITY_FUNCTION)
            return entity;
    }
    return NULL;
}

char **cg_ir_definitions(const cg_ir_t *ir)
{
    char **names = g_new0(char *, ir->count + 1);
    for (guint i = 0, count = 0; i < ir->count; i++) {
        if (ir->entities[i].kind == CG_ENTITY_FUNCTION && ir->entities[i].is_defined)
            names[count++] = cg_span_dup(ir->entities[i].name);
    }
    return names;
}

cg_span_t cg_ir_code(const cg_ir_t *ir, const char *function)
{
    const cg_entity_t *entity = cg_ir_function(ir, function);
    return entity ? entity->text : *function ? cg_span_of("") : ir->text;
}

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
 * modifier belongs to one. Clang adds x86's three clobbers to all asm; others ignore them. */
static void on_asm(scanner_t *scanner, cg_span_t word)
{
    static cg_pattern_t portable = CG_PATTERN(
        "^[a-z ]*\"(?: |\\\\0[9A]|/\\*[^\"*{]*\\*/|(?:#|//|\\$\\{:comment\\})[^\"\\\\{]*)*+\", \""
        "(?:[=+&%*!|,\\drminX]|~\\{(?:memory|cc|dirflag|fpsr|flags)\\})*+\"");
    g_autofree char *rest = cg_span_dup(scanner->rest);
    const cg_construct_rule_t *rule =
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
    /* Only the instruction counts, since the constant expression can be any operand. */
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

/* Finds ENTITY's constructs, edit points and uses. Call it for each entity in order. */
static void scan_entity(cg_ir_t *ir, cg_entity_t *entity)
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

static void take_triple(cg_ir_t *ir, const char *triple)
{
    ir->triple = g_intern_string(triple);
    ir->platform = cg_platform_of(triple);
    if (ir->format_shown != CG_OBJECT_ELF)
        ir->platform.format = ir->format_shown;
}

/* An intrinsic is the best evidence, then a CPU attribute, then a type or calling convention.
 * Only LLVM knows which backend has a CPU, so that is left to cg_ir_offer_triple(). */
static void guess_triple(cg_ir_t *ir)
{
    for (guint i = 0; !ir->cpu_group && i < ir->count; i++) {
        if (cg_ir_names_cpu(&ir->entities[i]))
            ir->cpu_group = &ir->entities[i];
    }
    const cg_backend_t *owner = NULL;
    const char *by_need = ""; /* for constructs that several targets have, but the host may lack */
    CG_EACH (const cg_construct_t, construct, ir->constructs) {
        if (!ir->intrinsics_owner && construct->rule->reason == CG_REASON_INTRINSIC)
            ir->intrinsics_owner = construct->owner;
        owner = owner ? owner : construct->owner;
        if (!*by_need && construct->rule->need == CG_NEEDS_WINDOWS)
            by_need = CG_USUAL_WINDOWS_TRIPLE;
        if (!*by_need && construct->rule->need == CG_NEEDS_SCALABLE)
            by_need = CG_USUAL_SCALABLE_TRIPLE;
    }
    owner = ir->intrinsics_owner ? ir->intrinsics_owner : owner;
    take_triple(ir, !owner || cg_backend(by_need) == owner ? by_need : cg_usual_triple(owner));
}

/* Backends share a few names of features, and a later LLVM adds some, so the majority decides. */
static gboolean knows_most(cg_span_t features, cg_prober_t *prober)
{
    enum {
        ASKED_MAX = 8
    };
    int lead = 0;
    for (guint i = 0; i < ASKED_MAX && features.start < features.end; i++) {
        const char *comma = memchr(features.start, ',', cg_span_length(features));
        cg_span_t feature = {features.start, comma ? comma : features.end};
        lead += prober->try_cpu(prober, cg_span_of(""), feature) == CG_CPU_UNKNOWN ? -1 : 1;
        features.start = comma ? comma + 1 : features.end;
    }
    return lead > 0;
}

gboolean cg_ir_awaits_triple(const cg_ir_t *ir)
{
    return ir->cpu_group != NULL;
}

void cg_ir_offer_triple(cg_ir_t *ir, const char *triple, cg_prober_t *prober)
{
    const cg_entity_t *group = ir->cpu_group;
    if (!group || (ir->intrinsics_owner && ir->intrinsics_owner != cg_backend(triple)) ||
        (cg_span_length(group->cpu)
             ? prober->try_cpu(prober, group->cpu, cg_span_of("")) != CG_CPU_WORKS
             : !knows_most(group->features, prober)))
        return;
    ir->cpu_group = NULL;
    /* A guessed triple of that architecture may name Windows too, so it stays. */
    if (cg_platform_of(triple).architecture != ir->platform.architecture)
        take_triple(ir, triple);
}

cg_ir_t *cg_ir_new(GBytes *printed, const char *hint)
{
    cg_ir_t *ir = g_new0(cg_ir_t, 1);
    ir->printed = g_bytes_ref(printed);
    ir->text = cg_span_of_bytes(printed);
    ir->names = g_hash_table_new(cg_span_hash, cg_span_equal);
    ir->constructs = g_array_new(FALSE, FALSE, sizeof(cg_construct_t));
    ir->points = g_array_new(FALSE, FALSE, sizeof(cg_edit_point_t));
    ir->uses = g_ptr_array_new();
    ir->pointer_bits = 64;
    split_into_entities(ir);
    if (!ir->triple || !*cg_platform_of(ir->triple).backend->name)
        ir->triple = g_intern_string(hint);
    ir->platform = cg_platform_of(ir->triple);
    for (guint i = 0; i < ir->count; i++)
        scan_entity(ir, &ir->entities[i]);
    if (!*ir->platform.backend->name)
        guess_triple(ir);
    return ir;
}

void cg_ir_free(cg_ir_t *ir)
{
    g_bytes_unref(ir->printed);
    g_free(ir->entities);
    g_hash_table_unref(ir->names);
    g_array_unref(ir->constructs);
    g_array_unref(ir->points);
    g_ptr_array_unref(ir->uses);
    g_free(ir);
}

const char *cg_ir_own_triple(const cg_ir_t *ir)
{
    return ir->triple;
}

gboolean cg_ir_has_code(const cg_ir_t *ir)
{
    for (guint i = 0; i < ir->count; i++) {
        if (ir->entities[i].is_defined)
            return TRUE;
    }
    return FALSE;
}
