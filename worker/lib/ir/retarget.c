/* retarget.c - builds the index, and answers questions from it. */
#include "worker/lib/ir/index.h"

/* What several targets have, but an ordinary host may not. */
static const char *guess_by_needs(const cg_ir_t *ir)
{
    for (guint i = 0; i < ir->traits->len; i++) {
        cg_need_t need = g_array_index(ir->traits, cg_trait_t, i).rule->need;
        if (need == CG_NEEDS_WINDOWS)
            return "x86_64-pc-windows-msvc";
        if (need == CG_NEEDS_SCALABLE)
            return cg_platform_usual_triple("aarch64");
    }
    return "";
}

/* An intrinsic tells more than a CPU attribute, and that more than a type or convention. */
static const char *guess_triple(const cg_ir_t *ir)
{
    const char *by_cpu = NULL;
    for (guint i = 0; !by_cpu && i < ir->count; i++)
        by_cpu = ir->entities[i].home;
    const char *owner = NULL;
    for (guint i = 0; i < ir->traits->len; i++) {
        const cg_rule_t *rule = g_array_index(ir->traits, cg_trait_t, i).rule;
        if (cg_rule_owner(rule) && rule->reason == CG_REASON_INTRINSIC) {
            owner = cg_rule_owner(rule);
            break;
        }
        if (!owner && !by_cpu)
            owner = cg_rule_owner(rule);
    }
    if (!owner && by_cpu)
        owner = cg_platform_of(by_cpu).backend;
    const char *const guesses[] = {guess_by_needs(ir), by_cpu};
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        if (guesses[i] && (!owner || g_str_equal(cg_platform_of(guesses[i]).backend, owner)))
            return guesses[i];
    }
    return cg_platform_usual_triple(owner);
}

static void set_triple(cg_ir_t *ir, const char *triple)
{
    char *copy = g_strdup(triple);
    g_free(ir->triple);
    ir->triple = copy;
    ir->platform = cg_platform_of(copy);
}

cg_ir_t *cg_ir_new(GBytes *printed, const char *hint)
{
    cg_ir_t *ir = g_new0(cg_ir_t, 1);
    gsize size = 0;
    const char *text = g_bytes_get_data(printed, &size);
    ir->printed = g_bytes_ref(printed);
    ir->text = size ? (cg_span_t){text, text + size} : cg_span_of("");
    ir->names = g_hash_table_new(cg_span_hash, cg_span_equal);
    ir->traits = g_array_new(FALSE, FALSE, sizeof(cg_trait_t));
    ir->spots = g_array_new(FALSE, FALSE, sizeof(cg_spot_t));
    ir->uses = g_ptr_array_new();
    ir->pointer_bits = 64;
    cg_ir_split(ir);
    set_triple(ir, ir->triple && *cg_platform_of(ir->triple).backend ? ir->triple : hint);
    for (guint i = 0; i < ir->count; i++)
        cg_ir_scan(ir, &ir->entities[i]);
    if (!*ir->platform.backend) {
        set_triple(ir, guess_triple(ir));
        ir->triple_is_guessed = TRUE;
        if (ir->format_shown != CG_FORMAT_ELF)
            ir->platform.format = ir->format_shown;
    }
    return ir;
}

