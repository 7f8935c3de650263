#include "worker/lib/reduce/reduce.h"

#include <string.h>

#include "worker/lib/corpus/corpus.h"
#include "worker/lib/ir/anonymize.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/steps.h"

enum {
    SIMPLIFY_ROUNDS = 3,
    SMALL_BYTES = 400,
    /* Tidying is cheap, so it gets this much time even when the budget is used up. */
    FINISHING_MS = 5000
};

/* Returns the input of the stage that fails, and sets COMMAND to that stage. */
static GBytes *failing_stage(cg_reducer_t *reducer, cg_config_t *command)
{
    const cg_finding_t *finding = reducer->finding;
    const cg_stage_t *stages = cg_config_stages(&finding->config);
    g_auto(cg_result_t) compiled = {0};
    cg_job_t job = {
        .config = &finding->config, .module = finding->reproducer, .limits = finding->limits};
    if (stages->previous && !cg_executor_run(reducer->executor, &job, &compiled, &reducer->error))
        return NULL;
    *command = cg_command_of(cg_stages_at(stages, compiled.stage)->argv, &finding->config);
    return g_bytes_ref(compiled.module ? compiled.module : finding->reproducer);
}

static char *text_of(GBytes *module)
{
    cg_span_t text = cg_span_of_bytes(module);
    return g_utf8_make_valid(text.start, (gssize)cg_span_length(text));
}

static char *printed(cg_reducer_t *reducer, GBytes *module)
{
    g_auto(cg_result_t) compiled = {0};
    cg_executor_print(reducer->executor, module, reducer->finding->limits, &compiled,
                      &reducer->error);
    return compiled.module ? text_of(compiled.module) : NULL;
}

/* The order of uses, and alignments that come from the target, can decide a crash. */
static char *printed_exactly(cg_reducer_t *reducer, GBytes *module)
{
    g_autofree char *triple = g_strconcat("-mtriple=", reducer->finding->config.triple, NULL);
    const char *words[] = {"opt", "-S", "-preserve-ll-uselistorder", triple, NULL};
    return cg_reducer_output(reducer, words, module);
}

static char *as_it_is(G_GNUC_UNUSED cg_reducer_t *reducer, GBytes *module)
{
    return cg_is_bitcode(module) ? NULL : text_of(module);
}

/* Finds a text that shows the finding. Returns NULL, or why there is none. */
static const char *begin(cg_reducer_t *reducer)
{
    static char *(*const spellings[])(cg_reducer_t *, GBytes *) = {printed, printed_exactly,
                                                                   as_it_is};
    static const char not_again[] = "it does not fail that way again";
    if (reducer->original->ending == CG_ENDING_SLOW)
        return "it is slow, not stuck, and any smaller module would be quicker";
    cg_config_t command;
    g_autoptr(GBytes) module = failing_stage(reducer, &command);
    if (module && cg_stage_reads_mir(command.stages)) {
        g_autofree char *mir = text_of(module);
        return cg_reducer_begin(reducer, mir, &command) ? NULL : not_again;
    }
    gboolean has_text = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings) && module && !reducer->error; i++) {
        g_autofree char *text = spellings[i](reducer, module);
        g_autofree char *plain = text ? cg_tidy_comments(text) : NULL;
        if (plain && cg_reducer_begin(reducer, plain, &command))
            return NULL;
        has_text |= plain != NULL;
    }
    return has_text ? not_again : "it is bitcode that this LLVM cannot turn into text";
}

static void shrink_module(cg_reducer_t *reducer)
{
    cg_step_isolate(reducer);
    cg_step_strip(reducer);
    cg_step_layout(reducer);
    if (cg_step_llvm_reduce(reducer)) {
        for (guint round = 0; round < SIMPLIFY_ROUNDS && cg_step_simplify(reducer); round++)
            cg_step_llvm_reduce(reducer);
        return;
    }
    cg_step_lines(reducer);
    cg_step_simplify(reducer);
    if (!cg_reducer_is_over(reducer) && !cg_toolchain_has_tool(reducer->toolchain, "llvm-reduce"))
        reducer->unfinished = "this LLVM has no llvm-reduce, so only whole lines were removed";
}

