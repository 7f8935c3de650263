#include "worker/lib/experiments/regression.h"

#include <string.h>

#include "worker/lib/experiments/replay.h"
#include "worker/lib/reduce/reduce.h"

enum {
    /* A job that fails in its first RUNS_AFTER runs must pass RUNS_BEFORE times on the baseline.
     * One that fails now and then gets up to RUNS_AFTER_MAX runs to do so, and the rarer its
     * failure, the more often the baseline must pass. */
    RUNS_BEFORE = 3,
    RUNS_AFTER = 5,
    RUNS_AFTER_MAX = 20,
    RUNS_BEFORE_FOR_EACH = 8,
    /* A job is near a limit if it passes with three times the time, or needed half of the memory
     * before. */
    SHARE_BEFORE = 2,
    TIME_FACTOR = 3,
    TIME_MIN_MS = 2000,
};

static cg_limits_t ample_limits(const cg_regression_t *regression)
{
    cg_limits_t limits = regression->limits;
    guint slowness = cg_executor_toolchain(regression->after.executor)->slowness;
    guint64 longer = MAX((guint64)limits.cpu_ms * TIME_FACTOR, (guint64)TIME_MIN_MS * slowness);
    limits.cpu_ms = (guint32)MIN(longer, G_MAXINT32);
    return limits;
}

static gboolean has_run_enough(const cg_regression_t *regression, const cg_check_t *check,
                               const cg_result_t *last, gint64 elapsed_ms)
{
    if (last->outcome == CG_TIMEOUT || (!last->signature && last->outcome != CG_OK))
        return TRUE;
    if (check->failures)
        return check->failures < check->runs || check->runs == RUNS_AFTER;
    /* A job that is merely slow is not worth many runs. */
    return regression->task->is_narrowed || check->runs == RUNS_AFTER_MAX ||
           (cg_outcome_is_limit(regression->task->outcome) &&
            elapsed_ms > ample_limits(regression).cpu_ms);
}

/* RESULT is the last run's that did not pass, if there is one. */
static gboolean run_after(const cg_regression_t *regression, cg_check_t *check, cg_result_t *result,
                          GError **error)
{
    cg_job_t job = {&regression->task->after, regression->after.module, ample_limits(regression),
                    .stock = TRUE};
    cg_executor_t *executor = regression->after.executor;
    gint64 start = g_get_monotonic_time();
    for (gboolean is_enough = FALSE; !is_enough;) {
        g_auto(cg_result_t) last = {0};
        if (!(regression->task->is_narrowed
                  ? cg_run_on_other_build(executor, job, &last, NULL, error)
                  : cg_executor_run(executor, &job, &last, error)))
            return FALSE;
        check->runs++;
        check->failures += last.outcome != CG_OK;
        is_enough =
            has_run_enough(regression, check, &last, (g_get_monotonic_time() - start) / 1000);
        if (last.outcome != CG_OK) {
            cg_result_clear(result);
            *result = last;
            last = (cg_result_t){0};
        }
    }
    return TRUE;
}

static gboolean run_before(const cg_regression_t *regression, const cg_check_t *check,
                           cg_outcome_t outcome_after, cg_result_t *result, GError **error)
{
    cg_job_t job = {&regression->task->before, regression->before.module, ample_limits(regression),
                    .stock = TRUE};
    if (outcome_after == CG_TIMEOUT)
        job.limits.cpu_ms = regression->limits.cpu_ms;
    if (outcome_after == CG_MEMORY)
        job.limits.memory_mb = MAX(regression->limits.memory_mb / SHARE_BEFORE, 1);
    guint runs = cg_check_is_intermittent(check) ? check->runs * RUNS_BEFORE_FOR_EACH : RUNS_BEFORE;
    for (guint run = 0; run < runs && result->outcome == CG_OK; run++) {
        if (!cg_executor_run(regression->before.executor, &job, result, error))
            return FALSE;
    }
    return TRUE;
}

