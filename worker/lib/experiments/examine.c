/* examine.c - confirms a finding, and finds its verdict where the crash text cannot tell. */
#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"

enum {
    HANG_LIMIT_FACTOR = 3,
    HANG_MIN_MS = 2000,
    FLAKY_TRIES = 3,
    /* What a byte of IR may cost: a few hundred times what is usual in an optimized build. */
    US_PER_BYTE = 200,
    MEMORY_PER_BYTE = 20000,
    GROWTH_MIN_MB = 256,
};

/* --- Rerunning a failure under stock tools, and telling an endless loop from a large input --- */

static cg_confirmation_t confirm_crash(struct examination *exam)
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

static double expanded_size(const struct examination *exam)
{
    return exam->ir ? cg_ir_expanded_size(exam->ir, exam->signature->function)
                    : (double)g_bytes_get_size(exam->finding->reproducer);
}

static gboolean is_too_small_for(const struct examination *exam, guint32 memory_mb)
{
    return memory_mb >= GROWTH_MIN_MB && expanded_size(exam) * MEMORY_PER_BYTE < memory_mb * 0x1p20;
}

/* Also gives the hang its verdict. */
static cg_confirmation_t confirm_hang(struct examination *exam)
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
             expanded_size(exam) * US_PER_BYTE * slowness < longer.cpu_ms * 1e3)
        decide(exam, CG_VERDICT_BUG,
               g_strdup_printf("still in the same pass after %.0f s", longer.cpu_ms / 1e3));
    else
        decide(exam, CG_VERDICT_RESOURCE,
               g_strdup("the function or its types are large enough to explain the time"));
    return CG_CONFIRMED;
}

/* An endless loop that allocates meets the memory limit before the time limit. */
static gboolean explain_by_growth(struct examination *exam)
{
    guint32 memory_mb = exam->finding->limits.memory_mb;
    return exam->signature->outcome == CG_MEMORY && is_too_small_for(exam, memory_mb) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup_printf(
                      "grows without end: nothing in the IR is large enough to need %u MiB",
                      memory_mb));
}

/* --- Tests that show a failure to be no bug, though its crash text reads like one --- */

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
static gboolean is_refused_by_global_isel(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.isel != CG_ISEL_GLOBAL)
        return FALSE;
    config.isel = CG_ISEL_GLOBAL_FALLBACK;
    cg_config_replace_flags(&config, "global-isel-abort", "-global-isel-abort=0");
    return compiles(exam, &config);
}

static gboolean shows_selector_gap(struct examination *exam)
{
    return exam->signature->outcome == CG_FATAL && is_refused_by_global_isel(exam) &&
           decide(exam, CG_VERDICT_GAP, g_strdup("GlobalISel lacks it: it passes with fallback"));
}

static gboolean explain_as_noise(struct examination *exam)
{
    cg_outcome_t outcome = exam->signature->outcome;
    /* Without a reduction, only a clean refusal can be blamed on a missing feature. */
    return shows_foreign(exam) || shows_selector_gap(exam) ||
           ((outcome == CG_FATAL || exam->signature->claim) && cg_explain_by_subtarget(exam)) ||
           (!cg_outcome_is_limit(outcome) && cg_explain_by_front_end_lowering(exam));
}

/* --- Tests that show a failure to be a bug, though its message says "unsupported" ---
 *
 * If the subtarget compiles the module in another way, it does support it. */

static cg_config_t with_selection_dag(cg_config_t config)
{
    config.isel = CG_ISEL_DAG;
    cg_config_replace_flags(&config, "global-isel", "-global-isel=0");
    cg_config_replace_flags(&config, "fast-isel", "-fast-isel=0");
    return config;
}

static gboolean shows_selector_fault(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    /* At -O0 the default is FastISel or GlobalISel. */
    if (config.isel == CG_ISEL_DAG ||
        (config.isel == CG_ISEL_DEFAULT && !g_str_equal(config.opt, "0")))
        return FALSE;
    config = with_selection_dag(config);
    return compiles(exam, &config) && !is_refused_by_global_isel(exam) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup("the target does support this: it compiles with SelectionDAG"));
}

static gboolean shows_optimizer_fault(struct examination *exam)
{
    cg_config_t config = with_selection_dag(exam->finding->config);
    if (g_str_equal(config.opt, "0") || is_refused_by_global_isel(exam))
        return FALSE;
    config.opt = g_intern_static_string("0");
    cg_config_replace_flags(&config, "O", "-O0");
    return compiles(exam, &config) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup("the target does support this: it compiles at -O0"));
}

