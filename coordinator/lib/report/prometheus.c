/* prometheus.c - the report in Prometheus's text format. Every metric is a gauge. */
#include "coordinator/lib/report/formats.h"

static void declare(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP cgsweep_%s %s\n# TYPE cgsweep_%s gauge\n", name, help,
                           name);
}

/* After VALUE come pairs of a label and its text, up to the first NULL. */
G_GNUC_NULL_TERMINATED static void sample(GString *out, const char *name, double value, ...)
{
    va_list labels;
    va_start(labels, value);
    g_string_append_printf(out, "cgsweep_%s", name);
    int count = 0;
    for (const char *label; (label = va_arg(labels, const char *)); count++) {
        g_autofree char *text = cg_text_line(va_arg(labels, const char *));
        g_string_append_printf(out, "%s%s=\"", count ? "," : "{", label);
        for (const char *at = text; *at; at++)
            g_string_append_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        g_string_append_c(out, '"');
    }
    g_string_append_printf(out, "%s %.15g\n", count ? "}" : "", value);
    va_end(labels);
}

static void gauge(GString *out, const char *name, const char *help, double value)
{
    declare(out, name, help);
    sample(out, name, value, NULL);
}

static void jobs_by(GString *out, const char *name, const char *help, const char *label,
                    const GArray *counts)
{
    declare(out, name, help);
    CG_EACH (const cg_job_count_t, count, counts)
        sample(out, name, (double)count->jobs, label, count->name, NULL);
}

static void each_bug(GString *out, const char *name, const char *help, const GArray *changes)
{
    declare(out, name, help);
    CG_EACH (const cg_bug_row_t, bug, changes)
        sample(out, name, 1, "id", bug->id, "cause", bug->cause, NULL);
}

/* A revision would start a new series each night, so a row gets one only to stay unique. */
static gboolean needs_revision(const cg_report_t *report, cg_llvm_t llvm)
{
    CG_EACH (const cg_report_build_t, build, report->llvm) {
        if (g_str_equal(build->llvm.version, llvm.version) &&
            !g_str_equal(build->llvm.revision, llvm.revision))
            return *llvm.revision != '\0';
    }
    return FALSE;
}

static void each_target(GString *out, const cg_report_t *report, const char *name, const char *help,
                        cg_field_t value)
{
    declare(out, name, help);
    CG_EACH (const cg_grid_row_t, row, report->backends.rows)
        sample(out, name, cg_row_number(row, &value), "llvm", row->llvm.version, "target",
               row->target, "selector", row->selector,
               needs_revision(report, row->llvm) ? "revision" : NULL, row->llvm.revision, NULL);
}

static void write_gate(GString *out, const cg_comparison_t *comparison)
{
    gauge(out, "gate_passed", "1 if it is known that no job broke since the baseline.",
          cg_comparison_gate(comparison) == CG_GATE_PASSED);
    declare(out, "changed_jobs", "Jobs by how they changed since the baseline.");
    for (cg_job_change_kind_t kind = 0; kind < CG_JOB_CHANGE_KINDS; kind++)
        sample(out, "changed_jobs", (double)comparison->counts[kind], "change",
               cg_job_change_name(kind), NULL);
}

static void each_backend(GString *out, const cg_report_growth_t *growth, const char *name,
                         const char *help, cg_field_t value)
{
    declare(out, name, help);
    CG_EACH (const cg_growth_backend_t, row, growth->backends)
        sample(out, name, cg_row_number(row, &value), "backend", row->backend, NULL);
}

