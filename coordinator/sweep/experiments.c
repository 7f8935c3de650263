#include "coordinator/sweep/experiments.h"

#include "coordinator/lib/planning/planning.h"
#include "coordinator/sweep/undone.h"

/* An experiment is repeated if its reproducer was replaced meanwhile, but only this often. */
enum {
    ROUNDS_MAX = 3
};
/* Seconds on an optimized LLVM: of one reduction for --reduce, of one for a diagnosis, and the
 * least that all diagnoses of a run get. */
enum {
    REDUCE_SECONDS = 300,
    QUICK_REDUCE_SECONDS = 10,
    DIAGNOSIS_SECONDS_MIN = 60
};
/* Of the time that the run's jobs took. */
static const double diagnosis_share = 0.15;

struct cg_experiment_queue {
    cg_sweep_run_t *run;
    cg_experiment_options_t options;
    double diagnose_until; /* in the run's seconds; 0 until the jobs are done */
    GQueue waiting;        /* of cg_experiment_request_t */
    GHashTable *under_way; /* by name */
    GHashTable *rounds;    /* how often each experiment was taken since the jobs ended */
    GArray *toolchains;
};

cg_experiment_queue_t *cg_experiment_queue_new(cg_sweep_run_t *run, cg_experiment_options_t options)
{
    cg_experiment_queue_t *queue = g_new0(cg_experiment_queue_t, 1);
    queue->run = run;
    queue->options = options;
    queue->rounds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    queue->under_way = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return queue;
}

void cg_experiment_queue_free(cg_experiment_queue_t *queue)
{
    g_list_free_full(queue->waiting.head, g_free);
    g_hash_table_unref(queue->rounds);
    g_hash_table_unref(queue->under_way);
    g_clear_pointer(&queue->toolchains, g_array_unref);
    g_free(queue);
}

static char *name_of(const cg_experiment_request_t *request)
{
    return g_strdup_printf("%d %u %s %d", request->kind, request->finding, request->build,
                           request->on_reduced);
}

static gboolean take_round(cg_experiment_queue_t *queue, const cg_experiment_request_t *request)
{
    char *key = name_of(request);
    guint rounds = GPOINTER_TO_UINT(g_hash_table_lookup(queue->rounds, key)) + 1;
    g_hash_table_insert(queue->rounds, key, GUINT_TO_POINTER(rounds));
    return rounds <= ROUNDS_MAX;
}

static void start_diagnosing(cg_experiment_queue_t *queue, const cg_catalog_t *catalog)
{
    double now = cg_run_seconds(queue->run);
    double budget = now * diagnosis_share;
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        if (cg_builds_in_sweep(catalog, toolchain->build))
            budget = MAX(budget, DIAGNOSIS_SECONDS_MIN * toolchain->slowness);
    }
    if (!queue->diagnose_until)
        queue->diagnose_until =
            now + (queue->options.diagnose_seconds ? queue->options.diagnose_seconds : budget);
}

static gboolean has_time_to_reduce(const cg_experiment_queue_t *queue)
{
    return queue->options.reduce || !queue->diagnose_until ||
           cg_run_seconds(queue->run) < queue->diagnose_until;
}

gboolean cg_experiment_queue_refill(cg_experiment_queue_t *queue, gboolean are_jobs_done,
                                    GError **error)
{
    const cg_sweep_run_t *run = queue->run;
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_PLAIN, error);
    if (!catalog)
        return FALSE;
    g_clear_pointer(&queue->toolchains, g_array_unref);
    queue->toolchains = g_array_ref(catalog->toolchains);
    g_autoptr(GArray) wanted = cg_plan_sweep(catalog, queue->options.reduce);
    if (are_jobs_done && queue->options.diagnose && !wanted->len) {
        start_diagnosing(queue, catalog);
        cg_plan_diagnoses(catalog, has_time_to_reduce(queue), wanted);
    }
    while (queue->waiting.length)
        g_free(g_queue_pop_head(&queue->waiting));
    CG_EACH (const cg_experiment_request_t, request, wanted) {
        g_autofree char *name = name_of(request);
        if (g_hash_table_contains(queue->under_way, name))
            continue;
        if (are_jobs_done ? take_round(queue, request) : request->kind == CG_EXAMINE) {
            cg_experiment_request_t *copy = g_new(cg_experiment_request_t, 1);
            *copy = *request;
            g_queue_push_tail(&queue->waiting, copy);
        }
    }
    return TRUE;
}

guint cg_experiment_queue_left(const cg_experiment_queue_t *queue)
{
    return queue->waiting.length + g_hash_table_size(queue->under_way);
}

static gboolean receive_result(gpointer owner, gpointer payload, cg_message_t *answer,
                               GError **error)
{
    const cg_experiment_queue_t *queue = owner;
    const cg_experiment_request_t *request = payload;
    CG_EACH (const cg_item_t, item, answer->items)
        cg_run_note_undone(queue->run, item->entry->reason, FALSE, item->entry->name, NULL);
    if (!answer->details)
        return TRUE; /* the worker's host lacks that toolchain, or has left it undone */
    void *result = cg_record_read(cg_experiments[request->kind].record, answer->details, error);
    gboolean is_stored = result && cg_store_put_result(queue->run->store, request, result, error);
    is_stored =
        is_stored && (request->kind != CG_EXAMINE || !((cg_examination_t *)result)->finishes ||
                      cg_hangs_refute(queue->run->hangs, request->finding, error));
    cg_record_unref(result);
    return is_stored;
}

static void end_experiment(gpointer owner, gpointer payload, gboolean is_done)
{
    cg_experiment_queue_t *queue = owner;
    g_autofree char *name = name_of(payload);
    g_hash_table_remove(queue->under_way, name);
    queue->run->tally.experiments_done += is_done;
    if (is_done)
        g_free(payload);
    else
        g_queue_push_head(&queue->waiting, payload);
}

gboolean cg_experiment_queue_assign(cg_experiment_queue_t *queue, GError **error)
{
    const cg_sweep_run_t *run = queue->run;
    while (queue->waiting.length && cg_grid_has_free_slot(run->grid)) {
        const cg_experiment_request_t *request = g_queue_peek_head(&queue->waiting);
        if (request->kind == CG_REDUCE && !has_time_to_reduce(queue)) {
            g_free(g_queue_pop_head(&queue->waiting));
            continue;
        }
        cg_finding_t *finding = cg_store_experiment_input(run->store, request, error);
        if (!finding)
            return FALSE;
        g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_EXPERIMENT, 0);
        g_ptr_array_add(task->findings, finding);
        const cg_toolchain_t *toolchain = cg_find_build(queue->toolchains, request->build);
        cg_experiment_task_t details = {cg_experiments[request->kind].name, *toolchain,
                                        (double)toolchain->slowness * (queue->options.reduce
                                                                           ? REDUCE_SECONDS
                                                                           : QUICK_REDUCE_SECONDS)};
        task->details = cg_record_to_json(&cg_experiment_task_record, &details);
        g_hash_table_add(queue->under_way, name_of(request));
        cg_grid_assign(
            run->grid, task, NULL,
            (cg_task_t){receive_result, end_experiment, queue, g_queue_pop_head(&queue->waiting)});
    }
    return TRUE;
}
