/* html.c - the report as one page that needs no network. It reads well without its script. */
#include <math.h>
#include <string.h>

#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/page.h"
#include "proto/model/backend.h"

/* Longer cells may wrap. */
enum {
    LONG_LEVEL_BYTES = 8,
    LONG_NAME_BYTES = 48,
    LONG_TEXT_BYTES = 20
};

/* The heat runs from 0 to 5. Most shares are small, so the steps are not even. */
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

/* Thousands of bugs may each have dozens of grid cells, so the markup of a cell is minimal. */
static void write_hits(GString *out, const cg_level_t *level, const char *text)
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
        write_hits(out, cell.member, text);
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

/* A chart is inline SVG, with these measures. */
enum {
    WIDTH = 460,
    HEIGHT = 210,
    LEFT = 46,
    RIGHT = WIDTH - 26,
    TOP = 12,
    BOTTOM = HEIGHT - 40,
    STEPS_MAX = 4,
    BARS_MAX = 60,
    BAR_LABELS_MAX = 10,
    BAR_WIDTH_MAX = 44
};

/* An axis from 0 to TOP, with a tick at each STEP. */
typedef struct {
    guint64 step, top;
} scale_t;

static double value_at(const cg_chart_t *chart, const cg_column_t *column, guint row)
{
    return cg_table_cell(column, chart->rows, row).number;
}

static scale_t scale_for(const cg_chart_t *chart, const cg_column_t *column, guint first)
{
    static const guint factors[] = {1, 2, 5};
    double most = 1;
    for (guint row = first; row < chart->rows->len; row++)
        most = MAX(most, value_at(chart, column, row));
    for (guint64 power = 1;; power *= 10) {
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
            guint64 step = power * factors[i];
            if (most <= (double)step * STEPS_MAX)
                return (scale_t){step, step * (guint64)ceil(most / (double)step)};
        }
    }
}

static double place(scale_t scale, double value, double from, double to)
{
    return from + (to - from) * value / (double)scale.top;
}

static void draw_label(GString *out, double x, double y, const char *anchor, guint64 count)
{
    gboolean in_millions = count && count % 1000000 == 0;
    const char *text = cg_phrase_number(in_millions ? count / 1000000 : count);
    cg_markup(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s%s</text>", x, y, anchor, text,
              in_millions ? " M" : "");
}

static void tooltip(GString *out, const cg_chart_t *chart, guint row)
{
    const char *x = cg_cell_text(cg_table_cell(&chart->x, chart->rows, row));
    const char *y = cg_cell_text(cg_table_cell(&chart->y, chart->rows, row));
    cg_markup(out, "<title>%s: %s, %s: %s</title>", chart->x.heading, x, chart->y.heading, y);
}

static void draw_bars(GString *out, const cg_chart_t *chart, guint first, scale_t up)
{
    guint count = chart->rows->len - first;
    guint labelled = (count + BAR_LABELS_MAX - 1) / BAR_LABELS_MAX;
    double slot = (RIGHT - LEFT) / (double)count;
    double width = MIN(0.7 * slot, BAR_WIDTH_MAX);
    for (guint i = 0; i < count; i++) {
        double x = LEFT + slot * ((double)i + 0.5);
        double y = place(up, value_at(chart, &chart->y, first + i), BOTTOM, TOP);
        cg_markup(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\">", x - width / 2,
                  y, width, BOTTOM - y);
        tooltip(out, chart, first + i);
        g_string_append(out, "</rect>");
        if ((count - 1 - i) % labelled == 0)
            draw_label(out, x, BOTTOM + 16, "middle",
                       (guint64)value_at(chart, &chart->x, first + i));
    }
}

static void draw_line(GString *out, const cg_chart_t *chart, scale_t up)
{
    scale_t across = scale_for(chart, &chart->x, 0);
    for (guint64 tick = 0; tick <= across.top; tick += across.step)
        draw_label(out, place(across, (double)tick, LEFT, RIGHT), BOTTOM + 16, "middle", tick);
    double x = 0;
    double y = 0;
    g_string_append(out, "<polyline points=\"");
    for (guint row = 0; row < chart->rows->len; row++) {
        x = place(across, value_at(chart, &chart->x, row), LEFT, RIGHT);
        y = place(up, value_at(chart, &chart->y, row), BOTTOM, TOP);
        cg_markup(out, "%.1f,%.1f ", x, y);
    }
    cg_markup(out, "\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"4\">", x, y);
    tooltip(out, chart, chart->rows->len - 1);
    g_string_append(out, "</circle>");
}

