/* grown.c - cgcorpus grown: the modules that growing has kept, and what each of its runs did. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/report/page.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/grown_pack.h"
#include "corpus-tools/filing/lit.h"
#include "corpus-tools/filing/pack_file.h"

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

struct contents {
    cg_store_t *store;
    const GArray *kept;
};

static gboolean fill_pack(cg_pack_writer_t *writer, gpointer data, GError **error)
{
    const struct contents *contents = data;
    return cg_grown_pack_write(contents->store, contents->kept, writer, error);
}

static gboolean write_pack(cg_store_t *store, const GArray *kept, guint failing, const char *path,
                           GError **error)
{
    if (!kept->len)
        return cg_fail(error, CG_ERROR_INPUT,
                       "no such module has been grown, so %s was not written; see cgsweep --grow",
                       path);
    cg_stop_on_signals(store);
    if (!cg_pack_save(path, &cg_grown_pack_names, fill_pack, &(struct contents){store, kept},
                      error))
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
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_grown_command = {
    "grown",
    {usage, "List what cgsweep --grow has kept and found, or write its modules to a pack",
     CG_STORE_SETTINGS, options},
    run,
};
