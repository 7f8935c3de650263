#include "coordinator/lib/catalog/comparison.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "coordinator/lib/catalog/job_change.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/model/growth.h"

struct comparer {
    const cg_catalog_t *catalog;
    cg_comparison_t *comparison;
    const char **twin_keys;   /* by configuration number, for the two builds */
    gboolean *lacks_backend;  /* by configuration number: the other build has none for it */
    GHashTable *dead_before;  /* a set of twin keys */
    GHashTable *newly_dead;   /* cg_dead_config_t by twin key */
    GHashTable *cells_before; /* of the module at hand, by twin key */
    cg_row_t *row;
    cg_limits_t most_before, most_after;
    const cg_sweep_description_t *asked;
    guint64 compiled;         /* on the build under test */
    const char *lost_backend; /* the triple of a job for which only the baseline has one */
    guint64 unfinished, unmatched, lost;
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

static gboolean has_lost_backend(const cg_comparison_t *comparison, const char *triple)
{
    return cg_has_backend(comparison->baseline->architectures, cg_backend_of(triple)) &&
           !cg_has_backend(comparison->tested->architectures, cg_backend_of(triple));
}

static void raise_limits(cg_limits_t *most, const cg_sweep_description_t *sweep, const char *build)
{
    if (g_ptr_array_find(sweep->builds, build, NULL))
        *most =
            (cg_limits_t){MAX(most->cpu_ms, sweep->cpu_ms), MAX(most->memory_mb, sweep->memory_mb)};
}

static void index_configs(struct comparer *comparer, const cg_sweep_t *sweep)
{
    const cg_catalog_t *catalog = comparer->catalog;
    const char *baseline = comparer->comparison->baseline->build;
    const char *tested = comparer->comparison->tested->build;
    for (guint number = 1; number < catalog->configs->len; number++) {
        const cg_config_t *config = cg_catalog_config(catalog, number);
        if (config->build != baseline && config->build != tested)
            continue;
        comparer->twin_keys[number] = twin_key(*config);
        comparer->lacks_backend[number] =
            config->build == baseline
                ? has_lost_backend(comparer->comparison, config->triple)
                : !cg_has_backend(comparer->comparison->baseline->architectures,
                                  cg_backend_of(config->triple));
    }
    g_autoptr(GList) sweeps = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_SWEEPS]);
    for (const GList *each = sweeps; each; each = each->next) {
        raise_limits(&comparer->most_before, each->data, baseline);
        raise_limits(&comparer->most_after, each->data, tested);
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

/* Whether the baseline lacks a result for CELL's job only because it was not given that job. */
static gboolean could_have_run_before(const struct comparer *comparer, const cg_cell_t *cell)
{
    return !comparer->comparison->has_run_baseline &&
           !g_hash_table_contains(comparer->dead_before, comparer->twin_keys[cell->config]) &&
           !comparer->lacks_backend[cell->config];
}

/* A module that both builds are forbidden to compile says nothing, however often it is tried. */
static gboolean is_unfinished(const cg_cell_t *cell, const cg_cell_t *twin)
{
    gboolean is_forbidden =
        cell->reason == CG_REASON_DENIED || cell->reason == CG_REASON_UNCONTAINED;
    return is_forbidden ? twin && twin->outcome == CG_OK : cg_reason_is_temporary(cell->reason);
}

/* Adds MORE, whose reason is interned, to the omission that it belongs to. */
static void add_omission(cg_comparison_t *comparison, cg_omission_t more)
{
    CG_EACH (cg_omission_t, known, comparison->omissions) {
        if (known->reason != more.reason || !g_str_equal(known->unit, more.unit) ||
            !known->functions != !more.functions)
            continue;
        known->example = more.suspects && !known->suspects ? more.example : known->example;
        known->count += more.count;
        known->functions += more.functions;
        known->suspects += more.suspects;
        return;
    }
    g_array_append_val(comparison->omissions, more);
}

static void omit_job(const struct comparer *comparer, const cg_swept_module_t *module,
                     const char *reason, gboolean is_suspect)
{
    add_omission(comparer->comparison,
                 (cg_omission_t){g_intern_string(reason), "job", 1, 0, is_suspect, module->name});
}

/* BEFORE has passed, and the build under test has no such job. */
static void omit_only_before(struct comparer *comparer, const cg_swept_module_t *module,
                             const cg_cell_t *before)
{
    if (comparer->lacks_backend[before->config] && !comparer->lost_backend)
        comparer->lost_backend = cg_catalog_config(comparer->catalog, before->config)->triple;
    add_omission(comparer->comparison,
                 (cg_omission_t){g_intern_static_string("only the baseline has the target or pass"),
                                 "passing job", 1, .example = module->name});
}

static void count_compared(cg_comparison_t *comparison, const cg_job_pair_t *pair)
{
    const cg_cell_t *cut =
        pair->after && pair->after->dropped > pair->before->dropped ? pair->after : pair->before;
    comparison->compared++;
    if (cut->dropped)
        add_omission(comparison,
                     (cg_omission_t){g_intern_static_string(cg_reason_name(cut->reason)), "job", 1,
                                     cut->dropped, 0, pair->module->name});
}

static void compare_pair(struct comparer *comparer, const cg_swept_module_t *module,
                         const cg_cell_t *before, const cg_cell_t *after,
                         const cg_dead_config_t *dead)
{
    cg_comparison_t *comparison = comparer->comparison;
    if (before->outcome == CG_OK && comparer->lacks_backend[before->config] &&
        !(after && after->outcome == CG_OK)) {
        omit_only_before(comparer, module, before);
        return;
    }
    cg_job_pair_t pair = {
        module, comparer->row, before, after, dead, comparer->most_before, comparer->most_after};
    cg_job_change_t job;
    gboolean has_changed = cg_judge_job(comparer->catalog, &pair, &job);
    if (has_changed) {
        g_array_append_val(comparison->jobs, job);
        comparison->counts[job.kind]++;
    }
    cg_job_omission_t omission =
        cg_job_omission(comparer->catalog, &pair, has_changed ? &job : NULL);
    if (omission.reason)
        omit_job(comparer, module, omission.reason, omission.is_suspect);
    else
        count_compared(comparison, &pair);
}

static void compare_job(struct comparer *comparer, const cg_swept_module_t *module,
                        const cg_cell_t *after)
{
    const char *key = comparer->twin_keys[after->config];
    const cg_cell_t *before = g_hash_table_lookup(comparer->cells_before, key);
    const cg_bug_t *bug = cg_catalog_bug_of(comparer->catalog, after->finding);
    gboolean fails = after->outcome == CG_INVALID || (bug && !bug->ignored);
    comparer->compiled += cg_cell_was_compiled(after);
    if (is_unfinished(after, before) || (before && is_unfinished(before, after))) {
        if (fails || is_unfinished(after, before)) {
            comparer->unfinished++;
            comparer->why_unfinished = (fails ? before : after)->reason;
        }
        omit_job(comparer, module, "a build could not do the job", FALSE);
    } else if (!before && comparer->comparison->has_run_baseline &&
               !comparer->lacks_backend[after->config] && cg_is_grown_name(module->name)) {
        omit_job(comparer, module, "the baseline was not given the grown module's options",
                 cg_is_new_bug(bug, comparer->comparison->baseline->build));
    } else if (!before) {
        gboolean could_have_run = could_have_run_before(comparer, after);
        comparer->unmatched += fails && could_have_run;
        omit_job(comparer, module,
                 could_have_run ? "the baseline has no result"
                                : "only the build under test has the target or pass",
                 FALSE);
    } else if (after->outcome == CG_OK && g_hash_table_contains(comparer->newly_dead, key)) {
        return; /* its object writer has broken, so it is dead, and was swept as assembly */
    } else {
        compare_pair(comparer, module, before, after, NULL);
    }
    g_hash_table_remove(comparer->cells_before, key);
}

static void compare_dead_jobs(struct comparer *comparer, const cg_swept_module_t *module)
{
    GHashTableIter each;
    gpointer key = NULL;
    gpointer dead = NULL;
    g_hash_table_iter_init(&each, comparer->newly_dead);
    while (g_hash_table_iter_next(&each, &key, &dead)) {
        const cg_cell_t *before = g_hash_table_lookup(comparer->cells_before, key);
        if (before)
            compare_pair(comparer, module, before, NULL, dead);
        g_hash_table_remove(comparer->cells_before, key);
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

/* Two builds may differ in their backends, CPUs and passes. An earlier sweep's job counts only if
 * this sweep would have had it too, but for a missing backend. */
static void count_only_before(struct comparer *comparer, const cg_swept_module_t *module)
{
    CG_EACH (const cg_cell_t, cell, comparer->row->cells) {
        if (cell->outcome != CG_OK || !is_on(comparer, cell, comparer->comparison->baseline))
            continue;
        gboolean is_asked =
            cg_row_find(module->row, cell->config) ||
            (comparer->asked->has_every_target && comparer->lacks_backend[cell->config]);
        if (is_asked &&
            g_hash_table_remove(comparer->cells_before, comparer->twin_keys[cell->config]))
            omit_only_before(comparer, module, cell);
    }
}

static gboolean compare_module(const cg_swept_module_t *module, gpointer data, GError **error)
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
    comparer->lost += module->jobs - module->row->cells->len;
    if (!comparer->comparison->is_partial)
        count_only_before(comparer, module);
    return TRUE;
}

static void omit_files(cg_comparison_t *comparison, const cg_sweep_t *sweep)
{
    CG_EACH_POINTER (const cg_entry_t, entry, sweep->left_out) {
        if (entry->reason == CG_REASON_NOT_IR || entry->reason == CG_REASON_EMPTY)
            continue;
        g_autofree char *reason =
            g_strdup_printf("the file gives no module (%s)", cg_reason_name(entry->reason));
        add_omission(comparison,
                     (cg_omission_t){g_intern_string(reason), "file", 1, .example = entry->name});
    }
}

static const char *find_lost_backend(const struct comparer *comparer, const cg_sweep_t *sweep)
{
    CG_EACH (const cg_dead_config_t, dead, sweep->description->dead) {
        if (dead->config.build == comparer->comparison->tested->build &&
            has_lost_backend(comparer->comparison, dead->config.triple))
            return dead->config.triple;
    }
    return comparer->lost_backend;
}

static char *obstacle_of(const struct comparer *comparer, const cg_sweep_t *sweep)
{
    const cg_comparison_t *comparison = comparer->comparison;
    const char *tested = cg_toolchain_label(comparison->tested);
    if (comparison->baseline == comparison->tested)
        return g_strdup(CG_SAME_BUILD);
    if (comparer->unfinished)
        return g_strdup_printf("%" G_GUINT64_FORMAT " job%s could not be done (%s)",
                               comparer->unfinished, cg_plural(comparer->unfinished),
                               cg_reason_name(comparer->why_unfinished));
    if (comparer->unmatched)
        return g_strdup_printf("%" G_GUINT64_FORMAT " failing job%s no result on LLVM %s",
                               comparer->unmatched, comparer->unmatched == 1 ? " has" : "s have",
                               cg_toolchain_label(comparison->baseline));
    const char *triple = find_lost_backend(comparer, sweep);
    if (triple)
        return g_strdup_printf("LLVM %s has no backend for %s", tested, triple);
    CG_EACH (const cg_omission_t, omission, comparison->omissions) {
        if (omission->suspects)
            return g_strdup_printf("%" G_GUINT64_FORMAT " job%s in doubt (%s%s), since %s",
                                   omission->suspects, omission->suspects == 1 ? " is" : "s are",
                                   omission->suspects == 1 ? "" : "such as ", omission->example,
                                   omission->reason);
    }
    CG_EACH_POINTER (const cg_entry_t, entry, sweep->left_out) {
        if (entry->reason == CG_REASON_UNREADABLE || cg_reason_is_temporary(entry->reason))
            return g_strdup_printf("%s could not be read: %s", entry->name, entry->detail);
    }
    if (comparison->is_partial && (comparison->compared || !comparison->omissions->len))
        return NULL;
    if (comparer->lost && !comparison->is_partial)
        return g_strdup_printf("the state has lost %" G_GUINT64_FORMAT " result%s of this sweep",
                               comparer->lost, cg_plural(comparer->lost));
    if (!comparer->compiled)
        return g_strdup_printf("LLVM %s compiled no job", tested);
    return comparison->compared ? NULL : g_strdup("no job was compiled by both builds");
}

static int largest_first(gconstpointer a, gconstpointer b)
{
    const cg_omission_t *left = a;
    const cg_omission_t *right = b;
    int order = CG_ORDER(right->count, left->count);
    return order ? order : strcmp(left->reason, right->reason);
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

static cg_comparison_t *empty_comparison(const cg_sweep_t *sweep)
{
    cg_comparison_t *comparison = g_new0(cg_comparison_t, 1);
    comparison->jobs = g_array_new(FALSE, FALSE, sizeof(cg_job_change_t));
    comparison->omissions = g_array_new(FALSE, FALSE, sizeof(cg_omission_t));
    comparison->is_partial = !sweep->complete;
    return comparison;
}

static void find_causes(cg_comparison_t *comparison)
{
    comparison->broken = cg_causes(comparison, is_broken);
    comparison->mended = cg_causes(comparison, is_mended);
}

cg_comparison_t *cg_comparison_new(const cg_catalog_t *catalog, cg_store_t *store,
                                   const cg_sweep_t *sweep, const cg_toolchain_t *baseline,
                                   const cg_toolchain_t *tested, GError **error)
{
    g_autoptr(cg_comparison_t) comparison = empty_comparison(sweep);
    comparison->baseline = baseline;
    comparison->tested = tested;
    comparison->has_run_baseline =
        g_ptr_array_find(sweep->description->builds, baseline->build, NULL);
    g_autofree gboolean *lacks_backend = g_new0(gboolean, catalog->configs->len);
    g_autofree const char **twin_keys = g_new0(const char *, catalog->configs->len);
    g_autoptr(GHashTable) dead_before = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) newly_dead = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cells_before = g_hash_table_new(NULL, NULL);
    g_autoptr(cg_row_t) row = cg_row_new();
    struct comparer comparer = {catalog,       comparison,  twin_keys,
                                lacks_backend, dead_before, newly_dead,
                                cells_before,  .row = row,  .asked = sweep->description};
    index_configs(&comparer, sweep);
    if (!cg_sweep_each_module(sweep, store, compare_module, &comparer, error))
        return NULL;
    g_array_sort_with_data(comparison->jobs, compare_jobs, &comparer);
    find_causes(comparison);
    omit_files(comparison, sweep);
    g_array_sort(comparison->omissions, largest_first);
    comparison->obstacle = obstacle_of(&comparer, sweep);
    return g_steal_pointer(&comparison);
}

void cg_comparison_free(cg_comparison_t *comparison)
{
    g_array_unref(comparison->jobs);
    g_array_unref(comparison->omissions);
    g_clear_pointer(&comparison->broken, g_array_unref);
    g_clear_pointer(&comparison->mended, g_array_unref);
    g_free(comparison->obstacle);
    g_free(comparison);
}

gboolean cg_comparison_of_sweep(const cg_catalog_t *catalog, cg_store_t *store,
                                cg_comparison_t **comparison, GError **error)
{
    const cg_sweep_description_t *asked = catalog->sweep->description;
    if (*asked->failure && asked->is_gate) {
        *comparison = empty_comparison(catalog->sweep);
        (*comparison)->obstacle = g_strdup(asked->failure);
        find_causes(*comparison);
        return TRUE;
    }
    const cg_toolchain_t *baseline = cg_catalog_toolchain(catalog, asked->baseline);
    const cg_toolchain_t *tested = cg_catalog_toolchain(catalog, asked->tested);
    *comparison = baseline && tested
                      ? cg_comparison_new(catalog, store, catalog->sweep, baseline, tested, error)
                      : NULL;
    return *comparison || !baseline || !tested;
}
