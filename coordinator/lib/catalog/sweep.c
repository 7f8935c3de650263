#include "coordinator/lib/catalog/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/error.h"

enum {
    ROWS_PER_READ = 1024
};

/* One name of a module. It is small, because a sweep may have millions. */
struct name {
    cg_hash_t hash;
    const char *text;
    const GArray *configs; /* the module's own jobs, ascending and not in the matrix; or NULL */
    guint64 size;
};

struct cg_listing {
    GArray *names; /* by hash and then text, so a module's first name stands for it */
    GStringChunk *texts;
    GHashTable *config_sets; /* few differ, so modules share them */
    GByteArray *in_matrix;   /* by configuration */
};

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    guint32 left = *(const guint32 *)a;
    guint32 right = *(const guint32 *)b;
    return (left > right) - (left < right);
}

static gboolean holds(const GArray *numbers, guint32 number)
{
    return numbers && bsearch(&number, numbers->data, numbers->len, sizeof number, compare_numbers);
}

static gboolean in_matrix(const cg_listing_t *listing, guint32 config)
{
    return config < listing->in_matrix->len && listing->in_matrix->data[config];
}

static void sort_uniquely(GArray *numbers)
{
    g_array_sort(numbers, compare_numbers);
    for (guint i = numbers->len; i-- > 1;) {
        if (g_array_index(numbers, guint32, i) == g_array_index(numbers, guint32, i - 1))
            g_array_remove_index(numbers, i);
    }
}

/* The configurations of A and B (either may be NULL) that are not in the matrix. It is shared. */
static const GArray *config_set(cg_listing_t *listing, const GArray *a, const GArray *b)
{
    g_autoptr(GArray) set = g_array_new(FALSE, FALSE, sizeof(guint32));
    const GArray *sources[] = {a, b};
    for (guint s = 0; s < G_N_ELEMENTS(sources); s++) {
        for (guint i = 0; sources[s] && i < sources[s]->len; i++) {
            if (!in_matrix(listing, g_array_index(sources[s], guint32, i)))
                g_array_append_val(set, g_array_index(sources[s], guint32, i));
        }
    }
    if (!set->len)
        return NULL;
    sort_uniquely(set);
    g_autoptr(GBytes) key = g_bytes_new(set->data, set->len * sizeof(guint32));
    if (!g_hash_table_contains(listing->config_sets, key))
        g_hash_table_insert(listing->config_sets, g_bytes_ref(key), g_array_ref(set));
    return g_hash_table_lookup(listing->config_sets, key);
}

static void add_entry(cg_entry_t *entry, gpointer data)
{
    cg_sweep_t *sweep = data;
    if (entry->reason) {
        g_ptr_array_add(sweep->left_out, entry);
        return;
    }
    cg_listing_t *listing = sweep->listing;
    struct name name = {entry->hash, g_string_chunk_insert(listing->texts, entry->name),
                        entry->configs ? config_set(listing, entry->configs, NULL) : NULL,
                        entry->size};
    g_array_append_val(listing->names, name);
    cg_entry_free(entry);
}

static int compare_hashes(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(cg_hash_t));
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    int order = compare_hashes(a, b);
    return order ? order : strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

static guint jobs_of(const cg_sweep_t *sweep, const struct name *module)
{
    return sweep->configs->len + (module->configs ? module->configs->len : 0);
}