void cg_ir_free(cg_ir_t *ir)
{
    g_bytes_unref(ir->printed);
    g_free(ir->entities);
    g_hash_table_unref(ir->names);
    g_array_unref(ir->traits);
    g_array_unref(ir->spots);
    g_ptr_array_unref(ir->uses);
    g_free(ir->triple);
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

cg_move_t cg_ir_move(const cg_ir_t *ir, const char *triple, cg_prober_t *prober)
{
    cg_move_t move = {.from = ir->platform, .to = cg_platform_of(triple), .prober = prober};
    move.from.pointer_bits = ir->pointer_bits;
    move.leaves_program_space = ir->has_program_space && !cg_platform_in(&move.to, "avr") &&
                                move.from.backend != move.to.backend;
    return move;
}

static gboolean is_own_name(const cg_entity_t *entity, const cg_trait_t *trait)
{
    return trait->text.start >= entity->name.start && trait->text.start < entity->name.end;
}

/* Using a function with foreign code inside is harmless; using a foreign type or intrinsic is not.
 * Returns whether a type became foreign, which its users have yet to learn. */
static gboolean spread(const cg_ir_t *ir, const cg_trait_t **picked)
{
    gboolean changed_type = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        for (guint use = entity->uses.first; !picked[i] && use < entity->uses.end; use++) {
            const cg_entity_t *used = ir->uses->pdata[use];
            const cg_trait_t *trait = picked[cg_ir_index(ir, used)];
            if (trait && (used->kind == CG_ENTITY_TYPE || is_own_name(used, trait))) {
                picked[i] = trait;
                changed_type |= entity->kind == CG_ENTITY_TYPE;
            }
        }
    }
    return changed_type;
}

const cg_trait_t **cg_ir_judge(const cg_ir_t *ir, const cg_move_t *move, cg_trait_test_t is_foreign)
{
    const cg_trait_t **picked = g_new0(const cg_trait_t *, ir->count + 1);
    gboolean any = FALSE;
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        for (guint t = entity->traits.first; t < entity->traits.end; t++) {
            const cg_trait_t *trait = &g_array_index(ir->traits, cg_trait_t, t);
            if ((!picked[i] || is_own_name(entity, trait)) && is_foreign(trait, move)) {
                picked[i] = trait;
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
    if (move->from.architecture != move->to.architecture)
        return TRUE;
    return group->home && cg_platform_of(group->home).backend != move->to.backend;
}

/* What belongs to one other backend is foreign whichever triple the module names. Asm is written
 * for one architecture, not for a whole backend. */
static gboolean shows_other_target(const cg_trait_t *trait, const cg_move_t *move)
{
    const char *owner = cg_rule_owner(trait->rule);
    if (owner && !cg_platform_in(&move->to, "r600"))
        return !cg_platform_in(&move->to, owner);
    if (trait->rule == &cg_asm_rule && *move->from.backend)
        return move->from.architecture != move->to.architecture;
    return cg_trait_is_foreign(trait, move);
}

static char *describe_cpu(const cg_entity_t *group, const cg_move_t *move)
{
    if (!group || !group->evidence.start)
        return NULL;
    /* A CPU that shows its backend tells more than the module's triple. */
    cg_move_t shown = *move;
    if (group->home && cg_platform_of(group->home).backend != move->from.backend)
        shown.from = cg_platform_of(group->home);
    if (!*shown.from.backend || !cg_ir_has_foreign_cpu(group, &shown))
        return NULL;
    cg_span_t rest = group->evidence;
    g_autofree char *key = cg_span_dup(cg_span_bare(cg_lex(&rest).text));
    cg_lex(&rest);
    g_autofree char *value = cg_span_dup(cg_span_bare(cg_lex(&rest).text));
    return g_strdup_printf("%s %.40s", key, value);
}

char *cg_ir_foreign_trait(const cg_ir_t *ir, const char *function, const char *triple,
                          cg_prober_t *prober)
{
    const cg_entity_t *only = *function ? cg_ir_function(ir, function) : NULL;
    cg_move_t move = cg_ir_move(ir, triple, prober);
    move.leaves_program_space = FALSE;
    g_autofree const cg_trait_t **picked = cg_ir_judge(ir, &move, shows_other_target);
    for (guint i = 0; i < ir->count; i++) {
        const cg_entity_t *entity = &ir->entities[i];
        if (*function ? entity != only : !entity->is_defined)
            continue;
        if (picked[i]) {
            g_autofree char *text = cg_span_dup(picked[i]->text);
            return g_strdup_printf("%s %s", picked[i]->rule->noun, text);
        }
        char *cpu = describe_cpu(entity->attributes, &move);
        if (cpu)
            return cpu;
    }
    return NULL;
}
