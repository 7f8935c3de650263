/* html_bugs.c - the page's list of bugs, which its script searches, filters and sorts. */
#include <string.h>

#include "corpus-tools/report/html.h"
#include "corpus-tools/report/markup.h"
#include "corpus-tools/report/model.h"
#include "corpus-tools/report/phrase.h"
#include "proto/base/text.h"

enum {
    /* Once the list is this long, the bugs ranked lower get only their essentials. */
    DETAILED_BYTES_MAX = 8 << 20,
    GRID_ROWS_MAX = 200
};

static const char controls[] =
    "<form id=\"controls\" role=\"search\" hidden>\n"
    "<label>Search <input type=\"search\" name=\"search\" "
    "placeholder=\"Title, id, pass, frame or file ( / )\"></label>\n"
    "<label>Show <select name=\"kind\"><option value=\"open\">Open"
    "<option value=\"\">Everything</select></label>\n"
    "<label>Backend <select name=\"backend\"><option value=\"\">All</select></label>\n"
    "<label>Sort by <select name=\"order\"><option value=\"\">Rank"
    "<option value=\"modules\">Modules<option value=\"jobs\">Jobs"
    "<option value=\"first\">Newest</select></label>\n"
    "</form>\n<p id=\"matches\" role=\"status\"></p>\n";

/* What a bug is in one word, for its label and for the filter. */
static const char *kind_of(const json_t *bug)
{
    const char *verdict = cg_json_string(bug, "verdict");
    if (json_is_true(json_object_get(bug, "ignored")))
        return "ignored";
    if (json_is_true(json_object_get(bug, "later")))
        return "later";
    if (!g_str_equal(verdict, "bug"))
        return verdict;
    return *cg_json_string(bug, "became") ? "changed" : cg_json_string(bug, "status");
}

static void write_summary(GString *out, const json_t *bug)
{
    const char *id = cg_json_string(bug, "id");
    g_autofree char *backends = cg_phrase_list(json_object_get(bug, "backends"), G_MAXSIZE);
    size_t spread = json_array_size(json_object_get(bug, "backends"));
    g_autofree char *few_backends =
        spread > 2 ? g_strdup_printf("%zu backends", spread) : g_strdup(backends);
    g_autofree char *modules = cg_phrase_counted(bug, "sweep_modules", "module");
    g_autofree char *title = cg_text_line(cg_json_string(bug, "title"));
    gboolean is_shaky = g_str_equal(cg_json_string(bug, "confirmation"), "flaky") ||
                        g_str_equal(cg_json_string(bug, "confirmation"), "runner-only");
    cg_markup(
        out,
        "<details id=\"bug-%s\" data-kinds=\"%s%s\" data-backends=\"%s\" data-modules=\"%ld\" "
        "data-jobs=\"%ld\" data-first=\"%ld\">\n<summary><span class=\"kind %s\">%s</span> "
        "<b>%s</b> <small>",
        id, kind_of(bug), cg_report_bug_is_open(bug) ? ", open" : "", backends,
        (long)cg_json_int(bug, "sweep_modules"), (long)cg_json_int(bug, "sweep_count"),
        (long)cg_json_int(bug, "first_sweep"), kind_of(bug), kind_of(bug), title);
    if (is_shaky)
        cg_markup(out, "%s · ", cg_json_string(bug, "confirmation"));
    g_autofree char *looks = cg_phrase_looks(bug);
    if (*looks)
        cg_markup(out, "%s · ", looks);
    cg_markup(out, "%s%s%s</small></summary>\n", few_backends, *few_backends ? " · " : "",
              cg_json_int(bug, "sweep_modules") ? modules : "not in this sweep");
}

/* Each item of LIST begins with a bug's id. */
static void write_links(GString *out, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ", ", -1);
    for (char **item = items; *item; item++) {
        g_autofree char *id = g_strndup(*item, CG_ID_LENGTH);
        cg_markup(out, "%s<a class=\"id\" href=\"#bug-%s\">%s</a>%s", item == items ? "" : ", ", id,
                  id, *item + strlen(id));
    }
}