/* The parts of a sweep may list one file twice, and one module under several names. */
static void fold_names(cg_sweep_t *sweep)
{
    GArray *names = sweep->listing->names;
    g_array_sort(names, compare_names);
    struct name *all = (struct name *)names->data;
    guint kept = 0;
    for (guint next = 0; next < names->len; sweep->modules++) {
        struct name *module = &all[kept];
        for (all[kept++] = all[next++]; next < names->len && !compare_hashes(module, &all[next]);
             next++) {
            if (module->configs != all[next].configs)
                module->configs = config_set(sweep->listing, module->configs, all[next].configs);
            if (!g_str_equal(all[kept - 1].text, all[next].text))
                all[kept++] = all[next];
        }
        sweep->jobs += jobs_of(sweep, module);
    }
    g_array_set_size(names, kept);
    sweep->duplicates = kept - sweep->modules;
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    const cg_entry_t *left = *(cg_entry_t *const *)a;
    const cg_entry_t *right = *(cg_entry_t *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : strcmp(left->detail, right->detail);
}

static void fold_left_out(GPtrArray *entries)
{
    g_ptr_array_sort(entries, compare_entries);
    for (guint i = entries->len; i-- > 1;) {
        if (!compare_entries(&entries->pdata[i], &entries->pdata[i - 1]))
            g_ptr_array_remove_index_fast(entries, i);
    }
    g_ptr_array_sort(entries, compare_entries);
}

static void read_matrix(cg_sweep_t *sweep)
{
    GArray *configs = sweep->configs = sweep->description->configs;
    GByteArray *flags = sweep->listing->in_matrix;
    for (guint i = 0; i < configs->len; i++) {
        guint32 config = g_array_index(configs, guint32, i);
        while (flags->len <= config)
            g_byte_array_append(flags, (const guint8 *)"", 1);
        flags->data[config] = TRUE;
    }
    sort_uniquely(sweep->configs);
}

static gboolean is_complete(const cg_sweep_t *sweep)
{
    guint complete = 0;
    CG_EACH_POINTER (cg_run_progress_t, run, sweep->runs)
        complete += run->state == CG_RUN_COMPLETE;
    return complete >= sweep->description->parts;
}

static cg_sweep_t *new_sweep(void)
{
    cg_sweep_t *sweep = g_new0(cg_sweep_t, 1);
    sweep->left_out = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    sweep->listing = g_new(cg_listing_t, 1);
    *sweep->listing = (cg_listing_t){
        g_array_new(FALSE, FALSE, sizeof(struct name)), g_string_chunk_new(1 << 16),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                              (GDestroyNotify)g_array_unref),
        g_byte_array_new()};
    return sweep;
}

static cg_sweep_description_t *read_description(cg_store_t *store, guint32 number, GError **error)
{
    guint32 latest = 0;
    if (!cg_store_latest_sweep(store, &latest, error))
        return NULL;
    number = number ? number : latest;
    void *description = NULL;
    if (!latest)
        cg_fail(error, CG_ERROR_INPUT, "no sweep has run yet; start with: cgsweep%s CORPUS",
                cg_store_flags(store));
    else if (cg_store_get(store, CG_TABLE_SWEEPS, number, &description, error) && !description)
        cg_fail(error, CG_ERROR_INPUT, "there is no sweep %u%s; the latest is sweep %u", number,
                number < latest ? " any more" : "", latest);
    return description;
}

cg_sweep_t *cg_sweep_load(cg_store_t *store, guint32 number, GError **error)
{
    g_autoptr(cg_sweep_t) sweep = new_sweep();
    sweep->description = read_description(store, number, error);
    if (!sweep->description)
        return NULL;
    sweep->number = sweep->description->number;
    read_matrix(sweep);
    sweep->runs = cg_store_sweep_runs(store, sweep->number, error);
    if (!sweep->runs || !cg_store_each_entry(store, sweep->number, add_entry, sweep, error))
        return NULL;
    sweep->complete = is_complete(sweep);
    fold_names(sweep);
    fold_left_out(sweep->left_out);
    return g_steal_pointer(&sweep);
}

void cg_sweep_free(cg_sweep_t *sweep)
{
    g_array_unref(sweep->listing->names);
    g_string_chunk_free(sweep->listing->texts);
    g_hash_table_unref(sweep->listing->config_sets);
    g_byte_array_unref(sweep->listing->in_matrix);
    g_free(sweep->listing);
    cg_record_unref(sweep->description);
    g_clear_pointer(&sweep->runs, g_ptr_array_unref);
    g_ptr_array_unref(sweep->left_out);
    g_free(sweep);
}

