/* bugs.c - cgcorpus bugs: the ranked list. */
#include <stdio.h>

#include "coordinator/lib/catalog/filter.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/not_run.h"
#include "coordinator/lib/listing/upstream.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

enum {
    OUTDATED_SHOWN = 5
};

static const char usage[] = "bugs [--all] [--json] [FILTER...]";

static void print_json(const GPtrArray *bugs)
{
    g_autoptr(json_t) list = json_array();
    CG_EACH_POINTER (const cg_bug_t, bug, bugs)
        json_array_append_new(list, cg_bug_to_json(bug));
    cg_print_json(list);
}

static void print_table(const cg_query_t *query, const GPtrArray *bugs, const cg_filter_t *filter)
{
    cg_line_flags_t flags = filter->all || filter->verdicts ? CG_LINE_VERDICT : CG_LINE_PLAIN;
    gboolean is_narrowed = filter->backends || filter->statuses || filter->verdicts ||
                           filter->pass || filter->url || filter->since || filter->unreported;
    g_autoptr(GString) out = g_string_new(NULL);
    if (bugs->len)
        cg_line_of_headings(out, flags);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs)
        cg_line_of_bug(out, bug, flags);
    fputs(out->str, stdout);
    (void)fflush(stdout); /* before the notes; main() reports a failure */
    g_autofree char *not_run = is_narrowed ? NULL : cg_not_run_text(query->catalog, TRUE);
    if (not_run)
        fprintf(stderr, "In the latest sweep, %s", not_run);
    if (!bugs->len)
        cg_note("no %s %s", filter->all ? "failures" : "bugs", is_narrowed ? "match" : "found");
    g_string_truncate(out, 0);
    if (!filter->all && !is_narrowed)
        cg_line_of_noise(out, query->catalog, FALSE);
    if (out->len)
        fprintf(stderr, "%s See 'cgcorpus%s bugs --all'.\n", g_strchomp(out->str),
                cg_store_flags(query->store));
    g_string_truncate(out, 0);
    if (!is_narrowed)
        cg_lines_of_upstream(out, query->catalog, OUTDATED_SHOWN);
    fputs(out->str, stderr);
}

/* The values of a flag that repeats, with commas between; or NULL. */
static char *list_of(const cg_settings_t *settings, const char *name)
{
    const char *const *values = cg_settings_list(settings, name);
    return *values ? g_strjoinv(",", (char **)values) : NULL;
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    if (!cg_expect_arguments(settings, 0, usage, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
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
                          cg_settings_switch(settings, "unreported")};
    g_autoptr(GPtrArray) bugs = cg_filter_bugs(query.catalog, &filter, error);
    if (!bugs)
        return CG_EXIT_USAGE;
    if (cg_settings_switch(settings, "json"))
        print_json(bugs);
    else
        print_table(&query, bugs, &filter);
    cg_query_note_partial(&query);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"all", 0, NULL, "Also gaps, foreign IR, invalid input, resource failures and ignored bugs",
     FALSE, NULL},
    {"json", 0, NULL, "Print a JSON array", FALSE, NULL},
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
