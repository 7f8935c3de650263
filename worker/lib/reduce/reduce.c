#include "worker/lib/reduce/reduce.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/ir/anonymize.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/helper.h"
#include "worker/lib/reduce/steps.h"

enum {
    SIMPLIFY_ROUNDS = 3,
    SMALL_BYTES = 400,
    /* Tidying is cheap, so it gets this much time even when the budget is used up. */
    FINISHING_MS = 5000
};

/* Returns the input of the stage that fails, and sets COMMAND to that stage. */
static GBytes *failing_stage(cg_trial_t *trial, cg_config_t *command)
{
    const cg_finding_t *finding = trial->finding;
    const cg_stage_t *stages = cg_config_stages(&finding->config);
    g_auto(cg_result_t) compiled = {0};
    cg_job_t job = {
        .config = &finding->config, .module = finding->reproducer, .limits = finding->limits};
    if (stages->previous && !cg_executor_run(trial->executor, &job, &compiled, &trial->error))
        return NULL;
    *command = cg_command_of(cg_stages_at(stages, compiled.stage)->argv, &finding->config);
    return g_bytes_ref(compiled.module ? compiled.module : finding->reproducer);
}

static char *text_of(GBytes *module)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(module, &size);
    return g_utf8_make_valid(size ? data : "", (gssize)size);
}

static char *printed(cg_trial_t *trial, GBytes *module)
{
    g_auto(cg_result_t) compiled = {0};
    cg_executor_print(trial->executor, module, trial->finding->limits, &compiled, &trial->error);
    return compiled.module ? text_of(compiled.module) : NULL;
}

/* The order of uses, and alignments that come from the target, can decide a crash. */
static char *printed_exactly(cg_trial_t *trial, GBytes *module)
{
    g_autofree char *triple = g_strconcat("-mtriple=", trial->finding->config.triple, NULL);
    const char *words[] = {"opt", "-S", "-preserve-ll-uselistorder", triple, NULL};
    return cg_helper_output(trial, words, module);
}

static char *as_it_is(G_GNUC_UNUSED cg_trial_t *trial, GBytes *module)
{
    return cg_is_bitcode(module) ? NULL : text_of(module);
}

/* Finds a text that shows the finding. Returns NULL, or why there is none. */
static const char *begin(cg_trial_t *trial)
{
    static char *(*const spellings[])(cg_trial_t *, GBytes *) = {printed, printed_exactly,
                                                                 as_it_is};
    static const char not_again[] = "it does not fail that way again";
    if (trial->original->ending == CG_ENDING_SLOW)
        return "it is slow, not stuck, and any smaller module would be quicker";
    cg_config_t command;
    g_autoptr(GBytes) module = failing_stage(trial, &command);
    if (module && cg_stage_reads_mir(command.stages)) {
        g_autofree char *mir = text_of(module);
        return cg_trial_begin(trial, mir, &command) ? NULL : not_again;
    }
    gboolean has_text = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && module && !trial->error; i++) {
        g_autofree char *text = spellings[i](trial, module);
        g_autofree char *plain = text ? cg_tidy_comments(text) : NULL;
        if (plain && cg_trial_begin(trial, plain, &command))
            return NULL;
        has_text |= plain != NULL;
    }
    return has_text ? not_again : "it is bitcode that this LLVM cannot turn into text";
}

static void shrink_module(cg_trial_t *trial)
{
    cg_step_isolate(trial);
    cg_step_strip(trial);
    cg_step_layout(trial);
    if (cg_step_llvm_reduce(trial)) {
        for (guint round = 0; round < SIMPLIFY_ROUNDS && cg_step_simplify(trial); round++)
            cg_step_llvm_reduce(trial);
        return;
    }
    cg_step_lines(trial);
    cg_step_simplify(trial);
    if (!cg_trial_is_over(trial) && !cg_toolchain_has_tool(trial->toolchain, "llvm-reduce"))
        trial->unfinished = "this LLVM has no llvm-reduce, so only whole lines were removed";
}

static void shrink(cg_trial_t *trial)
{
    cg_step_isolate(trial);
    cg_step_pipeline(trial);
    shrink_module(trial);
    /* A smaller module may need fewer passes, and they in turn less of it. */
    const char *passes = cg_trial_best(trial)->command.passes;
    if (strchr(passes, ','))
        cg_step_pipeline(trial);
    if (passes != cg_trial_best(trial)->command.passes)
        shrink_module(trial);
}

static void finish(cg_trial_t *trial, void (*step)(cg_trial_t *))
{
    gint64 deadline = trial->deadline;
    trial->deadline =
        MAX(deadline, g_get_monotonic_time() +
                          cg_trial_scaled_ms(trial, FINISHING_MS) * G_TIME_SPAN_MILLISECOND);
    step(trial);
    trial->deadline = deadline;
}

