#include "coordinator/sweep/intake.h"

#include <string.h>

#include "coordinator/sweep/jobs.h"
#include "proto/base/error.h"
#include "proto/base/files.h"

enum {
    FILES_PER_SCAN_MAX = 128,
    ENTRIES_PER_SCAN_MAX = 512,
    FIRST_SCAN = 4
};
enum {
    BLOCK_ENTRIES = 4096,
    BLOCK_US = 1000000
};

/* A file, or with a count a range of a pack. */
struct source {
    cg_entry_t *entry;
    guint64 count;
    gboolean is_shared; /* a pack: each --part reads it, and keeps its own modules */
};

struct cg_intake {
    cg_sweep_run_t *run;
    cg_walk_t *walk; /* NULL at its end */
    const char *const *roots;
    GQueue sources; /* of struct source: packs, and what a lost rank did not scan */
    guint scans;    /* under way */
    guint64 handed_out;
    GPtrArray *arrived;
    GStringChunk *hashes;
    GHashTable *seen;
    GPtrArray *block;
    guint32 blocks;
    gint64 stored_at;
    char *first_left_out;
};

static void free_source(gpointer data)
{
    struct source *source = data;
    cg_entry_free(source->entry);
    g_free(source);
}

static struct source *new_source(cg_entry_t *entry, guint64 count, gboolean is_shared)
{
    struct source *source = g_new(struct source, 1);
    *source = (struct source){entry, count, is_shared};
    return source;
}

cg_intake_t *cg_intake_new(cg_sweep_run_t *run, cg_walk_t *walk, const char *const *roots)
{
    cg_intake_t *intake = g_new0(cg_intake_t, 1);
    intake->run = run;
    intake->walk = walk;
    intake->roots = roots;
    intake->arrived = g_ptr_array_new();
    intake->hashes = g_string_chunk_new(1 << 20);
    intake->seen = g_hash_table_new(cg_hash_bucket, cg_hash_equal);
    intake->block = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    return intake;
}

void cg_intake_free(cg_intake_t *intake)
{
    g_list_free_full(intake->sources.head, free_source);
    for (guint i = 0; i < intake->arrived->len; i++)
        cg_entry_free(intake->arrived->pdata[i]);
    g_ptr_array_unref(intake->arrived);
    g_hash_table_unref(intake->seen);
    g_string_chunk_free(intake->hashes);
    g_ptr_array_unref(intake->block);
    g_free(intake->first_left_out);
    g_free(intake);
}

static gboolean is_in_part(const cg_sweep_run_t *run, const cg_hash_t *hash)
{
    return run->parts <= 1 || cg_hash_bucket(hash) % run->parts == run->part - 1;
}

/* By its absolute path, since the parts of one sweep may spell the corpus differently. */
static gboolean is_file_in_part(const cg_sweep_run_t *run, const char *name)
{
    if (run->parts == 1)
        return TRUE;
    g_autofree char *path = cg_absolute_path(name);
    cg_hash_t hash = cg_hash(path, strlen(path));
    return is_in_part(run, &hash);
}

static struct source *walk_on(cg_intake_t *intake)
{
    while (intake->walk) {
        g_autoptr(cg_entry_t) entry = cg_walk_next(intake->walk);
        if (!entry) {
            intake->walk = NULL;
            break;
        }
        gboolean is_root = intake->run->parts > 1 && g_strv_contains(intake->roots, entry->name);
        /* A folder that cannot be read may hold files of every part. */
        if (!is_root && !cg_reason_is_read_failure(entry->reason) &&
            !is_file_in_part(intake->run, entry->name))
            continue;
        if (!entry->reason)
            return new_source(g_steal_pointer(&entry), 0, is_root);
        g_ptr_array_add(intake->arrived, g_steal_pointer(&entry));
    }
    return NULL;
}

/* Takes at most MOST entries of a pack. */
static struct source *next_source(cg_intake_t *intake, guint64 most)
{
    struct source *first = g_queue_peek_head(&intake->sources);
    if (!first)
        return walk_on(intake);
    if (first->count <= most)
        return g_queue_pop_head(&intake->sources);
    struct source *start = new_source(cg_entry_copy(first->entry, NULL), most, first->is_shared);
    first->entry->index += most;
    first->count -= most;
    return start;
}

static gboolean renumber_own_configs(cg_sweep_run_t *run, cg_message_t *answer, GError **error)
{
    guint count = (guint)json_array_size(answer->details);
    g_autofree cg_config_t *configs = g_new(cg_config_t, count + 1);
    g_autofree guint32 *numbers = g_new(guint32, count + 1);
    for (guint i = 0; i < count; i++) {
        const json_t *stored = json_array_get(answer->details, i);
        if (!cg_record_from_json(&cg_config_record, stored, &configs[i], error))
            return FALSE;
    }
    run->has_own_configs |= count > 0;
    if (!cg_ledger_number_configs(run->ledger, configs, count, numbers, error))
        return FALSE;
    for (guint i = 0; i < count; i++)
        cg_scheduler_declare(run->scheduler, numbers[i], &configs[i]);
    for (guint i = 0; i < answer->items->len; i++) {
        GArray *own = g_array_index(answer->items, cg_item_t, i).entry->configs;
        for (guint k = own ? own->len : 0; k-- > 0;) {
            guint32 number = numbers[g_array_index(own, guint32, k)];
            g_array_index(own, guint32, k) = number;
            /* A module's own target may be one of the matrix, and a job is done once. */
            if (cg_run_has_config(run, number))
                g_array_remove_index(own, k);
        }
    }
    return TRUE;
}

