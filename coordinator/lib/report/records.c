/* records.c - how each struct of the model is written as JSON, and freed. */
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/regressions.h"
#include "coordinator/lib/report/model.h"

// clang-format off
/* Defines the record NAME for TYPE. Some types have two, which write different members. */
#define RECORD(name, type, ...) \
    static const cg_record_t name = {#name, sizeof(type), .fields = (const cg_field_t[]){__VA_ARGS__, {0}}}
#define LIST(type, member, items) CG_LIST(type, member, &(items), FALSE)
#define NESTED(type, member, inner) CG_NESTED(type, member, &(inner), FALSE)
#define NAMED(name, type, member) CG_NAMED(name, type, member, FALSE)
#define NULLABLE(type, member) CG_NULLABLE(#member, type, member)
#define REVISION(type) CG_NULLABLE("revision", type, llvm.revision)
#define TARGET(type) NAMED("llvm", type, llvm.version), CG_FIELDS(type, target, selector)
#define JOB_CLASS(name, kind) \
    NAMED(name, cg_grid_row_t, counts[kind]), NAMED(name "_share", cg_grid_row_t, shares[kind])
/* A list that FUNCTION writes, or that is written as an array for NULL. */
#define LIST_BY(function, name, type, member, items) \
    {name, offsetof(type, member), CG_FIELD_LIST, .record = &(items), .write = (function)}
/* The members that FUNCTION derives from the whole struct. */
#define DERIVED(function) {"", .write = (function)}
// clang-format on

/* Writes the levels as an object, from each level's name to its jobs. */
static json_t *write_levels(const cg_field_t *field, const void *levels)
{
    json_t *object = json_object();
    CG_EACH (const cg_level_t, level, *(GArray *const *)levels)
        json_object_set_new(object, level->name, cg_record_to_json(field->record, level));
    return object;
}

static json_t *write_counts(G_GNUC_UNUSED const cg_field_t *field, const void *counts)
{
    json_t *object = json_object();
    CG_EACH (const cg_job_count_t, count, *(GArray *const *)counts)
        json_object_set_new(object, count->name, json_integer((json_int_t)count->jobs));
    return object;
}

static json_t *write_catalog_bug(G_GNUC_UNUSED const cg_field_t *field, const void *bug)
{
    return cg_bug_to_json(((const cg_report_bug_t *)bug)->bug);
}

CG_DEFINE_RECORD(cg_report_sweep, "a sweep",
                 CG_FIELDS(cg_report_sweep_t, number, state, complete, started, seconds),
                 NAMED("llvm", cg_report_sweep_t, llvm.versions),
                 CG_NULLABLE("revisions", cg_report_sweep_t, llvm.revisions),
                 CG_FIELD(cg_report_sweep_t, corpus));
RECORD(notice, cg_notice_t, CG_FIELDS(cg_notice_t, kind, text));
RECORD(build, cg_report_build_t, NAMED("version", cg_report_build_t, llvm.version),
       CG_FIELDS(cg_report_build_t, build, tools, assertions, symbols),
       REVISION(cg_report_build_t));

RECORD(job_count, cg_job_count_t, CG_FIELDS(cg_job_count_t, name, jobs));
RECORD(totals, cg_report_totals_t,
       CG_FIELDS(cg_report_totals_t, modules, jobs, planned_jobs, open_bugs, open_bugs_unseen),
       LIST_BY(write_counts, "outcomes", cg_report_totals_t, outcomes, job_count),
       LIST_BY(write_counts, "verdicts", cg_report_totals_t, verdicts, job_count),
       LIST_BY(write_counts, "skipped", cg_report_totals_t, skipped, job_count),
       CG_FIELDS(cg_report_totals_t, rechecked, disagreements));

RECORD(trend, cg_trend_t, NAMED("sweep", cg_trend_t, sweep.number),
       NAMED("started", cg_trend_t, sweep.started), NAMED("seconds", cg_trend_t, sweep.seconds),
       CG_FIELDS(cg_trend_t, modules, jobs), NAMED("llvm", cg_trend_t, sweep.llvm.versions),
       CG_NULLABLE("revisions", cg_trend_t, sweep.llvm.revisions),
       NAMED("state", cg_trend_t, sweep.state),
       CG_FIELDS(cg_trend_t, failed_share, bugs, new, regressed, fixed));

static json_t *write_comparison(G_GNUC_UNUSED const cg_field_t *field, const void *value)
{
    const cg_report_changes_t *changes = value;
    json_t *counts = json_object();
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++)
        json_object_set_new(counts, cg_change_name(kind), json_integer(changes->lists[kind]->len));
    return json_pack("{so so so}", "since",
                     changes->since ? cg_record_to_json(&trend, changes->since) : json_null(),
                     "same_llvm", changes->since ? json_boolean(changes->same_llvm) : json_null(),
                     "counts", counts);
}

