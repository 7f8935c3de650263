/* outline.c - what a report for people says, and in which order. */
#include "corpus-tools/report/model.h"
#include "corpus-tools/report/phrase.h"
#include "proto/text.h"

enum {
    BUGS_IN_FULL = 10,
    LIST_ITEMS_MAX = 6
};

typedef struct {
    GString *out;
    const cg_style_t *style;
    const json_t *report;
} page_t;

static const json_t *part(const page_t *page, const char *name)
{
    return json_object_get(page->report, name);
}

G_GNUC_PRINTF(2, 3) static void say(const page_t *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page->style->paragraph(page->out, text);
}

/* As many of ROWS as the style has room for, and nothing if there are none. */
static void show_table(const page_t *page, const char *heading, const char *explanation,
                       const cg_column_t *columns, const json_t *rows)
{
    size_t count = json_array_size(rows);
    if (!count)
        return;
    page->style->heading(page->out, 3, heading);
    if (explanation)
        page->style->paragraph(page->out, explanation);
    page->style->table(page->out, columns, rows, MIN(count, page->style->rows_max));
    if (count > page->style->rows_max)
        say(page, "The JSON report has %zu more.", count - page->style->rows_max);
}

static void show_chart(const page_t *page, cg_chart_t chart)
{
    if (page->style->chart && json_array_size(chart.rows) > 1)
        page->style->chart(page->out, &chart);
}

/* Returns how many there are. */
static size_t show_change_list(const page_t *page, const char *key, const char *heading,
                               const cg_column_t *columns)
{
    const json_t *changes = json_object_get(part(page, "changes"), key);
    size_t count = json_array_size(changes);
    if (count) {
        g_autofree char *counted = g_strdup_printf("%s (%zu)", heading, count);
        page->style->heading(page->out, 3, counted);
        page->style->table(page->out, columns, changes, count);
    }
    return count;
}

static void compare_sweeps(const page_t *page, const json_t *since)
{
    const json_t *trends = part(page, "trends");
    const json_t *now = json_array_get(trends, json_array_size(trends) - 1);
    g_autofree char *date = cg_phrase_date(cg_json_int(since, "started"));
    g_autofree char *old_llvm = cg_phrase_list(json_object_get(since, "llvm"), LIST_ITEMS_MAX);
    g_autofree char *new_llvm = cg_phrase_list(json_object_get(now, "llvm"), LIST_ITEMS_MAX);
    g_autofree char *old_size = cg_text_count((guint64)cg_json_int(since, "modules"));
    g_autofree char *new_size = cg_phrase_counted(now, "modules", "module");
    g_autofree char *llvm =
        json_is_true(json_object_get(part(page, "changes"), "same_llvm"))
            ? g_strdup("is the same build")
            : g_strdup_printf("went from %s to %s%s", old_llvm,
                              g_str_equal(old_llvm, new_llvm) ? "another build of " : "", new_llvm);
    g_autofree char *corpus = cg_json_int(since, "modules") == cg_json_int(now, "modules")
                                  ? g_strdup_printf("still has %s", new_size)
                                  : g_strdup_printf("went from %s to %s", old_size, new_size);
    say(page, "Since sweep %d of %s%s: LLVM %s, and the corpus %s.",
        (int)cg_json_int(since, "sweep"), date,
        g_str_equal(cg_json_string(since, "state"), "complete") ? "" : ", which was partial", llvm,
        corpus);
}

static void explain_causes(const page_t *page, const json_t *news)
{
    static const char *const causes[][2] = {
        {"llvm", "came with the change of LLVM"},
        {"corpus", "came with new modules or a wider matrix, not with LLVM"},
        {"unknown", "could not be tried on the earlier LLVM"}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t c = 0; c < G_N_ELEMENTS(causes); c++) {
        size_t count = 0;
        for (size_t i = 0; i < json_array_size(news); i++)
            count += g_str_equal(cg_json_string(json_array_get(news, i), "cause"), causes[c][0]);
        if (count)
            g_string_append_printf(text, "%s%zu %s", text->len ? "; " : "", count, causes[c][1]);
    }
    if (text->len)
        say(page, "Of the new bugs, %s.", text->str);
}

