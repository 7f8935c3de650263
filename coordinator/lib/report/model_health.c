/* model_health.c - the health of the backends and of the corpus, counted in one pass over the
 * sweep's modules. */
#include <string.h>

#include "coordinator/lib/report/model.h"

enum {
    ORIGINS_WANTED = 30, /* folders are merged until only this many are left, but never into one */
    ORIGINS_MAX = 1000,  /* beyond this many, those with the fewest bugs are left out */
    CURVE_STEPS = 32,
    EXAMPLES_PER_CAUSE = 5,
    DETAIL_BYTES_MAX = 200,
    SLOWEST_KEPT = 10,
    SMALLEST_CLASS_BYTES = 1000,
    SIZE_CLASSES = 7 /* from 1 kB to 1 GB, each ten times the one before */
};

/* The jobs of one configuration. */
typedef struct {
    guint64 counts[CG_JOB_CLASSES];
    GHashTable *bugs; /* a set of cg_bug_t, gaps too; NULL until the configuration has a job */
} config_jobs_t;

/* The modules of one folder. */
typedef struct {
    cg_report_origin_t row;
    GHashTable *bugs; /* a set of cg_bug_t */
} origin_t;

typedef struct {
    cg_report_t *report;
    const cg_catalog_t *catalog;
    config_jobs_t *configs; /* by configuration number */
    GHashTable *origins;    /* from a folder's interned name to its origin_t */
    guint64 sizes[SIZE_CLASSES], modules_with_results;
    guint64 grown_jobs, *grown_modules; /* the latter by the rank of a bug that they show */
} builder_t;

/* Adds FINDING's bug or gap to BUGS. Returns whether its verdict is "bug". */
static gboolean add_bug_or_gap(const cg_catalog_t *catalog, GHashTable *bugs, guint32 finding)
{
    const cg_bug_t *bug = cg_catalog_bug_of(catalog, finding);
    if (!bug || (bug->verdict != CG_VERDICT_BUG && bug->verdict != CG_VERDICT_GAP))
        return FALSE;
    g_hash_table_add(bugs, (gpointer)bug);
    return bug->verdict == CG_VERDICT_BUG;
}

static void count_jobs(builder_t *builder, const cg_swept_module_t *module)
{
    const cg_catalog_t *catalog = builder->catalog;
    CG_EACH (const cg_cell_t, cell, module->row->cells) {
        if (!cg_catalog_knows(catalog, cell))
            continue;
        config_jobs_t *jobs = &builder->configs[cell->config];
        if (!jobs->bugs)
            jobs->bugs = g_hash_table_new(NULL, NULL);
        if (cell->outcome == CG_OK)
            jobs->counts[cell->dropped ? CG_CLASS_PARTLY_COMPILED : CG_CLASS_COMPILED]++;
        else if (cg_outcome_is_failure(cell->outcome))
            jobs->counts[add_bug_or_gap(catalog, jobs->bugs, cell->finding) ? CG_CLASS_BUG
                                                                            : CG_CLASS_NOISE]++;
        else
            jobs->counts[CG_CLASS_NOT_TRIED]++;
        for (guint u = 0; u < cell->unmasked_count; u++)
            add_bug_or_gap(catalog, jobs->bugs, cell->unmasked[u]);
    }
}

static void add_ids(cg_grid_row_t *row, cg_level_t *level, GHashTable *bugs)
{
    g_autoptr(GList) all = g_hash_table_get_keys(bugs);
    for (const GList *each = all; each; each = each->next) {
        const cg_bug_t *bug = each->data;
        guint known = row->ids->len;
        cg_add_to_set(row->ids, bug->id);
        cg_add_to_set(level->ids, bug->id);
        row->bugs += row->ids->len > known && bug->verdict == CG_VERDICT_BUG;
    }
}

