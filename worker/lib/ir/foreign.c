/* foreign.c - finds what in a module belongs to another target. */
#include "worker/lib/ir/index.h"

cg_move_t cg_ir_move(const cg_ir_t *ir, const char *triple, cg_prober_t *prober)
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
static gboolean spread(const cg_ir_t *ir, const cg_construct_t **picked)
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

const cg_construct_t **cg_ir_find_constructs(const cg_ir_t *ir, const cg_move_t *move,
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
        any = spread(ir, picked);
    return picked;
}

gboolean cg_ir_has_foreign_cpu(const cg_entity_t *group, const cg_move_t *move)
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
    if (!cg_ir_names_cpu(group) || !cg_ir_has_foreign_cpu(group, move))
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
    g_autofree const cg_construct_t **picked = cg_ir_find_constructs(ir, &move, test);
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
    return describe_first(ir, function, cg_ir_move(ir, triple, prober), shows_other_target, TRUE);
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
    return describe_first(ir, function, cg_ir_move(ir, triple, NULL), is_doubtful, FALSE);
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
