/* The bug list of a state: its counts, verdicts and order. */
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/store/prune.h"
#include "proto/base/error.h"
#include "tests/unit/made_up_sweeps.h"

static gboolean note_module(const cg_swept_module_t *module, gpointer text,
                            GError **error G_GNUC_UNUSED)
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
    g_assert_cmpuint(experiments_done[CG_EXAMINE], ==, 1);
    g_assert_cmpstr(bug_of(ALPHA, NULL)->best->finding->module, ==, "b");

    answer(examinations, "d", "{\"confirmation\":\"confirmed\",\"verdict\":\"gap\"}");
    SWEEP("19", {"d", .text = BETA}, {"e", .text = BETA, .foreign = TRUE});
    g_assert_cmpuint(experiments_done[CG_EXAMINE], ==, 3);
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
    g_assert_cmpuint(experiments_done[CG_EXAMINE], ==, 4);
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
    g_assert_cmpstr(order->str, ==, "x8 x8 x8 x8 x8 he xt he xt he xt he xt he xt ");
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_catalog_test("/catalog/counts", test_counts);
    add_catalog_test("/catalog/overwritten-and-pruned", test_overwritten_and_pruned);
    add_catalog_test("/catalog/examines-little", test_examines_little);
    add_catalog_test("/catalog/flaky", test_flaky);
    add_catalog_test("/catalog/expected-failure", test_expected_failure);
    add_catalog_test("/catalog/backends-take-turns", test_backends_take_turns);
    add_catalog_test("/catalog/any-order", test_any_order);
    return run_catalog_tests();
}