RECORD(change, cg_bug_row_t, CG_FIELDS(cg_bug_row_t, id, title, status, cause),
       NULLABLE(cg_bug_row_t, was), NULLABLE(cg_bug_row_t, remark), NULLABLE(cg_bug_row_t, before),
       NULLABLE(cg_bug_row_t, after), NULLABLE(cg_bug_row_t, passes_on));
RECORD(changes, cg_report_changes_t, DERIVED(write_comparison),
       CG_FIELD(cg_report_changes_t, regressed),
       LIST_BY(NULL, "new", cg_report_changes_t, lists[CG_CHANGE_NEW], change),
       LIST_BY(NULL, "fixed", cg_report_changes_t, lists[CG_CHANGE_FIXED], change),
       LIST_BY(NULL, "changed", cg_report_changes_t, lists[CG_CHANGE_CHANGED], change),
       LIST_BY(NULL, "same", cg_report_changes_t, lists[CG_CHANGE_SAME], change),
       LIST_BY(NULL, "unknown", cg_report_changes_t, lists[CG_CHANGE_UNKNOWN], change));

RECORD(bug_level, cg_level_t, CG_FIELDS(cg_level_t, hit, passed, failed_otherwise));
RECORD(bug_target, cg_grid_row_t, TARGET(cg_grid_row_t),
       LIST_BY(write_levels, "levels", cg_grid_row_t, levels, bug_level), REVISION(cg_grid_row_t),
       NAMED("hit", cg_grid_row_t, counts[CG_CLASS_BUG]));
RECORD(bug_grid, cg_report_grid_t, CG_FIELD(cg_report_grid_t, levels),
       LIST(cg_report_grid_t, rows, bug_target),
       CG_FIELDS(cg_report_grid_t, other_targets, passing_targets));
RECORD(bug, cg_report_bug_t, DERIVED(write_catalog_bug),
       CG_FIELDS(cg_report_bug_t, open, later, function, frames, fails_on, passes_on),
       NULLABLE(cg_report_bug_t, cause), NULLABLE(cg_report_bug_t, fails_as),
       CG_LIST(cg_report_bug_t, history, NULL, FALSE), NESTED(cg_report_bug_t, grid, bug_grid),
       CG_FIELDS(cg_report_bug_t, show, file, command), NULLABLE(cg_report_bug_t, reproducer),
       CG_FIELD(cg_report_bug_t, reproducer_bytes), NULLABLE(cg_report_bug_t, withheld),
       NAMED("fresh_regression", cg_report_bug_t, is_fresh_regression),
       NULLABLE(cg_report_bug_t, draft));

RECORD(gap, cg_bug_row_t, CG_FIELDS(cg_bug_row_t, id, title, backends, modules, jobs));
RECORD(isel_gap, cg_bug_row_t, CG_FIELDS(cg_bug_row_t, id, title, backends, modules, jobs),
       NULLABLE(cg_bug_row_t, step), NULLABLE(cg_bug_row_t, opcode), NULLABLE(cg_bug_row_t, types));
RECORD(gaps, cg_gaps_t, LIST(cg_gaps_t, global_isel, isel_gap), LIST(cg_gaps_t, unsupported, gap));

RECORD(known_bug, cg_filed_row_t, CG_FIELDS(cg_filed_row_t, id, title, url, state, certainty));
RECORD(outdated, cg_filed_row_t, CG_FIELDS(cg_filed_row_t, url, title, llvm));
RECORD(upstream, cg_report_upstream_t, CG_FIELDS(cg_report_upstream_t, reports, unreported),
       LIST(cg_report_upstream_t, known, known_bug),
       LIST(cg_report_upstream_t, open_but_passing, outdated),
       LIST(cg_report_upstream_t, closed_but_failing, outdated));

RECORD(backend_level, cg_level_t, CG_FIELD(cg_level_t, tried), NAMED("bug", cg_level_t, hit),
       NAMED("bug_share", cg_level_t, hit_share), CG_FIELD(cg_level_t, ids));
RECORD(backend, cg_grid_row_t, TARGET(cg_grid_row_t),
       LIST_BY(write_levels, "levels", cg_grid_row_t, levels, backend_level),
       REVISION(cg_grid_row_t), CG_FIELD(cg_grid_row_t, jobs),
       JOB_CLASS("compiled", CG_CLASS_COMPILED), JOB_CLASS("in_part", CG_CLASS_PARTLY_COMPILED),
       JOB_CLASS("bug", CG_CLASS_BUG), JOB_CLASS("noise", CG_CLASS_NOISE),
       JOB_CLASS("not_tried", CG_CLASS_NOT_TRIED), CG_FIELDS(cg_grid_row_t, bugs, ids));
RECORD(backends, cg_report_grid_t, CG_FIELD(cg_report_grid_t, levels),
       LIST(cg_report_grid_t, rows, backend));

RECORD(dead, cg_dead_row_t, TARGET(cg_dead_row_t), CG_FIELDS(cg_dead_row_t, cause, levels),
       REVISION(cg_dead_row_t));
