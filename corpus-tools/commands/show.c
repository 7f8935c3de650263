/* show.c - cgcorpus show: all that is known of one bug. */
#include "corpus-tools/commands/show.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/report/save.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/executor.h"

static const char usage[] = "show ID [--json | --reproducer | -o FILE]";

char *cg_shown_module(const cg_shown_t *page)
{
    const cg_finding_t *finding = page->finding;
    g_auto(cg_result_t) result = {0};
    GBytes *module = finding->reproducer;
    if (cg_is_bitcode(module)) {
        const cg_toolchain_t *toolchain =
            cg_query_toolchain(page->query, finding->config.build, NULL);
        g_autoptr(cg_executor_t) executor = toolchain ? cg_executor_new(toolchain) : NULL;
        if (!executor || !cg_executor_print(executor, module, finding->limits, &result, NULL) ||
            !result.module)
            return NULL;
        module = result.module;
    }
    return cg_bytes_to_string(module);
}

/* Without the limit of a hang, so that a script can split it into words. */
static char *plain_command(const cg_shown_t *page)
{
    const cg_config_t *config = &page->finding->config;
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(page->query->catalog, config->build);
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    return cg_config_command(config, toolchain ? toolchain->tools : NULL, file);
}

static json_t *grid_json(const cg_shown_t *page)
{
    g_autoptr(GArray) grid = cg_bug_grid(page->query->catalog, page->bug);
    json_t *squares = json_array();
    for (guint i = 0; i < grid->len; i++) {
        const cg_square_t *square = &g_array_index(grid, cg_square_t, i);
        json_array_append_new(
            squares,
            cg_with_revision(json_pack("{ss ss ss ss sI sI sI sI}", "llvm", square->llvm.version,
                                       "target", square->target, "level", square->level, "isel",
                                       cg_isel_name(square->isel), "hit", (json_int_t)square->hit,
                                       "passed", (json_int_t)square->passed, "failed_otherwise",
                                       (json_int_t)square->failed_otherwise, "not_compiled",
                                       (json_int_t)square->not_compiled),
                             square->llvm.revision));
    }
    return squares;
}

static json_t *findings_json(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    json_t *findings = json_array();
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        const cg_finding_t *finding = evidence->finding;
        json_array_append_new(
            findings,
            cg_with_revision(
                json_pack("{sI ss ss ss ss ss sI}", "number", (json_int_t)finding->number, "llvm",
                          finding->config.llvm, "target", cg_config_target(&finding->config),
                          "module", finding->module, "foreign", finding->foreign, "site",
                          evidence->signature->code_offset, "count", (json_int_t)evidence->jobs),
                cg_catalog_revision(catalog, finding->config.build)));
    }
    return findings;
}

static void print_json(const cg_shown_t *page)
{
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(page->query->catalog, page->bug);
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    g_autofree char *command = plain_command(page);
    g_autofree char *text = cg_shown_module(page);
    g_autoptr(json_t) more = json_pack(
        "{so so so so ss ss so so}", "frames", cg_json_texts(page->signature->frames), "lookalikes",
        cg_bug_ids(alike), "findings", findings_json(page->query->catalog, page->bug), "grid",
        grid_json(page), "text", page->finding->text, "file", file, "command",
        cg_json_text(command), "reproducer", cg_json_text(text));
    g_autoptr(json_t) object = cg_bug_to_json(page->bug);
    json_object_update(object, more);
    cg_print_json(object);
}

static gboolean save_reproducer(GBytes *module, const char *file, GError **error)
{
    gsize size = 0;
    const void *bytes = g_bytes_get_data(module, &size);
    return cg_save(file, bytes, size, error);
}

static int result(const cg_settings_t *settings, GError **error)
{
    const char *file = cg_settings_get(settings, "output");
    gboolean bytes = file || cg_settings_switch(settings, "reproducer");
    gboolean json = cg_settings_switch(settings, "json");
    file = file ? file : "-";
    if (json && bytes && g_str_equal(file, "-")) {
        cg_fail(error, CG_ERROR_USAGE,
                "--json and the reproducer cannot share standard output; save that with -o FILE");
        return CG_EXIT_USAGE;
    }
    g_auto(cg_query_t) query = {0};
    if (!cg_query_open_bug(&query, settings, usage, CG_CATALOG_GRIDS, error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_finding_t) finding = cg_query_reproducer(&query, settings, error);
    if (!finding)
        return CG_EXIT_USAGE;
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    cg_shown_t page = {&query,
                       query.bug,
                       finding,
                       signature,
                       cg_settings_get(settings, "finding"),
                       cg_settings_switch(settings, "full"),
                       NULL};
    if (bytes && !save_reproducer(finding->reproducer, file, error))
        return CG_EXIT_ENVIRONMENT;
    if (json)
        print_json(&page);
    else if (!bytes)
        cg_show_text(&page);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {"full", 0, NULL, "Cut nothing", FALSE, NULL},
    {"reproducer", 0, NULL, "Print only the reproducer's bytes", FALSE, NULL},
    {"output", 'o', "FILE", "Save the reproducer", FALSE, NULL},
    {"finding", 0, "N", "This finding's crash text and reproducer, unreduced", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_show_command = {
    "show",
    {usage, "Show one bug: its grid, crash text, reproducer and command", CG_STORE_SETTINGS,
     options},
    result,
};
