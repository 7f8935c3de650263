/* junit.c - the report as JUnit XML: a case for each bug, which fails while the bug is open.
 * If the sweep had a baseline, only what broke since then fails, as in its gate. */
#include "coordinator/lib/listing/regressions.h"
#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/page.h"

typedef struct {
    GString *cases;
    size_t tests, failures, errors, skipped;
    gboolean has_gate;
} suite_t;

static void write_failure(GString *out, const cg_report_bug_t *entry, const char *reason)
{
    cg_markup(out, "<failure type=\"%s\" message=\"%s\">",
              cg_outcome_name(entry->bug->best->signature->outcome), reason);
    g_autoptr(GArray) facts = cg_bug_facts(entry);
    CG_EACH (const cg_fact_t, fact, facts)
        cg_markup(out, "%s: %s\n", fact->label, fact->text);
    cg_markup(out, "More: %s</failure>", entry->show);
}

/* A CI server tracks a case by its names, so they hold nothing that changes between sweeps. */
static void add_bug(suite_t *suite, const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    const char *reason = cg_phrase_line(bug->reason);
    suite->tests++;
    cg_markup(suite->cases, "    <testcase classname=\"cgsweep.bugs\" name=\"%s %s\">", bug->id,
              cg_phrase_line(bug->title));
    if (entry->open && suite->has_gate) {
        suite->skipped++;
        g_string_append(suite->cases,
                        "<skipped message=\"open; only a job that broke fails the gate\"/>");
    } else if (entry->open) {
        suite->failures++;
        write_failure(suite->cases, entry, reason);
    } else if (bug->status != CG_STATUS_FIXED) {
        suite->skipped++;
        cg_markup(suite->cases, "<skipped message=\"%s: %s%s\"/>",
                  bug->ignored ? "ignored" : cg_verdict_name(bug->verdict),
                  bug->became ? "became " : "", bug->became ? bug->became->id : reason);
    }
    g_string_append(suite->cases, "</testcase>\n");
}

static void write_breakage(GString *out, const cg_cause_t *cause)
{
    const char *module = cg_cause_reproducer(cause);
    cg_markup(out, "<failure type=\"%s\" message=\"%s\">%s\n$ %s\n%s</failure>",
              cg_outcome_name(cause->example->after), cg_phrase_line(cg_cause_reach(cause)),
              cg_cause_lead(cause), cg_phrase_line(cg_cause_command(cause)),
              cg_phrase_take(cg_text_block(module ? module : "")));
}

static void add_cause(suite_t *suite, const cg_cause_t *cause, gboolean has_broken)
{
    suite->tests++;
    suite->failures += has_broken;
    cg_markup(suite->cases, "    <testcase classname=\"cgsweep.%s\" name=\"%s%s\">",
              has_broken ? "broken" : "mended", cause->bug ? cg_phrase("%s ", cause->bug->id) : "",
              cg_phrase_line(cause->title));
    if (has_broken)
        write_breakage(suite->cases, cause);
    g_string_append(suite->cases, "</testcase>\n");
}

static void add_gate(suite_t *suite, const cg_comparison_t *comparison)
{
    g_autoptr(GPtrArray) sentences = cg_comparison_sentences(comparison);
    const char *text = cg_phrase_line(cg_phrase_words(sentences));
    gboolean is_undecided = cg_comparison_gate(comparison) == CG_GATE_UNDECIDED;
    suite->tests++;
    suite->errors += is_undecided;
    g_string_append(
        suite->cases,
        "    <testcase classname=\"cgsweep.sweep\" name=\"jobs were compared with the baseline\">");
    if (is_undecided)
        cg_markup(suite->cases, "<error message=\"%s\"/>", text);
    cg_markup(suite->cases, "<system-out>%s</system-out></testcase>\n", text);
    CG_EACH (const cg_cause_t, cause, comparison->broken)
        add_cause(suite, cause, TRUE);
    CG_EACH (const cg_cause_t, cause, comparison->mended)
        add_cause(suite, cause, FALSE);
}

/* Without this case a clean sweep would have no tests, which CI servers treat as an error. */
static void add_sweep(suite_t *suite, const cg_report_t *report)
{
    const cg_report_sweep_t *sweep = &report->sweep;
    const char *problem = NULL;
    CG_EACH (const cg_notice_t, notice, report->notices) {
        if (g_str_equal(notice->kind, CG_SWEEP_FAILED) ||
            g_str_equal(notice->kind, CG_SWEEP_STARTING))
            problem = cg_phrase_line(notice->text);
    }
    suite->tests++;
    g_string_append(suite->cases,
                    "    <testcase classname=\"cgsweep.sweep\" name=\"every job has run\">");
    /* An undecided gate has that error in its own case. */
    if (problem &&
        !(suite->has_gate && cg_comparison_gate(report->comparison) == CG_GATE_UNDECIDED)) {
        suite->errors++;
        cg_markup(suite->cases, "<error message=\"%s\"/>", problem);
    } else if (!sweep->complete) {
        suite->skipped++;
        cg_markup(suite->cases, "<skipped message=\"the sweep is %s\"/>", sweep->state);
    }
    g_string_append(suite->cases, "</testcase>\n");
}

static void write_count(GString *out, const char *prefix, const char *name, guint64 count)
{
    cg_markup(out, "      <property name=\"%s%s\" value=\"%" G_GUINT64_FORMAT "\"/>\n", prefix,
              name, count);
}

static void write_properties(GString *out, const cg_report_t *report)
{
    g_string_append(out, "    <properties>\n");
    write_count(out, "sweep.", "number", report->sweep.number);
    cg_markup(out, "      <property name=\"sweep.llvm\" value=\"%s\"/>\n",
              cg_phrase_llvms(&report->sweep.llvm, G_MAXUINT));
    write_count(out, "", "modules", report->totals.modules);
    write_count(out, "", "jobs", report->totals.jobs);
    CG_EACH (const cg_job_count_t, outcome, report->totals.outcomes)
        write_count(out, "outcomes.", outcome->name, outcome->jobs);
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++) {
        const GArray *changes = report->changes.lists[kind];
        if (kind == CG_CHANGE_SAME)
            continue;
        cg_markup(out, "      <property name=\"changes.%s\" value=\"", cg_change_name(kind));
        for (guint i = 0; i < changes->len; i++)
            cg_markup(out, "%s%s", i ? " " : "", g_array_index(changes, cg_bug_row_t, i).id);
        g_string_append(out, "\"/>\n");
    }
    g_string_append(out, "    </properties>\n");
}

void cg_write_junit(GString *out, const cg_report_t *report)
{
    g_autoptr(GString) cases = g_string_new(NULL);
    suite_t suite = {.cases = cases, .has_gate = report->comparison != NULL};
    add_sweep(&suite, report);
    if (suite.has_gate)
        add_gate(&suite, report->comparison);
    CG_EACH (const cg_report_bug_t, entry, report->bugs)
        if (!entry->later)
            add_bug(&suite, entry);

    const char *counts =
        cg_phrase("name=\"cgsweep\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\"",
                  suite.tests, suite.failures, suite.errors, report->sweep.seconds);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite %s skipped=\"%zu\">\n",
                           counts, counts, suite.skipped);
    write_properties(out, report);
    g_string_append(g_string_append(out, cases->str), "    <system-out>");
    CG_EACH (const cg_notice_t, notice, report->notices)
        cg_markup(out, "%s\n", notice->text);
    g_string_append(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
}
