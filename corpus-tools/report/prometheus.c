/* prometheus.c - the report in Prometheus's text format. Every metric is a gauge. */
#include "corpus-tools/report/formats.h"
#include "proto/base/text.h"

/* An object from name to number, an array of rows, or one value; at PART.KEY of the report. */
static const struct metric {
    const char *name, *help;
    const char *part, *key;
    const char *labels[4]; /* the first for an object's names; or a row's members */
    const char *value;     /* a row's member that holds the number; without one, 1 */
} metrics[] = {
    {"sweep_number", "The number of the sweep.", "sweep", .key = "number"},
    {"sweep_complete", "1 if every job has run.", "sweep", .key = "complete"},
    {"sweep_start_time_seconds", "When the sweep started.", "sweep", .key = "started"},
    {"sweep_duration_seconds", "How long its last run took.", "sweep", .key = "seconds"},
    {"llvm_info", "The builds swept.", NULL, .key = "llvm", {"version", "build", "assertions"}},
    {"modules", "Distinct modules.", "totals", .key = "modules"},
    {"duplicate_modules", "Further names of those modules.", "corpus", .key = "duplicates"},
    {"invalid_modules", "Modules that LLVM rejects.", "corpus", .key = "invalid"},
    {"left_out_files", "Files that are no modules.", "corpus", .key = "left_out"},
    {"jobs", "Jobs that have a result.", "totals", .key = "jobs"},
    {"planned_jobs", "Jobs listed so far, run or not.", "totals", .key = "planned_jobs"},
    {"outcome_jobs", "Jobs by outcome.", "totals", .key = "outcomes", {"outcome"}},
    {"verdict_jobs", "Failing jobs by verdict.", "totals", .key = "verdicts", {"verdict"}},
    {"open_bugs", "Bugs that are neither fixed nor ignored.", "totals", .key = "open_bugs"},
    {"changed_bugs", "Bugs by how they changed.", "changes", .key = "counts", {"change"}},
    {"new_bug_info", "Each new or regressed bug.", "changes", .key = "new", {"id", "cause"}},
    {"fixed_bug_info", "Each fixed bug.", "changes", .key = "fixed", {"id", "cause"}},
    {"target_jobs",
     "Jobs of a target.",
     "backends",
     "rows",
     {"llvm", "target", "selector"},
     "jobs"},
    {"target_bugs",
     "Distinct bugs of a target.",
     "backends",
     "rows",
     {"llvm", "target", "selector"},
     "bugs"},
    {"target_compiled_ratio",
     "The share of a target's jobs that compiled whole.",
     "backends",
     "rows",
     {"llvm", "target", "selector"},
     "compiled_share"},
};

static void write_label(GString *out, const char *separator, const char *name, const char *value)
{
    g_autofree char *line = cg_text_line(value);
    g_string_append_printf(out, "%s%s=\"", separator, name);
    for (const char *at = line; *at; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    g_string_append_c(out, '"');
}

static void write_value(GString *out, const json_t *value)
{
    g_string_append_printf(out, " %.15g\n", json_is_true(value) ? 1 : json_number_value(value));
}

static gboolean has_two_revisions(const json_t *builds, const char *version)
{
    const char *first = NULL;
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        if (!g_str_equal(cg_json_string(build, "version"), version))
            continue;
        if (first && !g_str_equal(first, cg_json_string(build, "revision")))
            return TRUE;
        first = cg_json_string(build, "revision");
    }
    return FALSE;
}

static void write_row(GString *out, const struct metric *metric, const json_t *row,
                      const json_t *builds)
{
    g_string_append_printf(out, "cgsweep_%s", metric->name);
    for (const char *const *label = metric->labels; *label; label++) {
        const json_t *member = json_object_get(row, *label);
        const char *flag = json_is_true(member) ? "true" : "false";
        write_label(out, label == metric->labels ? "{" : ",", *label,
                    json_is_boolean(member) ? flag : cg_json_string(row, *label));
    }
    /* A revision would begin a new series each night, so a measure has it only to stay unique. */
    if (*cg_json_string(row, "revision") &&
        (!metric->value || has_two_revisions(builds, cg_json_string(row, "llvm"))))
        write_label(out, ",", "revision", cg_json_string(row, "revision"));
    g_string_append_c(out, '}');
    write_value(out, metric->value ? json_object_get(row, metric->value) : json_true());
}

static void write_metric(GString *out, const struct metric *metric, json_t *source,
                         const json_t *builds)
{
    g_string_append_printf(out, "# HELP cgsweep_%s %s\n# TYPE cgsweep_%s gauge\n", metric->name,
                           metric->help, metric->name);
    if (!metric->labels[0]) {
        g_string_append_printf(out, "cgsweep_%s", metric->name);
        write_value(out, source);
    }
    for (size_t i = 0; i < json_array_size(source); i++)
        write_row(out, metric, json_array_get(source, i), builds);
    const char *name;
    json_t *value;
    json_object_foreach (source, name, value) {
        g_string_append_printf(out, "cgsweep_%s", metric->name);
        write_label(out, "{", metric->labels[0], name);
        write_value(g_string_append_c(out, '}'), value);
    }
}

void cg_write_prometheus(GString *out, const json_t *report)
{
    for (const struct metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics);
         metric++) {
        const json_t *part = metric->part ? json_object_get(report, metric->part) : report;
        write_metric(out, metric, json_object_get(part, metric->key),
                     json_object_get(report, "llvm"));
    }
}
