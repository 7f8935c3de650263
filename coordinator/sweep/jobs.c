#include "coordinator/sweep/jobs.h"

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"

/* --- A configuration moves from the runner to the stock tools if the two keep disagreeing --- */

enum {
    DISAGREEMENTS_TO_MOVE = 3
};

static guint disagreements_of(const cg_sweep_run_t *run, guint32 config)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(run->disagreements, GUINT_TO_POINTER(config)));
}

static void set_disagreements(cg_sweep_run_t *run, guint32 config, guint count)
{
    g_hash_table_insert(run->disagreements, GUINT_TO_POINTER(config), GUINT_TO_POINTER(count));
    if (count >= DISAGREEMENTS_TO_MOVE)
        cg_ledger_announce(run->ledger, cg_hint_of_move(config));
}

static void tell_once(cg_sweep_run_t *run, const char *notice)
{
    if (g_hash_table_add(run->told, (char *)g_intern_string(notice)))
        cg_note("%s", notice);
}

/* Whether a stored CELL came from an engine that this run accepts for its configuration. */
static gboolean accepts_engine(cg_sweep_run_t *run, const cg_cell_t *cell)
{
    if (cell->source == CG_SOURCE_RUNNER)
        return !run->only_tools && disagreements_of(run, cell->config) < DISAGREEMENTS_TO_MOVE;
    if (cell->source != CG_SOURCE_UNKNOWN ||
        !cg_config_suits_runner(cg_ledger_config(run->ledger, cell->config)))
        return TRUE;
    tell_once(run, "results of an earlier cgsweep are compiled again, once: its runner could "
                   "pass a job that fails under llc");
    return FALSE;
}

static gboolean count_disagreement(cg_sweep_run_t *run, guint32 config, GError **error)
{
    guint count = disagreements_of(run, config) + 1;
    set_disagreements(run, config, count);
    if (count == DISAGREEMENTS_TO_MOVE) {
        const cg_config_t *moved = cg_ledger_config(run->ledger, config);
        g_autofree char *command = cg_config_command(moved, NULL, "FILE");
        cg_note(
            "the fast path passed %u jobs that fail under LLVM %s's tools, so these now go through "
            "the tools: %s; the same command, run again, redoes those that passed before",
            count, moved->llvm, cg_phrase_take(cg_text_line(command)));
    }
    g_autofree char *key = g_strdup_printf("%u", config);
    cg_disagreements_t record = {CG_RUNNER_VERSION, count};
    return cg_store_put(run->store, CG_TABLE_DISAGREEMENTS, key, &record, error);
}