static void show_changes(const page_t *page)
{
    static const cg_column_t plain[] = {
        {"Bug", "id", CG_SHOW_BUG}, {"Title", "title", CG_SHOW_TEXT}, {0}};
    static const cg_column_t caused[] = {{"Bug", "id", CG_SHOW_BUG},
                                         {"Status", "status", CG_SHOW_TEXT},
                                         {"Cause", "cause", CG_SHOW_TEXT},
                                         {"Title", "title", CG_SHOW_TEXT},
                                         {0}};
    const json_t *changes = part(page, "changes");
    const json_t *since = json_object_get(changes, "since");
    if (!json_is_object(since)) {
        g_autofree char *found =
            cg_phrase_counted(json_object_get(changes, "counts"), "new", "bug");
        say(page, "There is no earlier sweep to compare with. This one found %s.", found);
        return;
    }
    compare_sweeps(page, since);
    explain_causes(page, json_object_get(changes, "new"));
    size_t moved = show_change_list(page, "new", "New or regressed", caused);
    moved += show_change_list(page, "fixed", "Fixed", plain);
    if (!moved)
        say(page, "No bug is new, and none was fixed.");
    show_change_list(page, "changed", "Failing in another way", plain);
    if (show_change_list(page, "unknown", "Could not be compared", plain))
        say(page, "Their reproducers do not parse on one side, or were not run there.");
}

static void show_bugs(const page_t *page)
{
    static const cg_column_t columns[] = {{"Bug", "id", CG_SHOW_BUG},
                                          {"Status", "status", CG_SHOW_TEXT},
                                          {"Modules", "sweep_modules", CG_SHOW_COUNT},
                                          {"Title", "title", CG_SHOW_TEXT},
                                          {0}};
    const json_t *bugs = part(page, "bugs");
    g_autofree char *open = cg_phrase_counted(part(page, "totals"), "open_bugs", "open bug");
    gint64 count = cg_json_int(part(page, "totals"), "open_bugs");
    int unseen = (int)cg_json_int(part(page, "totals"), "open_bugs_unseen");
    g_autofree char *last =
        g_strdup_printf(" The last %d did not show in this sweep, but may not be fixed.", unseen);
    say(page, "%s%s.%s", open, count > 1 ? ", ranked by what deserves attention" : "",
        unseen ? last : "");
    if (page->style->list_bugs) {
        page->style->list_bugs(page->out, bugs);
        return;
    }
    g_autoptr(json_t) rest = json_array();
    for (size_t i = 0, rank = 0; i < json_array_size(bugs); i++) {
        json_t *bug = json_array_get(bugs, i);
        if (!cg_report_bug_is_open(bug))
            continue;
        if (++rank <= BUGS_IN_FULL)
            page->style->bug(page->out, bug, rank);
        else
            json_array_append(rest, bug);
    }
    show_table(page, "Further open bugs", NULL, columns, rest);
}

static void show_heat_map(const page_t *page, const json_t *backends)
{
    static const cg_column_t before[] = {{"LLVM", "llvm", CG_SHOW_TEXT},
                                         {"Target", "target", CG_SHOW_NAME},
                                         {"Selector", "selector", CG_SHOW_TEXT},
                                         {"Bugs", "bugs", CG_SHOW_COUNT},
                                         {0}};
    static const cg_column_t after[] = {{"Compiled", "compiled_share", CG_SHOW_BAR},
                                        {"In part", "in_part_share", CG_SHOW_SHARE},
                                        {"Noise", "noise_share", CG_SHOW_SHARE},
                                        {"Not tried", "not_tried_share", CG_SHOW_SHARE},
                                        {0}};
    const json_t *rows = json_object_get(backends, "rows");
    g_autofree cg_column_t *columns = cg_columns_with_levels(
        before, json_object_get(backends, "levels"), CG_SHOW_HEAT, after, rows);
    show_table(page, "Targets and levels",
               "Under each level is the share of tried jobs that hit a bug. The other shares are "
               "of all jobs: compiled whole, compiled without another target's functions, failed "
               "for a reason that is no bug, and skipped or invalid.",
               columns, rows);
}

