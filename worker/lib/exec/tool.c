/* tool.c - a job under stock llc and opt. Input and output stay in memory. */
#include <sys/wait.h>

#include "proto/base/error.h"
#include "proto/base/paths.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/launch.h"
#include "worker/lib/exec/symbols.h"

/* How long an optimized tool gets to print its stack, which with a symbolizer takes far longer. */
enum {
    STACK_MS = 300,
    SYMBOLIZED_STACK_MS = 5000,
    CRASHED_MS = 120000 /* once it has crashed, and can only be symbolizing */
};

/* From the loader or a wrapper's shell: no verdict on the module. */
enum {
    NOT_FOUND_STATUS = 127
};

struct stage {
    const cg_toolchain_t *toolchain;
    const cg_job_t *job;
    const char *const *words;
    GBytes *input;
    gboolean keeps_output;
};

/* llvm-symbolizer reads a build's symbols anew for each crash, which can take seconds. With the
 * runner in its place, a tool prints bare offsets, and these are named as a runner's are. */
static char *symbolizer_setting(const struct stage *stage)
{
    if (!stage->toolchain->symbols)
        return g_strdup("LLVM_DISABLE_SYMBOLIZATION=1");
    g_autofree char *runner = cg_installed_path(CG_RUNNER_PATH);
    return stage->job->wants_source_lines ? NULL
                                          : g_strconcat("LLVM_SYMBOLIZER_PATH=", runner, NULL);
}

static gboolean start_stage(const struct stage *stage, int input, int output, cg_child_t *child,
                            GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (const char *const *word = stage->words; *word; word++)
        g_ptr_array_add(words, (char *)*word);
    g_ptr_array_add(words, "-o");
    g_ptr_array_add(words, stage->keeps_output ? "-" : "/dev/null");
    g_ptr_array_add(words, "/dev/stdin");
    g_ptr_array_add(words, NULL);
    g_autofree char *symbolizer = symbolizer_setting(stage);
    cg_spawn_t spawn = {(const char *const *)words->pdata, input, output, -1, {symbolizer}};
    return cg_launch(stage->toolchain, stage->job->limits.memory_mb + CG_TOOL_MEMORY_MB, spawn,
                     child, error);
}

static cg_wait_t wait_longer(const struct stage *stage, cg_child_t *child, guint32 ms)
{
    return cg_child_wait(child, -1, child->charged_ms + ms * stage->toolchain->slowness);
}

/* LLVM prints its pass and stack on the first SIGABRT, and runs on. */
static void ask_for_stack(const struct stage *stage, cg_child_t *child)
{
    gboolean is_slow = stage->toolchain->symbols && stage->job->wants_source_lines;
    kill(-child->pid, SIGABRT);
    wait_longer(stage, child, is_slow ? SYMBOLIZED_STACK_MS : STACK_MS);
}

/* A wrapper script reports its child's signal as a status. */
static int signal_in(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160 ? WEXITSTATUS(status) - 128 : 0;
}

static cg_attempt_end_t read_end(const cg_child_t *child, cg_wait_t wait, cg_result_t *result)
{
    int signal = signal_in(child->status);
    g_clear_pointer(&result->text, g_free);
    if (wait == CG_CHILD_READY && child->status == 0) {
        result->text = cg_output_take(child->output);
        return CG_ATTEMPT_PASSED;
    }
    if (wait != CG_CHILD_LATE && (wait != CG_CHILD_READY || (signal && !cg_fault_name(signal))))
        return CG_ATTEMPT_DISTURBED;
    g_autofree char *output = cg_output_take(child->output);
    char *text = cg_symbolize(output);
    g_autofree char *status = g_strdup_printf("%d", WEXITSTATUS(child->status));
    if (wait == CG_CHILD_LATE)
        result->text = cg_attempt_ending(text, CG_ENDED_STUCK, "");
    else if (signal)
        result->text = cg_attempt_ending(text, CG_ENDED_BY_SIGNAL, cg_fault_name(signal));
    else
        result->text = cg_attempt_ending(text, CG_ENDED_BY_STATUS, status);
    return CG_ATTEMPT_FAILED;
}

/* Leaves a kept output in RESULT's module. */
static gboolean run_stage(const struct stage *stage, cg_result_t *result, cg_attempt_end_t *end,
                          GError **error)
{
    g_auto(cg_descriptor_t) input = cg_memory_file(stage->input, error);
    g_auto(cg_descriptor_t) output = input >= 0 ? cg_memory_file(NULL, error) : -1;
    g_auto(cg_child_t) child = {0};
    if (output < 0 || !start_stage(stage, input, stage->keeps_output ? output : -1, &child, error))
        return FALSE;
    cg_wait_t wait = cg_child_wait(&child, -1, stage->job->limits.cpu_ms);
    /* A crash that is still printing its stack at the limit is no hang. */
    if (wait == CG_CHILD_LATE && cg_output_has_stack(child.output))
        wait = wait_longer(stage, &child, stage->job->wants_source_lines ? CRASHED_MS : STACK_MS);
    if (wait == CG_CHILD_LATE)
        ask_for_stack(stage, &child);
    cg_child_end(&child);
    result->cpu_us += child.cpu_us;
    int status = WIFEXITED(child.status) ? WEXITSTATUS(child.status) : 0;
    if (status == CG_RUNNER_CANNOT_START || status == NOT_FOUND_STATUS) {
        g_autofree char *cause = g_strchomp(cg_output_take(child.output));
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s", cause);
    }
    *end = read_end(&child, wait, result);
    if (*end != CG_ATTEMPT_PASSED || !stage->keeps_output)
        return TRUE;
    g_bytes_unref(result->module);
    result->module = cg_memory_file_read(output, error);
    return result->module != NULL;
}

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, const cg_job_t *job, cg_result_t *result,
                         cg_attempt_end_t *end, GError **error)
{
    g_autofree char *triple =
        job->print_for ? g_strconcat("-mtriple=", job->print_for, NULL) : NULL;
    const cg_stage_t *stages = job->config
                                   ? cg_config_stages(job->config)
                                   : cg_stage(NULL, (const char *[]){"opt", "-S", triple, NULL});
    *end = CG_ATTEMPT_PASSED;
    for (guint i = 0; i < stages->count && *end == CG_ATTEMPT_PASSED; i++) {
        result->stage = cg_stages_at(stages, i);
        struct stage stage = {toolchain, job, result->stage->argv,
                              result->module ? result->module : job->module,
                              !job->config || result->stage != stages};
        if (!run_stage(&stage, result, end, error))
            return FALSE;
    }
    if (job->config && *end == CG_ATTEMPT_PASSED)
        g_clear_pointer(&result->module, g_bytes_unref);
    return TRUE;
}
