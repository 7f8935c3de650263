/* examine.c - confirms a finding, and finds its verdict where the crash text cannot tell. */
#include "proto/model/backend.h"
#include "worker/lib/experiments/examination.h"

static void index_reproducer(struct examination *exam)
{
    const cg_finding_t *finding = exam->finding;
    g_auto(cg_result_t) printed = {0};
    if (cg_executor_print(exam->executor, finding->reproducer, finding->limits, &printed,
                          &exam->error) &&
        printed.outcome == CG_OK)
        exam->ir = cg_ir_new(printed.module, finding->own_triple);
}

/* The verifier stops at bad code that would otherwise fail later, so one fault can show as two
 * bugs. A failure in another function is another fault. */
static void try_other_verifier_setting(struct examination *exam)
{
    const cg_signature_t *own = exam->signature;
    cg_config_t config = exam->finding->config;
    if (cg_config_is_written(&config) || (config.verify && !cg_signature_is_from_verifier(own)))
        return;
    config.verify = !config.verify;
    g_auto(cg_result_t) compiled = {0};
    if (!compile(exam, (cg_job_t){.config = &config}, &compiled) || !compiled.signature ||
        is_same(own, &compiled) || !g_str_equal(compiled.signature->function, own->function) ||
        (config.verify && !cg_signature_is_from_verifier(compiled.signature)))
        return;
    *(config.verify ? &exam->result->with_verifier : &exam->result->without_verifier) =
        g_strdup(compiled.text);
}

gboolean cg_examine(const cg_experiment_input_t *input, void *result, GError **error)
{
    const cg_finding_t *finding = input->finding;
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    struct examination exam = {input->executor, finding, signature, input->targets,
                               result,          NULL,    NULL,      FALSE};
    /* Its stage is stored without the pipe, and alone it has no output to hold. */
    exam.result->confirmation = CG_UNEXAMINED;
    if (g_str_has_prefix(finding->text, CG_OUTPUT_TOO_LARGE))
        return TRUE;

    gboolean is_in_doubt =
        signature->verdict == CG_VERDICT_BUG ||
        (signature->outcome == CG_MEMORY && signature->verdict == CG_VERDICT_RESOURCE);
    if (is_in_doubt)
        index_reproducer(&exam);
    gboolean is_explained =
        is_in_doubt && (cg_explain_as_noise(&exam) || cg_explain_by_growth(&exam));
    cg_explain_as_false_gap(&exam);
    /* A timeout that is already explained is not worth running into again. */
    if (signature->outcome != CG_TIMEOUT)
        exam.result->confirmation = cg_confirm_crash(&exam);
    else if (is_in_doubt && !is_explained)
        exam.result->confirmation = cg_confirm_hang(&exam);
    if (is_in_doubt && !is_explained && !cg_outcome_is_limit(signature->outcome))
        try_other_verifier_setting(&exam);
    g_clear_pointer(&exam.ir, cg_ir_free);
    if (exam.error)
        g_propagate_error(error, exam.error);
    return !exam.error;
}