static void show_backends(const page_t *page)
{
    static const cg_column_t global_isel[] = {{"Bug", "id", CG_SHOW_BUG},
                                              {"Modules", "modules", CG_SHOW_COUNT},
                                              {"Backend", "backends", CG_SHOW_TEXT},
                                              {"Cannot", "step", CG_SHOW_TEXT},
                                              {"Opcode", "opcode", CG_SHOW_NAME},
                                              {"Types", "types", CG_SHOW_NAME},
                                              {0}};
    static const cg_column_t unsupported[] = {{"Bug", "id", CG_SHOW_BUG},
                                              {"Modules", "modules", CG_SHOW_COUNT},
                                              {"Title", "title", CG_SHOW_TEXT},
                                              {0}};
    const json_t *gaps = part(page, "gaps");
    if (!json_array_size(json_object_get(part(page, "backends"), "rows")))
        say(page, "No job has run.");
    show_heat_map(page, part(page, "backends"));
    show_table(page, "GlobalISel gaps",
               "Where GlobalISel gives up or falls back, by the modules that this blocks.",
               global_isel, json_object_get(gaps, "global_isel"));
    show_table(page, "Unsupported features",
               "What backends decline, by the modules that this blocks.", unsupported,
               json_object_get(gaps, "unsupported"));
}

static void show_discovery(const page_t *page, const json_t *discovery)
{
    const json_t *curve = json_object_get(discovery, "curve");
    if (!cg_json_int(discovery, "bugs") || json_array_size(curve) < 3)
        return;
    g_autofree char *bugs = cg_phrase_counted(discovery, "bugs", "bug");
    g_autofree char *more = cg_phrase_counted(discovery, "more_if_doubled", "more bug");
    page->style->heading(page->out, 3, "Would more compute pay?");
    say(page,
        "This sweep showed %s, %d of them in one module only. Half of the modules would show about "
        "%d. Twice as many of the same kind would show about %s%s.",
        bugs, (int)cg_json_int(discovery, "in_one_module"), (int)cg_json_int(discovery, "at_half"),
        more, cg_json_int(discovery, "more_if_doubled") ? "" : ": try other IR, or --preset deep");
    show_chart(page, (cg_chart_t){"Distinct bugs against jobs", curve,
                                  .x = {"jobs", "jobs", CG_SHOW_COUNT},
                                  .y = {"bugs", "bugs", CG_SHOW_COUNT}});
}

static void show_problems(const page_t *page, const json_t *problems)
{
    static const cg_column_t causes[] = {{"Kind", "kind", CG_SHOW_TEXT},
                                         {"Files", "files", CG_SHOW_COUNT},
                                         {"Cause", "cause", CG_SHOW_TEXT},
                                         {0}};
    static const cg_column_t files[] = {{"Kind", "kind", CG_SHOW_TEXT},
                                        {"File", "name", CG_SHOW_NAME},
                                        {"Detail", "detail", CG_SHOW_TEXT},
                                        {0}};
    g_autoptr(json_t) rows = json_array();
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const json_t *problem = json_array_get(problems, i);
        const json_t *examples = json_object_get(problem, "examples");
        for (size_t e = 0; e < json_array_size(examples); e++) {
            json_t *row = json_copy(json_array_get(examples, e));
            json_object_set(row, "kind", json_object_get(problem, "kind"));
            if (!*cg_json_string(row, "detail"))
                json_object_set(row, "detail", json_object_get(problem, "cause"));
            json_array_append_new(rows, row);
        }
    }
    show_table(page, "Files that were not fully used", NULL, causes, problems);
    show_table(page, "The first files of each cause", NULL, files, rows);
}

