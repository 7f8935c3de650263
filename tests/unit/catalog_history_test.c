/* Bugs from sweep to sweep: their statuses, and what changed. */
#include "coordinator/lib/catalog/changes.h"
#include "tests/unit/made_up_sweeps.h"

#define IN_LEGALIZER "Stack dump:\n0.\tRunning pass 'Legalizer' on function '@f'\n"
#define HANG IN_LEGALIZER CG_ENDED_STUCK "\n"
#define GROWTH IN_LEGALIZER CG_ENDED_OUT_OF_MEMORY "\n"

/* The changes between the last two sweeps, as "KIND/CAUSE " each. */
static void assert_changes(const char *expected)
{
    cg_side_t from = cg_side_of_record(cg_catalog_previous(catalog));
    cg_side_t to = cg_side_of_record(cg_catalog_record(catalog));
    g_autoptr(GArray) changes = cg_changes(catalog, &from, &to);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < changes->len; i++) {
        const cg_change_t *change = &g_array_index(changes, cg_change_t, i);
        g_string_append_printf(text, "%s/%s ", cg_change_name(change->kind), change->cause);
    }
    g_assert_cmpstr(text->str, ==, expected);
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
    g_assert_cmpstr(bug_of(ALPHA, NULL)->first.version, ==, "16");
    g_assert_cmpstr(bug_of(ALPHA, NULL)->last.version, ==, "22");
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
    g_assert_cmpstr(bug_of(ALPHA, NULL)->last.version, ==, "22");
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
    g_assert_cmpstr(bug->first.version, ==, "16");
    assert_changes("changed/llvm ");

    answer(replays, "a", "{\"result\":\"unknown\"}");
    SWEEP("22", {"a", .text = BETA});
    g_assert_cmpstr(bug_of(BETA, NULL)->url, ==, "https://example.org/1");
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
    for (size_t i = 0; i < catalog->history->len; i++)
        fixes += ((cg_history_t *)catalog->history->pdata[i])->fixed->len;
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
        g_assert_cmpstr(bug_of(ALPHA, NULL)->fixed.version, ==, "22");
        g_assert_cmpuint(fixes_counted(), ==, 2);
    }
}

static void test_loop_meets_the_other_limit(void)
{
    json_object_set_new(replays, "a", json_pack("{ss ss}", "result", "same", "text", GROWTH));
    SWEEP("16", {"a", .text = HANG}, {"b", .text = GROWTH});
    SWEEP("19", {"b", .text = GROWTH});
    g_assert_null(bug_of(HANG, NULL)->became);
    g_assert_cmpstr(bug_of(HANG, NULL)->last.version, ==, "19");

    use_new_state();
    SWEEP("16", {"a", .text = HANG});
    answer(examinations, "a", "{\"confirmation\":\"confirmed\",\"verdict\":\"bug\"}");
    g_assert_cmpuint(SWEEP("19", {"a", .text = GROWTH}), ==, 0);
    assert_changes("same/ ");
}

static void test_replay_of_replaced_reproducer(void)
{
    SWEEP("19", {"b", .text = ALPHA});
    cg_experiment_request_t request = {CG_REPLAY, 1, g_intern_string("22"), FALSE};
    cg_replay_t replay = {bug_of(ALPHA, NULL)->best->finding->weight, .result = CG_REPLAY_PASSES};
    g_assert_true(cg_store_put_result(store, &request, &replay, NULL));
    reload();
    g_assert_nonnull(cg_catalog_result(catalog, &request));

    /* A lighter reproducer arrives while the replay of the first one is still running. */
    SWEEP("19", {"a", .text = ALPHA});
    g_assert_true(cg_store_put_result(store, &request, &replay, NULL));
    answer(replays, "a", "{\"result\":\"same\",\"text\":\"LLVM ERROR: alpha went wrong\"}");
    SWEEP("22", {"c", .text = NULL});
    g_assert_cmpuint(experiments_done[CG_REPLAY], ==, 1);
    g_assert_cmpstr(status_of(ALPHA), ==, "open");
}

static void test_result_on_reduced_form(void)
{
    answer(causes, "a", "\"fmaximum\"");
    SWEEP("19", {"a", .text = ALPHA});
    cg_experiment_request_t original = cg_request_for(CG_EXAMINE, bug_of(ALPHA, NULL)->best);
    cg_experiment_request_t request = original;
    request.reduced = request.finding;
    g_assert_null(cg_catalog_result(catalog, &request));
    g_autoptr(cg_finding_t) reduced = cg_store_experiment_input(store, &request, NULL);
    cg_examination_t flaky = {reduced->weight, .confirmation = CG_FLAKY};
    g_assert_true(cg_store_put_result(store, &request, &flaky, NULL));

    /* A reduction that fails leaves the reduced form, and so the result on it, alone. */
    cg_experiment_request_t reduce = {CG_REDUCE, request.finding, request.build, request.finding};
    cg_reduction_t reduction = {.config = cg_config_blank(), .error = "no luck"};
    g_assert_true(cg_store_put_result(store, &reduce, &reduction, NULL));
    reload();
    const cg_examination_t *result = cg_catalog_result(catalog, &request);
    g_assert_cmpint(result->confirmation, ==, CG_FLAKY);
    result = cg_catalog_result(catalog, &original);
    g_assert_cmpint(result->confirmation, ==, CG_CONFIRMED);

    reduction.module = "smaller";
    g_assert_true(cg_store_put_result(store, &reduce, &reduction, NULL));
    reload();
    g_assert_null(cg_catalog_result(catalog, &request));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_catalog_test("/catalog/life-of-a-bug", test_life_of_a_bug);
    add_catalog_test("/catalog/absent-is-not-fixed", test_absent_is_not_fixed);
    add_catalog_test("/catalog/partly-fixed", test_partly_fixed);
    add_catalog_test("/catalog/changed-look", test_changed_look);
    add_catalog_test("/catalog/noise-becomes-a-bug", test_noise_becomes_a_bug);
    add_catalog_test("/catalog/refusal-becomes-a-crash", test_refusal_becomes_a_crash);
    add_catalog_test("/catalog/builds-of-one-version", test_builds_of_one_version);
    add_catalog_test("/catalog/back-and-fixed-in-one-sweep", test_back_and_fixed_in_one_sweep);
    add_catalog_test("/catalog/loop-meets-the-other-limit", test_loop_meets_the_other_limit);
    add_catalog_test("/catalog/replay-of-replaced-reproducer", test_replay_of_replaced_reproducer);
    add_catalog_test("/catalog/result-on-reduced-form", test_result_on_reduced_form);
    return run_catalog_tests();
}
