/* html.c - the report as one page that needs no network. It reads well without its script. */
#include "corpus-tools/report/html.h"

#include <string.h>

#include "corpus-tools/report/formats.h"
#include "corpus-tools/report/markup.h"
#include "corpus-tools/report/phrase.h"
#include "proto/base/text.h"

/* Longer cells may wrap. */
enum {
    LONG_NAME_BYTES = 48,
    LONG_TEXT_BYTES = 20
};

extern const char cg_page_css[], cg_page_js[];

/* The page's policy lets the browser run this script and no other. */
static char *script_digest(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)cg_page_js, (gssize)strlen(cg_page_js));
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void cg_html_begin(GString *out, const char *title)
{
    g_autofree char *digest = script_digest();
    cg_markup(out,
              "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<link rel=\"icon\" href=\"data:,\">\n<title>%s · cgsweep</title>\n",
              digest, title);
    g_string_append_printf(out, "<style>\n%s</style>\n</head>\n<body>\n<header>\n", cg_page_css);
    cg_markup(out, "<button id=\"theme\" hidden>Light or dark</button>\n<h1>%s</h1>\n", title);
}

void cg_html_end(GString *out)
{
    g_string_append_printf(out,
                           "</main>\n<footer>Made by cgcorpus " CG_VERSION "</footer>\n"
                           "<script>%s</script>\n</body>\n</html>\n",
                           cg_page_js);
}

static char *anchor_of(const char *heading)
{
    return g_strdelimit(g_ascii_strdown(heading, -1), " ", '-');
}

static void heading(GString *out, int depth, const char *text)
{
    g_autofree char *anchor = anchor_of(text);
    if (depth == 2)
        cg_markup(out, "<h2 id=\"%s\">%s</h2>\n", anchor, text);
    else
        cg_markup(out, "<h3>%s</h3>\n", text);
}

static void paragraph(GString *out, const char *text)
{
    g_autofree char *line = cg_text_line(text);
    cg_markup(out, "<p>%s</p>\n", line);
}

static void notice(GString *out, const char *text)
{
    g_autofree char *line = cg_text_line(text);
    cg_markup(out, "<p class=\"notice\">%s</p>\n", line);
}

/* From 0 to 5. Most shares are small, so the steps are not even. */
static int heat_of(double share)
{
    static const double steps[] = {0, 0.01, 0.04, 0.12, 0.3};
    int heat = 0;
    while (heat < (int)G_N_ELEMENTS(steps) && share > steps[heat])
        heat++;
    return heat;
}

static void write_number(GString *out, const cg_column_t *column, const json_t *value,
                         const char *text)
{
    double number = json_number_value(value);
    g_string_append_printf(out, "<td data-value=\"%.12g\" class=\"number", number);
    if (column->show == CG_SHOW_HEAT && value)
        g_string_append_printf(out, " heat heat-%d", heat_of(number));
    else if (number == 0)
        g_string_append(out, " zero");
    cg_markup(out, "\">%s", text);
    if (column->show == CG_SHOW_BAR)
        g_string_append_printf(out, "<span class=\"bar\" style=\"--share:%.1f%%\"></span>",
                               100 * number);
}

/* Thousands of bugs may each have dozens of these, so they are brief. */
static void write_square(GString *out, const json_t *square, const char *text)
{
    const char *kind = g_str_equal(text, "ok") ? " class=ok" : "";
    g_string_append_printf(out, "<td%s>%s", cg_json_int(square, "hit") ? " class=hit" : kind, text);
}

