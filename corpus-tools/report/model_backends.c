/* model_backends.c - what became of each target's jobs, and the matrix that was swept. */
#include "corpus-tools/report/model_parts.h"

typedef enum {
    COMPILED,
    IN_PART,
    BUG,
    NOISE,
    NOT_TRIED,
    FATES
} fate_t;

static const char *const fate_names[FATES] = {"compiled", "in_part", "bug", "noise", "not_tried"};

typedef struct {
    guint64 jobs[FATES];
    GHashTable *bugs; /* a set of cg_bug_t; NULL until the configuration has a job */
} tally_t;

struct cg_backend_survey {
    const cg_catalog_t *catalog;
    tally_t *tallies; /* by configuration */
};

cg_backend_survey_t *cg_backend_survey_new(const cg_catalog_t *catalog)
{
    cg_backend_survey_t *survey = g_new(cg_backend_survey_t, 1);
    *survey = (cg_backend_survey_t){catalog, g_new0(tally_t, catalog->configs->len + 1)};
    return survey;
}

static gboolean note_bug(const cg_catalog_t *catalog, tally_t *tally, guint32 finding)
{
    const cg_bug_t *bug = cg_catalog_bug_of(catalog, finding);
    if (!bug || bug->verdict != CG_VERDICT_BUG)
        return FALSE;
    g_hash_table_add(tally->bugs, (gpointer)bug);
    return TRUE;
}

void cg_backend_survey_add(cg_backend_survey_t *survey, const cg_module_t *module)
{
    for (guint i = 0; i < module->row->cells->len; i++) {
        const cg_cell_t *cell = &g_array_index(module->row->cells, cg_cell_t, i);
        if (!cg_catalog_knows(survey->catalog, cell))
            continue;
        tally_t *tally = &survey->tallies[cell->config];
        if (!tally->bugs)
            tally->bugs = g_hash_table_new(NULL, NULL);
        if (cell->outcome == CG_OK)
            tally->jobs[cell->dropped ? IN_PART : COMPILED]++;
        else if (cg_outcome_is_failure(cell->outcome))
            tally->jobs[note_bug(survey->catalog, tally, cell->finding) ? BUG : NOISE]++;
        else
            tally->jobs[NOT_TRIED]++;
        for (guint u = 0; u < cell->unmasked_count; u++)
            note_bug(survey->catalog, tally, cell->unmasked[u]);
    }
}

static guint64 add_count(json_t *object, const char *key, guint64 more)
{
    guint64 sum = (guint64)cg_json_int(object, key) + more;
    cg_set_count(object, key, sum);
    return sum;
}

static void add_to_row(json_t *row, const char *level, const tally_t *tally)
{
    json_t *levels = json_object_get(row, "levels");
    if (!json_object_get(levels, level))
        json_object_set_new(levels, level, json_object());
    json_t *square = json_object_get(levels, level);
    guint64 jobs = 0;
    for (fate_t fate = 0; fate < FATES; fate++)
        jobs += tally->jobs[fate];
    guint64 tried = add_count(square, "tried", jobs - tally->jobs[NOT_TRIED]);
    cg_set_share(square, "bug_share", add_count(square, "bug", tally->jobs[BUG]), tried);

    guint64 row_jobs = add_count(row, "jobs", jobs);
    for (fate_t fate = 0; fate < FATES; fate++) {
        g_autofree char *share = g_strconcat(fate_names[fate], "_share", NULL);
        cg_set_share(row, share, add_count(row, fate_names[fate], tally->jobs[fate]), row_jobs);
    }
}

/* The configurations of one LLVM, target and selector. */
typedef struct {
    json_t *model;
    GHashTable *bugs;
} row_t;

static void free_row(gpointer data)
{
    g_hash_table_unref(((row_t *)data)->bugs);
    g_free(data);
}

static row_t *row_of(GHashTable *by_key, json_t *rows, const cg_config_t *config,
                     const char *revision)
{
    const char *target = cg_target_label(cg_config_target(config));
    g_autofree char *key =
        g_strdup_printf("%s %s %d %s", config->llvm, revision, config->isel, target);
    row_t *row = g_hash_table_lookup(by_key, key);
    if (row)
        return row;
    row = g_new(row_t, 1);
    *row = (row_t){json_pack("{ss so ss s{}}", "llvm", config->llvm, "target", cg_json_text(target),
                             "selector", cg_isel_name(config->isel), "levels"),
                   g_hash_table_new(NULL, NULL)};
    json_array_append_new(rows, cg_with_revision(row->model, revision));
    g_hash_table_insert(by_key, g_steal_pointer(&key), row);
    return row;
}