static void show_corpus(const page_t *page)
{
    static const cg_column_t origins[] = {
        {"Modules", "modules", CG_SHOW_COUNT}, {"Size", "bytes", CG_SHOW_SIZE},
        {"Bugs", "bugs", CG_SHOW_COUNT},       {"Only here", "bugs_only_here", CG_SHOW_COUNT},
        {"Origin", "origin", CG_SHOW_NAME},    {0}};
    static const cg_column_t sizes[] = {{"Up to", "up_to", CG_SHOW_SIZE},
                                        {"Modules", "modules", CG_SHOW_COUNT},
                                        {"Share", "share", CG_SHOW_BAR},
                                        {0}};
    static const cg_column_t slowest[] = {
        {"CPU time", "seconds", CG_SHOW_SECONDS}, {"Size", "bytes", CG_SHOW_SIZE},
        {"Target", "target", CG_SHOW_NAME},       {"Level", "level", CG_SHOW_TEXT},
        {"Module", "module", CG_SHOW_NAME},       {0}};
    const json_t *corpus = part(page, "corpus");
    g_autofree char *modules = cg_phrase_counted(corpus, "modules", "distinct module");
    g_autofree char *size = g_format_size((guint64)cg_json_int(corpus, "bytes"));
    g_autofree char *duplicates = cg_phrase_counted(corpus, "duplicates", "duplicate");
    g_autofree char *invalid = cg_text_count((guint64)cg_json_int(corpus, "invalid"));
    g_autofree char *foreign = cg_text_count((guint64)cg_json_int(corpus, "foreign"));
    g_autofree char *left_out = cg_phrase_counted(corpus, "left_out", "file");
    say(page, "%s in %s: %s invalid, and %s tied to one target. Besides these, %s and %s left out.",
        modules, size, invalid, foreign, duplicates, left_out);
    if (!json_array_size(json_object_get(corpus, "slowest")))
        say(page, "No compile that ended was slow enough to stand out.");
    show_discovery(page, part(page, "discovery"));
    show_table(page, "Origins and their yield", NULL, origins, json_object_get(corpus, "origins"));
    show_problems(page, json_object_get(corpus, "problems"));
    show_table(page, "Slowest compiles", "The longest job of each module, of those that ended.",
               slowest, json_object_get(corpus, "slowest"));
    show_table(page, "Sizes", NULL, sizes, json_object_get(corpus, "sizes"));
}

static void show_trends(const page_t *page)
{
    static const cg_column_t columns[] = {{"Sweep", "sweep", CG_SHOW_COUNT},
                                          {"Started", "started", CG_SHOW_DATE},
                                          {"LLVM", "llvm", CG_SHOW_TEXT},
                                          {"State", "state", CG_SHOW_TEXT},
                                          {"Modules", "modules", CG_SHOW_COUNT},
                                          {"Jobs", "jobs", CG_SHOW_COUNT},
                                          {"Failed", "failed_share", CG_SHOW_SHARE},
                                          {"Bugs", "bugs", CG_SHOW_COUNT},
                                          {"New", "new", CG_SHOW_COUNT},
                                          {"Regressed", "regressed", CG_SHOW_COUNT},
                                          {"Fixed", "fixed", CG_SHOW_COUNT},
                                          {0}};
    const json_t *trends = part(page, "trends");
    if (json_array_size(trends) < 2) {
        say(page, "Trends begin with the second sweep.");
        return;
    }
    show_chart(page, (cg_chart_t){"Distinct bugs in each sweep", trends,
                                  .x = {"sweep", "sweep", CG_SHOW_COUNT},
                                  .y = {"bugs", "bugs", CG_SHOW_COUNT}, .bars = TRUE});
    g_autoptr(json_t) latest_first = json_array();
    for (size_t i = json_array_size(trends); i-- > 0;)
        json_array_append(latest_first, json_array_get(trends, i));
    show_table(page, "Sweeps", NULL, columns, latest_first);
}

