/* diagnose.c - compiles a reduced module in other ways, for its verdict, its duplicates and its
 * rank. */
#include "proto/model/backend.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/source.h"

enum {
    /* A reduced module is hanging after this long, and SLACK times what its failure takes. */
    QUICK_MS = 300,
    SLACK = 3,
    /* One that is slower than this is tried only on the most used backends. */
    SLOW_MS = 100
};

/* Returns whether it compiled. Notes the failure otherwise. */
static gboolean try_on(struct examination *exam, const cg_config_t *config, GBytes *module,
                       GPtrArray *triggers)
{
    g_auto(cg_result_t) result = {0};
    if (!compile(exam, (cg_job_t){.config = config, .module = module}, &result) ||
        !result.signature)
        return result.outcome == CG_OK;
    const char *trigger = cg_trigger(result.signature->id, config->triple);
    if (!g_ptr_array_find(triggers, trigger, NULL))
        g_ptr_array_add(triggers, (char *)trigger);
    return FALSE;
}

/* Without optimization and with it. */
static gboolean try_levels(struct examination *exam, cg_config_t config, GBytes *module,
                           GPtrArray *triggers)
{
    config.opt = g_intern_static_string("0");
    gboolean passes = try_on(exam, &config, module, triggers);
    config.opt = g_intern_static_string("2");
    return try_on(exam, &config, module, triggers) && passes;
}

static gboolean has_backend(const cg_toolchain_t *toolchain, const cg_target_t *row)
{
    return cg_has_backend(toolchain->architectures, row->backend) &&
           cg_target_suits(row, toolchain->major);
}

/* Compiles for the usual target of each other backend. Returns whether most of them fail too. */
static gboolean try_other_backends(struct examination *exam, GPtrArray *triggers)
{
    const cg_config_t *own = &exam->finding->config;
    const cg_toolchain_t *toolchain = cg_executor_toolchain(exam->executor);
    gboolean is_slow = exam->finding->limits.cpu_ms > SLOW_MS * SLACK * toolchain->slowness;
    int failing_lead = 1;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (row->role != CG_ROLE_DEFAULT || !has_backend(toolchain, row) ||
            g_str_equal(row->backend, cg_backend_of(own->triple)) ||
            (is_slow && cg_backend(row->triple)->usage < CG_USAGE_HIGHEST))
            continue;
        cg_config_t config = cg_config_for(*own, row);
        config.assembly = TRUE;
        cg_fit_t fit =
            cg_ir_fit(exam->ir, &(cg_fit_request_t){.triple = row->triple, .retarget = TRUE});
        g_autoptr(GBytes) fitted = fit.text;
        if (!fit.skip)
            failing_lead += try_levels(exam, config, fitted, triggers) ? -1 : 1;
    }
    return failing_lead > 0;
}

static gboolean passes_for_usual_triple(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (row->role != CG_ROLE_DEFAULT ||
            !g_str_equal(row->backend, cg_backend_of(config.triple)) ||
            !has_backend(cg_executor_toolchain(exam->executor), row))
            continue;
        if (cg_triples_are_alike(row->triple, config.triple))
            return FALSE;
        config.triple = row->triple;
        cg_fit_t fit =
            cg_ir_fit(exam->ir, &(cg_fit_request_t){.triple = row->triple, .retarget = TRUE});
        g_autoptr(GBytes) fitted = fit.text;
        g_auto(cg_result_t) result = {0};
        return !fit.skip &&
               compile(exam, (cg_job_t){.config = &config, .module = fitted}, &result) &&
               result.outcome == CG_OK;
    }
    return FALSE;
}

static void diagnose_code_generation(struct examination *exam, cg_diagnosis_t *diagnosis)
{
    if (cg_explain_by_subtarget(exam))
        return;
    diagnosis->needs_triple = passes_for_usual_triple(exam);
    try_levels(exam, exam->finding->config, NULL, diagnosis->triggers);
    if (try_other_backends(exam, diagnosis->triggers) && cg_explain_by_any_lowering(exam))
        return;
    g_auto(cg_result_t) optimized = {0};
    diagnosis->survives_o2 =
        cg_compile_after(exam, "default<O2>", &optimized) && optimized.signature;
}

gboolean cg_diagnose(const cg_experiment_input_t *input, void *result, GError **error)
{
    cg_diagnosis_t *diagnosis = result;
    const cg_toolchain_t *toolchain = cg_executor_toolchain(input->executor);
    cg_finding_t finding = *input->finding;
    g_autofree char *triple = cg_first_value(cg_span_of_bytes(finding.reproducer), "triple");
    finding.config = cg_in_matrix(&finding.config, triple ? triple : toolchain->host_triple);
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding.text, cg_backend_of(finding.config.triple));
    g_autoptr(cg_examination_t) verdict = cg_record_new(&cg_examination_record);
    g_autoptr(cg_ir_t) ir = cg_ir_new(finding.reproducer, finding.config.triple);
    struct examination exam = {input->executor, &finding, signature, input->targets,
                               verdict,         ir,       NULL,      TRUE};

    const cg_config_t *config = &finding.config;
    guint32 quick_ms = QUICK_MS * toolchain->slowness;
    if (cg_outcome_is_limit(signature->outcome))
        finding.limits.cpu_ms = quick_ms;
    g_auto(cg_result_t) plain = {0};
    gboolean is_plain = (cg_config_generates_code(config) || cg_config_has_pipeline(config)) &&
                        compile(&exam, (cg_job_t){0}, &plain) && plain.signature;
    finding.limits.cpu_ms =
        plain.outcome == CG_TIMEOUT ? quick_ms : MAX(quick_ms, plain.cpu_us / 1000 * SLACK);
    if (is_plain && cg_config_generates_code(config))
        diagnose_code_generation(&exam, diagnosis);
    else
        diagnosis->survives_o2 = g_str_has_prefix(config->passes, "default<");
    diagnosis->needs_flags = !is_plain || config->isel != CG_ISEL_DEFAULT || config->verify ||
                             (!cg_config_generates_code(config) && !diagnosis->survives_o2);
    diagnosis->rules = CG_SIGNATURE_VERSION;
    diagnosis->verdict = verdict->verdict;
    diagnosis->reason = g_steal_pointer(&verdict->reason);
    if (exam.error)
        g_propagate_error(error, exam.error);
    return !exam.error;
}
