#include "worker/lib/experiments/replay.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/experiment.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/tidy.h"

enum {
    STEPS_MAX = 60,
    SMALL_BYTES = 2000,
    SMALL_MODULE_MS = 2000,
    SCALED_MS_MAX = 10000, /* a longer limit may have been meant for a slow build already */
};

static GBytes *older_form(GBytes *module, const cg_result_t *result, char **dropped)
{
    if (result->outcome != CG_INVALID || result->stage || cg_is_bitcode(module))
        return NULL;
    g_autofree char *text = cg_bytes_to_string(module);
    char *older = *text ? cg_backport(text, result->text, dropped) : NULL;
    return older ? g_bytes_new_take(older, strlen(older)) : NULL;
}

/* *DROPPED, if given, names the first thing that the older form lacks. */
static gboolean run_backported(cg_executor_t *executor, cg_job_t job, cg_result_t *result,
                               GBytes **form, char **dropped, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_ref(job.module);
    cg_config_t config = cg_config_on(job.config, cg_executor_toolchain(executor)->version, module);
    job.config = &config;
    for (guint steps = 0;; steps++) {
        if (!cg_executor_run(executor, &job, result, error))
            return FALSE;
        GBytes *older = steps < STEPS_MAX
                            ? older_form(module, result, dropped && !*dropped ? dropped : NULL)
                            : NULL;
        if (!older)
            break;
        g_bytes_unref(module);
        job.module = module = older;
    }
    if (form)
        *form = g_steal_pointer(&module);
    return TRUE;
}

gboolean cg_run_on_other_build(cg_executor_t *executor, cg_job_t job, cg_result_t *result,
                               GBytes **form, GError **error)
{
    return run_backported(executor, job, result, form, NULL, error);
}

gboolean cg_tried_and_failed(const cg_result_t *result)
{
    return result->signature && result->signature->verdict != CG_VERDICT_INVALID &&
           !cg_probe_is_refusal(result->text);
}

/* --- Whether a build that passes, or fails in another way, has understood the question --- */

struct trial {
    cg_executor_t *executor;
    const cg_finding_t *finding;
    const cg_signature_t *original;
    cg_job_t job;
    cg_result_t compiled;
    GBytes *form;  /* of the module, as it was compiled */
    char *dropped; /* what FORM lacks, if the failure needs it; or NULL */
    GError *error; /* once set, nothing more is run */
};

/* Has the build verify and print MODULE. Without opt, RESULT says that it was skipped. */
static void print(struct trial *trial, GBytes *module, cg_result_t *result)
{
    cg_job_t job = {.kind = CG_JOB_PRINT, .module = module, trial->job.limits, .stock = TRUE};
    if (trial->error || !cg_toolchain_has_tool(cg_executor_toolchain(trial->executor), "opt") ||
        !cg_executor_run(trial->executor, &job, result, &trial->error))
        result->outcome = CG_SKIPPED;
}

static void print_text(struct trial *trial, const char *module, cg_result_t *result)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    print(trial, bytes, result);
}

/* Each of these gives a remark for the caller to own, or NULL. */

/* LLVM only warns of these. One that the finding's own build ignored too makes no difference. */
static char *unknown_cpu_or_feature(struct trial *trial)
{
    static cg_pattern_t warning = CG_PATTERN("(?m)^('.*' is not a recognized \\w+)");
    g_autoptr(GPtrArray) warnings = cg_pattern_intern_all(&warning, trial->compiled.text);
    CG_EACH_POINTER (const char, line, warnings) {
        if (!strstr(trial->finding->text, line))
            return g_strdup(line);
    }
    return NULL;
}

/* The verifier lets only an unknown intrinsic have any type. */
static gboolean takes_any_type(struct trial *trial, const char *intrinsic)
{
    g_autofree char *probe = g_strdup_printf("declare {i3} @%s({i5})\n"
                                             "define void @probe() {\n"
                                             "  call {i3} @%s({i5} undef)\n"
                                             "  ret void\n"
                                             "}\n",
                                             intrinsic, intrinsic);
    g_auto(cg_result_t) printed = {0};
    print_text(trial, probe, &printed);
    return printed.outcome == CG_OK;
}

/* It is compiled as a call. LLVM gives attributes to nearly all that it knows, so one run clears
 * those. */
