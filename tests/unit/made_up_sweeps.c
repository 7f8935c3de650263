#include "tests/unit/made_up_sweeps.h"

#include <string.h>

#include "coordinator/lib/listing/lines.h"
#include "proto/model/backend.h"

cg_store_t *store;
cg_catalog_t *catalog;
json_t *examinations, *replays, *causes;
guint experiments_done[CG_EXPERIMENTS];

char *summary;

static char *folder;
static guint states;

static cg_store_t *open_store(const char *namespace)
{
    static const cg_command_line_t line = {"", "", CG_STORE_SETTINGS, NULL};
    char *words[] = {"test", "--state", folder, "--namespace", (char *)namespace, NULL};
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&line, words, NULL);
    g_autoptr(GError) error = NULL;
    cg_store_t *opened = cg_store_open(settings, CG_STORE_CREATE, &error);
    g_assert_no_error(error);
    return opened;
}

cg_store_t *open_state_again(void)
{
    g_autofree char *namespace = g_strdup_printf("state%u", states);
    return open_store(namespace);
}

void use_new_state(void)
{
    states++;
    g_clear_pointer(&store, cg_store_close);
    store = open_state_again();
    memset(experiments_done, 0, sizeof experiments_done);
}

void answer(json_t *experiment, const char *module, const char *json)
{
    json_object_set_new(experiment, module, json_loads(json, JSON_DECODE_ANY, NULL));
}

void reload(void)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&catalog, cg_catalog_free);
    catalog = cg_catalog_load(store, 0, CG_CATALOG_GRIDS, &error);
    g_assert_no_error(error);
}

static const char *version_of(const char *build)
{
    g_autofree char *version = g_strndup(build, strcspn(build, "/"));
    return g_intern_string(version);
}

static cg_config_t config_of(const char *llvm, const struct job *job)
{
    cg_config_t config = cg_config_blank();
    config.build = g_intern_string(job->llvm ? job->llvm : llvm);
    config.llvm = version_of(config.build);
    config.triple = g_intern_string(job->triple ? job->triple : "x86_64");
    config.opt = g_intern_string("2");
    config.expects_failure = job->expected;
    return config;
}

static cg_finding_t *finding_of(const cg_config_t *config, const struct job *job)
{
    cg_finding_t *finding = g_new0(cg_finding_t, 1);
    finding->module = g_strdup(job->module);
    finding->text = g_strdup(job->text);
    finding->foreign = g_strdup(job->foreign ? "target-cpu x86-64" : "");
    g_autofree char *key =
        g_strjoin(" ", config->build, config->triple, job->text, finding->foreign, job->site, NULL);
    finding->key = cg_hash64(key) + (job->expected != FALSE);
    finding->weight = (guchar)*job->module;
    finding->config = *config;
    finding->reproducer = g_bytes_new(job->module, strlen(job->module));
    g_assert_true(cg_store_number_findings(store, &finding->key, 1, &finding->number, NULL));
    return finding;
}

static cg_entry_t *commit_job(const char *llvm, const struct job *job)
{
    cg_config_t config = config_of(llvm, job);
    cg_cell_t cell = {.outcome = job->text ? CG_FATAL : CG_OK};
    g_assert_true(cg_store_number_configs(store, &config, 1, &cell.config, NULL));
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    if (job->text) {
        g_ptr_array_add(findings, finding_of(&config, job));
        cell.finding = ((cg_finding_t *)findings->pdata[0])->number;
    }
    g_autoptr(cg_row_t) row = cg_row_new();
    g_array_append_val(row->cells, cell);
    GByteArray *bytes = g_byte_array_new();
    cg_row_encode(row, bytes);
    g_autoptr(GBytes) encoded = g_byte_array_free_to_bytes(bytes);

    /* Names that start alike are copies of one module. */
    cg_entry_t *entry = cg_entry_new(job->module);
    entry->hash = cg_hash(job->module, 1);
    entry->configs = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(guint32)), cell.config);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    g_array_append_vals(pieces, &(cg_row_piece_t){entry->hash, encoded}, 1);
    g_assert_true(cg_store_commit(store, findings, pieces, NULL));
    return entry;
}

static void *result_of(const cg_experiment_request_t *request)
{
    g_autoptr(cg_finding_t) finding = cg_store_experiment_input(store, request, NULL);
    json_t *const answers[] = {
        [CG_EXAMINE] = examinations, [CG_REPLAY] = replays, [CG_REDUCE] = causes};
    g_autofree char *on_build = g_strconcat(finding->module, "@", request->build, NULL);
    json_t *given = json_object_get(answers[request->kind], on_build);
    given = given ? given : json_object_get(answers[request->kind], finding->module);
    g_autoptr(json_t) object = json_pack(
        "{sb si ss ss ss ss ss}", "is_checked", TRUE, "rules", CG_SIGNATURE_VERSION, "weight", "0",
        "confirmation", "confirmed", "result", "passes", "text", "", "module", finding->module);
    if (request->kind == CG_REDUCE)
        json_object_set(object, "cause", given);
    else
        json_object_update(object, given);
    if (request->kind == CG_REDUCE) {
        json_object_set_new(object, "text", json_string(finding->text));
        json_object_set_new(object, "config",
                            cg_record_to_json(&cg_config_record, &finding->config));
    }
    guint64 *result = cg_record_read(cg_experiments[request->kind].record, object, NULL);
    *result = finding->weight;
    return result;
}

