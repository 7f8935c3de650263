#include "worker/lib/exec/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"

/* --- What a child printed --- */

enum {
    HEAD_BYTES = 16 << 10,
    MIDDLE_BYTES = 16 << 10,
    TAIL_BYTES = 64 << 10,
    LAST_ERRORS_BYTES = 4 << 10,
    LINE_BYTES = 1024
};

/* Lines worth keeping from the middle of a long output. A verifier prints a whole function
 * between the name of the pass and the error. */
static const char *const key_prefixes[] = {"# After",    "*** ",  "- ",
                                           "LLVM ERROR", "Stack", "UNREACHABLE"};

struct cg_output {
    GString *kept;        /* the head, then key lines */
    GString *last_errors; /* the latest "error:" lines that did not fit there */
    GString *recent;      /* what followed */
    gboolean has_gap;
};

cg_output_t *cg_output_new(void)
{
    cg_output_t *output = g_new0(cg_output_t, 1);
    output->kept = g_string_new(NULL);
    output->last_errors = g_string_new(NULL);
    output->recent = g_string_new(NULL);
    return output;
}

void cg_output_free(cg_output_t *output)
{
    g_string_free(output->kept, TRUE);
    g_string_free(output->last_errors, TRUE);
    g_string_free(output->recent, TRUE);
    g_free(output);
}

static gboolean is_key_line(const char *line, size_t size)
{
    gssize searched = (gssize)MIN(size, LINE_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(key_prefixes); i++) {
        if (strncmp(line, key_prefixes[i], strlen(key_prefixes[i])) == 0)
            return TRUE;
    }
    return g_strstr_len(line, searched, "Assertion ") ||
           g_strstr_len(line, searched, "Running pass");
}

static void append_line(GString *text, const char *line, size_t size)
{
    g_string_append_len(text, line, (gssize)MIN(size, LINE_BYTES));
    g_string_append_c(text, '\n');
}

static void keep_last_errors(cg_output_t *output)
{
    g_string_append_len(output->kept, output->last_errors->str, (gssize)output->last_errors->len);
    g_string_truncate(output->last_errors, 0);
}

/* Keeps the head and the key lines. Of a flood of diagnostics it keeps only the last few, which
 * explain the crash that follows. */
static void keep_line(cg_output_t *output, const char *line, size_t size)
{
    GString *errors = output->last_errors;
    if (output->kept->len < HEAD_BYTES) {
        append_line(output->kept, line, size);
        return;
    }
    output->has_gap = TRUE;
    if (g_str_has_prefix(line, "error:")) {
        append_line(errors, line, size);
        while (errors->len > LAST_ERRORS_BYTES)
            g_string_erase(errors, 0,
                           (char *)memchr(errors->str, '\n', errors->len) + 1 - errors->str);
    } else if (is_key_line(line, size) && output->kept->len < HEAD_BYTES + MIDDLE_BYTES) {
        if (output->kept->len < HEAD_BYTES + MIDDLE_BYTES / 2)
            keep_last_errors(output);
        append_line(output->kept, line, size);
    }
}

/* Passes whole lines from RECENT through keep_line() until it fits the tail. */
static void shrink(cg_output_t *output)
{
    const char *line = output->recent->str;
    const char *end = line + output->recent->len;
    while (end - line > TAIL_BYTES) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *line_end = newline ? newline : end;
        keep_line(output, line, (size_t)(line_end - line));
        line = line_end + (newline != NULL);
    }
    g_string_erase(output->recent, 0, line - output->recent->str);
}

void cg_output_append(cg_output_t *output, const char *data, size_t size)
{
    g_string_append_len(output->recent, data, (gssize)size);
    if (output->recent->len > (gsize)4 * TAIL_BYTES)
        shrink(output);
}

static const char *last_stack(const GString *text)
{
    return g_strrstr_len(text->str, (gssize)text->len, "Stack dump:\n");
}

gboolean cg_output_has_stack(const cg_output_t *output)
{
    return last_stack(output->recent) != NULL;
}

