/* Over seeded histories, everything that counts bugs or jobs gives the same numbers. */
#include <string.h>

#include "coordinator/lib/listing/index.h"
#include "coordinator/lib/report/formats.h"
#include "tests/unit/made_up_sweeps.h"

enum {
    HISTORIES = 30,
    HISTORIES_SLOW = 400, /* with -m slow */
    SWEEPS = 5,
    MODULES = 6,
    BUILDS = 5
};

static const char *const modules[MODULES] = {"a", "b", "c", "d", "e", "f"};
static const char *const builds[BUILDS] = {"15", "16", "19", "22/a", "22/b"};
static const char *const texts[] = {ALPHA, BETA, "LLVM ERROR: gamma went wrong\n",
                                    "LLVM ERROR: delta went wrong\n"};

/* What each module prints on each build, or NULL if it passes. */
static const char *truth[MODULES][BUILDS];

static void make_up_truth(GRand *random)
{
    for (guint m = 0; m < MODULES; m++) {
        const char *text = NULL;
        for (guint b = 0; b < BUILDS; b++) {
            guint pick = (guint)g_rand_int_range(random, 0, 2 * G_N_ELEMENTS(texts));
            if (!b || g_rand_boolean(random))
                text = pick < G_N_ELEMENTS(texts) ? texts[pick] : NULL;
            truth[m][b] = text;
            const char *result = text ? "changed" : "passes";
            g_autofree char *key = g_strconcat(modules[m], "@", builds[b], NULL);
            json_object_set_new(replays, key,
                                json_pack("{ss ss}", "result",
                                          g_rand_int_range(random, 0, 10) ? result : "unknown",
                                          "text", text ? text : ""));
        }
    }
}

/* Some of the modules, on the builds FIRST to LAST. Returns them as bits. */
static guint sweep_some(GRand *random, guint first, guint last)
{
    guint chosen = (guint)g_rand_int_range(random, 1, 1 << MODULES);
    chosen |= (guint)g_rand_int_range(random, 1, 1 << MODULES); /* three in four */
    struct job jobs[MODULES * BUILDS + 1] = {0};
    guint count = 0;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint b = first; b <= last; b++) {
        g_string_append_printf(names, "%s%s", b > first ? " " : "", builds[b]);
        for (guint m = 0; m < MODULES; m++) {
            if (chosen >> m & 1)
                jobs[count++] = (struct job){modules[m], truth[m][b], .llvm = builds[b]};
        }
    }
    for (guint i = 0; i < count; i++)
        g_test_message("%s on %s: %.17s", jobs[i].module, jobs[i].llvm,
                       jobs[i].text ? jobs[i].text : "ok");
    sweep(names->str, jobs);
    return chosen;
}

/* The number that PATTERN captures, or 0 if it does not match. */
static guint number_in(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

static guint matches_in(const char *text, const char *pattern)
{
    g_auto(GStrv) pieces = g_regex_split_simple(pattern, text, 0, 0);
    return g_strv_length(pieces) - 1;
}

static guint count_bugs(cg_filter_t filter)
{
    g_autoptr(cg_bug_list_t) list = cg_index_list(store, FALSE, NULL);
    g_assert_true(cg_filter_bugs(list, &filter, NULL));
    return list->entries->len;
}

typedef struct {
    guint new, regressed, fixed, open;
} counts_t;

static char *written(const cg_report_t *report, void (*write)(GString *, const cg_report_t *))
{
    GString *out = g_string_new(NULL);
    write(out, report);
    return g_string_free(out, FALSE);
}

static void check_formats(const cg_report_t *report, counts_t counts)
{
    guint fresh = counts.new + counts.regressed;
    g_autofree char *html = written(report, cg_write_html);
    g_assert_cmpuint(number_in(html, "<b>(\\d+)</b> new or regressed"), ==, fresh);
    g_assert_cmpuint(number_in(html, "<b>(\\d+)</b> fixed"), ==, counts.fixed);
    g_assert_cmpuint(number_in(html, "<b>(\\d+)</b> open bugs"), ==, counts.open);

    g_autofree char *metrics = written(report, cg_write_prometheus);
    g_assert_cmpuint(number_in(metrics, "^cgsweep_changed_bugs.*new\"} (\\d+)"), ==, fresh);
    g_assert_cmpuint(number_in(metrics, "^cgsweep_regressed_bugs (\\d+)"), ==, counts.regressed);
    g_assert_cmpuint(matches_in(metrics, "\ncgsweep_fixed_bug_info"), ==, counts.fixed);
    g_assert_cmpuint(number_in(metrics, "^cgsweep_open_bugs (\\d+)"), ==, counts.open);

    g_autofree char *junit = written(report, cg_write_junit);
    g_assert_cmpuint(matches_in(junit, "<failure "), ==, counts.open);

    g_autofree char *text = written(report, cg_write_text);
    g_autofree char *markdown = written(report, cg_write_markdown);
    const char *const pages[] = {text, markdown, html};
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        g_assert_cmpuint(number_in(pages[i], "(?:New or regressed \\(|This one found )(\\d+)"), ==,
                         fresh);
        g_assert_cmpuint(number_in(pages[i], "Fixed \\((\\d+)"), ==, counts.fixed);
        g_assert_cmpuint(number_in(pages[i], "(\\d+) open bug"), ==, counts.open);
    }
}