static void add_to_row(cg_grid_row_t *row, const char *name, const config_jobs_t *jobs)
{
    const guint64 *counts = jobs->counts;
    cg_level_t *level = cg_grid_level(row, name);
    if (!level)
        level = CG_ADD_ROW(row->levels, cg_level_t, .name = name, .ids = g_ptr_array_new());
    add_ids(row, level, jobs->bugs);
    for (cg_job_class_t kind = 0; kind < CG_JOB_CLASSES; kind++) {
        row->counts[kind] += counts[kind];
        row->jobs += counts[kind];
        level->tried += kind == CG_CLASS_NOT_TRIED ? 0 : counts[kind];
    }
    for (cg_job_class_t kind = 0; kind < CG_JOB_CLASSES; kind++)
        row->shares[kind] = cg_share(row->counts[kind], row->jobs);
    level->hit += counts[CG_CLASS_BUG];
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

static void build_heat_map(const builder_t *builder)
{
    cg_report_grid_t *grid = &builder->report->backends;
    for (guint32 number = 0; number < builder->catalog->configs->len; number++) {
        const config_jobs_t *jobs = &builder->configs[number];
        const cg_config_t *config = cg_catalog_config(builder->catalog, number);
        if (!jobs->bugs)
            continue;
        cg_grid_row_t *row = row_of(grid->rows, cg_catalog_llvm(builder->catalog, config), config);
        const char *level = cg_config_has_pipeline(config) ? "passes" : cg_config_level(config);
        cg_add_to_set(grid->levels, level);
        add_to_row(row, level, jobs);
    }
    CG_SORT_ROWS(grid->rows, cg_grid_row_t, shares[CG_CLASS_BUG]);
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
    for (const char *const *flag = cg_config_llc_flags(config); *flag; flag++)
        cg_add_to_set(matrix->options, cg_phrase("--llc-flag=%s", *flag));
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

static void build_matrix(const builder_t *builder)
{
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
    }
}

static void free_origin(gpointer data)
{
    g_hash_table_unref(((origin_t *)data)->bugs);
    g_free(data);
}

static GHashTable *new_origins(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_origin);
}

