/* html_bugs.c - the page's list of bugs, which its script searches, filters and sorts. */
#include <string.h>

#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/facts.h"
#include "coordinator/lib/report/html.h"
#include "coordinator/lib/report/markup.h"
#include "proto/model/backend.h"

enum {
    /* Once the list is this long, the bugs ranked lower get only their essentials. */
    DETAILED_BYTES_MAX = 8 << 20,
    GRID_ROWS_MAX = 200,
    NAMED_BACKENDS_MAX = 6,
    NAMED_TARGETS_MAX = 30
};

/* The names of the fields are those of the view in script/view.js. */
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
    if (bug->confirmation == CG_FLAKY || bug->confirmation == CG_RUNNER_ONLY)
        cg_markup(out, "%s · ", cg_confirmation_name(bug->confirmation));
    if (*cg_known_label(bug))
        cg_markup(out, "%s · ", cg_known_label(bug));
    const char *twins = cg_phrase_verifier_twins(bug);
    if (*twins)
        cg_markup(out, "%s · ", twins);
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

void cg_html_bugs(GString *out, const GArray *entries)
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
