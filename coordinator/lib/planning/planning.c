#include "coordinator/lib/planning/planning.h"

#include "proto/model/backend.h"

enum {
    FAILURES_MAX = 3 /* when this many findings of a bug do not reduce, the next is unlikely to */
};

typedef struct {
    const cg_catalog_t *catalog;
    GArray *requests;
    GHashTable *installed; /* by build, since a check may read all of its code */
    GHashTable *functions; /* whose reduction or diagnosis is among the requests */
    GHashTable *busy;      /* the bugs that wait for a reduction or a diagnosis */
} planner_t;

static planner_t new_planner(const cg_catalog_t *catalog)
{
    return (planner_t){catalog, g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t)),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                       g_hash_table_new(NULL, NULL)};
}

static GArray *finish(planner_t *planner)
{
    g_hash_table_unref(planner->installed);
    g_hash_table_unref(planner->functions);
    g_hash_table_unref(planner->busy);
    return planner->requests;
}

static void add(planner_t *planner, cg_experiment_request_t request)
{
    g_array_append_val(planner->requests, request);
}

static gboolean can_run(const planner_t *planner, const char *build)
{
    if (!g_hash_table_contains(planner->installed, build)) {
        const cg_toolchain_t *toolchain = cg_catalog_toolchain(planner->catalog, build);
        g_hash_table_insert(planner->installed, (gpointer)build,
                            GINT_TO_POINTER(toolchain && cg_toolchain_check(toolchain, NULL)));
    }
    return g_hash_table_lookup(planner->installed, build) != NULL;
}

static gboolean can_sweep_run(const planner_t *planner, const char *build)
{
    return cg_builds_in_sweep(planner->catalog, build) || can_run(planner, build);
}

/* The build for experiments on EVIDENCE, or NULL. Its own may have been rebuilt since. */
static const char *build_for(const planner_t *planner, const cg_evidence_t *evidence)
{
    const cg_catalog_t *catalog = planner->catalog;
    const char *own = evidence->finding->config.build;
    const char *newest = cg_catalog_newest(catalog)->build;
    if (evidence->bug->sweep_jobs)
        return cg_builds_in_sweep(catalog, own) ? own : NULL;
    if (can_sweep_run(planner, own))
        return own;
    return cg_evidence_presence(catalog, evidence, newest).state == CG_PRESENCE_FAILS ? newest
                                                                                      : NULL;
}

/* If an earlier build's reduced module fails alike, nothing else needs to be done. */
static void add_inheritance(planner_t *planner, const cg_bug_t *bug)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const char *build = evidence->finding->config.build;
        if (evidence->awaited && cg_builds_in_sweep(planner->catalog, build))
            add(planner, cg_request_for_reduced(CG_REPLAY, evidence->awaited, build));
    }
}

/* A build's next class is examined only once those before it are settled, and none of them is a
 * confirmed bug. */
static void add_examinations(planner_t *planner, const cg_bug_t *bug)
{
    g_autoptr(GArray) classes = cg_bug_classes(planner->catalog, bug);
    const char *finished_build = NULL;
    CG_EACH (const cg_class_t, class, classes) {
        const char *own = class->evidence->finding->config.build;
        const char *build = class->unexamined && own != finished_build
                                ? build_for(planner, class->unexamined)
                                : NULL;
        if (build)
            add(planner, (cg_experiment_request_t){CG_EXAMINE, class->unexamined->finding->number,
                                                   build, 0});
        if (class->unexamined ||
            (class->verdict == CG_VERDICT_BUG && class->confirmation == CG_CONFIRMED))
            finished_build = own;
    }
}

/* One function often fails in several ways, and one diagnosis may explain them all. So only one of
 * its findings is worked on at a time. */
static gboolean take_function(planner_t *planner, const cg_evidence_t *evidence)
{
    g_hash_table_add(planner->busy, evidence->bug);
    return g_hash_table_add(planner->functions, g_strconcat(evidence->finding->module, "\n",
                                                            evidence->signature->function, NULL));
}

static gboolean wants_diagnosis(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && bug->confirmation == CG_CONFIRMED &&
           (bug->sweep_jobs ||
            (bug->status != CG_STATUS_FIXED && bug->status != CG_STATUS_CHANGED));
}

/* A user may have called noise a bug. */
static gboolean is_dismissed(const cg_evidence_t *evidence)
{
    return cg_evidence_is_noise(evidence) &&
           !(evidence->bug->marked.verdict && evidence == evidence->bug->best);
}

/* Newer rules give other ids to what a module triggers, and may no longer call it a gap. */
static void add_diagnoses(planner_t *planner, const cg_bug_t *bug)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const cg_diagnosis_t *diagnosis = evidence->diagnosis;
        gboolean is_wanted = wants_diagnosis(bug) && !is_dismissed(evidence);
        gboolean is_due = diagnosis ? diagnosis->rules < CG_SIGNATURE_VERSION &&
                                          (is_wanted || *diagnosis->verdict)
                                    : is_wanted && evidence->reduction &&
                                          (!evidence->diagnosed || evidence == bug->reduced);
        const char *build = is_due ? build_for(planner, evidence) : NULL;
        if (build) {
            take_function(planner, evidence);
            add(planner, cg_request_for_reduced(CG_DIAGNOSE, evidence, build));
        }
    }
}

