/* retarget.c - finds what in a module belongs to another target, decides what becomes of each
 * entity, and makes the edits. */
#include "worker/lib/ir/retarget.h"

#include "worker/lib/ir/index.h"
#include "worker/lib/ir/portability.h"

static cg_move_t move_to(const cg_ir_t *ir, const char *triple, cg_prober_t *prober)
{
    cg_move_t move = {.from = ir->platform, .to = cg_platform_of(triple), .prober = prober};
    move.from.pointer_bits = ir->pointer_bits;
    move.leaves_program_space = ir->has_program_space &&
                                !(move.to.backend->traits & CG_CODE_IN_SPACE_1) &&
                                move.from.backend != move.to.backend;
    return move;
}

static gboolean is_own_name(const cg_entity_t *entity, const cg_construct_t *construct)
{
    return construct->text.start >= entity->name.start && construct->text.start < entity->name.end;
}

/* Using a function with foreign code inside is harmless; using a foreign type or intrinsic is not.
 * Returns whether a type became foreign, so that its users need another round. */
static gboolean mark_users(const cg_ir_t *ir, const cg_construct_t **picked)
{
    gboolean changed_type = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        for (guint use = entity->uses.first; !picked[i] && use < entity->uses.end; use++) {
            const cg_entity_t *used = ir->uses->pdata[use];
            const cg_construct_t *construct = picked[cg_ir_index(ir, used)];
            if (construct && (used->kind == CG_ENTITY_TYPE || is_own_name(used, construct))) {
                picked[i] = construct;
                changed_type |= entity->kind == CG_ENTITY_TYPE;
            }
        }
    }
    return changed_type;
}

static const cg_construct_t **find_constructs(const cg_ir_t *ir, const cg_move_t *move,
                                              cg_construct_test_t is_foreign)
{
    const cg_construct_t **picked = g_new0(const cg_construct_t *, ir->count + 1);
    gboolean any = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        for (guint t = entity->constructs.first; t < entity->constructs.end; t++) {
            const cg_construct_t *construct = &g_array_index(ir->constructs, cg_construct_t, t);
            if ((!picked[i] || is_own_name(entity, construct)) && is_foreign(construct, move)) {
                picked[i] = construct;
                any = TRUE;
            }
        }
    }
    while (any)
        any = mark_users(ir, picked);
    return picked;
}

/* Whether the CPU of the attribute group GROUP is not one of MOVE's target. */
static gboolean has_foreign_cpu(const cg_entity_t *group, const cg_move_t *move)
{
    if (cg_move_changes_architecture(move))
        return TRUE;
    return move->prober && cg_span_length(group->cpu) &&
           move->prober->try_cpu(move->prober, group->cpu, cg_span_of("")) == CG_CPU_UNKNOWN;
}

/* What another backend owns is foreign whatever the module's triple says. Asm is written
 * for one architecture, not for a whole backend. */
static gboolean shows_other_target(const cg_construct_t *construct, const cg_move_t *move)
{
    if (construct->owner && !(move->to.backend->traits & CG_BORROWS_CONVENTIONS))
        return construct->owner != move->to.backend;
    if (construct->rule == &cg_asm_rule && *move->from.backend->name)
        return move->from.architecture != move->to.architecture;
    return cg_construct_is_foreign(construct, move);
}

static char *describe_cpu(const cg_entity_t *group, const cg_move_t *move)
{
    if (!cg_ir_names_cpu(group) || !has_foreign_cpu(group, move))
        return NULL;
    gboolean has_cpu = cg_span_length(group->cpu) > 0;
    g_autofree char *value = cg_span_dup(has_cpu ? group->cpu : group->features);
    return g_strdup_printf("target-%s %.40s", has_cpu ? "cpu" : "features", value);
}

static char *describe_first(const cg_ir_t *ir, const char *function, cg_move_t move,
                            cg_construct_test_t test, gboolean with_cpu)
{
    const cg_entity_t *only = *function ? cg_ir_function(ir, function) : NULL;
    move.is_strict = TRUE;
    move.leaves_program_space = FALSE;
    g_autofree const cg_construct_t **picked = find_constructs(ir, &move, test);
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        if (*function ? entity != only : !entity->is_defined)
            continue;
        if (picked[i]) {
            g_autofree char *text = cg_span_dup(picked[i]->text);
            return g_strdup_printf("%s %s", picked[i]->rule->noun, text);
        }
        char *cpu = with_cpu ? describe_cpu(entity->attributes, &move) : NULL;
        if (cpu)
            return cpu;
    }
    return NULL;
}

