/* model_corpus.c - the health of the corpus: what is wrong with it, its sizes and its outliers. */
#include <string.h>

#include "coordinator/lib/report/builder.h"

enum {
    EXAMPLES_PER_CAUSE = 5,
    DETAIL_BYTES_MAX = 200,
    SLOWEST_KEPT = 10,
    SMALLEST_CLASS_BYTES = 1000
};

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
static void add_problem(const cg_builder_t *builder, const char *kind, const char *cause,
                        const char *name, const char *detail)
{
    cg_problem_t *problem = problem_of(builder->report->corpus.problems, kind, cause);
    if (++problem->files <= EXAMPLES_PER_CAUSE)
        CG_ADD_ROW(problem->examples, cg_example_t, name, first_line(detail), kind);
}

/* Users will want to mend or remove such files, so each is named. */
static void add_unusable(const cg_builder_t *builder, const char *kind, const char *cause,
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
static gboolean count_cells(const cg_builder_t *builder, const cg_module_t *module, GPtrArray *bugs)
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
static gboolean count_foreign_failures(const cg_builder_t *builder, const cg_module_t *module,
                                       const GPtrArray *bugs)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < bugs->len; i++) {
        const cg_bug_t *bug = bugs->pdata[i];
        if (bug->verdict == CG_VERDICT_FOREIGN && g_hash_table_add(reasons, (gpointer)bug->reason))
            add_problem(builder, "foreign", bug->reason, module->name, bug->title);
    }
    return g_hash_table_size(reasons) > 0;
}

static void keep_if_slow(const cg_builder_t *builder, const cg_module_t *module)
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

void cg_count_module(cg_builder_t *builder, const cg_module_t *module)
{
    cg_report_corpus_t *corpus = &builder->report->corpus;
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    gboolean skipped_as_foreign = count_cells(builder, module, bugs);
    corpus->foreign += count_foreign_failures(builder, module, bugs) || skipped_as_foreign;
    corpus->bytes += module->size;
    cg_count_sample(builder, module, bugs);
    guint step = 0;
    for (guint64 up_to = SMALLEST_CLASS_BYTES; module->size > up_to; up_to *= 10)
        step++;
    builder->sizes[MIN(step, CG_SIZE_CLASSES - 1)]++;
    for (const char *const *name = module->duplicates; *name; name++)
        add_problem(builder, "duplicate", "has the bytes of another module", *name,
                    cg_phrase("same as %s", module->name));
    keep_if_slow(builder, module);
    cg_count_origin(builder, module, bugs);
}

/* From the first class that has a module to the last. */
static void build_sizes(cg_report_corpus_t *corpus, const guint64 *sizes)
{
    guint64 seen = 0;
    guint64 up_to = SMALLEST_CLASS_BYTES;
    for (guint step = 0; step < CG_SIZE_CLASSES && seen < corpus->modules; step++, up_to *= 10) {
        seen += sizes[step];
        if (seen)
            CG_ADD_ROW(corpus->sizes, cg_size_class_t, up_to, sizes[step],
                       cg_share(sizes[step], corpus->modules));
    }
}

void cg_build_corpus(const cg_builder_t *builder)
{
    cg_report_corpus_t *corpus = &builder->report->corpus;
    const cg_sweep_t *sweep = builder->catalog->sweep;
    corpus->modules = sweep->modules;
    corpus->duplicates = sweep->duplicates;
    corpus->left_out = sweep->left_out->len;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++)
        corpus->invalid += builder->catalog->totals.invalid[reason];
    for (guint i = 0; i < sweep->left_out->len; i++) {
        const cg_entry_t *entry = sweep->left_out->pdata[i];
        add_unusable(builder, "left out", cg_reason_name(entry->reason), entry->name,
                     entry->detail);
    }
    CG_SORT_ROWS(corpus->problems, cg_problem_t, files);
    g_array_sort(corpus->unusable, compare_files);
    build_sizes(corpus, builder->sizes);
}
