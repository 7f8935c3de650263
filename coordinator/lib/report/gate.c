/* gate.c - the part of a report that says which jobs broke since the sweep's baseline. */
#include "coordinator/lib/listing/regressions.h"
#include "coordinator/lib/report/page.h"

enum {
    CAUSES_IN_FULL = 10
};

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
    g_autofree char *command = cg_cause_command(cause);
    page->style->heading(page->out, 3, cg_phrase("Broke: %s", cause->title));
    cg_page_say(page, "%s. %s", cg_phrase_take(cg_cause_reach(cause)), cg_cause_lead(cause));
    if (cg_cause_reproducer(cause))
        page->style->code(page->out, "llvm", cg_cause_reproducer(cause));
    page->style->code(page->out, "sh", command);
}

const char *cg_gate_heading(const cg_comparison_t *comparison)
{
    static const char *const headings[] = {[CG_GATE_PASSED] = "No job broke",
                                           [CG_GATE_FAILED] = "Jobs broke",
                                           [CG_GATE_UNDECIDED] = "Jobs may have broken"};
    return headings[cg_comparison_gate(comparison)];
}

void cg_section_gate(const cg_page_t *page)
{
    const cg_comparison_t *comparison = page->report->comparison;
    if (!comparison)
        return;
    g_auto(GStrv) sentences = cg_comparison_sentences(comparison);
    page->style->heading(page->out, 2, cg_gate_heading(comparison));
    cg_page_say(page, "%s", cg_phrase_take(g_strjoinv(" ", sentences)));
    show_causes(page, "What broke", comparison->broken);
    for (guint i = 0; page->style->code && i < MIN(comparison->broken->len, CAUSES_IN_FULL); i++)
        show_reproducer(page, &g_array_index(comparison->broken, cg_cause_t, i));
    show_causes(page, "What was mended", comparison->mended);
}
