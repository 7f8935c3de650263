/* loop.c - builds the commits that the searches want, and has each build answer all of them. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>

#include "corpus-tools/bisect/bisection.h"
#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/output.h"
#include "proto/base/process.h"
#include "proto/base/text.h"
#include "worker/lib/exec/child.h"

enum {
    POLL_US = 2000,
    POLL_US_MAX = 200000,
    FAILURES_MAX = 5, /* of a command that has never worked */
    LOG_LINES = 15,
    PAUSE_US = 20000,
    PAUSES_BEFORE_KILL = 250,
    /* SCRIPT's own statuses, which srun does not give for a failure of its own. */
    COMMAND_FAILED = 100,
    COMMAND_STOPPED = 101,
    COMMAND_KILLED = 102,
};

/* --- A builder runs the user's command in a checkout of its own, here or on a SLURM node --- */

/* Strings are interned. */
typedef struct {
    const cg_bisector_t *bisector;
    guint number; /* from 0 */
    const char *checkout;
    int lock;
    pid_t process; /* 0 while it is idle */
    cg_node_t *commit;
    const char *log;
} builder_t;

typedef enum {
    BUILD_RUNNING,
    BUILD_DONE,
    BUILD_FAILED,
    BUILD_KILLED, /* as for lack of memory, so another run may try it again */
    BUILD_LOST,   /* for a cause that says nothing of the commit */
} build_state_t;

/* Its arguments are the checkout and the command. 129, 130 and 143 are HUP, INT and TERM. */
static const char script[] = "cd \"$1\" || exit; sh -c \"$2\" </dev/null; case $? in 0) ;; "
                             "129 | 130 | 143) exit 101 ;; 137) exit 102 ;; *) exit 100 ;; esac";

/* The nodes of the SLURM job that this process is in, or 1. */
static guint job_nodes(void)
{
    const char *nodes = g_getenv("SLURM_JOB_NUM_NODES");
    return nodes && g_getenv("SLURM_JOB_ID") ? MAX((guint)g_ascii_strtoull(nodes, NULL, 10), 1) : 1;
}

