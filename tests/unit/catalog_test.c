/* The catalog, on sweeps that are written straight into a real private Redis. */
#include "coordinator/catalog/catalog.h"

#include <string.h>

#include "coordinator/catalog/changes.h"
#include "coordinator/catalog/closing.h"
#include "coordinator/catalog/marks.h"
#include "coordinator/store/prune.h"
#include "proto/backend.h"
#include "proto/error.h"

#define ALPHA "LLVM ERROR: alpha went wrong\n"
#define BETA "LLVM ERROR: beta went wrong\n"
#define OPAQUE "LLVM ERROR: Do not know how to soften the result of this operator!\n"
#define IN_LEGALIZER "Stack dump:\n0.\tRunning pass 'Legalizer' on function '@f'\n"
#define HANG IN_LEGALIZER CG_ENDED_STUCK "\n"
#define GROWTH IN_LEGALIZER CG_ENDED_OUT_OF_MEMORY "\n"

/* One job of a made-up sweep. Modules are lighter in the order of their names. */
struct job {
    const char *module;
    const char *text;   /* NULL if it passes */
    const char *triple; /* NULL for x86_64 */
    const char *site;   /* tells findings with one text apart */
    const char *llvm;   /* NULL for the sweep's only build */
    gboolean foreign, expected;
};

#define SWEEP(llvm, ...) sweep(llvm, (struct job[]){__VA_ARGS__, {0}})

static char *folder, *summary;
static cg_store_t *store;
static cg_catalog_t *catalog;

/* What the experiments give: each is looked up by the finding's module. */
static json_t *examinations, *replays, *causes;
static guint chores_done[CG_CHORE_REDUCE + 1];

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

static void use_new_state(void)
{
    static guint states;
    g_autofree char *namespace = g_strdup_printf("state%u", states++);
    g_clear_pointer(&store, cg_store_close);
    store = open_store(namespace);
    memset(chores_done, 0, sizeof chores_done);
}

static void in_new_state(gconstpointer test)
{
    use_new_state();
    json_object_clear(examinations);
    json_object_clear(replays);
    json_object_clear(causes);
    ((GTestFunc)test)();
}

static void answer(json_t *experiment, const char *module, const char *json)
{
    json_object_set_new(experiment, module, json_loads(json, JSON_DECODE_ANY, NULL));
}

static void reload(void)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&catalog, cg_catalog_free);
    catalog = cg_catalog_load(store, 0, CG_CATALOG_GRIDS, &error);
    g_assert_no_error(error);
}

/* "22/a" and "22/b" are two builds of one version. */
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
    g_autoptr(json_t) description =
        json_pack("{ss ss ss}", "module", job->module, "text", job->text, "foreign",
                  job->foreign ? "target-cpu x86-64" : "");
    cg_finding_t *finding = cg_finding_from_json(description);
    g_autofree char *key =
        g_strjoin(" ", config->build, config->triple, job->text, finding->foreign, job->site, NULL);
    finding->key = cg_hash64(key);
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

static json_t *result_of(const cg_chore_t *chore)
{
    g_autoptr(cg_finding_t) finding = cg_store_finding(store, chore->finding, NULL);
    if (chore->kind == CG_CHORE_REDUCE)
        return json_pack("{ss ss}", "module", finding->module, "cause",
                         cg_json_string(causes, finding->module));
    json_t *given =
        json_object_get(chore->kind == CG_CHORE_EXAMINE ? examinations : replays, finding->module);
    return given ? json_incref(given)
                 : json_pack("{ss ss}", "confirmation", "confirmed", "result", "passes");
}

static guint close_sweep(guint32 number)
{
    for (guint round = 0, left = 1; left; round++) {
        g_assert_cmpuint(round, <, 10);
        g_autoptr(GArray) chores =
            cg_closing_chores(store, number, json_object_size(causes) > 0, NULL);
        left = chores->len;
        for (guint i = 0; i < chores->len; i++) {
            const cg_chore_t *chore = &g_array_index(chores, cg_chore_t, i);
            g_autoptr(json_t) result = result_of(chore);
            g_assert_true(cg_closing_store_result(store, chore, result, NULL));
            chores_done[chore->kind]++;
        }
    }
    guint new_bugs = 0;
    g_free(summary);
    summary = cg_closing_summary(store, number, &new_bugs, NULL);
    g_assert_nonnull(summary);
    reload();
    return new_bugs;
}

