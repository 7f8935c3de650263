/* tool.c - a job under stock llc and opt. Input and output stay in memory. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/attempt.h"
#include "worker/lib/exec/symbols.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/bitcode.h"

enum {
    /* How long an optimized tool gets to print its stack, which with a symbolizer takes far longer.
     */
    STACK_MS = 300,
    SYMBOLIZED_STACK_MS = 5000,
    CRASHED_MS = 120000, /* once it has crashed, and can only be symbolizing */
    /* The loader or a wrapper's shell exits with this, so it says nothing about the module. */
    NOT_FOUND_STATUS = 127,
    /* Output that nobody reads is still caught, to see that there is some. */
    UNREAD_OUTPUT_BYTES_MAX = 16 << 20
};

/* One stage of a job, while it runs. */
struct run {
    const cg_toolchain_t *toolchain;
    const cg_job_t *job;
    const char *pointer_flag; /* or NULL */
    gboolean discards_output;
};

static guint32 memory_of(const struct run *run)
{
    return run->job->limits.memory_mb + CG_TOOL_MEMORY_MB;
}

/* OUTPUT is -1 to discard it. */
static gboolean start_stage(const struct run *run, const cg_stage_t *stage, int input, int output,
                            cg_child_t *child, GError **error)
{
    /* Without Landlock, a tool may open nothing for writing. Its stdout is /dev/null too. */
    gboolean uses_stdout = output >= 0 || !cg_containment_limits_files();
    const char *flag =
        cg_stage_flag(stage, CG_OPAQUE_POINTERS + 1, NULL) ? NULL : run->pointer_flag;
    g_autofree const char **words = cg_words_concat(
        stage->argv, CG_WORDS("-o", uses_stdout ? "-" : "/dev/null", "/dev/stdin", flag));
    return cg_launch_compiler(run->toolchain, memory_of(run), cg_spawn(words, input, output), NULL,
                              run->job->wants_source_lines, child, error);
}

static cg_attempt_end_t wait_for_end(const struct run *run, cg_child_t *child, cg_ending_t *ending)
{
    gboolean has_symbolizer = run->job->wants_source_lines;
    guint slowness = run->toolchain->slowness;
    cg_wait_t wait = cg_child_wait(child, -1, run->job->limits.cpu_ms);
    /* A crash that is still printing its stack at the limit is not a hang. */
    if (wait == CG_CHILD_LATE && cg_output_has_stack(child->output))
        wait = cg_child_wait(
            child, -1, child->charged_ms + (has_symbolizer ? CRASHED_MS : STACK_MS) * slowness);
    guint32 stack_ms = has_symbolizer && run->toolchain->symbols ? SYMBOLIZED_STACK_MS : STACK_MS;
    if (!cg_child_finish(child, wait, stack_ms * slowness, ending))
        return CG_ATTEMPT_DISTURBED;
    return ending->kind ? CG_ATTEMPT_FAILED : CG_ATTEMPT_PASSED;
}

static gboolean has_filled_output(const struct run *run, int output)
{
    struct stat status;
    return fstat(output, &status) == 0 && (guint64)status.st_size >> 20 >= memory_of(run);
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
    g_auto(cg_descriptor_t) input = cg_memory_file(run->job->module, error);
    g_auto(cg_descriptor_t) output = input >= 0 ? cg_memory_file(NULL, error) : -1;
    gboolean is_limited = output >= 0 && is_unread && limit_size(output);
    g_auto(cg_child_t) child = {0};
    if (output < 0 ||
        !start_stage(run, stage, input, run->discards_output ? -1 : output, &child, error))
        return FALSE;
    attempt->end = wait_for_end(run, &child, &result->ending);
    result->cpu_us = child.cpu_us;
    result->text = cg_output_take(child.output);
    int status = result->ending.kind == CG_ENDING_STATUS ? result->ending.code : 0;
    if (status == CG_RUNNER_CANNOT_START || status == NOT_FOUND_STATUS)
        return cg_containment_fail(error, "cannot run", result->text);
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
