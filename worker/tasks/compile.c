/* compile.c - the task of compiling some modules, each under its listed configurations. */
#include "worker/tasks/job.h"
#include "worker/tasks/tasks.h"

/* Finished jobs leave at least this often, which bounds what a killed rank loses. */
enum {
    FLUSH_US = 2000000
};

struct shard {
    cg_slot_t *slot;
    GHashTable *own_configs;
    cg_message_t *answer;
    gint64 flushed_at;
};

/* One of a module's jobs. */
struct job {
    struct shard *shard;
    const cg_entry_t *entry;
    GBytes *bytes;
    cg_loaded_t *loaded; /* shared with its other jobs on the same build; made when needed */
    guint32 number;
    const cg_config_t *config;
    cg_item_t *item;
};

static void empty_answer(cg_message_t *answer)
{
    g_autoptr(cg_message_t) old = cg_message_new(answer->kind, answer->task);
    cg_message_t empty = *old;
    *old = *answer;
    *answer = empty;
}

/* The results so far are dropped if LLVM was rebuilt under them. */
static void flush_if_due(struct shard *shard)
{
    if (shard->slot->error || g_get_monotonic_time() - shard->flushed_at < FLUSH_US)
        return;
    if (cg_slot_check_builds(shard->slot))
        cg_post(shard->slot->answers, shard->answer);
    empty_answer(shard->answer);
    shard->flushed_at = g_get_monotonic_time();
}

static void run_job(gpointer data)
{
    struct job *job = data;
    cg_slot_t *slot = job->shard->slot;
    if (!job->loaded)
        job->loaded = cg_module_new(slot, job->config->build, job->entry, job->bytes);
    cg_job_run(job->loaded, job->number, job->config, job->item, job->shard->answer);
    /* The module may be only half inspected. */
    if (slot->error)
        g_clear_pointer(&job->loaded, cg_module_free);
}

static void compile_module(struct shard *shard, guint32 place, const cg_entry_t *entry)
{
    cg_slot_t *slot = shard->slot;
    cg_message_t *answer = shard->answer;
    g_autoptr(GBytes) bytes = cg_module_read(slot, entry, place, answer);
    if (!bytes)
        return;
    struct job job = {shard, entry, .bytes = bytes};
    cg_recheck_choose(slot->recheck, &entry->hash, entry->configs);
    for (guint i = 0; i < entry->configs->len && !slot->error; i++) {
        const char *last_build = job.config ? job.config->build : NULL;
        job.number = g_array_index(entry->configs, guint32, i);
        job.config = cg_matrix_config(slot->rank, job.number);
        if (!job.config)
            job.config = g_hash_table_lookup(shard->own_configs, GUINT_TO_POINTER(job.number));
        /* The answer has an item for each module and build. */
        if (job.config->build != last_build)
            g_clear_pointer(&job.loaded, cg_module_free);
        if (job.config->build != last_build || !answer->items->len)
            cg_message_add_item(answer, (cg_item_t){.place = place, .row = cg_row_new()});
        job.item = &g_array_index(answer->items, cg_item_t, answer->items->len - 1);
        g_autofree char *cause = cg_slot_work_on(slot, entry->name, run_job, &job);
        cg_cell_t set_aside = {
            .config = job.number, .outcome = CG_SKIPPED, .reason = CG_REASON_SET_ASIDE};
        if (cause)
            g_array_append_val(job.item->row->cells, set_aside);
        flush_if_due(shard);
    }
    g_clear_pointer(&job.loaded, cg_module_free);
}

void cg_task_compile(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    g_autoptr(GHashTable) own_configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!cg_configs_load(own_configs, task->details, &slot->error))
        return;
    struct shard shard = {slot, own_configs, answer, g_get_monotonic_time()};
    gint64 overdue_at = shard.flushed_at + CG_SHARD_OVERDUE_US;
    for (guint i = 0;
         !slot->error && i < task->items->len && (!i || g_get_monotonic_time() < overdue_at); i++)
        compile_module(&shard, i, g_array_index(task->items, cg_item_t, i).entry);
    if (!cg_slot_check_builds(slot))
        empty_answer(answer);
}