/* LLVM names one build or several, with spaces between. Returns the number of new and regressed
 * bugs. */
static guint sweep(const char *llvm, const struct job *jobs)
{
    g_autoptr(json_t) document = json_pack("{s[] s[]}", "builds", "configs");
    g_auto(GStrv) builds = g_strsplit(llvm, " ", -1);
    for (char **build = builds; *build; build++) {
        g_autoptr(json_t) toolchain =
            json_pack("{ss ss}", "build", *build, "version", version_of(*build));
        g_assert_true(cg_store_put(store, CG_TABLE_TOOLCHAINS, *build, toolchain, NULL));
        json_array_append_new(json_object_get(document, "builds"), json_string(*build));
    }
    g_autoptr(json_t) progress = json_pack("{ss sb}", "state", "complete", "listing_done", TRUE);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    cg_run_id_t id;
    g_assert_true(cg_store_begin_run(store, llvm, 1, 1, document, &id, NULL));
    for (; jobs->module; jobs++)
        g_ptr_array_add(entries, commit_job(llvm, jobs));
    g_assert_true(cg_store_put_listing(store, id.run, 0, entries, NULL));
    g_assert_true(cg_store_update_run(store, &id, progress, NULL));
    return close_sweep(id.sweep);
}

static const cg_bug_t *bug_of(const char *text, const char *triple)
{
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(text, cg_backend_of(triple ? triple : "x86_64"));
    return cg_catalog_match(catalog, signature);
}

static const char *status_of(const char *text)
{
    return cg_status_name(bug_of(text, NULL)->status);
}

static void mark(const cg_bug_t *bug, cg_mark_t what)
{
    g_autoptr(GError) error = NULL;
    cg_marks_add(catalog, store, bug, &what, &error);
    g_assert_no_error(error);
    reload();
}

/* The changes between the last two sweeps, as "KIND/CAUSE " each. */
static void assert_changes(const char *expected)
{
    size_t records = json_array_size(catalog->history);
    cg_side_t from = cg_side_of_record(json_array_get(catalog->history, records - 2));
    cg_side_t to = cg_side_of_record(json_array_get(catalog->history, records - 1));
    g_autoptr(GArray) changes = cg_changes(catalog, &from, &to);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        const cg_change_t *change = &g_array_index(changes, cg_change_t, i);
        g_string_append_printf(text, "%s/%s ", cg_change_name(change->kind), change->cause);
    }
    g_assert_cmpstr(text->str, ==, expected);
}

static void assert_summary_has(const char *line)
{
    g_autofree char *whole = g_strconcat("\n", line, "\n", NULL);
    if (!strstr(summary, whole))
        g_error("no line '%s' in:\n%s", line, summary);
}

static gboolean note_module(const cg_module_t *module, gpointer text, GError **error G_GNUC_UNUSED)
{
    g_autofree char *duplicates = g_strjoinv(",", (char **)module->duplicates);
    g_string_append_printf(text, "%s(%s)%u ", module->name, duplicates, module->row->cells->len);
    return TRUE;
}

