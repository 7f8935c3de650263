/* confirm.c - reruns a failure under stock tools, and tells an endless loop from a large input. */
#include "worker/lib/experiments/examination.h"

enum {
    HANG_LIMIT_FACTOR = 3,
    HANG_MIN_MS = 2000,
    FLAKY_TRIES = 3
};
/* What a byte of IR may cost: a few hundred times what is usual in an optimized build. */
enum {
    US_PER_BYTE = 200,
    MEMORY_PER_BYTE = 20000,
    GROWTH_MIN_MB = 256
};

cg_confirmation_t cg_confirm_crash(struct examination *exam)
{
    guint tries = 0;
    guint repeats = 0;
    for (; tries < FLAKY_TRIES && !repeats; tries++) {
        g_auto(cg_result_t) compiled = {0};
        repeats += compile(exam, (cg_job_t){.stock = TRUE}, &compiled) &&
                   is_same(exam->signature, &compiled);
        if (compiled.outcome == CG_SKIPPED)
            return CG_UNEXAMINED;
    }
    if (repeats)
        return tries == 1 ? CG_CONFIRMED : CG_FLAKY;
    gboolean came_from_runner = *cg_executor_toolchain(exam->executor)->library &&
                                cg_config_suits_runner(&exam->finding->config);
    return came_from_runner ? CG_RUNNER_ONLY : CG_FLAKY;
}

static double bulk(const struct examination *exam)
{
    return exam->ir ? cg_ir_expanded_size(exam->ir, exam->signature->function)
                    : (double)g_bytes_get_size(exam->finding->reproducer);
}

static gboolean is_too_small_for(const struct examination *exam, guint32 memory_mb)
{
    return memory_mb >= GROWTH_MIN_MB && bulk(exam) * MEMORY_PER_BYTE < memory_mb * 0x1p20;
}

cg_confirmation_t cg_confirm_hang(struct examination *exam)
{
    guint slowness = cg_executor_toolchain(exam->executor)->slowness;
    cg_limits_t longer = exam->finding->limits;
    longer.cpu_ms = MAX(longer.cpu_ms * HANG_LIMIT_FACTOR, HANG_MIN_MS * slowness);
    g_auto(cg_result_t) compiled = {0};
    if (!compile(exam, (cg_job_t){.limits = longer, .stock = TRUE}, &compiled))
        return CG_FLAKY;
    if (compiled.outcome == CG_SKIPPED)
        return CG_UNEXAMINED;
    double seconds = compiled.cpu_us / 1e6;
    gboolean is_stuck = cg_outcome_is_limit(compiled.outcome) &&
                        g_str_equal(compiled.signature->pass, exam->signature->pass) &&
                        g_str_equal(compiled.signature->function, exam->signature->function);
    exam->result->finishes = !is_stuck;
    if (!is_stuck)
        decide(exam, CG_VERDICT_RESOURCE,
               g_strdup_printf("slow, not stuck: it gets past that pass within %.1f s", seconds));
    else if (compiled.outcome == CG_MEMORY && is_too_small_for(exam, longer.memory_mb))
        decide(exam, CG_VERDICT_BUG,
               g_strdup_printf("stays in one pass until memory runs out, after %.0f s", seconds));
    else if (compiled.outcome == CG_TIMEOUT &&
             bulk(exam) * US_PER_BYTE * slowness < longer.cpu_ms * 1e3)
        decide(exam, CG_VERDICT_BUG,
               g_strdup_printf("still in the same pass after %.0f s", longer.cpu_ms / 1e3));
    else
        decide(exam, CG_VERDICT_RESOURCE,
               g_strdup("the function or its types are large enough to explain the time"));
    return CG_CONFIRMED;
}

/* An endless loop that allocates meets the memory limit before the time limit. */
gboolean cg_explain_by_growth(struct examination *exam)
{
    guint32 memory_mb = exam->finding->limits.memory_mb;
    return exam->signature->outcome == CG_MEMORY && is_too_small_for(exam, memory_mb) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup_printf(
                      "grows without end: nothing in the IR is large enough to need %u MiB",
                      memory_mb));
}