guint close_sweep(guint32 number)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    for (guint round = 0, left = 1; left; round++) {
        g_assert_cmpuint(round, <, 10);
        g_autoptr(cg_catalog_t) now = cg_catalog_load(store, number, CG_CATALOG_PLAIN, NULL);
        g_autoptr(GArray) experiments =
            cg_plan_triage(now, (cg_triage_plan_t){.are_jobs_done = TRUE});
        if (!experiments->len && json_object_size(causes)) {
            g_array_unref(experiments);
            experiments = cg_plan_reductions(
                now, now->bugs, &(cg_reduce_plan_t){tried, .splits = TRUE, .is_in_sweep = TRUE});
        }
        left = experiments->len;
        for (guint i = 0; i < experiments->len; i++) {
            const cg_experiment_request_t *request =
                &g_array_index(experiments, cg_experiment_request_t, i);
            void *result = result_of(request);
            g_assert_true(cg_store_put_result(store, request, result, NULL));
            cg_record_unref(result);
            experiments_done[request->kind]++;
        }
    }
    g_autoptr(cg_catalog_t) last = cg_catalog_load(store, number, CG_CATALOG_PLAIN, NULL);
    g_assert_true(cg_history_save(last, store, NULL));
    g_free(summary);
    summary = cg_catalog_summary(last, NULL, cg_store_flags(store));
    reload();
    return cg_catalog_record(last)->new->len + cg_catalog_record(last)->regressed->len;
}

guint sweep(const char *llvm, const struct job *jobs)
{
    g_autoptr(cg_sweep_description_t) document = cg_record_new(&cg_sweep_description_record);
    g_auto(GStrv) builds = g_strsplit(llvm, " ", -1);
    for (char **build = builds; *build; build++) {
        cg_toolchain_t toolchain = {.build = g_intern_string(*build),
                                    .version = version_of(*build)};
        g_assert_true(cg_store_put(store, CG_TABLE_TOOLCHAINS, *build, &toolchain, NULL));
        g_ptr_array_add(document->builds, (gpointer)toolchain.build);
    }
    cg_run_progress_t progress = {.state = CG_RUN_COMPLETE, .listing_done = TRUE};
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    cg_run_id_t id;
    g_assert_true(cg_store_begin_run(store, llvm, 1, 1, document, &id, NULL));
    for (; jobs->module; jobs++)
        g_ptr_array_add(entries, commit_job(llvm, jobs));
    g_assert_true(cg_store_put_listing(store, id.run, 0, entries, NULL));
    g_assert_true(cg_store_update_run(store, &id, &progress, NULL));
    return close_sweep(id.sweep);
}

const cg_bug_t *bug_of(const char *text, const char *triple)
{
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(text, cg_backend_of(triple ? triple : "x86_64"));
    return cg_catalog_match(catalog, signature);
}

const char *status_of(const char *text)
{
    return cg_status_name(bug_of(text, NULL)->status);
}

void mark(const cg_bug_t *bug, cg_mark_t what)
{
    g_autoptr(GError) error = NULL;
    cg_marks_add(catalog, store, bug, &what, &error);
    g_assert_no_error(error);
    reload();
}

void assert_summary_has(const char *line)
{
    g_autofree char *whole = g_strconcat("\n", line, "\n", NULL);
    if (!strstr(summary, whole))
        g_error("no line '%s' in:\n%s", line, summary);
}

static void in_new_state(gconstpointer test)
{
    use_new_state();
    json_object_clear(examinations);
    json_object_clear(replays);
    json_object_clear(causes);
    ((GTestFunc)test)();
}

void add_catalog_test(const char *path, GTestFunc test)
{
    g_test_add_data_func(path, (gconstpointer)test, in_new_state);
}

int run_catalog_tests(void)
{
    examinations = json_object();
    replays = json_object();
    causes = json_object();
    folder = g_dir_make_tmp("catalog-XXXXXX", NULL);
    cg_store_t *keeps_server_up = open_store("default");
    int status = g_test_run();
    g_clear_pointer(&catalog, cg_catalog_free);
    g_clear_pointer(&store, cg_store_close);
    cg_store_close(keeps_server_up);
    g_free(summary);
    char *words[] = {"rm", "-r", folder, NULL};
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    return status;
}