static void test_counts(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(cg_catalog_load(store, 0, CG_CATALOG_PLAIN, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_INPUT);

    SWEEP("19", {"a", .text = ALPHA}, {"b", .text = ALPHA, .triple = "i686"});
    SWEEP("19", {.module = "c"}, {"b2", .text = ALPHA}, {"b1", .text = ALPHA},
          {"b1", .triple = "riscv64"});
    const cg_bug_t *bug = bug_of(ALPHA, NULL);
    g_assert_true(bug->jobs == 3 && bug->modules == 2 && bug->targets->len == 2);
    g_assert_true(bug->sweep_jobs == 1 && bug->sweep_modules == 1);
    g_assert_true(catalog->sweep->modules == 2 && catalog->sweep->duplicates == 1);
    g_assert_true(catalog->sweep->jobs == 3 && catalog->totals.outcomes[CG_OK] == 2);

    g_autoptr(GString) visited = g_string_new(NULL);
    g_assert_true(cg_sweep_each_module(catalog->sweep, store, note_module, visited, NULL));
    g_assert_cmpstr(visited->str, ==, "b1(b2)2 c()1 ");
    g_autoptr(GArray) grid = cg_bug_grid(catalog, bug);
    g_assert_cmpuint(grid->len, ==, 3);
    g_assert_cmpuint(g_array_index(grid, cg_square_t, 1).passed, ==, 1);
    g_assert_cmpuint(g_array_index(grid, cg_square_t, 2).hit, ==, 2);
}

static void prune_all_but_latest(void)
{
    cg_pruned_t pruned;
    cg_prune_t prune = {.keep = 1, .builds = (const char *[]){NULL}};
    g_assert_true(cg_store_prune(store, &prune, &pruned, NULL));
    reload();
}

static void test_overwritten_and_pruned(void)
{
    SWEEP("19", {"a", .text = ALPHA}, {"b", .text = BETA});
    SWEEP("19", {.module = "a"});
    g_assert_null(bug_of(ALPHA, NULL));
    prune_all_but_latest();
    g_assert_null(bug_of(ALPHA, NULL));
    g_assert_cmpuint(bug_of(BETA, NULL)->jobs, ==, 0);
    SWEEP("22", {.module = "a"});
    prune_all_but_latest();
    g_assert_null(bug_of(ALPHA, NULL));
    g_assert_cmpstr(status_of(BETA), ==, "fixed");
}

static void test_examines_little(void)
{
    SWEEP("19", {"a", .text = ALPHA, .foreign = TRUE}, {"b", .text = ALPHA},
          {"c", .text = ALPHA, .site = "2"});
    g_assert_cmpuint(chores_done[CG_CHORE_EXAMINE], ==, 1);
    g_assert_cmpstr(bug_of(ALPHA, NULL)->best->finding->module, ==, "b");

    answer(examinations, "d", "{\"confirmation\":\"confirmed\",\"verdict\":\"gap\"}");
    SWEEP("19", {"d", .text = BETA}, {"e", .text = BETA, .foreign = TRUE});
    g_assert_cmpuint(chores_done[CG_CHORE_EXAMINE], ==, 3);
    g_assert_cmpint(bug_of(BETA, NULL)->verdict, ==, CG_VERDICT_BUG);
    g_assert_cmpstr(bug_of(BETA, NULL)->best->finding->module, ==, "e");
}

static void test_flaky(void)
{
    for (char module[] = "a"; *module <= 'c'; ++*module)
        answer(examinations, module, "{\"confirmation\":\"flaky\"}");
    SWEEP("19", {"a", .text = ALPHA, .site = "1"}, {"b", .text = ALPHA, .site = "2"},
          {"c", .text = ALPHA, .site = "3"}, {"d", .text = ALPHA, .site = "4"},
          {"e", .text = BETA, .triple = "lanai"});
    g_assert_cmpuint(chores_done[CG_CHORE_EXAMINE], ==, 4);
    g_assert_cmpint(bug_of(ALPHA, NULL)->confirmation, ==, CG_FLAKY);
    g_assert_cmpuint(bug_of(ALPHA, NULL)->rank, ==, 1);
    SWEEP("22", {.module = "a"});
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
}

static void test_expected_failure(void)
{
    g_assert_cmpuint(SWEEP("19", {"a", .text = ALPHA, .expected = TRUE}), ==, 0);
    g_assert_false(cg_bug_is_listed(bug_of(ALPHA, NULL)));
    SWEEP("19", {"b", .text = ALPHA});
    g_assert_true(cg_bug_is_listed(bug_of(ALPHA, NULL)));
}

static void test_noise_becomes_a_bug(void)
{
    answer(examinations, "a", "{\"confirmation\":\"confirmed\",\"verdict\":\"foreign\"}");
    g_assert_cmpuint(SWEEP("19", {"a", .text = ALPHA, .foreign = TRUE}), ==, 0);
    assert_summary_has("No bugs.");
    SWEEP("19", {"a", .text = ALPHA, .foreign = TRUE});
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
    g_assert_cmpuint(SWEEP("19", {"b", .text = ALPHA}), ==, 1);
    assert_summary_has("1 new bug.");
    assert_changes("new/corpus ");
    g_assert_cmpuint(close_sweep(3), ==, 1);
    g_assert_cmpuint(SWEEP("19", {"b", .text = ALPHA}), ==, 0);
    assert_summary_has("1 bug, not new.");

    /* What a user has called a bug is no news to them. */
    SWEEP("19", {"c", .text = BETA, .expected = TRUE});
    mark(bug_of(BETA, NULL), (cg_mark_t){.verdict = "bug"});
    g_assert_cmpuint(SWEEP("19", {"d", .text = BETA}), ==, 0);
    SWEEP("19", {"d", .text = BETA}, {"e", .text = OPAQUE});
    assert_summary_has("2 bugs: 1 new.");
}

static void test_refusal_becomes_a_crash(void)
{
    answer(examinations, "a", "{\"confirmation\":\"confirmed\",\"verdict\":\"gap\"}");
    SWEEP("16", {"a", .text = ALPHA});
    json_object_clear(examinations);
    answer(replays, "a", "{\"result\":\"changed\",\"text\":\"LLVM ERROR: beta went wrong\"}");
    g_assert_cmpuint(SWEEP("19", {"a", .text = BETA}), ==, 1);
    g_assert_true(bug_of(BETA, NULL)->was == bug_of(ALPHA, NULL));
}

static size_t fixes_counted(void)
{
    size_t fixes = 0;
    for (size_t i = 0; i < json_array_size(catalog->history); i++)
        fixes += json_array_size(json_object_get(json_array_get(catalog->history, i), "fixed"));
    return fixes;
}

static void test_builds_of_one_version(void)
{
    SWEEP("22/z", {"a", .text = ALPHA});
    for (guint round = 0; round < 4; round++) {
        SWEEP("22/z 22/b", {"a", .text = ALPHA, .llvm = "22/z"}, {"a", .llvm = "22/b"});
        g_assert_cmpstr(status_of(ALPHA), ==, "fixed");
        g_assert_cmpuint(fixes_counted(), ==, 1);
    }
    g_assert_cmpuint(SWEEP("22/c", {"a", .text = ALPHA}), ==, 1);
    assert_summary_has("1 bug: 1 regressed.");
    SWEEP("22/d", {.module = "a"});
    assert_summary_has("No bugs; 1 fixed.");
}

static void test_back_and_fixed_in_one_sweep(void)
{
    SWEEP("15 16", {"a", .text = ALPHA, .llvm = "15"}, {"a", .llvm = "16"});
    for (guint round = 0; round < 3; round++) {
        SWEEP("19 22", {"a", .text = ALPHA, .llvm = "19"}, {"a", .llvm = "22"});
        g_assert_cmpstr(bug_of(ALPHA, NULL)->fixed_version, ==, "22");
        g_assert_cmpuint(fixes_counted(), ==, 2);
    }
}

static void test_loop_meets_the_other_limit(void)
{
    json_object_set_new(replays, "a", json_pack("{ss ss}", "result", "same", "text", GROWTH));
    SWEEP("16", {"a", .text = HANG}, {"b", .text = GROWTH});
    SWEEP("19", {"b", .text = GROWTH});
    g_assert_null(bug_of(HANG, NULL)->became);
    g_assert_cmpstr(bug_of(HANG, NULL)->last_version, ==, "19");

    use_new_state();
    SWEEP("16", {"a", .text = HANG});
    answer(examinations, "a", "{\"confirmation\":\"confirmed\",\"verdict\":\"bug\"}");
    g_assert_cmpuint(SWEEP("19", {"a", .text = GROWTH}), ==, 0);
    assert_changes("same/ ");
}

/* Five alike bugs each of three backends, the least used of which has them on most modules. */
static void test_backends_take_turns(void)
{
    static const char *const triples[] = {"xtensa", "xtensa", "hexagon", "x86_64"};
    static const char *const texts[] = {ALPHA, BETA, "LLVM ERROR: gamma went wrong\n",
                                        "LLVM ERROR: delta went wrong\n",
                                        "LLVM ERROR: zeta went wrong\n"};
    struct job jobs[G_N_ELEMENTS(triples) * G_N_ELEMENTS(texts) + 1] = {0};
    char modules[G_N_ELEMENTS(jobs)][2] = {0};
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(jobs); i++) {
        modules[i][0] = (char)('a' + i);
        jobs[i] = (struct job){modules[i], .text = texts[i % G_N_ELEMENTS(texts)],
                               .triple = triples[i / G_N_ELEMENTS(texts)]};
    }
    sweep("19", jobs);
    g_autoptr(GString) order = g_string_new(NULL);
    for (guint i = 0; i < catalog->bugs->len; i++)
        g_string_append_printf(order, "%.2s ",
                               (char *)((cg_bug_t *)catalog->bugs->pdata[i])->backends->pdata[0]);
    g_assert_cmpstr(order->str, ==, "x8 x8 x8 x8 x8 he he he xt xt xt he he xt xt ");
}

