#include "coordinator/lib/catalog/comparison.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "coordinator/lib/catalog/job_change.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"

struct comparer {
    const cg_catalog_t *catalog;
    cg_comparison_t *comparison;
    const char **twin_keys;   /* by configuration number, for the two builds */
    GHashTable *dead_before;  /* a set of twin keys */
    GHashTable *newly_dead;   /* cg_dead_config_t by twin key */
    GHashTable *cells_before; /* of the module at hand, by twin key */
    cg_row_t *row;
    guint64 compiled, failed; /* on the build under test */
    guint64 unfinished, unmatched;
    cg_reason_t why_unfinished; /* of the last such job */
};

/* The same for one job on two builds. Interned. */
static const char *twin_key(cg_config_t config)
{
    config.build = config.llvm = g_intern_static_string("");
    config.assembly = FALSE;
    config.unmask = 0;
    g_autofree char *key = cg_config_key(&config);
    return g_intern_string(key);
}

static void index_configs(struct comparer *comparer, const cg_sweep_t *sweep)
{
    const cg_catalog_t *catalog = comparer->catalog;
    const char *baseline = comparer->comparison->baseline->build;
    const char *tested = comparer->comparison->tested->build;
    for (guint number = 1; number < catalog->configs->len; number++) {
        const cg_config_t *config = cg_catalog_config(catalog, number);
        if (config->build == baseline || config->build == tested)
            comparer->twin_keys[number] = twin_key(*config);
    }
    g_autoptr(GList) sweeps = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_SWEEPS]);
    for (const GList *each = sweeps; each; each = each->next) {
        CG_EACH (const cg_dead_config_t, dead, ((cg_sweep_description_t *)each->data)->dead) {
            if (dead->config.build == baseline)
                g_hash_table_add(comparer->dead_before, (gpointer)twin_key(dead->config));
        }
    }
    CG_EACH (cg_dead_config_t, dead, sweep->description->dead) {
        const char *key = twin_key(dead->config);
        if (dead->config.build == tested && !g_hash_table_contains(comparer->dead_before, key))
            g_hash_table_insert(comparer->newly_dead, (gpointer)key, dead);
    }
}

static gboolean has_backend(const cg_toolchain_t *toolchain, const char *triple)
{
    g_auto(GStrv) architectures = g_strsplit(toolchain->architectures, " ", -1);
    for (char **name = architectures; *name; name++) {
        if (cg_backend(*name) == cg_backend(triple))
            return TRUE;
    }
    return FALSE;
}

/* Whether the baseline lacks a result for CELL's job only because it was not given that job. */
static gboolean could_have_run_before(const struct comparer *comparer, const cg_cell_t *cell)
{
    return !comparer->comparison->has_run_baseline &&
           !g_hash_table_contains(comparer->dead_before, comparer->twin_keys[cell->config]) &&
           has_backend(comparer->comparison->baseline,
                       cg_catalog_config(comparer->catalog, cell->config)->triple);
}

/* A module that both builds are forbidden to compile says nothing, however often it is tried. */
static gboolean is_unfinished(const cg_cell_t *cell, const cg_cell_t *twin)
{
    gboolean is_forbidden =
        cell->reason == CG_REASON_DENIED || cell->reason == CG_REASON_UNCONTAINED;
    return is_forbidden ? twin && twin->outcome == CG_OK : cg_reason_is_temporary(cell->reason);
}

static gboolean was_compiled(const cg_cell_t *cell)
{
    return cell->outcome == CG_OK || cg_outcome_is_failure(cell->outcome);
}

static void add_if_changed(const struct comparer *comparer, const cg_job_pair_t *pair)
{
    cg_job_change_t job;
    if (!cg_judge_job(comparer->catalog, pair, &job))
        return;
    g_array_append_val(comparer->comparison->jobs, job);
    comparer->comparison->counts[job.kind]++;
}

