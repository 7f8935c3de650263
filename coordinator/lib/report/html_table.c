/* html_table.c - a table in HTML. */
#include <math.h>
#include <string.h>

#include "coordinator/lib/report/html.h"
#include "coordinator/lib/report/markup.h"

/* Longer cells may wrap. */
enum {
    LONG_LEVEL_BYTES = 8,
    LONG_NAME_BYTES = 48,
    LONG_TEXT_BYTES = 20
};

/* From 0 to 5. Most shares are small, so the steps are not even. */
static int heat_of(double share)
{
    static const double steps[] = {0, 0.01, 0.04, 0.12, 0.3};
    int heat = 0;
    while (heat < (int)G_N_ELEMENTS(steps) && share > steps[heat])
        heat++;
    return heat;
}

/* A link to the list of bugs, narrowed to those of ROW, or of its LEVEL if that is not NULL. The
 * script finds their ids by the link's "where", which also tells the reader what is listed. */
static void write_heat_link(GString *out, const cg_grid_row_t *row, const cg_level_t *level,
                            const char *text)
{
    gboolean is_default = g_str_equal(row->selector, cg_isel_name(CG_ISEL_DEFAULT));
    const char *where = cg_phrase(
        "%s%s%s on LLVM %s", row->target, level ? cg_phrase(" at %s", level->name) : "",
        is_default ? "" : cg_phrase(" with --isel %s", row->selector), cg_llvm_label(row->llvm));
    g_autofree char *escaped = g_uri_escape_string(cg_phrase_line(where), ":, ", FALSE);
    cg_markup(out, "<a href=\"#what-to-fix-first?show=&amp;where=%s\" data-bugs=\"%s\">%s</a>",
              g_strdelimit(escaped, " ", '+'), cg_phrase_words(level ? level->ids : row->ids),
              text);
}

static void write_number(GString *out, cg_table_cell_t cell, const char *text)
{
    double number = isnan(cell.number) ? 0 : cell.number;
    g_string_append_printf(out, "<td data-value=\"%.12g\" class=\"number", number);
    if (cell.column->show == CG_SHOW_HEAT && !isnan(cell.number))
        g_string_append_printf(out, " heat heat-%d", heat_of(number));
    else if (number == 0)
        g_string_append(out, " zero");
    g_string_append(out, "\">");
    if (cell.column->show == CG_SHOW_HEAT && !isnan(cell.number))
        write_heat_link(out, cell.row, cell.member, text);
    else
        cg_markup(out, "%s", text);
    if (cell.column->show == CG_SHOW_BAR)
        g_string_append_printf(out, "<span class=\"bar\" style=\"--share:%.1f%%\"></span>",
                               100 * number);
}

/* Thousands of bugs may each have dozens of squares, so their markup is minimal. */
static void write_square(GString *out, const cg_level_t *level, const char *text)
{
    const char *kind = level && !level->failed_otherwise ? " class=ok" : "";
    g_string_append_printf(out, "<td%s>%s", level && level->hit ? " class=hit" : kind, text);
}

static void write_name(GString *out, cg_table_cell_t cell, const char *text)
{
    cg_markup(out, "<td class=\"name%s\">", strlen(text) > LONG_NAME_BYTES ? " long" : "");
    if (cell.column->show == CG_SHOW_TARGET)
        write_heat_link(out, cell.row, NULL, text);
    else
        cg_markup(out, "%s", text);
}

const char *cg_html_report_address(const char *folder)
{
    g_autofree char *escaped = g_uri_escape_string(folder, NULL, FALSE);
    return cg_phrase("%s/report.html", escaped);
}

static void write_cell(GString *out, cg_table_cell_t cell)
{
    const char *text = cg_cell_text(cell);
    cg_show_t show = cell.column->show;
    if (show == CG_SHOW_SQUARE)
        write_square(out, cell.member, text);
    else if (show >= CG_SHOW_COUNT)
        write_number(out, cell, text);
    else if (show == CG_SHOW_BUG && *text)
        cg_markup(out, "<td><a class=\"id\" href=\"#bug-%s\">%s</a>", text, text);
    else if (show == CG_SHOW_LINK)
        cg_markup(out, "<td><a href=\"%s\">%s</a>",
                  cg_html_report_address(*(char *const *)cell.member), text);
    else if (show == CG_SHOW_URL && cg_is_web_address(text))
        cg_markup(out, "<td class=\"name long\"><a href=\"%s\" rel=\"noreferrer\">%s</a>", text,
                  text);
    else if (show == CG_SHOW_URL || show == CG_SHOW_NAME || show == CG_SHOW_TARGET)
        write_name(out, cell, text);
    else if (show == CG_SHOW_DATE || strlen(text) <= LONG_TEXT_BYTES)
        cg_markup(out, "<td>%s", text);
    else
        cg_markup(out, "<td class=\"long\">%s", text);
}

void cg_html_table(GString *out, const cg_column_t *columns, const GArray *rows, guint count)
{
    g_string_append(out, "<div class=\"table\"><table><thead><tr>");
    for (const cg_column_t *column = columns; column->heading; column++) {
        gboolean is_number = column->show >= CG_SHOW_COUNT && column->show != CG_SHOW_SQUARE;
        gboolean is_pipeline =
            column->show >= CG_SHOW_HEAT && strlen(column->heading) > LONG_LEVEL_BYTES;
        cg_markup(out, "<th class=\"%s%s\">%s", is_number ? "number" : "",
                  is_pipeline ? " pipeline" : "", cg_phrase_line(column->heading));
    }
    g_string_append(out, "\n<tbody>");
    for (guint i = 0; i < count; i++) {
        g_string_append(out, "<tr>");
        for (const cg_column_t *column = columns; column->heading; column++)
            write_cell(out, cg_table_cell(column, rows, i));
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "</table></div>\n");
}
