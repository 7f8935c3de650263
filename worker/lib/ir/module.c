/* module.c - builds the index of a module, and works out which target it was written for. */
#include "worker/lib/ir/index.h"

#include "proto/base/each.h"

/* An intrinsic is the best evidence, then a CPU attribute, then a type or calling convention. */
static const char *guess_triple(const cg_ir_t *ir)
{
    const char *by_cpu = NULL;
    for (guint i = 0; !by_cpu && i < ir->count; i++)
        by_cpu = ir->entities[i].cpu_triple;
    const cg_backend_t *owner = by_cpu ? cg_backend(by_cpu) : NULL;
    const char *by_need = ""; /* for constructs that several targets have, but the host may lack */
    gboolean has_intrinsic = FALSE;
    CG_EACH (const cg_construct_t, construct, ir->constructs) {
        gboolean is_intrinsic = construct->owner && construct->rule->reason == CG_REASON_INTRINSIC;
        if (!has_intrinsic && (is_intrinsic || !owner))
            owner = construct->owner;
        has_intrinsic |= is_intrinsic;
        if (!*by_need && construct->rule->need == CG_NEEDS_WINDOWS)
            by_need = CG_USUAL_WINDOWS_TRIPLE;
        if (!*by_need && construct->rule->need == CG_NEEDS_SCALABLE)
            by_need = CG_USUAL_SCALABLE_TRIPLE;
    }
    if (!owner || cg_backend(by_need) == owner)
        return by_need;
    return by_cpu && cg_backend(by_cpu) == owner ? by_cpu : cg_usual_triple(owner);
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
    if (!ir->triple || !*cg_platform_of(ir->triple).backend->name)
        ir->triple = g_intern_string(hint);
    ir->platform = cg_platform_of(ir->triple);
    for (guint i = 0; i < ir->count; i++)
        cg_ir_scan(ir, &ir->entities[i]);
    if (!*ir->platform.backend->name) {
        ir->triple = guess_triple(ir);
        ir->platform = cg_platform_of(ir->triple);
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
