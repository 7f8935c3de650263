#include "proto/base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

/* MPI's sockets are not close-on-exec, and a launcher waits for whoever holds them. */
static void close_others(posix_spawn_file_actions_t *actions)
{
    g_autoptr(GDir) open_files = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; open_files && (name = g_dir_read_name(open_files));) {
        int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
        if (descriptor > STDERR_FILENO)
            posix_spawn_file_actions_addclose(actions, descriptor);
    }
}

static void connect_descriptors(posix_spawn_file_actions_t *actions, const cg_process_t *process)
{
    const int sources[] = {process->input, process->output, process->errors};
    for (int target = STDIN_FILENO; target <= STDERR_FILENO; target++) {
        if (sources[target])
            posix_spawn_file_actions_adddup2(actions, sources[target], target);
        else
            posix_spawn_file_actions_addopen(actions, target, "/dev/null", O_RDWR, 0);
    }
    close_others(actions);
}

pid_t cg_process_start(const cg_process_t *process, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    connect_descriptors(&actions, process);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, process->is_detached ? POSIX_SPAWN_SETSID : 0);
    pid_t child = 0;
    int problem =
        posix_spawnp(&child, process->words[0], &actions, &attributes, (char **)process->words,
                     process->environment ? process->environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!problem)
        return child;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s: %s", process->words[0],
            g_strerror(problem));
    return 0;
}

static void read_text(int file, char **text)
{
    if (!text)
        return;
    g_autoptr(GBytes) bytes = cg_memory_file_read(file, NULL);
    *text = bytes ? cg_bytes_to_string(bytes) : g_strdup("");
}

gboolean cg_process_run(cg_process_t process, char **output, char **errors, int *status,
                        GError **error)
{
    g_auto(cg_descriptor_t) output_file = cg_memory_file(NULL, error);
    g_auto(cg_descriptor_t) errors_file = output_file < 0 ? -1 : cg_memory_file(NULL, error);
    if (errors_file < 0)
        return FALSE;
    process.output = output ? output_file : process.output;
    process.errors = errors ? errors_file : process.errors;
    pid_t child = cg_process_start(&process, error);
    if (!child)
        return FALSE;
    TEMP_FAILURE_RETRY(waitpid(child, status, 0));
    read_text(output_file, output);
    read_text(errors_file, errors);
    return TRUE;
}