/* Takes note of the disagreements in ANSWER, and of why runners left jobs to the tools. */
static gboolean observe_engines(cg_sweep_run_t *run, const cg_message_t *answer, GError **error)
{
    const char *reason; /* the keys of the answer's details */
    const json_t *unused;
    json_object_foreach (answer->details, reason, unused)
        tell_once(run, cg_phrase("some jobs go through llc and opt, which is slower: %s", reason));
    CG_EACH (const cg_item_t, item, answer->items) {
        const cg_row_t *row = item->row;
        for (guint k = 0; row && k < row->cells->len; k++) {
            const cg_cell_t *cell = &g_array_index(row->cells, cg_cell_t, k);
            if (cell->source == CG_SOURCE_TOOLS_DISAGREE &&
                !count_disagreement(run, cell->config, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* --- A job that was cut short as a known hang is redone once that hang is seen to finish --- */

static gboolean has_finished(const cg_sweep_run_t *run, guint32 finding)
{
    return g_hash_table_contains(run->finished_hangs, GUINT_TO_POINTER(finding));
}

static void learn_finish(cg_sweep_run_t *run, guint32 finding)
{
    g_hash_table_add(run->finished_hangs, GUINT_TO_POINTER(finding));
    cg_ledger_flag(run->ledger, finding, CG_HINT_FINISHES);
}

gboolean cg_jobs_refute_hang(cg_sweep_run_t *run, guint32 finding, GError **error)
{
    if (has_finished(run, finding))
        return TRUE;
    learn_finish(run, finding);
    g_autofree char *key = g_strdup_printf("%u", finding);
    return cg_store_put(run->store, CG_TABLE_FINISHED_HANGS, key, &(cg_finished_hang_t){finding},
                        error);
}

static gboolean observe_hangs(cg_sweep_run_t *run, const cg_message_t *answer, GError **error)
{
    CG_EACH (const cg_hint_t, hint, answer->hints) {
        if ((hint->flags & CG_HINT_FINISHES) &&
            !cg_jobs_refute_hang(run, cg_ledger_finding_number(run->ledger, hint->key), error))
            return FALSE;
    }
    return TRUE;
}

/* Remembers the job of CELL, a result of MODULE in this run, if it was cut short. */
static void watch_if_cut(cg_sweep_run_t *run, const cg_entry_t *module, const cg_cell_t *cell)
{
    if (!cell->cut_short)
        return;
    GPtrArray *jobs = g_hash_table_lookup(run->cut_jobs, GUINT_TO_POINTER(cell->finding));
    if (!jobs) {
        jobs = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
        g_hash_table_insert(run->cut_jobs, GUINT_TO_POINTER(cell->finding), jobs);
    }
    g_autoptr(GArray) config = g_array_new(FALSE, FALSE, sizeof cell->config);
    g_array_append_val(config, cell->config);
    g_ptr_array_add(jobs, cg_entry_copy(module, config));
}

void cg_jobs_redo_cut(cg_sweep_run_t *run)
{
    GHashTableIter at;
    gpointer finding;
    GPtrArray *jobs;
    for (g_hash_table_iter_init(&at, run->cut_jobs);
         g_hash_table_iter_next(&at, &finding, (gpointer *)&jobs);) {
        if (!g_hash_table_contains(run->finished_hangs, finding))
            continue;
        /* The ledger may not have known the finding before, and slots must not cut these again. */
        cg_ledger_flag(run->ledger, GPOINTER_TO_UINT(finding), CG_HINT_FINISHES);
        g_ptr_array_set_free_func(jobs, NULL);
        for (guint i = 0; i < jobs->len; i++)
            cg_scheduler_add(run->scheduler, jobs->pdata[i]);
        guint64 compiled = MIN(jobs->len, run->tally.jobs_compiled);
        run->tally.jobs_compiled -= compiled;
        run->tally.jobs_reused -= jobs->len - compiled;
        g_hash_table_iter_remove(&at);
    }
}

/* --- Reusing stored results --- */

gboolean cg_jobs_recall(cg_sweep_run_t *run, GError **error)
{
    g_autoptr(GHashTable) counts = cg_store_table(run->store, CG_TABLE_DISAGREEMENTS, error);
    g_autoptr(GPtrArray) hangs =
        counts ? cg_store_records(run->store, CG_TABLE_FINISHED_HANGS, error) : NULL;
    if (!hangs || !(run->stored_configs = cg_store_configs(run->store, error)))
        return FALSE;
    g_autoptr(GList) configs = cg_table_keys(counts);
    for (const GList *config = configs; config; config = config->next) {
        /* A later runner starts from zero. */
        const cg_disagreements_t *known = g_hash_table_lookup(counts, config->data);
        if (known->runner == CG_RUNNER_VERSION)
            set_disagreements(run, (guint32)g_ascii_strtoull(config->data, NULL, 10), known->count);
    }
    CG_EACH_POINTER (const cg_finished_hang_t, hang, hangs)
        learn_finish(run, hang->finding);
    return TRUE;
}

/* Counts the findings of CELL, and returns whether one is of a bug that the run had not seen. */
static gboolean sight(cg_sweep_run_t *run, const cg_cell_t *cell)
{
    guint before = run->tally.bugs;
    run->tally.bugs += cell->finding && cg_ledger_sight(run->ledger, cell->finding);
    for (guint i = 0; i < cell->unmasked_count; i++)
        run->tally.bugs += cg_ledger_sight(run->ledger, cell->unmasked[i]);
    return run->tally.bugs > before;
}

static void add_unknown(cg_sweep_run_t *run, const cg_entry_t *entry, const GArray *configs,
                        const cg_row_t *row, GArray *unknown)
{
    if (!configs)
        return;
    guint count = unknown->len;
    g_array_set_size(unknown, count + configs->len);
    for (guint i = 0; i < configs->len; i++) {
        guint32 number = g_array_index(configs, guint32, i);
        const cg_cell_t *cell = cg_row_find(row, number);
        run->tally.jobs++;
        if (cell && cg_cell_is_reusable(cell, run->limits) &&
            cg_ledger_had_findings(run->ledger, cell) && accepts_engine(run, cell) &&
            !(cell->cut_short && has_finished(run, cell->finding))) {
            watch_if_cut(run, entry, cell);
            run->tally.jobs_reused++;
            sight(run, cell);
        } else {
            g_array_index(unknown, guint32, count++) = number;
        }
    }
    g_array_set_size(unknown, count);
}

static char *key_on_any_build(cg_config_t config)
{
    config.build = config.llvm = g_intern_static_string("");
    return cg_config_key(&config);
}

/* Takes out of UNKNOWN the jobs that showed a bug on an earlier build, one for each bug, and
 * schedules them first. */
static void follow_leads(cg_sweep_run_t *run, const cg_entry_t *entry, const cg_row_t *row,
                         GArray *unknown)
{
    g_autoptr(GArray) leads = CG_ROWS(guint32);
    for (guint i = row->cells->len; unknown->len && i-- > 0;) {
        const cg_cell_t *cell = &g_array_index(row->cells, cg_cell_t, i);
        if (cell->config >= run->stored_configs->len ||
            !cg_ledger_is_first_lead(run->ledger, cell->finding))
            continue;
        g_autofree char *wanted =
            key_on_any_build(g_array_index(run->stored_configs, cg_config_t, cell->config));
        for (guint k = unknown->len; k-- > 0;) {
            guint32 number = g_array_index(unknown, guint32, k);
            g_autofree char *key = key_on_any_build(*cg_ledger_config(run->ledger, number));
            if (!g_str_equal(key, wanted))
                continue;
            g_array_append_val(leads, number);
            g_array_remove_index(unknown, k);
        }
    }
    if (leads->len)
        cg_scheduler_add_first(run->scheduler, cg_entry_copy(entry, leads));
}

gboolean cg_jobs_schedule(cg_sweep_run_t *run, const GPtrArray *modules, GError **error)
{
    g_autofree cg_hash_t *hashes = g_new(cg_hash_t, modules->len);
    for (guint i = 0; i < modules->len; i++)
        hashes[i] = ((const cg_entry_t *)modules->pdata[i])->hash;
    g_autoptr(GPtrArray) stored =
        run->store ? cg_store_rows(run->store, hashes, modules->len, error) : NULL;
    if (run->store && !stored)
        return FALSE;
    g_autoptr(cg_row_t) row = cg_row_new();
    g_autoptr(GArray) unknown = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint i = 0; i < modules->len; i++) {
        const cg_entry_t *entry = modules->pdata[i];
        if (stored && !cg_row_decode_since(row, g_bytes_get_data(stored->pdata[i], NULL),
                                           g_bytes_get_size(stored->pdata[i]),
                                           run->is_forced ? run->id.sweep : 0, error))
            return FALSE;
        g_array_set_size(unknown, 0);
        add_unknown(run, entry, run->configs, row, unknown);
        add_unknown(run, entry, entry->configs, row, unknown);
        if (stored)
            follow_leads(run, entry, row, unknown);
        if (stored && unknown->len)
            cg_scheduler_add(run->scheduler, cg_entry_copy(entry, unknown));
    }
    return TRUE;
}

/* --- Shards --- */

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
        watch_if_cut(run, assigned->entry, cell);
        if (sight(run, cell))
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
    if (!cg_ledger_accept(run->ledger, answer, error) || !observe_engines(run, answer, error) ||
        !observe_hangs(run, answer, error))
        return FALSE;
    CG_EACH (const cg_item_t, item, answer->items) {
        if ((item->row || item->entry) && item->place < shard->len)
            record_item(run, &g_array_index(shard, cg_shard_item_t, item->place), item);
    }
    cg_scheduler_charge(run->scheduler, answer->cpu_us);
    cg_jobs_redo_cut(run);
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

gboolean cg_jobs_assign(cg_sweep_run_t *run)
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
