/* tool.c - a job under stock llc and opt. Input and output stay in memory. */
#include <sys/wait.h>

#include "proto/base/error.h"
#include "proto/base/paths.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/attempt.h"

/* How long an optimized tool gets to print its stack, which with a symbolizer takes far longer. */
enum {
    STACK_MS = 300,
    SYMBOLIZED_STACK_MS = 5000,
    CRASHED_MS = 120000 /* once it has crashed, and can only be symbolizing */
};

/* The loader or a wrapper's shell exits with this, so it says nothing about the module. */
enum {
    NOT_FOUND_STATUS = 127
};

/* One stage of a job, while it runs. */
struct run {
    const cg_toolchain_t *toolchain;
    const cg_job_t *job;
    cg_child_t child;
};

/* llvm-symbolizer reads a build's symbols anew for each crash, which can take seconds. With the
 * runner in its place, the tool prints bare offsets, and cg_symbolize() names them. */
static char *symbolizer_setting(const struct run *run)
{
    if (!run->toolchain->symbols)
        return g_strdup("LLVM_DISABLE_SYMBOLIZATION=1");
    g_autofree char *runner = cg_installed_path(CG_RUNNER_PATH);
    return run->job->wants_source_lines ? NULL : g_strconcat("LLVM_SYMBOLIZER_PATH=", runner, NULL);
}

/* OUTPUT is -1 to discard it. */
static gboolean start_stage(struct run *run, const cg_stage_t *stage, int input, int output,
                            GError **error)
{
    g_autofree const char **words =
        cg_words_concat(stage->argv, CG_WORDS("-o", output >= 0 ? "-" : "/dev/null", "/dev/stdin"));
    g_autofree char *symbolizer = symbolizer_setting(run);
    return cg_launch(run->toolchain, run->job->limits.memory_mb + CG_TOOL_MEMORY_MB,
                     (cg_spawn_t){words, input, output, -1, {symbolizer}}, &run->child, error);
}

static cg_wait_t wait_longer(struct run *run, guint32 ms)
{
    return cg_child_wait(&run->child, -1, run->child.charged_ms + ms * run->toolchain->slowness);
}

static cg_wait_t wait_for_end(struct run *run)
{
    gboolean has_symbolizer = run->job->wants_source_lines;
    cg_wait_t wait = cg_child_wait(&run->child, -1, run->job->limits.cpu_ms);
    /* A crash that is still printing its stack at the limit is not a hang. */
    if (wait == CG_CHILD_LATE && cg_output_has_stack(run->child.output))
        wait = wait_longer(run, has_symbolizer ? CRASHED_MS : STACK_MS);
    if (wait == CG_CHILD_LATE) {
        /* LLVM prints its pass and stack on the first SIGABRT, and keeps running. */
        kill(-run->child.pid, SIGABRT);
        wait_longer(run,
                    has_symbolizer && run->toolchain->symbols ? SYMBOLIZED_STACK_MS : STACK_MS);
    }
    cg_child_end(&run->child);
    return wait;
}

/* A wrapper script reports its child's signal as a status. */
static int signal_in(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160 ? WEXITSTATUS(status) - 128 : 0;
}

static cg_attempt_end_t read_end(int status, cg_wait_t wait, cg_ending_t *ending)
{
    int signal = signal_in(status);
    if (wait == CG_CHILD_LATE)
        *ending = (cg_ending_t){.kind = CG_ENDING_STUCK};
    else if (wait != CG_CHILD_READY || (signal && !cg_fault_name(signal)))
        return CG_ATTEMPT_DISTURBED;
    else if (signal)
        *ending = (cg_ending_t){CG_ENDING_SIGNAL, signal};
    else if (status)
        *ending = (cg_ending_t){CG_ENDING_STATUS, WEXITSTATUS(status)};
    return ending->kind ? CG_ATTEMPT_FAILED : CG_ATTEMPT_PASSED;
}

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, cg_attempt_t *attempt, GError **error)
{
    cg_result_t *result = attempt->result;
    gboolean keeps_output = attempt->keeps_output;
    struct run run = {.toolchain = toolchain, .job = attempt->job};
    g_auto(cg_descriptor_t) input = cg_memory_file(run.job->module, error);
    g_auto(cg_descriptor_t) output = input >= 0 ? cg_memory_file(NULL, error) : -1;
    if (output < 0 || !start_stage(&run, cg_config_stages(attempt->config), input,
                                   keeps_output ? output : -1, error))
        return FALSE;
    cg_wait_t wait = wait_for_end(&run);
    g_auto(cg_child_t) child = run.child;
    result->cpu_us = child.cpu_us;
    result->text = cg_output_take(child.output);
    int status = WIFEXITED(child.status) ? WEXITSTATUS(child.status) : 0;
    if (status == CG_RUNNER_CANNOT_START || status == NOT_FOUND_STATUS)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s", g_strchomp(result->text));
    attempt->end = read_end(child.status, wait, &result->ending);
    if (attempt->end != CG_ATTEMPT_PASSED)
        return TRUE;
    result->module = keeps_output ? cg_memory_file_read(output, error) : NULL;
    return result->module || !keeps_output;
}
