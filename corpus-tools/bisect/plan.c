/* plan.c - from bugs to searches, and from searches to stored answers. */
#include <string.h>

#include "corpus-tools/bisect/bisection.h"
#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/text.h"

static void free_case(gpointer data)
{
    cg_case_t *one = data;
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++)
        cg_record_unref(one->answers[goal]);
    cg_question_clear(&one->question);
    g_free(one);
}

void cg_bisector_clear(cg_bisector_t *bisector)
{
    g_clear_pointer(&bisector->cases, g_ptr_array_unref);
    cg_results_clear(&bisector->results);
    g_clear_pointer(&bisector->graph, cg_graph_free);
    g_clear_pointer(&bisector->repository.answers, g_hash_table_unref);
}

/* --- Ranges --- */

/* As in git, a range from a release's branch begins where that was made. */
static gboolean read_range(const cg_bisector_t *bisector, const char **old, const char **new,
                           GError **error)
{
    const cg_repository_t *repository = &bisector->repository;
    g_auto(GStrv) names = g_strsplit(bisector->range, "..", -1);
    if (g_strv_length(names) != 2 || !*names[0] || *names[1] == '.')
        return cg_fail(error, CG_ERROR_USAGE, "--range: '%s' is not OLD..NEW", bisector->range);
    const char *start = cg_repository_resolve(repository, names[0]);
    *new = cg_repository_resolve(repository, *names[1] ? names[1] : "HEAD");
    if (!start || !*new)
        return cg_fail(error, CG_ERROR_USAGE, "--range: %s has no commit '%s'", repository->name,
                       names[start != NULL]);
    *old = cg_repository_merge_base(repository, CG_WORDS(start, *new));
    if (!*old || *old == *new)
        return cg_fail(error, CG_ERROR_USAGE, "--range: %s %s", bisector->range,
                       !*old           ? "has two commits with no common ancestor"
                       : start == *new ? "is empty"
                                       : "is empty; the older commit comes first");
    if (*old != start)
        cg_note("%s is on another branch, so the range begins where that forked, at %.12s",
                names[0], *old);
    return TRUE;
}

/* Months lie between a release and trunk, so its tag is used only for a bug that is named. */
static const char *commit_of_build(const cg_bisector_t *bisector, const cg_toolchain_t *toolchain,
                                   const char **remark)
{
    const char *revision = cg_catalog_revision(bisector->results.catalog, toolchain->build);
    const char *name = *revision             ? revision
                       : bisector->are_named ? cg_phrase("llvmorg-%s", toolchain->version)
                                             : NULL;
    const char *hash = name ? cg_repository_resolve(&bisector->repository, name) : NULL;
    if (!hash)
        *remark =
            *revision
                ? cg_phrase("%s has no commit %.12s", bisector->repository.name, revision)
                : cg_phrase("LLVM %s reports no revision, so give --range", toolchain->version);
    return hash;
}

/* Sets *OLD and *NEW to the two builds in a row between which it last came or went. FALSE if it
 * never has. */
static gboolean find_turn(const cg_question_t *question, cg_goal_t goal, const cg_toolchain_t **old,
                          const cg_toolchain_t **new)
{
    const cg_toolchain_t *previous = NULL;
    gboolean did_fail = FALSE;
    *old = *new = NULL;
    CG_EACH (const cg_toolchain_t, toolchain, question->catalog->toolchains) {
        cg_presence_state_t state =
            cg_member_presence(question->catalog, question->member, toolchain->build);
        gboolean fails = state == CG_PRESENCE_FAILS;
        if (!fails && state != CG_PRESENCE_PASSES)
            continue;
        /* Once it has come back, its fix is of no use. */
        if (previous && fails != did_fail && (fails || goal == CG_FIXING)) {
            *old = fails == (goal == CG_FIRST_BAD) ? previous : NULL;
            *new = toolchain;
        }
        previous = toolchain;
        did_fail = fails;
    }
    return *old != NULL;
}

