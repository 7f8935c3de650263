/* loop.c - builds the commits that the searches want, and has each build answer all of them. */
#include <glib/gstdio.h>

#include "corpus-tools/bisect/bisection.h"
#include "proto/base/text.h"

enum {
    POLL_US = 2000,
    POLL_US_MAX = 200000,
    FAILURES_MAX = 5 /* of a command that has never worked */
};

struct loop {
    cg_bisector_t *bisector;
    GArray *builders;
    GPtrArray *open; /* searches */
    GTimer *timer;
    const cg_builder_t *failed; /* last, or NULL */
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

static void keep_copy(struct loop *loop, const cg_builder_t *builder,
                      const cg_toolchain_t *toolchain)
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

static gboolean take_build(struct loop *loop, const cg_builder_t *builder, cg_build_state_t state,
                           GError **error)
{
    cg_bisector_t *bisector = loop->bisector;
    cg_results_t *results = &bisector->results;
    const char *tools = cg_phrase("%s/%s", builder->checkout, bisector->tools);
    cg_toolchain_t toolchain;
    g_autoptr(GError) problem = NULL;
    gboolean is_built =
        state == CG_BUILD_DONE && cg_toolchain_find(tools, NULL, &toolchain, &problem);
    if (cg_child_is_cancelled() && !is_built)
        return cg_fail(error, CG_ERROR_STOPPED, "stopped by a signal");
    if (problem && !results->has_built && !cg_toolchain_is_at(tools))
        return cg_builder_fail(
            builder, CG_ERROR_USAGE,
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
        return cg_results_add_build(results, builder->commit, NULL, state != CG_BUILD_KILLED,
                                    error);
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
        CG_EACH (cg_builder_t, builder, loop->builders) {
            cg_build_state_t state =
                builder->process ? cg_builder_poll(builder, error) : CG_BUILD_RUNNING;
            if (state != CG_BUILD_RUNNING)
                return state != CG_BUILD_LOST && take_build(loop, builder, state, error);
        }
        g_usleep(pause);
    }
    return FALSE;
}

static guint count_busy(const struct loop *loop)
{
    guint busy = 0;
    CG_EACH (const cg_builder_t, builder, loop->builders)
        busy += builder->process != 0;
    return busy;
}

static gboolean start_build(struct loop *loop, cg_node_t *node, GError **error)
{
    cg_builder_t *builder = (cg_builder_t *)loop->builders->data;
    while (builder->process)
        builder++;
    guint number = loop->bisector->builds + count_busy(loop) + 1;
    guint expected = loop->bisector->builds + cg_builds_expected(loop->open);
    cg_note("build %u, about %u more expected: %.12s %s", number, MAX(expected, number) - number,
            node->hash,
            cg_phrase_line(cg_repository_commit(&loop->bisector->repository, node->hash).subject));
    cg_results_set_building(&loop->bisector->results, node, TRUE);
    return cg_builder_start(builder, node, error);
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
                   : cg_builder_fail(loop->failed, CG_ERROR_USAGE,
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
    g_autoptr(GArray) builders = CG_ROWS(cg_builder_t);
    g_array_set_clear_func(builders, (GDestroyNotify)cg_builder_clear);
    for (guint i = 0; i < bisector->builders; i++)
        CG_ADD_ROW(builders, cg_builder_t, &bisector->repository, bisector->command,
                   bisector->folder, .number = i);
    g_autoptr(GTimer) timer = g_timer_new();
    struct loop loop = {bisector, builders, .timer = timer};
    gboolean is_fine = TRUE;
    for (update(&loop); is_fine && (loop.open->len || is_command_in_doubt(&loop)); update(&loop))
        is_fine = check_not_stopped(&loop, error) && step(&loop, error);
    g_ptr_array_unref(loop.open);
    return is_fine;
}
