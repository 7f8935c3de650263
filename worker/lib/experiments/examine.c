#include "worker/lib/experiments/examine.h"

#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/exec/support.h"
#include "worker/lib/ir/operations.h"

enum {
    HANG_LIMIT_FACTOR = 3,
    HANG_MIN_MS = 2000,
    FLAKY_TRIES = 3,
    SCALED_MS_MAX = 10000 /* a longer limit may have been meant for a slow build already */
};
/* What a byte of IR can fairly cost: some hundred times an optimized build's usual. */
enum {
    US_PER_BYTE = 200,
    MEMORY_PER_BYTE = 20000,
    GROWTH_MIN_MB = 256
};

struct examination {
    cg_executor_t *executor;
    const cg_finding_t *finding;
    const cg_signature_t *signature;
    const cg_target_table_t *targets;
    json_t *result;
    cg_ir_t *ir;   /* of the reproducer, or NULL if LLVM cannot print it */
    GError *error; /* once set, no experiment shows anything */
};

static gboolean compile(struct examination *exam, cg_job_t job, cg_result_t *compiled)
{
    job.config = job.config ? job.config : &exam->finding->config;
    job.module = job.module ? job.module : exam->finding->reproducer;
    job.limits = job.limits.cpu_ms ? job.limits : exam->finding->limits;
    return !exam->error && cg_executor_run(exam->executor, &job, compiled, &exam->error);
}

static gboolean passes(struct examination *exam, const cg_config_t *config)
{
    g_auto(cg_result_t) compiled = {0};
    return compile(exam, (cg_job_t){.config = config}, &compiled) && compiled.outcome == CG_OK;
}

static gboolean is_same(const cg_signature_t *signature, const cg_result_t *compiled)
{
    return compiled->signature && cg_signature_same_failure(signature, compiled->signature);
}

/* Takes REASON over, and returns TRUE. */
static gboolean decide(struct examination *exam, cg_verdict_t verdict, char *reason)
{
    json_object_set_new(exam->result, "verdict", json_string(cg_verdict_name(verdict)));
    json_object_set_new(exam->result, "reason", cg_json_text(reason));
    g_free(reason);
    return TRUE;
}

static const char *confirm_crash(struct examination *exam)
{
    guint tries = 0;
    guint repeats = 0;
    for (; tries < FLAKY_TRIES && !repeats; tries++) {
        g_auto(cg_result_t) compiled = {0};
        repeats += compile(exam, (cg_job_t){.stock = TRUE}, &compiled) &&
                   is_same(exam->signature, &compiled);
    }
    if (repeats)
        return tries == 1 ? "confirmed" : "flaky";
    gboolean came_from_runner = *cg_executor_toolchain(exam->executor)->library &&
                                cg_config_suits_runner(&exam->finding->config);
    return came_from_runner ? "runner-only" : "flaky";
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

static const char *confirm_hang(struct examination *exam)
{
    guint slowness = cg_executor_toolchain(exam->executor)->slowness;
    cg_limits_t longer = exam->finding->limits;
    longer.cpu_ms = MAX(longer.cpu_ms * HANG_LIMIT_FACTOR, HANG_MIN_MS * slowness);
    g_auto(cg_result_t) compiled = {0};
    if (!compile(exam, (cg_job_t){.limits = longer, .stock = TRUE}, &compiled))
        return "flaky";
    double seconds = compiled.cpu_us / 1e6;
    gboolean is_stuck = (compiled.outcome == CG_TIMEOUT || compiled.outcome == CG_MEMORY) &&
                        g_str_equal(compiled.signature->pass, exam->signature->pass) &&
                        g_str_equal(compiled.signature->function, exam->signature->function);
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
    return "confirmed";
}

/* An endless loop that allocates meets the memory limit before the time limit. */
static gboolean shows_endless_growth(struct examination *exam)
{
    guint32 memory_mb = exam->finding->limits.memory_mb;
    return exam->signature->outcome == CG_MEMORY && is_too_small_for(exam, memory_mb) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup_printf(
                      "grows without end: nothing in the IR is large enough to need %u MiB",
                      memory_mb));
}

