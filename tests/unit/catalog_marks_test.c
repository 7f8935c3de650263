/* Regrouping: by the causes that reduction finds, and by users' marks. */
#include <string.h>

#include "proto/base/error.h"
#include "tests/unit/made_up_sweeps.h"

static void test_causes(void)
{
    SWEEP("19", {"a", .text = OPAQUE, .site = "a"}, {"b", .text = OPAQUE, .site = "b"},
          {"c", .text = ALPHA, .site = "c"}, {"d", .text = ALPHA, .site = "d"});
    g_autofree char *whole = g_strdup(bug_of(OPAQUE, NULL)->id);
    answer(causes, "a", "\"fmaximum\"");
    answer(causes, "b", "\"fcanonicalize\"");
    close_sweep(1);
    g_assert_cmpuint(experiments_done[CG_REDUCE], ==, 3);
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

/* The id then leads to one part, which only one of the marks touches. */
static void test_clear_undoes_every_split(void)
{
    for (guint first = 1; first <= 3; first++) {
        use_new_state();
        SWEEP("19", {"a", .text = OPAQUE, .triple = "avr"}, {"b", .text = OPAQUE, .triple = "ve"},
              {"c", .text = OPAQUE});
        g_assert_cmpuint(catalog->bugs->len, ==, 1);
        g_autofree char *id = g_strdup(bug_of(OPAQUE, NULL)->id);
        g_autofree char *finding = g_strdup_printf("%u", first);
        mark(cg_catalog_find(catalog, id, NULL), (cg_mark_t){.split = finding});
        mark(cg_catalog_find(catalog, id, NULL), (cg_mark_t){.split = "backend"});
        g_assert_cmpuint(catalog->bugs->len, ==, 3);
        clear(id);
        g_assert_cmpuint(catalog->bugs->len, ==, 1);
    }
}

static void test_newer_format(void)
{
    SWEEP("19", {"a", .text = ALPHA});
    cg_stored_mark_t future = {.version = 99, .merge.id = ""};
    g_assert_true(cg_store_put(store, CG_TABLE_MARKS, "1", &future, NULL));
    g_autoptr(GError) error = NULL;
    g_assert_null(cg_catalog_load(store, 0, CG_CATALOG_PLAIN, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_FORMAT);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_catalog_test("/catalog/causes", test_causes);
    add_catalog_test("/catalog/marks-outlive-ids", test_marks_outlive_ids);
    add_catalog_test("/catalog/merge-and-split", test_merge_and_split);
    add_catalog_test("/catalog/clear-undoes-every-split", test_clear_undoes_every_split);
    add_catalog_test("/catalog/newer-format", test_newer_format);
    return run_catalog_tests();
}
