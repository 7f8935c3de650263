#include "worker/tasks/grow/order.h"

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/experiments/other_build.h"

enum {
    ORDER_MS = 3000
};

GBytes *cg_grow_request_encode(cg_grow_request_t order, const GPtrArray *parts)
{
    order.parts = parts ? parts->len : 0;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (guint8 *)&order, sizeof order);
    for (guint i = 0; parts && i < parts->len; i++) {
        guint32 size = (guint32)g_bytes_get_size(parts->pdata[i]);
        g_byte_array_append(bytes, (guint8 *)&size, sizeof size);
        g_byte_array_append(bytes, g_bytes_get_data(parts->pdata[i], NULL), size);
        g_byte_array_append(bytes, (const guint8 *)"", 1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

/* Replaces *MODULE, which a later release has printed, by a form that the swept one reads. */
static gboolean backport(cg_executor_t *executor, cg_limits_t limits, GBytes **module,
                         GError **error)
{
    cg_config_t reading = cg_config_blank();
    reading.stages = cg_stage(NULL, CG_WORDS("opt", "-disable-output"));
    g_autoptr(GBytes) newer = g_steal_pointer(module);
    g_auto(cg_result_t) result = {0};
    return cg_run_on_other_build(executor, (cg_job_t){&reading, newer, .limits = limits}, &result,
                                 module, error);
}

gboolean cg_order(cg_grower_t *grower, cg_grow_request_t order, const GPtrArray *parts,
                  GBytes **reply, GError **error)
{
    order.is_scalable = (grower->backend->traits & CG_SCALABLE_VECTORS) != 0;
    order.seed = g_rand_int(grower->random);
    order.seed = order.seed << 32 | g_rand_int(grower->random);
    g_autoptr(GBytes) module = cg_grow_request_encode(order, parts);
    cg_limits_t limits = {ORDER_MS * grower->toolchain->slowness,
                          grower->slot->rank->memory.allowance_mb};
    cg_job_t job = {.module = module, .limits = limits, .kind = CG_JOB_GROW};
    g_auto(cg_result_t) result = {0};
    cg_executor_t *executor = cg_slot_executor(grower->slot, grower->toolchain->build);
    if (!cg_executor_run(executor, &job, &result, error) ||
        (grower->toolchain->grows_newer_ir && result.module && order.kind != CG_GROW_LIST &&
         !backport(executor, limits, &result.module, error)))
        return FALSE;
    if (result.declined)
        return cg_fail(error, CG_ERROR_USAGE, "--grow: LLVM %s cannot build modules: %s",
                       cg_toolchain_label(grower->toolchain), result.declined);
    grower->harvest->counts.making_us += result.cpu_us;
    /* What is to be cut may be an invalid module of the corpus. */
    grower->harvest->counts.lost_orders += !result.module && order.kind != CG_GROW_CUT;
    *reply = g_steal_pointer(&result.module);
    return TRUE;
}
