/* tool.c - a job under stock llc and opt. Input and output stay in memory. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/error.h"
#include "proto/text.h"
#include "worker/exec/attempt.h"
#include "worker/exec/child.h"
#include "worker/runner/protocol.h"

/* What a tool needs before it reads its input; a runner does not count that either. */
enum {
    OWN_MEMORY_MB = 48
};
/* How long a tool gets to print its stack, which with a symbolizer takes far longer. */
enum {
    STACK_MS = 300,
    SYMBOLIZED_STACK_MS = 5000
};

/* From the loader or a wrapper's shell: no verdict on the module. */
enum {
    NOT_FOUND_STATUS = 127
};

typedef int descriptor_t;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(descriptor_t, close, -1)

struct stage {
    const cg_toolchain_t *toolchain;
    cg_limits_t limits;
    char **words;
    GBytes *input;
    gboolean keeps_output;
};

static int memory_file(GBytes *content, GError **error)
{
    gsize size = 0;
    const void *data = content ? g_bytes_get_data(content, &size) : NULL;
    int file = memfd_create("module", MFD_CLOEXEC);
    if (file >= 0 && (!size || pwrite(file, data, size, 0) == (ssize_t)size))
        return file;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot hold a module in memory: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

static gboolean start_stage(const struct stage *stage, int input, int output, cg_child_t *child,
                            GError **error)
{
    const cg_toolchain_t *toolchain = stage->toolchain;
    guint32 memory_mb = stage->limits.memory_mb + OWN_MEMORY_MB;
    g_autofree char *memory = g_strdup_printf("%u", toolchain->sanitized ? 0 : memory_mb);
    g_autofree char *tool = g_build_filename(toolchain->tools, stage->words[0], NULL);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "exec");
    g_ptr_array_add(words, memory);
    g_ptr_array_add(words, tool);
    for (char **word = stage->words + 1; *word; word++)
        g_ptr_array_add(words, *word);
    g_ptr_array_add(words, "-o");
    g_ptr_array_add(words, stage->keeps_output ? "-" : "/dev/null");
    g_ptr_array_add(words, "/dev/stdin");
    g_ptr_array_add(words, NULL);

    g_autofree char *variable = NULL;
    if (toolchain->sanitized)
        variable = g_strdup_printf("ASAN_OPTIONS=detect_leaks=0:hard_rss_limit_mb=%u", memory_mb);
    else if (!toolchain->symbols)
        variable = g_strdup("LLVM_DISABLE_SYMBOLIZATION=1");
    cg_spawn_t spawn = {(const char *const *)words->pdata, input, output, -1, variable};
    return cg_child_start(child, &spawn, error);
}

/* LLVM prints its pass and stack on the first SIGABRT, and runs on. */
static void ask_for_stack(cg_child_t *child, const cg_toolchain_t *toolchain)
{
    kill(-child->pid, SIGABRT);
    cg_child_wait(child, -1,
                  child->charged_ms + (toolchain->symbols ? SYMBOLIZED_STACK_MS : STACK_MS));
}

/* A wrapper script reports its child's signal as a status. */
static int signal_in(int status)
{
    if (WIFSIGNALED(status))
        return WTERMSIG(status);
    return WEXITSTATUS(status) > 128 && WEXITSTATUS(status) < 160 ? WEXITSTATUS(status) - 128 : 0;
}

static cg_attempt_end_t read_end(const cg_child_t *child, cg_wait_t wait, cg_run_t *run)
{
    int signal = signal_in(child->status);
    g_clear_pointer(&run->text, g_free);
    if (wait == CG_CHILD_READY && child->status == 0) {
        run->text = cg_output_take(child->output);
        return CG_ATTEMPT_PASSED;
    }
    if (wait != CG_CHILD_LATE && (wait != CG_CHILD_READY || (signal && !cg_fault_name(signal))))
        return CG_ATTEMPT_DISTURBED;
    char *text = cg_output_take(child->output);
    g_autofree char *status = g_strdup_printf("%d", WEXITSTATUS(child->status));
    if (wait == CG_CHILD_LATE)
        run->text = cg_attempt_ending(text, CG_ENDED_STUCK, "");
    else if (signal)
        run->text = cg_attempt_ending(text, CG_ENDED_BY_SIGNAL, cg_fault_name(signal));
    else
        run->text = cg_attempt_ending(text, CG_ENDED_BY_STATUS, status);
    return CG_ATTEMPT_FAILED;
}

static GBytes *read_memory_file(int file, GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);
    return mapped
               ? g_bytes_new(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped))
               : NULL;
}

/* Leaves a kept output in RUN's module. */
static gboolean run_stage(const struct stage *stage, cg_run_t *run, cg_attempt_end_t *end,
                          GError **error)
{
    g_auto(descriptor_t) input = memory_file(stage->input, error);
    g_auto(descriptor_t) output = input >= 0 ? memory_file(NULL, error) : -1;
    g_auto(cg_child_t) child = {0};
    if (output < 0 || !start_stage(stage, input, stage->keeps_output ? output : -1, &child, error))
        return FALSE;
    cg_wait_t wait = cg_child_wait(&child, -1, stage->limits.cpu_ms);
    if (wait == CG_CHILD_LATE)
        ask_for_stack(&child, stage->toolchain);
    cg_child_end(&child);
    run->cpu_us += child.cpu_us;
    int status = WIFEXITED(child.status) ? WEXITSTATUS(child.status) : 0;
    if (status == CG_RUNNER_CANNOT_START || status == NOT_FOUND_STATUS) {
        g_autofree char *cause = g_strchomp(cg_output_take(child.output));
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s", cause);
    }
    *end = read_end(&child, wait, run);
    if (*end != CG_ATTEMPT_PASSED || !stage->keeps_output)
        return TRUE;
    g_bytes_unref(run->module);
    run->module = read_memory_file(output, error);
    return run->module != NULL;
}

gboolean cg_tool_attempt(const cg_toolchain_t *toolchain, const cg_job_t *job, cg_run_t *run,
                         cg_attempt_end_t *end, GError **error)
{
    g_autofree char *triple = cg_text_shell_word(job->print_for ? job->print_for : "");
    g_autofree char *print =
        g_strconcat("opt -S", job->print_for ? " -mtriple=" : NULL, triple, NULL);
    cg_config_t printing = {.written = print};
    g_autoptr(GPtrArray) stages = cg_config_stages(job->config ? job->config : &printing);
    if (!stages->len)
        return cg_fail(error, CG_ERROR_FORMAT, "a stored command is not one of llc or opt");
    *end = CG_ATTEMPT_PASSED;
    for (guint i = 0; i < stages->len && *end == CG_ATTEMPT_PASSED; i++) {
        struct stage stage = {toolchain, job->limits, stages->pdata[i],
                              run->module ? run->module : job->module,
                              !job->config || i + 1 < stages->len};
        run->stage = i;
        if (!run_stage(&stage, run, end, error))
            return FALSE;
    }
    if (job->config && *end == CG_ATTEMPT_PASSED)
        g_clear_pointer(&run->module, g_bytes_unref);
    return TRUE;
}
