/* search_test.c - bisects many faults at once in random histories, with no git and no LLVM. */
#include "corpus-tools/bisect/search.h"
#include "proto/base/text.h"

enum {
    FAULTS = 20,
    SEEDS = 40
};

typedef struct {
    guint32 faults; /* a bit for each that it has */
    gboolean is_broken, is_built;
} commit_t;

typedef struct {
    guint commits, faulty_commits;
    gboolean is_hard; /* some commits do not build or change nothing, and some faults are fixed */
    GRand *random;
    cg_graph_t *graph;
    GPtrArray *data;
    guint planted_at[FAULTS];
    cg_node_t *answers[FAULTS][CG_GOALS];
    cg_node_t *root, *tip;
    guint broken_left;
} history_t;

static commit_t *commit_of(const cg_node_t *node)
{
    return node->data;
}

static cg_node_t *add(history_t *history, const char *const *parents, guint32 faults,
                      gboolean changes_tools)
{
    g_autofree char *hash = g_strdup_printf("%07u", history->data->len);
    cg_node_t *node = cg_graph_add(history->graph, hash, parents, changes_tools);
    node->data = g_new0(commit_t, 1);
    commit_of(node)->faults = faults;
    g_ptr_array_add(history->data, node->data);
    return node;
}

static gboolean percent(history_t *history, int share)
{
    return g_rand_int_range(history->random, 0, 100) < share;
}

static cg_node_t *add_change(history_t *history, cg_node_t *parent)
{
    guint32 planted = 0;
    for (guint fault = 0; fault < FAULTS; fault++) {
        if (history->planted_at[fault % history->faulty_commits] <= history->data->len &&
            !history->answers[fault][CG_FIRST_BAD])
            planted |= 1U << fault;
    }
    gboolean is_idle = history->is_hard && !planted && percent(history, 20);
    cg_node_t *node =
        add(history, CG_WORDS(parent->hash), commit_of(parent)->faults | planted, !is_idle);
    if (history->is_hard && !history->broken_left && percent(history, 1))
        history->broken_left = (guint)g_rand_int_range(history->random, 1, 30);
    commit_of(node)->is_broken = history->broken_left && history->broken_left--;
    for (guint fault = 0; fault < FAULTS; fault++)
        history->answers[fault][CG_FIRST_BAD] =
            planted & 1U << fault ? node : history->answers[fault][CG_FIRST_BAD];
    return node;
}

/* Branches nest, and their trunk goes on meanwhile. */
// NOLINTNEXTLINE(misc-no-recursion): two deep
static cg_node_t *grow(history_t *history, cg_node_t *tip, guint count, guint depth)
{
    for (guint end = history->data->len + count; history->data->len < end;) {
        if (depth == 2 || !percent(history, depth ? 10 : 3)) {
            tip = add_change(history, tip);
            continue;
        }
        cg_node_t *side =
            grow(history, tip, (guint)g_rand_int_range(history->random, 1, 12), depth + 1);
        tip = grow(history, tip, (guint)g_rand_int_range(history->random, 0, 4), 2);
        tip = add(history, CG_WORDS(tip->hash, side->hash),
                  commit_of(tip)->faults | commit_of(side)->faults, TRUE);
    }
    return tip;
}

/* Returns a commit that has every fault, as a sweep's would. */
static cg_node_t *make_history(history_t *history, guint32 seed)
{
    history->random = g_rand_new_with_seed(seed);
    history->graph = cg_graph_new();
    history->data = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < history->faulty_commits; i++)
        history->planted_at[i] = (guint)g_rand_int_range(history->random, 1, (int)history->commits);
    history->root = add(history, CG_WORDS(NULL), 0, TRUE);
    cg_node_t *swept = add_change(history, grow(history, history->root, history->commits - 2, 0));
    history->tip = swept;
    for (guint fault = 0; history->is_hard && fault < FAULTS; fault += 3) {
        history->tip = history->answers[fault][CG_FIXING] =
            add(history, CG_WORDS(history->tip->hash),
                commit_of(history->tip)->faults & ~(1U << fault), TRUE);
        history->tip = grow(history, history->tip, 20, 0);
    }
    commit_of(swept->built_as)->is_broken = commit_of(history->tip->built_as)->is_broken = FALSE;
    return swept->built_as;
}