static char *unknown_intrinsic(struct trial *trial)
{
    static cg_rewrite_t attributes = {CG_PATTERN("(?m)^(declare .*@llvm\\..*\\))[^()\\n]*$"),
                                      "\\1"};
    static cg_pattern_t bare = CG_PATTERN("(?m)^declare .*@(llvm\\.[\\w.]+)\\([^#\\n]*$");
    g_auto(cg_result_t) printed = {0};
    if (cg_is_bitcode(trial->form))
        print(trial, trial->form, &printed);
    g_autofree char *module = cg_bytes_to_string(printed.module ? printed.module : trial->form);
    g_autofree char *stripped = cg_rewrite(&attributes, 1, module);
    if (!cg_pattern_matches(&bare, stripped))
        return NULL;
    print_text(trial, stripped, &printed);
    g_autofree char *text = printed.module ? cg_bytes_to_string(printed.module) : g_strdup("");
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&bare, text);
    CG_EACH_POINTER (const char, name, names) {
        if (takes_any_type(trial, name))
            return g_strconcat(CG_DOES_NOT_KNOW, name, NULL);
    }
    return NULL;
}

static gboolean has_string(const cg_toolchain_t *toolchain, const char *string)
{
    g_auto(GStrv) paths = g_strsplit(toolchain->code, "\n", -1);
    for (char **path = paths; *path; path++) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(*path, FALSE, NULL);
        const char *code = file ? g_mapped_file_get_contents(file) : NULL;
        if (code && memmem(code, g_mapped_file_get_length(file), string, strlen(string)))
            return TRUE;
    }
    return FALSE;
}

/* Any string is a valid attribute, but a build can only look for one that its code spells. */
static char *unknown_attribute(struct trial *trial)
{
    static cg_pattern_t key =
        CG_PATTERN("(?m)(?:^attributes #|^define .*\\)(?= )|\\G(?!\\A))"
                   "[^\"\\n]*?(?<!section|gc) \"([^\"\\n]+)\"(?:=\"[^\"\\n]*\")?");
    if (!trial->finding->is_minimal)
        return NULL;
    const cg_toolchain_t *toolchain = cg_executor_toolchain(trial->executor);
    g_autofree char *module = cg_bytes_to_string(trial->form);
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&key, module);
    CG_EACH_POINTER (const char, name, names) {
        /* Every LLVM has "target-cpu", but a wrapper may hide where its code is. */
        if (!cg_span_in(cg_span_of(name), "target-cpu target-features") &&
            !has_string(toolchain, name) && has_string(toolchain, "target-cpu"))
            return g_strdup_printf(CG_DOES_NOT_KNOW "the attribute \"%s\"", name);
    }
    return NULL;
}

/* It then stops, or falls back to SelectionDAG, before the code that failed. */
static char *gap_of_global_isel(struct trial *trial)
{
    cg_config_t config = trial->finding->config;
    if (trial->original->verdict != CG_VERDICT_BUG ||
        (config.isel != CG_ISEL_GLOBAL && config.isel != CG_ISEL_GLOBAL_FALLBACK))
        return NULL;
    g_auto(cg_result_t) strict = {0};
    const cg_result_t *result = &trial->compiled;
    if (config.isel == CG_ISEL_GLOBAL_FALLBACK && result->outcome == CG_OK) {
        config.isel = CG_ISEL_GLOBAL;
        cg_config_replace_flags(&config, "global-isel-abort", "-global-isel-abort=1");
        cg_job_t job = {&config, trial->form, trial->job.limits, .stock = TRUE};
        cg_run_on_other_build(trial->executor, job, &strict, NULL, &trial->error);
        result = &strict;
    }
    return result->signature && result->signature->claim == CG_CLAIM_GLOBAL_ISEL
               ? g_strconcat("its GlobalISel gives up: ", result->signature->normalised, NULL)
               : NULL;
}

static char *misunderstanding(struct trial *trial)
{
    static char *(*const checks[])(struct trial *) = {unknown_cpu_or_feature, unknown_intrinsic,
                                                      unknown_attribute, gap_of_global_isel};
    char *remark = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(checks) && !remark && !trial->error; i++)
        remark = checks[i](trial);
    return remark;
}

/* The parser itself checks the type of an intrinsic that is not declared. It also verifies a module
 * with debug info, and aborts as a later pass would. */
static char *verifier_complaint(struct trial *trial)
{
    static cg_pattern_t of_parser = CG_PATTERN(
        "(?i):\\d+: error: (invalid intrinsic signature|intrinsic (?:has|argument|return) .*)");
    static cg_pattern_t first_line =
        CG_PATTERN("(?m)^(?!'.*' is not a recognized|.*warning: )(.+)");
    const cg_result_t *result = &trial->compiled;
    g_auto(cg_result_t) printed = {0};
    if (result->signature && strcasestr(result->text, "Broken module found")) {
        print(trial, trial->form, &printed);
        return printed.signature && strcasestr(printed.text, "Broken module found")
                   ? cg_pattern_find(&first_line, printed.text)
                   : NULL;
    }
    if (result->outcome != CG_INVALID || result->stage)
        return NULL;
    return cg_pattern_find(result->reason == CG_REASON_BROKEN ? &first_line : &of_parser,
                           result->text);
}

