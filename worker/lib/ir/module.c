/* module.c - builds the index of a module, and works out which target it was written for. */
#include "worker/lib/ir/index.h"

#include "proto/base/each.h"

static void take_triple(cg_ir_t *ir, const char *triple)
{
    ir->triple = g_intern_string(triple);
    ir->platform = cg_platform_of(triple);
    if (ir->format_shown != CG_OBJECT_ELF)
        ir->platform.format = ir->format_shown;
}

/* An intrinsic is the best evidence, then a CPU attribute, then a type or calling convention.
 * Whose a CPU is only LLVM knows, so that is left to cg_ir_offer_triple(). */
static void guess_triple(cg_ir_t *ir)
{
    for (guint i = 0; !ir->telling_group && i < ir->count; i++) {
        if (cg_ir_names_cpu(&ir->entities[i]))
            ir->telling_group = &ir->entities[i];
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
    return ir->telling_group != NULL;
}

void cg_ir_offer_triple(cg_ir_t *ir, const char *triple, cg_prober_t *prober)
{
    const cg_entity_t *group = ir->telling_group;
    if (!group || (ir->intrinsics_owner && ir->intrinsics_owner != cg_backend(triple)) ||
        (cg_span_length(group->cpu)
             ? prober->try_cpu(prober, group->cpu, cg_span_of("")) != CG_CPU_WORKS
             : !knows_most(group->features, prober)))
        return;
    ir->telling_group = NULL;
    /* A guess of Windows says more. */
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
    cg_ir_split(ir);
    if (!ir->triple || !*cg_platform_of(ir->triple).backend->name)
        ir->triple = g_intern_string(hint);
    ir->platform = cg_platform_of(ir->triple);
    for (guint i = 0; i < ir->count; i++)
        cg_ir_scan(ir, &ir->entities[i]);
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