char *cg_ir_foreign_construct(const cg_ir_t *ir, const char *function, const char *triple,
                              cg_prober_t *prober)
{
    return describe_first(ir, function, move_to(ir, triple, prober), shows_other_target, TRUE);
}

static gboolean is_doubtful(const cg_construct_t *construct, const cg_move_t *move)
{
    cg_move_t lenient = *move;
    lenient.is_strict = FALSE;
    return construct->rule == &cg_address_space_rule && cg_construct_is_foreign(construct, move) &&
           !cg_construct_is_foreign(construct, &lenient);
}

char *cg_ir_doubtful_construct(const cg_ir_t *ir, const char *function, const char *triple)
{
    return describe_first(ir, function, move_to(ir, triple, NULL), is_doubtful, FALSE);
}

static gboolean is_unportable_intrinsic(const cg_construct_t *construct,
                                        G_GNUC_UNUSED const cg_move_t *move)
{
    return construct->rule->need == CG_NEEDS_OWN_TARGET &&
           construct->rule->reason == CG_REASON_INTRINSIC;
}

gboolean cg_ir_uses_unportable_intrinsic(const cg_ir_t *ir, const char *function)
{
    g_autofree char *found =
        describe_first(ir, function, (cg_move_t){0}, is_unportable_intrinsic, FALSE);
    return found != NULL;
}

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

static void declare_variable(GArray *edits, const cg_entity_t *variable)
{
    cg_edits_replace(edits, variable->linkage, "%sexternal",
                     cg_span_length(variable->linkage) ? "" : " ");
    cg_edits_replace(edits, (cg_span_t){variable->declaration_end, variable->text.end}, "\n");
}

static void declare_alias(GArray *edits, const cg_entity_t *alias, gboolean pin)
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

/* Turns the definition of a function, variable or alias into a declaration. An alias that becomes
 * a function names address space 0 if PIN is set. */
static void rewrite_as_declaration(GArray *edits, const cg_entity_t *entity, gboolean pin)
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

/* Moves the alloca in LINE to address space 5, and casts it back for its users. */
static void rewrite_alloca(GArray *edits, const cg_ir_t *ir, cg_span_t line)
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

/* Rounds up the SIZE of a stack map's, patchpoint's or statepoint's code to suit any target. */
static void rewrite_patch_bytes(GArray *edits, cg_span_t size)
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

/* Takes the flags of the module's own platform out of its list of module flags. */
static void rewrite_module_flags(GArray *edits, const cg_ir_t *ir)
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

typedef enum {
    KEEP,
    DECLARE, /* loses its definition, if it has one */
    REMOVE,
} action_t;

typedef struct {
    const cg_ir_t *ir;
    const cg_fit_request_t *request;
    cg_move_t move;
    const cg_construct_t **foreign;  /* by entity */
    const cg_construct_t **scalable; /* by entity; NULL unless they need a feature */
    action_t *actions;               /* by entity */
    GArray *edits;
    gboolean optsize, minsize;
    gboolean changes_architecture, changes_format, drops_comdats;
    gboolean pins_functions; /* functions whose address is taken stay in address space 0 */
    gboolean moves_allocas;
} retargeting_t;

static gboolean is_global(const cg_entity_t *entity)
{
    return entity->kind == CG_ENTITY_FUNCTION || entity->kind == CG_ENTITY_VARIABLE ||
           entity->kind == CG_ENTITY_ALIAS;
}

static action_t action_for(const retargeting_t *state, const cg_entity_t *entity)
{
    return state->actions[cg_ir_index(state->ir, entity)];
}

static gboolean is_scalable(const cg_construct_t *construct, G_GNUC_UNUSED const cg_move_t *move)
{
    return construct->rule->need == CG_NEEDS_SCALABLE;
}

/* Scalable vectors are left out, since they are given a vector unit. */
static gboolean is_extension(const cg_construct_t *construct, const cg_move_t *move)
{
    return cg_construct_is_extension(*construct) && !is_scalable(construct, move);
}

static gboolean keeps_own_cpu(const retargeting_t *state, const cg_entity_t *function)
{
    const cg_entity_t *group = function->attributes;
    return cg_ir_names_cpu(group) && !state->changes_architecture &&
           (cg_span_length(group->features) || !has_foreign_cpu(group, &state->move));
}

