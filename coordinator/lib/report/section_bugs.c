/* section_bugs.c - what changed, and what to fix first. */
#include "coordinator/lib/report/facts.h"
#include "coordinator/lib/report/page.h"

enum {
    BUGS_IN_FULL = 10
};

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

void cg_section_changes(const cg_page_t *page)
{
    static const cg_column_t plain[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
                                        CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
                                        {0}};
    static const cg_column_t caused[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
                                         CG_COLUMN("Status", CG_SHOW_TEXT, cg_bug_row_t, status),
                                         CG_COLUMN("Cause", CG_SHOW_TEXT, cg_bug_row_t, cause),
                                         CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
                                         {0}};
    static const cg_column_t fixed[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
        CG_COLUMN("Cause", CG_SHOW_TEXT, cg_bug_row_t, cause),
        CG_COLUMN("Passes on", CG_SHOW_TEXT, cg_bug_row_t, passes_on),
        CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
        {0}};
    static const cg_column_t changed[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
                                          CG_COLUMN("Cause", CG_SHOW_TEXT, cg_bug_row_t, cause),
                                          CG_COLUMN("Was", CG_SHOW_TEXT, cg_bug_row_t, before),
                                          CG_COLUMN("Became", CG_SHOW_TEXT, cg_bug_row_t, after),
                                          {0}};
    const cg_report_changes_t *changes = &page->report->changes;
    if (!changes->since) {
        cg_page_say(page, "There is no earlier sweep to compare with. This one found %s.",
                    cg_phrase_count(changes->lists[CG_CHANGE_NEW]->len, "bug"));
        show_changes(page, CG_CHANGE_FIXED, "Fixed", fixed);
        return;
    }
    compare_sweeps(page, changes->since);
    explain_causes(page, changes->lists[CG_CHANGE_NEW]);
    guint moved = show_changes(page, CG_CHANGE_NEW, "New or regressed", caused);
    moved += show_changes(page, CG_CHANGE_FIXED, "Fixed", fixed);
    if (!moved)
        cg_page_say(page, "No bug is new, and none was fixed.");
    show_changes(page, CG_CHANGE_CHANGED, "Failing in another way", changed);
    if (show_changes(page, CG_CHANGE_UNKNOWN, "Could not be compared", plain))
        cg_page_say(page, "Their reproducers do not parse on one side, or were not run there.");
}

void cg_section_bugs(const cg_page_t *page)
{
    static const cg_column_t columns[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
        CG_COLUMN("Status", CG_SHOW_TEXT, cg_bug_row_t, status),
        CG_COLUMN("Modules", CG_SHOW_COUNT, cg_bug_row_t, modules),
        CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
        {0}};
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
    if (page->style->list_bugs) {
        page->style->list_bugs(page->out, page->report->bugs);
        cg_section_upstream(page);
        return;
    }
    g_autoptr(GArray) rest = CG_ROWS(cg_bug_row_t);
    guint rank = 0;
    CG_EACH (const cg_report_bug_t, entry, page->report->bugs) {
        if (entry->bug->is_set_apart)
            continue;
        if (entry->open && ++rank <= BUGS_IN_FULL)
            page->style->bug(page->out, entry, rank);
        else if (entry->open)
            CG_ADD_ROW(rest, cg_bug_row_t, CG_BUG_ROW(entry->bug));
    }
    cg_page_table(page, "Further open bugs", NULL, columns, rest);
    cg_section_upstream(page);
}
