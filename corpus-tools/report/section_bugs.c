/* section_bugs.c - what changed, and what to fix first. */
#include "corpus-tools/report/model.h"
#include "corpus-tools/report/sections.h"
#include "proto/base/text.h"

enum {
    BUGS_IN_FULL = 10
};

/* Returns how many there are. */
static size_t show_change_list(const cg_page_t *page, const char *key, const char *heading,
                               const cg_column_t *columns)
{
    const json_t *changes = json_object_get(cg_page_part(page, "changes"), key);
    size_t count = json_array_size(changes);
    if (count) {
        g_autofree char *counted = g_strdup_printf("%s (%zu)", heading, count);
        page->style->heading(page->out, 3, counted);
        page->style->table(page->out, columns, changes, count);
    }
    return count;
}

static void compare_sweeps(const cg_page_t *page, const json_t *since)
{
    const json_t *trends = cg_page_part(page, "trends");
    const json_t *now = json_array_get(trends, json_array_size(trends) - 1);
    g_autofree char *date = cg_phrase_date(cg_json_int(since, "started"));
    g_autofree char *old_llvm = cg_phrase_llvm(since, "llvm", CG_LIST_ITEMS_MAX);
    g_autofree char *new_llvm = cg_phrase_llvm(now, "llvm", CG_LIST_ITEMS_MAX);
    g_autofree char *old_size = cg_text_count((guint64)cg_json_int(since, "modules"));
    g_autofree char *new_size = cg_phrase_counted(now, "modules", "module");
    g_autofree char *llvm =
        json_is_true(json_object_get(cg_page_part(page, "changes"), "same_llvm"))
            ? g_strdup("is the same build")
            : g_strdup_printf("went from %s to %s%s", old_llvm,
                              g_str_equal(old_llvm, new_llvm) ? "another build of " : "", new_llvm);
    g_autofree char *corpus = cg_json_int(since, "modules") == cg_json_int(now, "modules")
                                  ? g_strdup_printf("still has %s", new_size)
                                  : g_strdup_printf("went from %s to %s", old_size, new_size);
    cg_page_say(page, "Since sweep %d of %s%s: LLVM %s, and the corpus %s.",
                (int)cg_json_int(since, "sweep"), date,
                g_str_equal(cg_json_string(since, "state"), "complete") ? ""
                                                                        : ", which was partial",
                llvm, corpus);
}

static void explain_causes(const cg_page_t *page, const json_t *news)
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
        cg_page_say(page, "Of the new bugs, %s.", text->str);
}

void cg_section_changes(const cg_page_t *page)
{
    static const cg_column_t plain[] = {
        {"Bug", "id", CG_SHOW_BUG}, {"Title", "title", CG_SHOW_TEXT}, {0}};
    static const cg_column_t caused[] = {{"Bug", "id", CG_SHOW_BUG},
                                         {"Status", "status", CG_SHOW_TEXT},
                                         {"Cause", "cause", CG_SHOW_TEXT},
                                         {"Title", "title", CG_SHOW_TEXT},
                                         {0}};
    const json_t *changes = cg_page_part(page, "changes");
    const json_t *since = json_object_get(changes, "since");
    if (!json_is_object(since)) {
        g_autofree char *found =
            cg_phrase_counted(json_object_get(changes, "counts"), "new", "bug");
        cg_page_say(page, "There is no earlier sweep to compare with. This one found %s.", found);
        return;
    }
    compare_sweeps(page, since);
    explain_causes(page, json_object_get(changes, "new"));
    size_t moved = show_change_list(page, "new", "New or regressed", caused);
    moved += show_change_list(page, "fixed", "Fixed", plain);
    if (!moved)
        cg_page_say(page, "No bug is new, and none was fixed.");
    show_change_list(page, "changed", "Failing in another way", plain);
    if (show_change_list(page, "unknown", "Could not be compared", plain))
        cg_page_say(page, "Their reproducers do not parse on one side, or were not run there.");
}

void cg_section_bugs(const cg_page_t *page)
{
    static const cg_column_t columns[] = {{"Bug", "id", CG_SHOW_BUG},
                                          {"Status", "status", CG_SHOW_TEXT},
                                          {"Modules", "sweep_modules", CG_SHOW_COUNT},
                                          {"Title", "title", CG_SHOW_TEXT},
                                          {0}};
    const json_t *bugs = cg_page_part(page, "bugs");
    g_autofree char *open =
        cg_phrase_counted(cg_page_part(page, "totals"), "open_bugs", "open bug");
    gint64 count = cg_json_int(cg_page_part(page, "totals"), "open_bugs");
    int unseen = (int)cg_json_int(cg_page_part(page, "totals"), "open_bugs_unseen");
    g_autofree char *last =
        g_strdup_printf(" The last %d did not show in this sweep, but may not be fixed.", unseen);
    cg_page_say(page, "%s%s.%s", open, count > 1 ? ", ranked by what deserves attention" : "",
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
    cg_page_table(page, "Further open bugs", NULL, columns, rest);
}
