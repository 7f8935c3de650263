/* sections.c - what a report for people says, section by section. */
#include "coordinator/lib/listing/regressions.h"
#include "coordinator/lib/report/page.h"

enum {
    CAUSES_IN_FULL = 10,
    BUGS_IN_FULL = 10,
    FORECAST_MODULES_MIN = 10
};

/* The columns that a table of bugs can have. */
static const cg_column_t bug_id = CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id);
static const cg_column_t bug_title = CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title);
static const cg_column_t bug_status = CG_COLUMN("Status", CG_SHOW_TEXT, cg_bug_row_t, status);
static const cg_column_t bug_modules = CG_COLUMN("Modules", CG_SHOW_COUNT, cg_bug_row_t, modules);
static const cg_column_t bug_backends =
    CG_COLUMN("Backend", CG_SHOW_BACKENDS, cg_bug_row_t, backends);
static const cg_column_t bug_cause = CG_COLUMN("Cause", CG_SHOW_TEXT, cg_bug_row_t, cause);
static const cg_column_t bug_passes_on =
    CG_COLUMN("Passes on", CG_SHOW_TEXT, cg_bug_row_t, passes_on);
static const cg_column_t bug_before = CG_COLUMN("Was", CG_SHOW_TEXT, cg_bug_row_t, before);
static const cg_column_t bug_after = CG_COLUMN("Became", CG_SHOW_TEXT, cg_bug_row_t, after);
static const cg_column_t bug_step = CG_COLUMN("Cannot", CG_SHOW_TEXT, cg_bug_row_t, step);
static const cg_column_t bug_opcode = CG_COLUMN("Opcode", CG_SHOW_NAME, cg_bug_row_t, opcode);
static const cg_column_t bug_types = CG_COLUMN("Types", CG_SHOW_NAME, cg_bug_row_t, types);

#define COLUMNS(...) ((const cg_column_t[]){__VA_ARGS__, {0}})

typedef struct {
    const char *bug, *verdict, *title, *example;
    guint64 jobs, modules;
} cause_row_t;

static void show_causes(const cg_page_t *page, const char *heading, const GArray *causes)
{
    static const cg_column_t columns[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cause_row_t, bug),
                                          CG_COLUMN("Verdict", CG_SHOW_TEXT, cause_row_t, verdict),
                                          CG_COLUMN("Jobs", CG_SHOW_COUNT, cause_row_t, jobs),
                                          CG_COLUMN("Modules", CG_SHOW_COUNT, cause_row_t, modules),
                                          CG_COLUMN("Cause", CG_SHOW_TEXT, cause_row_t, title),
                                          CG_COLUMN("Example", CG_SHOW_NAME, cause_row_t, example),
                                          {0}};
    g_autoptr(GArray) rows = CG_ROWS(cause_row_t);
    CG_EACH (const cg_cause_t, cause, causes)
        CG_ADD_ROW(rows, cause_row_t, cause->bug ? cause->bug->id : "",
                   cause->bug ? cg_verdict_name(cause->bug->verdict) : "", cause->title,
                   cause->example->module, cause->jobs->len, cause->modules);
    cg_page_table(page, heading, NULL, columns, rows);
}

static void show_reproducer(const cg_page_t *page, const cg_cause_t *cause)
{
    page->style->heading(page->out, 3, cg_phrase("Broke: %s", cause->title));
    cg_page_say(page, "%s. %s", cg_cause_reach(cause), cg_cause_lead(cause));
    if (cg_cause_reproducer(cause))
        page->style->code(page->out, "llvm", cg_cause_reproducer(cause));
    page->style->code(page->out, "sh", cg_cause_command(cause));
}

const char *cg_gate_heading(const cg_comparison_t *comparison)
{
    static const char *const headings[] = {[CG_GATE_PASSED] = "No job broke",
                                           [CG_GATE_FAILED] = "Jobs broke",
                                           [CG_GATE_UNDECIDED] = "Jobs may have broken"};
    return headings[cg_comparison_gate(comparison)];
}

