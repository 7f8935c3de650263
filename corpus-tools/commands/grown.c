/* grown.c - cgcorpus grown: the modules that growing has kept, and what it has found. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/report/page.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/lit.h"
#include "corpus-tools/filing/save.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/tidy.h"

static const char usage[] = "grown [--failing] [--json | -o PACK]";

typedef struct {
    const char *name, *backend, *parent, *grew_from, *bug, *verdict;
    gboolean fails;
    guint64 bytes;
    const char *command;
} row_t;

static CG_DEFINE_RECORD(row, "a kept module", CG_FIELDS(row_t, name, backend, bytes, fails),
                        CG_NULLABLE("parent", row_t, parent),
                        CG_NULLABLE("grew_from", row_t, grew_from), CG_NULLABLE("bug", row_t, bug),
                        CG_NULLABLE("verdict", row_t, verdict),
                        CG_NULLABLE("command", row_t, command));

static GArray *rows_of(const GArray *all)
{
    GArray *rows = CG_ROWS(row_t);
    CG_EACH (const cg_kept_t, kept, all) {
        const cg_grown_t *stored = kept->stored;
        const cg_bug_t *bug = kept->kept_for;
        CG_ADD_ROW(rows, row_t, kept->name, stored->backend, stored->parent, stored->origin,
                   bug ? bug->id : NULL, bug ? cg_verdict_name(bug->verdict) : NULL,
                   stored->config != NULL, strlen(stored->text),
                   stored->config ? cg_phrase_take(cg_lit_command(&kept->config, "%s")) : NULL);
    }
    return rows;
}

static void print_json(const cg_report_growth_t *growth, const GArray *rows)
{
    g_autoptr(json_t) object = cg_record_to_json(&cg_report_growth_record, growth);
    json_t *modules = json_array();
    CG_EACH (const row_t, row, rows)
        json_array_append_new(modules, cg_record_to_json(&row_record, row));
    json_object_set_new(object, "modules", modules);
    cg_print_json(object);
}

/* The modules may be thousands, so they come first and leave the rest on the screen. */
static void print_text(const cg_report_growth_t *growth, const GArray *rows)
{
    static const cg_column_t columns[] = {CG_COLUMN("Module", CG_SHOW_NAME, row_t, name),
                                          CG_COLUMN("Backend", CG_SHOW_BACKEND, row_t, backend),
                                          CG_COLUMN("Fails", CG_SHOW_TEXT, row_t, fails),
                                          CG_COLUMN("Bug", CG_SHOW_BUG, row_t, bug),
                                          CG_COLUMN("Verdict", CG_SHOW_TEXT, row_t, verdict),
                                          CG_COLUMN("Parent", CG_SHOW_NAME, row_t, parent),
                                          CG_COLUMN("Grew from", CG_SHOW_NAME, row_t, grew_from),
                                          {0}};
    g_autoptr(GString) out = g_string_new(NULL);
    cg_style_t style = cg_text_style;
    style.rows_max = G_MAXUINT;
    cg_page_t page = {out, &style, NULL};
    cg_page_table(&page, "Kept modules", NULL, columns, rows);
    cg_section_growth(&page, growth);
    if (!out->len)
        cg_page_say(&page, "Nothing has been grown; cgsweep --grow TIME does that.");
    fputs(g_string_truncate(out, out->len - 1)->str, stdout);
}

/* A sweep fits a module to its configuration, but a RUN: line compiles it as it is. SUPPORT is NULL
 * if the LLVM is gone, and nothing can then be asked about the target. */
static char *fitted_text(const cg_kept_t *kept, cg_support_t *support)
{
    const cg_config_t *config = &kept->config;
    const char *text = kept->stored->text;
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    g_autoptr(cg_ir_t) ir = cg_ir_new(bytes, "");
    cg_fit_request_t request = {
        config->triple,
        support && !config->raw,
        config->opt,
        .prober = support ? cg_support_prober(support, config) : NULL,
        .features = config->features,
        .is_intended = g_str_has_prefix(text, "; RUN:"),
        .drops_optnone = cg_config_optimizes_first(config),
        .layout = support && *config->passes ? cg_support_layout(support, config) : NULL};
    g_autoptr(GBytes) fitted = cg_ir_fit(ir, &request).text;
    g_autofree char *commented = cg_bytes_to_string(fitted ? fitted : bytes);
    return cg_tidy_comments(commented);
}

static cg_pattern_t member_names = CG_PATTERN("^(?:failing|passing)/[^/]*/[\\da-f]+\\.ll$");