static void write_chart(GString *out, const cg_chart_t *chart)
{
    guint count = chart->rows->len;
    guint first = chart->bars && count > BARS_MAX ? count - BARS_MAX : 0;
    scale_t up = scale_for(chart, &chart->y, first);
    cg_markup(out,
              "<figure><figcaption>%s</figcaption>\n"
              "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">",
              chart->title, WIDTH, HEIGHT, chart->title);
    for (guint64 tick = 0; tick <= up.top; tick += up.step) {
        double y = place(up, (double)tick, BOTTOM, TOP);
        cg_markup(out, "<path d=\"M%d %.1fH%d\"/>", LEFT, y, RIGHT);
        draw_label(out, LEFT - 6, y + 4, "end", tick);
    }
    if (chart->bars)
        draw_bars(out, chart, first, up);
    else
        draw_line(out, chart, up);
    cg_markup(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text></svg></figure>\n",
              (LEFT + RIGHT) / 2, HEIGHT - 6, chart->x.heading);
}

enum {
    /* Once the list is this long, the bugs ranked lower get only their essentials. */
    DETAILED_BYTES_MAX = 8 << 20,
    GRID_ROWS_MAX = 200,
    NAMED_BACKENDS_MAX = 6,
    NAMED_TARGETS_MAX = 30
};

/* The names of the fields are those of the view in page.js. */
static void write_controls(GString *out, const GArray *entries)
{
    g_autoptr(GPtrArray) backends = g_ptr_array_new();
    CG_EACH (const cg_report_bug_t, entry, entries)
        CG_EACH_POINTER (const char, backend, entry->bug->backends)
            cg_add_to_set(backends, backend);
    g_string_append(out, "<form id=\"controls\" role=\"search\" autocomplete=\"off\" hidden>\n"
                         "<label>Search <input type=\"search\" name=\"search\" "
                         "placeholder=\"Title, id, backend, pass, frame or file ( / )\"></label>\n"
                         "<label>Show <select name=\"show\"><option value=\"open\">Open"
                         "<option value=\"\">Everything</select></label>\n"
                         "<label>Backend <select name=\"backend\"><option value=\"\">All");
    CG_EACH_POINTER (const char, backend, backends)
        cg_markup(out, "<option value=\"%s\">%s", backend, cg_backend_title(backend));
    g_string_append(out, "</select></label>\n"
                         "<label>Sort by <select name=\"order\"><option value=\"\">Rank"
                         "<option value=\"modules\">Modules<option value=\"jobs\">Jobs"
                         "<option value=\"first\">Newest</select></label>\n</form>\n"
                         "<button id=\"where\" title=\"Show every target\" hidden></button>\n"
                         "<p id=\"matches\" role=\"status\"></p>\n");
}

/* Adds what a reader may type to search for the backend of TRIPLE: "riscv", "risc-v", "riscv64". */
static void add_backend_names(GPtrArray *names, const char *triple)
{
    cg_add_to_set(names, cg_backend_of(triple));
    cg_add_to_set(names, cg_phrase_take(g_ascii_strdown(cg_backend_title(triple), -1)));
    cg_add_to_set(names, cg_phrase_take(g_ascii_strdown(triple, (gssize)strcspn(triple, "-"))));
}

static const char *all_backend_names(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++)
        add_backend_names(names, backend->name);
    return cg_phrase_words(names);
}

/* One word for the bug's badge, which the filter also matches. */
static const char *kind_of(const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    if (bug->ignored)
        return "ignored";
    if (entry->later)
        return "later";
    if (bug->verdict != CG_VERDICT_BUG)
        return cg_verdict_name(bug->verdict);
    return cg_status_name(bug->status);
}

/* Opens the bug's element, with what the script filters and sorts by. */
static void write_keys(GString *out, const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    CG_EACH_POINTER (const char, target, bug->targets)
        add_backend_names(names, target);
    g_autoptr(GPtrArray) former_ids = g_ptr_array_new();
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (!g_str_equal(evidence->signature->id, bug->id))
            cg_add_to_set(former_ids, evidence->signature->id);
        for (guint i = 0; i < evidence->signature->former_count; i++)
            cg_add_to_set(former_ids, evidence->signature->former_ids[i]);
    }
    cg_markup(out,
              "<details id=\"bug-%s\" data-kinds=\"%s%s\" data-backends=\"%s\" data-names=\"%s\" "
              "data-former-ids=\"%s\" data-modules=\"%ld\" data-jobs=\"%ld\" data-first=\"%u\">\n",
              bug->id, kind_of(entry),
              entry->open ? cg_phrase(" open%s%s", entry->upstream ? " " : "",
                                      entry->upstream ? entry->upstream : "")
                          : "",
              cg_phrase_words(bug->backends), cg_phrase_words(names), cg_phrase_words(former_ids),
              (long)bug->sweep_modules, (long)bug->sweep_jobs, bug->first_sweep);
}

