/* model_backends.c - what became of each target's jobs, and the matrix that was swept. */
#include "coordinator/lib/report/builder.h"

/* Adds FINDING's bug or gap to BUGS. Returns whether its verdict is "bug". */
static gboolean add_bug(const cg_catalog_t *catalog, GHashTable *bugs, guint32 finding)
{
    const cg_bug_t *bug = cg_catalog_bug_of(catalog, finding);
    if (!bug || (bug->verdict != CG_VERDICT_BUG && bug->verdict != CG_VERDICT_GAP))
        return FALSE;
    g_hash_table_add(bugs, (gpointer)bug);
    return bug->verdict == CG_VERDICT_BUG;
}

void cg_count_jobs(cg_builder_t *builder, const cg_module_t *module)
{
    const cg_catalog_t *catalog = builder->catalog;
    CG_EACH (const cg_cell_t, cell, module->row->cells) {
        if (!cg_catalog_knows(catalog, cell))
            continue;
        struct cg_config_jobs *jobs = &builder->configs[cell->config];
        if (!jobs->bugs)
            jobs->bugs = g_hash_table_new(NULL, NULL);
        if (cell->outcome == CG_OK)
            jobs->fates[cell->dropped ? CG_FATE_PARTLY_COMPILED : CG_FATE_COMPILED]++;
        else if (cg_outcome_is_failure(cell->outcome))
            jobs->fates[add_bug(catalog, jobs->bugs, cell->finding) ? CG_FATE_BUG
                                                                    : CG_FATE_NOISE]++;
        else
            jobs->fates[CG_FATE_NOT_TRIED]++;
        for (guint u = 0; u < cell->unmasked_count; u++)
            add_bug(catalog, jobs->bugs, cell->unmasked[u]);
    }
}

static void add_ids(cg_grid_row_t *row, cg_level_t *level, GHashTable *bugs)
{
    GHashTableIter each;
    gpointer key = NULL;
    for (g_hash_table_iter_init(&each, bugs); g_hash_table_iter_next(&each, &key, NULL);) {
        const cg_bug_t *bug = key;
        guint known = row->ids->len;
        cg_add_to_set(row->ids, bug->id);
        cg_add_to_set(level->ids, bug->id);
        row->bugs += row->ids->len > known && bug->verdict == CG_VERDICT_BUG;
    }
}

static void add_to_row(cg_grid_row_t *row, const char *name, const struct cg_config_jobs *jobs)
{
    const guint64 *fates = jobs->fates;
    cg_level_t *level = cg_grid_level(row, name);
    if (!level)
        level = CG_ADD_ROW(row->levels, cg_level_t, .name = name, .ids = g_ptr_array_new());
    add_ids(row, level, jobs->bugs);
    for (cg_fate_t fate = 0; fate < CG_FATES; fate++) {
        row->fates[fate] += fates[fate];
        row->jobs += fates[fate];
        level->tried += fate == CG_FATE_NOT_TRIED ? 0 : fates[fate];
    }
    for (cg_fate_t fate = 0; fate < CG_FATES; fate++)
        row->shares[fate] = cg_share(row->fates[fate], row->jobs);
    level->hit += fates[CG_FATE_BUG];
    level->hit_share = cg_share(level->hit, level->tried);
}

/* Adds CONFIG's row if need be. */
static cg_grid_row_t *row_of(GArray *rows, cg_llvm_t llvm, const cg_config_t *config)
{
    const char *target = cg_target_label(cg_config_target(config));
    const char *selector = cg_isel_name(config->isel);
    CG_EACH (cg_grid_row_t, row, rows) {
        if (row->target == target && row->selector == selector && cg_llvm_equal(row->llvm, llvm))
            return row;
    }
    return CG_ADD_ROW(rows, cg_grid_row_t, llvm, target, selector, .levels = CG_ROWS(cg_level_t),
                      .ids = g_ptr_array_new());
}

