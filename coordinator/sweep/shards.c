#include "coordinator/sweep/shards.h"

#include "coordinator/sweep/undone.h"
#include "proto/base/error.h"

static int by_config(gconstpointer a, gconstpointer b)
{
    guint32 left = ((const cg_cell_t *)a)->config;
    guint32 right = ((const cg_cell_t *)b)->config;
    return (left > right) - (left < right);
}

/* For a module that no node could read. */
static cg_row_t *skip_all(const cg_shard_item_t *assigned, const cg_entry_t *unread)
{
    cg_row_t *row = cg_row_new();
    row->complaint = g_strdup(unread->detail);
    CG_EACH (const guint32, number, assigned->configs) {
        cg_cell_t cell = {
            .config = *number, .outcome = CG_SKIPPED, .reason = (guint8)unread->reason};
        g_array_append_val(row->cells, cell);
    }
    g_array_sort(row->cells, by_config);
    return row;
}

static void record_item(cg_sweep_run_t *run, cg_shard_item_t *assigned, const cg_item_t *item)
{
    g_autoptr(cg_row_t) skipped = item->row ? NULL : skip_all(assigned, item->entry);
    cg_row_t *row = item->row ? item->row : skipped;
    gboolean is_finished = cg_scheduler_settle(run->scheduler, assigned, row, item->is_rejected);
    if (!row->cells->len)
        return;
    if (run->is_forced)
        row->forced_in = run->id.sweep;
    CG_EACH (const cg_cell_t, cell, row->cells) {
        run->tally.jobs_compiled++;
        cg_run_note_undone(run, cell->reason, TRUE, assigned->entry->name,
                           is_finished && cell == (cg_cell_t *)row->cells->data ? row->complaint
                                                                                : NULL);
        cg_hangs_watch(run->hangs, assigned->entry, cell);
        if (cg_run_sight(run, cell))
            cg_scheduler_reward(run->scheduler, assigned, cell->config);
    }
    if (is_finished && skipped && item->entry->reason != CG_REASON_DAMAGED)
        cg_note("skipped: %s", row->complaint);
    cg_ledger_record(run->ledger, &assigned->entry->hash, row);
}

static gboolean receive_shard(gpointer owner, gpointer payload, cg_message_t *answer,
                              GError **error)
{
    cg_sweep_run_t *run = owner;
    GArray *shard = payload;
    if (!cg_ledger_accept(run->ledger, answer, error) ||
        !cg_engines_observe(run->engines, answer, error) ||
        !cg_hangs_observe(run->hangs, answer, error))
        return FALSE;
    CG_EACH (const cg_item_t, item, answer->items) {
        if ((item->row || item->entry) && item->place < shard->len)
            record_item(run, &g_array_index(shard, cg_shard_item_t, item->place), item);
    }
    cg_scheduler_charge(run->scheduler, answer->cpu_us);
    cg_run_redo_cut_jobs(run);
    return TRUE;
}

static void end_shard(gpointer owner, gpointer payload, G_GNUC_UNUSED gboolean is_done)
{
    cg_scheduler_release(((cg_sweep_run_t *)owner)->scheduler, payload);
}

/* Workers have the matrix from the plan; a module's own configurations travel with it. */
static void describe_own_configs(const cg_sweep_run_t *run, const GArray *numbers,
                                 cg_message_t *task)
{
    for (guint i = 0; run->has_own_configs && i < numbers->len; i++) {
        guint32 number = g_array_index(numbers, guint32, i);
        if (cg_run_has_config(run, number))
            continue;
        g_autofree char *key = g_strdup_printf("%u", number);
        task->details = task->details ? task->details : json_object();
        if (!json_object_get(task->details, key))
            json_object_set_new(
                task->details, key,
                cg_record_to_json(&cg_config_record, cg_ledger_config(run->ledger, number)));
    }
}

gboolean cg_shards_assign(cg_sweep_run_t *run)
{
    GArray *shard = cg_scheduler_take(run->scheduler, cg_grid_slots(run->grid));
    if (!shard)
        return FALSE;
    g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_COMPILE, 0);
    CG_EACH (const cg_shard_item_t, assigned, shard) {
        cg_message_add_item(
            task, (cg_item_t){.entry = cg_entry_copy(assigned->entry, assigned->configs)});
        describe_own_configs(run, assigned->configs, task);
    }
    cg_grid_assign(run->grid, task, cg_ledger_hints(run->ledger),
                   (cg_task_t){receive_shard, end_shard, run, shard});
    return TRUE;
}
