/* diagnoses.c - which findings a sweep reduces and diagnoses next. */
#include "coordinator/lib/planning/planning.h"

enum {
    FAILURES_MAX = 3, /* reductions of one bug that may fail */
    SPECIMENS_MAX = 4 /* diagnoses of one bug behind an opaque message, while it has not split */
};

struct plan {
    const cg_catalog_t *catalog;
    GArray *requests;
    GHashTable *functions; /* those that this round reduces */
};

static gboolean is_candidate(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    return !evidence->diagnosed && !cg_evidence_is_noise(evidence) &&
           cg_builds_in_sweep(catalog, evidence->finding->config.build);
}

/* One function often fails in several ways, and one diagnosis may explain them all. So a round
 * reduces each function once. */
static void add_reduction(struct plan *plan, const cg_evidence_t *evidence)
{
    cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
    if (g_hash_table_add(plan->functions, g_strconcat(evidence->finding->module, "\n",
                                                      evidence->signature->function, NULL)))
        g_array_append_val(plan->requests, request);
}

/* The first pass gives every bug one reduction. The second looks for further causes behind opaque
 * messages. */
static void add_reductions(struct plan *plan, const cg_bug_t *bug, gboolean is_first_pass)
{
    guint taken = 0;
    guint failures = 0;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence)
        taken += evidence->reduction && !cg_evidence_is_noise(evidence);
    gboolean lacks_one = !taken && !bug->is_diagnosed;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        cg_experiment_request_t request = cg_request_for(CG_REDUCE, evidence);
        if (evidence->reduction || !is_candidate(plan->catalog, evidence))
            continue;
        if (cg_catalog_result(plan->catalog, &request)) {
            failures++;
            continue;
        }
        if (failures >= FAILURES_MAX || taken >= SPECIMENS_MAX)
            return;
        if (is_first_pass ? lacks_one : !lacks_one && evidence->signature->opaque)
            add_reduction(plan, evidence);
        taken += lacks_one || evidence->signature->opaque;
        lacks_one = FALSE;
    }
}

static gboolean is_due(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && bug->confirmation == CG_CONFIRMED && bug->sweep_jobs;
}

void cg_plan_diagnoses(const cg_catalog_t *catalog, gboolean with_reductions, GArray *requests)
{
    guint before = requests->len;
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            cg_experiment_request_t request = cg_request_for(CG_DIAGNOSE, evidence);
            request.on_reduced = TRUE;
            if (is_due(bug) && evidence->reduction && is_candidate(catalog, evidence))
                g_array_append_val(requests, request);
        }
    }
    /* Those diagnoses may make some reductions needless. */
    if (!with_reductions || requests->len > before)
        return;
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct plan plan = {catalog, requests, functions};
    for (guint pass = 0; pass < 2; pass++) {
        CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
            if (is_due(bug))
                add_reductions(&plan, bug, pass == 0);
        }
    }
}