static char *refusal(const cg_result_t *result)
{
    if (result->outcome == CG_SKIPPED)
        return g_strdup("the tool could not be run to its end");
    if (cg_probe_is_refusal(result->text))
        return g_strdup("its backend lacks this selector or file type");
    g_autoptr(cg_signature_t) signature = cg_signature_of(result->text, NULL);
    return g_strdup(*signature->message ? signature->message : "it rejects the module");
}

/* --- Replaying: compiles a reproducer with stock tools, and compares that with the finding --- */

static cg_replay_result_t replay_result(const cg_signature_t *original, const cg_result_t *compiled)
{
    if (compiled->outcome == CG_OK)
        return CG_REPLAY_PASSES;
    if (!compiled->signature)
        return CG_REPLAY_UNKNOWN;
    if (cg_signature_same_failure(original, compiled->signature))
        return CG_REPLAY_SAME;
    return cg_tried_and_failed(compiled) ? CG_REPLAY_CHANGED : CG_REPLAY_UNKNOWN;
}

/* A slow build gets more time than the build that showed the failure had. */
static cg_limits_t limits_on(const cg_toolchain_t *toolchain, const cg_finding_t *finding)
{
    cg_limits_t limits = finding->limits;
    /* A hang uses up its limit on each build, and a reduced module needs far less. */
    if (finding->is_minimal && g_bytes_get_size(finding->reproducer) < SMALL_BYTES &&
        toolchain->build != finding->config.build)
        limits.cpu_ms = MIN(limits.cpu_ms, SMALL_MODULE_MS);
    if (toolchain->build != finding->config.build)
        limits.cpu_ms = MAX(limits.cpu_ms, MIN(limits.cpu_ms, SCALED_MS_MAX) * toolchain->slowness);
    return limits;
}

/* The module with only the function that failed, if another one NOW fails first; else NULL. */
static GBytes *own_function(const cg_finding_t *finding, const cg_signature_t *original,
                            const cg_signature_t *now)
{
    if (!*original->function || !*now->function || g_str_equal(original->function, now->function) ||
        cg_is_bitcode(finding->reproducer))
        return NULL;
    g_autofree char *whole = cg_bytes_to_string(finding->reproducer);
    char *alone = cg_tidy_isolate(whole, original->function, finding->config.triple);
    return g_bytes_new_take(alone, strlen(alone));
}

static cg_replay_result_t try_module(struct trial *trial, GBytes *module)
{
    g_clear_pointer(&trial->form, g_bytes_unref);
    g_clear_pointer(&trial->dropped, g_free);
    trial->job.module = module;
    return run_backported(trial->executor, trial->job, &trial->compiled, &trial->form,
                          trial->finding->is_minimal ? &trial->dropped : NULL, &trial->error)
               ? replay_result(trial->original, &trial->compiled)
               : CG_REPLAY_UNKNOWN;
}

static void check_result(struct trial *trial, cg_replay_t *replay)
{
    g_autofree char *remark = trial->dropped ? g_strconcat(CG_DOES_NOT_KNOW, trial->dropped, NULL)
                                             : verifier_complaint(trial);
    replay->is_invalid = remark && !trial->dropped;
    if (!remark && replay->result == CG_REPLAY_UNKNOWN)
        remark = refusal(&trial->compiled);
    else if (!remark &&
             cg_executor_toolchain(trial->executor)->build != trial->finding->config.build)
        remark = misunderstanding(trial);
    if (remark) {
        replay->result = CG_REPLAY_UNKNOWN;
        g_autofree char *valid = g_utf8_make_valid(remark, -1);
        replay->remark = g_intern_string(valid);
    }
}

gboolean cg_replay(const cg_experiment_input_t *input, void *result, GError **error)
{
    const cg_finding_t *finding = input->finding;
    g_autoptr(cg_signature_t) original =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    struct trial trial = {
        input->executor, finding, original,
        .job = {.config = &finding->config,
                .limits = limits_on(cg_executor_toolchain(input->executor), finding),
                .stock = TRUE,
                .wants_source_lines = input->wants_source_lines}};
    cg_replay_t *replay = result;
    replay->result = try_module(&trial, finding->reproducer);
    g_autoptr(GBytes) alone = replay->result == CG_REPLAY_CHANGED
                                  ? own_function(finding, original, trial.compiled.signature)
                                  : NULL;
    replay->is_isolated = alone != NULL;
    if (alone)
        replay->result = try_module(&trial, alone);
    if (!trial.error && replay->result != CG_REPLAY_SAME)
        check_result(&trial, replay);
    replay->is_checked = TRUE;
    replay->text = g_steal_pointer(&trial.compiled.text);
    cg_result_clear(&trial.compiled);
    g_bytes_unref(trial.form);
    g_free(trial.dropped);
    if (trial.error)
        g_propagate_error(error, trial.error);
    return !trial.error;
}
