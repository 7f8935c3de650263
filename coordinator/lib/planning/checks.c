/* checks.c - which jobs of a comparison stock tools check next, and which are reduced. */
#include "coordinator/lib/planning/planning.h"

enum {
    /* A patch can break a million jobs in one way. If this many are confirmed and none is refuted,
     * the rest go by their finding. */
    CHECKS_ENOUGH = 100,
    REDUCTIONS_MAX = 30
};

static gboolean may_have_broken(const cg_job_change_t *job)
{
    return job->before == CG_OK && job->kind != CG_JOB_IGNORED;
}

static gboolean was_tried(GHashTable *tried, const cg_job_change_t *job)
{
    g_autofree char *key = g_hash_table_size(tried) ? cg_check_key(job) : NULL;
    return key && g_hash_table_contains(tried, key);
}

/* The first release gave up on a failure after one passing run. */
static gboolean needs_check(const cg_comparison_t *comparison, const cg_job_change_t *job)
{
    const cg_check_t *check = job->check;
    /* Only the baseline can tell what a narrowed job was. */
    if (job->is_narrowed && !comparison->has_run_baseline)
        return FALSE;
    if (check && check->result == CG_CHECK_BROKEN)
        return !check->has_run_baseline && comparison->has_run_baseline;
    return !check || !check->runs;
}

/* Each round takes at least as many jobs as all rounds before it. */
static void add_checks(const cg_comparison_t *comparison, const cg_cause_t *cause,
                       GHashTable *tried, GPtrArray *jobs)
{
    guint checked = 0;
    guint confirmed = 0;
    CG_EACH_POINTER (const cg_job_change_t, job, cause->jobs) {
        checked += job->check != NULL;
        confirmed += job->check && job->check->result == CG_CHECK_BROKEN;
    }
    guint room = confirmed == checked && checked >= CHECKS_ENOUGH ? 0 : MAX(checked, CHECKS_ENOUGH);
    CG_EACH_POINTER (cg_job_change_t, job, cause->jobs) {
        if (room && needs_check(comparison, job) && !was_tried(tried, job)) {
            g_ptr_array_add(jobs, job);
            room--;
        }
    }
}

GPtrArray *cg_plan_checks(const cg_comparison_t *comparison, GHashTable *tried,
                          gboolean *are_reductions)
{
    GPtrArray *jobs = g_ptr_array_new();
    g_autoptr(GArray) suspects = cg_causes(comparison, may_have_broken);
    CG_EACH (const cg_cause_t, cause, suspects)
        add_checks(comparison, cause, tried, jobs);
    *are_reductions = !jobs->len;
    for (guint i = 0; *are_reductions && i < MIN(comparison->broken->len, REDUCTIONS_MAX); i++) {
        const cg_job_change_t *job = g_array_index(comparison->broken, cg_cause_t, i).example;
        if (job->check && job->check->result == CG_CHECK_BROKEN && job->after != CG_INVALID &&
            !job->check->has_tried_reducing && !cg_check_is_intermittent(job->check) &&
            !job->is_masked && !was_tried(tried, job))
            g_ptr_array_add(jobs, (gpointer)job);
    }
    return jobs;
}
