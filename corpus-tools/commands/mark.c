/* mark.c - cgcorpus mark: what a user knows of a bug. */
#include <stdio.h>

#include "coordinator/lib/catalog/marks.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "mark ID... OPTION...";

static const cg_option_t options[] = {
    {"verdict", 0, "V", "bug, gap, foreign, invalid or resource", FALSE, NULL},
    {"note", 0, "TEXT", "A note; '' removes it", FALSE, NULL},
    {"url", 0, "URL", "The upstream report, http or https; '' removes it", FALSE, NULL},
    {"ignore", 0, NULL, "Leave it out of the list and of --fail-on", FALSE, NULL},
    {"unignore", 0, NULL, "List it again", FALSE, NULL},
    {"merge", 0, "OTHER", "It is the bug OTHER, whose id both then have", FALSE, NULL},
    {"split", 0, "BY", "Split by backend, site or pass, or split off findings such as 3,7", FALSE,
     NULL},
    {"clear", 0, NULL, "Undo its marks, merges and splits", FALSE, NULL},
    {0},
};

static gboolean check_options(const cg_settings_t *settings, GError **error)
{
    guint given = 0;
    for (const cg_option_t *option = options; option->name; option++)
        given += cg_settings_given(settings, option->name) != FALSE;
    if (!given)
        return cg_fail(error, CG_ERROR_USAGE,
                       "say what to mark: --verdict, --note, --url, --ignore, --merge, --split or "
                       "--clear");
    if (!*cg_settings_arguments(settings))
        return cg_expect_arguments(settings, 1, usage, error);
    if (cg_settings_get(settings, "split") && cg_settings_arguments(settings)[1])
        return cg_fail(error, CG_ERROR_USAGE, "--split takes one bug at a time");
    if (given > 1 && cg_settings_switch(settings, "clear"))
        return cg_fail(error, CG_ERROR_USAGE, "--clear goes with no other mark");
    return !cg_settings_switch(settings, "ignore") || !cg_settings_switch(settings, "unignore") ||
           cg_fail(error, CG_ERROR_USAGE, "--ignore and --unignore contradict each other");
}

static gboolean add_marks(const cg_query_t *query, GPtrArray *bugs, const cg_settings_t *settings,
                          GError **error)
{
    gboolean ignored = cg_settings_switch(settings, "ignore");
    const char *other = cg_settings_get(settings, "merge");
    cg_mark_t mark = {
        .verdict = cg_settings_get(settings, "verdict"),
        .note = cg_settings_get(settings, "note"),
        .url = cg_settings_get(settings, "url"),
        .ignored = ignored || cg_settings_switch(settings, "unignore") ? &ignored : NULL,
        .merge_into = other ? cg_catalog_find(query->catalog, other, error) : NULL,
        .split = cg_settings_get(settings, "split"),
    };
    if (other && !mark.merge_into)
        return FALSE;
    /* Merging a bug into itself is refused, so try that before any mark is stored. */
    if (g_ptr_array_find(bugs, mark.merge_into, NULL))
        return cg_marks_add(query->catalog, query->store, mark.merge_into, &mark, error);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (!cg_marks_add(query->catalog, query->store, bug, &mark, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean clear_marks(const cg_query_t *query, const GPtrArray *bugs,
                            const char *const *words, GError **error)
{
    for (guint i = 0; i < bugs->len; i++) {
        const cg_bug_t *bug = bugs->pdata[i];
        const char *id = cg_bug_has_link(bug, words[i]) ? bug->id : words[i];
        guint cleared = 0;
        if (!cg_marks_clear(query->catalog, query->store, bug, id, &cleared, error))
            return FALSE;
        if (!cleared)
            cg_note("%s has no marks of its own", id);
    }
    return TRUE;
}

/* Prints the bugs that now hold the findings of the MARKED ones. */
static void print_result(cg_query_t *query, const GPtrArray *marked, GError **error)
{
    g_autoptr(GArray) findings = g_array_new(FALSE, FALSE, sizeof(guint32));
    CG_EACH_POINTER (const cg_bug_t, bug, marked) {
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence)
            g_array_append_val(findings, evidence->finding->number);
    }
    if (!cg_query_load(query, 0, CG_CATALOG_PLAIN, error))
        return;
    g_autoptr(GPtrArray) bugs = cg_bugs_holding(query->catalog, findings);
    g_autoptr(GString) out = g_string_new(NULL);
    cg_line_of_headings(out, CG_LINE_VERDICT);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs)
        cg_line_of_bug(out, bug, CG_LINE_VERDICT);
    fputs(out->str, stdout);
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    const char *const *ids = cg_settings_arguments(settings);
    if (!check_options(settings, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    /* All are found first, so that a wrong id leaves every bug as it was. */
    g_autoptr(GPtrArray) bugs = cg_bugs_named(query.catalog, ids, error);
    if (bugs && (cg_settings_switch(settings, "clear") ? clear_marks(&query, bugs, ids, error)
                                                       : add_marks(&query, bugs, settings, error)))
        print_result(&query, bugs, error);
    return CG_EXIT_DONE;
}

const cg_command_t cg_mark_command = {
    "mark",
    {usage, "Set a bug's verdict, note or link; ignore, merge or split it", CG_STORE_SETTINGS,
     options},
    run,
};
