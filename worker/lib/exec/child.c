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
#include "proto/base/paths.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"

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

static char **clean_environment(const cg_spawn_t *spawn)
{
    static const char *const inherited[] = {"PATH", "LD_LIBRARY_PATH", "LLVM_SYMBOLIZER_PATH"};
    const char *const *added = spawn->variables;
    g_autofree const char **variables = cg_words_concat(CG_WORDS(added[0]), CG_WORDS(added[1]));
    char **environment = g_strdupv((char **)variables);
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++) {
        if (g_getenv(inherited[i]))
            environment =
                g_environ_setenv(environment, inherited[i], g_getenv(inherited[i]), FALSE);
    }
    return environment;
}

static void connect_descriptor(posix_spawn_file_actions_t *actions, int from, int to)
{
    if (from >= 0)
        posix_spawn_file_actions_adddup2(actions, from, to);
    else
        posix_spawn_file_actions_addopen(actions, to, "/dev/null", O_RDWR, 0);
}

/* Returns an errno. */
static int spawn_program(const char *program, const cg_spawn_t *spawn, int errors, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    connect_descriptor(&actions, spawn->input, STDIN_FILENO);
    connect_descriptor(&actions, spawn->output, STDOUT_FILENO);
    connect_descriptor(&actions, errors, STDERR_FILENO);
    connect_descriptor(&actions, spawn->socket, CG_RUNNER_SOCKET);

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

gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   cg_child_t *child, GError **error)
{
    /* A sanitizer maps terabytes, so it has to enforce the limit itself. */
    g_autofree char *memory = g_strdup_printf("%u", toolchain->sanitized ? 0 : memory_mb);
    g_autofree char *sanitizer_options =
        g_strdup_printf("ASAN_OPTIONS=detect_leaks=0:hard_rss_limit_mb=%u", memory_mb);
    g_autofree char *path = g_build_filename(toolchain->tools, spawn.words[0], NULL);
    g_autofree const char **words =
        cg_words_concat(CG_WORDS("exec", memory, path), spawn.words + 1);
    spawn.words = words;
    spawn.variables[1] = toolchain->sanitized ? sanitizer_options : NULL;
    return cg_child_start(child, &spawn, error);
}

void cg_child_begin_job(cg_child_t *child)
{
    child->charged_ms = child->stopped_ms = 0;
    child->checked_at = g_get_monotonic_time();
    child->checked_cpu_ms = -1;
}

/* Reads only once, so that a child that never stops printing is still timed. */
static void collect_errors(cg_child_t *child)
{
    char chunk[64 << 10];
    ssize_t size = child->errors >= 0 ? read(child->errors, chunk, sizeof chunk) : -1;
    if (size > 0)
        cg_output_append(child->output, chunk, (size_t)size);
    if (size == 0) {
        close(child->errors);
        child->errors = -1;
    }
}

struct usage {
    gint64 cpu_ms;
    gboolean is_active, is_stopped;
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
        if (child->stopped_ms >= STOPPED_MS_MAX)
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