/* The first pass gives every bug one reduction. The second reduces every finding behind an opaque
 * message, since each may have a cause of its own. */
static void add_quick_reductions(planner_t *planner, const cg_bug_t *bug, gboolean is_first_pass)
{
    guint taken = 0;
    guint failures = 0;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence)
        taken += evidence->reduction && !is_dismissed(evidence) && build_for(planner, evidence);
    gboolean lacks_one = !bug->reduced || (!taken && !bug->is_diagnosed);
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (evidence->reduction || (evidence->diagnosed && !lacks_one) || is_dismissed(evidence))
            continue;
        cg_experiment_request_t request = {CG_REDUCE, evidence->finding->number,
                                           build_for(planner, evidence), 0};
        if (!request.build)
            continue;
        if (cg_catalog_result(planner->catalog, &request)) {
            failures++;
            continue;
        }
        if (failures >= FAILURES_MAX)
            return;
        if ((is_first_pass ? lacks_one : !lacks_one && evidence->signature->opaque) &&
            take_function(planner, evidence))
            add(planner, request);
        lacks_one = FALSE;
    }
}

/* Returns whether it added one. */
static gboolean add_replay(planner_t *planner, const cg_evidence_t *evidence, const char *build)
{
    cg_experiment_request_t request = cg_missing_replay(planner->catalog, evidence, build);
    if (request.finding)
        add(planner, request);
    return request.finding != 0;
}

/* The first witness is replayed alone: if it still fails, the others need not run. */
static void add_replays(planner_t *planner, const cg_bug_t *bug, const cg_side_t *side)
{
    g_autoptr(GPtrArray) witnesses = cg_bug_witnesses(planner->catalog, bug, side);
    for (guint i = 0; i < witnesses->len; i++) {
        const cg_evidence_t *evidence = witnesses->pdata[i];
        if (add_replay(planner, evidence, side->build)
                ? i == 0
                : cg_evidence_presence(planner->catalog, evidence, side->build).state ==
                      CG_PRESENCE_FAILS)
            return;
    }
}

/* Replays each of BUG's members that BUILD has not shown, by its latest finding. */
static void add_member_replays(planner_t *planner, const cg_bug_t *bug, const char *build)
{
    g_autoptr(GPtrArray) members = cg_bug_members(planner->catalog, bug);
    CG_EACH_POINTER (const GPtrArray, member, members) {
        if (cg_member_presence(planner->catalog, member, build) != CG_PRESENCE_FAILS)
            add_replay(planner, member->pdata[member->len - 1], build);
    }
}

/* The newest build and the one before the bug's own get every member, since that is where members
 * differ. Any other gets the rest only if the first passes. */
static void add_comparisons(planner_t *planner, const cg_bug_t *bug, const GPtrArray *compared)
{
    const cg_catalog_t *catalog = planner->catalog;
    const cg_evidence_t *shown = bug->reduced ? bug->reduced : bug->best;
    gboolean is_next = TRUE;
    for (guint i = catalog->toolchains->len; i-- > 0;) {
        const char *build = g_array_index(catalog->toolchains, cg_toolchain_t, i).build;
        if (build == shown->finding->config.build) {
            is_next = TRUE;
        } else if (g_ptr_array_find((GPtrArray *)compared, build, NULL)) {
            if (is_next ||
                (!add_replay(planner, shown, build) &&
                 cg_evidence_presence(catalog, shown, build).state == CG_PRESENCE_PASSES))
                add_member_replays(planner, bug, build);
            is_next = FALSE;
        }
    }
}

static gboolean is_gap_of_global_isel(const cg_bug_t *bug)
{
    return bug->sweep_jobs && bug->verdict == CG_VERDICT_GAP &&
           bug->best->signature->claim == CG_CLAIM_GLOBAL_ISEL;
}

gboolean cg_wants_other_builds(const cg_catalog_t *catalog)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug) || is_gap_of_global_isel(bug))
            return TRUE;
    }
    return FALSE;
}

/* GlobalISel has the same words for what it never had and for what it has lost. */
static void add_check_of_gap(planner_t *planner, const cg_bug_t *bug, const GPtrArray *compared)
{
    const char *before = NULL;
    CG_EACH (const cg_toolchain_t, toolchain, planner->catalog->toolchains) {
        if (toolchain->build == bug->best->finding->config.build)
            break;
        if (g_ptr_array_find((GPtrArray *)compared, toolchain->build, NULL))
            before = toolchain->build;
    }
    if (before)
        add_replay(planner, bug->best, before);
}