static cg_at_commit_t result_at(gpointer fault, cg_node_t *node)
{
    const commit_t *commit = commit_of(node);
    if (!commit->is_built)
        return CG_AT_UNTRIED;
    if (commit->is_broken)
        return CG_AT_UNBUILDABLE;
    return commit->faults & 1U << GPOINTER_TO_UINT(fault) ? CG_AT_FAILS : CG_AT_PASSES;
}

static gboolean needs_confirming(G_GNUC_UNUSED gpointer fault, cg_node_t *node)
{
    return !commit_of(node)->is_built;
}

static void check_answer(history_t *history, const cg_search_t *search, cg_node_t *truth)
{
    if (!truth) {
        g_assert_cmpint(search->state, ==, CG_SEARCH_FAILS_AT_BOUND);
    } else if (search->state == CG_SEARCH_FOUND || !history->is_hard) {
        g_assert_cmpint(search->state, ==, CG_SEARCH_FOUND);
        g_assert_cmpstr(search->until->hash, ==, truth->hash);
    } else {
        g_assert_cmpint(search->state, ==, CG_SEARCH_NARROWED);
        g_assert_true(commit_of(search->obstacle)->is_broken);
        g_assert_nonnull(cg_graph_line(history->graph, truth, search->until));
        g_assert_null(cg_graph_line(history->graph, truth, search->after));
    }
}

/* Returns how many builds it took. */
static guint bisect(history_t history, guint32 seed)
{
    commit_of(make_history(&history, seed))->is_built = history.is_hard;
    const cg_line_t *line = cg_graph_line(history.graph, history.root, history.tip);
    cg_search_t searches[FAULTS * CG_GOALS];
    for (guint i = 0; i < G_N_ELEMENTS(searches); i++)
        searches[i] = (cg_search_t){{result_at, needs_confirming, GUINT_TO_POINTER(i / CG_GOALS)},
                                    line,
                                    .goal = i % CG_GOALS};
    guint builds = 0;
    for (;; builds++) {
        g_autoptr(GPtrArray) open = g_ptr_array_new();
        for (cg_search_t *search = searches; search < searches + G_N_ELEMENTS(searches); search++) {
            if (search->state == CG_SEARCH_OPEN)
                cg_search_update(search);
            if (search->state == CG_SEARCH_OPEN)
                g_ptr_array_add(open, search);
        }
        if (!open->len)
            break;
        cg_node_t *next = cg_next_commit(open);
        g_assert_true(next == next->built_as && !commit_of(next)->is_built);
        commit_of(next)->is_built = TRUE;
    }
    for (guint i = 0; i < G_N_ELEMENTS(searches); i++)
        check_answer(&history, &searches[i], history.answers[i / CG_GOALS][i % CG_GOALS]);
    g_rand_free(history.random);
    cg_graph_free(history.graph);
    g_ptr_array_unref(history.data);
    return builds;
}

static guint most_builds(history_t history)
{
    guint most = 0;
    guint sum = 0;
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        guint builds = bisect(history, seed);
        most = MAX(most, builds);
        sum += builds;
    }
    g_test_message("%u builds on average, and %u at most", sum / SEEDS, most);
    return most;
}

static void test_twenty_commits(void)
{
    g_assert_cmpuint(most_builds((history_t){2000, .faulty_commits = 20}), <=, 160);
}

static void test_three_commits(void)
{
    g_assert_cmpuint(most_builds((history_t){2000, .faulty_commits = 3}), <=, 35);
}

static void test_hard_histories(void)
{
    g_assert_cmpuint(most_builds((history_t){600, 12, .is_hard = TRUE}), <=, 300);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/search/twenty-commits", test_twenty_commits);
    g_test_add_func("/search/three-commits", test_three_commits);
    g_test_add_func("/search/hard-histories", test_hard_histories);
    return g_test_run();
}