/* Adds the counts of MORE to the origin that it names. */
static origin_t *add_to(GHashTable *origins, cg_report_origin_t more)
{
    origin_t *origin = g_hash_table_lookup(origins, more.origin);
    if (!origin) {
        origin = g_new(origin_t, 1);
        *origin = (origin_t){{.origin = more.origin}, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(origins, (gpointer)more.origin, origin);
    }
    origin->row.modules += more.modules;
    origin->row.bytes += more.bytes;
    origin->row.jobs += more.jobs;
    return origin;
}

static void count_origin(builder_t *builder, const cg_swept_module_t *module, const GPtrArray *bugs)
{
    /* A generated module, such as "stress:7", counts as in the folder "stress". */
    gboolean is_generated = !strchr(module->name, '/') && g_str_has_prefix(module->name, "stress:");
    char *folder = cg_is_grown_name(module->name) ? g_strdup(CG_GROWN_ORIGIN)
                   : is_generated                 ? g_strdup("stress")
                                                  : g_path_get_dirname(module->name);
    origin_t *origin =
        add_to(builder->origins, (cg_report_origin_t){cg_phrase_take(folder), 1, module->size,
                                                      .jobs = module->row->cells->len});
    CG_EACH_POINTER (cg_bug_t, bug, bugs) {
        if (bug->verdict == CG_VERDICT_BUG)
            g_hash_table_add(origin->bugs, bug);
    }
}

static guint depth_of(const char *folder)
{
    guint depth = 0;
    for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
        depth++;
    return depth;
}

static void add_member(gpointer member, G_GNUC_UNUSED gpointer value, gpointer set)
{
    g_hash_table_add(set, member);
}

/* A copy of ORIGINS in which the folders at DEPTH are merged into their parents. */
static GHashTable *fold(GHashTable *origins, guint depth)
{
    GHashTable *folded = new_origins();
    g_autoptr(GList) all = g_hash_table_get_values(origins);
    for (const GList *each = all; each; each = each->next) {
        const origin_t *origin = each->data;
        cg_report_origin_t row = origin->row;
        if (depth_of(row.origin) >= depth)
            row.origin = cg_phrase_take(g_path_get_dirname(row.origin));
        g_hash_table_foreach(origin->bugs, add_member, add_to(folded, row)->bugs);
    }
    return folded;
}

static void fold_to_fit(builder_t *builder)
{
    guint depth = 0;
    g_autoptr(GList) folders = g_hash_table_get_keys(builder->origins);
    for (const GList *folder = folders; folder; folder = folder->next)
        depth = MAX(depth, depth_of(folder->data));
    for (; depth && g_hash_table_size(builder->origins) > ORIGINS_WANTED; depth--) {
        g_autoptr(GHashTable) folded = fold(builder->origins, depth);
        if (g_hash_table_size(folded) == 1)
            return;
        g_hash_table_unref(builder->origins);
        builder->origins = g_steal_pointer(&folded);
    }
}

static void build_origins(builder_t *builder)
{
    fold_to_fit(builder);
    GHashTable *origins = builder->origins;
    g_autoptr(GList) folders = g_list_sort(g_hash_table_get_keys(origins), (GCompareFunc)strcmp);
    GArray *rows = builder->report->corpus.origins;
    /* By a bug's rank: 0, or 1 + the row of the only origin that shows it, or G_MAXUINT. */
    g_autofree guint *only_in = g_new0(guint, builder->catalog->bugs->len);
    for (const GList *folder = folders; folder; folder = folder->next) {
        origin_t *origin = g_hash_table_lookup(origins, folder->data);
        origin->row.bugs = g_hash_table_size(origin->bugs);
        g_array_append_val(rows, origin->row);
        g_autoptr(GList) bugs = g_hash_table_get_keys(origin->bugs);
        for (const GList *bug = bugs; bug; bug = bug->next) {
            guint *row = &only_in[((cg_bug_t *)bug->data)->rank];
            *row = *row ? G_MAXUINT : rows->len;
        }
    }
    for (guint rank = 0; rank < builder->catalog->bugs->len; rank++) {
        if (only_in[rank] && only_in[rank] != G_MAXUINT)
            g_array_index(rows, cg_report_origin_t, only_in[rank] - 1).bugs_only_here++;
    }
    CG_SORT_ROWS(rows, cg_report_origin_t, modules);
    CG_SORT_ROWS(rows, cg_report_origin_t, bugs);
    g_array_set_size(rows, MIN(rows->len, ORIGINS_MAX));
}

/* A grown module is kept because it shows something new, so it is no sample of the corpus. */
static void count_sample(builder_t *builder, const cg_swept_module_t *module, const GPtrArray *bugs)
{
    if (!cg_is_grown_name(module->name)) {
        builder->modules_with_results += module->row->cells->len > 0;
        return;
    }
    builder->grown_jobs += module->row->cells->len;
    CG_EACH_POINTER (const cg_bug_t, bug, bugs)
        builder->grown_modules[bug->rank]++;
}

/* The chance that a SAMPLE of ALL modules has none of the modules SHOWING a bug. */
static double chance_to_miss(double showing, double sample, double all)
{
    if (showing + sample > all)
        return 0;
    return exp(lgamma(all - showing + 1) - lgamma(all - showing - sample + 1) - lgamma(all + 1) +
               lgamma(all - sample + 1));
}

/* For each bug, REACHES has the number of modules that show it. */
static double bugs_in_sample(const GArray *reaches, guint64 sample, guint64 all)
{
    double bugs = 0;
    for (guint i = 0; sample && i < reaches->len; i++)
        bugs += 1 - chance_to_miss(g_array_index(reaches, double, i), (double)sample, (double)all);
    return bugs;
}

/* Estimates the unseen bugs from those seen ONCE and TWICE (bias-corrected Chao), and returns how
 * many of them a second corpus of the same size would show. */
static double more_if_doubled(double once, double twice, double modules)
{
    double unseen =
        modules > 1 ? (modules - 1) / modules * once * (once - 1) / (2 * (twice + 1)) : 0;
    return unseen > 0 ? unseen * (1 - pow(1 - once / (modules * unseen + once), modules)) : 0;
}

/* The points are closer at the start, where the curve bends. */
static void build_curve(GArray *curve, const GArray *reaches, guint64 modules, guint64 jobs)
{
    guint64 last = G_MAXUINT64;
    for (guint64 step = 0; modules && step <= CURVE_STEPS; step++) {
        guint64 sample = modules * step * step / CURVE_STEPS / CURVE_STEPS;
        if (sample != last)
            CG_ADD_ROW(curve, cg_curve_point_t, sample,
                       (guint64)llround((double)jobs * (double)sample / (double)modules),
                       round(100 * bugs_in_sample(reaches, sample, modules)) / 100);
        last = sample;
    }
}

/* Distinct bugs against jobs, which tells whether more compute would pay. The order in which jobs
 * ran is arbitrary, and reused results have none. So the curve is the mean over every order of the
 * modules, computed exactly from how many modules show each bug. */
static void build_discovery(const builder_t *builder)
{
    cg_discovery_t *discovery = &builder->report->discovery;
    guint64 modules = builder->modules_with_results;
    g_autoptr(GArray) reaches = CG_ROWS(double);
    int twice = 0;
    for (guint i = 0; i < builder->catalog->bugs->len; i++) {
        const cg_bug_t *bug = builder->catalog->bugs->pdata[i];
        guint64 showing = bug->sweep_modules - MIN(builder->grown_modules[i], bug->sweep_modules);
        if (bug->verdict != CG_VERDICT_BUG || !showing)
            continue;
        CG_ADD_ROW(reaches, double, (double)showing);
        discovery->in_one_module += showing == 1;
        twice += showing == 2;
    }
    discovery->bugs = reaches->len;
    discovery->at_half = (guint64)lround(bugs_in_sample(reaches, modules / 2, modules));
    discovery->more_if_doubled =
        (guint64)lround(more_if_doubled((double)discovery->in_one_module, twice, (double)modules));
    guint64 jobs = builder->catalog->totals.jobs;
    build_curve(discovery->curve, reaches, modules, jobs - MIN(builder->grown_jobs, jobs));
}

static cg_problem_t *problem_of(GArray *problems, const char *kind, const char *cause)
{
    CG_EACH (cg_problem_t, problem, problems) {
        if (g_str_equal(problem->cause, cause) && g_str_equal(problem->kind, kind))
            return problem;
    }
    return CG_ADD_ROW(problems, cg_problem_t, kind, cause, 0, CG_ROWS(cg_example_t));
}

static const char *first_line(const char *detail)
{
    return detail ? cg_phrase("%.*s", (int)MIN(strcspn(detail, "\n"), DETAIL_BYTES_MAX), detail)
                  : "";
}

/* DETAIL may be NULL. */
static void add_problem(const builder_t *builder, const char *kind, const char *cause,
                        const char *name, const char *detail)
{
    cg_problem_t *problem = problem_of(builder->report->corpus.problems, kind, cause);
    if (++problem->files <= EXAMPLES_PER_CAUSE)
        CG_ADD_ROW(problem->examples, cg_example_t, name, first_line(detail), kind);
}

/* Users will want to mend or remove such files, so each is named. */
static void add_unusable(const builder_t *builder, const char *kind, const char *cause,
                         const char *name, const char *detail)
{
    add_problem(builder, kind, cause, name, detail);
    CG_ADD_ROW(builder->report->corpus.unusable, cg_example_t, name,
               detail && *detail ? first_line(detail) : cause, kind);
}

static int compare_files(gconstpointer a, gconstpointer b)
{
    const cg_example_t *left = a;
    const cg_example_t *right = b;
    int order = strcmp(left->kind, right->kind);
    return order ? order : strcmp(left->name, right->name);
}

static void add_bug(GPtrArray *bugs, const cg_bug_t *bug)
{
    if (bug && !g_ptr_array_find(bugs, bug, NULL))
        g_ptr_array_add(bugs, (gpointer)bug);
}

static gboolean is_foreign(cg_reason_t reason)
{
    return reason >= CG_REASON_INTRINSIC && reason <= CG_REASON_PLATFORM;
}

/* Adds the module's bugs to BUGS, and counts it once under each reason for which a job of it was
 * skipped. Returns whether any of those reasons ties it to one target. */
static gboolean count_cells(const builder_t *builder, const cg_swept_module_t *module,
                            GPtrArray *bugs)
{
    gboolean skipped[CG_REASONS] = {FALSE};
    const cg_cell_t *invalid = cg_catalog_rejection(builder->catalog, module->row);
    CG_EACH (const cg_cell_t, cell, module->row->cells) {
        if (cell->outcome != CG_INVALID)
            skipped[cell->reason] = TRUE;
        else if (!invalid)
            skipped[CG_REASON_NOT_FOR_TARGET] = TRUE;
        add_bug(bugs, cg_catalog_bug_of(builder->catalog, cell->finding));
        for (guint u = 0; u < cell->unmasked_count; u++)
            add_bug(bugs, cg_catalog_bug_of(builder->catalog, cell->unmasked[u]));
    }
    if (invalid)
        add_unusable(builder, "invalid", cg_reason_name(invalid->reason), module->name,
                     module->row->complaint);
    gboolean foreign = FALSE;
    for (cg_reason_t reason = CG_REASON_NONE + 1; reason < CG_REASONS; reason++) {
        if (skipped[reason])
            add_problem(builder, is_foreign(reason) ? "foreign" : "skipped", cg_reason_name(reason),
                        module->name, NULL);
        foreign |= skipped[reason] && is_foreign(reason);
    }
    return foreign;
}

/* Returns whether any of the module's BUGS has the verdict "foreign". */
static gboolean count_foreign_failures(const builder_t *builder, const cg_swept_module_t *module,
                                       const GPtrArray *bugs)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (bug->verdict == CG_VERDICT_FOREIGN && g_hash_table_add(reasons, (gpointer)bug->reason))
            add_problem(builder, "foreign", bug->reason, module->name, bug->title);
    }
    return g_hash_table_size(reasons) > 0;
}

