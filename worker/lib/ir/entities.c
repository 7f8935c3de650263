/* entities.c - cuts a printed module into its top-level entities, and reads their headers. */
#include "worker/lib/ir/index.h"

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

cg_entity_t cg_entity_of_line(cg_span_t line)
{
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

static void take_body(cg_entity_t *function, cg_span_t *rest)
{
    while (rest->start < rest->end && *cg_lex_line(rest).start != '}')
        continue;
    function->text.end = rest->start;
}

/* From LLVM 23 on, its strings follow on indented lines. */
static void take_strings(cg_entity_t *assembly, cg_span_t *rest)
{
    while (cg_span_starts(*rest, " "))
        assembly->text.end = cg_lex_line(rest).end;
}

void cg_ir_split(cg_ir_t *ir)
{
    GArray *entities = g_array_new(FALSE, FALSE, sizeof(cg_entity_t));
    for (cg_span_t rest = ir->text; rest.start < rest.end;) {
        cg_entity_t entity = cg_entity_of_line(cg_lex_line(&rest));
        if (!matters(&entity))
            continue;
        if (entity.kind == CG_ENTITY_TARGET)
            read_target(ir, entity.text);
        if (entity.kind == CG_ENTITY_FUNCTION && entity.is_defined)
            take_body(&entity, &rest);
        if (entity.kind == CG_ENTITY_ASM)
            take_strings(&entity, &rest);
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

cg_span_t cg_ir_code(const cg_ir_t *ir, const char *function)
{
    const cg_entity_t *entity = cg_ir_function(ir, function);
    return entity ? entity->text : *function ? cg_span_of("") : ir->text;
}