static void write_facts(GString *out, const json_t *bug, gboolean detailed)
{
    static const char *const other_bugs[] = {"Was", "Became", "Shows as", NULL};
    g_autoptr(json_t) facts = cg_phrase_bug_facts(bug);
    const char *id = cg_json_string(bug, "id");
    const char *label;
    json_t *value;
    cg_markup(out, "<dl><dt>Bug<dd><a class=\"id\" href=\"#bug-%s\">%s</a>", id, id);
    json_object_foreach (facts, label, value) {
        g_autofree char *text = cg_text_line(json_string_value(value));
        if (g_str_equal(label, "Upstream")) {
            cg_markup(out, "<dt>%s<dd><a href=\"%s\" rel=\"noreferrer\">%s</a>", label, text, text);
        } else if (g_strv_contains(other_bugs, label)) {
            cg_markup(out, "<dt>%s<dd>", label);
            write_links(out, text);
        } else if (detailed || g_str_equal(label, "Verdict") || g_str_equal(label, "Pass")) {
            cg_markup(out, "<dt>%s<dd>%s", label, text);
        }
    }
    g_string_append(out, "</dl>\n");
}

static void write_code(GString *out, const char *heading, const char *text)
{
    if (*text)
        cg_markup(out, "<h4>%s</h4><pre>%s</pre>\n", heading, text);
}

static void write_grid(GString *out, const json_t *grid)
{
    const json_t *rows = json_object_get(grid, "rows");
    if (!json_array_size(rows))
        return;
    g_autofree cg_column_t *columns = cg_grid_columns(grid);
    size_t shown = MIN(json_array_size(rows), GRID_ROWS_MAX);
    g_string_append(out,
                    "<h4>Where it shows: jobs that hit it, of those that its modules ran</h4>");
    cg_html_table(out, columns, rows, shown);
    if (shown < json_array_size(rows))
        cg_markup(out, "<p>The JSON report has %zu more rows.</p>", json_array_size(rows) - shown);
    g_autofree char *others = cg_phrase_counted(grid, "other_targets", "other target");
    if (cg_json_int(grid, "other_targets"))
        cg_markup(out, "<p>It does not show on %s.</p>\n", others);
}

static void write_evidence(GString *out, const json_t *bug)
{
    g_autofree char *heading = g_strdup_printf(
        "%s: %s",
        json_is_true(json_object_get(bug, "reduced")) ? "Reduced reproducer" : "Reproducer",
        cg_json_string(bug, "file"));
    g_autofree char *stack = cg_phrase_stack(json_object_get(bug, "frames"));
    write_code(out, "Message", cg_json_string(bug, "message"));
    write_code(out, "Command", cg_json_string(bug, "command"));
    write_code(out, heading, cg_json_string(bug, "reproducer"));
    write_code(out, "Stack", stack);
    write_grid(out, json_object_get(bug, "grid"));
}

void cg_html_bugs(GString *out, const json_t *bugs)
{
    if (!json_array_size(bugs))
        return;
    g_string_append(out, controls);
    g_string_append(out, "<div id=\"bugs\">\n");
    gsize start = out->len;
    for (size_t i = 0; i < json_array_size(bugs); i++) {
        const json_t *bug = json_array_get(bugs, i);
        gboolean detailed = out->len - start < DETAILED_BYTES_MAX;
        write_summary(out, bug);
        write_facts(out, bug, detailed);
        if (detailed)
            write_evidence(out, bug);
        gboolean has_all = detailed && *cg_json_string(bug, "reproducer");
        write_code(out, has_all ? "In a terminal" : "For the reproducer and the rest",
                   cg_json_string(bug, "show"));
        g_string_append(out, "</details>\n");
    }
    g_string_append(out, "</div>\n<button id=\"more\" hidden>Show more</button>\n");
}
