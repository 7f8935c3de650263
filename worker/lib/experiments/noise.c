/* noise.c - tests that show a failure to be no bug, though its crash text reads like one. */
#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/exec/support.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/operations.h"

static gboolean passes(struct examination *exam, const cg_config_t *config)
{
    g_auto(cg_result_t) compiled = {0};
    return compile(exam, (cg_job_t){.config = config}, &compiled) && compiled.outcome == CG_OK;
}

static gboolean fails_alike_on_own_target(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    const char *own = exam->finding->own_triple;
    if (!*own || cg_config_is_written(&config) ||
        g_str_equal(cg_backend_of(own), cg_backend_of(config.triple)))
        return FALSE;
    config.triple = own;
    config.cpu = config.features = "";
    config.assembly = TRUE;
    g_auto(cg_result_t) compiled = {0};
    return compile(exam, (cg_job_t){.config = &config}, &compiled) && compiled.signature &&
           g_str_equal(compiled.signature->id, exam->signature->id);
}

/* Whether the failure goes away with what was meant for another target. */
static gboolean shows_foreign(struct examination *exam)
{
    const cg_finding_t *finding = exam->finding;
    if (!*finding->foreign || !exam->ir || fails_alike_on_own_target(exam))
        return FALSE;
    g_autoptr(cg_support_t) support = cg_support_new(cg_executor_toolchain(exam->executor));
    cg_fit_t fit = cg_ir_fit(
        exam->ir, &(cg_fit_request_t){.triple = finding->config.triple,
                                      .retarget = TRUE,
                                      .prober = cg_support_prober(support, &finding->config)});
    g_autoptr(GBytes) fitted = fit.text;
    g_auto(cg_result_t) compiled = {0};
    gboolean is_gone =
        fit.skip || (fitted && compile(exam, (cg_job_t){.module = fitted}, &compiled) &&
                     compiled.outcome != CG_INVALID && !is_same(exam->signature, &compiled));
    return is_gone &&
           decide(exam, CG_VERDICT_FOREIGN,
                  g_strdup_printf("fails only with what is meant for another target (%s)",
                                  finding->foreign));
}

/* A selector may refuse a target's intrinsic or type if the CPU lacks the feature. It must expand
 * generic IR instead of refusing it, and it must never crash. */
static gboolean shows_missing_feature(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (exam->signature->outcome != CG_FATAL || cg_config_is_written(own) ||
        !cg_config_generates_code(own) || !exam->ir ||
        !cg_uses_extensions(cg_ir_code(exam->ir, exam->signature->function), own->triple))
        return FALSE;
    CG_EACH (const cg_target_t, rich, exam->targets->targets) {
        guint major = cg_executor_toolchain(exam->executor)->major;
        if (rich->role != CG_ROLE_RICH || major < rich->since || major > rich->until ||
            !g_str_equal(rich->backend, cg_backend_of(own->triple)))
            continue;
        cg_config_t config = *own;
        config.triple = rich->triple;
        config.cpu = rich->cpu;
        config.features = rich->features;
        g_auto(cg_result_t) compiled = {0};
        if (compile(exam, (cg_job_t){.config = &config}, &compiled) &&
            compiled.outcome != CG_INVALID && !is_same(exam->signature, &compiled))
            return decide(exam, CG_VERDICT_GAP,
                          g_strdup_printf("needs a feature that is off: it is gone on %s",
                                          cg_config_target(&config)));
    }
    return FALSE;
}

/* Code generation has no types or instructions for a coroutine that was never split. */
static gboolean shows_unlowered_coroutine(struct examination *exam)
{
    if (exam->signature->outcome != CG_FATAL || !cg_config_generates_code(&exam->finding->config) ||
        !exam->ir)
        return FALSE;
    g_autofree char *operations = cg_ir_rare_operations(exam->ir, exam->signature->function);
    return strstr(operations, "llvm.coro.") &&
           decide(exam, CG_VERDICT_GAP,
                  g_strdup("an IR pass has to lower coroutines before code generation"));
}

/* Falling back to SelectionDAG hides what GlobalISel does not implement, but not its crashes. */
static gboolean shows_selector_gap(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.isel != CG_ISEL_GLOBAL || cg_config_is_written(&config) ||
        exam->signature->outcome != CG_FATAL)
        return FALSE;
    config.isel = CG_ISEL_GLOBAL_FALLBACK;
    return passes(exam, &config) &&
           decide(exam, CG_VERDICT_GAP, g_strdup("GlobalISel lacks it: it passes with fallback"));
}

gboolean cg_explain_as_noise(struct examination *exam)
{
    return shows_foreign(exam) || shows_selector_gap(exam) || shows_missing_feature(exam) ||
           shows_unlowered_coroutine(exam);
}
