/* outline.c - the title of a page, and the order of its sections. */
#include "coordinator/lib/report/page.h"

const cg_section_t cg_sections[] = {{"What changed", cg_section_changes},
                                    {"What to fix first", cg_section_bugs},
                                    {"Backend health", cg_section_backends},
                                    {"Corpus health", cg_section_corpus},
                                    {"Trends", cg_section_trends},
                                    {"This sweep", cg_section_sweep},
                                    {0}};

void cg_outline_body(const cg_page_t *page)
{
    cg_section_gate(page);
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
    cg_outline_body(page);
    g_string_truncate(page->out, page->out->len - 1);
}
