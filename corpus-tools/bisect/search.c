#include "corpus-tools/bisect/search.h"

#include <math.h>

enum {
    /* Commits between two with one obstacle probably have it too. They are sampled until no gap is
     * wider than this share of the range. */
    SAMPLES = 16,
    INNER_GAP_DISCOUNT = 4
};

/* Commits that tell nearly as much are taken in the order of the searches. That finishes the first
 * bugs first, and makes each build close to the last. */
static const double equal_bits = 0.3;
static const double hunch_bits = 0.1;

typedef struct {
    cg_search_t *search;
    const cg_line_t *line;
    cg_at_commit_t *results; /* by step */
    int last;
} view_t;

static void clear_view(view_t *view)
{
    g_free(view->results);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(view_t, clear_view)

static cg_node_t *built_at(const cg_line_t *line, int step)
{
    return cg_step(line, step)->commit->built_as;
}

static view_t view_of(cg_search_t *search, const cg_line_t *line)
{
    view_t view = {search, line, g_new0(cg_at_commit_t, line->steps->len), cg_last_step(line)};
    for (int step = 0; step <= view.last; step++)
        view.results[step] = search->oracle.result(search->oracle.question, built_at(line, step));
    return view;
}

/* The first step from FROM toward TO, both included, with RESULT; else the one beyond TO. */
static int find(const view_t *view, int from, int to, int direction, cg_at_commit_t result)
{
    while (from != to + direction && view->results[from] != result)
        from += direction;
    return from;
}

static gboolean is_untried(const view_t *view, int step)
{
    return view->results[step] >= CG_AT_UNTRIED;
}

static gboolean cannot_tell(const view_t *view, int step)
{
    return step >= 0 && step <= view->last && view->results[step] != CG_AT_PASSES &&
           view->results[step] != CG_AT_FAILS && view->results[step] <= CG_AT_UNBUILDABLE;
}

/* A step beyond either end counts as that end. */
static double reach_at(const cg_line_t *line, int step)
{
    return cg_step(line, CLAMP(step, 0, cg_last_step(line)))->reach;
}

/* Keeps the search open, and returns TRUE. */
static gboolean want(const view_t *view, int step, double worth)
{
    view->search->state = CG_SEARCH_OPEN;
    if (view->results[step] != CG_AT_BEING_BUILT)
        view->search->wanted = built_at(view->line, step);
    view->search->worth = worth;
    return TRUE;
}

/* The step between LOW and HIGH with RESULT that is nearest to their middle, or -1. */
static int nearest_to_middle(const view_t *view, int low, int high, cg_at_commit_t result)
{
    double middle = (reach_at(view->line, low) + reach_at(view->line, high)) / 2;
    int best = -1;
    for (int step = low + 1; step < high; step++) {
        if (view->results[step] == result &&
            (best < 0 ||
             fabs(reach_at(view->line, step) - middle) < fabs(reach_at(view->line, best) - middle)))
            best = step;
    }
    return best;
}

static double bits_of_split(const cg_line_t *line, int low, int step, int high)
{
    double whole = reach_at(line, high) - reach_at(line, low);
    double share = whole > 0 ? (reach_at(line, step) - reach_at(line, low)) / whole : 0;
    return share > 0 && share < 1 ? -share * log2(share) - (1 - share) * log2(1 - share)
                                  : hunch_bits;
}

typedef enum {
    EDGES_ONLY,  /* next to a commit that can tell */
    AND_SAMPLES, /* also some between those that cannot */
    SAMPLES_ONLY,
} probing_t;

/* Wants a step between LOW and HIGH, which may lie beyond the ends. FALSE if none is left. */
static gboolean probe(const view_t *view, int low, int high, probing_t probing)
{
    struct cg_stretch_to_split best = {view->line, low, high};
    int step =
        probing == SAMPLES_ONLY ? -1 : nearest_to_middle(view, low, high, CG_AT_UNTRIED_BUT_BUILT);
    gboolean is_built = step >= 0;
    double best_size = 0;
    for (int start = low, end = low + 1; !is_built && end <= high; end++) {
        if (end < high && is_untried(view, end))
            continue;
        gboolean is_inner =
            probing == SAMPLES_ONLY || (cannot_tell(view, start) && cannot_tell(view, end) &&
                                        view->results[start] == view->results[end]);
        gboolean is_wide = probing != EDGES_ONLY && (end - start - 1) * SAMPLES >= high - low - 1;
        double size = (reach_at(view->line, end) - reach_at(view->line, start) + 1) /
                      (is_inner ? INNER_GAP_DISCOUNT : 1);
        if (end > start + 1 && (!is_inner || is_wide) && size > best_size) {
            best = (struct cg_stretch_to_split){view->line, start, end};
            best_size = size;
        }
        start = end;
    }
    if (best_size > 0)
        step = nearest_to_middle(view, best.low, best.high, CG_AT_UNTRIED_BUT_BUILT);
    if (best_size > 0 && step < 0)
        step = nearest_to_middle(view, best.low, best.high, CG_AT_UNTRIED);
    if (step >= 0) {
        view->search->split = best;
        return want(view, step,
                    probing == SAMPLES_ONLY ? hunch_bits
                                            : bits_of_split(view->line, best.low, step, best.high));
    }
    step = find(view, low + 1, high - 1, 1, CG_AT_BEING_BUILT);
    return step < high && want(view, step, 0);
}

/* Wants END, or first a build near it that exists already. FALSE if END has been tried. */
static gboolean try_end(const view_t *view, int end)
{
    if (view->results[end] < CG_AT_BEING_BUILT)
        return FALSE;
    int inward = end ? -1 : 1;
    int step = end;
    while (step != view->last - end && view->results[step] == CG_AT_UNTRIED)
        step += inward;
    return want(view, view->results[step] == CG_AT_UNTRIED_BUT_BUILT ? step : end, 1);
}

/* If END does not build, wants the commits toward it from the nearest that does. */
static gboolean approach_end(const view_t *view, int end)
{
    int inward = end ? -1 : 1;
    int step = end;
    while (step >= 0 && step <= view->last && view->results[step] >= CG_AT_UNBUILDABLE)
        step += inward;
    gboolean has_built = step >= 0 && step <= view->last;
    return step != end &&
           probe(view, MIN(step, end), MAX(step, end), has_built ? EDGES_ONLY : AND_SAMPLES);
}

static void set_range(const view_t *view, int low, int high)
{
    cg_search_t *search = view->search;
    search->after = low >= 0 ? cg_step(view->line, low)->commit : NULL;
    search->until = high <= view->last ? cg_step(view->line, high)->commit : NULL;
    search->commits = (guint)(reach_at(view->line, high) - reach_at(view->line, low));
    search->obstacle = NULL;
    for (int step = low + 1; step < high && !search->obstacle; step++)
        search->obstacle = cannot_tell(view, step) ? built_at(view->line, step) : NULL;
}

static void seek_failure(const view_t *view)
{
    set_range(view, -1, view->last + 1);
    view->search->state = CG_SEARCH_NEVER_FAILS;
    gboolean is_busy = view->results[view->last] == CG_AT_BEING_BUILT;
    if (try_end(view, is_busy && is_untried(view, 0) ? 0 : view->last) || try_end(view, 0) ||
        approach_end(view, view->last) || approach_end(view, 0))
        return;
    if (view->search->may_lie_inside && find(view, 0, view->last, 1, CG_AT_PASSES) <= view->last)
        probe(view, 0, view->last, SAMPLES_ONLY);
}

static gboolean confirm(const view_t *view, int step)
{
    const cg_oracle_t *oracle = &view->search->oracle;
    return oracle->needs_confirming(oracle->question, built_at(view->line, step)) &&
           want(view, step, 1);
}

/* A commit that was reverted is to blame only if the revert changed nothing. */
static void check_reverts(const view_t *view, int high, int limit)
{
    if (view->search->state != CG_SEARCH_FOUND)
        return;
    CG_EACH_POINTER (const cg_node_t, revert, view->search->until->reverted_by) {
        int step = GPOINTER_TO_INT(g_hash_table_lookup(view->line->arrival, revert));
        if (step > high && step <= limit && view->results[step] >= CG_AT_BEING_BUILT)
            want(view, step, 1);
    }
}

/* The result before the goal's commit, and from it on. */
static const cg_at_commit_t before[CG_GOALS] = {CG_AT_PASSES, CG_AT_FAILS};
static const cg_at_commit_t from_then[CG_GOALS] = {CG_AT_FAILS, CG_AT_PASSES};

/* Narrows a range. One merge is narrowed again along its branch, where the fork is taken to be as
 * the commit before the merge until that matters. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as merges nest
static void narrow(const view_t *view, int low, int high)
{
    cg_search_t *search = view->search;
    set_range(view, low, high);
    search->state = high > low + 1 ? CG_SEARCH_NARROWED : CG_SEARCH_FOUND;
    if (probe(view, low, high, AND_SAMPLES) ||
        (view->results[low] >= CG_AT_BEING_BUILT && want(view, low, 1)) || high > low + 1)
        return;
    if (cannot_tell(view, low)) {
        search->state = CG_SEARCH_NARROWED;
        search->obstacle = built_at(view->line, low);
        return;
    }
    const cg_line_t *branch = cg_line_branch(view->line, high);
    if (branch && cg_last_step(branch)) {
        g_auto(view_t) inner = view_of(search, branch);
        int start = find(&inner, inner.last, 0, -1, before[search->goal]);
        int end = find(&inner, start + 1, inner.last, 1, from_then[search->goal]);
        /* If the fork is as the merge is, only the merge has made the difference. */
        if (end > 0) {
            narrow(&inner, MAX(start, 0), end);
            check_reverts(&inner, end, inner.last);
            return;
        }
    }
    search->commits = 1;
    if (!confirm(view, high))
        confirm(view, low);
}

