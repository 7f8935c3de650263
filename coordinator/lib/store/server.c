#include "coordinator/lib/store/server.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "coordinator/lib/store/keeper.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/process.h"

enum {
    POLL_MICROSECONDS = 2000,
    PATIENCE_SECONDS = 60,
    STARTS_MAX = 3
};

static gboolean fail_on_state(const cg_server_t *server, GError **error)
{
    return cg_fail(error, errno == ENOTDIR ? CG_ERROR_USAGE : CG_ERROR_ENVIRONMENT,
                   "cannot use the state folder %s: %s", server->state, g_strerror(errno));
}

static int open_lock(const cg_server_t *server, const char *name)
{
    return openat(server->folder_fd, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static gboolean can_lock(const cg_server_t *server, const char *name, int kind)
{
    int lock = open_lock(server, name);
    if (lock < 0)
        return TRUE;
    gboolean is_free = flock(lock, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
    close(lock);
    return is_free;
}

static gboolean open_folder(cg_server_t *server, gboolean create, GError **error)
{
    g_autofree char *folder = g_build_filename(server->state, "redis", NULL);
    if (create && g_mkdir_with_parents(folder, 0700) != 0)
        return fail_on_state(server, error);
    server->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (server->folder_fd < 0 && errno == ENOENT)
        return cg_fail(error, CG_ERROR_INPUT,
                       "no sweep has run in %s; run cgsweep first, or give --state or --redis",
                       server->state);
    if (server->folder_fd < 0)
        return fail_on_state(server, error);
    fchmod(server->folder_fd, 0700);
    server->folder = cg_phrase("/proc/self/fd/%d", server->folder_fd);
    server->socket.sun_family = AF_UNIX;
    g_snprintf(server->socket.sun_path, sizeof server->socket.sun_path, "%s/" CG_SERVER_SOCKET,
               server->folder);
    return TRUE;
}

static gboolean become_user(cg_server_t *server, GError **error)
{
    server->users = open_lock(server, CG_USERS_LOCK);
    if (server->users < 0)
        return fail_on_state(server, error);
    server->was_unused = can_lock(server, CG_USERS_LOCK, LOCK_EX);
    return TEMP_FAILURE_RETRY(flock(server->users, LOCK_SH)) == 0 ||
           cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "cannot lock the state folder %s: %s; use a local disk, or --redis",
                   server->state, g_strerror(errno));
}

cg_server_t *cg_server_join(const char *state, gboolean create, GError **error)
{
    cg_server_t *server = g_new0(cg_server_t, 1);
    server->state = g_intern_string(state);
    server->folder_fd = server->users = -1;
    if (open_folder(server, create, error) && become_user(server, error))
        return server;
    cg_server_leave(server);
    return NULL;
}

/* --- The data files ---
 *
 * They hold commands as text, which every Redis and Valkey reads. Earlier releases let the server
 * write its first file as a snapshot (RDB), whose format differs from one server to the next. */

/* Redis 6 has one file, and later servers a folder. */
static const char *const data_patterns[] = {"appendonlydir/*.aof", "appendonlydir/*.rdb",
                                            "appendonly.aof", NULL};

/* A snapshot's header and end take about 90 bytes, and the smallest state as many again. */
enum {
    HEAD_BYTES = 128
};

struct snapshot {
    const char *path; /* interned; NULL if there is none */
    char head[HEAD_BYTES + 1];
    gssize head_size;
};

/* The server does not notice that, and writes on. */
gboolean cg_server_check_files(const cg_server_t *server, GError **error)
{
    for (const char *const *pattern = data_patterns; *pattern; pattern++) {
        g_auto(GStrv) paths = cg_glob(server->folder, *pattern);
        if (*paths)
            return TRUE;
    }
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "the state %s was removed while in use, so nothing is stored; run the command "
                   "again",
                   server->state);
}

static struct snapshot find_snapshot(const cg_server_t *server)
{
    for (const char *const *pattern = data_patterns; *pattern; pattern++) {
        g_auto(GStrv) paths = cg_glob(server->folder, *pattern);
        for (char **path = paths; *path; path++) {
            struct snapshot snapshot = {.path = g_intern_string(*path)};
            g_auto(cg_descriptor_t) file = open(*path, O_RDONLY | O_CLOEXEC);
            snapshot.head_size = file < 0 ? 0 : read(file, snapshot.head, HEAD_BYTES);
            if (g_str_has_prefix(snapshot.head, "REDIS") ||
                g_str_has_prefix(snapshot.head, "VALKEY"))
                return snapshot;
        }
    }
    return (struct snapshot){0};
}

gboolean cg_server_has_snapshot(const cg_server_t *server)
{
    return find_snapshot(server).path != NULL;
}

/* Makes a snapshot that holds nothing readable for every server. None may be running. */
static void drop_empty_snapshot(const cg_server_t *server)
{
    struct snapshot snapshot = find_snapshot(server);
    if (snapshot.path && snapshot.head_size < HEAD_BYTES &&
        !memmem(snapshot.head, HEAD_BYTES, "cgsweep", strlen("cgsweep")) &&
        truncate(snapshot.path, 0) != 0)
        cg_note("cannot convert the state for other versions of Redis");
}

/* Redis itself drops a command that was cut off, but not the zeros or garbage that a machine's
 * crash can leave at the end of the file. */
static void cut_at_damage(const char *folder, const char *state)
{
    static const char repair[] =
        "cd /proc/self/fd/0 && copy=$(mktemp -d damaged.XXXXXX) || exit\n"
        "cp -R appendonly* $copy && file=$(ls appendonlydir/*.manifest || ls appendonly.aof) && "
        "echo y | $(command -v redis-check-aof || echo valkey-check-aof) --fix $file && exit\n"
        "rm -r $copy; exit 1";
    const char *words[] = {"/bin/sh", "-c", repair, NULL};
    g_auto(cg_descriptor_t) opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = -1;
    cg_process_run((cg_process_t){words, .input = opened}, NULL, NULL, &status, NULL);
    if (status == 0)
        cg_note("the state's append-only file was damaged, and is now cut at the damage; a copy of "
                "it is in %s/redis/damaged.*",
                state);
}

/* For a server that would not start and wrote LOG: cuts the files at damage, keeping a copy.
 * Fails if the cause is a snapshot that it cannot read. */
static gboolean repair_files(const cg_server_t *server, const char *log, GError **error)
{
    static cg_pattern_t refusal =
        CG_PATTERN("Can't handle RDB format version|Wrong signature|Bad file format.*base\\.rdb");
    static cg_pattern_t version_field = CG_PATTERN("-ver.([0-9.]+)");
    struct snapshot snapshot = find_snapshot(server);
    g_autofree char *version = cg_pattern_find(&version_field, snapshot.head);
    if (snapshot.path && cg_pattern_matches(&refusal, log))
        return cg_fail(
            error, CG_ERROR_ENVIRONMENT,
            "the state %s holds a snapshot by %s %s, which the server on the PATH cannot "
            "read; run 'cgcorpus status' on it once with that server on the PATH, which "
            "converts it for all of them",
            server->state, strstr(snapshot.head, "valkey-ver") ? "Valkey" : "Redis",
            version ? version : "of another version");
    if (strstr(log, "Bad file format reading the append only file"))
        cut_at_damage(server->folder, server->state);
    return TRUE;
}

/* --- Starting and leaving --- */

static gboolean is_listening(const cg_server_t *server)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return FALSE;
    gboolean connected =
        connect(probe, (const struct sockaddr *)&server->socket, sizeof server->socket) == 0;
    close(probe);
    return connected;
}