/* Settles the bug's status, and tells whether it is new with the LLVM. */
static void add_history(planner_t *planner, const cg_bug_t *bug)
{
    const cg_side_t *newest = cg_catalog_newest(planner->catalog);
    guint before = planner->requests->len;
    add_replays(planner, bug, newest);
    if (!cg_bug_is_listed(bug))
        return;
    /* Some of its members may be fixed. */
    if (planner->requests->len == before && bug->confirmation < CG_FLAKY)
        add_member_replays(planner, bug, newest->build);
    cg_side_t previous = cg_side_of_record(cg_catalog_previous(planner->catalog));
    if (bug->sweep_jobs && previous.build != newest->build && can_run(planner, previous.build))
        add_replays(planner, bug, &previous);
}

GArray *cg_plan_triage(const cg_catalog_t *catalog, cg_triage_plan_t plan)
{
    planner_t planner = new_planner(catalog);
    const GArray *requests = planner.requests;
    g_autoptr(GPtrArray) judged = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        guint before = requests->len;
        add_inheritance(&planner, bug);
        if (requests->len == before)
            add_examinations(&planner, bug);
        if (requests->len > before)
            continue; /* what else it needs depends on its verdict */
        g_ptr_array_add(judged, bug);
        if (plan.diagnoses && (wants_diagnosis(bug) || bug->sweep_jobs))
            add_diagnoses(&planner, bug);
    }
    gboolean reduces = plan.diagnoses && plan.reduces && !(plan.is_in_rounds && requests->len);
    for (guint pass = 0; reduces && pass < 2; pass++) {
        CG_EACH_POINTER (const cg_bug_t, bug, judged) {
            if (wants_diagnosis(bug))
                add_quick_reductions(&planner, bug, pass == 0);
        }
    }
    /* Replays come last, since they tell most when they are of reduced modules. */
    if (plan.compared && !(plan.is_in_rounds && requests->len)) {
        CG_EACH_POINTER (const cg_bug_t, bug, judged) {
            if (wants_diagnosis(bug) && !g_hash_table_contains(planner.busy, bug))
                add_comparisons(&planner, bug, plan.compared);
            else if (is_gap_of_global_isel(bug))
                add_check_of_gap(&planner, bug, plan.compared);
        }
    }
    if (plan.are_jobs_done && !requests->len) {
        CG_EACH_POINTER (const cg_bug_t, bug, judged)
            add_history(&planner, bug);
    }
    return finish(&planner);
}

GArray *cg_plan_comparison(const cg_catalog_t *catalog, const cg_side_t *side,
                           const cg_side_t *other, gboolean all)
{
    planner_t planner = new_planner(catalog);
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        gboolean is_in_neither = side->record && other->record &&
                                 !cg_bug_jobs_in(bug, side->record) &&
                                 !cg_bug_jobs_in(bug, other->record);
        if ((all || cg_bug_is_listed(bug)) && !is_in_neither)
            add_replays(&planner, bug, side);
    }
    return finish(&planner);
}

static gboolean has_failed(const cg_catalog_t *catalog, const cg_reduce_plan_t *plan,
                           const cg_evidence_t *evidence)
{
    cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
    return !evidence->reduction &&
           (g_hash_table_contains(plan->tried, GUINT_TO_POINTER(request.finding)) ||
            (!plan->retries && cg_catalog_result(catalog, &request)));
}

static gboolean add_reduction(planner_t *planner, const cg_reduce_plan_t *plan,
                              const cg_evidence_t *evidence)
{
    cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
    if (evidence->reduction && !plan->afresh)
        request = cg_request_for_reduced(CG_REDUCE, evidence, request.build);
    if ((request.reduced && !*evidence->reduction->unfinished) ||
        has_failed(planner->catalog, plan, evidence) ||
        !(plan->is_in_sweep ? can_sweep_run : can_run)(planner, request.build) ||
        !g_hash_table_add(plan->tried, GUINT_TO_POINTER(request.finding)))
        return FALSE;
    add(planner, request);
    return TRUE;
}

GArray *cg_plan_reductions(const cg_catalog_t *catalog, const GPtrArray *bugs,
                           const cg_reduce_plan_t *plan)
{
    planner_t planner = new_planner(catalog);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (bug->reduced)
            add_reduction(&planner, plan, bug->reduced);
        for (guint i = 0, failures = 0; !bug->reduced && i < bug->evidence->len; i++) {
            if (failures == FAILURES_MAX || add_reduction(&planner, plan, bug->evidence->pdata[i]))
                break;
            failures += has_failed(catalog, plan, bug->evidence->pdata[i]);
        }
    }
    for (guint b = 0; plan->splits && b < bugs->len; b++) {
        const cg_bug_t *bug = bugs->pdata[b];
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            if (evidence->signature->opaque)
                add_reduction(&planner, plan, evidence);
        }
    }
    return finish(&planner);
}
