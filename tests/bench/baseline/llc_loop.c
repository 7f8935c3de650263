/* llc_loop.c - what users do today: a process for each job, here with symbolizing off. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/baseline/baseline.h"

static void become_tool(const work_t *work, const job_t *job)
{
    g_autofree char *command = cg_config_command(&job->config, work->toolchain.tools, job->module);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(command, NULL, &words, NULL);
    confine(work);
    start_timer(work);
    execv(words[0], words);
}

void llc_loop(const work_t *work)
{
    g_setenv("LLVM_DISABLE_SYMBOLIZATION", "1", TRUE);
    for (guint at; (at = (guint)g_atomic_int_add(&work->board->next, 1)) < work->count;) {
        pid_t pid = fork();
        if (pid == 0) {
            become_tool(work, &work->jobs[at]);
            _exit(127);
        }
        int status;
        work->board->passed[at] = waitpid(pid, &status, 0) == pid && status == 0;
    }
}