static void reap_keeper(cg_server_t *server)
{
    if (server->keeper)
        TEMP_FAILURE_RETRY(waitpid(server->keeper, NULL, 0));
    server->keeper = 0;
}

/* On some shared file systems a lock is not seen by other hosts, so the heartbeat counts too. */
static gboolean check_host(const cg_server_t *server, gboolean locked, GError **error)
{
    g_autofree char *link = g_build_filename(server->folder, CG_SERVER_HOST, NULL);
    g_autofree char *host = g_file_read_link(link, NULL);
    struct stat status;
    if (!host || g_str_equal(host, g_get_host_name()) || lstat(link, &status) != 0)
        return TRUE;
    if (!locked && time(NULL) - status.st_mtime > (time_t)5 * CG_HEARTBEAT_SECONDS)
        return TRUE;
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "the state %s is in use on host %s, and its private Redis cannot be reached "
                   "from here; run this command there, wait for that one to end, or share a "
                   "Redis with --redis",
                   server->state, host);
}

char *cg_server_program(GError **error)
{
    static const char *const names[] = {"redis-server", "valkey-server"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *found = g_find_program_in_path(names[i]);
        if (found)
            return cg_absolute_path(found);
    }
    cg_fail(error, CG_ERROR_ENVIRONMENT,
            "redis-server is not on the PATH; install Redis, or name a server with --redis");
    return NULL;
}