static void keep_if_slow(const builder_t *builder, const cg_swept_module_t *module)
{
    GArray *slowest = builder->report->corpus.slowest;
    double seconds = module->row->slowest_ms / 1000.0;
    if (seconds <= (slowest->len < SLOWEST_KEPT
                        ? 0
                        : g_array_index(slowest, cg_slow_job_t, SLOWEST_KEPT - 1).seconds))
        return;
    const cg_config_t *config = cg_catalog_config(builder->catalog, module->row->slowest_config);
    CG_ADD_ROW(slowest, cg_slow_job_t, module->name, cg_target_label(cg_config_target(config)),
               cg_config_level(config), cg_catalog_llvm(builder->catalog, config), module->size,
               seconds);
    CG_SORT_ROWS(slowest, cg_slow_job_t, seconds);
    g_array_set_size(slowest, MIN(slowest->len, SLOWEST_KEPT));
}

static gboolean count_module(const cg_swept_module_t *module, gpointer data,
                             G_GNUC_UNUSED GError **error)
{
    builder_t *builder = data;
    count_jobs(builder, module);
    cg_report_corpus_t *corpus = &builder->report->corpus;
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    gboolean skipped_as_foreign = count_cells(builder, module, bugs);
    corpus->foreign += count_foreign_failures(builder, module, bugs) || skipped_as_foreign;
    corpus->bytes += module->size;
    count_sample(builder, module, bugs);
    guint step = 0;
    for (guint64 up_to = SMALLEST_CLASS_BYTES; module->size > up_to; up_to *= 10)
        step++;
    builder->sizes[MIN(step, SIZE_CLASSES - 1)]++;
    for (const char *const *name = module->duplicates; *name; name++)
        add_problem(builder, "duplicate", "has the bytes of another module", *name,
                    cg_phrase("same as %s", module->name));
    keep_if_slow(builder, module);
    count_origin(builder, module, bugs);
    return TRUE;
}