static char *list_as_text(void)
{
    g_autoptr(json_t) list = json_array();
    for (guint i = 0; i < catalog->bugs->len; i++)
        json_array_append_new(list, cg_bug_to_json(catalog->bugs->pdata[i]));
    return cg_json_dump(list);
}

static void test_any_order(void)
{
    struct job jobs[] = {{"a", .text = ALPHA, .site = "1"},
                         {"b", .text = ALPHA, .site = "2"},
                         {"c", .text = ALPHA, .site = "2"},
                         {"d", .text = BETA, .foreign = TRUE},
                         {"e", .text = BETA},
                         {"f", .text = BETA, .triple = "avr"},
                         {"g", .text = OPAQUE, .site = "g"},
                         {"h", .text = OPAQUE, .site = "h"},
                         {0}};
    answer(examinations, "a", "{\"confirmation\":\"runner-only\"}");
    answer(causes, "g", "\"fmaximum\"");
    answer(causes, "h", "\"fcanonicalize\"");
    sweep("19", jobs);
    g_autofree char *expected = list_as_text();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 8; round++) {
        for (int i = (int)G_N_ELEMENTS(jobs) - 2; i > 0; i--) {
            int other = g_rand_int_range(random, 0, i + 1);
            struct job moved = jobs[i];
            jobs[i] = jobs[other];
            jobs[other] = moved;
        }
        use_new_state();
        sweep("19", jobs);
        g_autofree char *list = list_as_text();
        g_assert_cmpstr(list, ==, expected);
    }
}

