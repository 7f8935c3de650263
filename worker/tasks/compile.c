/* compile.c - the task of compiling some modules, each under its listed configurations. */
#include "proto/base/error.h"
#include "worker/slot/retry.h"
#include "worker/tasks/job.h"
#include "worker/tasks/module.h"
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

static const cg_config_t *config_of(const struct shard *shard, guint32 number)
{
    const cg_config_t *config =
        g_hash_table_lookup(shard->slot->rank->configs, GUINT_TO_POINTER(number));
    return config ? config : g_hash_table_lookup(shard->own_configs, GUINT_TO_POINTER(number));
}

static void empty_answer(cg_message_t *answer)
{
    g_autoptr(cg_message_t) old = cg_message_new(answer->kind, answer->task);
    cg_message_t empty = *old;
    *old = *answer;
    *answer = empty;
}

/* Drops the results so far if LLVM was rebuilt under them. That outranks any earlier error. */
static gboolean vouch_for_answer(struct shard *shard, GError **error)
{
    GError *changed = NULL;
    if (cg_slot_check_builds(shard->slot, &changed))
        return TRUE;
    empty_answer(shard->answer);
    g_clear_error(error);
    g_propagate_error(error, changed);
    return FALSE;
}

static gboolean flush_if_due(struct shard *shard, GError **error)
{
    if (g_get_monotonic_time() - shard->flushed_at < FLUSH_US)
        return TRUE;
    if (!vouch_for_answer(shard, error))
        return FALSE;
    cg_post(shard->slot->answers, shard->answer);
    empty_answer(shard->answer);
    shard->flushed_at = g_get_monotonic_time();
    return TRUE;
}

/* The answer's item for the module at PLACE and one toolchain. */
static cg_item_t *item_for(struct shard *shard, guint32 place, gboolean is_new)
{
    GArray *items = shard->answer->items;
    if (is_new || !items->len)
        cg_message_add_item(shard->answer, (cg_item_t){.place = place, .row = cg_row_new()});
    return &g_array_index(items, cg_item_t, items->len - 1);
}

/* One of a module's jobs. */
struct job {
    struct shard *shard;
    const cg_entry_t *entry;
    GBytes *bytes;
    cg_module_jobs_t **shared; /* with its other jobs on the same build; made when needed */
    guint32 number;
    cg_item_t *item;
};

static gboolean run_job(gpointer data, GError **error)
{
    const struct job *job = data;
    const cg_config_t *config = config_of(job->shard, job->number);
    if (!*job->shared)
        *job->shared = cg_module_jobs_new(job->shard->slot, job->entry, config->build, job->bytes);
    if (cg_module_jobs_run(*job->shared, job->number, config, job->item, job->shard->answer, error))
        return TRUE;
    /* The module may be only half inspected. */
    g_clear_pointer(job->shared, cg_module_jobs_free);
    return FALSE;
}

static gboolean run_or_set_aside(struct job *job, GError **error)
{
    g_autofree char *cause = NULL;
    if (!cg_slot_work_on(job->shard->slot, job->entry->name, run_job, job, &cause, error))
        return FALSE;
    cg_cell_t cell = {.config = job->number, .outcome = CG_SKIPPED, .reason = CG_REASON_SET_ASIDE};
    if (cause)
        g_array_append_val(job->item->row->cells, cell);
    return TRUE;
}

static gboolean compile_module(struct shard *shard, guint32 place, const cg_entry_t *entry,
                               GError **error)
{
    g_autoptr(GBytes) bytes = NULL;
    if (!cg_module_read(shard->slot, entry, place, shard->answer, &bytes, error))
        return FALSE;
    if (!bytes)
        return TRUE;
    g_autoptr(cg_module_jobs_t) jobs = NULL;
    const char *build = NULL;
    cg_recheck_choose(shard->slot->recheck, &entry->hash, entry->configs);
    for (guint i = 0; i < entry->configs->len; i++) {
        guint32 number = g_array_index(entry->configs, guint32, i);
        const cg_config_t *config = config_of(shard, number);
        gboolean is_new = config->build != build;
        if (is_new) {
            build = config->build;
            g_clear_pointer(&jobs, cg_module_jobs_free);
        }
        struct job job = {shard, entry, bytes, &jobs, number, item_for(shard, place, is_new)};
        if (!run_or_set_aside(&job, error) || !flush_if_due(shard, error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_task_compile(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                         GError **error)
{
    g_autoptr(GHashTable) own_configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!cg_configs_load(own_configs, task->details, error))
        return FALSE;
    struct shard shard = {slot, own_configs, answer, g_get_monotonic_time()};
    gint64 overdue_at = shard.flushed_at + CG_SHARD_OVERDUE_US;
    gboolean works = TRUE;
    for (guint i = 0; works && i < task->items->len && (!i || g_get_monotonic_time() < overdue_at);
         i++)
        works = compile_module(&shard, i, g_array_index(task->items, cg_item_t, i).entry, error);
    return vouch_for_answer(&shard, error) && works;
}