static void write_growth(GString *out, const cg_report_growth_t *growth)
{
    gauge(out, "grown_bugs", "Listed bugs that only grown modules show.", growth->bugs->len);
    declare(out, "grown_modules", "Modules that growing keeps.");
    sample(out, "grown_modules", growth->failing, "kind", "failing", NULL);
    sample(out, "grown_modules", growth->passing, "kind", "passing", NULL);
    const char *rate = "growth_new_ids_per_slot_hour";
    declare(out, rate, "The yield of the latest sweep that grew.");
    sample(out, rate, growth->first_half.per_slot_hour, "half", "first", NULL);
    sample(out, rate, growth->second_half.per_slot_hour, "half", "second", NULL);
    each_backend(out, growth, "backend_grown_bugs",
                 "A backend's bugs that only grown modules show.",
                 (cg_field_t)CG_FIELD(cg_growth_backend_t, bugs));
    each_backend(out, growth, "backend_growth_slot_seconds", "Slot time of all runs of growing.",
                 (cg_field_t)CG_FIELD(cg_growth_backend_t, all.slot_seconds));
    each_backend(out, growth, "backend_growth_new_ids", "New ids in all runs of growing.",
                 (cg_field_t)CG_FIELD(cg_growth_backend_t, all.new_ids));
}

void cg_write_prometheus(GString *out, const cg_report_t *report)
{
    const cg_report_totals_t *totals = &report->totals;
    const cg_report_corpus_t *corpus = &report->corpus;
    GArray *const *changes = report->changes.lists;
    gauge(out, "sweep_number", "The number of the sweep.", report->sweep.number);
    gauge(out, "sweep_complete", "1 if every job has run.", report->sweep.complete);
    gauge(out, "sweep_start_time_seconds", "When the sweep started.",
          (double)report->sweep.started);
    gauge(out, "sweep_duration_seconds", "How long its last run took.", report->sweep.seconds);
    declare(out, "llvm_info", "The builds swept.");
    CG_EACH (const cg_report_build_t, build, report->llvm)
        sample(out, "llvm_info", 1, "version", build->llvm.version, "build", build->build,
               "assertions", build->assertions ? "true" : "false",
               *build->llvm.revision ? "revision" : NULL, build->llvm.revision, NULL);
    gauge(out, "modules", "Distinct modules.", (double)totals->modules);
    gauge(out, "duplicate_modules", "Further names of those modules.", (double)corpus->duplicates);
    gauge(out, "invalid_modules", "Modules that LLVM rejects.", (double)corpus->invalid);
    gauge(out, "left_out_files", "Files that are no modules.", (double)corpus->left_out);
    gauge(out, "jobs", "Jobs that have a result.", (double)totals->jobs);
    gauge(out, "planned_jobs", "Jobs listed so far, run or not.", (double)totals->planned_jobs);
    jobs_by(out, "outcome_jobs", "Jobs by outcome.", "outcome", totals->outcomes);
    jobs_by(out, "verdict_jobs", "Failing jobs by verdict.", "verdict", totals->verdicts);
    gauge(out, "open_bugs", "Bugs that are neither fixed nor ignored.", (double)totals->open_bugs);
    declare(out, "changed_bugs", "Bugs by how they changed.");
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++)
        sample(out, "changed_bugs", changes[kind]->len, "change", cg_change_name(kind), NULL);
    gauge(out, "regressed_bugs", "Of the new bugs, those that had been fixed.",
          report->changes.regressed);
    each_bug(out, "new_bug_info", "Each new or regressed bug.", changes[CG_CHANGE_NEW]);
    each_bug(out, "fixed_bug_info", "Each fixed bug.", changes[CG_CHANGE_FIXED]);
    if (report->comparison)
        write_gate(out, report->comparison);
    if (report->growth.runs->len)
        write_growth(out, &report->growth);
    each_target(out, report, "target_jobs", "Jobs of a target.",
                (cg_field_t)CG_FIELD(cg_grid_row_t, jobs));
    each_target(out, report, "target_bugs", "Distinct bugs of a target.",
                (cg_field_t)CG_FIELD(cg_grid_row_t, bugs));
    each_target(out, report, "target_compiled_ratio",
                "The share of a target's jobs that compiled whole.",
                (cg_field_t)CG_FIELD(cg_grid_row_t, shares[CG_CLASS_COMPILED]));
}