static void test_life_of_a_bug(void)
{
    g_assert_cmpuint(SWEEP("16", {"a", .text = ALPHA}), ==, 1);
    g_assert_cmpuint(close_sweep(1), ==, 1);
    g_assert_cmpuint(SWEEP("16", {"a", .text = ALPHA}), ==, 0);
    assert_changes("same/ ");
    SWEEP("15", {.module = "a"});
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
    SWEEP("16", {"a", .text = ALPHA});
    SWEEP("19", {.module = "a"});
    g_assert_cmpstr(status_of(ALPHA), ==, "fixed");
    assert_changes("fixed/llvm ");
    g_assert_cmpuint(SWEEP("16", {"a", .text = ALPHA}), ==, 0);
    SWEEP("19", {.module = "a"});
    g_assert_cmpuint(SWEEP("22", {"a", .text = ALPHA}), ==, 1);
    g_assert_cmpstr(status_of(ALPHA), ==, "regressed");
    assert_changes("new/llvm ");
    g_assert_cmpuint(SWEEP("22", {"a", .text = ALPHA}), ==, 0);
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
    g_assert_cmpstr(bug_of(ALPHA, NULL)->first_version, ==, "16");
    g_assert_cmpstr(bug_of(ALPHA, NULL)->last_version, ==, "22");
}