char *cg_output_take_stack(cg_output_t *output)
{
    GString *recent = output->recent;
    const char *start = last_stack(recent);
    if (!start)
        return g_strdup("");
    char *stack = g_utf8_make_valid(start, -1);
    g_string_truncate(recent, (gsize)(start - recent->str));
    return stack;
}

char *cg_output_take(cg_output_t *output)
{
    shrink(output);
    keep_last_errors(output);
    if (output->has_gap)
        g_string_append(output->kept, "[lines left out]\n");
    g_string_append_len(output->kept, output->recent->str, (gssize)output->recent->len);
    char *text = g_utf8_make_valid(output->kept->str, (gssize)output->kept->len);
    g_string_truncate(output->kept, 0);
    g_string_truncate(output->recent, 0);
    output->has_gap = FALSE;
    return text;
}

/* --- The process --- */

enum {
    TICK_MS = 20,
    STOPPED_MS_MAX = 2000,
    TREE_DEPTH_MAX = 8
};

static atomic_int is_cancelled;

void cg_executor_stop_all(void)
{
    is_cancelled = TRUE;
}

gboolean cg_child_is_cancelled(void)
{
    return is_cancelled;
}

cg_spawn_t cg_spawn(const char *const *words, int input, int output)
{
    return (cg_spawn_t){words, input, output, -1, -1, -1, -1, -1, {NULL}};
}

void cg_spawn_add_variable(cg_spawn_t *spawn, const char *variable)
{
    guint count = g_strv_length((char **)spawn->variables);
    g_assert(count + 1 < G_N_ELEMENTS(spawn->variables));
    spawn->variables[count] = variable;
}

static char **clean_environment(const cg_spawn_t *spawn)
{
    static const char *const inherited[] = {"PATH", "LD_LIBRARY_PATH"};
    char **environment = g_strdupv((char **)spawn->variables);
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++) {
        if (g_getenv(inherited[i]))
            environment =
                g_environ_setenv(environment, inherited[i], g_getenv(inherited[i]), FALSE);
    }
    return environment;
}

/* Gives the child FROM[i] as its descriptor i. Each goes by way of a higher number, since one that
 * is still to be copied may have the number of another's place. */
static void connect_descriptors(posix_spawn_file_actions_t *actions, const int *from, int count)
{
    int spare = count;
    for (int i = 0; i < count; i++)
        spare = MAX(spare, from[i] + 1);
    for (int i = 0; i < count; i++) {
        if (from[i] >= 0)
            posix_spawn_file_actions_adddup2(actions, from[i], spare + i);
        else
            posix_spawn_file_actions_addopen(actions, spare + i, "/dev/null", O_RDWR, 0);
    }
    for (int i = 0; i < count; i++)
        posix_spawn_file_actions_adddup2(actions, spare + i, i);
}