static gboolean spawn_keeper(cg_server_t *server, int lock, GError **error)
{
    g_autofree char *program = cg_server_program(error);
    g_autofree char *keeper = cg_installed_path("libexec/cgsweep/cgsweep-keeper");
    const char *words[] = {keeper, program, NULL};
    cg_process_t process = {words, .input = lock, .output = server->folder_fd, .is_detached = TRUE};
    server->keeper = program ? cg_process_start(&process, error) : 0;
    return server->keeper != 0;
}

static char *read_log(const cg_server_t *server)
{
    g_autofree char *path = g_build_filename(server->folder, CG_SERVER_LOG, NULL);
    char *log = NULL;
    return g_file_get_contents(path, &log, NULL, NULL) ? g_strchomp(log) : g_strdup("");
}

static gboolean fail_with_log(const cg_server_t *server, GError **error)
{
    g_autofree char *log = read_log(server);
    const char *last_line = strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log;
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "the private Redis does not start (see %s/redis/" CG_SERVER_LOG "): %s",
                   server->state, *log ? last_line : "its log is empty; is the disk full?");
}

static gboolean start_holding(cg_server_t *server, int lock, GError **error)
{
    reap_keeper(server);
    if (!check_host(server, FALSE, error))
        return FALSE;
    drop_empty_snapshot(server);
    g_autofree char *log = server->starts == 1 ? read_log(server) : NULL;
    if (log && !repair_files(server, log, error))
        return FALSE;
    return ++server->starts <= STARTS_MAX ? spawn_keeper(server, lock, error)
                                          : fail_with_log(server, error);
}

static gboolean start_unless_running(cg_server_t *server, GError **error)
{
    int lock = open_lock(server, CG_SERVER_LOCK);
    if (lock < 0)
        return fail_on_state(server, error);
    gboolean running = flock(lock, LOCK_EX | LOCK_NB) != 0;
    gboolean fine = running ? server->starts || check_host(server, TRUE, error)
                            : start_holding(server, lock, error);
    close(lock);
    return fine;
}

static gint64 patience_end(void)
{
    return g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
}

gboolean cg_server_start(cg_server_t *server, GError **error)
{
    for (gint64 end = patience_end(); !is_listening(server); g_usleep(POLL_MICROSECONDS)) {
        if (g_get_monotonic_time() > end)
            return fail_with_log(server, error);
        if (!start_unless_running(server, error))
            return FALSE;
    }
    server->has_listened = TRUE;
    return TRUE;
}

/* A keeper that is stopping its server holds the users' lock exclusively. */
static gboolean has_users(const cg_server_t *server)
{
    return !can_lock(server, CG_USERS_LOCK, LOCK_EX) && can_lock(server, CG_USERS_LOCK, LOCK_SH);
}

static void wait_for_end(cg_server_t *server)
{
    for (gint64 end = patience_end(); g_get_monotonic_time() < end; g_usleep(POLL_MICROSECONDS)) {
        gboolean in_use = has_users(server);
        if (can_lock(server, CG_SERVER_LOCK, LOCK_SH)) {
            reap_keeper(server);
            return;
        }
        /* Ask twice: another user that is leaving holds the lock briefly for the same test. */
        if (in_use && has_users(server))
            return;
    }
}

void cg_server_leave(cg_server_t *server)
{
    if (server->users >= 0) {
        flock(server->users, LOCK_UN);
        close(server->users);
        if (server->has_listened || server->keeper)
            wait_for_end(server);
    }
    if (server->folder_fd >= 0)
        close(server->folder_fd);
    g_free(server);
}