static gboolean write_member(cg_pack_writer_t *writer, const cg_kept_t *kept, cg_support_t *support,
                             GError **error)
{
    const cg_grown_t *stored = kept->stored;
    g_autofree char *fitted = stored->config ? fitted_text(kept, support) : NULL;
    char *text = fitted ? cg_lit_test(fitted, &kept->config, 1) : g_strdup(stored->text);
    g_autoptr(GBytes) module = g_bytes_new_take(text, strlen(text));
    g_autofree char *name = g_strdup_printf("%s/%s/%s.ll", stored->config ? "failing" : "passing",
                                            stored->backend, strchr(kept->name, ':') + 1);
    g_autoptr(cg_entry_t) entry = cg_entry_of_module(name, module);
    if (stored->origin) {
        g_free(entry->detail);
        entry->detail = g_strconcat("grew from ", stored->origin, NULL);
    }
    return (!support || cg_support_check(support, error)) &&
           cg_pack_writer_add(writer, entry, module, NULL, error);
}

/* A module that fails gets a RUN: line under which it does. */
static gboolean write_members(cg_store_t *store, const GArray *kept, cg_pack_writer_t *writer,
                              GError **error)
{
    g_autoptr(GArray) toolchains = cg_store_toolchains(store, error);
    if (!toolchains)
        return FALSE;
    g_autoptr(GHashTable) supports =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_support_free);
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        if (cg_toolchain_check(toolchain, NULL))
            g_hash_table_insert(supports, (char *)toolchain->build, cg_support_new(toolchain));
    }
    CG_EACH (const cg_kept_t, module, kept) {
        if (!write_member(writer, module, g_hash_table_lookup(supports, module->config.build),
                          error))
            return FALSE;
    }
    return TRUE;
}

static gboolean write_pack(cg_store_t *store, const GArray *kept, guint failing, const char *path,
                           GError **error)
{
    if (!kept->len)
        return cg_fail(error, CG_ERROR_INPUT,
                       "no such module has been grown, so %s was not written; see cgsweep --grow",
                       path);
    cg_stop_on_signals(store);
    g_autoptr(cg_pack_writer_t) writer = cg_pack_open_output(path, &member_names, error);
    if (!writer || !write_members(store, kept, writer, error) ||
        !cg_pack_writer_commit(writer, error))
        return FALSE;
    g_autofree char *word = cg_text_shell_word(path);
    cg_note("%s, %u failing; sweep them with: cgsweep%s %s", cg_phrase_count(kept->len, "module"),
            failing, failing == kept->len ? " --as-written" : "", word);
    return TRUE;
}

/* Kept modules outlive every sweep, and the catalog needs one. */
static gboolean open_state(cg_query_t *query, const cg_settings_t *settings, GError **error)
{
    guint32 latest = 0;
    query->store = cg_store_open(settings, CG_STORE_EXISTING, error);
    return query->store && cg_store_latest_sweep(query->store, &latest, error) &&
           (!latest || cg_query_load(query, latest, CG_CATALOG_PLAIN, error));
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "output");
    gboolean is_json = cg_settings_switch(settings, "json");
    if (path && (is_json || g_str_equal(path, "-")))
        return cg_fail(error, CG_ERROR_USAGE, "-o takes a file, and no --json; usage: cgcorpus %s",
                       usage);
    g_auto(cg_query_t) query = {0};
    if (!cg_expect_arguments(settings, 0, usage, error) ||
        (path && !cg_pack_check_output(path, error)) || !open_state(&query, settings, error))
        return CG_EXIT_USAGE;
    g_autoptr(GArray) kept = cg_kept_modules(query.store, query.catalog, error);
    g_autoptr(cg_report_growth_t) growth = cg_record_new(&cg_report_growth_record);
    if (!kept || !cg_growth_build(growth, query.store, query.catalog, kept, error))
        return CG_EXIT_USAGE;
    if (cg_settings_switch(settings, "failing"))
        g_array_set_size(kept, growth->failing);
    if (path)
        return write_pack(query.store, kept, growth->failing, path, error) ? CG_EXIT_DONE
                                                                           : CG_EXIT_USAGE;
    g_autoptr(GArray) rows = rows_of(kept);
    (is_json ? print_json : print_text)(growth, rows);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"failing", 0, NULL, "Take only the modules that failed in a new way", FALSE, NULL},
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {"output", 'o', "PACK", "Write the modules to a pack; one that holds other modules is added to",
     FALSE, NULL},
    {0},
};

const cg_command_t cg_grown_command = {
    "grown",
    {usage, "List what cgsweep --grow has kept and found, or write its modules to a pack",
     CG_STORE_SETTINGS, options},
    run,
};