static void mark_extensions_foreign(retargeting_t *state)
{
    const cg_ir_t *ir = state->ir;
    g_autofree const cg_construct_t **used = find_constructs(ir, &state->move, is_extension);
    for (guint i = 0; i < ir->count; i++) {
        if (!state->foreign[i] && !keeps_own_cpu(state, &ir->entities[i]))
            state->foreign[i] = used[i];
    }
}

/* An alias must point to a definition. */
static gboolean drop_dangling_aliases(retargeting_t *state)
{
    const cg_ir_t *ir = state->ir;
    gboolean changed = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *alias = &ir->entities[i];
        if (alias->kind != CG_ENTITY_ALIAS)
            continue;
        for (guint use = alias->uses.first; use < alias->uses.end; use++) {
            if (state->actions[i] == KEEP && action_for(state, ir->uses->pdata[use]) != KEEP) {
                state->actions[i] = DECLARE;
                changed = TRUE;
            }
        }
    }
    return changed;
}

/* Some backends trip over a foreign declaration even if nothing uses it. Unnamed globals are
 * numbered without gaps, so they stay. */
static void remove_unused(retargeting_t *state)
{
    const cg_ir_t *ir = state->ir;
    g_autofree gboolean *used = g_new0(gboolean, ir->count + 1);
    for (guint i = 0; i < ir->count; i++) {
        const cg_range_t *uses = &ir->entities[i].uses;
        for (guint use = uses->first; state->actions[i] == KEEP && use < uses->end; use++)
            used[cg_ir_index(ir, ir->uses->pdata[use])] = TRUE;
    }
    for (guint i = 0; i < ir->count; i++) {
        cg_span_t name = ir->entities[i].name;
        gboolean is_numbered = cg_span_length(name) > 1 && g_ascii_isdigit(name.start[1]);
        if (state->actions[i] == DECLARE && state->foreign[i] && !used[i] && !is_numbered)
            state->actions[i] = REMOVE;
    }
}

/* Returns whether any definition goes. */
static gboolean choose_actions(retargeting_t *state)
{
    const cg_ir_t *ir = state->ir;
    const char *only = state->request->only;
    const cg_entity_t *kept = only ? cg_ir_function(ir, only) : NULL;
    gboolean any = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        gboolean is_unwanted = only && entity->kind == CG_ENTITY_FUNCTION && entity != kept;
        if (is_unwanted ||
            (state->foreign[i] && (is_global(entity) || entity->kind == CG_ENTITY_ASM))) {
            state->actions[i] = is_global(entity) ? DECLARE : REMOVE;
            any |= entity->is_defined;
        }
    }
    for (const char *const *name = state->request->without; name && *name; name++) {
        const cg_entity_t *function = cg_ir_function(ir, *name);
        if (function && function->is_defined) {
            state->actions[cg_ir_index(ir, function)] = DECLARE;
            any = TRUE;
        }
    }
    while (any && drop_dangling_aliases(state))
        continue;
    remove_unused(state);
    return any;
}

/* A module whose functions are all gone is not worth a job for its variables alone. */
static cg_fit_t count_losses(const retargeting_t *state)
{
    cg_fit_t fit = {0};
    guint functions[CG_REASONS] = {0};
    cg_reason_t any_reason = CG_REASON_NO_CODE;
    gboolean lost_function = FALSE;
    gboolean kept_function = FALSE;
    gboolean kept_other = FALSE;
    for (guint i = 0; i < state->ir->count; i++) {
        const cg_entity_t *entity = &state->ir->entities[i];
        gboolean is_function = entity->kind == CG_ENTITY_FUNCTION;
        if (state->actions[i] == KEEP) {
            *(is_function ? &kept_function : &kept_other) |= entity->is_emitted;
            continue;
        }
        lost_function |= is_function && entity->is_defined;
        if (!state->foreign[i] || !entity->is_defined)
            continue;
        any_reason = state->foreign[i]->rule->reason;
        fit.dropped += is_function;
        if (is_function && ++functions[any_reason] > functions[fit.reason])
            fit.reason = any_reason;
    }
    fit.skip = !kept_function && (lost_function || !kept_other);
    if (fit.skip && !fit.dropped)
        fit.reason = any_reason;
    return fit;
}

static gboolean is_pinned(const retargeting_t *state, const cg_entity_t *function)
{
    return state->pins_functions && function->address_taken && !function->has_address_space &&
           !cg_span_starts(function->name, "@llvm.");
}