/* Nothing is known to pass between the failure and END. */
static void seek_pass(const view_t *view, int failing, int end)
{
    set_range(view, end ? failing : -1, end ? view->last + 1 : failing);
    view->search->state = failing == end ? CG_SEARCH_FAILS_AT_BOUND : CG_SEARCH_NARROWED;
    /* A later LLVM that fails otherwise, or no longer reads the module, has fixed nothing. */
    if (!try_end(view, end) && (!end || view->results[end] == CG_AT_UNBUILDABLE))
        probe(view, MIN(failing, end), MAX(failing, end), EDGES_ONLY);
}

void cg_search_update(cg_search_t *search)
{
    *search = (cg_search_t){search->oracle, search->line, search->goal,
                            .may_lie_inside = search->may_lie_inside};
    g_auto(view_t) view = view_of(search, search->line);
    int failing = find(&view, view.last, 0, -1, CG_AT_FAILS);
    if (failing < 0) {
        seek_failure(&view);
        return;
    }
    gboolean is_fix = search->goal == CG_FIXING;
    int low = is_fix ? failing : find(&view, failing, 0, -1, CG_AT_PASSES);
    int high = find(&view, low + 1, view.last, 1, from_then[search->goal]);
    if (low < 0 || high > view.last) {
        seek_pass(&view, is_fix ? low : high, is_fix ? view.last : 0);
        return;
    }
    narrow(&view, low, high);
    check_reverts(&view, high, is_fix ? view.last : failing);
}