static void build_heat_map(const cg_builder_t *builder)
{
    cg_report_grid_t *grid = &builder->report->backends;
    for (guint32 number = 0; number < builder->catalog->configs->len; number++) {
        const struct cg_config_jobs *jobs = &builder->configs[number];
        const cg_config_t *config = cg_catalog_config(builder->catalog, number);
        if (!jobs->bugs)
            continue;
        cg_grid_row_t *row = row_of(grid->rows, cg_catalog_llvm(builder->catalog, config), config);
        const char *level = cg_config_has_pipeline(config) ? "passes" : cg_config_level(config);
        cg_add_to_set(grid->levels, level);
        add_to_row(row, level, jobs);
    }
    CG_SORT_ROWS(grid->rows, cg_grid_row_t, shares[CG_FATE_BUG]);
    CG_SORT_ROWS(grid->rows, cg_grid_row_t, bugs);
}

static void add_to_matrix(cg_report_matrix_t *matrix, const cg_config_t *config)
{
    cg_add_to_set(matrix->targets, cg_target_label(cg_config_target(config)));
    cg_add_to_set(cg_config_has_pipeline(config) ? matrix->pipelines : matrix->levels,
                  cg_config_has_pipeline(config) || *config->opt ? cg_config_level(config) : "");
    cg_add_to_set(matrix->selectors, cg_isel_name(config->isel));
    cg_add_to_set(matrix->options,
                  config->verify && !cg_config_is_written(config) ? "--verify" : "");
    cg_add_to_set(matrix->options, cg_config_is_written(config) ? "--as-written" : "");
    cg_add_to_set(matrix->options, config->raw && !cg_config_is_written(config) ? "--raw" : "");
    for (const char *const *flag = cg_config_llc_flags(config); *flag; flag++) {
        g_autofree char *option = g_strconcat("--llc-flag=", *flag, NULL);
        cg_add_to_set(matrix->options, g_intern_string(option));
    }
}

/* The levels of a target usually fail together, and then share a row. */
static void add_dead(GArray *rows, cg_llvm_t llvm, const cg_config_t *config, const char *cause)
{
    const char *target = cg_target_label(cg_config_target(config));
    const char *selector = cg_isel_name(config->isel);
    cg_dead_row_t *row = rows->len ? &g_array_index(rows, cg_dead_row_t, rows->len - 1) : NULL;
    if (!row || !cg_llvm_equal(row->llvm, llvm) || !g_str_equal(row->target, target) ||
        !g_str_equal(row->selector, selector) || !g_str_equal(row->cause, cause))
        row = CG_ADD_ROW(rows, cg_dead_row_t, llvm, target, selector, cause, g_ptr_array_new());
    cg_add_to_set(row->levels, cg_config_level(config));
}

void cg_build_backends(cg_builder_t *builder)
{
    build_heat_map(builder);
    const cg_catalog_t *catalog = builder->catalog;
    const cg_sweep_description_t *sweep = catalog->sweep->description;
    cg_report_matrix_t *matrix = &builder->report->matrix;
    matrix->timeout_seconds = (double)sweep->cpu_ms / 1000;
    matrix->memory_bytes = (guint64)sweep->memory_mb << 20;
    CG_EACH (const cg_dead_config_t, dead, sweep->dead)
        add_dead(matrix->dead, cg_catalog_llvm(catalog, &dead->config), &dead->config,
                 dead->message);
    CG_EACH (const guint32, number, catalog->sweep->configs)
        add_to_matrix(matrix, cg_catalog_config(catalog, *number));
    for (guint32 number = 0; number < catalog->configs->len; number++) {
        if (builder->configs[number].bugs)
            add_to_matrix(matrix, cg_catalog_config(catalog, number));
        g_clear_pointer(&builder->configs[number].bugs, g_hash_table_unref);
    }
    g_clear_pointer(&builder->configs, g_free);
}
