/* section_health.c - the health of the backends and of the corpus. */
#include "coordinator/lib/report/page.h"

enum {
    FORECAST_MODULES_MIN = 10
};

void cg_section_backends(const cg_page_t *page)
{
    static const cg_column_t global_isel[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_bug_row_t, modules),
        CG_COLUMN("Backend", CG_SHOW_BACKENDS, cg_bug_row_t, backends),
        CG_COLUMN("Cannot", CG_SHOW_TEXT, cg_bug_row_t, step),
        CG_COLUMN("Opcode", CG_SHOW_NAME, cg_bug_row_t, opcode),
        CG_COLUMN("Types", CG_SHOW_NAME, cg_bug_row_t, types),
        {0}};
    static const cg_column_t unsupported[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_bug_row_t, modules),
        CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
        {0}};
    const cg_report_t *report = page->report;
    if (!report->backends.rows->len)
        cg_page_say(page, "No job has run.");
    g_autofree cg_column_t *heat_map = cg_grid_columns(&report->backends, CG_SHOW_HEAT);
    cg_page_table(
        page, "Targets and levels",
        "Under each level is the share of tried jobs that hit a bug. The other shares are "
        "of all jobs: compiled whole, compiled without another target's functions, failed "
        "for a reason that is no bug, and skipped or invalid.",
        heat_map, report->backends.rows);
    cg_page_table(page, "GlobalISel gaps",
                  "Where GlobalISel gives up or falls back, by the modules that this blocks.",
                  global_isel, report->gaps.global_isel);
    cg_page_table(page, "Unsupported features",
                  "What backends decline, by the modules that this blocks.", unsupported,
                  report->gaps.unsupported);
}

static void show_discovery(const cg_page_t *page, const cg_discovery_t *discovery)
{
    const GArray *curve = discovery->curve;
    if (!discovery->bugs || !curve->len ||
        g_array_index(curve, cg_curve_point_t, curve->len - 1).modules < FORECAST_MODULES_MIN)
        return;
    gboolean pays = discovery->more_if_doubled > 0;
    page->style->heading(page->out, 3, "Would more compute pay?");
    cg_page_say(page,
                "%s showed %s, %s of them in one module only. Half of the modules would "
                "show about %s. Twice as many of the same kind would show %s%s.",
                page->report->growth.latest_sweep == page->report->sweep.number
                    ? "Without growing, this sweep"
                    : "This sweep",
                cg_phrase_count(discovery->bugs, "bug"), cg_phrase_number(discovery->in_one_module),
                cg_phrase_number(discovery->at_half), pays ? "about " : "hardly any more: ",
                pays ? cg_phrase_count(discovery->more_if_doubled, "more bug")
                     : "try other IR, or --preset deep");
    cg_page_chart(page,
                  (cg_chart_t){"Distinct bugs against jobs", curve,
                               .x = CG_COLUMN("jobs", CG_SHOW_COUNT, cg_curve_point_t, jobs),
                               .y = CG_COLUMN("bugs", CG_SHOW_COUNT, cg_curve_point_t, bugs)});
}

static void show_problems(const cg_page_t *page, const cg_report_corpus_t *corpus)
{
    static const cg_column_t causes[] = {CG_COLUMN("Kind", CG_SHOW_TEXT, cg_problem_t, kind),
                                         CG_COLUMN("Files", CG_SHOW_COUNT, cg_problem_t, files),
                                         CG_COLUMN("Cause", CG_SHOW_TEXT, cg_problem_t, cause),
                                         {0}};
    static const cg_column_t files[] = {CG_COLUMN("Kind", CG_SHOW_TEXT, cg_example_t, kind),
                                        CG_COLUMN("File", CG_SHOW_NAME, cg_example_t, name),
                                        CG_COLUMN("Detail", CG_SHOW_TEXT, cg_example_t, detail),
                                        {0}};
    g_autoptr(GArray) rows = CG_ROWS(cg_example_t);
    CG_EACH (const cg_problem_t, problem, corpus->problems) {
        if (g_str_equal(problem->kind, "invalid") || g_str_equal(problem->kind, "left out"))
            continue;
        CG_EACH (const cg_example_t, example, problem->examples)
            CG_ADD_ROW(rows, cg_example_t, example->name,
                       *example->detail ? example->detail : problem->cause, problem->kind);
    }
    cg_page_table(page, "Files that were not fully used", NULL, causes, corpus->problems);
    cg_page_table(page, "Invalid and left-out files", NULL, files, corpus->unusable);
    cg_page_table(page, "The first files of each other cause", NULL, files, rows);
}

static void summarise_corpus(const cg_page_t *page, const cg_report_corpus_t *corpus)
{
    const struct {
        guint64 count;
        const char *noun, *after;
    } flaws[] = {{corpus->invalid, "invalid module", ""},
                 {corpus->foreign, "module", " tied to one target"},
                 {corpus->duplicates, "duplicate", ""},
                 {corpus->left_out, "file", " left out"}};
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++)
        if (flaws[i].count)
            g_string_append_printf(found, "%s%s%s", found->len ? ", " : "",
                                   cg_phrase_count(flaws[i].count, flaws[i].noun), flaws[i].after);
    cg_page_say(page, "%s in %s. %s.%s", cg_phrase_count(corpus->modules, "distinct module"),
                cg_phrase_take(g_format_size(corpus->bytes)),
                found->len ? found->str : "None is invalid, foreign or repeated",
                corpus->slowest->len ? "" : " No compile that ended was slow enough to stand out.");
}

void cg_section_corpus(const cg_page_t *page)
{
    static const cg_column_t origins[] = {
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_report_origin_t, modules),
        CG_COLUMN("Size", CG_SHOW_SIZE, cg_report_origin_t, bytes),
        CG_COLUMN("Bugs", CG_SHOW_COUNT, cg_report_origin_t, bugs),
        CG_COLUMN("Only here", CG_SHOW_COUNT, cg_report_origin_t, bugs_only_here),
        CG_COLUMN("Origin", CG_SHOW_NAME, cg_report_origin_t, origin),
        {0}};
    static const cg_column_t sizes[] = {
        CG_COLUMN("Up to", CG_SHOW_SIZE, cg_size_class_t, up_to),
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_size_class_t, modules),
        CG_COLUMN("Share", CG_SHOW_BAR, cg_size_class_t, share),
        {0}};
    static const cg_column_t slowest[] = {
        CG_COLUMN("CPU time", CG_SHOW_SECONDS, cg_slow_job_t, seconds),
        CG_COLUMN("Size", CG_SHOW_SIZE, cg_slow_job_t, bytes),
        CG_COLUMN("Target", CG_SHOW_NAME, cg_slow_job_t, target),
        CG_COLUMN("Level", CG_SHOW_TEXT, cg_slow_job_t, level),
        CG_COLUMN("Module", CG_SHOW_NAME, cg_slow_job_t, module),
        {0}};
    const cg_report_corpus_t *corpus = &page->report->corpus;
    summarise_corpus(page, corpus);
    show_discovery(page, &page->report->discovery);
    cg_section_growth(page, &page->report->growth);
    cg_page_table(page, "Origins and their yield", NULL, origins, corpus->origins);
    show_problems(page, corpus);
    cg_page_table(page, "Slowest compiles", "The longest job of each module, of those that ended.",
                  slowest, corpus->slowest);
    cg_page_table(page, "Sizes", NULL, sizes, corpus->sizes);
}