static json_t *describe_backends(const cg_backend_survey_t *survey)
{
    json_t *levels = json_array();
    json_t *rows = json_array();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_row);
    for (guint32 number = 0; number < survey->catalog->configs->len; number++) {
        const tally_t *tally = &survey->tallies[number];
        const cg_config_t *config = cg_catalog_config(survey->catalog, number);
        if (!tally->bugs)
            continue;
        const char *level = cg_config_has_pipeline(config) ? "passes" : cg_config_level(config);
        row_t *row =
            row_of(by_key, rows, config, cg_catalog_revision(survey->catalog, config->build));
        cg_add_to_set(levels, level);
        add_to_row(row->model, level, tally);
        cg_add_all(row->bugs, tally->bugs);
        cg_set_count(row->model, "bugs", g_hash_table_size(row->bugs));
    }
    cg_sort_by(rows, "bug_share");
    cg_sort_by(rows, "bugs");
    return json_pack("{so so}", "levels", levels, "rows", rows);
}

static void add_to_matrix(json_t *matrix, const cg_config_t *config)
{
    json_t *options = json_object_get(matrix, "options");
    cg_add_to_set(json_object_get(matrix, "targets"), cg_target_label(cg_config_target(config)));
    cg_add_to_set(json_object_get(matrix, cg_config_has_pipeline(config) ? "pipelines" : "levels"),
                  cg_config_has_pipeline(config) || *config->opt ? cg_config_level(config) : "");
    cg_add_to_set(json_object_get(matrix, "selectors"), cg_isel_name(config->isel));
    cg_add_to_set(options, config->verify && !cg_config_is_written(config) ? "--verify" : "");
    cg_add_to_set(options, cg_config_is_written(config) ? "--as-written" : "");
    cg_add_to_set(options, config->raw && !cg_config_is_written(config) ? "--raw" : "");
}

/* One row for the levels of a configuration, which usually die together. */
static json_t *describe_dead(const cg_catalog_t *catalog, const json_t *dead)
{
    json_t *rows = json_array();
    json_t *last = NULL;
    for (size_t i = 0; i < json_array_size(dead); i++) {
        const json_t *one = json_array_get(dead, i);
        cg_config_t config = cg_config_from_json(json_object_get(one, "config"));
        json_t *row = json_pack("{ss ss ss ss sO}", "llvm", config.llvm, "target",
                                cg_target_label(cg_config_target(&config)), "selector",
                                cg_isel_name(config.isel), "cause", cg_json_string(one, "message"),
                                "levels", last ? json_object_get(last, "levels") : json_null());
        cg_with_revision(row, cg_catalog_revision(catalog, config.build));
        if (json_equal(row, last)) {
            json_decref(row);
        } else {
            json_object_set_new(row, "levels", json_array());
            json_array_append_new(rows, last = row);
        }
        cg_add_to_set(json_object_get(last, "levels"), cg_config_level(&config));
    }
    return rows;
}

static json_t *describe_matrix(const cg_backend_survey_t *survey)
{
    const cg_catalog_t *catalog = survey->catalog;
    const json_t *sweep = catalog->sweep->document;
    json_t *matrix =
        json_pack("{s[] s[] s[] s[] s[] sf sI so}", "targets", "levels", "selectors", "pipelines",
                  "options", "timeout_seconds", (double)cg_json_int(sweep, "cpu_ms") / 1000,
                  "memory_bytes", (json_int_t)cg_json_int(sweep, "memory_mb") << 20, "dead",
                  describe_dead(catalog, json_object_get(sweep, "dead")));
    const GArray *shared = catalog->sweep->configs;
    for (guint i = 0; i < shared->len; i++)
        add_to_matrix(matrix, cg_catalog_config(catalog, g_array_index(shared, guint32, i)));
    for (guint32 number = 0; number < catalog->configs->len; number++) {
        if (survey->tallies[number].bugs)
            add_to_matrix(matrix, cg_catalog_config(catalog, number));
    }
    return matrix;
}

void cg_backend_survey_finish(cg_backend_survey_t *survey, json_t *report)
{
    json_object_set_new(report, "backends", describe_backends(survey));
    json_object_set_new(report, "matrix", describe_matrix(survey));
    for (guint32 number = 0; number < survey->catalog->configs->len; number++)
        g_clear_pointer(&survey->tallies[number].bugs, g_hash_table_unref);
    g_free(survey->tallies);
    g_free(survey);
}