static void write_summary(GString *out, const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    const char *few_backends = bug->backends->len > NAMED_BACKENDS_MAX
                                   ? cg_phrase("%u backends", bug->backends->len)
                                   : cg_phrase_backends(bug->backends, NAMED_BACKENDS_MAX);
    cg_markup(out, "<summary><span class=\"kind %s\">%s</span> <b>%s</b> <small>", kind_of(entry),
              kind_of(entry), cg_phrase_line(bug->title));
    if (*cg_bug_commit(bug, CG_FIRST_BAD))
        cg_markup(out, "broken by %.12s · ", cg_bug_commit(bug, CG_FIRST_BAD));
    if (bug->regressed_after || bug->passes_from)
        cg_markup(out, "%s · ", bug->short_history);
    if (bug->confirmation == CG_FLAKY || bug->confirmation == CG_RUNNER_ONLY)
        cg_markup(out, "%s · ", cg_confirmation_name(bug->confirmation));
    if (*cg_known_label(bug))
        cg_markup(out, "%s · ", cg_known_label(bug));
    const char *variants = cg_phrase_verifier_variants(bug);
    if (*variants)
        cg_markup(out, "%s · ", variants);
    cg_markup(out, "%s%s%s</small> <code class=\"id\">%s</code></summary>\n", few_backends,
              *few_backends ? " · " : "",
              bug->sweep_modules ? cg_phrase_count(bug->sweep_modules, "module")
                                 : "not in this sweep",
              bug->id);
}

/* TEXT begins with a bug's id. */
static void write_link(GString *out, const char *text)
{
    g_autofree char *id = g_strndup(text, CG_ID_LENGTH);
    cg_markup(out, "<a class=\"id\" href=\"#bug-%s\">%s</a>%s", id, id, text + strlen(id));
}

static void write_links(GString *out, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ", ", -1);
    for (char **item = items; *item; item++)
        write_link(g_string_append(out, item == items ? "" : ", "), *item);
}

static void write_facts(GString *out, const cg_report_bug_t *entry, gboolean detailed)
{
    g_autoptr(GArray) facts = cg_bug_facts(entry);
    g_string_append(out, "<dl><dt>Bug<dd>");
    write_link(out, entry->bug->id);
    CG_EACH (const cg_fact_t, fact, facts) {
        if (fact->kind == CG_FACT_DETAIL && !detailed)
            continue;
        cg_markup(out, "<dt>%s<dd>", fact->label);
        if (fact->kind == CG_FACT_URL)
            cg_markup(out, "<a href=\"%s\" rel=\"noreferrer\">%s</a>", fact->text, fact->text);
        else if (fact->kind == CG_FACT_BUG)
            write_link(out, fact->text);
        else if (fact->kind == CG_FACT_BUGS)
            write_links(out, fact->text);
        else
            cg_markup(out, "%s", fact->text);
    }
    g_string_append(out, "</dl>\n");
}

static void write_code(GString *out, const char *heading, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    if (*valid)
        cg_markup(out, "<h4>%s</h4><pre>%s</pre>\n", heading, valid);
}

static void write_grid(GString *out, const cg_report_grid_t *grid)
{
    if (!grid->rows->len)
        return;
    g_autofree cg_column_t *columns = cg_grid_columns(grid, CG_SHOW_SQUARE);
    g_string_append(out, "<h4>Where it shows</h4><p>" CG_GRID_LEGEND "</p>");
    cg_html_table(out, columns, grid->rows, MIN(grid->rows->len, GRID_ROWS_MAX));
    if (grid->rows->len > GRID_ROWS_MAX)
        cg_markup(out, "<p>The JSON report has %u more rows.</p>", grid->rows->len - GRID_ROWS_MAX);
    if (grid->other_targets)
        cg_markup(out, "<p>It does not show on %s: %s.</p>\n",
                  cg_phrase_count(grid->other_targets, "other target"),
                  cg_phrase_line(cg_phrase_list(grid->passing_targets, NAMED_TARGETS_MAX)));
}