static cg_check_result_t judge_after(const cg_check_task_t *task, const cg_result_t *result)
{
    if (result->outcome == CG_OK)
        return cg_outcome_is_limit(task->outcome) ? CG_CHECK_NEAR_LIMIT : CG_CHECK_UNREPEATED;
    gboolean has_failed =
        task->is_narrowed ? cg_tried_and_failed(result) : result->outcome != CG_SKIPPED;
    return has_failed ? CG_CHECK_BROKEN : CG_CHECK_UNDECIDED;
}

/* Sets *FORM to the form of MODULE that the baseline compiles under COMMAND, or to NULL. */
static void compile_before(const cg_regression_t *regression, const char *module,
                           const cg_config_t *command, GBytes **form)
{
    g_autoptr(GBytes) text = g_bytes_new(module, strlen(module));
    g_auto(cg_result_t) result = {0};
    cg_job_t job = {command, text, regression->limits, .stock = TRUE};
    if (!cg_run_on_other_build(regression->before.executor, job, &result, form, NULL) ||
        result.outcome != CG_OK)
        g_clear_pointer(form, g_bytes_unref);
}

static gboolean passes_before(const char *module, const cg_config_t *command,
                              gconstpointer regression)
{
    g_autoptr(GBytes) form = NULL;
    compile_before(regression, module, command, &form);
    return form != NULL;
}

/* The reduced module is in the newer syntax, and users need one file that both builds read. */
static gboolean keep_common_form(const cg_regression_t *regression, const cg_reduction_t *reduction,
                                 cg_check_t *check, GError **error)
{
    g_autoptr(GBytes) form = NULL;
    compile_before(regression, reduction->module, &reduction->config, &form);
    g_auto(cg_result_t) result = {0};
    cg_job_t job = {&reduction->config, form, regression->limits, .stock = TRUE};
    if (form && !cg_executor_run(regression->after.executor, &job, &result, error))
        return FALSE;
    if (result.signature)
        check->module = cg_bytes_to_string(form);
    return TRUE;
}

static gboolean reduce(const cg_regression_t *regression, const cg_result_t *failure,
                       cg_check_t *check, GError **error)
{
    cg_finding_t finding = {.config = regression->task->after,
                            .text = failure->text,
                            .limits = regression->limits,
                            .reproducer = regression->after.module};
    cg_reduce_condition_t condition = {check->has_run_baseline ? passes_before : NULL, regression};
    g_autoptr(cg_reduction_t) reduction = cg_record_new(&cg_reduction_record);
    if (!cg_reduce_while(regression->after.executor, &finding, regression->task->seconds, condition,
                         reduction, error))
        return FALSE;
    check->config = reduction->config;
    check->is_stripped = reduction->is_stripped;
    if (reduction->module && check->has_run_baseline)
        return keep_common_form(regression, reduction, check, error);
    check->module = g_strdup(reduction->module);
    return TRUE;
}

gboolean cg_regression_check(const cg_regression_t *regression, cg_check_t *check, GError **error)
{
    g_auto(cg_result_t) after = {0};
    g_auto(cg_result_t) before = {0};
    if (!run_after(regression, check, &after, error))
        return FALSE;
    check->result = judge_after(regression->task, &after);
    check->has_run_baseline = check->result == CG_CHECK_BROKEN && regression->before.executor;
    if (check->has_run_baseline && !run_before(regression, check, after.outcome, &before, error))
        return FALSE;
    if (before.outcome != CG_OK)
        check->result =
            cg_outcome_is_limit(before.outcome) ? CG_CHECK_NEAR_LIMIT : CG_CHECK_UNREPEATED;
    check->outcome = before.reason == CG_REASON_KILLED ? CG_SKIPPED : after.outcome;
    check->title = g_intern_string(after.signature ? after.signature->title : "");
    check->has_tried_reducing = regression->task->seconds > 0;
    return !check->has_tried_reducing || check->result != CG_CHECK_BROKEN || !after.signature ||
           reduce(regression, &after, check, error);
}