static gboolean receive_scan(gpointer owner, gpointer payload, cg_message_t *answer, GError **error)
{
    cg_intake_t *intake = owner;
    GPtrArray *sources = payload;
    if (!answer->is_last)
        return TRUE;
    if (!renumber_own_configs(intake->run, answer, error))
        return FALSE;
    CG_EACH (cg_item_t, item, answer->items) {
        gboolean is_shared = ((struct source *)sources->pdata[item->place])->is_shared;
        if (item->count)
            g_queue_push_tail(&intake->sources,
                              new_source(g_steal_pointer(&item->entry), item->count, is_shared));
        else if (!is_shared || cg_reason_is_temporary(item->entry->reason) ||
                 is_in_part(intake->run, &item->entry->hash))
            g_ptr_array_add(intake->arrived, g_steal_pointer(&item->entry));
    }
    CG_EACH (const cg_item_t, item, answer->items)
        g_clear_pointer(&sources->pdata[item->place], free_source);
    return TRUE;
}

/* The sources that have had no answer are scanned again. */
static void end_scan(gpointer owner, gpointer payload, G_GNUC_UNUSED gboolean is_done)
{
    cg_intake_t *intake = owner;
    g_autoptr(GPtrArray) sources = payload;
    intake->scans--;
    for (guint i = 0; i < sources->len; i++) {
        if (sources->pdata[i])
            g_queue_push_head(&intake->sources, sources->pdata[i]);
    }
}

gboolean cg_intake_assign(cg_intake_t *intake)
{
    cg_sweep_run_t *run = intake->run;
    guint slots = cg_grid_slots(run->grid);
    /* Each scan may bring a full batch, which the scheduler must have room for. */
    if (cg_scheduler_is_full(run->scheduler, slots, (guint64)intake->scans * FILES_PER_SCAN_MAX))
        return FALSE;
    /* The first scans are small, so that a small corpus is spread over all slots. */
    guint64 size = FIRST_SCAN + intake->handed_out / slots;
    g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_SCAN, 0);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint64 taken = 0; taken < MIN(size, FILES_PER_SCAN_MAX);) {
        struct source *source = next_source(intake, MIN(size, ENTRIES_PER_SCAN_MAX));
        if (!source)
            break;
        g_ptr_array_add(sources, source);
        cg_message_add_item(
            task, (cg_item_t){.count = source->count, .entry = cg_entry_copy(source->entry, NULL)});
        taken += MAX(source->count, 1);
        intake->handed_out += MAX(source->count, 1);
    }
    if (!sources->len)
        return FALSE;
    intake->scans++;
    cg_grid_assign(run->grid, task, NULL,
                   (cg_task_t){receive_scan, end_scan, intake, g_steal_pointer(&sources)});
    return TRUE;
}

void cg_intake_add(cg_intake_t *intake, cg_entry_t *entry)
{
    g_ptr_array_add(intake->arrived, entry);
}

/* Counts ENTRY, and returns whether it is a module that was not seen before. */
static gboolean count_entry(cg_intake_t *intake, const cg_entry_t *entry)
{
    cg_run_counts_t *tally = &intake->run->tally;
    cg_run_note_undone(intake->run, entry->reason, FALSE, entry->name, entry->detail);
    if (entry->reason) {
        if (!tally->left_out++)
            intake->first_left_out =
                g_strdup_printf("%s: %s", entry->name,
                                *entry->detail ? entry->detail : cg_reason_name(entry->reason));
        return FALSE;
    }
    if (g_hash_table_contains(intake->seen, &entry->hash)) {
        tally->duplicates++;
        return FALSE;
    }
    g_hash_table_add(
        intake->seen,
        g_string_chunk_insert_len(intake->hashes, (const char *)&entry->hash, sizeof entry->hash));
    tally->modules++;
    if (intake->run->seeds)
        cg_seeds_offer(intake->run->seeds, entry);
    return TRUE;
}

gboolean cg_intake_flush(cg_intake_t *intake, GError **error)
{
    const cg_sweep_run_t *run = intake->run;
    if (!intake->block->len || (run->store && !run->id.run))
        return TRUE;
    if (run->store &&
        !cg_store_put_listing(run->store, run->id.run, intake->blocks++, intake->block, error))
        return FALSE;
    g_ptr_array_set_size(intake->block, 0);
    intake->stored_at = g_get_monotonic_time();
    return TRUE;
}

gboolean cg_intake_admit(cg_intake_t *intake, GError **error)
{
    cg_sweep_run_t *run = intake->run;
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    for (guint i = 0; i < intake->arrived->len; i++) {
        if (count_entry(intake, intake->arrived->pdata[i]))
            g_ptr_array_add(modules, intake->arrived->pdata[i]);
        g_ptr_array_add(intake->block, intake->arrived->pdata[i]);
    }
    g_ptr_array_set_size(intake->arrived, 0);
    if (modules->len && (!cg_run_begin(run, error) || !cg_jobs_schedule(run, modules, error)))
        return FALSE;
    run->tally.is_listed = !intake->walk && !intake->sources.length && !intake->scans;
    gboolean is_due = (run->tally.is_listed && !run->tally.grows_until) ||
                      intake->block->len >= BLOCK_ENTRIES ||
                      g_get_monotonic_time() - intake->stored_at >= BLOCK_US;
    return !is_due || cg_intake_flush(intake, error);
}

const char *cg_intake_first_left_out(const cg_intake_t *intake)
{
    return intake->first_left_out;
}