static void take_range_of_builds(const cg_bisector_t *bisector, cg_case_t *one, cg_goal_t goal)
{
    const cg_question_t *question = &one->question;
    const cg_bug_t *bug = question->evidence->bug;
    const cg_toolchain_t *before = NULL;
    const cg_toolchain_t *after = NULL;
    /* That another release lacks a bug of one's own patch is no fix. */
    gboolean is_fixed = bug->passes_from || bug->status == CG_STATUS_FIXED;
    if ((goal == CG_FIXING && !is_fixed) || !find_turn(question, goal, &before, &after) ||
        (!bisector->is_forced &&
         *cg_bisected_hash(cg_member_bisection(question->catalog, question->member, goal))))
        return;
    const char *old = commit_of_build(bisector, before, &one->remarks[goal]);
    const char *new = old ? commit_of_build(bisector, after, &one->remarks[goal]) : NULL;
    const char *base =
        new ? cg_repository_merge_base(&bisector->repository, CG_WORDS(old, new)) : NULL;
    if (base && base != new) {
        one->old[goal] = base;
        one->new[goal] = new;
    } else if (new) {
        one->remarks[goal] =
            cg_phrase("no commit leads from its older build, %.12s, to its newer, %.12s", old, new);
    }
}

static gboolean add_cases(cg_bisector_t *bisector, const GPtrArray *bugs, GError **error)
{
    const char *old = NULL;
    const char *new = NULL;
    if (bisector->range && !read_range(bisector, &old, &new, error))
        return FALSE;
    const cg_catalog_t *catalog = bisector->results.catalog;
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        g_autoptr(GPtrArray) members = cg_bug_members(catalog, bug);
        for (guint i = 0; i < members->len && bug->confirmation < CG_FLAKY; i++) {
            cg_case_t *one = g_new0(cg_case_t, 1);
            g_ptr_array_add(bisector->cases, one);
            one->results = &bisector->results;
            one->question = cg_question_about(catalog, members->pdata[i]);
            for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
                one->old[goal] = old;
                one->new[goal] = new;
                if (!bisector->range)
                    take_range_of_builds(bisector, one, goal);
            }
        }
    }
    return TRUE;
}

/* --- Searches --- */

static cg_at_commit_t result_at(gpointer data, cg_node_t *node)
{
    const cg_case_t *one = data;
    return cg_result_at(one->results, &one->question, node);
}

static gboolean needs_confirming(gpointer data, cg_node_t *node)
{
    const cg_case_t *one = data;
    return cg_result_needs_confirming(one->results, &one->question, node);
}

/* One graph holds every case's range. It stays NULL if there is none. */
static gboolean read_graph(cg_bisector_t *bisector, GError **error)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    g_autoptr(GPtrArray) tips = g_ptr_array_new();
    CG_EACH_POINTER (const cg_case_t, one, bisector->cases) {
        for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
            cg_add_to_set(starts, one->old[goal] ? one->old[goal] : "");
            cg_add_to_set(tips, one->new[goal] ? one->new[goal] : "");
        }
    }
    if (!tips->len)
        return TRUE;
    g_ptr_array_add(starts, NULL);
    g_ptr_array_add(tips, NULL);
    const char *base =
        cg_repository_merge_base(&bisector->repository, (const char *const *)starts->pdata);
    if (!base)
        return cg_fail(error, CG_ERROR_USAGE,
                       "the bugs' builds have no common ancestor; name some bugs, or give --range");
    bisector->graph = cg_repository_graph(&bisector->repository, base,
                                          (const char *const *)tips->pdata, bisector->paths, error);
    return bisector->graph != NULL;
}

