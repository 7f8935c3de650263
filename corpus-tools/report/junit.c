/* junit.c - the report as JUnit XML: a case for each bug, which fails while that is open. */
#include "corpus-tools/report/formats.h"
#include "corpus-tools/report/markup.h"
#include "corpus-tools/report/model.h"
#include "corpus-tools/report/phrase.h"
#include "proto/base/text.h"

typedef struct {
    GString *cases;
    size_t tests, failures, skipped;
} suite_t;

static void write_failure(GString *out, const json_t *bug)
{
    g_autofree char *reason = cg_text_line(cg_json_string(bug, "reason"));
    cg_markup(out, "<failure type=\"%s\" message=\"%s\">", cg_json_string(bug, "outcome"), reason);
    g_autoptr(json_t) facts = cg_phrase_bug_facts(bug);
    const char *label;
    json_t *value;
    json_object_foreach (facts, label, value) {
        g_autofree char *text = cg_text_line(json_string_value(value));
        cg_markup(out, "%s: %s\n", label, text);
    }
    cg_markup(out, "More: %s</failure>", cg_json_string(bug, "show"));
}

/* A CI server follows a case by its names, so they hold nothing that changes between sweeps. */
static void add_bug(suite_t *suite, const json_t *bug)
{
    g_autofree char *title = cg_text_line(cg_json_string(bug, "title"));
    gboolean is_fixed = g_str_equal(cg_json_string(bug, "status"), "fixed");
    suite->tests++;
    cg_markup(suite->cases, "    <testcase classname=\"cgsweep.bugs\" name=\"%s %s\">",
              cg_json_string(bug, "id"), title);
    if (cg_report_bug_is_open(bug)) {
        suite->failures++;
        write_failure(suite->cases, bug);
    } else if (!is_fixed) {
        suite->skipped++;
        g_autofree char *why = *cg_json_string(bug, "became")
                                   ? g_strconcat("became ", cg_json_string(bug, "became"), NULL)
                                   : cg_text_line(cg_json_string(bug, "reason"));
        gboolean ignored = json_is_true(json_object_get(bug, "ignored"));
        cg_markup(suite->cases, "<skipped message=\"%s: %s\"/>",
                  ignored ? "ignored" : cg_json_string(bug, "verdict"), why);
    }
    g_string_append(suite->cases, "</testcase>\n");
}

/* Without this case a clean sweep would have no tests, which CI servers take for a fault. */
static void add_sweep(suite_t *suite, const json_t *sweep)
{
    suite->tests++;
    g_string_append(suite->cases,
                    "    <testcase classname=\"cgsweep.sweep\" name=\"every job has run\">");
    if (!json_is_true(json_object_get(sweep, "complete"))) {
        suite->skipped++;
        cg_markup(suite->cases, "<skipped message=\"the sweep is %s\"/>",
                  cg_json_string(sweep, "state"));
    }
    g_string_append(suite->cases, "</testcase>\n");
}

static void write_count(GString *out, const char *prefix, const json_t *object, const char *key)
{
    cg_markup(out, "      <property name=\"%s%s\" value=\"%ld\"/>\n", prefix, key,
              (long)cg_json_int(object, key));
}

static void write_properties(GString *out, const json_t *report)
{
    static const char *const kinds[] = {"new", "fixed", "changed", "unknown"};
    const json_t *totals = json_object_get(report, "totals");
    const char *name;
    json_t *value;
    g_string_append(out, "    <properties>\n");
    write_count(out, "sweep.", json_object_get(report, "sweep"), "number");
    g_autofree char *llvm = cg_phrase_llvm(json_object_get(report, "sweep"), "llvm", G_MAXSIZE);
    cg_markup(out, "      <property name=\"sweep.llvm\" value=\"%s\"/>\n", llvm);
    write_count(out, "", totals, "modules");
    write_count(out, "", totals, "jobs");
    json_object_foreach (json_object_get(totals, "outcomes"), name, value)
        write_count(out, "outcomes.", json_object_get(totals, "outcomes"), name);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const json_t *changes = json_object_get(json_object_get(report, "changes"), kinds[kind]);
        cg_markup(out, "      <property name=\"changes.%s\" value=\"", kinds[kind]);
        for (size_t i = 0; i < json_array_size(changes); i++)
            cg_markup(out, "%s%s", i ? " " : "", cg_json_string(json_array_get(changes, i), "id"));
        g_string_append(out, "\"/>\n");
    }
    g_string_append(out, "    </properties>\n");
}

void cg_write_junit(GString *out, const json_t *report)
{
    const json_t *sweep = json_object_get(report, "sweep");
    const json_t *bugs = json_object_get(report, "bugs");
    const json_t *notices = json_object_get(report, "notices");
    g_autoptr(GString) cases = g_string_new(NULL);
    suite_t suite = {.cases = cases};
    add_sweep(&suite, sweep);
    for (size_t i = 0; i < json_array_size(bugs); i++) {
        if (!json_is_true(json_object_get(json_array_get(bugs, i), "later")))
            add_bug(&suite, json_array_get(bugs, i));
    }

    g_autofree char *counts = g_strdup_printf(
        "name=\"cgsweep\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" time=\"%.3f\"", suite.tests,
        suite.failures, json_number_value(json_object_get(sweep, "seconds")));
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite %s skipped=\"%zu\">\n",
                           counts, counts, suite.skipped);
    write_properties(out, report);
    g_string_append(g_string_append(out, cases->str), "    <system-out>");
    for (size_t i = 0; i < json_array_size(notices); i++)
        cg_markup(out, "%s\n", cg_json_string(json_array_get(notices, i), "text"));
    g_string_append(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}
