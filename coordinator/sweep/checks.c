#include "coordinator/sweep/checks.h"

#include "coordinator/lib/planning/planning.h"

enum {
    REDUCE_SECONDS = 20 /* on an optimized LLVM */
};

struct cg_check_queue {
    cg_sweep_run_t *run;
    GQueue waiting; /* of struct request */
    guint under_way;
    GHashTable *unanswered; /* a set of keys */
    GHashTable *entries;    /* of this round's modules, by hash */
};

struct request {
    char *key;
    const cg_entry_t *entry;
    cg_check_task_t task;
};

static void free_request(gpointer data)
{
    struct request *request = data;
    g_free(request->key);
    g_free(request);
}

cg_check_queue_t *cg_check_queue_new(cg_sweep_run_t *run)
{
    cg_check_queue_t *queue = g_new0(cg_check_queue_t, 1);
    queue->run = run;
    queue->unanswered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    queue->entries =
        g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, NULL, (GDestroyNotify)cg_entry_free);
    return queue;
}

void cg_check_queue_free(cg_check_queue_t *queue)
{
    g_list_free_full(queue->waiting.head, free_request);
    g_hash_table_unref(queue->unanswered);
    g_hash_table_unref(queue->entries);
    g_free(queue);
}

struct search {
    GHashTable *wanted, *entries;
    const cg_seeds_t *seeds; /* or NULL */
};

static void keep_if_wanted(cg_entry_t *entry, gpointer data)
{
    const struct search *search = data;
    if (search->seeds)
        cg_seeds_restore_bytes(search->seeds, entry);
    if (!entry->reason && g_hash_table_remove(search->wanted, &entry->hash))
        g_hash_table_insert(search->entries, &entry->hash, entry);
    else
        cg_entry_free(entry);
}

/* Only the stored listing still knows where a module is. */
static gboolean find_entries(cg_check_queue_t *queue, const GPtrArray *jobs, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(cg_hash_bucket, cg_hash_equal);
    CG_EACH_POINTER (cg_job_change_t, job, jobs)
        g_hash_table_add(wanted, &job->hash);
    g_hash_table_remove_all(queue->entries);
    return !jobs->len ||
           cg_store_each_entry(queue->run->store, queue->run->id.sweep, keep_if_wanted,
                               &(struct search){wanted, queue->entries, queue->run->seeds}, error);
}

static void add_request(cg_check_queue_t *queue, const cg_job_change_t *job, double seconds)
{
    struct request *request = g_new(struct request, 1);
    *request = (struct request){cg_check_key(job),
                                g_hash_table_lookup(queue->entries, &job->hash),
                                {*job->config_before, *job->config, job->after,
                                 job->is_narrowed || job->is_widened, seconds}};
    /* Both builds write the kind of file that the baseline passed with. */
    request->task.after.assembly = job->config_before->assembly;
    g_hash_table_add(queue->unanswered, g_strdup(request->key));
    if (request->entry)
        g_queue_push_tail(&queue->waiting, request);
    else
        free_request(request);
}

gboolean cg_check_queue_refill(cg_check_queue_t *queue, GError **error)
{
    const cg_sweep_run_t *run = queue->run;
    if (!*run->description->baseline)
        return TRUE;
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_PLAIN, error);
    g_autoptr(cg_comparison_t) comparison = NULL;
    if (!catalog || !cg_comparison_of_sweep(catalog, run->store, &comparison, error))
        return FALSE;
    gboolean are_reductions = FALSE;
    g_autoptr(GPtrArray) jobs = cg_plan_checks(comparison, queue->unanswered, &are_reductions);
    if (!find_entries(queue, jobs, error))
        return FALSE;
    CG_EACH_POINTER (const cg_job_change_t, job, jobs)
        add_request(queue, job, are_reductions ? REDUCE_SECONDS * comparison->tested->slowness : 0);
    return TRUE;
}

guint cg_check_queue_left(const cg_check_queue_t *queue)
{
    return queue->waiting.length + queue->under_way;
}

static gboolean receive_check(gpointer owner, gpointer payload, cg_message_t *answer,
                              GError **error)
{
    const cg_check_queue_t *queue = owner;
    const struct request *request = payload;
    if (!answer->details)
        return TRUE;
    g_hash_table_remove(queue->unanswered, request->key);
    g_autoptr(cg_check_t) check = cg_record_read(&cg_check_record, answer->details, error);
    return check && cg_store_put(queue->run->store, CG_TABLE_CHECKS, request->key, check, error);
}

static void end_check(gpointer owner, gpointer payload, gboolean is_done)
{
    cg_check_queue_t *queue = owner;
    queue->under_way--;
    queue->run->tally.experiments_done += is_done;
    if (is_done)
        free_request(payload);
    else
        g_queue_push_head(&queue->waiting, payload);
}

void cg_check_queue_assign(cg_check_queue_t *queue)
{
    while (queue->waiting.length && cg_grid_has_free_slot(queue->run->grid)) {
        struct request *request = g_queue_pop_head(&queue->waiting);
        g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_CHECK, 0);
        cg_message_add_item(task, (cg_item_t){.entry = cg_entry_copy(request->entry, NULL)});
        task->details = cg_record_to_json(&cg_check_task_record, &request->task);
        queue->under_way++;
        cg_grid_assign(queue->run->grid, task, NULL,
                       (cg_task_t){receive_check, end_check, queue, request});
    }
}
