/* section_sweep.c - trends, and the sweep's builds, matrix and totals. */
#include "corpus-tools/report/sections.h"
#include "proto/base/text.h"

void cg_section_trends(const cg_page_t *page)
{
    static const cg_column_t columns[] = {{"Sweep", "sweep", CG_SHOW_COUNT},
                                          {"Started", "started", CG_SHOW_DATE},
                                          {"LLVM", "llvm", CG_SHOW_LLVM},
                                          {"State", "state", CG_SHOW_TEXT},
                                          {"Modules", "modules", CG_SHOW_COUNT},
                                          {"Jobs", "jobs", CG_SHOW_COUNT},
                                          {"Failed", "failed_share", CG_SHOW_SHARE},
                                          {"Bugs", "bugs", CG_SHOW_COUNT},
                                          {"New", "new", CG_SHOW_COUNT},
                                          {"Regressed", "regressed", CG_SHOW_COUNT},
                                          {"Fixed", "fixed", CG_SHOW_COUNT},
                                          {0}};
    const json_t *trends = cg_page_part(page, "trends");
    if (json_array_size(trends) < 2) {
        cg_page_say(page, "Trends begin with the second sweep.");
        return;
    }
    cg_page_chart(page, (cg_chart_t){"Distinct bugs in each sweep", trends,
                                     .x = {"sweep", "sweep", CG_SHOW_COUNT},
                                     .y = {"bugs", "bugs", CG_SHOW_COUNT}, .bars = TRUE});
    g_autoptr(json_t) latest_first = json_array();
    for (size_t i = json_array_size(trends); i-- > 0;)
        json_array_append(latest_first, json_array_get(trends, i));
    cg_page_table(page, "Sweeps", NULL, columns, latest_first);
}

static void describe_matrix(const cg_page_t *page, const json_t *matrix)
{
    static const char *const lists[] = {"levels", "selectors", "pipelines", "options"};
    g_autoptr(GString) text = g_string_new(NULL);
    size_t targets = json_array_size(json_object_get(matrix, "targets"));
    g_string_printf(text, "Matrix: %zu target%s", targets, cg_plural(targets));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *list =
            cg_phrase_list(json_object_get(matrix, lists[i]), CG_LIST_ITEMS_MAX);
        if (*list)
            g_string_append_printf(text, "; %s: %s", lists[i], list);
    }
    g_autofree char *memory =
        g_format_size_full((guint64)cg_json_int(matrix, "memory_bytes"), G_FORMAT_SIZE_IEC_UNITS);
    cg_page_say(page, "%s. A job may take %g s and %s.", text->str,
                json_number_value(json_object_get(matrix, "timeout_seconds")), memory);
}

/* COUNTS, an object from name to number, as rows of "name" and "jobs". */
static void show_counts(const cg_page_t *page, const char *heading, const char *what,
                        json_t *counts)
{
    const cg_column_t columns[] = {
        {what, "name", CG_SHOW_TEXT}, {"Jobs", "jobs", CG_SHOW_COUNT}, {0}};
    g_autoptr(json_t) rows = json_array();
    const char *name;
    json_t *jobs;
    json_object_foreach (counts, name, jobs) {
        if (json_integer_value(jobs))
            json_array_append_new(rows, json_pack("{ss sO}", "name", name, "jobs", jobs));
    }
    cg_page_table(page, heading, NULL, columns, rows);
}

void cg_section_sweep(const cg_page_t *page)
{
    static const cg_column_t builds[] = {
        {"LLVM", "version", CG_SHOW_LLVM},    {"Assertions", "assertions", CG_SHOW_TEXT},
        {"Symbols", "symbols", CG_SHOW_TEXT}, {"Build", "build", CG_SHOW_NAME},
        {"Tools", "tools", CG_SHOW_NAME},     {0}};
    static const cg_column_t dead[] = {
        {"LLVM", "llvm", CG_SHOW_LLVM},         {"Target", "target", CG_SHOW_NAME},
        {"Selector", "selector", CG_SHOW_TEXT}, {"Levels", "levels", CG_SHOW_TEXT},
        {"Cause", "cause", CG_SHOW_TEXT},       {0}};
    const json_t *totals = cg_page_part(page, "totals");
    describe_matrix(page, cg_page_part(page, "matrix"));
    cg_page_table(page, "Builds", NULL, builds, cg_page_part(page, "llvm"));
    show_counts(page, "Outcomes", "Outcome", json_object_get(totals, "outcomes"));
    cg_page_say(page,
                "Passing jobs rechecked with stock llc and opt: %" JSON_INTEGER_FORMAT
                ". Disagreements: %" JSON_INTEGER_FORMAT ".",
                (json_int_t)cg_json_int(totals, "rechecked"),
                (json_int_t)cg_json_int(totals, "disagreements"));
    show_counts(page, "What the failures mean", "Verdict", json_object_get(totals, "verdicts"));
    show_counts(page, "Skipped jobs", "Cause", json_object_get(totals, "skipped"));
    cg_page_table(page, "Dead configurations",
                  "They fail even on a trivial function, and are left out unless the message says "
                  "how they were swept.",
                  dead, json_object_get(cg_page_part(page, "matrix"), "dead"));
}
