/* model_corpus.c - the health of the corpus: what is wrong with it, its sizes and its outliers. */
#include <string.h>

#include "corpus-tools/report/model_parts.h"

enum {
    EXAMPLES_PER_CAUSE = 5,
    DETAIL_BYTES_MAX = 200,
    SLOWEST_KEPT = 10,
    SMALLEST_CLASS_BYTES = 1000,
    SIZE_CLASSES = 7 /* each ten times the one before, up to 1 GB */
};

struct cg_corpus_survey {
    const cg_catalog_t *catalog;
    cg_origins_t *origins;
    GPtrArray *bugs;  /* of the module at hand */
    json_t *problems; /* from "KIND CAUSE" to its row */
    json_t *slowest;
    guint64 bytes, with_results, foreign;
    guint64 sizes[SIZE_CLASSES];
};

cg_corpus_survey_t *cg_corpus_survey_new(const cg_catalog_t *catalog)
{
    cg_corpus_survey_t *survey = g_new(cg_corpus_survey_t, 1);
    *survey = (cg_corpus_survey_t){.catalog = catalog,
                                   .origins = cg_origins_new(),
                                   .bugs = g_ptr_array_new(),
                                   .problems = json_object(),
                                   .slowest = json_array()};
    return survey;
}

/* DETAIL may be NULL. */
static void add_problem(cg_corpus_survey_t *survey, const char *kind, const char *cause,
                        const char *name, const char *detail)
{
    g_autofree char *key = g_strjoin(" ", kind, cause, NULL);
    json_t *row = json_object_get(survey->problems, key);
    if (!row) {
        row = json_pack("{ss so si s[]}", "kind", kind, "cause", cg_json_text(cause), "files", 0,
                        "examples");
        json_object_set_new_nocheck(survey->problems, key, row);
    }
    json_t *files = json_object_get(row, "files");
    json_integer_set(files, json_integer_value(files) + 1);
    if (json_integer_value(files) > EXAMPLES_PER_CAUSE)
        return;
    g_autofree char *line =
        detail && *detail ? g_strndup(detail, MIN(strcspn(detail, "\n"), DETAIL_BYTES_MAX)) : NULL;
    json_array_append_new(
        json_object_get(row, "examples"),
        json_pack("{so so}", "name", cg_json_text(name), "detail", cg_json_text(line)));
}

static void note_bug(cg_corpus_survey_t *survey, guint32 finding)
{
    const cg_bug_t *bug = cg_catalog_bug_of(survey->catalog, finding);
    if (bug && !g_ptr_array_find(survey->bugs, bug, NULL))
        g_ptr_array_add(survey->bugs, (gpointer)bug);
}

static gboolean is_foreign(cg_reason_t reason)
{
    return reason >= CG_REASON_INTRINSIC && reason <= CG_REASON_PLATFORM;
}

/* Lists the module's bugs, and counts it once under each reason that held a job of it back. */
static gboolean survey_cells(cg_corpus_survey_t *survey, const cg_module_t *module)
{
    gboolean held_back[CG_REASONS] = {FALSE};
    const cg_cell_t *invalid = cg_catalog_rejection(survey->catalog, module->row);
    g_ptr_array_set_size(survey->bugs, 0);
    for (guint i = 0; i < module->row->cells->len; i++) {
        const cg_cell_t *cell = &g_array_index(module->row->cells, cg_cell_t, i);
        if (cell->outcome != CG_INVALID)
            held_back[cell->reason] = TRUE;
        else if (!invalid)
            held_back[CG_REASON_NOT_FOR_TARGET] = TRUE;
        note_bug(survey, cell->finding);
        for (guint u = 0; u < cell->unmasked_count; u++)
            note_bug(survey, cell->unmasked[u]);
    }
    if (invalid)
        add_problem(survey, "invalid", cg_reason_name(invalid->reason), module->name,
                    module->row->complaint);
    gboolean foreign = FALSE;
    for (cg_reason_t reason = CG_REASON_NONE + 1; reason < CG_REASONS; reason++) {
        if (held_back[reason])
            add_problem(survey, is_foreign(reason) ? "foreign" : "skipped", cg_reason_name(reason),
                        module->name, NULL);
        foreign |= held_back[reason] && is_foreign(reason);
    }
    return foreign;
}

static gboolean survey_foreign_failures(cg_corpus_survey_t *survey, const cg_module_t *module)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < survey->bugs->len; i++) {
        const cg_bug_t *bug = survey->bugs->pdata[i];
        if (bug->verdict == CG_VERDICT_FOREIGN && g_hash_table_add(reasons, (gpointer)bug->reason))
            add_problem(survey, "foreign", bug->reason, module->name, bug->title);
    }
    return g_hash_table_size(reasons) > 0;
}

