/* section_health.c - the health of the backends and of the corpus. */
#include "corpus-tools/report/sections.h"
#include "proto/base/text.h"

enum {
    FORECAST_MODULES_MIN = 10
};

static void show_heat_map(const cg_page_t *page, const json_t *backends)
{
    static const cg_column_t before[] = {{"LLVM", "llvm", CG_SHOW_LLVM},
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
    cg_page_table(
        page, "Targets and levels",
        "Under each level is the share of tried jobs that hit a bug. The other shares are "
        "of all jobs: compiled whole, compiled without another target's functions, failed "
        "for a reason that is no bug, and skipped or invalid.",
        columns, rows);
}

void cg_section_backends(const cg_page_t *page)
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
    const json_t *gaps = cg_page_part(page, "gaps");
    if (!json_array_size(json_object_get(cg_page_part(page, "backends"), "rows")))
        cg_page_say(page, "No job has run.");
    show_heat_map(page, cg_page_part(page, "backends"));
    cg_page_table(page, "GlobalISel gaps",
                  "Where GlobalISel gives up or falls back, by the modules that this blocks.",
                  global_isel, json_object_get(gaps, "global_isel"));
    cg_page_table(page, "Unsupported features",
                  "What backends decline, by the modules that this blocks.", unsupported,
                  json_object_get(gaps, "unsupported"));
}

static void show_discovery(const cg_page_t *page, const json_t *discovery)
{
    const json_t *curve = json_object_get(discovery, "curve");
    const json_t *end = json_array_get(curve, json_array_size(curve) - 1);
    if (!cg_json_int(discovery, "bugs") || cg_json_int(end, "modules") < FORECAST_MODULES_MIN)
        return;
    g_autofree char *bugs = cg_phrase_counted(discovery, "bugs", "bug");
    g_autofree char *rare = cg_text_count((guint64)cg_json_int(discovery, "in_one_module"));
    g_autofree char *half = cg_text_count((guint64)cg_json_int(discovery, "at_half"));
    g_autofree char *more = cg_phrase_counted(discovery, "more_if_doubled", "more bug");
    gboolean pays = cg_json_int(discovery, "more_if_doubled") > 0;
    page->style->heading(page->out, 3, "Would more compute pay?");
    cg_page_say(page,
                "This sweep showed %s, %s of them in one module only. Half of the modules would "
                "show about %s. Twice as many of the same kind would show %s%s.",
                bugs, rare, half, pays ? "about " : "hardly any more: ",
                pays ? more : "try other IR, or --preset deep");
    cg_page_chart(page, (cg_chart_t){"Distinct bugs against jobs", curve,
                                     .x = {"jobs", "jobs", CG_SHOW_COUNT},
                                     .y = {"bugs", "bugs", CG_SHOW_COUNT}});
}

static void show_problems(const cg_page_t *page, const json_t *problems)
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
    cg_page_table(page, "Files that were not fully used", NULL, causes, problems);
    cg_page_table(page, "The first files of each cause", NULL, files, rows);
}

static void summarise_corpus(const cg_page_t *page, const json_t *corpus)
{
    static const char *const flaws[][3] = {{"invalid", "invalid module", ""},
                                           {"foreign", "module", " tied to one target"},
                                           {"duplicates", "duplicate", ""},
                                           {"left_out", "file", " left out"}};
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        g_autofree char *count = cg_phrase_counted(corpus, flaws[i][0], flaws[i][1]);
        if (cg_json_int(corpus, flaws[i][0]))
            g_string_append_printf(found, "%s%s%s", found->len ? ", " : "", count, flaws[i][2]);
    }
    g_autofree char *modules = cg_phrase_counted(corpus, "modules", "distinct module");
    g_autofree char *size = g_format_size((guint64)cg_json_int(corpus, "bytes"));
    gboolean has_slow = json_array_size(json_object_get(corpus, "slowest")) > 0;
    cg_page_say(page, "%s in %s. %s.%s", modules, size,
                found->len ? found->str : "None is invalid, foreign or repeated",
                has_slow ? "" : " No compile that ended was slow enough to stand out.");
}

void cg_section_corpus(const cg_page_t *page)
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
    const json_t *corpus = cg_page_part(page, "corpus");
    summarise_corpus(page, corpus);
    show_discovery(page, cg_page_part(page, "discovery"));
    cg_page_table(page, "Origins and their yield", NULL, origins,
                  json_object_get(corpus, "origins"));
    show_problems(page, json_object_get(corpus, "problems"));
    cg_page_table(page, "Slowest compiles", "The longest job of each module, of those that ended.",
                  slowest, json_object_get(corpus, "slowest"));
    cg_page_table(page, "Sizes", NULL, sizes, json_object_get(corpus, "sizes"));
}