static void index_reproducer(struct examination *exam)
{
    const cg_finding_t *finding = exam->finding;
    g_auto(cg_result_t) printed = {0};
    if (cg_executor_print(exam->executor, finding->reproducer, finding->limits, &printed,
                          &exam->error) &&
        printed.outcome == CG_OK)
        exam->ir = cg_ir_new(printed.module, finding->own_triple);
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

/* A crash is a bug whatever the features, but a selector may refuse what the CPU lacks. Generic IR
 * it has to expand instead, so only a target's own intrinsics and types excuse it. */
static gboolean shows_missing_feature(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (exam->signature->outcome != CG_FATAL || cg_config_is_written(own) ||
        !cg_config_generates_code(own) || !exam->ir ||
        !cg_uses_extensions(cg_ir_code(exam->ir, exam->signature->function), own->triple))
        return FALSE;
    for (guint i = 0; i < exam->targets->targets->len; i++) {
        const cg_target_t *rich = &g_array_index(exam->targets->targets, cg_target_t, i);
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

/* With fallback, only GlobalISel's orderly refusals go away; its crashes stay. */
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

/* The verifier stops at bad code that would otherwise fail later, so one fault has two looks. A
 * failure in another function is another fault. */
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
    json_object_set_new(exam->result, config.verify ? "with_verifier" : "without_verifier",
                        cg_json_text(compiled.text));
}

json_t *cg_examine(cg_executor_t *executor, const cg_finding_t *finding,
                   const cg_target_table_t *targets, GError **error)
{
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    g_autoptr(json_t) description = cg_finding_to_json(finding);
    g_autoptr(json_t) result = json_pack("{ss}", "weight", cg_json_string(description, "weight"));
    struct examination exam = {executor, finding, signature, targets, result, NULL, NULL};

    gboolean is_in_doubt =
        signature->verdict == CG_VERDICT_BUG ||
        (signature->outcome == CG_MEMORY && signature->verdict == CG_VERDICT_RESOURCE);
    if (is_in_doubt)
        index_reproducer(&exam);
    gboolean is_explained =
        is_in_doubt &&
        (shows_foreign(&exam) || shows_selector_gap(&exam) || shows_missing_feature(&exam) ||
         shows_unlowered_coroutine(&exam) || shows_endless_growth(&exam));
    /* A timeout that is already explained is not worth running into again. */
    const char *confirmation = "unexamined";
    if (signature->outcome != CG_TIMEOUT)
        confirmation = confirm_crash(&exam);
    else if (is_in_doubt && !is_explained)
        confirmation = confirm_hang(&exam);
    if (is_in_doubt && !is_explained && signature->outcome != CG_TIMEOUT &&
        signature->outcome != CG_MEMORY)
        try_other_verifier_setting(&exam);
    json_object_set_new(result, "confirmation", json_string(confirmation));
    g_clear_pointer(&exam.ir, cg_ir_free);
    if (exam.error) {
        g_propagate_error(error, exam.error);
        return NULL;
    }
    return g_steal_pointer(&result);
}

static const char *replay_result(const cg_signature_t *original, const cg_result_t *compiled)
{
    if (compiled->outcome == CG_OK)
        return "passes";
    if (!compiled->signature)
        return "unknown";
    if (is_same(original, compiled))
        return "same";
    gboolean was_tried =
        compiled->signature->verdict != CG_VERDICT_INVALID && !cg_probe_is_refusal(compiled->text);
    return was_tried ? "changed" : "unknown";
}

static cg_limits_t limits_on(const cg_toolchain_t *toolchain, const cg_finding_t *finding)
{
    cg_limits_t limits = finding->limits;
    if (toolchain->build != finding->config.build)
        limits.cpu_ms = MAX(limits.cpu_ms, MIN(limits.cpu_ms, SCALED_MS_MAX) * toolchain->slowness);
    return limits;
}

json_t *cg_replay(cg_executor_t *executor, const cg_finding_t *finding, GError **error)
{
    cg_job_t job = {.config = &finding->config,
                    .module = finding->reproducer,
                    .limits = limits_on(cg_executor_toolchain(executor), finding),
                    .stock = TRUE,
                    .wants_source_lines = TRUE};
    g_auto(cg_result_t) compiled = {0};
    if (!cg_executor_run(executor, &job, &compiled, error))
        return NULL;
    g_autoptr(cg_signature_t) original =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    return json_pack("{ss ss}", "result", replay_result(original, &compiled), "text",
                     compiled.text);
}
