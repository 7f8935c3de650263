/* text.c - the report for a terminal. */
#include <string.h>

#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/page.h"

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 10,
    PADDED_WIDTH_MAX = 60 /* so that one long name does not widen every row */
};

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(c) ? 0 : 1 + (size_t)g_unichar_iswide(c);
    }
    return width;
}

/* Lines after the first are indented as far as LEAD reaches. */
static void wrap(GString *out, const char *lead, const char *text)
{
    g_auto(GStrv) words = g_strsplit(cg_phrase_line(text), " ", -1);
    size_t column = strlen(lead);
    g_string_append(out, lead);
    for (char **word = words; *word; word++) {
        if (word != words && column + 1 + width_of(*word) > LINE_WIDTH) {
            column = strlen(lead);
            g_string_append_printf(out, "\n%*s", (int)column, "");
        } else if (word != words) {
            column++;
            g_string_append_c(out, ' ');
        }
        column += width_of(*word);
        g_string_append(out, *word);
    }
    g_string_append_c(out, '\n');
}

static void heading(GString *out, int depth, const char *text)
{
    const char *line = cg_phrase_line(text);
    g_autofree char *rule = g_strnfill(width_of(line), depth < 3 ? '=' : '-');
    g_string_append_printf(out, "%s%s\n%s\n\n", depth == 2 ? "\n" : "", line, rule);
}

static void paragraph(GString *out, const char *text)
{
    wrap(out, "", text);
    g_string_append_c(out, '\n');
}

static void notice(GString *out, const char *text)
{
    wrap(out, "Note: ", text);
    g_string_append_c(out, '\n');
}

/* Line 0 has the headings. */
static const char *cell_text(const cg_column_t *column, const GArray *rows, guint line)
{
    return line ? cg_cell_text(cg_table_cell(column, rows, line - 1))
                : cg_phrase_line(column->heading);
}

static void write_line(GString *out, const cg_column_t *columns, const GArray *widths,
                       const GArray *rows, guint line)
{
    for (guint i = 0; i < widths->len; i++) {
        const char *text = cell_text(&columns[i], rows, line);
        int padding = MAX((int)g_array_index(widths, size_t, i) - (int)width_of(text), 0);
        if (columns[i].show >= CG_SHOW_COUNT)
            g_string_append_printf(out, "  %*s%s", padding, "", text);
        else
            g_string_append_printf(out, "  %s%*s", text, i + 1 < widths->len ? padding : 0, "");
    }
    g_string_append_c(out, '\n');
}

static void table(GString *out, const cg_column_t *columns, const GArray *rows, guint count)
{
    g_autoptr(GArray) widths = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (const cg_column_t *column = columns; column->heading; column++) {
        size_t width = 0;
        for (guint line = 0; line <= count; line++) {
            size_t needed = width_of(cell_text(column, rows, line));
            width = CLAMP(needed, width, PADDED_WIDTH_MAX);
        }
        g_array_append_val(widths, width);
    }
    for (guint line = 0; line <= count; line++)
        write_line(out, columns, widths, rows, line);
    g_string_append_c(out, '\n');
}

static void code(GString *out, G_GNUC_UNUSED const char *language, const char *text)
{
    g_autofree char *block = g_strchomp(cg_text_block(text));
    g_string_append_printf(out, "%s\n\n", block);
}

static void links(GString *out, const cg_link_t *link)
{
    for (; link->text; link++)
        g_string_append_printf(out, "%s: %s\n", link->text, cg_phrase_line(link->address));
    g_string_append_c(out, '\n');
}

static void folded(GString *out, const char *summary, const char *text)
{
    paragraph(out, cg_phrase("%s:", summary));
    g_autofree char *block = g_strchomp(cg_text_block(text));
    g_auto(GStrv) lines = g_strsplit(block, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s%s\n", **line ? "    " : "", *line);
    g_string_append_c(out, '\n');
}

static void bug_in_full(GString *out, const cg_report_bug_t *entry, guint rank)
{
    wrap(out, cg_phrase("%2u. %s  ", rank, entry->bug->id), entry->bug->title);
    g_autoptr(GArray) facts = cg_bug_facts(entry);
    CG_EACH (const cg_fact_t, fact, facts)
        wrap(out, cg_phrase("    %-*s", LABEL_WIDTH, fact->label), fact->text);
    g_string_append_printf(out, "    %-*s%s\n    %-*s%s\n\n", LABEL_WIDTH, "Command",
                           cg_phrase_line(entry->command), LABEL_WIDTH, "More",
                           cg_phrase_line(entry->show));
}

const cg_style_t cg_text_style = {heading,        paragraph,          notice,
                                  table,          .bug = bug_in_full, .code = code,
                                  .links = links, .folded = folded,   .rows_max = 30};

void cg_write_text(GString *out, const cg_report_t *report)
{
    cg_outline_plain(&(cg_page_t){out, &cg_text_style, report});
    cg_output_seal(g_string_append_c(out, '\n'), CG_REPORT_SEAL, FALSE);
}