/* Which jobs broke since the sweep's baseline, if it had one. */
static void show_gate(const cg_page_t *page)
{
    const cg_comparison_t *comparison = page->report->comparison;
    if (!comparison)
        return;
    g_autoptr(GPtrArray) sentences = cg_comparison_sentences(comparison);
    page->style->heading(page->out, 2, cg_gate_heading(comparison));
    cg_page_say(page, "%s", cg_phrase_words(sentences));
    show_causes(page, "What broke", comparison->broken);
    for (guint i = 0; i < MIN(comparison->broken->len, CAUSES_IN_FULL); i++)
        show_reproducer(page, &g_array_index(comparison->broken, cg_cause_t, i));
    show_causes(page, "What was mended", comparison->mended);
}

static void show_upstream(const cg_page_t *page)
{
    static const cg_column_t known[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cg_filed_row_t, id),
                                        CG_COLUMN("Report", CG_SHOW_URL, cg_filed_row_t, url),
                                        CG_COLUMN("State", CG_SHOW_TEXT, cg_filed_row_t, state),
                                        CG_COLUMN("Match", CG_SHOW_TEXT, cg_filed_row_t, certainty),
                                        CG_COLUMN("Title", CG_SHOW_TEXT, cg_filed_row_t, title),
                                        {0}};
    static const cg_column_t outdated[] = {CG_COLUMN("Report", CG_SHOW_URL, cg_filed_row_t, url),
                                           CG_COLUMN("Run on", CG_SHOW_TEXT, cg_filed_row_t, llvm),
                                           CG_COLUMN("Title", CG_SHOW_TEXT, cg_filed_row_t, title),
                                           {0}};
    const cg_report_upstream_t *upstream = &page->report->upstream;
    cg_page_table(page, "Known upstream", NULL, known, upstream->known);
    cg_page_table(page, "Open reports that no longer reproduce", NULL, outdated,
                  upstream->open_but_passing);
    cg_page_table(page, "Closed reports that still reproduce", NULL, outdated,
                  upstream->closed_but_failing);
}

/* Returns how many there are. */
static guint show_changes(const cg_page_t *page, cg_change_kind_t kind, const char *heading,
                          const cg_column_t *columns)
{
    const GArray *changes = page->report->changes.lists[kind];
    if (changes->len) {
        page->style->heading(page->out, 3, cg_phrase("%s (%u)", heading, changes->len));
        page->style->table(page->out, columns, changes, changes->len);
    }
    return changes->len;
}

static void compare_sweeps(const cg_page_t *page, const cg_trend_t *since)
{
    const cg_report_t *now = page->report;
    const char *old_llvm = cg_phrase_llvms(&since->sweep.llvm, CG_LIST_ITEMS_MAX);
    const char *new_llvm = cg_phrase_llvms(&now->sweep.llvm, CG_LIST_ITEMS_MAX);
    const char *new_size = cg_phrase_count(now->totals.modules, "module");
    const char *llvm =
        now->changes.same_llvm
            ? "is the same build"
            : cg_phrase("went from %s to %s%s", old_llvm,
                        g_str_equal(old_llvm, new_llvm) ? "another build of " : "", new_llvm);
    const char *corpus =
        since->modules == now->totals.modules
            ? cg_phrase("still has %s", new_size)
            : cg_phrase("went from %s to %s", cg_phrase_number(since->modules), new_size);
    cg_page_say(page, "Since sweep %u of %s%s: LLVM %s, and the corpus %s.", since->sweep.number,
                cg_phrase_date(since->sweep.started),
                since->sweep.complete ? "" : ", which was partial", llvm, corpus);
}

static void explain_causes(const cg_page_t *page, const GArray *new_bugs)
{
    static const char *const causes[] = {"llvm", "corpus", "unknown"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t c = 0; c < G_N_ELEMENTS(causes); c++) {
        size_t count = 0;
        CG_EACH (const cg_bug_row_t, bug, new_bugs)
            count += g_str_equal(bug->cause, causes[c]);
        if (count)
            g_string_append_printf(text, "%s%zu %s", text->len ? "; " : "", count,
                                   cg_phrase_cause(causes[c]));
    }
    if (text->len)
        cg_page_say(page, "Of the new bugs, %s.", text->str);
}