static void check_index(const cg_report_t *report, counts_t counts)
{
    g_autofree char *site = g_dir_make_tmp("site-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(site, "index.html", NULL);
    g_autofree char *index = NULL;
    g_assert_true(cg_report_publish(report, site, NULL));
    g_assert_true(g_file_get_contents(path, &index, NULL, NULL));
    g_autofree char *row = g_strdup_printf(
        "complete(?:\\s*<[^>]*>)+%u(?:\\s*<[^>]*>)+%u(?:\\s*<[^>]*>)+%u(?:\\s*<[^>]*>)+%u\\D",
        counts.new, counts.regressed, counts.fixed, counts.open);
    g_assert_cmpuint(matches_in(index, row), ==, 1);
    char *words[] = {"rm", "-r", site, NULL};
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* As diff counts from one sweep to the next. */
static void check_diff(guint index)
{
    const cg_history_t *record = catalog->history->pdata[index];
    cg_side_t from = cg_side_of_record(catalog->history->pdata[index - 1]);
    cg_side_t to = cg_side_of_record(record);
    g_autoptr(GArray) changes = cg_changes(catalog, &from, &to);
    guint kinds[CG_CHANGE_KINDS] = {0};
    CG_EACH (const cg_change_t, change, changes)
        kinds[change->kind] += cg_change_is_listed(change);
    g_assert_cmpuint(kinds[CG_CHANGE_NEW], ==, record->new->len + record->regressed->len);
    g_assert_cmpuint(kinds[CG_CHANGE_FIXED], ==, record->fixed->len);
}

static void check_statuses(const cg_report_t *report, counts_t counts)
{
    g_assert_cmpuint(count_bugs((cg_filter_t){.statuses = "new"}), ==, counts.new);
    g_assert_cmpuint(count_bugs((cg_filter_t){.statuses = "regressed"}), ==, counts.regressed);
    g_assert_cmpuint(count_bugs((cg_filter_t){.statuses = "new,regressed,open"}), ==, counts.open);
    CG_EACH (const cg_bug_row_t, row, report->changes.lists[CG_CHANGE_FIXED])
        g_assert_cmpstr(row->status, ==, "fixed");
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        g_assert_true((bug->status == CG_STATUS_CHANGED) == (bug->became != NULL));
    if (report->changes.since) {
        g_autofree char *since = g_strdup_printf("%u", report->changes.since->sweep.number);
        g_assert_cmpuint(count_bugs((cg_filter_t){.since = since}), ==,
                         counts.new + counts.regressed);
    }
}

static void check_bugs(gboolean with_index)
{
    g_auto(cg_report_t) report = {0};
    guint32 previous = 0;
    g_assert_true(cg_report_baseline(catalog, NULL, &previous, NULL));
    g_assert_true(cg_report_build(&report, catalog, store, previous, NULL));
    counts_t counts = {number_in(summary, "(\\d+) new\\b"), number_in(summary, "(\\d+) regressed"),
                       number_in(summary, "; (\\d+) fixed"), (guint)report.totals.open_bugs};
    const cg_trend_t *trend = &g_array_index(report.trends, cg_trend_t, report.trends->len - 1);
    g_assert_cmpuint(trend->new, ==, counts.new);
    g_assert_cmpuint(trend->regressed, ==, counts.regressed);
    g_assert_cmpuint(trend->fixed, ==, counts.fixed);
    check_statuses(&report, counts);
    check_formats(&report, counts);
    if (with_index)
        check_index(&report, counts);
}

static void check_jobs(guint chosen, guint before, guint after)
{
    guint broken = 0;
    guint mended = 0;
    for (guint m = 0; m < MODULES; m++) {
        broken += (chosen >> m & 1) && !truth[m][before] && truth[m][after];
        mended += (chosen >> m & 1) && truth[m][before] && !truth[m][after];
    }
    g_autoptr(cg_comparison_t) comparison =
        cg_comparison_new(catalog, store, catalog->sweep,
                          cg_catalog_toolchain(catalog, g_intern_string(builds[before])),
                          cg_catalog_toolchain(catalog, g_intern_string(builds[after])), NULL);
    g_assert_cmpuint(comparison->counts[CG_JOB_BROKEN], ==, broken);
    g_assert_cmpuint(comparison->counts[CG_JOB_MENDED], ==, mended);
    g_assert_cmpint(cg_comparison_gate(comparison), ==, broken ? CG_GATE_FAILED : CG_GATE_PASSED);
    CG_EACH (const cg_cause_t, cause, comparison->broken)
        broken -= cause->jobs->len;
    g_assert_cmpuint(broken, ==, 0);
}

static void test_history(gconstpointer seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    use_new_state();
    make_up_truth(random);
    gboolean has_split = FALSE;
    for (guint i = 0; i < SWEEPS; i++) {
        guint last = (guint)g_rand_int_range(random, 0, BUILDS);
        guint first = last && !g_rand_int_range(random, 0, 4) ? last - 1 : last;
        guint chosen = sweep_some(random, first, last);
        g_test_message("%s", summary);
        check_bugs(i == SWEEPS - 1);
        if (first != last)
            check_jobs(chosen, first, last);
        /* An earlier record counts the bugs as they were before a split. */
        CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
            has_split |= bug->is_split_by_history;
        for (guint earlier = has_split ? MAX(i, 1) : 1; earlier <= i; earlier++)
            check_diff(earlier);
    }
}

static void test_new_and_regressed(void)
{
    SWEEP("16", {"a", .text = ALPHA});
    SWEEP("19", {.module = "a"});
    SWEEP("22", {"a", .text = ALPHA}, {"b", .text = BETA});
    assert_summary_has("2 bugs: 1 new, 1 regressed.");
    check_bugs(TRUE);
    check_diff(2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_catalog_test("/catalog/agreement/new-and-regressed", test_new_and_regressed);
    for (guint seed = 1; seed <= (g_test_slow() ? HISTORIES_SLOW : HISTORIES); seed++) {
        g_autofree char *path = g_strdup_printf("/catalog/agreement/%u", seed);
        g_test_add_data_func(path, GUINT_TO_POINTER(seed), test_history);
    }
    return run_catalog_tests();
}
