/* show.c - cgcorpus show: all that is known of one bug. */
#include "corpus-tools/commands/show.h"

#include "coordinator/lib/catalog/grown.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/filing/save.h"
#include "proto/base/record.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/executor.h"

static const char usage[] = "show ID [--json | --reproducer | -o FILE]";

/* The reproducer as text, or NULL if it is bitcode that no LLVM here can print. */
static char *module_text(const cg_shown_t *page)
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

static json_t *write_selector(G_GNUC_UNUSED const cg_field_t *field, const void *isel)
{
    return json_string(cg_isel_name(*(const cg_isel_t *)isel));
}

static CG_DEFINE_RECORD(cg_square, "a square", CG_NAMED("llvm", cg_square_t, llvm.version, FALSE),
                        CG_FIELDS(cg_square_t, target, level),
                        {"isel", offsetof(cg_square_t, isel), .write = write_selector},
                        CG_FIELDS(cg_square_t, hit, passed, failed_otherwise, not_compiled),
                        CG_NULLABLE("revision", cg_square_t, llvm.revision));

typedef struct {
    guint32 number;
    cg_llvm_t llvm;
    const char *target, *module, *foreign, *code_offset;
    guint64 count;
} finding_row_t;

static CG_DEFINE_RECORD(finding_row, "a finding", CG_FIELD(finding_row_t, number),
                        CG_NAMED("llvm", finding_row_t, llvm.version, FALSE),
                        CG_FIELDS(finding_row_t, target, module, foreign),
                        CG_NAMED("site", finding_row_t, code_offset, FALSE),
                        CG_FIELD(finding_row_t, count),
                        CG_NULLABLE("revision", finding_row_t, llvm.revision));

static void print_json(const cg_shown_t *page)
{
    const cg_catalog_t *catalog = page->query->catalog;
    json_t *findings = json_array();
    for (guint i = 0; i < page->bug->evidence->len; i++) {
        const cg_evidence_t *evidence = page->bug->evidence->pdata[i];
        const cg_finding_t *finding = evidence->finding;
        finding_row_t row = {finding->number,
                             cg_catalog_llvm(catalog, &finding->config),
                             cg_config_target(&finding->config),
                             finding->module,
                             finding->foreign,
                             evidence->signature->code_offset,
                             evidence->jobs};
        json_array_append_new(findings, cg_record_to_json(&finding_row_record, &row));
    }
    json_t *squares = json_array();
    g_autoptr(GArray) grid = cg_bug_grid(catalog, page->bug);
    CG_EACH (const cg_square_t, square, grid)
        json_array_append_new(squares, cg_record_to_json(&cg_square_record, square));

    /* The command has no "timeout" or "ulimit" around it, so that a script can split it into words.
     */
    const cg_config_t *config = &page->finding->config;
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(catalog, config->build);
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    g_autofree char *command = cg_config_command(config, toolchain ? toolchain->tools : NULL, file);
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(catalog, page->bug);
    g_autoptr(json_t) more = json_pack(
        "{so so so so ss ss so so}", "frames", cg_json_texts(page->signature->frames), "lookalikes",
        cg_bug_ids(alike), "findings", findings, "grid", squares, "text", page->finding->text,
        "file", file, "command", cg_json_text(command), "reproducer", cg_json_text(page->module));
    g_autoptr(json_t) object = cg_bug_to_json(page->bug);
    json_object_update(object, more);
    json_object_set_new(object, "grown", json_boolean(cg_is_grown_name(page->finding->module)));
    json_object_set_new(object, "grew_from", cg_json_text(cg_grown_origin(page->finding->module)));
    cg_print_json(object);
}

static int run(const cg_settings_t *settings, GError **error)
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
                       .chosen = cg_settings_get(settings, "finding"),
                       .full = cg_settings_switch(settings, "full")};
    if (bytes && !cg_save_reproducer(query.store, query.catalog, finding->reproducer, file, error))
        return CG_EXIT_ENVIRONMENT;
    g_autofree char *module = json || !bytes ? module_text(&page) : NULL;
    page.module = module;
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
    run,
};
