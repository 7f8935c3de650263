/* The store against a real private Redis. */
#include "coordinator/lib/store/store.h"

#include <string.h>

#include "coordinator/lib/store/prune.h"
#include "proto/base/error.h"
#include "proto/model/row.h"

static char *folder;
static cg_store_t *store;

static cg_store_t *open_store(const char *namespace, cg_store_mode_t mode, GError **error)
{
    static const cg_command_line_t line = {"", "", CG_STORE_SETTINGS, NULL};
    char *words[] = {"test", "--state", folder, "--namespace", (char *)namespace, NULL};
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&line, words, NULL);
    return cg_store_open(settings, mode, error);
}

static void in_new_state(gconstpointer test)
{
    g_autoptr(GError) error = NULL;
    folder = g_dir_make_tmp("store-XXXXXX", NULL);
    store = open_store("default", CG_STORE_CREATE, &error);
    g_assert_no_error(error);
    ((GTestFunc)test)();
    cg_store_close(store);
    char *words[] = {"rm", "-r", folder, NULL};
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    g_free(folder);
}

static void test_numbers(void)
{
    cg_config_t configs[] = {cg_config_blank(), cg_config_blank(), cg_config_blank()};
    configs[1].opt = g_intern_string("2");
    guint32 numbers[2500];
    g_assert_true(cg_store_number_configs(store, configs, 3, numbers, NULL));
    g_assert_true(numbers[0] == 1 && numbers[1] == 2 && numbers[2] == 1);
    g_autoptr(GArray) stored = cg_store_configs(store, NULL);
    g_assert_cmpuint(stored->len, ==, 3);
    g_assert_cmpstr(g_array_index(stored, cg_config_t, 2).opt, ==, "2");

    guint64 keys[G_N_ELEMENTS(numbers)];
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        keys[i] = G_MAXUINT64 - i % 2000;
    g_assert_true(cg_store_number_findings(store, keys, G_N_ELEMENTS(keys), numbers, NULL));
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        g_assert_cmpuint(numbers[i], ==, i % 2000 + 1);
}

static void assert_bytes(GBytes *bytes, const char *text)
{
    g_autoptr(GBytes) expected = g_bytes_new(text, strlen(text));
    g_assert_true(g_bytes_equal(bytes, expected));
}

static void commit_finding(guint64 weight, const char *module)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    cg_finding_t *finding = g_new0(cg_finding_t, 1);
    finding->config = cg_config_blank();
    finding->number = 2;
    finding->weight = weight;
    finding->reproducer = g_bytes_new(module, strlen(module));
    g_ptr_array_add(findings, finding);
    g_assert_true(cg_store_commit(store, findings, NULL, NULL));
}

static void test_lighter_finding_wins(void)
{
    commit_finding(G_MAXUINT64, "heavy");
    commit_finding(G_MAXUINT64 - 2, "light");
    commit_finding(G_MAXUINT64 - 1, "middle");
    g_autoptr(cg_finding_t) kept = cg_store_finding(store, 2, NULL);
    assert_bytes(kept->reproducer, "light");
    g_autoptr(GPtrArray) findings = cg_store_findings(store, NULL);
    g_assert_cmpuint(findings->len, ==, 3);
    g_assert_null(findings->pdata[1]);
    g_assert_cmpuint(((cg_finding_t *)findings->pdata[2])->weight, ==, G_MAXUINT64 - 2);
    g_assert_null(cg_store_finding(store, 1, NULL));
}

static void append(guint first, guint count, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    for (guint module = first; module < first + count; module++) {
        cg_row_piece_t piece = {cg_hash(&module, sizeof module), bytes};
        g_array_append_val(pieces, piece);
    }
    g_assert_true(cg_store_commit(store, NULL, pieces, NULL));
}

static void assert_row(guint module, const char *text)
{
    cg_hash_t hash = cg_hash(&module, sizeof module);
    g_autoptr(GPtrArray) rows = cg_store_rows(store, &hash, 1, NULL);
    g_assert_cmpuint(rows->len, ==, 1);
    assert_bytes(rows->pdata[0], text);
}

static void test_repeated_piece(void)
{
    assert_row(0, "");
    append(0, 1, "x\1y");
    append(0, 1, "x\1y");
    assert_row(0, "x\1y");
    /* With its length, this piece looks like the end of the first. */
    append(0, 1, "y");
    assert_row(0, "x\1yy");
    append(0, 1, "x\1y");
    assert_row(0, "yx\1y");

    g_autofree char *long_piece = g_strnfill(300, 'a');
    g_autofree char *expected = g_strconcat("b", long_piece, NULL);
    append(1, 1, long_piece);
    append(1, 1, "b");
    append(1, 1, long_piece);
    assert_row(1, expected);
}

