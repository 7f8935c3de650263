/* section_sweep.c - trends, and the sweep's builds, matrix and totals. */
#include "coordinator/lib/report/page.h"

void cg_section_trends(const cg_page_t *page)
{
    static const cg_column_t columns[] = {
        CG_COLUMN("Sweep", CG_SHOW_COUNT, cg_trend_t, sweep.number),
        CG_COLUMN("Started", CG_SHOW_DATE, cg_trend_t, sweep.started),
        CG_LLVM_COLUMN(cg_trend_t, sweep.llvm),
        CG_COLUMN("State", CG_SHOW_TEXT, cg_trend_t, sweep.state),
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_trend_t, modules),
        CG_COLUMN("Jobs", CG_SHOW_COUNT, cg_trend_t, jobs),
        CG_COLUMN("Failed", CG_SHOW_SHARE, cg_trend_t, failed_share),
        CG_COLUMN("Bugs", CG_SHOW_COUNT, cg_trend_t, bugs),
        CG_COLUMN("New", CG_SHOW_COUNT, cg_trend_t, new),
        CG_COLUMN("Regressed", CG_SHOW_COUNT, cg_trend_t, regressed),
        CG_COLUMN("Fixed", CG_SHOW_COUNT, cg_trend_t, fixed),
        {0}};
    const GArray *trends = page->report->trends;
    if (trends->len < 2) {
        cg_page_say(page, "Trends begin with the second sweep.");
        return;
    }
    cg_page_chart(
        page, (cg_chart_t){"Distinct bugs in each sweep", trends,
                           .x = CG_COLUMN("sweep", CG_SHOW_COUNT, cg_trend_t, sweep.number),
                           .y = CG_COLUMN("bugs", CG_SHOW_COUNT, cg_trend_t, bugs), .bars = TRUE});
    g_autoptr(GArray) latest_first = CG_ROWS(cg_trend_t);
    CG_EACH (const cg_trend_t, trend, trends)
        g_array_prepend_vals(latest_first, trend, 1);
    cg_page_table(page, "Sweeps", NULL, columns, latest_first);
}

static const char *listed(const char *label, const GPtrArray *items)
{
    return items->len ? cg_phrase("; %s: %s", label, cg_phrase_list(items, CG_LIST_ITEMS_MAX)) : "";
}

static void describe_matrix(const cg_page_t *page, const cg_report_matrix_t *matrix)
{
    g_autofree char *memory = g_format_size_full(matrix->memory_bytes, G_FORMAT_SIZE_IEC_UNITS);
    cg_page_say(page, "Matrix: %u target%s%s%s%s%s. A job may take %g s and %s.",
                matrix->targets->len, cg_plural(matrix->targets->len),
                listed("levels", matrix->levels), listed("selectors", matrix->selectors),
                listed("pipelines", matrix->pipelines), listed("options", matrix->options),
                matrix->timeout_seconds, memory);
}

static void show_counts(const cg_page_t *page, const char *heading, const char *what,
                        const GArray *counts)
{
    const cg_column_t columns[] = {CG_COLUMN(what, CG_SHOW_TEXT, cg_job_count_t, name),
                                   CG_COLUMN("Jobs", CG_SHOW_COUNT, cg_job_count_t, jobs),
                                   {0}};
    g_autoptr(GArray) rows = CG_ROWS(cg_job_count_t);
    CG_EACH (const cg_job_count_t, count, counts)
        if (count->jobs)
            g_array_append_vals(rows, count, 1);
    cg_page_table(page, heading, NULL, columns, rows);
}

void cg_section_sweep(const cg_page_t *page)
{
    static const cg_column_t builds[] = {
        CG_LLVM_COLUMN(cg_report_build_t, llvm),
        CG_COLUMN("Assertions", CG_SHOW_TEXT, cg_report_build_t, assertions),
        CG_COLUMN("Symbols", CG_SHOW_TEXT, cg_report_build_t, symbols),
        CG_COLUMN("Build", CG_SHOW_NAME, cg_report_build_t, build),
        CG_COLUMN("Tools", CG_SHOW_NAME, cg_report_build_t, tools),
        {0}};
    static const cg_column_t dead[] = {CG_LLVM_COLUMN(cg_dead_row_t, llvm),
                                       CG_COLUMN("Target", CG_SHOW_NAME, cg_dead_row_t, target),
                                       CG_COLUMN("Selector", CG_SHOW_TEXT, cg_dead_row_t, selector),
                                       CG_COLUMN("Levels", CG_SHOW_TEXT, cg_dead_row_t, levels),
                                       CG_COLUMN("Cause", CG_SHOW_TEXT, cg_dead_row_t, cause),
                                       {0}};
    const cg_report_totals_t *totals = &page->report->totals;
    describe_matrix(page, &page->report->matrix);
    cg_page_table(page, "Builds", NULL, builds, page->report->llvm);
    show_counts(page, "Outcomes", "Outcome", totals->outcomes);
    cg_page_say(page,
                "Passing jobs rechecked with stock llc and opt: %" G_GUINT64_FORMAT
                ". Disagreements: %" G_GUINT64_FORMAT ".",
                totals->rechecked, totals->disagreements);
    show_counts(page, "What the failures mean", "Verdict", totals->verdicts);
    show_counts(page, "Skipped jobs", "Cause", totals->skipped);
    cg_page_table(page, "Dead configurations",
                  "They fail even on a trivial function, and are left out unless the message says "
                  "how they were swept.",
                  dead, page->report->matrix.dead);
}