static void shrink(cg_reducer_t *reducer)
{
    shrink_module(reducer);
    /* A smaller module may need fewer passes, and they in turn less of it. */
    const char *passes = cg_reducer_best(reducer)->command.passes;
    if (strchr(passes, ','))
        cg_step_pipeline(reducer);
    if (passes != cg_reducer_best(reducer)->command.passes)
        shrink_module(reducer);
}

static void finish(cg_reducer_t *reducer, void (*step)(cg_reducer_t *))
{
    gint64 deadline = reducer->deadline;
    reducer->deadline =
        MAX(deadline, g_get_monotonic_time() +
                          cg_reducer_scaled_ms(reducer, FINISHING_MS) * G_TIME_SPAN_MILLISECOND);
    step(reducer);
    reducer->deadline = deadline;
}

static void tidy(cg_reducer_t *reducer)
{
    cg_step_strip(reducer);
    cg_step_polish(reducer);
}

/* llvm-reduce stops after a few rounds, and may get further on a tidied module. */
static void shrink_and_tidy(cg_reducer_t *reducer)
{
    size_t before = 0;
    size_t size = strlen(cg_reducer_best(reducer)->module);
    do {
        before = size;
        shrink(reducer);
        finish(reducer, tidy);
        size = strlen(cg_reducer_best(reducer)->module);
    } while (size > SMALL_BYTES && size * 10 < before * 9 && !cg_reducer_is_over(reducer));
    finish(reducer, cg_step_keep_live);
}

/* llvm-reduce gets far by way of null addresses and the like, and tidying repairs most of them. So
 * candidates are checked for undefined behaviour only in a second attempt, if some is left. */
static void reduce_module(cg_reducer_t *reducer)
{
    cg_step_isolate(reducer);
    cg_step_pipeline(reducer);
    cg_config_t command = cg_reducer_best(reducer)->command;
    g_autofree char *start = g_strdup(cg_reducer_best(reducer)->module);
    if (!reducer->input)
        reducer->input = g_strdup(start);
    reducer->refuses_undefined = FALSE;
    shrink_and_tidy(reducer);
    reducer->refuses_undefined =
        !cg_reducer_adds_undefined(reducer, cg_reducer_best(reducer)->module);
    if (!reducer->refuses_undefined && !cg_reducer_is_over(reducer) &&
        cg_reducer_begin(reducer, start, &command)) {
        reducer->refuses_undefined = TRUE;
        cg_step_keep_operands(reducer);
        shrink_and_tidy(reducer);
    }
    g_autofree char *shrunk = g_strdup(cg_reducer_best(reducer)->module);
    finish(reducer, cg_step_needless);
    /* With plainer types and operations, more of the instructions may go. */
    const char *plainer = cg_reducer_best(reducer)->module;
    if (!g_str_equal(plainer, shrunk) && cg_count_instructions(cg_span_of(plainer)) > 2 &&
        !cg_reducer_is_over(reducer)) {
        shrink_and_tidy(reducer);
        finish(reducer, cg_step_needless);
    }
    finish(reducer, cg_step_anonymize);
}

/* A runner always has a target, but opt without a triple has none. */
static gboolean may_need_no_target(const cg_reducer_t *reducer)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    return !cg_config_generates_code(&best->command) &&
           (cg_stage_flag(best->command.stages, "mtriple", NULL) ||
            strstr(best->module, "target triple"));
}

/* Flags go last: with fewer of them, a large module might fail alike for another cause. Starting
 * a stock tool costs as much as dozens of tests in a runner, so it first sees only the result. */
