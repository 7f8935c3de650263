/* tool.c - a job under stock llc and opt. Input and output stay in memory. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/symbols.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/bitcode.h"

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

/* Output that nobody reads is still caught, to see that there is some. */
enum {
    UNREAD_OUTPUT_BYTES_MAX = 16 << 20
};

/* One stage of a job, while it runs. */
struct run {
    const cg_toolchain_t *toolchain;
    const cg_job_t *job;
    const char *pointer_flag; /* or NULL */
    gboolean discards_output;
    cg_child_t child;
};

static guint32 memory_of(const struct run *run)
{
    return run->job->limits.memory_mb + CG_TOOL_MEMORY_MB;
}

/* OUTPUT is -1 to discard it. */
static gboolean start_stage(struct run *run, const cg_stage_t *stage, int input, int output,
                            GError **error)
{
    /* Without Landlock, a tool may open nothing for writing. Its stdout is /dev/null too. */
    gboolean uses_stdout = output >= 0 || !cg_containment_limits_files();
    const char *flag =
        cg_stage_flag(stage, CG_OPAQUE_POINTERS + 1, NULL) ? NULL : run->pointer_flag;
    g_autofree const char **words = cg_words_concat(
        stage->argv, CG_WORDS("-o", uses_stdout ? "-" : "/dev/null", "/dev/stdin", flag));
    g_autofree char *symbolizer = cg_symbolizer_for(run->toolchain, run->job->wants_source_lines);
    g_autofree char *variable = symbolizer ? g_strconcat("LLVM_SYMBOLIZER_PATH=", symbolizer, NULL)
                                           : g_strdup("LLVM_DISABLE_SYMBOLIZATION=1");
    cg_spawn_t spawn = cg_spawn(words, input, output);
    cg_spawn_add_variable(&spawn, variable);
    return cg_launch(run->toolchain, memory_of(run), spawn,
                     &(cg_access_t){.programs = CG_WORDS(symbolizer)}, &run->child, error);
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

static gboolean has_filled_output(const struct run *run, int output)
{
    struct stat status;
    return fstat(output, &status) == 0 && (guint64)status.st_size >> 20 >= memory_of(run);
}

static cg_attempt_end_t read_end(const cg_child_t *child, cg_wait_t wait, cg_ending_t *ending)
{
    int signal = cg_child_signal(child);
    int status = child->status;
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

static gboolean should_write(const cg_stage_t *stage)
{
    static cg_pattern_t silent =
        CG_PATTERN("^--?(?:filetype=null|disable-output|analyze|m(?:cpu|attr|tune)=.*help)$");
    for (const char *const *word = stage->argv; *word; word++) {
        if (cg_pattern_matches(&silent, *word))
            return FALSE;
    }
    return TRUE;
}

/* The file is sparse, and a write past its end fails. */
static gboolean limit_size(int output)
{
    return ftruncate(output, UNREAD_OUTPUT_BYTES_MAX) == 0 &&
           fcntl(output, F_ADD_SEALS, F_SEAL_GROW) == 0;
}

static gint64 bytes_in(int output)
{
    struct stat status;
    return fstat(output, &status) == 0 ? (gint64)status.st_blocks * S_BLKSIZE : 0;
}

static void fail_attempt(cg_attempt_t *attempt, cg_ending_kind_t ending, const char *text)
{
    attempt->end = CG_ATTEMPT_FAILED;
    attempt->result->ending = (cg_ending_t){.kind = ending};
    g_free(attempt->result->text);
    attempt->result->text = g_strdup(text);
}

/* Sets the run's DISCARDS_OUTPUT if it failed only for output that nobody reads. */
static gboolean run_once(struct run *run, cg_attempt_t *attempt, GError **error)
{
    cg_result_t *result = attempt->result;
    const cg_stage_t *stage = cg_config_stages(attempt->config);
    gboolean keeps_output = attempt->keeps_output;
    gboolean is_unread = !keeps_output && !run->job->wants_assembly;
    g_clear_pointer(&result->text, g_free);
    result->ending = (cg_ending_t){0};
    g_auto(cg_descriptor_t) input = cg_memory_file(run->job->module, error);
    g_auto(cg_descriptor_t) output = input >= 0 ? cg_memory_file(NULL, error) : -1;
    gboolean is_limited = output >= 0 && is_unread && limit_size(output);
    if (output < 0 || !start_stage(run, stage, input, run->discards_output ? -1 : output, error))
        return FALSE;
    cg_wait_t wait = wait_for_end(run);
    g_auto(cg_child_t) child = run->child;
    run->child = (cg_child_t){0};
    result->cpu_us = child.cpu_us;
    result->text = cg_output_take(child.output);
    int status = WIFEXITED(child.status) ? WEXITSTATUS(child.status) : 0;
    if (status == CG_RUNNER_CANNOT_START || status == NOT_FOUND_STATUS)
        return cg_containment_fail(error, "cannot run", result->text);
    attempt->end = read_end(&child, wait, &result->ending);
    if (attempt->end == CG_ATTEMPT_PASSED && !run->discards_output && should_write(stage) &&
        !bytes_in(output))
        fail_attempt(attempt, CG_ENDING_STATUS, "error: the tool succeeded, but wrote no output\n");
    run->discards_output |= is_limited && attempt->end == CG_ATTEMPT_FAILED &&
                            strstr(result->text, "IO failure on output stream");
    if (!is_limited && has_filled_output(run, output))
        fail_attempt(attempt, CG_ENDING_MEMORY, CG_OUTPUT_TOO_LARGE);
    if (run->job->wants_assembly && !keeps_output &&
        !(result->assembly = cg_memory_file_read(output, error)))
        return FALSE;
    if (attempt->end != CG_ATTEMPT_PASSED)
        return TRUE;
    result->module = keeps_output ? cg_memory_file_read(output, error) : NULL;
    return result->module || !keeps_output;
}

static gboolean run_tool(const cg_toolchain_t *toolchain, cg_attempt_t *attempt, GError **error)
{
    GBytes *module = attempt->job->module;
    struct run run = {toolchain, attempt->job,
                      .pointer_flag = cg_pointer_flag(toolchain->major, module)};
    if (!run_once(&run, attempt, error))
        return FALSE;
    /* Only the tool can tell whether bitcode has opaque pointers. */
    if (attempt->end == CG_ATTEMPT_FAILED && cg_is_bitcode(module) &&
        strstr(attempt->result->text, "only supported in " CG_OPAQUE_POINTERS " mode")) {
        run.pointer_flag = CG_OPAQUE_POINTERS;
        if (!run_once(&run, attempt, error))
            return FALSE;
    }
    return !run.discards_output || run_once(&run, attempt, error);
}

/* A tool runs in /proc, so a word with no slash names none of the user's files. */
static gboolean names_a_path(const cg_stage_t *stage)
{
    for (const char *const *word = stage->argv; *word; word++) {
        if (strchr(*word, '/'))
            return TRUE;
    }
    return FALSE;
}

/* Sets *MAY to whether the job could name a file to the tools. Printing reads no assembly. */
static gboolean job_may_name_files(const cg_toolchain_t *toolchain, const cg_job_t *job,
                                   gboolean *may, GError **error)
{
    *may = job->config && cg_config_is_written(job->config) && names_a_path(job->config->stages);
    if (*may || !job->config)
        return TRUE;
    if (!cg_is_bitcode(job->module)) {
        *may = cg_may_name_files(job->module);
        return TRUE;
    }
    cg_config_t config = cg_config_blank();
    config.stages = cg_stage(NULL, CG_WORDS("opt", "-S", "-disable-verify"));
    cg_result_t printed = {0};
    cg_attempt_t printing = {
        .job = job, .config = &config, .keeps_output = TRUE, .result = &printed};
    gboolean has_run =
        !cg_toolchain_has_tool(toolchain, "opt") || run_tool(toolchain, &printing, error);
    *may = !printed.module || cg_may_name_files(printed.module);
    g_free(printed.text);
    g_bytes_unref(printed.module);
    return has_run;
}

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, cg_attempt_t *attempt, GError **error)
{
    gboolean is_refused = FALSE;
    if (cg_containment_distrusts_tools() &&
        !job_may_name_files(toolchain, attempt->job, &is_refused, error))
        return FALSE;
    if (!is_refused)
        return run_tool(toolchain, attempt, error);
    attempt->end = CG_ATTEMPT_PASSED;
    attempt->result->outcome = CG_SKIPPED;
    attempt->result->reason = CG_REASON_UNCONTAINED;
    return TRUE;
}