static gboolean count_row(const cg_hash_t *module G_GNUC_UNUSED, const void *row, size_t size,
                          gpointer count, GError **error G_GNUC_UNUSED)
{
    g_assert_true(size == 3 && memcmp(row, "row", size) == 0);
    ++*(guint *)count;
    return TRUE;
}

static void test_rows_outlive_the_server(void)
{
    append(0, 3000, "row");
    cg_store_close(store);
    store = open_store("default", CG_STORE_EXISTING, NULL);
    guint count = 0;
    g_assert_true(cg_store_each_row(store, count_row, &count, NULL));
    g_assert_cmpuint(count, ==, 3000);
}

static cg_run_id_t begin(const char *identity, guint part)
{
    g_autoptr(cg_sweep_description_t) sweep = cg_record_new(&cg_sweep_description_record);
    cg_run_id_t id;
    g_assert_true(cg_store_begin_run(store, identity, part, 2, sweep, &id, NULL));
    return id;
}

static void complete(cg_run_id_t id, const char *module)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    g_ptr_array_add(entries, cg_entry_new(module));
    g_assert_true(cg_store_put_listing(store, id.run, 0, entries, NULL));
    cg_run_progress_t progress = {.state = CG_RUN_COMPLETE};
    g_assert_true(cg_store_update_run(store, &id, &progress, NULL));
}

static void collect_name(cg_entry_t *entry, gpointer names)
{
    g_string_append(names, entry->name);
    cg_entry_free(entry);
}

static void test_runs(void)
{
    cg_run_id_t first = begin("q", 1);
    g_assert_cmpuint(begin("other", 1).sweep, ==, 2);
    cg_run_id_t again = begin("q", 1);
    cg_run_id_t second = begin("q", 2);
    g_assert_true(again.resumed && !first.resumed && !second.resumed);
    g_assert_true(again.sweep == 1 && second.sweep == 1 && second.run == 4);
    guint32 latest;
    g_assert_true(cg_store_latest_sweep(store, &latest, NULL));
    g_assert_cmpuint(latest, ==, 1);

    complete(first, "a");
    complete(second, "b");
    g_autoptr(GString) names = g_string_new(NULL);
    g_assert_true(cg_store_each_entry(store, 1, collect_name, names, NULL));
    g_assert_cmpstr(names->str, ==, "ab");
    g_autoptr(cg_sweep_description_t) sweep = NULL;
    g_assert_true(cg_store_get(store, CG_TABLE_SWEEPS, 1, (void **)&sweep, NULL));
    g_assert_cmpuint(sweep->dead->len, ==, 0);
    g_assert_cmpint(sweep->started, >, 0);
    g_assert_cmpuint(begin("q", 1).sweep, ==, 3);
}

static cg_run_id_t begin_growing(const char *identity)
{
    g_autoptr(cg_sweep_description_t) sweep = cg_record_new(&cg_sweep_description_record);
    g_ptr_array_add(sweep->corpus, (gpointer)g_intern_string(CG_GROWN_ORIGIN));
    g_ptr_array_add(sweep->builds, (gpointer)g_intern_string(cg_config_blank().build));
    cg_run_id_t id;
    g_assert_true(cg_store_begin_run(store, identity, 1, 1, sweep, &id, NULL));
    return id;
}

static void list(cg_run_id_t id, guint32 block, const char *module, cg_run_state_t state)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    g_autoptr(GBytes) text = g_bytes_new(module, strlen(module));
    g_ptr_array_add(entries, cg_entry_of_module(module, text));
    g_assert_true(cg_store_put_listing(store, id.run, block, entries, NULL));
    cg_run_progress_t progress = {.state = state, .listing_done = TRUE};
    g_assert_true(cg_store_update_run(store, &id, &progress, NULL));
}

static void assert_listed(guint32 sweep, const char *expected)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_assert_true(cg_store_each_entry(store, sweep, collect_name, names, NULL));
    g_assert_cmpstr(names->str, ==, expected);
}

static cg_pruned_t prune_to_one(void)
{
    cg_pruned_t pruned;
    const char *const no_builds[] = {NULL};
    g_assert_true(
        cg_store_prune(store, &(cg_prune_t){.keep = 1, .builds = no_builds}, &pruned, NULL));
    return pruned;
}