RECORD(matrix, cg_report_matrix_t,
       CG_FIELDS(cg_report_matrix_t, targets, levels, selectors, pipelines, options),
       CG_FIELDS(cg_report_matrix_t, timeout_seconds, memory_bytes),
       LIST(cg_report_matrix_t, dead, dead));

RECORD(example, cg_example_t, CG_FIELD(cg_example_t, name), NULLABLE(cg_example_t, detail));
RECORD(unusable_file, cg_example_t, CG_FIELDS(cg_example_t, name, kind, detail));
RECORD(problem, cg_problem_t, CG_FIELDS(cg_problem_t, kind, cause, files),
       LIST(cg_problem_t, examples, example));
RECORD(origin, cg_report_origin_t,
       CG_FIELDS(cg_report_origin_t, origin, modules, bytes, jobs, bugs, bugs_only_here));
RECORD(size_class, cg_size_class_t, CG_FIELDS(cg_size_class_t, up_to, modules, share));
RECORD(slow_job, cg_slow_job_t, CG_FIELDS(cg_slow_job_t, module, bytes, seconds),
       NAMED("llvm", cg_slow_job_t, llvm.version), CG_FIELDS(cg_slow_job_t, target, level),
       REVISION(cg_slow_job_t));
RECORD(corpus, cg_report_corpus_t,
       CG_FIELDS(cg_report_corpus_t, modules, bytes, invalid, foreign, duplicates, left_out),
       LIST(cg_report_corpus_t, problems, problem),
       LIST(cg_report_corpus_t, unusable, unusable_file), LIST(cg_report_corpus_t, origins, origin),
       LIST(cg_report_corpus_t, sizes, size_class), LIST(cg_report_corpus_t, slowest, slow_job));

RECORD(curve_point, cg_curve_point_t, CG_FIELDS(cg_curve_point_t, modules, jobs, bugs));
RECORD(discovery, cg_discovery_t,
       CG_FIELDS(cg_discovery_t, bugs, in_one_module, at_half, more_if_doubled),
       LIST(cg_discovery_t, curve, curve_point));

RECORD(rate, cg_growth_rate_t, CG_FIELDS(cg_growth_rate_t, slot_seconds, new_ids, per_slot_hour));
RECORD(growth_run, cg_growth_run_t, NAMED("run", cg_growth_run_t, number),
       NAMED("", cg_growth_run_t, stored), CG_INLINE(cg_growth_run_t, rate, &rate));
RECORD(growth_backend, cg_growth_backend_t, CG_FIELDS(cg_growth_backend_t, backend, bugs),
       CG_INLINE(cg_growth_backend_t, all, &rate), NESTED(cg_growth_backend_t, latest, rate));
RECORD(growth_bug, cg_growth_bug_t, CG_FIELDS(cg_growth_bug_t, id, title, status),
       NULLABLE(cg_growth_bug_t, grew_from));
CG_DEFINE_RECORD(cg_report_growth, "growth", CG_FIELDS(cg_report_growth_t, failing, passing),
                 CG_INLINE(cg_report_growth_t, all, &rate),
                 CG_FIELD(cg_report_growth_t, latest_sweep),
                 NESTED(cg_report_growth_t, first_half, rate),
                 NESTED(cg_report_growth_t, second_half, rate),
                 LIST(cg_report_growth_t, runs, growth_run),
                 LIST(cg_report_growth_t, backends, growth_backend),
                 LIST(cg_report_growth_t, bugs, growth_bug));

static json_t *write_gate(G_GNUC_UNUSED const cg_field_t *field, const void *report)
{
    const cg_comparison_t *comparison = ((const cg_report_t *)report)->comparison;
    return json_pack("{so}", "gate", comparison ? cg_comparison_to_json(comparison) : json_null());
}

static json_t *write_coverage(G_GNUC_UNUSED const cg_field_t *field, const void *report)
{
    const GPtrArray *all = ((const cg_report_t *)report)->coverage;
    return json_pack("{so}", "coverage", all ? cg_coverage_to_json(all) : json_null());
}

CG_DEFINE_RECORD(cg_report, "a report", CG_FIELDS(cg_report_t, version, generator, rules),
                 NESTED(cg_report_t, sweep, cg_report_sweep_record),
                 LIST(cg_report_t, notices, notice), LIST(cg_report_t, llvm, build),
                 NESTED(cg_report_t, totals, totals), NESTED(cg_report_t, changes, changes),
                 DERIVED(write_gate), LIST(cg_report_t, trends, trend),
                 LIST(cg_report_t, bugs, bug), NESTED(cg_report_t, gaps, gaps),
                 NESTED(cg_report_t, backends, backends), NESTED(cg_report_t, matrix, matrix),
                 NESTED(cg_report_t, corpus, corpus), NESTED(cg_report_t, discovery, discovery),
                 NESTED(cg_report_t, upstream, upstream),
                 NESTED(cg_report_t, growth, cg_report_growth_record), DERIVED(write_coverage));