static void show_what_changed(const cg_page_t *page)
{
    const cg_column_t *fixed = COLUMNS(bug_id, bug_cause, bug_passes_on, bug_title);
    const cg_report_changes_t *changes = &page->report->changes;
    if (!changes->since) {
        cg_page_say(page, "There is no earlier sweep to compare with. This one found %s.",
                    cg_phrase_count(changes->lists[CG_CHANGE_NEW]->len, "bug"));
        show_changes(page, CG_CHANGE_FIXED, "Fixed", fixed);
        return;
    }
    compare_sweeps(page, changes->since);
    explain_causes(page, changes->lists[CG_CHANGE_NEW]);
    guint moved = show_changes(page, CG_CHANGE_NEW, "New or regressed",
                               COLUMNS(bug_id, bug_status, bug_cause, bug_title));
    moved += show_changes(page, CG_CHANGE_FIXED, "Fixed", fixed);
    if (!moved)
        cg_page_say(page, "No bug is new, and none was fixed.");
    show_changes(page, CG_CHANGE_CHANGED, "Failing in another way",
                 COLUMNS(bug_id, bug_cause, bug_before, bug_after));
    if (show_changes(page, CG_CHANGE_UNKNOWN, "Could not be compared", COLUMNS(bug_id, bug_title)))
        cg_page_say(page, "Their reproducers do not parse on one side, or were not run there.");
}

/* The first few in full, and the others as a table. */
static void show_open_bugs(const cg_page_t *page)
{
    g_autoptr(GArray) rest = CG_ROWS(cg_bug_row_t);
    guint rank = 0;
    CG_EACH (const cg_report_bug_t, entry, page->report->bugs) {
        if (entry->bug->is_reported)
            continue;
        if (entry->open && ++rank <= BUGS_IN_FULL)
            page->style->bug(page->out, entry, rank);
        else if (entry->open)
            CG_ADD_ROW(rest, cg_bug_row_t, CG_BUG_ROW(entry->bug));
    }
    cg_page_table(page, "Further open bugs", NULL,
                  COLUMNS(bug_id, bug_status, bug_modules, bug_title), rest);
}

static void show_what_to_fix(const cg_page_t *page)
{
    const cg_report_totals_t *totals = &page->report->totals;
    const char *last = cg_phrase(" The last %d did not show in this sweep, but may not be fixed.",
                                 (int)totals->open_bugs_unseen);
    cg_page_say(page, "%s%s.%s", cg_phrase_count(totals->open_bugs, "open bug"),
                totals->open_bugs > 1 ? ", ranked by what deserves attention" : "",
                totals->open_bugs_unseen ? last : "");
    const cg_report_upstream_t *upstream = &page->report->upstream;
    if (upstream->reports)
        cg_page_say(page, "Against %s of the tracker: %s unreported, and %u known.",
                    cg_phrase_count(upstream->reports, "report"),
                    cg_phrase_number(upstream->unreported), upstream->known->len);
    if (page->style->list_bugs)
        page->style->list_bugs(page->out, page->report->bugs);
    else
        show_open_bugs(page);
    show_upstream(page);
}

void cg_section_growth(const cg_page_t *page, const cg_report_growth_t *growth)
{
    static const cg_column_t bugs[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_growth_bug_t, id),
        CG_COLUMN("Status", CG_SHOW_TEXT, cg_growth_bug_t, status),
        CG_COLUMN("Title", CG_SHOW_TEXT, cg_growth_bug_t, title),
        CG_COLUMN("Grew from", CG_SHOW_NAME, cg_growth_bug_t, grew_from),
        {0}};
    if (!growth->runs->len)
        return;
    page->style->heading(page->out, 3, "Does growing pay?");
    cg_page_say(page,
                "In %s of slot time, growing found %s that no other module shows. It keeps %s that "
                "failed in a new way, and %s that reached something new.",
                cg_phrase_take(cg_text_duration(growth->all.slot_seconds)),
                cg_phrase_count(growth->bugs->len, "bug"),
                cg_phrase_count(growth->failing, "module"), cg_phrase_number(growth->passing));
    cg_page_say(page, "Sweep %u met %s in the first half of its growing, and %s in the second. %s",
                growth->latest_sweep, cg_phrase_count(growth->first_half.new_ids, "new bug id"),
                cg_phrase_number(growth->second_half.new_ids),
                growth->second_half.new_ids
                    ? "It still pays."
                    : "Other targets, other IR or a newer LLVM may pay better than more time.");
    cg_page_table(page, "Bugs that only grown modules show", NULL, bugs, growth->bugs);
}

