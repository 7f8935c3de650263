/* html.c - the report as one page that needs no network. It reads well without its script. */
#include "coordinator/lib/report/html.h"

#include <string.h>

#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/markup.h"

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

/* Without a count such as " (3)", so that a link still holds in the next report. */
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
    static const cg_style_t style = {.list_bugs = cg_html_bugs,
                                     .heading = heading,
                                     .paragraph = paragraph,
                                     .notice = notice,
                                     .table = cg_html_table,
                                     .chart = cg_html_chart,
                                     .code = code,
                                     .rows_max = 1000};
    const cg_page_t page = {out, &style, report};
    cg_html_begin(out, cg_outline_title(report), links);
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