static void test_absent_is_not_fixed(void)
{
    SWEEP("19", {"a", .text = ALPHA});
    SWEEP("19", {"b", .text = BETA});
    assert_changes("new/corpus same/corpus ");
    answer(replays, "b", "{\"result\":\"unknown\"}");
    answer(replays, "a", "{\"result\":\"same\",\"text\":\"LLVM ERROR: alpha went wrong\"}");
    SWEEP("22", {.module = "c"});
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
    g_assert_cmpstr(bug_of(ALPHA, NULL)->last_version, ==, "22");
    g_assert_cmpstr(status_of(BETA), ==, "open");
    assert_changes("unknown/unknown ");
}

static void test_partly_fixed(void)
{
    SWEEP("19", {"a", .text = ALPHA, .site = "1"}, {"b", .text = ALPHA, .site = "2"});
    answer(replays, "b", "{\"result\":\"same\",\"text\":\"LLVM ERROR: alpha went wrong\"}");
    SWEEP("22", {.module = "a"});
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
}

static void test_changed_look(void)
{
    SWEEP("16", {"a", .text = ALPHA});
    mark(bug_of(ALPHA, NULL), (cg_mark_t){.url = "https://example.org/1"});
    answer(replays, "a", "{\"result\":\"changed\",\"text\":\"LLVM ERROR: beta went wrong\"}");
    g_assert_cmpuint(SWEEP("19", {"a", .text = BETA}), ==, 0);
    const cg_bug_t *bug = bug_of(BETA, NULL);
    g_assert_true(bug->was == bug_of(ALPHA, NULL));
    g_assert_cmpstr(bug->url, ==, "https://example.org/1");
    g_assert_cmpstr(bug->first_version, ==, "16");
    assert_changes("changed/llvm ");

    answer(replays, "a", "{\"result\":\"unknown\"}");
    SWEEP("22", {"a", .text = BETA});
    g_assert_cmpstr(bug_of(BETA, NULL)->url, ==, "https://example.org/1");
}

static void test_causes(void)
{
    SWEEP("19", {"a", .text = OPAQUE, .site = "a"}, {"b", .text = OPAQUE, .site = "b"},
          {"c", .text = ALPHA, .site = "c"}, {"d", .text = ALPHA, .site = "d"});
    g_autofree char *whole = g_strdup(bug_of(OPAQUE, NULL)->id);
    answer(causes, "a", "\"fmaximum\"");
    answer(causes, "b", "\"fcanonicalize\"");
    close_sweep(1);
    g_assert_cmpuint(chores_done[CG_CHORE_REDUCE], ==, 3);
    g_assert_cmpuint(catalog->bugs->len, ==, 3);
    const cg_bug_t *part = cg_catalog_bug_of(catalog, 1);
    g_assert_nonnull(strstr(part->title, "fmaximum"));
    g_assert_nonnull(cg_catalog_find(catalog, whole, NULL));

    json_object_clear(causes);
    g_assert_cmpuint(SWEEP("19", {"e", .text = OPAQUE, .site = "e"}), ==, 0);
}

static void test_marks_outlive_ids(void)
{
    SWEEP("19", {"b", .text = ALPHA});
    g_autofree char *old_id = g_strdup(bug_of(ALPHA, NULL)->id);
    mark(bug_of(ALPHA, NULL), (cg_mark_t){.verdict = "gap", .note = "known"});

    /* Another text under the same key is what new rules amount to. */
    cg_finding_t *finding = cg_store_finding(store, 1, NULL);
    g_free(finding->text);
    finding->text = g_strdup(BETA);
    finding->weight--;
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    g_ptr_array_add(findings, finding);
    g_assert_true(cg_store_commit(store, findings, NULL, NULL));

    g_assert_cmpuint(SWEEP("22", {"b", .text = BETA}), ==, 0);
    const cg_bug_t *bug = bug_of(BETA, NULL);
    g_assert_cmpstr(bug->id, !=, old_id);
    g_assert_true(cg_catalog_find(catalog, old_id, NULL) == bug);
    g_assert_cmpint(bug->verdict, ==, CG_VERDICT_GAP);
    g_assert_cmpstr(bug->note, ==, "known");
    g_assert_cmpstr(status_of(BETA), ==, "open");
}