/* Lists the size classes from the first that has a module to the last that has one. */
static void build_sizes(cg_report_corpus_t *corpus, const guint64 *sizes)
{
    guint64 seen = 0;
    guint64 up_to = SMALLEST_CLASS_BYTES;
    for (guint step = 0; step < SIZE_CLASSES && seen < corpus->modules; step++, up_to *= 10) {
        seen += sizes[step];
        if (seen)
            CG_ADD_ROW(corpus->sizes, cg_size_class_t, up_to, sizes[step],
                       cg_share(sizes[step], corpus->modules));
    }
}

static void build_corpus(const builder_t *builder)
{
    cg_report_corpus_t *corpus = &builder->report->corpus;
    const cg_sweep_t *sweep = builder->catalog->sweep;
    corpus->modules = sweep->modules;
    corpus->duplicates = sweep->duplicates;
    corpus->left_out = sweep->left_out->len;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++)
        corpus->invalid += builder->catalog->totals.invalid[reason];
    CG_EACH_POINTER (const cg_entry_t, entry, sweep->left_out)
        add_unusable(builder, "left out", cg_reason_name(entry->reason), entry->name,
                     entry->detail);
    CG_SORT_ROWS(corpus->problems, cg_problem_t, files);
    g_array_sort(corpus->unusable, compare_files);
    build_sizes(corpus, builder->sizes);
}

gboolean cg_report_add_health(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                              GError **error)
{
    g_autofree config_jobs_t *configs = g_new0(config_jobs_t, catalog->configs->len);
    g_autofree guint64 *grown_modules = g_new0(guint64, catalog->bugs->len);
    builder_t builder = {report, catalog, configs, new_origins(), .grown_modules = grown_modules};
    gboolean saw_all = cg_sweep_each_module(catalog->sweep, store, count_module, &builder, error);
    build_heat_map(&builder);
    build_matrix(&builder);
    build_corpus(&builder);
    build_origins(&builder);
    build_discovery(&builder);
    for (guint32 number = 0; number < catalog->configs->len; number++)
        g_clear_pointer(&configs[number].bugs, g_hash_table_unref);
    g_hash_table_unref(builder.origins);
    return saw_all;
}