static void survey_time(cg_corpus_survey_t *survey, const cg_module_t *module)
{
    double seconds = module->row->slowest_ms / 1000.0;
    const json_t *last = json_array_get(survey->slowest, SLOWEST_KEPT - 1);
    if (seconds <= json_number_value(json_object_get(last, "seconds")))
        return;
    const cg_config_t *config = cg_catalog_config(survey->catalog, module->row->slowest_config);
    json_array_append_new(
        survey->slowest,
        cg_with_revision(json_pack("{so sI sf ss so so}", "module", cg_json_text(module->name),
                                   "bytes", (json_int_t)module->size, "seconds", seconds, "llvm",
                                   config->llvm, "target",
                                   cg_json_text(cg_target_label(cg_config_target(config))), "level",
                                   cg_json_text(cg_config_level(config))),
                         cg_catalog_revision(survey->catalog, config->build)));
    cg_sort_by(survey->slowest, "seconds");
    json_array_remove(survey->slowest, SLOWEST_KEPT);
}

void cg_corpus_survey_add(cg_corpus_survey_t *survey, const cg_module_t *module)
{
    gboolean is_held_back = survey_cells(survey, module);
    survey->foreign += survey_foreign_failures(survey, module) || is_held_back;
    survey->with_results += module->row->cells->len > 0;
    survey->bytes += module->size;
    guint step = 0;
    for (guint64 up_to = SMALLEST_CLASS_BYTES; module->size > up_to; up_to *= 10)
        step++;
    survey->sizes[MIN(step, SIZE_CLASSES - 1)]++;
    for (const char *const *name = module->duplicates; *name; name++) {
        g_autofree char *detail = g_strconcat("same as ", module->name, NULL);
        add_problem(survey, "duplicate", "has the bytes of another module", *name, detail);
    }
    survey_time(survey, module);
    cg_origins_add(survey->origins, module, survey->bugs);
}

/* From the first class that has a module to the last. */
static json_t *describe_sizes(const cg_corpus_survey_t *survey)
{
    json_t *rows = json_array();
    guint64 all = survey->catalog->sweep->modules;
    guint64 seen = 0;
    guint64 up_to = SMALLEST_CLASS_BYTES;
    for (guint step = 0; step < SIZE_CLASSES && seen < all; step++, up_to *= 10) {
        seen += survey->sizes[step];
        if (!seen)
            continue;
        json_t *row = json_object();
        cg_set_count(row, "up_to", up_to);
        cg_set_count(row, "modules", survey->sizes[step]);
        cg_set_share(row, "share", survey->sizes[step], all);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *describe_problems(cg_corpus_survey_t *survey)
{
    const GPtrArray *left_out = survey->catalog->sweep->left_out;
    for (guint i = 0; i < left_out->len; i++) {
        const cg_entry_t *entry = left_out->pdata[i];
        add_problem(survey, "left out", cg_reason_name(entry->reason), entry->name, entry->detail);
    }
    json_t *rows = json_array();
    const char *key = NULL;
    json_t *row = NULL;
    json_object_foreach (survey->problems, key, row)
        json_array_append(rows, row);
    cg_sort_by(rows, "files");
    return rows;
}

void cg_corpus_survey_finish(cg_corpus_survey_t *survey, json_t *report)
{
    const cg_catalog_t *catalog = survey->catalog;
    guint64 invalid = 0;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++)
        invalid += catalog->totals.invalid[reason];
    json_t *corpus = json_object();
    cg_set_count(corpus, "modules", catalog->sweep->modules);
    cg_set_count(corpus, "bytes", survey->bytes);
    cg_set_count(corpus, "invalid", invalid);
    cg_set_count(corpus, "foreign", survey->foreign);
    cg_set_count(corpus, "duplicates", catalog->sweep->duplicates);
    cg_set_count(corpus, "left_out", catalog->sweep->left_out->len);
    json_object_set_new(corpus, "problems", describe_problems(survey));
    json_object_set_new(corpus, "origins", cg_origins_finish(survey->origins));
    json_object_set_new(corpus, "sizes", describe_sizes(survey));
    json_object_set_new(corpus, "slowest", survey->slowest);
    json_object_set_new(report, "corpus", corpus);
    json_object_set_new(report, "discovery", cg_model_discovery(catalog, survey->with_results));
    json_decref(survey->problems);
    g_ptr_array_unref(survey->bugs);
    g_free(survey);
}
