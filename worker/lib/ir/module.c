/* module.c - builds the index of a module, and works out which target it was written for. */
#include "worker/lib/ir/index.h"

/* What several targets have, but an ordinary host may not. */
static const char *guess_by_needs(const cg_ir_t *ir)
{
    for (guint i = 0; i < ir->constructs->len; i++) {
        cg_need_t need = g_array_index(ir->constructs, cg_construct_t, i).rule->need;
        if (need == CG_NEEDS_WINDOWS)
            return CG_USUAL_WINDOWS_TRIPLE;
        if (need == CG_NEEDS_SCALABLE)
            return CG_USUAL_SCALABLE_TRIPLE;
    }
    return "";
}

/* An intrinsic tells more than a CPU attribute, and that more than a type or convention. */
static const char *guess_triple(const cg_ir_t *ir)
{
    const char *by_cpu = NULL;
    for (guint i = 0; !by_cpu && i < ir->count; i++)
        by_cpu = ir->entities[i].cpu_triple;
    const cg_backend_t *owner = by_cpu ? cg_backend(by_cpu) : NULL;
    for (guint i = 0; i < ir->constructs->len; i++) {
        const cg_construct_t *construct = &g_array_index(ir->constructs, cg_construct_t, i);
        gboolean is_intrinsic = construct->owner && construct->rule->reason == CG_REASON_INTRINSIC;
        if (is_intrinsic || !owner)
            owner = construct->owner;
        if (is_intrinsic)
            break;
    }
    const char *const guesses[] = {guess_by_needs(ir), by_cpu};
    for (size_t i = 0; i < G_N_ELEMENTS(guesses); i++) {
        if (guesses[i] && (!owner || cg_backend(guesses[i]) == owner))
            return guesses[i];
    }
    return cg_usual_triple(owner);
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
    ir->printed = g_bytes_ref(printed);
    ir->text = cg_span_of_bytes(printed);
    ir->names = g_hash_table_new(cg_span_hash, cg_span_equal);
    ir->constructs = g_array_new(FALSE, FALSE, sizeof(cg_construct_t));
    ir->points = g_array_new(FALSE, FALSE, sizeof(cg_edit_point_t));
    ir->uses = g_ptr_array_new();
    ir->pointer_bits = 64;
    cg_ir_split(ir);
    set_triple(ir, ir->triple && *cg_platform_of(ir->triple).backend->name ? ir->triple : hint);
    for (guint i = 0; i < ir->count; i++)
        cg_ir_scan(ir, &ir->entities[i]);
    if (!*ir->platform.backend->name) {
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
    g_array_unref(ir->constructs);
    g_array_unref(ir->points);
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
