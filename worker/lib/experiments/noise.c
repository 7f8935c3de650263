/* noise.c - tests that show a failure to be no bug, though its crash text reads like one. */
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"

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
                                      .is_strict = TRUE,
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

/* Falling back to SelectionDAG hides what GlobalISel does not implement, but not its crashes. */
static gboolean shows_selector_gap(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.isel != CG_ISEL_GLOBAL || cg_config_is_written(&config) ||
        exam->signature->outcome != CG_FATAL)
        return FALSE;
    config.isel = CG_ISEL_GLOBAL_FALLBACK;
    return compiles(exam, &config) &&
           decide(exam, CG_VERDICT_GAP, g_strdup("GlobalISel lacks it: it passes with fallback"));
}

gboolean cg_explain_as_noise(struct examination *exam)
{
    cg_outcome_t outcome = exam->signature->outcome;
    /* Without a reduction, only a clean refusal can be blamed on a missing feature. */
    return shows_foreign(exam) || shows_selector_gap(exam) ||
           (outcome == CG_FATAL && cg_explain_by_subtarget(exam)) ||
           (!cg_outcome_is_limit(outcome) && cg_explain_by_front_end_lowering(exam));
}