static void compare_job(struct comparer *comparer, const cg_module_t *module,
                        const cg_cell_t *after)
{
    const char *key = comparer->twin_keys[after->config];
    const cg_cell_t *before = g_hash_table_lookup(comparer->cells_before, key);
    const cg_bug_t *bug = cg_catalog_bug_of(comparer->catalog, after->finding);
    gboolean fails = after->outcome == CG_INVALID || (bug && !bug->ignored);
    comparer->compiled += was_compiled(after);
    comparer->failed += fails;
    if (is_unfinished(after, before) || (before && is_unfinished(before, after))) {
        if (fails || is_unfinished(after, before)) {
            comparer->unfinished++;
            comparer->why_unfinished = (fails ? before : after)->reason;
        }
        g_hash_table_remove(comparer->cells_before, key);
    } else if (!before) {
        comparer->unmatched += fails && could_have_run_before(comparer, after);
    } else {
        comparer->comparison->compared += was_compiled(before) && after->outcome != CG_SKIPPED;
        /* A configuration whose object writer has broken is dead, but still swept as assembly. */
        if (after->outcome != CG_OK || !g_hash_table_contains(comparer->newly_dead, key)) {
            add_if_changed(comparer, &(cg_job_pair_t){module, comparer->row, before, after, NULL});
            g_hash_table_remove(comparer->cells_before, key);
        }
    }
}

static void compare_dead_jobs(const struct comparer *comparer, const cg_module_t *module)
{
    GHashTableIter each;
    gpointer key = NULL;
    gpointer dead = NULL;
    g_hash_table_iter_init(&each, comparer->newly_dead);
    while (g_hash_table_iter_next(&each, &key, &dead)) {
        const cg_cell_t *before = g_hash_table_lookup(comparer->cells_before, key);
        if (before)
            add_if_changed(comparer, &(cg_job_pair_t){module, comparer->row, before, NULL, dead});
    }
}

static gboolean is_on(const struct comparer *comparer, const cg_cell_t *cell,
                      const cg_toolchain_t *toolchain)
{
    return cg_catalog_knows(comparer->catalog, cell) &&
           cg_catalog_config(comparer->catalog, cell->config)->build == toolchain->build;
}

static void index_cells_before(const struct comparer *comparer, const cg_row_t *row)
{
    CG_EACH (cg_cell_t, cell, row->cells) {
        if (is_on(comparer, cell, comparer->comparison->baseline))
            g_hash_table_insert(comparer->cells_before, (gpointer)comparer->twin_keys[cell->config],
                                cell);
    }
}

/* Two builds may differ in their backends, CPUs and passes. */
static void count_only_before(const struct comparer *comparer, const cg_row_t *row)
{
    cg_comparison_t *comparison = comparer->comparison;
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (cell->outcome != CG_OK || !is_on(comparer, cell, comparison->baseline))
            continue;
        const char *key = comparer->twin_keys[cell->config];
        comparison->only_before += g_hash_table_contains(comparer->cells_before, key) &&
                                   !g_hash_table_contains(comparer->newly_dead, key);
    }
}

static gboolean compare_module(const cg_module_t *module, gpointer data, GError **error)
{
    struct comparer *comparer = data;
    if (!cg_row_decode(comparer->row, g_bytes_get_data(module->stored, NULL),
                       g_bytes_get_size(module->stored), error))
        return FALSE;
    g_hash_table_remove_all(comparer->cells_before);
    index_cells_before(comparer, comparer->row);
    index_cells_before(comparer, module->row); /* the sweep's own results come first */
    CG_EACH (const cg_cell_t, cell, module->row->cells) {
        if (is_on(comparer, cell, comparer->comparison->tested))
            compare_job(comparer, module, cell);
    }
    compare_dead_jobs(comparer, module);
    if (!comparer->comparison->is_partial)
        count_only_before(comparer, module->row);
    return TRUE;
}

static char *obstacle_of(const struct comparer *comparer, const cg_sweep_t *sweep)
{
    const cg_comparison_t *comparison = comparer->comparison;
    const char *baseline = cg_toolchain_label(comparison->baseline);
    if (comparer->unfinished)
        return g_strdup_printf("%" G_GUINT64_FORMAT " job%s could not be done (%s)",
                               comparer->unfinished, cg_plural(comparer->unfinished),
                               cg_reason_name(comparer->why_unfinished));
    if (comparer->unmatched)
        return g_strdup_printf("%" G_GUINT64_FORMAT " failing job%s no result on LLVM %s",
                               comparer->unmatched, comparer->unmatched == 1 ? " has" : "s have",
                               baseline);
    CG_EACH (const cg_dead_config_t, dead, sweep->description->dead) {
        const char *triple = dead->config.triple;
        if (dead->config.build == comparison->tested->build &&
            has_backend(comparison->baseline, triple) && !has_backend(comparison->tested, triple))
            return g_strdup_printf("LLVM %s has no backend for %s",
                                   cg_toolchain_label(comparison->tested), triple);
    }
    CG_EACH_POINTER (const cg_entry_t, entry, sweep->left_out) {
        if (entry->reason == CG_REASON_UNREADABLE || cg_reason_is_temporary(entry->reason))
            return g_strdup_printf("%s could not be read: %s", entry->name, entry->detail);
    }
    /* One part of many may well be empty. */
    if (!comparer->compiled && !comparison->is_partial)
        return g_strdup_printf("LLVM %s compiled no job", cg_toolchain_label(comparison->tested));
    if (comparer->failed && !comparison->compared && !comparison->is_partial)
        return g_strdup_printf("LLVM %s compiled none of these jobs", baseline);
    return NULL;
}