static void write_cell(GString *out, const cg_column_t *column, const json_t *row)
{
    g_autofree char *phrase = cg_phrase_cell(column, row);
    g_autofree char *text = cg_text_line(phrase);
    const json_t *value = cg_column_value(column, row);
    if (column->show == CG_SHOW_SQUARE)
        write_square(out, value, text);
    else if (column->show >= CG_SHOW_COUNT)
        write_number(out, column, value, text);
    else if (column->show == CG_SHOW_BUG)
        cg_markup(out, "<td><a class=\"id\" href=\"#bug-%s\">%s</a>", text, text);
    else if (column->show == CG_SHOW_LINK)
        cg_markup(out, "<td><a href=\"%s\">%s</a>", cg_json_string(row, "link"), text);
    else if (column->show == CG_SHOW_NAME)
        cg_markup(out, "<td class=\"name%s\">%s", strlen(text) > LONG_NAME_BYTES ? " long" : "",
                  text);
    else if (column->show == CG_SHOW_DATE || strlen(text) <= LONG_TEXT_BYTES)
        cg_markup(out, "<td>%s", text);
    else
        cg_markup(out, "<td class=\"long\">%s", text);
}

void cg_html_table(GString *out, const cg_column_t *columns, const json_t *rows, size_t count)
{
    g_string_append(out, "<div class=\"table\"><table><thead><tr>");
    for (const cg_column_t *column = columns; column->heading; column++) {
        g_autofree char *text = cg_text_line(column->heading);
        gboolean is_number = column->show >= CG_SHOW_COUNT && column->show != CG_SHOW_SQUARE;
        g_string_append(out, is_number ? "<th class=\"number\">" : "<th>");
        cg_markup(out, "%s", text);
    }
    g_string_append(out, "\n<tbody>");
    for (size_t i = 0; i < count; i++) {
        g_string_append(out, "<tr>");
        for (const cg_column_t *column = columns; column->heading; column++)
            write_cell(out, column, json_array_get(rows, i));
        g_string_append_c(out, '\n');
    }
    g_string_append(out, "</table></div>\n");
}

static void write_tiles(GString *out, const json_t *report)
{
    const json_t *totals = json_object_get(report, "totals");
    const json_t *counts = json_object_get(json_object_get(report, "changes"), "counts");
    const struct {
        const char *label, *kind, *anchor;
        gint64 count;
    } tiles[] = {
        {"new or regressed", "new", "what-changed", cg_json_int(counts, "new")},
        {"fixed", "fixed", "what-changed", cg_json_int(counts, "fixed")},
        {"open bugs", "", "what-to-fix-first", cg_json_int(totals, "open_bugs")},
        {"jobs", "", "backend-health", cg_json_int(totals, "jobs")},
        {"modules", "", "corpus-health", cg_json_int(totals, "modules")},
    };
    g_string_append(out, "<div class=\"tiles\">\n");
    for (size_t i = 0; i < G_N_ELEMENTS(tiles); i++) {
        g_autofree char *count = cg_text_count((guint64)tiles[i].count);
        cg_markup(out, "<a class=\"%s\" href=\"#%s\"><b>%s</b> %s</a>\n",
                  tiles[i].count ? tiles[i].kind : "", tiles[i].anchor, count, tiles[i].label);
    }
    g_string_append(out, "</div>\n");
}

void cg_write_html(GString *out, const json_t *report)
{
    static const cg_style_t style = {.list_bugs = cg_html_bugs,
                                     .heading = heading,
                                     .paragraph = paragraph,
                                     .notice = notice,
                                     .table = cg_html_table,
                                     .chart = cg_html_chart,
                                     .rows_max = 1000};
    g_autofree char *title = cg_outline_title(report);
    cg_html_begin(out, title);
    cg_outline_preface(out, &style, report);
    write_tiles(out, report);
    g_string_append(out, "</header>\n<nav aria-label=\"Sections\">\n");
    for (const char *const *section = cg_outline_sections; *section; section++) {
        g_autofree char *anchor = anchor_of(*section);
        cg_markup(out, "<a href=\"#%s\">%s</a>\n", anchor, *section);
    }
    g_string_append(out, "</nav>\n<main>\n");
    cg_outline_body(out, &style, report);
    cg_html_end(out);
}