static void write_evidence(GString *out, const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    const char *heading =
        cg_phrase("%s: %s", bug->reduced ? "Reduced reproducer" : "Reproducer", entry->file);
    g_autofree char *stack = g_strjoinv("\n", bug->best->signature->frames);
    write_code(out, "Message", bug->best->signature->message);
    write_code(out, "Command", entry->command);
    write_code(out, heading, entry->reproducer);
    write_code(out, "Stack", stack);
    write_grid(out, &entry->grid);
}

/* The list of bugs, which the page's script searches, filters and sorts. */
static void write_bugs(GString *out, const GArray *entries)
{
    if (!entries->len)
        return;
    write_controls(out, entries);
    cg_markup(out, "<div id=\"bugs\" data-names=\"%s\">\n", all_backend_names());
    gsize start = out->len;
    CG_EACH (const cg_report_bug_t, entry, entries) {
        gboolean detailed = out->len - start < DETAILED_BYTES_MAX;
        write_keys(out, entry);
        write_summary(out, entry);
        write_facts(out, entry, detailed);
        if (detailed)
            write_evidence(out, entry);
        gboolean has_all = detailed && entry->reproducer;
        write_code(out, has_all ? "In a terminal" : "For the reproducer and the rest", entry->show);
        g_string_append(out, "</details>\n");
    }
    g_string_append(out, "</div>\n<button id=\"more\" hidden>Show more</button>\n");
}

enum {
    HEADLINES_MAX = 5
};

extern const char cg_page_css[], cg_page_js[];

/* The page's Content-Security-Policy lets the browser run this script and no other. */
static char *script_digest(void)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)cg_page_js, (gssize)strlen(cg_page_js));
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void cg_html_begin(GString *out, const char *title, const cg_link_t *links)
{
    g_autofree char *digest = script_digest();
    cg_markup(out,
              "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
              "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
              "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
              "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
              "<link rel=\"icon\" href=\"data:,\">\n<title>%s · cgsweep</title>\n",
              digest, title);
    /* The script comes first, so that the page never shows in the wrong theme. */
    g_string_append_printf(out, "<style>\n%s</style>\n<script>%s</script>\n", cg_page_css,
                           cg_page_js);
    g_string_append(out, "</head>\n<body>\n<header>\n<div class=\"top\">");
    for (const cg_link_t *link = links; link && link->text; link++)
        cg_markup(out, "<a href=\"%s\">%s</a>\n", link->address, link->text);
    cg_markup(out, "<button id=\"theme\" hidden>Light or dark</button></div>\n<h1>%s</h1>\n",
              title);
}

void cg_html_end(GString *out)
{
    g_string_append(out, "</main>\n<footer>Made by cgcorpus " CG_VERSION "</footer>\n"
                         "</body>\n</html>\n");
    cg_output_seal(out, CG_REPORT_SEAL, TRUE);
}

/* An anchor leaves out a count such as " (3)", so that a link still holds in the next report. */
static const char *anchor_of(const char *heading)
{
    char *words = g_strchomp(g_ascii_strdown(heading, (gssize)strcspn(heading, "(?")));
    return cg_phrase_take(g_strcanon(words, G_CSET_a_2_z G_CSET_DIGITS, '-'));
}

static void heading(GString *out, int depth, const char *text)
{
    cg_markup(out, "<h%d id=\"%s\">%s</h%d>\n", depth, anchor_of(text), cg_phrase_line(text),
              depth);
}

static void paragraph(GString *out, const char *text)
{
    cg_markup(out, "<p>%s</p>\n", cg_phrase_line(text));
}

static void notice(GString *out, const char *text)
{
    cg_markup(out, "<p class=\"notice\">%s</p>\n", cg_phrase_line(text));
}

static void code(GString *out, G_GNUC_UNUSED const char *language, const char *text)
{
    g_autofree char *shown = cg_text_block(text);
    cg_markup(out, "<pre>%s</pre>\n", shown);
}

static void outside_links(GString *out, const cg_link_t *links)
{
    g_string_append(out, "<p>");
    for (const cg_link_t *link = links; link->text; link++)
        cg_markup(out, "%s<a href=\"%s\" rel=\"noreferrer\">%s</a>", link == links ? "" : " · ",
                  link->address, link->text);
    g_string_append(out, "</p>\n");
}

static void folded(GString *out, const char *summary, const char *text)
{
    cg_markup(out, "<details><summary>%s</summary>", summary);
    code(out, "", text);
    g_string_append(out, "</details>\n");
}

