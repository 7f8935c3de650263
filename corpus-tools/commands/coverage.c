/* coverage.c - cgcorpus coverage: what a sweep has reached of LLVM. */
#include "coordinator/lib/report/page.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "coverage [--json] [--sweep N]";

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    if (!cg_expect_arguments(settings, 0, usage, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    guint32 sweep = query.catalog->sweep->number;
    g_autoptr(GPtrArray) all = cg_coverage_until(query.store, query.catalog, error);
    if (!all)
        return CG_EXIT_USAGE;
    guint32 last = cg_coverage_sweep(all);
    if (last != sweep)
        return cg_fail(error, CG_ERROR_INPUT, "sweep %u has recorded no coverage; %s", sweep,
                       last ? cg_phrase("--sweep %u has", last) : "run cgsweep with --coverage");
    if (cg_settings_switch(settings, "json")) {
        g_autoptr(json_t) object = cg_coverage_to_json(all);
        cg_print_json(object);
        return CG_EXIT_DONE;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    cg_section_coverage(&(cg_page_t){out, &cg_text_style, NULL}, all);
    puts(g_strchomp(out->str));
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print JSON", FALSE, NULL},
    {"sweep", 0, "N", "This sweep instead of the latest", FALSE, NULL},
    {0},
};

const cg_command_t cg_coverage_command = {
    "coverage",
    {usage, "Show which of LLVM's code a sweep has reached", CG_STORE_SETTINGS, options},
    run,
};