static char *reduce(cg_reducer_t *reducer)
{
    reduce_module(reducer);
    guint cases = reducer->cases->len;
    if (!reducer->uses_stock) {
        finish(reducer, cg_step_flags);
        char *text = may_need_no_target(reducer) ? NULL : cg_reducer_confirm_best(reducer);
        if (text)
            return text;
        g_ptr_array_set_size(reducer->cases, (gint)cases);
    }
    if (!cg_reducer_use_stock(reducer))
        return NULL;
    if (reducer->cases->len < cases)
        reduce_module(reducer);
    if (may_need_no_target(reducer))
        finish(reducer, tidy);
    finish(reducer, cg_step_flags);
    return cg_reducer_confirm(reducer);
}

static gboolean is_on_mir(const cg_reducer_t *reducer)
{
    return cg_stage_reads_mir(cg_reducer_best(reducer)->command.stages);
}

static char *reduce_mir(cg_reducer_t *reducer)
{
    cg_step_shrink_mir(reducer);
    finish(reducer, cg_step_strip_mir);
    finish(reducer, cg_step_anonymize);
    finish(reducer, cg_step_flags);
    return cg_reducer_confirm(reducer);
}

/* The pass or the operations to blame, by which a bug may be split, or "" if they are not certain.
 * A legalizer gives up on one operation, so that is certain. Other opaque failures also need code
 * that leads there, which differs between modules, unless one rare operation is all that is left.
 */
static char *cause_of(const cg_reducer_t *reducer)
{
    static cg_pattern_t refusals =
        CG_PATTERN("(?i)^(?:Do not know how to|Unsupported library call|Cannot select)");
    const cg_config_t *command = &cg_reducer_best(reducer)->command;
    if (cg_config_has_pipeline(command) && !reducer->unfinished)
        return g_strdup(cg_first_pass(command->passes));
    const char *module = cg_reducer_best(reducer)->module;
    const cg_signature_t *signature = reducer->original;
    g_auto(GStrv) rare = cg_operations(cg_span_of(module), CG_OPERATION_RARE | CG_OPERATION_HINT);
    g_auto(GStrv) common = cg_operations(cg_span_of(module), CG_OPERATION_COMMON);
    gboolean is_sure = !signature->opaque || cg_pattern_matches(&refusals, signature->normalised) ||
                       (g_strv_length(rare) == 1 && !*common);
    return is_sure && !reducer->unfinished && !is_on_mir(reducer)
               ? g_strjoinv(" ", *rare ? rare : common)
               : g_strdup("");
}

/* Confirming may have gone back to a test case that still has other words. */
static gboolean is_stripped(const cg_reducer_t *reducer)
{
    g_auto(GStrv) words = cg_identifying_words(cg_reducer_best(reducer)->module);
    char **word = words;
    while (*word && g_strv_contains((const char *const *)reducer->needed_words, *word))
        word++;
    return !*word && !reducer->unfinished;
}

gboolean cg_reduce_while(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                         cg_reduce_condition_t condition, cg_reduction_t *result, GError **error)
{
    g_autoptr(cg_reducer_t) reducer = cg_reducer_new(executor, finding, seconds);
    reducer->condition = condition;
    const char *obstacle = begin(reducer);
    result->text = obstacle ? NULL : (is_on_mir(reducer) ? reduce_mir : reduce)(reducer);
    if (reducer->error) {
        g_propagate_error(error, g_steal_pointer(&reducer->error));
        return FALSE;
    }
    if (!result->text) {
        result->error = obstacle ? obstacle : "stock tools do not fail that way every time";
        return TRUE;
    }
    g_autofree char *cause = cause_of(reducer);
    result->module = g_strdup(cg_reducer_best(reducer)->module);
    g_autoptr(GBytes) module = g_bytes_new_static(result->module, strlen(result->module));
    result->config =
        cg_config_on(&cg_reducer_best(reducer)->command, reducer->toolchain->version, module);
    result->cause = g_intern_string(cause);
    result->unfinished = reducer->unfinished ? reducer->unfinished : "";
    result->is_stripped = is_stripped(reducer);
    return TRUE;
}

gboolean cg_reduce(cg_executor_t *executor, const cg_finding_t *finding, double seconds,
                   cg_reduction_t *result, GError **error)
{
    return cg_reduce_while(executor, finding, seconds, (cg_reduce_condition_t){0}, result, error);
}
