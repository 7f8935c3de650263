#include "coordinator/lib/planning/planning.h"

#include "proto/model/backend.h"

static void add(GArray *requests, cg_experiment_request_t request, const cg_evidence_t *evidence)
{
    /* Running into a time limit takes longest, so it should not start last. */
    g_array_insert_val(requests, evidence->signature->outcome == CG_TIMEOUT ? 0 : requests->len,
                       request);
}

/* A build's next class is examined only once those before it are settled, and none of them is a
 * confirmed bug. */
static void add_examinations(const cg_catalog_t *catalog, const cg_bug_t *bug, GArray *requests)
{
    g_autoptr(GArray) classes = cg_bug_classes(catalog, bug);
    const char *finished_build = NULL;
    CG_EACH (const cg_class_t, class, classes) {
        const char *build = class->evidence->finding->config.build;
        if (class->unexamined && build != finished_build && cg_builds_in_sweep(catalog, build))
            add(requests, cg_request_for(CG_EXAMINE, class->unexamined), class->unexamined);
        if (class->unexamined ||
            (class->verdict == CG_VERDICT_BUG && class->confirmation == CG_CONFIRMED))
            finished_build = build;
    }
}

/* The first witness is replayed alone: if it still fails, the others need not run. */
static void add_replays(const cg_catalog_t *catalog, const cg_bug_t *bug, const cg_side_t *side,
                        GArray *requests)
{
    g_autoptr(GPtrArray) witnesses = cg_bug_witnesses(catalog, bug, side);
    for (guint i = 0; i < witnesses->len; i++) {
        const cg_evidence_t *evidence = witnesses->pdata[i];
        cg_experiment_request_t request = {CG_REPLAY, evidence->finding->number, side->build,
                                           FALSE};
        const cg_replay_t *replay = cg_catalog_result(catalog, &request);
        gboolean is_missing =
            !replay || (replay->result == CG_REPLAY_UNKNOWN && !replay->knows_older_forms);
        if (is_missing)
            add(requests, request, evidence);
        if (is_missing
                ? i == 0
                : cg_evidence_presence(catalog, evidence, side->build).state == CG_PRESENCE_FAILS)
            return;
    }
}

/* A joined bug that is still there may have been fixed for some of its backends. */
static void add_backend_replays(const cg_catalog_t *catalog, const cg_bug_t *bug, const char *build,
                                GArray *requests)
{
    if (!cg_bug_is_listed(bug) || !bug->is_diagnosed || bug->backends->len < 2)
        return;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        cg_experiment_request_t request = {CG_REPLAY, evidence->finding->number, build, FALSE};
        const char *backend = cg_backend_of(evidence->finding->config.triple);
        if (cg_backend_presence(catalog, bug, backend) == CG_PRESENCE_UNKNOWN &&
            !cg_catalog_result(catalog, &request))
            add(requests, request, evidence);
    }
}

/* Remembers its answers in INSTALLED, since a check may read all of a build's code. */
static gboolean is_installed(GHashTable *installed, const cg_toolchain_t *toolchain)
{
    if (toolchain && !g_hash_table_contains(installed, toolchain))
        g_hash_table_insert(installed, (gpointer)toolchain,
                            GINT_TO_POINTER(cg_toolchain_check(toolchain, NULL)));
    return g_hash_table_lookup(installed, toolchain) != NULL;
}

/* Tells whether a bug is new with the LLVM, and goes back build by build to the first that shows
 * it. */
static void add_older_replays(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              GHashTable *installed, GArray *requests)
{
    cg_side_t previous = cg_side_of_record(cg_catalog_previous(catalog));
    if (previous.build != cg_catalog_newest(catalog)->build &&
        is_installed(installed, cg_catalog_toolchain(catalog, previous.build)))
        add_replays(catalog, bug, &previous, requests);
    const cg_toolchain_t *first = NULL;
    const cg_toolchain_t *before = cg_build_before_bug(catalog, bug, &first);
    if (before && before->build != previous.build && is_installed(installed, before))
        add_replays(catalog, bug, &(cg_side_t){NULL, before->build, before->version}, requests);
}

/* One reduced form is enough, unless only reduced forms can tell the causes apart. */
static void add_reductions(const cg_catalog_t *catalog, const cg_bug_t *bug, GArray *requests)
{
    if (!cg_bug_is_listed(bug) || bug->confirmation != CG_CONFIRMED ||
        bug->status == CG_STATUS_FIXED)
        return;
    gboolean wants_one = !bug->reduced;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
        if (!cg_builds_in_sweep(catalog, request.build))
            continue;
        if ((wants_one || evidence->signature->opaque) && !evidence->reduction &&
            !cg_catalog_result(catalog, &request))
            add(requests, request, evidence);
        wants_one = FALSE;
    }
}

GArray *cg_plan_sweep(const cg_catalog_t *catalog, gboolean reduce)
{
    const cg_side_t *newest = cg_catalog_newest(catalog);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t));
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        guint before = requests->len;
        add_examinations(catalog, bug, requests);
        if (requests->len > before)
            continue; /* what else it needs depends on its verdict */
        add_replays(catalog, bug, newest, requests);
        if (requests->len == before)
            add_backend_replays(catalog, bug, newest->build, requests);
        if (bug->sweep_jobs && cg_bug_is_listed(bug))
            add_older_replays(catalog, bug, installed, requests);
        if (reduce)
            add_reductions(catalog, bug, requests);
    }
    return requests;
}

GArray *cg_plan_comparison(const cg_catalog_t *catalog, const cg_side_t *side,
                           const cg_side_t *other, gboolean all)
{
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t));
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        gboolean is_in_neither = side->record && other->record &&
                                 !cg_bug_jobs_in(bug, side->record) &&
                                 !cg_bug_jobs_in(bug, other->record);
        if ((all || cg_bug_is_listed(bug)) && !is_in_neither)
            add_replays(catalog, bug, side, requests);
    }
    return requests;
}
