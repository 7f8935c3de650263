/* results.c - cgcorpus results: one JSON line for each job of a sweep. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/listing/json.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "results [--sweep N] [--left-out]";

/* Lines are put together from pieces of JSON text, because a sweep has millions of them. */
struct printer {
    const cg_catalog_t *catalog;
    GPtrArray *configs; /* by number: each one's JSON members, or NULL until they are needed */
    GString *line;
};

/* The members of OBJECT, which is taken over, without the braces. */
static char *members_of(json_t *object)
{
    g_autofree char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return g_strndup(text + 1, strlen(text) - 2);
}

#define member_of(name, value) members_of(json_pack("{so}", name, value))

static const char *config_members(struct printer *printer, guint32 number)
{
    if (printer->configs->pdata[number])
        return printer->configs->pdata[number];
    const cg_config_t *config = cg_catalog_config(printer->catalog, number);
    return printer->configs->pdata[number] =
               members_of(cg_config_to_json(printer->catalog, config));
}

static void append_quoted(GString *line, const char *before, const char *plain_word)
{
    g_string_append(line, before);
    g_string_append_c(line, '"');
    g_string_append(line, plain_word);
    g_string_append_c(line, '"');
}

static void append_unmasked(struct printer *printer, const cg_cell_t *cell)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    g_ptr_array_add(seen, (gpointer)cg_catalog_bug_of(printer->catalog, cell->finding));
    for (guint i = 0; i < cell->unmasked_count; i++) {
        const cg_bug_t *bug = cg_catalog_bug_of(printer->catalog, cell->unmasked[i]);
        if (!bug || g_ptr_array_find(seen, bug, NULL))
            continue;
        append_quoted(printer->line, seen->len > 1 ? "," : ",\"unmasked\":[", bug->id);
        g_ptr_array_add(seen, (gpointer)bug);
    }
    if (seen->len > 1)
        g_string_append_c(printer->line, ']');
}

static void append_result(struct printer *printer, const cg_cell_t *cell)
{
    GString *line = printer->line;
    append_quoted(line, ",\"outcome\":", cg_outcome_name(cell->outcome));
    const cg_bug_t *bug = cg_catalog_bug_of(printer->catalog, cell->finding);
    if (bug)
        append_quoted(line, ",\"bug\":", bug->id);
    else
        g_string_append(line, ",\"bug\":null");
    if (cell->unmasked_count)
        append_unmasked(printer, cell);
    if (cell->reason)
        append_quoted(line, ",\"reason\":", cg_reason_name(cell->reason));
    if (cell->dropped)
        g_string_append_printf(line, ",\"dropped\":%u", cell->dropped);
    if (cell->cut_short)
        g_string_append(line, ",\"cut_short\":true");
}

/* Sorts by text, because the configurations' numbers differ from run to run. */
static int compare_cells(gconstpointer a, gconstpointer b, gpointer printer)
{
    return strcmp(config_members(printer, (*(cg_cell_t *const *)a)->config),
                  config_members(printer, (*(cg_cell_t *const *)b)->config));
}

static GPtrArray *sorted_cells(struct printer *printer, const cg_row_t *row)
{
    GPtrArray *cells = g_ptr_array_sized_new(row->cells->len);
    CG_EACH (cg_cell_t, cell, row->cells) {
        if (cg_catalog_knows(printer->catalog, cell))
            g_ptr_array_add(cells, cell);
    }
    g_ptr_array_sort_with_data(cells, compare_cells, printer);
    return cells;
}

static gboolean print_module(const cg_swept_module_t *module, gpointer data, GError **error)
{
    struct printer *printer = data;
    const char *complaint = module->row->complaint;
    g_autofree char *name = member_of("module", cg_json_text(module->name));
    g_autofree char *duplicates =
        *module->duplicates ? member_of("duplicates", cg_json_texts((char **)module->duplicates))
                            : NULL;
    g_autofree char *detail = complaint ? member_of("detail", cg_json_text(complaint)) : NULL;
    g_autoptr(GPtrArray) cells = sorted_cells(printer, module->row);
    CG_EACH_POINTER (const cg_cell_t, cell, cells) {
        GString *line = g_string_append(g_string_assign(printer->line, "{"), name);
        g_string_append(g_string_append_c(line, ','), config_members(printer, cell->config));
        append_result(printer, cell);
        if (detail && cell->outcome == CG_INVALID)
            g_string_append(g_string_append_c(line, ','), detail);
        if (duplicates)
            g_string_append(g_string_append_c(line, ','), duplicates);
        puts(g_string_append_c(line, '}')->str);
    }
    return !ferror(stdout) || cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write the output");
}

static void print_jobs(const cg_query_t *query, GError **error)
{
    g_autoptr(GPtrArray) configs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(configs, (int)query->catalog->configs->len);
    g_autoptr(GString) line = g_string_new(NULL);
    struct printer printer = {query->catalog, configs, line};
    g_autofree char *partial = cg_line_of_partial_sweep(query->catalog);
    if (cg_sweep_each_module(query->catalog->sweep, query->store, print_module, &printer, error) &&
        partial)
        cg_note("%s", partial);
}

static void print_left_out(const GPtrArray *entries)
{
    CG_EACH_POINTER (const cg_entry_t, entry, entries) {
        g_autoptr(json_t) line =
            json_pack("{so ss so}", "file", cg_json_text(entry->name), "reason",
                      cg_reason_name(entry->reason), "detail", cg_json_text(entry->detail));
        cg_print_json_line(line);
    }
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    if (!cg_expect_arguments(settings, 0, usage, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    if (cg_settings_switch(settings, "left-out"))
        print_left_out(query.catalog->sweep->left_out);
    else
        print_jobs(&query, error);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"sweep", 0, "N", "This sweep instead of the latest", FALSE, NULL},
    {"left-out", 0, NULL, "Print the files that were no modules instead", FALSE, NULL},
    {0},
};

const cg_command_t cg_results_command = {
    "results",
    {usage, "Print one JSON line for each job of the latest sweep", CG_STORE_SETTINGS, options},
    run,
};
