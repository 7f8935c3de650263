/* causes.c - groups the jobs of a comparison by their cause. */
#include <string.h>

#include "coordinator/lib/catalog/comparison.h"
#include "coordinator/lib/catalog/internal.h"

static void clear_cause(gpointer cause)
{
    g_ptr_array_unref(((cg_cause_t *)cause)->jobs);
}

/* The jobs are in one array, so their addresses keep its order. */
static int smallest_first(gconstpointer a, gconstpointer b)
{
    const cg_job_change_t *left = *(const cg_job_change_t *const *)a;
    const cg_job_change_t *right = *(const cg_job_change_t *const *)b;
    return left->size == right->size ? CG_ORDER(left, right) : CG_ORDER(left->size, right->size);
}

static int most_jobs_first(gconstpointer a, gconstpointer b)
{
    const cg_cause_t *left = a;
    const cg_cause_t *right = b;
    int order = CG_ORDER(right->jobs->len, left->jobs->len);
    return order ? order : strcmp(left->title, right->title);
}

static guint worth_as_example(const cg_job_change_t *job)
{
    return job->is_masked ? 0 : 1 + (job->check != NULL) + (job->check && job->check->module);
}

static void describe(cg_cause_t *cause)
{
    g_ptr_array_sort(cause->jobs, smallest_first);
    const char *last_module = NULL;
    CG_EACH_POINTER (const cg_job_change_t, job, cause->jobs) {
        cause->modules += job->module != last_module;
        last_module = job->module;
        if (!cause->example || worth_as_example(job) > worth_as_example(cause->example))
            cause->example = job;
    }
    /* The sweep has no bug for what it left out, but a check has seen the failure. */
    const cg_check_t *check = cause->example ? cause->example->check : NULL;
    if (!cause->bug && check && *check->title)
        cause->title = check->title;
}

GArray *cg_causes(const cg_comparison_t *comparison, gboolean (*wanted)(const cg_job_change_t *))
{
    GArray *causes = g_array_new(FALSE, FALSE, sizeof(cg_cause_t));
    g_array_set_clear_func(causes, clear_cause);
    g_autoptr(GHashTable) jobs_by_cause = g_hash_table_new(NULL, NULL);
    CG_EACH (cg_job_change_t, job, comparison->jobs) {
        gpointer key = job->bug ? (gpointer)job->bug : (gpointer)job->reason;
        if (!wanted(job))
            continue;
        if (!g_hash_table_contains(jobs_by_cause, key)) {
            cg_cause_t cause = {job->bug, job->bug ? job->bug->title : job->reason,
                                .jobs = g_ptr_array_new()};
            g_array_append_val(causes, cause);
            g_hash_table_insert(jobs_by_cause, key, cause.jobs);
        }
        g_ptr_array_add(g_hash_table_lookup(jobs_by_cause, key), job);
    }
    CG_EACH (cg_cause_t, cause, causes)
        describe(cause);
    g_array_sort(causes, most_jobs_first);
    return causes;
}
