/* bugs.c - cgcorpus bugs: the ranked list. */
#include <stdio.h>

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "bugs [--all] [--json]";

static void print_json(const cg_catalog_t *catalog, gboolean all)
{
    g_autoptr(json_t) list = json_array();
    for (guint i = 0; i < catalog->bugs->len; i++) {
        if (all || cg_bug_is_listed(catalog->bugs->pdata[i]))
            json_array_append_new(list, cg_bug_to_json(catalog->bugs->pdata[i]));
    }
    cg_print_json(list);
}

static void print_table(const cg_query_t *query, gboolean all)
{
    const cg_catalog_t *catalog = query->catalog;
    cg_line_flags_t flags = all ? CG_LINE_VERDICT : CG_LINE_PLAIN;
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < catalog->bugs->len; i++) {
        if (!all && !cg_bug_is_listed(catalog->bugs->pdata[i]))
            continue;
        if (!out->len)
            cg_line_of_headings(out, flags);
        cg_line_of_bug(out, catalog->bugs->pdata[i], flags);
    }
    fputs(out->str, stdout);
    (void)fflush(stdout); /* before the notes; main() reports a failure */
    if (!out->len)
        cg_note("no %s found", all ? "failures" : "bugs");
    g_string_truncate(out, 0);
    if (!all)
        cg_line_of_noise(out, catalog, FALSE);
    if (out->len)
        fprintf(stderr, "%s See 'cgcorpus%s bugs --all'.\n", g_strchomp(out->str),
                cg_store_flags(query->store));
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    if (!cg_expect_arguments(settings, 0, usage, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    gboolean all = cg_settings_switch(settings, "all");
    if (cg_settings_switch(settings, "json"))
        print_json(query.catalog, all);
    else
        print_table(&query, all);
    cg_query_note_partial(&query);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"all", 0, NULL, "Also gaps, foreign IR, invalid input, resource failures and ignored bugs",
     FALSE, NULL},
    {"json", 0, NULL, "Print a JSON array", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_bugs_command = {
    "bugs",
    {usage, "List the distinct bugs, most important first", CG_STORE_SETTINGS, options},
    run,
};