static void clear(const char *id)
{
    guint cleared = 0;
    g_assert_true(
        cg_marks_clear(catalog, store, cg_catalog_find(catalog, id, NULL), id, &cleared, NULL));
    reload();
}

static void test_merge_and_split(void)
{
    SWEEP("19", {"a", .text = ALPHA, .triple = "avr"}, {"b", .text = BETA});
    g_autofree char *alpha = g_strdup(bug_of(ALPHA, "avr")->id);
    g_autofree char *beta = g_strdup(bug_of(BETA, NULL)->id);
    mark(bug_of(ALPHA, "avr"), (cg_mark_t){.ignored = &(gboolean){TRUE}});
    mark(bug_of(ALPHA, "avr"), (cg_mark_t){.merge_into = bug_of(BETA, NULL)});
    g_assert_cmpuint(SWEEP("22", {"a", .text = ALPHA, .triple = "avr"}, {"b", .text = BETA}), ==,
                     0);
    const cg_bug_t *merged = cg_catalog_find(catalog, alpha, NULL);
    g_assert_true(catalog->bugs->len == 1 && merged->jobs == 4 && !merged->ignored);
    g_assert_cmpstr(merged->id, ==, beta);

    mark(merged, (cg_mark_t){.split = "backend", .note = "both"});
    g_assert_cmpuint(catalog->bugs->len, ==, 2);
    g_assert_cmpstr(bug_of(ALPHA, "avr")->note, ==, "both");
    clear(beta);
    g_assert_cmpuint(catalog->bugs->len, ==, 1);
    mark(bug_of(BETA, NULL), (cg_mark_t){.split = "1"});
    g_assert_cmpuint(cg_catalog_bug_of(catalog, 1)->jobs, ==, 1);
    clear(beta);
    g_assert_cmpstr(bug_of(ALPHA, "avr")->id, ==, alpha);
}

static void test_newer_format(void)
{
    SWEEP("19", {"a", .text = ALPHA});
    g_autoptr(json_t) future = json_pack("{si}", "version", 99);
    g_assert_true(cg_store_put(store, CG_TABLE_MARKS, "1", future, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(cg_catalog_load(store, 0, CG_CATALOG_PLAIN, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_FORMAT);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestFunc run;
    } tests[] = {
        {"/catalog/counts", test_counts},
        {"/catalog/overwritten-and-pruned", test_overwritten_and_pruned},
        {"/catalog/examines-little", test_examines_little},
        {"/catalog/flaky", test_flaky},
        {"/catalog/expected-failure", test_expected_failure},
        {"/catalog/noise-becomes-a-bug", test_noise_becomes_a_bug},
        {"/catalog/refusal-becomes-a-crash", test_refusal_becomes_a_crash},
        {"/catalog/builds-of-one-version", test_builds_of_one_version},
        {"/catalog/back-and-fixed-in-one-sweep", test_back_and_fixed_in_one_sweep},
        {"/catalog/loop-meets-the-other-limit", test_loop_meets_the_other_limit},
        {"/catalog/backends-take-turns", test_backends_take_turns},
        {"/catalog/any-order", test_any_order},
        {"/catalog/life-of-a-bug", test_life_of_a_bug},
        {"/catalog/absent-is-not-fixed", test_absent_is_not_fixed},
        {"/catalog/partly-fixed", test_partly_fixed},
        {"/catalog/changed-look", test_changed_look},
        {"/catalog/causes", test_causes},
        {"/catalog/marks-outlive-ids", test_marks_outlive_ids},
        {"/catalog/merge-and-split", test_merge_and_split},
        {"/catalog/newer-format", test_newer_format},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add_data_func(tests[i].name, (gconstpointer)tests[i].run, in_new_state);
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
