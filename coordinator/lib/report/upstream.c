/* upstream.c - what a linked tracker knows: the model, and its tables. */
#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/builder.h"
#include "coordinator/lib/report/page.h"

void cg_build_upstream(const cg_builder_t *builder)
{
    cg_report_upstream_t *upstream = &builder->report->upstream;
    upstream->reports = builder->catalog->filed->len;
    CG_EACH (cg_report_bug_t, entry, builder->report->bugs) {
        const cg_bug_t *bug = entry->bug;
        if (!upstream->reports || !entry->open)
            continue;
        entry->upstream = bug->is_set_apart ? "known" : "unreported";
        upstream->unreported += !bug->is_set_apart;
        const cg_match_t *link = cg_bug_link(bug);
        if (bug->is_set_apart)
            CG_ADD_ROW(upstream->known, cg_filed_row_t, link ? link->report->address : bug->url,
                       bug->title, cg_filed_state_names[link ? link->report->state : 0],
                       .id = bug->id,
                       .certainty = cg_certainty_name(link ? link->certainty : CG_CERTAIN));
    }
    CG_EACH_POINTER (const cg_filed_t, filed, builder->catalog->filed) {
        GArray *rows = filed->state == CG_FILED_OPEN ? upstream->open_but_passing
                                                     : upstream->closed_but_failing;
        if (cg_filed_is_outdated(filed))
            CG_ADD_ROW(rows, cg_filed_row_t, filed->address, filed->title, .llvm = filed->llvm);
    }
}

void cg_section_upstream(const cg_page_t *page)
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