static void keep_jobs(const cg_listing_t *listing, const struct name *module, cg_row_t *row)
{
    cg_cell_t *cells = (cg_cell_t *)row->cells->data;
    guint kept = 0;
    for (guint i = 0; i < row->cells->len; i++) {
        if (in_matrix(listing, cells[i].config) || holds(module->configs, cells[i].config))
            cells[kept++] = cells[i];
    }
    g_array_set_size(row->cells, kept);
    if (!in_matrix(listing, row->slowest_config) && !holds(module->configs, row->slowest_config))
        row->slowest_ms = row->slowest_config = 0;
}

const char *cg_sweep_narrow(const cg_sweep_t *sweep, const cg_hash_t *hash, cg_row_t *row)
{
    const GArray *names = sweep->listing->names;
    const struct name *first = (const struct name *)names->data;
    const struct name *module =
        names->len ? bsearch(hash, first, names->len, sizeof *first, compare_hashes) : NULL;
    if (!module)
        return NULL;
    while (module > first && !compare_hashes(module - 1, hash))
        module--;
    keep_jobs(sweep->listing, module, row);
    return module->text;
}

static int compare_texts(gconstpointer a, gconstpointer b)
{
    const struct name *left = *(const struct name *const *)a;
    const struct name *right = *(const struct name *const *)b;
    int order = strcmp(left->text, right->text);
    return order ? order : compare_hashes(left, right);
}

static GPtrArray *modules_by_name(const GArray *names)
{
    GPtrArray *modules = g_ptr_array_sized_new(names->len);
    for (guint i = 0; i < names->len; i++) {
        struct name *name = &g_array_index(names, struct name, i);
        if (!i || compare_hashes(name - 1, name))
            g_ptr_array_add(modules, name);
    }
    g_ptr_array_sort(modules, compare_texts);
    return modules;
}

static void list_duplicates(const GArray *names, const struct name *module, GPtrArray *duplicates)
{
    const struct name *end = &g_array_index(names, struct name, names->len);
    g_ptr_array_set_size(duplicates, 0);
    for (const struct name *next = module + 1; next < end && !compare_hashes(next, module); next++)
        g_ptr_array_add(duplicates, (gpointer)next->text);
    g_ptr_array_add(duplicates, NULL);
}

static GPtrArray *read_rows(cg_store_t *store, const GPtrArray *modules, guint first,
                            GError **error)
{
    cg_hash_t hashes[ROWS_PER_READ];
    guint count = MIN(modules->len - first, ROWS_PER_READ);
    for (guint i = 0; i < count; i++)
        hashes[i] = ((const struct name *)modules->pdata[first + i])->hash;
    return cg_store_rows(store, hashes, count, error);
}

gboolean cg_sweep_each_module(const cg_sweep_t *sweep, cg_store_t *store, cg_module_visitor_t visit,
                              gpointer data, GError **error)
{
    g_autoptr(GPtrArray) modules = modules_by_name(sweep->listing->names);
    g_autoptr(GPtrArray) duplicates = g_ptr_array_new();
    g_autoptr(cg_row_t) row = cg_row_new();
    for (guint first = 0; first < modules->len; first += ROWS_PER_READ) {
        g_autoptr(GPtrArray) rows = read_rows(store, modules, first, error);
        if (!rows)
            return FALSE;
        for (guint i = 0; i < rows->len; i++) {
            const struct name *name = modules->pdata[first + i];
            gsize size = 0;
            const void *bytes = g_bytes_get_data(rows->pdata[i], &size);
            if (!cg_row_decode(row, bytes, size, error))
                return FALSE;
            keep_jobs(sweep->listing, name, row);
            list_duplicates(sweep->listing->names, name, duplicates);
            cg_swept_module_t module = {
                name->hash,    name->text,           (const char *const *)duplicates->pdata,
                name->size,    jobs_of(sweep, name), row,
                rows->pdata[i]};
            if (!visit(&module, data, error))
                return FALSE;
        }
    }
    return TRUE;
}
