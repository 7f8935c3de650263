#include "coordinator/lib/planning/planning.h"

#include "proto/model/backend.h"

enum {
    FAILURES_MAX = 3, /* when this many findings of a bug do not reduce, the next is unlikely to */
    SPECIMENS_MAX = 4 /* diagnoses of one bug behind an opaque message, while it has not split */
};

typedef struct {
    const cg_catalog_t *catalog;
    GArray *requests;
    GHashTable *installed; /* by build, since a check may read all of its code */
    GHashTable *functions; /* whose reduction or diagnosis is among the requests */
} planner_t;

static planner_t new_planner(const cg_catalog_t *catalog)
{
    return (planner_t){catalog, g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t)),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static GArray *finish(planner_t *planner)
{
    g_hash_table_unref(planner->installed);
    g_hash_table_unref(planner->functions);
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

/* A diagnosis names other failures by their ids, so newer rules need a new one. */
static void add_diagnoses(planner_t *planner, const cg_bug_t *bug)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        gboolean is_due = evidence->diagnosis ? evidence->diagnosis->rules < CG_SIGNATURE_VERSION
                                              : evidence->reduction && !evidence->diagnosed;
        const char *build = is_due && !is_dismissed(evidence) ? build_for(planner, evidence) : NULL;
        if (build) {
            take_function(planner, evidence);
            add(planner, cg_request_for_reduced(CG_DIAGNOSE, evidence, build));
        }
    }
}

/* The first pass gives every bug one reduction. The second looks for further causes behind opaque
 * messages. */
static void add_quick_reductions(planner_t *planner, const cg_bug_t *bug, gboolean is_first_pass)
{
    guint taken = 0;
    guint failures = 0;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence)
        taken += evidence->reduction && !is_dismissed(evidence) && build_for(planner, evidence);
    gboolean lacks_one = !taken && !bug->is_diagnosed;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (evidence->reduction || evidence->diagnosed || is_dismissed(evidence))
            continue;
        cg_experiment_request_t request = {CG_REDUCE, evidence->finding->number,
                                           build_for(planner, evidence), 0};
        if (!request.build)
            continue;
        if (cg_catalog_result(planner->catalog, &request)) {
            failures++;
            continue;
        }
        if (failures >= FAILURES_MAX || taken >= SPECIMENS_MAX)
            return;
        if ((is_first_pass ? lacks_one : !lacks_one && evidence->signature->opaque) &&
            take_function(planner, evidence))
            add(planner, request);
        taken += lacks_one || evidence->signature->opaque;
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

/* A bug that is still there may have been fixed for some of its backends. */
static void add_backend_replays(planner_t *planner, const cg_bug_t *bug, const char *build)
{
    if (!cg_bug_is_listed(bug) || bug->backends->len < 2)
        return;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const char *backend = cg_backend_of(evidence->finding->config.triple);
        if (cg_backend_presence(planner->catalog, bug, backend) != CG_PRESENCE_FAILS)
            add_replay(planner, evidence, build);
    }
}

/* Tells whether a bug is new with the LLVM, and goes back build by build to the first that shows
 * it. */
static void add_older_replays(planner_t *planner, const cg_bug_t *bug)
{
    const cg_catalog_t *catalog = planner->catalog;
    cg_side_t previous = cg_side_of_record(cg_catalog_previous(catalog));
    if (previous.build != cg_catalog_newest(catalog)->build && can_run(planner, previous.build))
        add_replays(planner, bug, &previous);
    const cg_toolchain_t *first = NULL;
    const cg_toolchain_t *before = cg_build_before_bug(catalog, bug, &first);
    if (before && before->build != previous.build && can_run(planner, before->build))
        add_replays(planner, bug, &(cg_side_t){NULL, before->build, before->version});
}

static void add_history(planner_t *planner, const cg_bug_t *bug)
{
    const cg_side_t *newest = cg_catalog_newest(planner->catalog);
    guint before = planner->requests->len;
    add_replays(planner, bug, newest);
    if (planner->requests->len == before)
        add_backend_replays(planner, bug, newest->build);
    if (bug->sweep_jobs && cg_bug_is_listed(bug))
        add_older_replays(planner, bug);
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
        if (plan.diagnoses && wants_diagnosis(bug))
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