/* By text, because the configurations' numbers differ from state to state. */
static int compare_jobs(gconstpointer a, gconstpointer b, gpointer data)
{
    const cg_job_change_t *left = a;
    const cg_job_change_t *right = b;
    const struct comparer *comparer = data;
    const cg_config_t *first = (const cg_config_t *)comparer->catalog->configs->data;
    int order = strcmp(left->module, right->module);
    return order ? order
                 : strcmp(comparer->twin_keys[left->config_before - first],
                          comparer->twin_keys[right->config_before - first]);
}

static gboolean is_broken(const cg_job_change_t *job)
{
    return job->kind == CG_JOB_BROKEN;
}

static gboolean is_mended(const cg_job_change_t *job)
{
    return job->kind == CG_JOB_MENDED;
}

cg_comparison_t *cg_comparison_new(const cg_catalog_t *catalog, cg_store_t *store,
                                   const cg_sweep_t *sweep, const cg_toolchain_t *baseline,
                                   const cg_toolchain_t *tested, GError **error)
{
    g_autoptr(cg_comparison_t) comparison = g_new(cg_comparison_t, 1);
    *comparison = (cg_comparison_t){
        baseline, tested, g_ptr_array_find(sweep->description->builds, baseline->build, NULL),
        .jobs = g_array_new(FALSE, FALSE, sizeof(cg_job_change_t)), .is_partial = !sweep->complete};
    g_autofree const char **twin_keys = g_new0(const char *, catalog->configs->len);
    g_autoptr(GHashTable) dead_before = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) newly_dead = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cells_before = g_hash_table_new(NULL, NULL);
    g_autoptr(cg_row_t) row = cg_row_new();
    struct comparer comparer = {catalog,    comparison,   twin_keys, dead_before,
                                newly_dead, cells_before, .row = row};
    index_configs(&comparer, sweep);
    if (!cg_sweep_each_module(sweep, store, compare_module, &comparer, error))
        return NULL;
    g_array_sort_with_data(comparison->jobs, compare_jobs, &comparer);
    comparison->broken = cg_causes(comparison, is_broken);
    comparison->mended = cg_causes(comparison, is_mended);
    comparison->obstacle = obstacle_of(&comparer, sweep);
    return g_steal_pointer(&comparison);
}

void cg_comparison_free(cg_comparison_t *comparison)
{
    g_array_unref(comparison->jobs);
    g_clear_pointer(&comparison->broken, g_array_unref);
    g_clear_pointer(&comparison->mended, g_array_unref);
    g_free(comparison->obstacle);
    g_free(comparison);
}

gboolean cg_comparison_of_sweep(const cg_catalog_t *catalog, cg_store_t *store,
                                cg_comparison_t **comparison, GError **error)
{
    const cg_sweep_description_t *asked = catalog->sweep->description;
    const cg_toolchain_t *baseline = cg_catalog_toolchain(catalog, asked->baseline);
    const cg_toolchain_t *tested = cg_catalog_toolchain(catalog, asked->tested);
    *comparison = baseline && tested
                      ? cg_comparison_new(catalog, store, catalog->sweep, baseline, tested, error)
                      : NULL;
    return *comparison || !baseline || !tested;
}

int cg_comparison_exit_status(const cg_comparison_t *comparison, GError **error)
{
    if (cg_comparison_gate(comparison) != CG_GATE_UNDECIDED)
        return comparison->broken->len ? CG_EXIT_CONDITION : CG_EXIT_DONE;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot tell whether a job broke: %s",
            comparison->obstacle ? comparison->obstacle : "the sweep has not finished");
    return CG_EXIT_ENVIRONMENT;
}