/* A patch can break jobs without a new bug, so the other tiles alone could look harmless. */
static void write_gate_tile(GString *out, const cg_comparison_t *comparison)
{
    static const char *const kinds[] = {
        [CG_GATE_PASSED] = "fixed", [CG_GATE_FAILED] = "new", [CG_GATE_UNDECIDED] = ""};
    cg_gate_t gate = cg_comparison_gate(comparison);
    guint64 broken = comparison->counts[CG_JOB_BROKEN];
    cg_markup(out, "<a class=\"%s\" href=\"#%s\"><b>%s</b> job%s broke</a>\n", kinds[gate],
              anchor_of(cg_gate_heading(comparison)),
              gate == CG_GATE_UNDECIDED ? "?" : cg_phrase_number(broken), cg_plural(broken));
}

/* A first report has no table of new bugs. */
static const char *anchor_of_new(const cg_report_changes_t *changes)
{
    return changes->since ? "what-changed" : "what-to-fix-first";
}

static void write_tiles(GString *out, const cg_report_t *report)
{
    GArray *const *changes = report->changes.lists;
    const struct {
        const char *label, *kind, *anchor;
        guint64 count;
    } tiles[] = {
        {"new or regressed", "new", anchor_of_new(&report->changes), changes[CG_CHANGE_NEW]->len},
        {"fixed", "fixed", changes[CG_CHANGE_FIXED]->len ? "fixed" : "what-changed",
         changes[CG_CHANGE_FIXED]->len},
        {"open bugs", "", "what-to-fix-first", report->totals.open_bugs},
        {"jobs", "", "backend-health", report->totals.jobs},
        {"modules", "", "corpus-health", report->totals.modules},
    };
    g_string_append(out, "<div class=\"tiles\">\n");
    if (report->comparison)
        write_gate_tile(out, report->comparison);
    for (size_t i = 0; i < G_N_ELEMENTS(tiles); i++)
        cg_markup(out, "<a class=\"%s\" href=\"#%s\"><b>%s</b> %s</a>\n",
                  tiles[i].count ? tiles[i].kind : "", tiles[i].anchor,
                  cg_phrase_number(tiles[i].count), tiles[i].label);
    g_string_append(out, "</div>\n");
}

/* On a phone, the table of new bugs is a screen or two down. */
static void write_headlines(GString *out, const cg_report_changes_t *changes)
{
    const GArray *new_bugs = changes->lists[CG_CHANGE_NEW];
    if (!new_bugs->len)
        return;
    g_string_append(out, "<ul class=\"headlines\">\n");
    for (guint i = 0; i < MIN(new_bugs->len, HEADLINES_MAX); i++) {
        const cg_bug_row_t *bug = &g_array_index(new_bugs, cg_bug_row_t, i);
        cg_markup(out, "<li><span class=\"kind new\">%s</span> <a href=\"#bug-%s\">%s</a>\n",
                  g_str_equal(bug->status, "regressed") ? "regressed" : "new", bug->id,
                  cg_phrase_line(bug->title));
    }
    if (new_bugs->len > HEADLINES_MAX)
        cg_markup(out, "<li><a href=\"#%s\">and %u more</a>\n", anchor_of_new(changes),
                  new_bugs->len - HEADLINES_MAX);
    g_string_append(out, "</ul>\n");
}

void cg_html_report(GString *out, const cg_report_t *report, const cg_link_t *links)
{
    static const cg_style_t style = {.list_bugs = write_bugs,
                                     .heading = heading,
                                     .paragraph = paragraph,
                                     .notice = notice,
                                     .table = cg_html_table,
                                     .chart = write_chart,
                                     .code = code,
                                     .links = outside_links,
                                     .folded = folded,
                                     .rows_max = 1000};
    const cg_page_t page = {out, &style, report};
    cg_html_begin(out, cg_outline_title(report), links);
    gsize length = out->len;
    cg_section_morning(&page);
    if (out->len == length)
        write_headlines(out, &report->changes);
    cg_outline_preface(&page);
    gboolean has_sections = !cg_report_sweep_is_empty(&report->sweep);
    if (has_sections)
        write_tiles(out, report);
    g_string_append(out, "</header>\n<nav id=\"sections\" aria-label=\"Sections\">\n");
    for (const cg_section_t *section = cg_sections; has_sections && section->heading; section++)
        cg_markup(out, "<a href=\"#%s\">%s</a>\n", anchor_of(section->heading), section->heading);
    g_string_append(out, "</nav>\n<main>\n");
    cg_outline_body(&page);
    cg_html_end(out);
}

void cg_write_html(GString *out, const cg_report_t *report)
{
    cg_html_report(out, report, NULL);
}