/* Instructions are encoded function by function. What fails after that is the object format. */
static gboolean shows_encoder_fault(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.assembly || !*exam->signature->function)
        return FALSE;
    config.assembly = TRUE;
    cg_config_replace_flags(&config, "filetype", "-filetype=asm");
    return compiles(exam, &config) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup("the backend made code that it can print but not encode"));
}

static void check_claim(struct examination *exam)
{
    cg_claim_t claim = exam->signature->claim;
    if (claim == CG_CLAIM_UNSUPPORTED) {
        if (!shows_selector_fault(exam) && !shows_optimizer_fault(exam))
            shows_encoder_fault(exam);
    } else if (cg_has_features(exam)) {
        decide(exam, CG_VERDICT_BUG,
               g_strdup("no feature is off: plain uses of its intrinsics and types compile"));
    } else if (claim == CG_CLAIM_INTRINSIC && exam->ir && !cg_explain_by_subtarget(exam)) {
        decide(exam, CG_VERDICT_BUG,
               g_strdup("the backend cannot select its own intrinsic, and no missing feature "
                        "explains that"));
    }
}

static gboolean has_doubtful_claim(const struct examination *exam)
{
    const cg_config_t *config = &exam->finding->config;
    cg_claim_t claim = exam->signature->claim;
    return cg_config_generates_code(config) &&
           (claim == CG_CLAIM_UNSUPPORTED || claim == CG_CLAIM_INTRINSIC ||
            (claim == CG_CLAIM_SCALABLE &&
             (cg_backend(config->triple)->traits & CG_SCALABLE_VECTORS)));
}

/* --- The examination --- */

static void index_reproducer(struct examination *exam)
{
    const cg_finding_t *finding = exam->finding;
    g_auto(cg_result_t) printed = {0};
    if (cg_executor_print(exam->executor, finding->reproducer, finding->limits, &printed,
                          &exam->error) &&
        printed.outcome == CG_OK)
        exam->ir = cg_ir_new(printed.module, finding->own_triple);
}

static gboolean fails_alike(struct examination *exam, const cg_config_t *config, GBytes *module)
{
    g_auto(cg_result_t) compiled = {0};
    return !cg_outcome_is_limit(exam->signature->outcome) &&
           compile(exam, (cg_job_t){.config = config, .module = module}, &compiled) &&
           is_same(exam->signature, &compiled);
}

/* A verdict must not depend on where the command came from, or on the module's other functions.
 * So FINDING gets the matrix's command and only the function that fails, where it then fails alike.
 */
static void simplify(struct examination *exam, cg_finding_t *finding)
{
    cg_config_t config = cg_in_matrix(&finding->config, finding->config.triple);
    if (cg_config_is_written(&finding->config) && cg_config_generates_code(&config) &&
        fails_alike(exam, &config, NULL))
        finding->config = config;
    if (!exam->ir || !*exam->signature->function)
        return;
    cg_fit_request_t request = {finding->config.triple, .only = exam->signature->function};
    g_autoptr(GBytes) alone = cg_ir_fit(exam->ir, &request).text;
    if (alone && fails_alike(exam, NULL, alone)) {
        cg_ir_free(exam->ir);
        exam->ir = cg_ir_new(alone, finding->own_triple);
        finding->reproducer = alone; /* the index keeps it */
    }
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
    exam.result->rules = CG_SIGNATURE_VERSION;
    if (g_str_has_prefix(finding->text, CG_OUTPUT_TOO_LARGE))
        return TRUE;

    gboolean is_in_doubt =
        signature->verdict == CG_VERDICT_BUG ||
        (signature->outcome == CG_MEMORY && signature->verdict == CG_VERDICT_RESOURCE);
    gboolean has_claim = has_doubtful_claim(&exam);
    cg_finding_t simplified = *finding;
    exam.finding = &simplified;
    if (is_in_doubt || has_claim) {
        index_reproducer(&exam);
        simplify(&exam, &simplified);
    }
    gboolean is_explained = is_in_doubt && (explain_as_noise(&exam) || explain_by_growth(&exam));
    if (has_claim && !shows_foreign(&exam))
        check_claim(&exam);
    exam.finding = finding;
    /* A timeout that is already explained is not worth running into again. */
    if (signature->outcome != CG_TIMEOUT)
        exam.result->confirmation = confirm_crash(&exam);
    else if (is_in_doubt && !is_explained)
        exam.result->confirmation = confirm_hang(&exam);
    if (is_in_doubt && !is_explained && !cg_outcome_is_limit(signature->outcome))
        try_other_verifier_setting(&exam);
    g_clear_pointer(&exam.ir, cg_ir_free);
    if (exam.error)
        g_propagate_error(error, exam.error);
    return !exam.error;
}
