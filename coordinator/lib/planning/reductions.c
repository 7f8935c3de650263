/* reductions.c - which findings `cgcorpus reduce` reduces next. */
#include "coordinator/lib/planning/planning.h"

enum {
    /* When this many findings of a bug do not reduce, the next is unlikely to. */
    FAILURES_MAX = 3
};

static gboolean has_failed(const cg_catalog_t *catalog, const cg_reduce_plan_t *plan,
                           const cg_evidence_t *evidence)
{
    cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
    return !evidence->reduction &&
           (g_hash_table_contains(plan->tried, GUINT_TO_POINTER(request.finding)) ||
            (!plan->retries && cg_catalog_result(catalog, &request)));
}

static gboolean add_if_due(const cg_catalog_t *catalog, const cg_reduce_plan_t *plan,
                           const cg_evidence_t *evidence, GArray *requests)
{
    cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
    request.on_reduced = evidence->reduction && !plan->afresh;
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(catalog, request.build);
    if ((request.on_reduced && !*evidence->reduction->unfinished) ||
        has_failed(catalog, plan, evidence) || !toolchain || !cg_toolchain_check(toolchain, NULL) ||
        !g_hash_table_add(plan->tried, GUINT_TO_POINTER(request.finding)))
        return FALSE;
    g_array_append_val(requests, request);
    return TRUE;
}

GArray *cg_plan_reductions(const cg_catalog_t *catalog, const GPtrArray *bugs,
                           const cg_reduce_plan_t *plan)
{
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(cg_experiment_request_t));
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (bug->reduced)
            add_if_due(catalog, plan, bug->reduced, requests);
        for (guint i = 0, failures = 0; !bug->reduced && i < bug->evidence->len; i++) {
            if (failures == FAILURES_MAX ||
                add_if_due(catalog, plan, bug->evidence->pdata[i], requests))
                break;
            failures += has_failed(catalog, plan, bug->evidence->pdata[i]);
        }
    }
    for (guint b = 0; plan->splits && b < bugs->len; b++) {
        const cg_bug_t *bug = bugs->pdata[b];
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            if (evidence->signature->opaque)
                add_if_due(catalog, plan, evidence, requests);
        }
    }
    return requests;
}
