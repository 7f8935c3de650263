/* morning.c - what a report opens with: the regressions since the last sweep, and the fixes, by
 * commit. */
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/report/page.h"

static gboolean is_day_before(gint64 earlier, gint64 later)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(earlier);
    g_autoptr(GDateTime) next = g_date_time_add_days(start, 1);
    g_autoptr(GDateTime) end = g_date_time_new_from_unix_local(later);
    return g_date_time_get_year(next) == g_date_time_get_year(end) &&
           g_date_time_get_day_of_year(next) == g_date_time_get_day_of_year(end);
}

static const char *phrase_since(const cg_report_t *report)
{
    const cg_trend_t *since = report->changes.since;
    if (!since)
        return "";
    return is_day_before(since->sweep.started, report->sweep.started)
               ? " since yesterday"
               : cg_phrase(" since sweep %u", since->sweep.number);
}

/* Of cg_report_bug_t, in the report's order. */
static GPtrArray *news_of(const cg_report_t *report, cg_goal_t goal)
{
    GPtrArray *entries = g_ptr_array_new();
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        gboolean is_news = goal == CG_FIRST_BAD && entry->is_fresh_regression;
        CG_EACH (const cg_bug_row_t, row, report->changes.lists[CG_CHANGE_FIXED])
            is_news |= goal == CG_FIXING && entry->bug->bisections[goal] &&
                       g_str_equal(row->id, entry->bug->id);
        if (is_news)
            g_ptr_array_add(entries, entry);
    }
    return entries;
}

const char *cg_bisection_heading(const cg_bisection_t *bisection)
{
    if (!*bisection->commit.hash && !*bisection->until)
        return cg_phrase("No commit: %s", bisection->why);
    return cg_phrase("%s %s", cg_goal_labels[bisection->goal], cg_phrase_bisection(bisection));
}

/* Takes the bugs of the first one's commit out of ENTRIES, and shows them. */
static void show_commit(const cg_page_t *page, GPtrArray *entries, cg_goal_t goal)
{
    static const cg_column_t columns[] = {CG_COLUMN("Bug", CG_SHOW_BUG, cg_bug_row_t, id),
                                          CG_COLUMN("Title", CG_SHOW_TEXT, cg_bug_row_t, title),
                                          {0}};
    const cg_bisection_t *bisection =
        ((const cg_report_bug_t *)entries->pdata[0])->bug->bisections[goal];
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GArray) rows = CG_ROWS(cg_bug_row_t);
    for (guint i = 0; i < entries->len; i++) {
        const cg_bug_t *bug = ((const cg_report_bug_t *)entries->pdata[i])->bug;
        if (!g_str_equal(cg_phrase_bisection(bug->bisections[goal]),
                         cg_phrase_bisection(bisection)))
            continue;
        CG_ADD_ROW(rows, cg_bug_row_t, CG_BUG_ROW(bug));
        g_ptr_array_add(shown, g_ptr_array_remove_index(entries, i--));
    }
    page->style->heading(page->out, 3,
                         bisection ? cg_bisection_heading(bisection) : "Not bisected");
    if (*cg_bisected_hash(bisection))
        page->style->links(
            page->out,
            (const cg_link_t[]){{"Commit", bisection->commit.url},
                                {*bisection->commit.pull_request_url
                                     ? cg_phrase("Pull request %u", bisection->commit.pull_request)
                                     : NULL,
                                 bisection->commit.pull_request_url},
                                {0}});
    page->style->table(page->out, columns, rows, rows->len);
    CG_EACH_POINTER (const cg_report_bug_t, entry, shown) {
        if (goal == CG_FIRST_BAD && *cg_bug_commit(entry->bug, CG_FIXING))
            cg_page_say(page, "%s is fixed already, by %s.", entry->bug->id,
                        cg_phrase_bisection(entry->bug->bisections[CG_FIXING]));
        else if (entry->draft)
            page->style->folded(page->out, cg_phrase("Draft of an issue for %s", entry->bug->id),
                                entry->draft);
    }
}

void cg_section_morning(const cg_page_t *page)
{
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
        g_autoptr(GPtrArray) entries = news_of(page->report, goal);
        const char *count = goal == CG_FIRST_BAD
                                ? cg_phrase_count(entries->len, "regression")
                                : cg_phrase("%s fixed", cg_phrase_count(entries->len, "bug"));
        if (entries->len)
            page->style->heading(page->out, 2,
                                 cg_phrase("%s%s", count, phrase_since(page->report)));
        while (entries->len)
            show_commit(page, entries, goal);
    }
}
