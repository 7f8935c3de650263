/* bugs.c - cgcorpus bugs: the ranked list. */
#include <stdio.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "bugs [--all] [--json] [FILTER...]";

static void print_table(const cg_bug_list_t *list, const cg_filter_t *filter,
                        const char *store_flags)
{
    cg_line_flags_t flags = filter->all || filter->verdicts ? CG_LINE_VERDICT : CG_LINE_PLAIN;
    gboolean is_narrowed = filter->backends || filter->statuses || filter->verdicts ||
                           filter->pass || filter->url || filter->since || filter->unreported ||
                           filter->regressions || filter->origin || filter->tool;
    g_autoptr(GString) out = g_string_new(NULL);
    if (list->entries->len)
        cg_line_of_headings(out, flags);
    CG_EACH (const cg_bug_entry_t, entry, list->entries)
        cg_line_of_entry(out, entry, flags);
    fputs(out->str, stdout);
    (void)fflush(stdout); /* before the notes; main() reports a failure */
    if (list->not_run && !is_narrowed)
        fprintf(stderr, "In the latest sweep, %s", list->not_run);
    if (!list->entries->len)
        cg_note("no %s %s", filter->all ? "failures" : "bugs", is_narrowed ? "match" : "found");
    if (list->noise && !filter->all && !is_narrowed)
        fprintf(stderr, "%s See 'cgcorpus%s bugs --all'.\n", g_strchomp(list->noise), store_flags);
    if (list->upstream && !is_narrowed)
        fputs(list->upstream, stderr);
}

/* The values of a flag that repeats, with commas between; or NULL. */
static char *list_of(const cg_settings_t *settings, const char *name)
{
    const char *const *values = cg_settings_list(settings, name);
    return *values ? g_strjoinv(",", (char **)values) : NULL;
}

static int run(const cg_settings_t *settings, GError **error)
{
    gboolean json = cg_settings_switch(settings, "json");
    g_autoptr(cg_store_t) store = cg_expect_arguments(settings, 0, usage, error)
                                      ? cg_store_open(settings, CG_STORE_EXISTING, error)
                                      : NULL;
    g_autoptr(cg_bug_list_t) list = store ? cg_index_list(store, json, error) : NULL;
    g_autofree char *backends = list_of(settings, "backend");
    g_autofree char *statuses = list_of(settings, "status");
    g_autofree char *verdicts = list_of(settings, "verdict");
    cg_filter_t filter = {backends,
                          statuses,
                          verdicts,
                          cg_settings_get(settings, "pass"),
                          cg_settings_get(settings, "url"),
                          cg_settings_get(settings, "since"),
                          cg_settings_switch(settings, "all"),
                          cg_settings_switch(settings, "unreported"),
                          cg_settings_switch(settings, "regressions"),
                          cg_settings_get(settings, "origin"),
                          cg_settings_get(settings, "tool")};
    if (!list || !cg_filter_bugs(list, &filter, error))
        return CG_EXIT_USAGE;
    if (json)
        cg_print_json(list->objects);
    else
        print_table(list, &filter, cg_store_flags(store));
    if (list->partial)
        cg_note("%s", list->partial);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"all", 0, NULL, "Also gaps, foreign IR, invalid input, resource failures and ignored bugs",
     FALSE, NULL},
    {"json", 0, NULL, "Print a JSON array", FALSE, NULL},
    {"regressions", 0, NULL, "Only bugs that an older build passes", FALSE, NULL},
    {"origin", 0, "corpus|grown", "Only those that the corpus shows, or that grown modules show",
     FALSE, NULL},
    {"tool", 0, "llc|opt", "Only those of this tool", FALSE, NULL},
    {"backend", 0, "B", "Only bugs of this backend", TRUE, NULL},
    {"status", 0, "S", "Only new, open, fixed, regressed or changed ones", TRUE, NULL},
    {"verdict", 0, "V", "Only this verdict: bug, gap, foreign, invalid or resource", TRUE, NULL},
    {"pass", 0, "P", "Only those whose pass has this in its name", FALSE, NULL},
    {"since", 0, "SWEEP|DATE", "Only those that came, or came back, after this sweep or date",
     FALSE, NULL},
    {"url", 0, "URL", "Only those with this upstream link", FALSE, NULL},
    {"unreported", 0, NULL, "Only those that are not known upstream", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_bugs_command = {
    "bugs",
    {usage, "List the distinct bugs, most important first", CG_STORE_SETTINGS, options},
    run,
};