/* A build holds the lock too, so one that has outlived a killed run is waited for. */
static gboolean lock_checkout(builder_t *builder, GError **error)
{
    const char *path = cg_phrase("%s.lock", builder->checkout);
    int lock = g_mkdir_with_parents(builder->bisector->folder, 0700) == 0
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
static gboolean prepare_checkout(builder_t *builder, GError **error)
{
    const char *source = builder->bisector->repository.git_dir;
    builder->checkout = cg_phrase("%s/checkout-%08x-%u", builder->bisector->folder,
                                  (guint)cg_hash64(source), builder->number + 1);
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

static gboolean start_builder(builder_t *builder, cg_node_t *commit, GError **error)
{
    if (!builder->checkout && !prepare_checkout(builder, error))
        return FALSE;
    if (!check_out(builder->checkout, commit->hash, error)) {
        g_prefix_error(error, "cannot check out %.12s%s: ", commit->hash,
                       builder->bisector->repository.is_partial
                           ? " from a partial clone, so give --repo a whole one"
                           : "");
        return FALSE;
    }
    builder->commit = commit;
    builder->log = cg_phrase("%s/%.12s.log", builder->bisector->folder, commit->hash);
    g_auto(cg_descriptor_t) log =
        open(builder->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (log < 0)
        return cg_fail_to_write(builder->log, error);
    const char *const *on_node = CG_WORDS(
        "srun", "--nodes=1", "--ntasks=1", "--whole", "--overlap", "--cpu-bind=none", "--mpi=none",
        "--input=none", cg_phrase("--relative=%u", builder->number % job_nodes()));
    g_autofree const char **words = cg_words_concat(
        job_nodes() > 1 ? on_node : CG_WORDS(NULL),
        CG_WORDS("sh", "-c", script, "sh", builder->checkout, builder->bisector->command));
    builder->process = cg_process_start(
        &(cg_process_t){words, NULL, builder->lock, log, log, .is_detached = TRUE}, error);
    return builder->process != 0;
}

static char *end_of_log(const builder_t *builder)
{
    char *text = NULL;
    int status = 0;
    cg_process_run((cg_process_t){.words = CG_WORDS("tail", "-n", cg_phrase("%d", LOG_LINES), "--",
                                                    builder->log)},
                   &text, NULL, &status, NULL);
    return text ? g_strchomp(text) : g_strdup("");
}

/* Fails with CODE, PROBLEM, and the end of the last build's log. */
static gboolean fail_with_log(const builder_t *builder, cg_error_t code, const char *problem,
                              GError **error)
{
    g_autofree char *text = end_of_log(builder);
    return cg_fail(error, code, "%s. The log of %.12s is %s%s%s", problem, builder->commit->hash,
                   builder->log, *text ? ", and ends:\n" : ", and is empty", text);
}

/* Does not wait. ERROR is set for BUILD_LOST. */
static build_state_t poll_builder(builder_t *builder, GError **error)
{
    int status = 0;
    if (waitpid(builder->process, &status, WNOHANG) == 0)
        return BUILD_RUNNING;
    builder->process = 0;
    if (status == 0)
        return BUILD_DONE;
    g_autofree char *text = end_of_log(builder);
    gboolean is_full = strstr(text, "No space left on device") || strstr(text, "quota exceeded");
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_FAILED && !is_full)
        return BUILD_FAILED;
    if (WIFEXITED(status) && WEXITSTATUS(status) == COMMAND_KILLED)
        return BUILD_KILLED;
    gboolean is_killed = !WIFEXITED(status) || WEXITSTATUS(status) == COMMAND_STOPPED;
    fail_with_log(builder, is_killed ? CG_ERROR_STOPPED : CG_ERROR_ENVIRONMENT,
                  is_full     ? "the disk is full"
                  : is_killed ? "a build was stopped"
                              : "a build could not be started",
                  error);
    return BUILD_LOST;
}

/* Ends its build. The checkout and its build tree stay for the next run. */
static void clear_builder(builder_t *builder)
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

/* --- The loop --- */

struct loop {
    cg_bisector_t *bisector;
    GArray *builders;
    GPtrArray *open; /* searches */
    GTimer *timer;
    const builder_t *failed; /* last, or NULL */
    gboolean has_told_of_copies;
};

static const cg_question_t *question_of(const cg_search_t *search)
{
    return &((const cg_case_t *)search->oracle.question)->question;
}

/* Every open question is replayed. It is repeated where its result will narrow its range, so that
 * no build is needed again to confirm a commit. */
static gboolean ask(struct loop *loop, cg_node_t *node, const char *recipe,
                    const cg_toolchain_t *toolchain, GError **error)
{
    g_autoptr(GArray) askings = CG_ROWS(cg_asking_t);
    cg_asking_t *last = NULL;
    CG_EACH_POINTER (const cg_search_t, search, loop->open) {
        const cg_question_t *question = question_of(search);
        if (!last || last->question != question)
            last = CG_ADD_ROW(askings, cg_asking_t, question, .runs = 1);
        if (cg_search_gain(search, node) > 0)
            last->runs = cg_runs_to_confirm(question);
    }
    gboolean is_asked =
        cg_results_ask(&loop->bisector->results, node, recipe, toolchain, askings, error);
    cg_copies_release();
    cg_copies_trim(cg_store_copies_folder(loop->bisector->results.store), CG_ALL_SWEPT,
                   loop->bisector->copies_bytes_max);
    return is_asked;
}

static void update(struct loop *loop)
{
    g_clear_pointer(&loop->open, g_ptr_array_unref);
    loop->open = cg_bisector_update(loop->bisector);
}

static void keep_copy(struct loop *loop, const builder_t *builder, const cg_toolchain_t *toolchain)
{
    static const volatile int never = 0;
    const cg_bisector_t *bisector = loop->bisector;
    cg_copying_t copying = {cg_store_copies_folder(bisector->results.store), CG_COPY_OF_BISECTION,
                            cg_phrase_take(realpath(builder->checkout, NULL)),
                            bisector->copies_bytes_max, &never};
    g_autoptr(GError) problem = NULL;
    if (!cg_copy_save(&copying, toolchain, &problem) && !loop->has_told_of_copies)
        cg_note("no copy of this build is kept, so a later bug may need it again: %s",
                problem->message);
    loop->has_told_of_copies |= problem != NULL;
}

static gboolean take_build(struct loop *loop, const builder_t *builder, build_state_t state,
                           GError **error)
{
    cg_bisector_t *bisector = loop->bisector;
    cg_results_t *results = &bisector->results;
    const char *tools = cg_phrase("%s/%s", builder->checkout, bisector->tools);
    cg_toolchain_t toolchain;
    g_autoptr(GError) problem = NULL;
    gboolean is_built = state == BUILD_DONE && cg_toolchain_find(tools, NULL, &toolchain, &problem);
    if (cg_child_is_cancelled() && !is_built)
        return cg_fail(error, CG_ERROR_STOPPED, "stopped by a signal");
    if (problem && !results->has_built && !cg_toolchain_is_at(tools))
        return fail_with_log(builder, CG_ERROR_USAGE,
                             cg_phrase("--llvm %s: the build succeeded, but left no llc or bin/llc "
                                       "at %s",
                                       bisector->tools, tools),
                             error);
    bisector->builds++;
    cg_results_set_building(results, builder->commit, FALSE);
    if (!is_built) {
        cg_note("%.12s does not build: %s", builder->commit->hash,
                problem ? problem->message : cg_phrase("see %s", builder->log));
        loop->failed = builder;
        return cg_results_add_build(results, builder->commit, NULL, state != BUILD_KILLED, error);
    }
    g_unlink(builder->log);
    update(loop);
    keep_copy(loop, builder, &toolchain);
    return cg_results_add_build(results, builder->commit, &toolchain, TRUE, error) &&
           ask(loop, builder->commit, results->recipe, &toolchain, error);
}

static gboolean check_not_stopped(const struct loop *loop, GError **error)
{
    double limit = loop->bisector->seconds_max;
    if (cg_child_is_cancelled())
        return cg_fail(error, CG_ERROR_STOPPED, "stopped by a signal");
    return limit <= 0 || g_timer_elapsed(loop->timer, NULL) < limit ||
           cg_fail(error, CG_ERROR_STOPPED, "stopped at the time limit");
}

static gboolean await_build(struct loop *loop, GError **error)
{
    for (gulong pause = POLL_US; check_not_stopped(loop, error);
         pause = MIN(pause + pause / 8, POLL_US_MAX)) {
        CG_EACH (builder_t, builder, loop->builders) {
            build_state_t state = builder->process ? poll_builder(builder, error) : BUILD_RUNNING;
            if (state != BUILD_RUNNING)
                return state != BUILD_LOST && take_build(loop, builder, state, error);
        }
        g_usleep(pause);
    }
    return FALSE;
}

static guint count_busy(const struct loop *loop)
{
    guint busy = 0;
    CG_EACH (const builder_t, builder, loop->builders)
        busy += builder->process != 0;
    return busy;
}

static gboolean start_build(struct loop *loop, cg_node_t *node, GError **error)
{
    builder_t *builder = (builder_t *)loop->builders->data;
    while (builder->process)
        builder++;
    guint number = loop->bisector->builds + count_busy(loop) + 1;
    guint expected = loop->bisector->builds + cg_builds_expected(loop->open);
    cg_note("build %u, about %u more expected: %.12s %s", number, MAX(expected, number) - number,
            node->hash,
            cg_phrase_line(cg_repository_commit(&loop->bisector->repository, node->hash).subject));
    cg_results_set_building(&loop->bisector->results, node, TRUE);
    return start_builder(builder, node, error);
}

/* The ends of a range are the likeliest to build, so they tell whether the command is at fault. */
static cg_node_t *end_to_build(const cg_bisector_t *bisector)
{
    CG_EACH_POINTER (const cg_case_t, one, bisector->cases) {
        const cg_line_t *line = one->searches[one->searches[CG_FIRST_BAD].line == NULL].line;
        if (!line)
            continue;
        cg_node_t *new = cg_step(line, cg_last_step(line))->commit->built_as;
        cg_node_t *old = cg_step(line, 0)->commit->built_as;
        if (cg_results_may_build(&bisector->results, new))
            return new;
        return cg_results_may_build(&bisector->results, old) ? old : NULL;
    }
    return NULL;
}

static gboolean is_command_in_doubt(const struct loop *loop)
{
    const cg_results_t *results = &loop->bisector->results;
    return loop->failed && !results->has_built &&
           (loop->bisector->builds >= FAILURES_MAX || !loop->open->len);
}

static gboolean step(struct loop *loop, GError **error)
{
    cg_bisector_t *bisector = loop->bisector;
    if (is_command_in_doubt(loop)) {
        cg_node_t *end = end_to_build(bisector);
        if (count_busy(loop))
            return await_build(loop, error);
        return end ? start_build(loop, end, error)
                   : fail_with_log(loop->failed, CG_ERROR_USAGE,
                                   cg_phrase("--build: the command failed on each of the %s that "
                                             "it was given",
                                             cg_phrase_count(bisector->builds, "commit")),
                                   error);
    }
    cg_node_t *node = cg_next_commit(loop->open);
    CG_EACH_POINTER (const cg_search_t, search, loop->open) {
        const char *recipe = node && search->wanted == node
                                 ? cg_recipe_at_hand(&bisector->results, question_of(search), node)
                                 : NULL;
        cg_toolchain_t toolchain;
        if (recipe)
            return !cg_results_open_build(&bisector->results, node, recipe, &toolchain) ||
                   ask(loop, node, recipe, &toolchain, error);
    }
    return node && count_busy(loop) < loop->builders->len ? start_build(loop, node, error)
                                                          : await_build(loop, error);
}

gboolean cg_bisector_run(cg_bisector_t *bisector, GError **error)
{
    g_autoptr(GArray) builders = CG_ROWS(builder_t);
    g_array_set_clear_func(builders, (GDestroyNotify)clear_builder);
    for (guint i = 0; i < (bisector->builders ? bisector->builders : job_nodes()); i++)
        CG_ADD_ROW(builders, builder_t, bisector, .number = i);
    g_autoptr(GTimer) timer = g_timer_new();
    struct loop loop = {bisector, builders, .timer = timer};
    gboolean is_fine = TRUE;
    for (update(&loop); is_fine && (loop.open->len || is_command_in_doubt(&loop)); update(&loop))
        is_fine = check_not_stopped(&loop, error) && step(&loop, error);
    g_ptr_array_unref(loop.open);
    return is_fine;
}