static void describe_matrix(const page_t *page, const json_t *matrix)
{
    static const char *const lists[][2] = {{"levels", "levels"},
                                           {"selectors", "selectors"},
                                           {"pipelines", "pipelines"},
                                           {"options", "options"}};
    g_autoptr(GString) text = g_string_new(NULL);
    size_t targets = json_array_size(json_object_get(matrix, "targets"));
    g_string_printf(text, "Matrix: %zu target%s", targets, cg_plural(targets));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *list =
            cg_phrase_list(json_object_get(matrix, lists[i][1]), LIST_ITEMS_MAX);
        if (*list)
            g_string_append_printf(text, "; %s: %s", lists[i][0], list);
    }
    g_autofree char *memory =
        g_format_size_full((guint64)cg_json_int(matrix, "memory_bytes"), G_FORMAT_SIZE_IEC_UNITS);
    say(page, "%s. A job may take %g s and %s.", text->str,
        json_number_value(json_object_get(matrix, "timeout_seconds")), memory);
}

/* COUNTS, an object from name to number, as rows of "name" and "jobs". */
static void show_counts(const page_t *page, const char *heading, const char *what, json_t *counts)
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
    show_table(page, heading, NULL, columns, rows);
}

static void show_sweep(const page_t *page)
{
    static const cg_column_t builds[] = {
        {"LLVM", "version", CG_SHOW_TEXT},    {"Assertions", "assertions", CG_SHOW_TEXT},
        {"Symbols", "symbols", CG_SHOW_TEXT}, {"Build", "build", CG_SHOW_NAME},
        {"Tools", "tools", CG_SHOW_NAME},     {0}};
    static const cg_column_t dead[] = {
        {"LLVM", "llvm", CG_SHOW_TEXT},         {"Target", "target", CG_SHOW_NAME},
        {"Selector", "selector", CG_SHOW_TEXT}, {"Levels", "levels", CG_SHOW_TEXT},
        {"Cause", "cause", CG_SHOW_TEXT},       {0}};
    const json_t *totals = part(page, "totals");
    describe_matrix(page, part(page, "matrix"));
    show_table(page, "Builds", NULL, builds, part(page, "llvm"));
    show_counts(page, "Outcomes", "Outcome", json_object_get(totals, "outcomes"));
    show_counts(page, "What the failures mean", "Verdict", json_object_get(totals, "verdicts"));
    show_counts(page, "Skipped jobs", "Cause", json_object_get(totals, "skipped"));
    show_table(page, "Configurations left out", "They fail even on a trivial function.", dead,
               json_object_get(part(page, "matrix"), "dead"));
}

const char *const cg_outline_sections[] = {"What changed",
                                           "What to fix first",
                                           "Backend health",
                                           "Corpus health",
                                           "Trends",
                                           "This sweep",
                                           NULL};

void cg_outline_body(GString *out, const cg_style_t *style, const json_t *report)
{
    static void (*const sections[])(const page_t *) = {show_changes, show_bugs,   show_backends,
                                                       show_corpus,  show_trends, show_sweep};
    G_STATIC_ASSERT(G_N_ELEMENTS(sections) + 1 == G_N_ELEMENTS(cg_outline_sections));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        style->heading(out, 2, cg_outline_sections[i]);
        sections[i](&(page_t){out, style, report});
    }
}

char *cg_outline_title(const json_t *report)
{
    const json_t *sweep = json_object_get(report, "sweep");
    g_autofree char *llvm = cg_phrase_list(json_object_get(sweep, "llvm"), LIST_ITEMS_MAX);
    return g_strdup_printf("Sweep %d on LLVM %s", (int)cg_json_int(sweep, "number"), llvm);
}

void cg_outline_preface(GString *out, const cg_style_t *style, const json_t *report)
{
    const page_t *page = &(page_t){out, style, report};
    const json_t *sweep = part(page, "sweep");
    g_autofree char *jobs = cg_phrase_counted(part(page, "totals"), "jobs", "job");
    g_autofree char *modules = cg_phrase_counted(part(page, "totals"), "modules", "module");
    g_autofree char *corpus = cg_phrase_list(json_object_get(sweep, "corpus"), 3);
    g_autofree char *date = cg_phrase_date(cg_json_int(sweep, "started"));
    g_autofree char *spent = cg_text_duration(json_number_value(json_object_get(sweep, "seconds")));
    say(page, "%s on %s from %s. Started %s, and ran for %s.", jobs, modules, corpus, date, spent);
    const json_t *notices = part(page, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        style->notice(out, cg_json_string(json_array_get(notices, i), "text"));
}
