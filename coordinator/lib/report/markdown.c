/* markdown.c - the report for mail or a CI summary, in GitHub's Markdown. */
#include <string.h>

#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/page.h"

enum {
    REPRODUCER_BYTES_MAX = 2000,
    GRID_ROWS_MAX = 8
};

static gboolean needs_backslash(const char *start, const char *at)
{
    if (*at == '_')
        return at == start || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    /* GitHub would turn text with "://" or "www." into a link. */
    return strchr("\\`*[]|~#$", *at) || g_str_has_prefix(at, "://") ||
           (*at == '.' && at - start >= 3 && g_str_has_prefix(at - 3, "www"));
}

static void escape(GString *out, const char *text)
{
    const char *line = cg_phrase_line(text);
    for (const char *at = line; *at; at++) {
        if (*at == '<')
            g_string_append(out, "&lt;");
        else if (*at == '>')
            g_string_append(out, "&gt;");
        else if (*at == '&')
            g_string_append(out, "&amp;");
        else if (*at == '@' && g_ascii_isalnum(at[1]))
            g_string_append(out,
                            "@&#8288;"); /* an invisible character, so that it mentions nobody */
        else if (needs_backslash(line, at))
            g_string_append_c(g_string_append_c(out, '\\'), *at);
        else
            g_string_append_c(out, *at);
    }
}

static void write_block(GString *out, const char *lead, const char *text)
{
    escape(g_string_append(out, lead), text);
    g_string_append(out, "\n\n");
}

static void heading(GString *out, int depth, const char *text)
{
    static const char *const leads[] = {"# ", "## ", "### "};
    write_block(out, leads[depth - 1], text);
}

static void paragraph(GString *out, const char *text)
{
    write_block(out, "", text);
}

static void notice(GString *out, const char *text)
{
    write_block(out, "> **Note:** ", text);
}

static void table(GString *out, const cg_column_t *columns, const GArray *rows, guint count)
{
    for (const cg_column_t *column = columns; column->heading; column++) {
        escape(g_string_append(out, "| "), column->heading);
        g_string_append_c(out, ' ');
    }
    g_string_append(out, "|\n");
    for (const cg_column_t *column = columns; column->heading; column++)
        g_string_append(out, column->show >= CG_SHOW_COUNT ? "|--:" : "|---");
    g_string_append(out, "|\n");
    for (guint i = 0; i < count; i++) {
        for (const cg_column_t *column = columns; column->heading; column++) {
            const char *text = cg_cell_text(cg_table_cell(column, rows, i));
            const char *tick = column->show == CG_SHOW_BUG && *text ? "`" : "";
            escape(g_string_append(g_string_append(out, "| "), tick), text);
            g_string_append_printf(out, "%s ", tick);
        }
        g_string_append(out, "|\n");
    }
    g_string_append_c(out, '\n');
}

static void write_url(GString *out, const char *address)
{
    g_autofree char *url =
        g_uri_escape_string(address, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "?#%", FALSE);
    g_string_append_printf(out, "<%s>", url);
}

static void links(GString *out, const cg_link_t *link)
{
    for (; link->text; link++) {
        g_string_append_printf(out, "- %s: ", link->text);
        write_url(out, link->address);
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
}

static void folded(GString *out, const char *summary, const char *text)
{
    cg_markup(out, "<details><summary>%s</summary>\n\n", summary);
    cg_append_fenced(out, "markdown", text);
    g_string_append(out, "</details>\n\n");
}

static void write_facts(GString *out, const cg_report_bug_t *entry)
{
    g_autoptr(GArray) facts = cg_bug_facts(entry);
    g_string_append_printf(out, "- **Bug:** `%s`\n", entry->bug->id);
    CG_EACH (const cg_fact_t, fact, facts) {
        g_string_append_printf(out, "- **%s:** ", fact->label);
        (fact->kind == CG_FACT_URL ? write_url : escape)(out, fact->text);
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
}

static void bug_in_full(GString *out, const cg_report_bug_t *entry, guint rank)
{
    heading(out, 3, cg_phrase("%u. %s", rank, entry->bug->title));
    write_facts(out, entry);
    const GArray *rows = entry->grid.rows;
    g_autofree cg_column_t *columns = cg_grid_columns(&entry->grid, CG_SHOW_SQUARE);
    if (rows->len && rows->len <= GRID_ROWS_MAX) {
        table(out, columns, rows, rows->len);
        paragraph(out, CG_GRID_LEGEND);
    }
    gboolean fits = entry->reproducer && strlen(entry->reproducer) <= REPRODUCER_BYTES_MAX;
    cg_append_fenced(out, "llvm", fits ? entry->reproducer : "");
    cg_append_fenced(out, "sh", fits ? entry->command : entry->show);
}

void cg_write_markdown(GString *out, const cg_report_t *report)
{
    static const cg_style_t style = {heading,        paragraph,          notice,
                                     table,          .bug = bug_in_full, .code = cg_append_fenced,
                                     .links = links, .folded = folded,   .rows_max = 30};
    cg_outline_plain(&(cg_page_t){out, &style, report});
    cg_output_seal(g_string_append_c(out, '\n'), CG_REPORT_SEAL, TRUE);
}
