/* outline.c - the order of a report for people, and what its sections are built from. */
#include "corpus-tools/report/sections.h"
#include "proto/base/text.h"

void cg_page_say(const cg_page_t *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page->style->paragraph(page->out, text);
}

void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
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
        cg_page_say(page, "The JSON report has %zu more.", count - page->style->rows_max);
}

void cg_page_chart(const cg_page_t *page, cg_chart_t chart)
{
    if (page->style->chart && json_array_size(chart.rows) > 1)
        page->style->chart(page->out, &chart);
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
    static void (*const sections[])(const cg_page_t *) = {cg_section_changes,  cg_section_bugs,
                                                          cg_section_backends, cg_section_corpus,
                                                          cg_section_trends,   cg_section_sweep};
    G_STATIC_ASSERT(G_N_ELEMENTS(sections) + 1 == G_N_ELEMENTS(cg_outline_sections));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        style->heading(out, 2, cg_outline_sections[i]);
        sections[i](&(cg_page_t){out, style, report});
    }
}

char *cg_outline_title(const json_t *report)
{
    const json_t *sweep = json_object_get(report, "sweep");
    g_autofree char *llvm = cg_phrase_llvm(sweep, "llvm", CG_LIST_ITEMS_MAX);
    return g_strdup_printf("Sweep %d on LLVM %s", (int)cg_json_int(sweep, "number"), llvm);
}

void cg_outline_preface(GString *out, const cg_style_t *style, const json_t *report)
{
    const cg_page_t *page = &(cg_page_t){out, style, report};
    const json_t *sweep = cg_page_part(page, "sweep");
    g_autofree char *jobs = cg_phrase_counted(cg_page_part(page, "totals"), "jobs", "job");
    g_autofree char *modules = cg_phrase_counted(cg_page_part(page, "totals"), "modules", "module");
    g_autofree char *corpus = cg_phrase_list(json_object_get(sweep, "corpus"), 3);
    g_autofree char *date = cg_phrase_date(cg_json_int(sweep, "started"));
    g_autofree char *spent = cg_text_duration(json_number_value(json_object_get(sweep, "seconds")));
    cg_page_say(page, "%s on %s from %s. Started %s; took %s.", jobs, modules, corpus, date, spent);
    const json_t *notices = cg_page_part(page, "notices");
    for (size_t i = 0; i < json_array_size(notices); i++)
        style->notice(out, cg_json_string(json_array_get(notices, i), "text"));
}

void cg_outline_plain(GString *out, const cg_style_t *style, const json_t *report)
{
    g_autofree char *title = cg_outline_title(report);
    style->heading(out, 1, title);
    cg_outline_preface(out, style, report);
    cg_outline_body(out, style, report);
    g_string_truncate(out, out->len - 1);
}