/* Returns an errno. */
static int spawn_program(const char *program, const cg_spawn_t *spawn, int errors, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int descriptors[CG_RUNNER_DESCRIPTORS] = {
        [STDIN_FILENO] = spawn->input,
        [STDOUT_FILENO] = spawn->output,
        [STDERR_FILENO] = spawn->errors >= 0 ? spawn->errors : errors,
        [CG_RUNNER_SOCKET] = spawn->socket,
        [CG_RUNNER_RULESET] = spawn->ruleset,
        [CG_RUNNER_FILTER] = spawn->filter,
        [CG_RUNNER_COVERAGE] = spawn->coverage,
    };
    connect_descriptors(&actions, descriptors, CG_RUNNER_DESCRIPTORS);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    g_autofree const char **words = cg_words_concat(CG_WORDS(program), spawn->words);
    g_auto(GStrv) environment = clean_environment(spawn);
    int problem = posix_spawn(pid, program, &actions, &attributes, (char **)words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

gboolean cg_child_start(cg_child_t *child, const cg_spawn_t *spawn, GError **error)
{
    cg_child_clear(child);
    g_autofree char *program = cg_installed_path(CG_RUNNER_PATH);
    int errors[2];
    if (pipe2(errors, O_CLOEXEC) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a pipe: %s", g_strerror(errno));
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    pid_t pid;
    int problem = spawn_program(program, spawn, errors[1], &pid);
    close(errors[1]);
    if (problem) {
        close(errors[0]);
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot start %s: %s", program,
                       g_strerror(problem));
    }
    *child = (cg_child_t){.pid = pid, .errors = errors[0], .output = cg_output_new()};
    cg_child_begin_job(child);
    return TRUE;
}

void cg_child_begin_job(cg_child_t *child)
{
    child->charged_ms = child->stopped_ms = child->blocked_ms = 0;
    child->checked_at = g_get_monotonic_time();
    child->checked_cpu_ms = -1;
}

/* Reads no more than the pipe holds, so that a child that never stops printing is still timed. A
 * pipe has 16 pages, which is 1 MiB on some hosts. */
static void collect_errors(cg_child_t *child)
{
    char chunk[64 << 10];
    ssize_t size = sizeof chunk;
    ssize_t left = child->errors >= 0 ? fcntl(child->errors, F_GETPIPE_SZ) : 0;
    for (; left > 0 && size == sizeof chunk; left -= size) {
        size = read(child->errors, chunk, sizeof chunk);
        if (size > 0)
            cg_output_append(child->output, chunk, (size_t)size);
    }
    if (size == 0) {
        close(child->errors);
        child->errors = -1;
    }
}

struct usage {
    gint64 cpu_ms;
    gboolean is_active, is_stopped, is_blocked;
};

/* Includes descendants, since llc may be a script, or be waiting for its symbolizer. */
static void add_usage(guint64 pid, guint depth, struct usage *usage) // NOLINT(misc-no-recursion)
{
    enum {
        STATE,
        FIRST_TIME = 11,
        LAST_TIME = 14
    };
    g_autofree char *path = g_strdup_printf("/proc/%" G_GUINT64_FORMAT "/stat", pid);
    g_autofree char *stat = NULL;
    if (!g_file_get_contents(path, &stat, NULL, NULL) || !strrchr(stat, ')'))
        return;
    g_auto(GStrv) fields = g_strsplit(strrchr(stat, ')') + 2, " ", LAST_TIME + 2);
    if (g_strv_length(fields) <= LAST_TIME)
        return;
    for (int i = FIRST_TIME; i <= LAST_TIME; i++)
        usage->cpu_ms += g_ascii_strtoll(fields[i], NULL, 10) * 1000 / sysconf(_SC_CLK_TCK);
    usage->is_active |= *fields[STATE] == 'R' || *fields[STATE] == 'D';
    usage->is_blocked |= *fields[STATE] == 'D';
    usage->is_stopped |= *fields[STATE] == 'T';

    g_autofree char *list_path = g_strdup_printf(
        "/proc/%" G_GUINT64_FORMAT "/task/%" G_GUINT64_FORMAT "/children", pid, pid);
    g_autofree char *list = NULL;
    if (*fields[STATE] != 'S' || depth == TREE_DEPTH_MAX ||
        !g_file_get_contents(list_path, &list, NULL, NULL))
        return;
    for (char *at = list; (pid = g_ascii_strtoull(at, &at, 10));)
        add_usage(pid, depth + 1, usage);
}

guint cg_private_mb(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/statm", pid);
    g_autofree char *pages = NULL;
    if (!g_file_get_contents(path, &pages, NULL, NULL))
        return 0;
    char *at = pages + strcspn(pages, " ");
    guint64 resident = g_ascii_strtoull(at, &at, 10);
    guint64 of_files = g_ascii_strtoull(at, NULL, 10);
    return (guint)((resident - of_files) * (guint64)sysconf(_SC_PAGESIZE) >> 20);
}

static void charge(cg_child_t *child)
{
    gint64 now = g_get_monotonic_time();
    if (now - child->checked_at < (gint64)TICK_MS * 1000)
        return;
    struct usage usage = {0};
    add_usage((guint64)child->pid, 0, &usage);
    /* Count one tick at most: a long gap means that this process was suspended too. */
    if (usage.is_stopped)
        child->stopped_ms += TICK_MS;
    else if (child->checked_cpu_ms >= 0 && usage.cpu_ms > child->checked_cpu_ms)
        child->charged_ms += (guint32)(usage.cpu_ms - child->checked_cpu_ms);
    else if (!usage.is_active)
        child->charged_ms += TICK_MS;
    gboolean is_blocked = usage.is_blocked && usage.cpu_ms <= child->checked_cpu_ms;
    child->blocked_ms = is_blocked ? child->blocked_ms + TICK_MS : 0;
    child->checked_at = now;
    child->checked_cpu_ms = MAX(child->checked_cpu_ms, usage.cpu_ms);
}

static gboolean has_exited(const cg_child_t *child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

cg_wait_t cg_child_wait(cg_child_t *child, int descriptor, guint32 until_ms)
{
    while (!is_cancelled) {
        struct pollfd watched[] = {{child->errors, POLLIN, 0}, {descriptor, POLLIN, 0}};
        gboolean is_exiting = child->errors < 0 && descriptor < 0;
        poll(watched, G_N_ELEMENTS(watched), is_exiting ? 1 : TICK_MS);
        /* poll() checks stderr first, so it can miss text written just before a reply. */
        if (watched[0].revents || watched[1].revents)
            collect_errors(child);
        if (descriptor >= 0 ? watched[1].revents != 0 : has_exited(child))
            return CG_CHILD_READY;
        charge(child);
        if (child->stopped_ms >= STOPPED_MS_MAX || child->blocked_ms >= CG_BLOCKED_MS_MAX)
            return CG_CHILD_STOPPED;
        if (child->charged_ms >= until_ms)
            return CG_CHILD_LATE;
    }
    return CG_CHILD_CANCELLED;
}

void cg_child_end(cg_child_t *child)
{
    if (!child->pid)
        return;
    kill(-child->pid, SIGKILL);
    struct rusage usage = {0};
    while (wait4(child->pid, &child->status, 0, &usage) < 0 && errno == EINTR) {
    }
    gint64 cpu_us = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                    usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    child->cpu_us = (guint32)MIN(cpu_us, G_MAXUINT32);
    child->pid = 0;
    collect_errors(child);
    g_clear_pointer(&child->held, g_array_unref);
    g_clear_pointer(&child->scratch, cg_scratch_remove);
}

gboolean cg_child_finish(cg_child_t *child, cg_wait_t wait, guint32 stack_ms, cg_ending_t *ending)
{
    if (wait == CG_CHILD_LATE && stack_ms) {
        /* LLVM prints its pass and stack on the first SIGABRT, and keeps running. */
        kill(-child->pid, SIGABRT);
        cg_child_wait(child, -1, child->charged_ms + stack_ms);
    }
    cg_child_end(child);
    int status = WEXITSTATUS(child->status);
    if (wait == CG_CHILD_LATE)
        *ending = (cg_ending_t){.kind = CG_ENDING_STUCK};
    else if (WIFSIGNALED(child->status))
        *ending = (cg_ending_t){CG_ENDING_SIGNAL, WTERMSIG(child->status)};
    else if (status > 128 && status < 160) /* a wrapper script's report of its child's signal */
        *ending = (cg_ending_t){CG_ENDING_SIGNAL, status - 128};
    else
        *ending = (cg_ending_t){status ? CG_ENDING_STATUS : CG_ENDING_NONE, status};
    return (wait == CG_CHILD_READY || wait == CG_CHILD_LATE) &&
           (ending->kind != CG_ENDING_SIGNAL || cg_fault_name(ending->code));
}

void cg_child_clear(cg_child_t *child)
{
    if (!child->output)
        return;
    cg_child_end(child);
    if (child->errors >= 0)
        close(child->errors);
    cg_output_free(child->output);
    *child = (cg_child_t){0};
}