static gboolean is_removed(const retargeting_t *state, const cg_entity_t *entity,
                           cg_edit_kind_t kind)
{
    const cg_move_t *move = &state->move;
    switch (kind) {
    case CG_EDIT_CPU:
        return has_foreign_cpu(entity, move);
    case CG_EDIT_FEATURES:
        /* Features stay where they keep their meaning, since intrinsics need them. */
        return state->changes_architecture && !(move->from.backend == move->to.backend &&
                                                (move->to.backend->traits & CG_COMMON_FEATURES));
    case CG_EDIT_PLATFORM:
        return state->changes_architecture;
    case CG_EDIT_STACK_GUARD:
        return state->changes_architecture &&
               !cg_move_supports(move, cg_stack_protector_probe, cg_span_of(""));
    case CG_EDIT_OPTNONE:
        return state->request->drops_optnone;
    case CG_EDIT_FORMAT:
        return state->changes_format;
    case CG_EDIT_COMDAT:
        return state->drops_comdats;
    case CG_EDIT_PROGRAM_SPACE:
        return move->leaves_program_space;
    case CG_EDIT_LIFETIME:
        /* LLVM 22 wants the alloca itself here, not its cast. */
        return state->moves_allocas;
    default:
        return FALSE;
    }
}

static void edit_points(retargeting_t *state, const cg_entity_t *entity)
{
    const cg_edit_point_t *points = (const cg_edit_point_t *)state->ir->points->data;
    guint removed = 0;
    for (guint i = entity->points.first; i < entity->points.end; i++) {
        const cg_edit_point_t *point = &points[i];
        const cg_entity_t *function = point->function;
        if (point->kind == CG_EDIT_CALL) {
            if (state->pins_functions &&
                (!function || function->kind != CG_ENTITY_FUNCTION || is_pinned(state, function)))
                cg_edits_insert(state->edits, point->text.start, "addrspace(0) ");
        } else if (point->kind == CG_EDIT_BLOCK_ADDRESS) {
            if (action_for(state, function) != KEEP)
                cg_edits_replace(state->edits, point->text, "null");
        } else if (point->kind == CG_EDIT_ALLOCA) {
            if (state->moves_allocas)
                rewrite_alloca(state->edits, state->ir, point->text);
        } else if (point->kind == CG_EDIT_PATCH_BYTES) {
            if (state->changes_architecture)
                rewrite_patch_bytes(state->edits, point->text);
        } else if ((state->request->retarget || point->kind == CG_EDIT_COMDAT) &&
                   is_removed(state, entity, point->kind)) {
            cg_edits_remove(state->edits, point->text);
            removed++;
        }
    }
    /* LLVM rejects an empty attribute group, but accepts a reference to a missing one. */
    if (entity->kind == CG_ENTITY_ATTRIBUTES && removed == entity->count)
        cg_edits_remove(state->edits, entity->text);
}

/* The attribute replaces the target's features. A module of the same backend may need those, so
 * they are repeated, and a target that has a vector unit is left as it is. */
static void add_vector_unit(retargeting_t *state, const cg_entity_t *function)
{
    const cg_move_t *move = &state->move;
    gboolean stays = move->from.backend == move->to.backend;
    const char *features = stays && state->request->features ? state->request->features : "";
    if (stays && ((state->request->is_intended && *features) ||
                  cg_move_supports(move, cg_vector_unit_probe, cg_span_of(""))))
        return;
    cg_edits_replace(state->edits, (cg_span_t){function->attributes_at, function->attributes_at},
                     " \"target-features\"=\"%s%s%s\"", features, *features ? "," : "",
                     move->to.backend->scalable_feature);
}

static void add_attributes(retargeting_t *state, const cg_entity_t *function)
{
    static const cg_entity_t no_attributes;
    const cg_entity_t *has = function->attributes ? function->attributes : &no_attributes;
    if (state->minsize && !has->minsize && !has->forbids_size)
        cg_edits_insert(state->edits, function->attributes_at, " minsize");
    if (state->optsize && !has->optsize && !has->forbids_size)
        cg_edits_insert(state->edits, function->attributes_at, " optsize");
    if (state->scalable && state->scalable[cg_ir_index(state->ir, function)] &&
        !keeps_own_cpu(state, function))
        add_vector_unit(state, function);
}