static void test_two_growers(void)
{
    cg_run_id_t first = begin_growing("q");
    list(first, 0, "old ", CG_RUN_RUNNING);
    cg_run_id_t second = begin_growing("q");
    prune_to_one();
    assert_listed(1, "old ");
    list(second, 0, "new ", CG_RUN_RUNNING);
    list(first, 1, "grown:1 ", CG_RUN_COMPLETE);
    list(second, 1, "grown:2 ", CG_RUN_COMPLETE);
    prune_to_one();
    assert_listed(1, "new grown:2 grown:1 ");
}

static void test_pruning_spares_a_grower(void)
{
    cg_run_id_t first = begin_growing("q");
    cg_run_id_t second = begin_growing("q");
    list(first, 0, "a", CG_RUN_COMPLETE);
    list(second, 0, "a", CG_RUN_RUNNING);
    list(begin_growing("later"), 0, "a", CG_RUN_COMPLETE);

    cg_config_t config = cg_config_blank();
    cg_cell_t cell = {0};
    g_assert_true(cg_store_number_configs(store, &config, 1, &cell.config, NULL));
    g_autoptr(cg_row_t) row = cg_row_new();
    g_array_append_val(row->cells, cell);
    GByteArray *encoded = g_byte_array_new();
    cg_row_encode(row, encoded);
    g_autoptr(GBytes) bytes = g_byte_array_free_to_bytes(encoded);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    cg_row_piece_t not_yet_listed = {cg_hash("b", 1), bytes};
    g_array_append_val(pieces, not_yet_listed);
    g_assert_true(cg_store_commit(store, NULL, pieces, NULL));

    cg_pruned_t pruned = prune_to_one();
    g_assert_true(pruned.sweeps == 0 && pruned.results == 0);
    list(second, 1, "grown:1", CG_RUN_COMPLETE);
    pruned = prune_to_one();
    g_assert_true(pruned.sweeps == 1 && pruned.results == 1);
}

static void test_reach_is_a_union(void)
{
    guint8 first[CG_REACH_BITS / 8] = {1};
    guint8 second[CG_REACH_BITS / 8] = {2};
    g_assert_true(cg_store_merge_reach(store, "avr", first, NULL));
    g_assert_true(cg_store_merge_reach(store, "avr", second, NULL));
    g_autoptr(GHashTable) table = cg_store_table(store, CG_TABLE_REACH, NULL);
    g_autofree guint8 *stored =
        cg_reach_decode(((cg_reach_t *)g_hash_table_lookup(table, "avr"))->bits);
    g_assert_true(stored[0] == 3 && second[0] == 3);
}

static void test_namespaces(void)
{
    g_autoptr(cg_stored_mark_t) mark = cg_record_new(&cg_stored_mark_record);
    mark->set.note = g_strdup("mine");
    g_assert_true(cg_store_put(store, CG_TABLE_MARKS, "1", mark, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(open_store("other", CG_STORE_EXISTING, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_INPUT);
    g_autoptr(cg_store_t) other = open_store("other", CG_STORE_CREATE, NULL);
    void *found = NULL;
    g_assert_true(cg_store_get(other, CG_TABLE_MARKS, 1, &found, NULL) && !found);

    g_autoptr(GHashTable) marks = cg_store_table(store, CG_TABLE_MARKS, NULL);
    g_assert_cmpstr(((cg_stored_mark_t *)g_hash_table_lookup(marks, "1"))->set.note, ==, "mine");
    g_assert_true(cg_store_put(store, CG_TABLE_MARKS, "1", NULL, NULL));
    g_assert_true(cg_store_get(store, CG_TABLE_MARKS, 1, &found, NULL) && !found);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/store/numbers", test_numbers, in_new_state);
    g_test_add_data_func("/store/lighter-finding-wins", test_lighter_finding_wins, in_new_state);
    g_test_add_data_func("/store/repeated-piece", test_repeated_piece, in_new_state);
    g_test_add_data_func("/store/rows-outlive-the-server", test_rows_outlive_the_server,
                         in_new_state);
    g_test_add_data_func("/store/runs", test_runs, in_new_state);
    g_test_add_data_func("/store/two-growers", test_two_growers, in_new_state);
    g_test_add_data_func("/store/pruning-spares-a-grower", test_pruning_spares_a_grower,
                         in_new_state);
    g_test_add_data_func("/store/reach-is-a-union", test_reach_is_a_union, in_new_state);
    g_test_add_data_func("/store/namespaces", test_namespaces, in_new_state);
    return g_test_run();
}