static void show_backends(const cg_page_t *page)
{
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
                  COLUMNS(bug_id, bug_modules, bug_backends, bug_step, bug_opcode, bug_types),
                  report->gaps.global_isel);
    cg_page_table(page, "Unsupported features",
                  "What backends decline, by the modules that this blocks.",
                  COLUMNS(bug_id, bug_modules, bug_title), report->gaps.unsupported);
}

static void show_chart(const cg_page_t *page, cg_chart_t chart)
{
    if (page->style->chart && chart.rows->len > 1)
        page->style->chart(page->out, &chart);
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
    show_chart(page, (cg_chart_t){"Distinct bugs against jobs", curve,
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

static void show_corpus(const cg_page_t *page)
{
    static const cg_column_t slowest[] = {
        CG_COLUMN("CPU time", CG_SHOW_SECONDS, cg_slow_job_t, seconds),
        CG_COLUMN("Size", CG_SHOW_SIZE, cg_slow_job_t, bytes),
        CG_COLUMN("Target", CG_SHOW_NAME, cg_slow_job_t, target),
        CG_COLUMN("Level", CG_SHOW_TEXT, cg_slow_job_t, level),
        CG_COLUMN("Module", CG_SHOW_NAME, cg_slow_job_t, module),
        {0}};
    const cg_report_corpus_t *corpus = &page->report->corpus;
    summarise_corpus(page, corpus);
    if (page->report->coverage) {
        page->style->heading(page->out, 3, "What is untested");
        cg_section_coverage(page, page->report->coverage);
    }
    show_discovery(page, &page->report->discovery);
    cg_section_growth(page, &page->report->growth);
    show_problems(page, corpus);
    cg_page_table(page, "Slowest compiles", "The longest job of each module, of those that ended.",
                  slowest, corpus->slowest);
}

static void show_trends(const cg_page_t *page)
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
    show_chart(page,
               (cg_chart_t){"Distinct bugs in each sweep", trends,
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

static void show_sweep(const cg_page_t *page)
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

const cg_section_t cg_sections[] = {{"What changed", show_what_changed},
                                    {"What to fix first", show_what_to_fix},
                                    {"Backend health", show_backends},
                                    {"Corpus health", show_corpus},
                                    {"Trends", show_trends},
                                    {"This sweep", show_sweep},
                                    {0}};

void cg_outline_body(const cg_page_t *page)
{
    show_gate(page);
    if (cg_report_sweep_is_empty(&page->report->sweep))
        return;
    for (const cg_section_t *section = cg_sections; section->heading; section++) {
        page->style->heading(page->out, 2, section->heading);
        section->write(page);
    }
}

const char *cg_outline_title(const cg_report_t *report)
{
    if (!report->sweep.number)
        return g_str_equal(report->sweep.state, CG_SWEEP_FAILED) ? "Sweep failed"
                                                                 : "Sweep without results";
    if (cg_report_sweep_is_empty(&report->sweep))
        return cg_phrase("Sweep %u failed", report->sweep.number);
    return cg_phrase("Sweep %u on LLVM %s", report->sweep.number,
                     cg_phrase_llvms(&report->sweep.llvm, CG_LIST_ITEMS_MAX));
}

void cg_outline_preface(const cg_page_t *page)
{
    const cg_report_t *report = page->report;
    const char *corpus = cg_phrase_list(report->sweep.corpus, 3);
    if (cg_report_sweep_is_empty(&report->sweep))
        cg_page_say(page, "Started %s.", cg_phrase_date(report->sweep.started));
    else
        cg_page_say(page, "%s on %s from %s. Started %s; took %s.",
                    cg_phrase_count(report->totals.jobs, "job"),
                    cg_phrase_count(report->totals.modules, "module"),
                    g_str_equal(corpus, ".") ? "one folder" : corpus,
                    cg_phrase_date(report->sweep.started),
                    cg_phrase_take(cg_text_duration(report->sweep.seconds)));
    CG_EACH (const cg_notice_t, notice, report->notices)
        page->style->notice(page->out, notice->text);
}

void cg_outline_plain(const cg_page_t *page)
{
    page->style->heading(page->out, 1, cg_outline_title(page->report));
    cg_outline_preface(page);
    cg_section_morning(page);
    cg_outline_body(page);
    g_string_truncate(page->out, page->out->len - 1);
}