double cg_search_gain(const cg_search_t *search, const cg_node_t *node)
{
    const struct cg_stretch_to_split *split = &search->split;
    if (node == search->wanted)
        return search->worth;
    int step =
        split->line ? GPOINTER_TO_INT(g_hash_table_lookup(split->line->places, node)) - 1 : -1;
    return step >= 0 && step > split->low && step < split->high
               ? MIN(bits_of_split(split->line, split->low, step, split->high), search->worth)
               : 0;
}

cg_node_t *cg_next_commit(const GPtrArray *searches)
{
    g_autoptr(GHashTable) weighed = g_hash_table_new(NULL, NULL);
    cg_node_t *best = NULL;
    double most = 0;
    CG_EACH_POINTER (const cg_search_t, search, searches) {
        cg_node_t *node = search->wanted;
        if (!node || !g_hash_table_add(weighed, node))
            continue;
        if (search->oracle.result(search->oracle.question, node) == CG_AT_UNTRIED_BUT_BUILT)
            return node;
        double bits = 0;
        CG_EACH_POINTER (const cg_search_t, other, searches)
            bits += cg_search_gain(other, node);
        if (!best || bits > most + equal_bits) {
            best = node;
            most = bits;
        }
    }
    return best;
}

/* Searches with one range are taken to have one commit. */
guint cg_builds_expected(const GPtrArray *searches)
{
    g_autoptr(GHashTable) ranges = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint builds = 0;
    CG_EACH_POINTER (const cg_search_t, search, searches) {
        if (search->state == CG_SEARCH_OPEN &&
            g_hash_table_add(
                ranges, g_strdup_printf("%p %p", (void *)search->after, (void *)search->until)))
            builds += (search->commits > 1 ? g_bit_storage(search->commits - 1) : 1) +
                      !search->after + !search->until;
    }
    return builds;
}
