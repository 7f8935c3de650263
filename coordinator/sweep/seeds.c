#include "coordinator/sweep/seeds.h"

#include <string.h>

enum {
    SAMPLE_MAX = 20000,
    SAMPLED_BYTES_MAX = 256 << 10,
    KEPT_MAX = 8000,
    PARENT_BYTES_MAX = 8 << 10
};
/* Of one task. */
enum {
    FROM_CORPUS = 8,
    FROM_REPRODUCERS = 1,
    FROM_FAILING = 2,
    FROM_KEPT = 20
};

struct cg_seeds {
    cg_store_t *store;
    GRand *random;
    GPtrArray *sample, *reproducers; /* of cg_entry_t */
    guint64 offered;
    GPtrArray *kept, *failing; /* of cg_grown_t */
    GHashTable *listed;        /* the entries of all that fail, by hash */
};

cg_seeds_t *cg_seeds_new(cg_store_t *store, guint32 seed)
{
    cg_seeds_t *seeds = g_new0(cg_seeds_t, 1);
    seeds->store = store;
    seeds->random = g_rand_new_with_seed(seed);
    seeds->sample = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    seeds->reproducers = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    seeds->kept = g_ptr_array_new_with_free_func(cg_record_unref);
    seeds->failing = g_ptr_array_new_with_free_func(cg_record_unref);
    seeds->listed =
        g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, NULL, (GDestroyNotify)cg_entry_free);
    return seeds;
}

void cg_seeds_free(cg_seeds_t *seeds)
{
    g_rand_free(seeds->random);
    g_ptr_array_unref(seeds->sample);
    g_ptr_array_unref(seeds->reproducers);
    g_ptr_array_unref(seeds->kept);
    g_ptr_array_unref(seeds->failing);
    g_hash_table_unref(seeds->listed);
    g_free(seeds);
}

static guint any_place(cg_seeds_t *seeds, const GPtrArray *items)
{
    return (guint)g_rand_int_range(seeds->random, 0, (gint32)items->len);
}

void cg_seeds_offer(cg_seeds_t *seeds, const cg_entry_t *entry)
{
    if (entry->bytes) {
        cg_entry_t *copy = cg_entry_copy(entry, NULL);
        g_hash_table_replace(seeds->listed, &copy->hash, copy);
    }
    if (entry->bytes || entry->size > SAMPLED_BYTES_MAX ||
        g_rand_double(seeds->random) * (double)++seeds->offered > SAMPLE_MAX)
        return;
    if (seeds->sample->len == SAMPLE_MAX)
        g_ptr_array_remove_index_fast(seeds->sample, any_place(seeds, seeds->sample));
    g_ptr_array_add(seeds->sample, cg_entry_copy(entry, NULL));
}

void cg_seeds_restore_bytes(const cg_seeds_t *seeds, cg_entry_t *entry)
{
    const cg_entry_t *grown = g_hash_table_lookup(seeds->listed, &entry->hash);
    entry->bytes = grown ? g_bytes_ref(grown->bytes) : NULL;
}

static gboolean load_reproducers(cg_seeds_t *seeds, GError **error)
{
    g_autoptr(GPtrArray) findings = cg_store_findings(seeds->store, error);
    g_autoptr(GHashTable) reductions =
        findings ? cg_store_table(seeds->store, CG_TABLE_RESULTS + CG_REDUCE, error) : NULL;
    for (guint i = 0; reductions && i < findings->len; i++) {
        const cg_finding_t *finding = findings->pdata[i];
        g_autofree char *key = g_strdup_printf("%u", i);
        const cg_reduction_t *reduction = g_hash_table_lookup(reductions, key);
        if (!finding || cg_is_grown_name(finding->module) || !reduction || !reduction->module ||
            strlen(reduction->module) > PARENT_BYTES_MAX)
            continue;
        GBytes *bytes = g_bytes_new(reduction->module, strlen(reduction->module));
        cg_entry_t *entry = cg_entry_of_module(finding->module, bytes);
        entry->bytes = bytes;
        g_ptr_array_add(seeds->reproducers, entry);
    }
    return reductions != NULL;
}

/* One with a RUN line has a target's own intrinsics, which other targets cannot take. */
static void add(cg_seeds_t *seeds, cg_grown_t *grown)
{
    if (!grown->config)
        g_ptr_array_add(seeds->kept, cg_record_ref(grown));
    else if (strlen(grown->text) <= PARENT_BYTES_MAX && !g_str_has_prefix(grown->text, "; RUN:"))
        g_ptr_array_add(seeds->failing, cg_record_ref(grown));
}

gboolean cg_seeds_load(cg_seeds_t *seeds, GPtrArray *failing, GError **error)
{
    g_autoptr(GPtrArray) stored = cg_store_records(seeds->store, CG_TABLE_GROWN, error);
    for (guint i = 0; stored && i < stored->len; i++) {
        cg_grown_t *grown = stored->pdata[i];
        add(seeds, grown);
        if (grown->config)
            g_ptr_array_add(failing, cg_record_ref(grown));
    }
    return stored && load_reproducers(seeds, error);
}

/* One text may fail in several ways, each under its own configuration. */
static char *key_of(const cg_grown_t *grown)
{
    cg_hash_t hash = cg_hash(grown->text, strlen(grown->text));
    g_autofree char *digits = cg_hash_hex(&hash);
    return g_strdup_printf("%s:%" G_GINT64_MODIFIER "x", digits, grown->key);
}

gboolean cg_seeds_keep(cg_seeds_t *seeds, cg_grown_t *grown, GError **error)
{
    while (seeds->kept->len >= KEPT_MAX) {
        guint place = any_place(seeds, seeds->kept);
        g_autofree char *old = key_of(seeds->kept->pdata[place]);
        if (!cg_store_put(seeds->store, CG_TABLE_GROWN, old, NULL, error))
            return FALSE;
        g_ptr_array_remove_index_fast(seeds->kept, place);
    }
    g_autofree char *key = key_of(grown);
    add(seeds, grown);
    return cg_store_put(seeds->store, CG_TABLE_GROWN, key, grown, error);
}

static void choose_entries(cg_seeds_t *seeds, const GPtrArray *entries, guint count,
                           cg_message_t *task)
{
    for (guint i = 0; i < MIN(count, entries->len); i++)
        cg_message_add_item(
            task,
            (cg_item_t){.entry = cg_entry_copy(entries->pdata[any_place(seeds, entries)], NULL)});
}

/* What was new to one backend is likelier to lead further there, but may do so on any. */
static void choose_grown(cg_seeds_t *seeds, const GPtrArray *modules, guint count,
                         const char *backend, cg_message_t *task)
{
    enum {
        LOOKS = 6
    };
    for (guint i = 0; i < MIN(count, modules->len); i++) {
        const cg_grown_t *grown = modules->pdata[any_place(seeds, modules)];
        for (guint looks = 1; looks < LOOKS && grown->backend != backend; looks++)
            grown = modules->pdata[any_place(seeds, modules)];
        cg_message_add_item(task, (cg_item_t){.entry = cg_grown_entry(grown)});
    }
}

void cg_seeds_choose(cg_seeds_t *seeds, const char *backend, gboolean is_blind, cg_message_t *task)
{
    choose_entries(seeds, seeds->sample, FROM_CORPUS, task);
    choose_entries(seeds, seeds->reproducers, FROM_REPRODUCERS, task);
    if (!is_blind) {
        choose_grown(seeds, seeds->failing, FROM_FAILING, backend, task);
        choose_grown(seeds, seeds->kept, FROM_KEPT, backend, task);
    }
}
