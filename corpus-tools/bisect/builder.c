#include "corpus-tools/bisect/builder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "proto/base/bytes.h"
#include "proto/base/files.h"
#include "proto/base/output.h"
#include "proto/base/process.h"
#include "worker/lib/exec/child.h"

enum {
    LOG_LINES = 15,
    PAUSE_US = 20000,
    PAUSES_BEFORE_KILL = 250,
    /* SCRIPT's own statuses, which srun does not give for a failure of its own. */
    COMMAND_FAILED = 100,
    COMMAND_STOPPED = 101,
    COMMAND_KILLED = 102,
};

/* Its arguments are the checkout and the command. 129, 130 and 143 are HUP, INT and TERM. */
static const char script[] = "cd \"$1\" || exit; sh -c \"$2\" </dev/null; case $? in 0) ;; "
                             "129 | 130 | 143) exit 101 ;; 137) exit 102 ;; *) exit 100 ;; esac";

guint cg_job_nodes(void)
{
    const char *nodes = g_getenv("SLURM_JOB_NUM_NODES");
    return nodes && g_getenv("SLURM_JOB_ID") ? MAX((guint)g_ascii_strtoull(nodes, NULL, 10), 1) : 1;
}

/* A build holds the lock too, so one that has outlived a killed run is waited for. */
static gboolean lock_checkout(cg_builder_t *builder, GError **error)
{
    const char *path = cg_phrase("%s.lock", builder->checkout);
    int lock = g_mkdir_with_parents(builder->folder, 0700) == 0
                   ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    if (lock < 0)
        return cg_fail_to_write(path, error);
    builder->lock = lock;
    for (guint tries = 0; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (!tries)
            cg_note("waiting for another bisection that uses %s", builder->checkout);
        if (cg_child_is_cancelled())
            return cg_fail(error, CG_ERROR_STOPPED, "stopped");
        g_usleep(PAUSE_US);
    }
    return TRUE;
}

static gboolean run_git(const char *const *words, GError **error)
{
    g_autofree char *output = cg_git(words, NULL, error);
    return output != NULL;
}

/* The clone borrows the user's objects, so it is small and sees their new commits. */
static gboolean prepare_checkout(cg_builder_t *builder, GError **error)
{
    const char *source = builder->repository->git_dir;
    builder->checkout = cg_phrase("%s/checkout-%08x-%u", builder->folder, (guint)cg_hash64(source),
                                  builder->number + 1);
    if (!lock_checkout(builder, error))
        return FALSE;
    g_unlink(cg_phrase("%s/.git/index.lock", builder->checkout));
    if (g_file_test(builder->checkout, G_FILE_TEST_IS_DIR))
        return TRUE;
    const char *partial = cg_phrase("%s.partial", builder->checkout);
    cg_remove_tree(partial);
    return run_git(CG_WORDS("clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin",
                            "--", source, partial),
                   error) &&
           (g_rename(partial, builder->checkout) == 0 ||
            cg_fail_to_write(builder->checkout, error));
}

/* The clone of a shallow repository borrows nothing, so it has to fetch. */
static gboolean check_out(const char *checkout, const char *hash, GError **error)
{
    const char *const *words =
        CG_WORDS("-C", checkout, "checkout", "--quiet", "--force", "--detach", hash, "--");
    return run_git(words, NULL) || (run_git(CG_WORDS("-C", checkout, "fetch", "--quiet",
                                                     "--update-shallow", "origin", hash),
                                            error) &&
                                    run_git(words, error));
}

gboolean cg_builder_start(cg_builder_t *builder, cg_node_t *commit, GError **error)
{
    if (!builder->checkout && !prepare_checkout(builder, error))
        return FALSE;
    if (!check_out(builder->checkout, commit->hash, error)) {
        g_prefix_error(error, "cannot check out %.12s%s: ", commit->hash,
                       builder->repository->is_partial
                           ? " from a partial clone, so give --repo a whole one"
                           : "");
        return FALSE;
    }
    builder->commit = commit;
    builder->log = cg_phrase("%s/%.12s.log", builder->folder, commit->hash);
    g_auto(cg_descriptor_t) log =
        open(builder->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0)
        return cg_fail_to_write(builder->log, error);
    const char *const *on_node = CG_WORDS(
        "srun", "--nodes=1", "--ntasks=1", "--whole", "--overlap", "--cpu-bind=none", "--mpi=none",
        "--input=none", cg_phrase("--relative=%u", builder->number % cg_job_nodes()));
    g_autofree const char **words =
        cg_words_concat(cg_job_nodes() > 1 ? on_node : CG_WORDS(NULL),
                        CG_WORDS("sh", "-c", script, "sh", builder->checkout, builder->command));
    builder->process = cg_process_start(
        &(cg_process_t){words, NULL, builder->lock, log, log, .is_detached = TRUE}, error);
    return builder->process != 0;
}

static char *end_of_log(const cg_builder_t *builder)
{
    char *text = NULL;
    int status = 0;
    cg_process_run((cg_process_t){.words = CG_WORDS("tail", "-n", cg_phrase("%d", LOG_LINES), "--",
                                                    builder->log)},
                   &text, NULL, &status, NULL);
    return text ? g_strchomp(text) : g_strdup("");
}

gboolean cg_builder_fail(const cg_builder_t *builder, cg_error_t code, const char *problem,
                         GError **error)
{
    g_autofree char *text = end_of_log(builder);
    return cg_fail(error, code, "%s. The log of %.12s is %s%s%s", problem, builder->commit->hash,
                   builder->log, *text ? ", and ends:\n" : ", and is empty", text);
}

cg_build_state_t cg_builder_poll(cg_builder_t *builder, GError **error)
{
    int status = 0;
    if (waitpid(builder->process, &status, WNOHANG) == 0)
        return CG_BUILD_RUNNING;
    builder->process = 0;
    if (status == 0)
        return CG_BUILD_DONE;
    g_autofree char *text = end_of_log(builder);
    gboolean is_full = strstr(text, "No space left on device") || strstr(text, "quota exceeded");
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_FAILED && !is_full)
        return CG_BUILD_FAILED;
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_KILLED)
        return CG_BUILD_KILLED;
    gboolean is_killed = !WIFEXITED(status) || WEXITSTATUS(status) == COMMAND_STOPPED;
    cg_builder_fail(builder, is_killed ? CG_ERROR_STOPPED : CG_ERROR_ENVIRONMENT,
                    is_full     ? "the disk is full"
                    : is_killed ? "a build was stopped"
                                : "a build could not be started",
                    error);
    return CG_BUILD_LOST;
}

void cg_builder_clear(cg_builder_t *builder)
{
    if (builder->process) {
        kill(-builder->process, SIGTERM);
        /* The shell ends at once, but its children may need a moment to remove partial files. */
        for (guint i = 0; i < PAUSES_BEFORE_KILL && kill(-builder->process, 0) == 0; i++) {
            g_usleep(PAUSE_US);
            waitpid(builder->process, NULL, WNOHANG);
        }
        kill(-builder->process, SIGKILL);
        waitpid(builder->process, NULL, 0);
        g_unlink(builder->log);
    }
    if (builder->lock) {
        flock(builder->lock, LOCK_UN); /* also for a daemon that a build has left */
        close(builder->lock);
    }
}