static gboolean begin_search(const cg_bisector_t *bisector, cg_case_t *one, cg_goal_t goal,
                             GError **error)
{
    cg_graph_t *graph = bisector->graph;
    cg_node_t *old = one->old[goal] ? cg_graph_find(graph, one->old[goal]) : NULL;
    cg_line_t *line = old ? cg_graph_line(graph, old, cg_graph_find(graph, one->new[goal])) : NULL;
    if (!line)
        return TRUE;
    if (!cg_last_step(line)) {
        one->remarks[goal] = cg_phrase(
            "no commit in %.12s..%.12s changes what the tools are built from (see --path)",
            one->old[goal], one->new[goal]);
        return TRUE;
    }
    one->searches[goal] = (cg_search_t){{result_at, needs_confirming, one}, line, .goal = goal};
    return cg_question_load(&one->question, bisector->results.store, error);
}

gboolean cg_bisector_plan(cg_bisector_t *bisector, const GPtrArray *bugs, GError **error)
{
    bisector->cases = g_ptr_array_new_with_free_func(free_case);
    if (bisector->command)
        bisector->results.recipe =
            cg_phrase("%016" G_GINT64_MODIFIER "x",
                      cg_hash64(cg_phrase("%s\n%s", bisector->command, bisector->tools)));
    if (!add_cases(bisector, bugs, error) || !read_graph(bisector, error))
        return FALSE;
    cg_graph_t *graph = bisector->graph;
    if (!graph)
        return TRUE;
    if (!cg_results_load(&bisector->results, graph, bisector->is_forced, error))
        return FALSE;
    for (const char *const *folder = bisector->given_folders; *folder; folder++)
        cg_results_add_builds(&bisector->results, graph, *folder);
    CG_EACH_POINTER (cg_case_t, one, bisector->cases) {
        for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
            if (!begin_search(bisector, one, goal, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* A build that showed it may be one of the line's, although it does not say which. */
static gboolean may_lie_inside(const cg_case_t *one, const cg_line_t *line)
{
    const char *first = cg_result_version(cg_step(line, 0)->commit->built_as);
    const char *last = cg_result_version(cg_step(line, cg_last_step(line))->commit->built_as);
    CG_EACH_POINTER (const cg_evidence_t, evidence, one->question.member) {
        const cg_config_t *config = &evidence->finding->config;
        if (!*cg_catalog_revision(one->question.catalog, config->build) &&
            cg_version_compare(config->llvm, first) >= 0 &&
            (!*last || cg_version_compare(config->llvm, last) <= 0))
            return TRUE;
    }
    return FALSE;
}

static const cg_node_t *flaky_at(const cg_case_t *one)
{
    return g_hash_table_lookup(one->results->flaky, one->question.key);
}

GPtrArray *cg_bisector_update(cg_bisector_t *bisector)
{
    GPtrArray *open = g_ptr_array_new();
    CG_EACH_POINTER (cg_case_t, one, bisector->cases) {
        for (cg_search_t *search = one->searches; search < one->searches + CG_GOALS; search++) {
            if (!search->line || flaky_at(one))
                continue;
            search->may_lie_inside = may_lie_inside(one, search->line);
            cg_search_update(search);
            if (search->state == CG_SEARCH_OPEN)
                g_ptr_array_add(open, search);
        }
    }
    return open;
}

/* --- Answers --- */

static const char *explain(const cg_case_t *one, const cg_search_t *search, const char *bound)
{
    const char *obstacle =
        search->obstacle
            ? cg_phrase("%.12s %s", search->obstacle->hash,
                        cg_result_obstacle(one->results, &one->question, search->obstacle))
            : NULL;
    if (search->state == CG_SEARCH_OPEN)
        return "the bisection has not finished";
    if (search->state == CG_SEARCH_FAILS_AT_BOUND)
        return cg_phrase("it %s fails at %.12s", search->goal == CG_FIXING ? "still" : "already",
                         bound);
    if (search->state == CG_SEARCH_NEVER_FAILS)
        return obstacle ? cg_phrase("no commit that was tried shows it, and %s", obstacle)
                        : "no commit that was tried shows it";
    if (search->after && search->until)
        return cg_phrase("%s, and no other commit there can tell", obstacle);
    return cg_phrase("no %s commit is known to pass, and %s",
                     search->goal == CG_FIXING ? "later" : "earlier", obstacle);
}

static cg_bisection_t *answer_of(const cg_bisector_t *bisector, const cg_case_t *one,
                                 cg_goal_t goal)
{
    const cg_search_t *search = &one->searches[goal];
    cg_bisection_t *answer = cg_record_new(&cg_bisection_record);
    answer->goal = goal;
    CG_EACH_POINTER (const cg_evidence_t, evidence, one->question.member) {
        if (evidence == one->question.evidence || evidence == one->question.member->pdata[0])
            g_ptr_array_add(answer->keys, (gpointer)g_intern_string(evidence->key));
    }
    const GArray *toolchains = one->question.catalog->toolchains;
    answer->build = g_array_index(toolchains, cg_toolchain_t, toolchains->len - 1).build;
    answer->time = g_get_real_time();
    answer->bound = goal == CG_FIXING ? one->new[goal] : one->old[goal];
    if (flaky_at(one)) {
        answer->why =
            cg_phrase("it is flaky: at %.12s it fails only now and then", flaky_at(one)->hash);
    } else if (search->state == CG_SEARCH_FOUND) {
        answer->commit = cg_repository_commit(&bisector->repository, search->until->hash);
    } else {
        answer->why = explain(one, search, answer->bound);
        answer->fails_at_bound = search->state == CG_SEARCH_FAILS_AT_BOUND;
        if (search->after && search->until) {
            answer->after = g_intern_string(search->after->hash);
            answer->until = g_intern_string(search->until->hash);
            answer->commits = search->commits;
        }
    }
    return answer;
}

/* A range that does not hold a known commit cannot refute it. */
static gboolean overrules(const cg_bisector_t *bisector, const cg_case_t *one, cg_goal_t goal,
                          const cg_bisection_t *stored)
{
    const cg_search_t *search = &one->searches[goal];
    if (!search->line)
        return FALSE;
    if (flaky_at(one) || search->state == CG_SEARCH_FOUND || !*cg_bisected_hash(stored))
        return TRUE;
    return search->state == CG_SEARCH_FAILS_AT_BOUND &&
           g_hash_table_contains(search->line->arrival,
                                 cg_graph_find(bisector->graph, stored->commit.hash));
}

gboolean cg_case_lacks_build(const cg_case_t *one, cg_goal_t goal)
{
    const cg_search_t *search = &one->searches[goal];
    return search->obstacle && search->state != CG_SEARCH_OPEN && one->results->recipe &&
           !flaky_at(one) &&
           cg_result_at(one->results, &one->question, search->obstacle) == CG_AT_UNBUILDABLE;
}

/* What only says that the range was the wrong one is not worth showing with the bug. */
static gboolean is_worth_keeping(const cg_case_t *one, cg_goal_t goal, const cg_bisection_t *stored)
{
    const cg_search_t *search = &one->searches[goal];
    const cg_bisection_t *answer = one->answers[goal];
    if (!answer || !search->line)
        return FALSE;
    if (flaky_at(one))
        return goal == CG_FIRST_BAD || stored;
    return *answer->commit.hash || *answer->until || answer->fails_at_bound ||
           (goal == CG_FIRST_BAD && search->state == CG_SEARCH_NARROWED);
}

gboolean cg_bisector_conclude(const cg_bisector_t *bisector, GError **error)
{
    CG_EACH_POINTER (cg_case_t, one, bisector->cases) {
        for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
            const cg_bisection_t *stored =
                cg_member_bisection(one->question.catalog, one->question.member, goal);
            const cg_bisection_t *answer = one->answers[goal] =
                overrules(bisector, one, goal, stored) ? answer_of(bisector, one, goal)
                                                       : cg_record_ref(stored);
            if (is_worth_keeping(one, goal, stored) &&
                !cg_store_put(
                    bisector->results.store, CG_TABLE_BISECTIONS,
                    cg_phrase("%s %s", cg_goal_names[goal], (char *)answer->keys->pdata[0]), answer,
                    error))
                return FALSE;
        }
    }
    return TRUE;
}
