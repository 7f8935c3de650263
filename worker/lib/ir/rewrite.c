#include "worker/lib/ir/rewrite.h"

/* The " addrspace(N)" of the pointer that an alias stands for, or nothing. */
static cg_span_t alias_address_space(const cg_entity_t *alias)
{
    const cg_span_t none = cg_span_of("");
    cg_span_t space = none;
    for (cg_span_t rest = {alias->type.end, alias->text.end}; rest.start < rest.end;) {
        cg_span_t word = cg_lex(&rest).text;
        if (cg_span_is(word, "to"))
            space = none;
        else if (cg_span_is(word, "addrspace") && cg_lex_group(&rest))
            space = (cg_span_t){word.start - 1, rest.start};
    }
    return space;
}

/* The parameter list that ends a function type; empty for other types. */
static cg_span_t parameters_of(cg_span_t type)
{
    for (cg_span_t rest = type; rest.start < rest.end;) {
        const char *start = rest.start;
        if (!cg_lex_group(&rest))
            cg_lex(&rest);
        cg_span_t piece = {start, rest.start};
        if (piece.end == type.end && cg_span_starts(piece, " ("))
            return (cg_span_t){piece.start + 1, piece.end};
    }
    return (cg_span_t){type.end, type.end};
}

static void declare_variable(cg_edits_t *edits, const cg_entity_t *variable)
{
    cg_edits_replace(edits, variable->linkage, "%sexternal",
                     cg_span_length(variable->linkage) ? "" : " ");
    cg_edits_replace(edits, (cg_span_t){variable->declaration_end, variable->text.end}, "\n");
}

static void declare_alias(cg_edits_t *edits, const cg_entity_t *alias, gboolean pin)
{
    cg_span_t space = alias_address_space(alias);
    cg_span_t parameters = parameters_of(alias->type);
    if (!cg_span_length(parameters)) {
        declare_variable(edits, alias);
        cg_edits_replace(edits, alias->keyword, "%.*s global", CG_SPAN_ARGUMENTS(space));
        return;
    }
    if (pin && !cg_span_length(space))
        space = cg_span_of(" addrspace(0)");
    cg_span_t result = {alias->type.start, parameters.start - 1};
    cg_edits_replace(edits, alias->text, "declare %.*s %.*s%.*s%.*s\n", CG_SPAN_ARGUMENTS(result),
                     CG_SPAN_ARGUMENTS(alias->name), CG_SPAN_ARGUMENTS(parameters),
                     CG_SPAN_ARGUMENTS(space));
}

void cg_rewrite_as_declaration(cg_edits_t *edits, const cg_entity_t *entity, gboolean pin)
{
    if (entity->kind == CG_ENTITY_ALIAS) {
        declare_alias(edits, entity, pin);
    } else if (entity->kind == CG_ENTITY_VARIABLE) {
        declare_variable(edits, entity);
    } else {
        cg_edits_replace(edits, entity->linkage, "declare");
        cg_edits_replace(edits, (cg_span_t){entity->declaration_end, entity->text.end}, "\n");
    }
}

void cg_rewrite_alloca(cg_edits_t *edits, const cg_ir_t *ir, cg_span_t line)
{
    cg_span_t rest = line;
    cg_span_t name = cg_lex(&rest).text;
    cg_lex(&rest);
    cg_lex(&rest);
    cg_span_t type = cg_lex_type(&rest);
    const char *operands_end = rest.start;
    for (char kind; (kind = cg_lex(&rest).kind) && kind != '\n' && kind != '!';) {
        if (kind != ',')
            operands_end = rest.start;
    }
    /* The new value has a name, so that the numbers of the others stay. */
    g_autofree char *slot = g_strdup_printf("%%private.%td", line.start - ir->text.start);
    g_autofree char *pointee = ir->typed_pointers ? cg_span_dup(type) : g_strdup("ptr");
    const char *star = ir->typed_pointers ? "*" : "";
    cg_edits_replace(edits, name, "%s", slot);
    cg_edits_insert(edits, operands_end, ", addrspace(5)");
    const char *newline = line.end - 1;
    cg_edits_replace(edits, (cg_span_t){newline, newline},
                     "\n  %.*s = addrspacecast %s addrspace(5)%s %s to %s%s",
                     CG_SPAN_ARGUMENTS(name), pointee, star, slot, pointee, star);
}

void cg_rewrite_patch_bytes(cg_edits_t *edits, cg_span_t size)
{
    /* Whole instructions on every target, and room for the longest call sequence. */
    enum {
        UNIT = 48
    };
    g_autofree char *digits = cg_span_dup(size);
    guint64 bytes = g_ascii_strtoull(digits, NULL, 10);
    if (bytes % UNIT && bytes < G_MAXINT32 - UNIT)
        cg_edits_replace(edits, size, "%u", (guint)(bytes / UNIT + 1) * UNIT);
}

static gboolean is_platform_flag(const cg_entity_t *node)
{
    cg_span_t rest = node ? node->text : cg_span_of("");
    for (cg_token_t token; (token = cg_lex(&rest)).kind;) {
        if (cg_span_starts(token.text, "!\""))
            return cg_is_platform_flag(cg_span_bare(token.text));
    }
    return FALSE;
}

void cg_rewrite_module_flags(cg_edits_t *edits, const cg_ir_t *ir)
{
    const cg_entity_t *flags = cg_ir_lookup(ir, cg_span_of("!llvm.module.flags"));
    if (!flags)
        return;
    g_autoptr(GString) kept = g_string_new(NULL);
    gboolean changed = FALSE;
    for (cg_span_t rest = {flags->name.end, flags->text.end}; rest.start < rest.end;) {
        cg_token_t node = cg_lex(&rest);
        if (node.kind != '!' || cg_span_length(node.text) == 1)
            continue;
        if (is_platform_flag(cg_ir_lookup(ir, node.text)))
            changed = TRUE;
        else
            g_string_append_printf(kept, "%s%.*s", kept->len ? ", " : "",
                                   CG_SPAN_ARGUMENTS(node.text));
    }
    if (changed)
        cg_edits_replace(edits, flags->text, "!llvm.module.flags = !{%s}\n", kept->str);
}