static void edit_entity(retargeting_t *state, const cg_entity_t *entity)
{
    action_t action = action_for(state, entity);
    /* These lists would have to be in the program address space. Their functions stay. */
    if (action == REMOVE || (state->pins_functions &&
                             cg_span_in(entity->name, "@llvm.global_ctors @llvm.global_dtors"))) {
        cg_edits_remove(state->edits, entity->text);
        return;
    }
    if (entity->kind == CG_ENTITY_FUNCTION && is_pinned(state, entity))
        cg_edits_insert(state->edits, entity->attributes_at, " addrspace(0)");
    if (entity->kind == CG_ENTITY_FUNCTION && entity->is_defined && action == KEEP)
        add_attributes(state, entity);
    if (action == DECLARE && entity->is_defined)
        rewrite_as_declaration(state->edits, entity, state->pins_functions);
    edit_points(state, entity);
}

/* llc overrides both lines, but a reproducer should not name a target that it no longer fits. */
static void replace_target_lines(retargeting_t *state)
{
    for (guint i = 0; i < state->ir->count; i++) {
        const cg_entity_t *entity = &state->ir->entities[i];
        if (entity->kind == CG_ENTITY_TARGET && cg_span_starts(entity->text, "target triple"))
            cg_edits_replace(state->edits, entity->text, "target triple = \"%s\"\n",
                             state->request->triple);
        else if (entity->kind == CG_ENTITY_TARGET)
            cg_edits_remove(state->edits, entity->text);
    }
}

static GBytes *edit(retargeting_t *state, gboolean loses_code)
{
    const cg_move_t *move = &state->move;
    gboolean retarget = state->request->retarget;
    gboolean changes_backend = retarget && move->from.backend != move->to.backend;
    state->changes_format = retarget && move->from.format != move->to.format;
    /* In COFF a comdat needs the definition that gives it its name. */
    state->drops_comdats =
        state->changes_format || (loses_code && move->to.format == CG_OBJECT_COFF);
    /* Where bitcode states address space 0, its printed text means the program address space. */
    state->pins_functions =
        (move->to.backend->traits & CG_CODE_IN_SPACE_1) && !state->ir->has_program_space;
    state->moves_allocas = changes_backend && (move->to.backend->traits & CG_STACK_IN_SPACE_5);
    g_autofree const cg_construct_t **scalable = state->scalable =
        retarget && move->to.backend->scalable_feature
            ? find_constructs(state->ir, move, is_scalable)
            : NULL;
    g_autoptr(GArray) edits = state->edits = cg_edits_new();

    for (guint i = 0; i < state->ir->count; i++)
        edit_entity(state, &state->ir->entities[i]);
    if (state->changes_architecture || state->changes_format)
        rewrite_module_flags(edits, state->ir);
    const char *layout = state->request->layout;
    if (!edits->len && !layout)
        return NULL;
    if (changes_backend || layout)
        replace_target_lines(state);
    GString *text = cg_edits_apply(edits, state->ir->text);
    g_autofree char *line = layout ? g_strdup_printf("target datalayout = \"%s\"\n", layout) : NULL;
    return g_string_free_to_bytes(line ? g_string_prepend(text, line) : text);
}

cg_fit_t cg_ir_fit(const cg_ir_t *ir, const cg_fit_request_t *request)
{
    retargeting_t state = {
        .ir = ir, .request = request, .move = move_to(ir, request->triple, request->prober)};
    state.move.is_strict = request->is_strict;
    if (request->is_intended) {
        state.move.from = state.move.to;
        state.move.leaves_program_space = FALSE;
    }
    state.changes_architecture = request->retarget && cg_move_changes_architecture(&state.move);
    state.minsize = !g_strcmp0(request->opt, "z");
    state.optsize = state.minsize || !g_strcmp0(request->opt, "s");
    if (!request->retarget && !state.optsize && !request->only &&
        !(request->without && *request->without))
        return (cg_fit_t){0};
    g_autofree const cg_construct_t **foreign = state.foreign =
        request->retarget ? find_constructs(ir, &state.move, cg_construct_is_foreign)
                          : g_new0(const cg_construct_t *, ir->count + 1);
    if (request->lacks_extensions)
        mark_extensions_foreign(&state);
    g_autofree action_t *actions = state.actions = g_new0(action_t, ir->count + 1);
    gboolean loses_code = choose_actions(&state);
    cg_fit_t fit = loses_code ? count_losses(&state) : (cg_fit_t){0};
    if (!fit.skip)
        fit.text = edit(&state, loses_code);
    return fit;
}
