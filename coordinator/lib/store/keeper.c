/* keeper.c - cgsweep-keeper SERVER: runs a private Redis until its last user has gone, however
 * that user ends. Its standard output is the folder to work in. */
#include "coordinator/lib/store/keeper.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHUTDOWN_SECONDS = 20
};

static const char *const server_options[][2] = {
    {"--port", "0"},
    {"--unixsocket", CG_SERVER_SOCKET},
    {"--unixsocketperm", "600"},
    {"--save", ""},
    {"--appendonly", "yes"},
    /* Under "everysec" a slow disk makes Redis acknowledge what it has not written yet. */
    {"--appendfsync", "no"},
    /* No other version of Redis or Valkey is sure to read a snapshot. */
    {"--aof-use-rdb-preamble", "no"},
    {"--aof-load-truncated", "yes"},
    {"--auto-aof-rewrite-min-size", "16mb"},
    /* Redis acts on SIGTERM at its next tick. */
    {"--hz", "100"},
};

static void die_with_keeper(gpointer keeper)
{
    signal(SIGTERM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != *(pid_t *)keeper)
        _exit(1);
}

/* The server inherits the lock, so no second one starts while it is still dying. */
static GPid start_server(const char *program)
{
    const char *words[2 * G_N_ELEMENTS(server_options) + 2] = {program};
    for (size_t i = 0; i < G_N_ELEMENTS(server_options); i++) {
        words[2 * i + 1] = server_options[i][0];
        words[2 * i + 2] = server_options[i][1];
    }
    pid_t keeper = getpid();
    GPid server = 0;
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async(NULL, (char **)words, NULL,
                       G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN, die_with_keeper,
                       &keeper, &server, &error))
        fprintf(stderr, "%s\n", error->message);
    return server;
}

/* Keeps the users' lock to the end, so that a newcomer waits and then starts a new server. */
static gpointer stop_when_unused(gpointer data)
{
    GPid server = GPOINTER_TO_INT(data);
    flock(open(CG_USERS_LOCK, O_RDWR | O_CLOEXEC), LOCK_EX);
    kill(server, SIGTERM);
    kill(server, SIGCONT);
    g_usleep((gulong)SHUTDOWN_SECONDS * G_USEC_PER_SEC);
    kill(server, SIGKILL);
    return NULL;
}

static void watch(GPid server)
{
    sigset_t ended;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &ended, NULL);
    g_thread_unref(g_thread_new("users", stop_when_unused, GINT_TO_POINTER(server)));
    while (waitpid(server, NULL, WNOHANG) == 0) {
        utimensat(AT_FDCWD, CG_SERVER_HOST, NULL, AT_SYMLINK_NOFOLLOW);
        sigtimedwait(&ended, NULL, &(struct timespec){.tv_sec = CG_HEARTBEAT_SECONDS});
    }
}

/* SLURM sends a drain signal to every process of a step. */
static void set_up_signals(void)
{
    static const int ignored[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2 || fchdir(STDOUT_FILENO) != 0 || access(CG_USERS_LOCK, F_OK) != 0) {
        fputs("cgsweep-keeper is started by cgsweep and cgcorpus\n", stderr);
        return 2;
    }
    set_up_signals();
    umask(077);
    int log = open(CG_SERVER_LOG, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);

    unlink(CG_SERVER_HOST);
    if (symlink(g_get_host_name(), CG_SERVER_HOST) != 0)
        perror(CG_SERVER_HOST);
    GPid server = start_server(argv[1]);
    if (server)
        watch(server);
    unlink(CG_SERVER_SOCKET);
    unlink(CG_SERVER_HOST);
    return 0;
}