static void tidy(cg_trial_t *trial)
{
    cg_step_strip(trial);
    cg_step_polish(trial);
}

/* llvm-reduce stops after a few rounds, and may get further on a tidied module. */
static void reduce_module(cg_trial_t *trial)
{
    size_t before = 0;
    size_t size = strlen(cg_trial_best(trial)->module);
    do {
        before = size;
        shrink(trial);
        finish(trial, tidy);
        size = strlen(cg_trial_best(trial)->module);
    } while (size > SMALL_BYTES && size * 10 < before * 9 && !cg_trial_is_over(trial));
    finish(trial, cg_step_liven);
    finish(trial, cg_step_own_words);
}

/* Flags go last: with fewer of them, a large module might fail alike for another cause. Starting
 * a stock tool costs as much as dozens of tests in a runner, so it first sees only the result. */
static char *reduce(cg_trial_t *trial)
{
    reduce_module(trial);
    guint forms = trial->forms->len;
    if (!trial->uses_stock) {
        finish(trial, cg_step_flags);
        char *text = cg_trial_confirm_best(trial);
        if (text)
            return text;
        g_ptr_array_set_size(trial->forms, (gint)forms);
    }
    if (!cg_trial_use_stock(trial))
        return NULL;
    if (trial->forms->len < forms)
        reduce_module(trial);
    finish(trial, cg_step_flags);
    return cg_trial_confirm(trial);
}

static gboolean is_on_mir(const cg_trial_t *trial)
{
    return cg_stage_reads_mir(cg_trial_best(trial)->command.stages);
}

static char *reduce_mir(cg_trial_t *trial)
{
    cg_step_shrink_mir(trial);
    finish(trial, cg_step_strip_mir);
    finish(trial, cg_step_own_words);
    finish(trial, cg_step_flags);
    return cg_trial_confirm(trial);
}

/* The operations to blame, by which a bug may be split, or "" if they are not certain. A legalizer
 * gives up on one operation, so that is certain. Other opaque failures also need code that leads
 * there, which differs between modules, unless one rare operation is all that is left. */
static char *cause_of(const cg_trial_t *trial)
{
    static cg_pattern_t refusals =
        CG_PATTERN("(?i)^(?:Do not know how to|Unsupported library call|Cannot select)");
    const char *module = cg_trial_best(trial)->module;
    const cg_signature_t *signature = trial->original;
    g_auto(GStrv) rare = cg_operations(cg_span_of(module), CG_OPERATION_RARE | CG_OPERATION_HINT);
    g_auto(GStrv) common = cg_operations(cg_span_of(module), CG_OPERATION_COMMON);
    gboolean is_sure = !signature->opaque || cg_pattern_matches(&refusals, signature->normalised) ||
                       (g_strv_length(rare) == 1 && !*common);
    return is_sure && !trial->unfinished && !is_on_mir(trial)
               ? g_strjoinv(" ", *rare ? rare : common)
               : g_strdup("");
}

/* Confirming may have gone back to a form that still has other words. */
static gboolean is_stripped(const cg_trial_t *trial)
{
    g_auto(GStrv) words = cg_identifying_words(cg_trial_best(trial)->module);
    char **word = words;
    while (*word && g_strv_contains((const char *const *)trial->needed_words, *word))
        word++;
    return !*word && !trial->unfinished;
}

gboolean cg_reduce_while(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                         cg_reduce_condition_t condition, cg_reduction_t *result, GError **error)
{
    g_autoptr(cg_trial_t) trial = cg_trial_new(executor, finding, seconds);
    trial->condition = condition;
    const char *obstacle = begin(trial);
    result->text = obstacle ? NULL : (is_on_mir(trial) ? reduce_mir : reduce)(trial);
    if (trial->error) {
        g_propagate_error(error, g_steal_pointer(&trial->error));
        return FALSE;
    }
    if (!result->text) {
        result->error = obstacle ? obstacle : "stock tools do not fail that way every time";
        return TRUE;
    }
    g_autofree char *cause = cause_of(trial);
    result->module = g_strdup(cg_trial_best(trial)->module);
    g_autoptr(GBytes) module = g_bytes_new_static(result->module, strlen(result->module));
    result->config =
        cg_config_on(&cg_trial_best(trial)->command, trial->toolchain->version, module);
    result->cause = g_intern_string(cause);
    result->unfinished = trial->unfinished ? trial->unfinished : "";
    result->is_stripped = is_stripped(trial);
    return TRUE;
}

gboolean cg_reduce(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                   cg_reduction_t *result, GError **error)
{
    return cg_reduce_while(executor, finding, seconds, (cg_reduce_condition_t){0}, result, error);
}
