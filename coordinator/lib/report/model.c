/* model.c - builds a report, but for the parts in model_health.c and growth.c. */
#include <string.h>

#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/page.h"
#include "proto/base/error.h"

/* --- The ranked bugs with their evidence, the gaps, and what a tracker knows of them --- */

enum {
    REPRODUCER_BYTES_MAX = 16 << 10,
    ALL_REPRODUCERS_BYTES_MAX = 8 << 20,
    SWEEPS_IN_HISTORY = 8
};

static void add_square(cg_report_grid_t *grid, const cg_square_t *square, const cg_square_t *last)
{
    if (!last || !cg_llvm_equal(last->llvm, square->llvm) || last->target != square->target ||
        last->isel != square->isel)
        CG_ADD_ROW(grid->rows, cg_grid_row_t, square->llvm, cg_target_label(square->target),
                   cg_isel_name(square->isel), .levels = CG_ROWS(cg_level_t));
    cg_grid_row_t *row = &g_array_index(grid->rows, cg_grid_row_t, grid->rows->len - 1);
    CG_ADD_ROW(row->levels, cg_level_t, square->level,
               (guint64)square->hit + square->passed + square->failed_otherwise, square->hit,
               square->passed, .failed_otherwise = square->failed_otherwise);
    row->counts[CG_CLASS_BUG] += square->hit;
    cg_add_to_set(grid->levels, square->level);
}

static guint64 hits_of_target(const GArray *rows, const cg_grid_row_t *like)
{
    guint64 hits = 0;
    CG_EACH (const cg_grid_row_t, row, rows)
        hits += row->target == like->target ? row->counts[CG_CLASS_BUG] : 0;
    return hits;
}

static int compare_targets(gconstpointer a, gconstpointer b)
{
    const cg_grid_row_t *left = a;
    const cg_grid_row_t *right = b;
    if (left->jobs != right->jobs)
        return left->jobs > right->jobs ? -1 : 1;
    int order = strcmp(left->target, right->target);
    return order ? order : strcmp(left->selector, right->selector);
}

/* The target with the most hits comes first. The sort is stable, so its LLVMs stay in order. */
static void sort_by_target(GArray *rows)
{
    CG_EACH (cg_grid_row_t, row, rows)
        row->jobs = hits_of_target(rows, row);
    g_array_sort(rows, compare_targets);
}

/* Leaves out the targets and pipelines that never hit the bug: they would be most of the grid. */
static cg_report_grid_t grid_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_autoptr(GArray) squares = cg_bug_grid(catalog, bug);
    g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
    CG_EACH (const cg_square_t, square, squares) {
        if (square->hit) {
            g_hash_table_add(hit, (gpointer)square->target);
            g_hash_table_add(hit, (gpointer)square->level);
        }
    }
    cg_report_grid_t grid = {g_ptr_array_new(), CG_ROWS(cg_grid_row_t),
                             .passing_targets = g_ptr_array_new()};
    const cg_square_t *last = NULL;
    CG_EACH (const cg_square_t, square, squares) {
        if (!g_hash_table_contains(hit, square->target)) {
            cg_add_to_set(grid.passing_targets,
                          square->passed ? cg_target_label(square->target) : "");
        } else if (square->hit + square->passed + square->failed_otherwise &&
                   (!square->is_pipeline || g_hash_table_contains(hit, square->level))) {
            add_square(&grid, square, last);
            last = square;
        }
    }
    sort_by_target(grid.rows);
    grid.other_targets = grid.passing_targets->len;
    return grid;
}

static GArray *history_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GArray *jobs = CG_ROWS(guint32);
    size_t count = catalog->history->len;
    for (size_t i = count - MIN(count, SWEEPS_IN_HISTORY); i < count; i++)
        CG_ADD_ROW(jobs, guint32, (guint32)cg_bug_jobs_in(bug, catalog->history->pdata[i]));
    return jobs;
}

static GPtrArray *llvms_where(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              cg_presence_state_t state)
{
    GPtrArray *labels = g_ptr_array_new();
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        const char *label = cg_toolchain_label(toolchain);
        if (cg_presence_on(catalog, bug, toolchain) == state &&
            !g_ptr_array_find(labels, label, NULL))
            g_ptr_array_add(labels, (gpointer)label);
    }
    return labels;
}

/* NULL unless MODULE is short text that needs no escaping, so that a pasted copy still crashes. */
static char *showable_text(GBytes *module)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(module, &size);
    if (!size || size > REPRODUCER_BYTES_MAX || !g_utf8_validate(bytes, (gssize)size, NULL))
        return NULL;
    g_autofree char *text = g_strndup(bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    g_autofree char *plain = g_strjoinv("\n", lines);
    g_autofree char *shown = cg_text_block(plain);
    return g_str_equal(plain, shown) ? g_steal_pointer(&shown) : NULL;
}

/* *ROOM is how many more bytes of reproducers the report may hold. */
static void add_reproducer(cg_report_bug_t *entry, const cg_catalog_t *catalog,
                           const cg_finding_t *finding, size_t *room)
{
    g_autofree char *command = cg_reproducer_command(
        cg_catalog_toolchain(catalog, finding->config.build), entry->bug->id, finding);
    entry->command = cg_phrase_take(g_utf8_make_valid(command, -1));
    entry->file = cg_reproducer_name(entry->bug->id, finding);
    entry->reproducer_bytes = g_bytes_get_size(finding->reproducer);
    entry->reproducer = showable_text(finding->reproducer);
    if (entry->reproducer && strlen(entry->reproducer) > *room)
        g_clear_pointer(&entry->reproducer, g_free);
    *room -= entry->reproducer ? strlen(entry->reproducer) : 0;
}

static gboolean is_open(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && bug->status != CG_STATUS_FIXED &&
           bug->status != CG_STATUS_CHANGED;
}

/* The catalog's order, but with the open bugs that this sweep showed first. */
static GPtrArray *ranked_bugs(const cg_catalog_t *catalog)
{
    GPtrArray *ranked = g_ptr_array_sized_new(catalog->bugs->len);
    int shown = 0;
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs)
        g_ptr_array_insert(ranked, is_open(bug) && bug->sweep_jobs ? shown++ : -1, bug);
    return ranked;
}

/* A report on an older sweep than LATEST must not count the bugs found after it. */
static cg_report_bug_t *add_bug(cg_report_t *report, const cg_catalog_t *catalog,
                                const cg_bug_t *bug, guint32 latest, const char *flags)
{
    gboolean later = catalog->sweep->number != latest && !bug->first_sweep;
    GPtrArray *frames = g_ptr_array_new();
    for (char **frame = bug->best->signature->frames; *frame; frame++)
        g_ptr_array_add(frames, *frame);
    const char *show = cg_phrase("cgcorpus%s show %s", flags, bug->id);
    return CG_ADD_ROW(report->bugs, cg_report_bug_t, bug, .open = is_open(bug) && !later,
                      .later = later, .function = bug->best->signature->function, .frames = frames,
                      .fails_on = llvms_where(catalog, bug, CG_PRESENCE_FAILS),
                      .passes_on = llvms_where(catalog, bug, CG_PRESENCE_PASSES),
                      .history = history_of(catalog, bug), .grid = grid_of(catalog, bug),
                      .show = cg_phrase_take(g_utf8_make_valid(show, -1)));
}

/* Interned, or NULL if the group is empty or did not match. */
static const char *group_of(const GMatchInfo *match, const char *name)
{
    g_autofree char *text =
        g_match_info_matches(match) ? g_match_info_fetch_named(match, name) : NULL;
    return text && *text ? g_intern_string(text) : NULL;
}

static void add_gaps(cg_report_t *report, const cg_catalog_t *catalog)
{
    /* Matches a signature such as "unable to legalize G_FCMP s1, s64". */
    g_autoptr(GRegex) fallback = g_regex_new(
        "^(?:[Uu]nable to |cannot )(?<step>legalize|map|translate|lower|select)(?: instruction:)? "
        "(?<opcode>G_\\w+|.+) ?(?<types>.*)",
        0, 0, NULL);
    cg_gaps_t *gaps = &report->gaps;
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (bug->verdict != CG_VERDICT_GAP || bug->ignored || !bug->sweep_modules)
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        gboolean is_fallback = g_regex_match(fallback, bug->best->signature->normalised, 0, &match);
        CG_ADD_ROW(is_fallback ? gaps->global_isel : gaps->unsupported, cg_bug_row_t,
                   CG_BUG_ROW(bug), .backends = g_ptr_array_ref(bug->backends),
                   .step = group_of(match, "step"), .opcode = group_of(match, "opcode"),
                   .types = group_of(match, "types"));
    }
    CG_SORT_ROWS(gaps->global_isel, cg_bug_row_t, modules);
    CG_SORT_ROWS(gaps->unsupported, cg_bug_row_t, modules);
}

static void add_upstream(cg_report_t *report, const cg_catalog_t *catalog)
{
    cg_report_upstream_t *upstream = &report->upstream;
    upstream->reports = catalog->filed->len;
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        const cg_bug_t *bug = entry->bug;
        if (!upstream->reports || !entry->open)
            continue;
        entry->upstream = bug->is_reported ? "known" : "unreported";
        upstream->unreported += !bug->is_reported;
        const cg_match_t *link = cg_bug_link(bug);
        if (bug->is_reported)
            CG_ADD_ROW(upstream->known, cg_filed_row_t, link ? link->report->address : bug->url,
                       bug->title, cg_filed_state_names[link ? link->report->state : 0],
                       .id = bug->id,
                       .certainty = cg_certainty_name(link ? link->certainty : CG_CERTAIN));
    }
    CG_EACH_POINTER (const cg_filed_t, filed, catalog->filed) {
        GArray *rows = filed->state == CG_FILED_OPEN ? upstream->open_but_passing
                                                     : upstream->closed_but_failing;
        if (cg_filed_is_outdated(filed))
            CG_ADD_ROW(rows, cg_filed_row_t, filed->address, filed->title, .llvm = filed->llvm);
    }
}

static gboolean add_bugs(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                         GError **error)
{
    guint32 latest = 0;
    if (!cg_store_latest_sweep(store, &latest, error))
        return FALSE;
    size_t room = ALL_REPRODUCERS_BYTES_MAX;
    g_autoptr(GPtrArray) ranked = ranked_bugs(catalog);
    CG_EACH_POINTER (const cg_bug_t, bug, ranked) {
        g_autoptr(cg_finding_t) finding = cg_bug_reproducer(bug, store, error);
        if (!finding)
            return FALSE;
        cg_report_bug_t *entry = add_bug(report, catalog, bug, latest, cg_store_flags(store));
        add_reproducer(entry, catalog, finding, &room);
    }
    add_gaps(report, catalog);
    add_upstream(report, catalog);
    return TRUE;
}

/* --- The sweep, its trends and changes, totals and notices --- */

gboolean cg_report_baseline(const cg_catalog_t *catalog, const char *since, guint32 *sweep,
                            GError **error)
{
    const cg_history_t *record = cg_catalog_previous(catalog);
    if (since && !cg_find_sweep_before(catalog->history, since, &record, error))
        return FALSE;
    if (record == cg_catalog_record(catalog) && !cg_names_sweep(since))
        record = cg_catalog_previous(catalog);
    *sweep = record ? record->sweep : 0;
    return record != cg_catalog_record(catalog) ||
           cg_fail(error, CG_ERROR_USAGE, "--since: this report is of sweep %u itself", *sweep);
}

/* Leaves the sweep's corpus unset, since a trend has none. */
static cg_report_sweep_t sweep_of(const cg_catalog_t *catalog, const cg_history_t *record)
{
    cg_llvms_t llvms = {g_ptr_array_ref(record->versions), cg_history_revisions(catalog, record)};
    const char *state = record->complete ? "complete" : "partial";
    return (cg_report_sweep_t){record->sweep,   state,           record->complete,
                               record->started, record->seconds, .llvm = llvms};
}

static void add_trend(cg_report_t *report, const cg_catalog_t *catalog, const cg_history_t *record)
{
    guint64 failed = 0;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++) {
        if (cg_outcome_is_failure(outcome))
            failed += (guint64)json_integer_value(
                json_object_get(record->outcomes, cg_outcome_name(outcome)));
    }
    CG_ADD_ROW(report->trends, cg_trend_t, sweep_of(catalog, record), .modules = record->modules,
               .jobs = record->jobs,
               .bugs = (guint64)json_integer_value(
                   json_object_get(record->verdicts, cg_verdict_name(CG_VERDICT_BUG))),
               .new = record->new->len, .regressed = record->regressed->len,
               .fixed = record->fixed->len, .failed_share = cg_share(failed, record->jobs));
}

static void say_what_became(cg_bug_row_t *row, const cg_change_t *change)
{
    const cg_bug_t *bug = change->bug;
    const cg_bug_t *before = change->was ? change->was : bug;
    const cg_bug_t *after =
        !change->was && change->other_titles[1] && bug->became ? bug->became : bug;
    if (before != after) {
        row->before = cg_title_beside(before, after);
        row->after = cg_title_beside(after, before);
    } else {
        row->before = change->other_titles[0] ? change->other_titles[0] : bug->title;
        row->after = change->other_titles[1] ? change->other_titles[1] : bug->title;
    }
}

static void add_change(cg_report_t *report, const cg_change_t *change)
{
    if (!cg_change_is_listed(change))
        return;
    cg_bug_row_t *row =
        CG_ADD_ROW(report->changes.lists[change->kind], cg_bug_row_t, CG_BUG_ROW(change->bug),
                   .cause = change->cause, .was = change->was ? change->was->id : NULL,
                   .remark = change->remark);
    if (change->kind == CG_CHANGE_CHANGED)
        say_what_became(row, change);
    if (change->kind == CG_CHANGE_FIXED && *change->bug->fixed.version)
        row->passes_on = cg_llvm_label(change->bug->fixed);
    report->changes.regressed +=
        change->kind == CG_CHANGE_NEW && change->bug->status == CG_STATUS_REGRESSED;
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        if (entry->bug == change->bug || entry->bug == change->was)
            entry->cause = change->cause;
        if (entry->bug != change->bug)
            continue;
        entry->fails_as = change->other_titles[1];
        entry->is_fresh_regression =
            change->kind == CG_CHANGE_NEW && entry->open &&
            (g_str_equal(change->cause, "llvm") ||
             (g_str_equal(change->cause, "unknown") && *cg_bug_commit(change->bug, CG_FIRST_BAD)));
    }
}

/* With nothing to compare with, a bug is new unless the sweep's own newest LLVM has lost it. */
static void add_first_changes(cg_report_t *report, const cg_catalog_t *catalog)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (!bug->sweep_jobs || bug->status == CG_STATUS_CHANGED)
            continue;
        gboolean is_fixed = bug->status == CG_STATUS_FIXED;
        add_change(report, &(cg_change_t){is_fixed ? CG_CHANGE_FIXED : CG_CHANGE_NEW, bug,
                                          .cause = is_fixed ? "llvm" : "unknown"});
    }
}

static void build_changes(cg_report_t *report, const cg_catalog_t *catalog,
                          const cg_history_t *baseline)
{
    cg_side_t from = cg_side_of_record(baseline);
    cg_side_t to = cg_side_of_record(cg_catalog_record(catalog));
    report->changes.same_llvm = g_str_equal(cg_phrase_list(baseline->builds, G_MAXUINT),
                                            cg_phrase_list(to.record->builds, G_MAXUINT));
    g_autoptr(GArray) all = cg_changes(catalog, &from, &to);
    CG_EACH (const cg_change_t, change, all)
        add_change(report, change);
}

static void build_history(cg_report_t *report, const cg_catalog_t *catalog, guint32 baseline)
{
    const cg_history_t *record = cg_catalog_record(catalog);
    cg_record_clear(&cg_report_sweep_record, &report->sweep);
    report->sweep = sweep_of(catalog, record);
    report->sweep.corpus = g_ptr_array_ref(record->corpus);
    CG_EACH_POINTER (const char, build, record->builds) {
        const cg_toolchain_t *llvm = cg_catalog_toolchain(catalog, build);
        if (llvm)
            CG_ADD_ROW(report->llvm, cg_report_build_t, {llvm->version, llvm->revision},
                       llvm->build, llvm->tools, llvm->assertions, llvm->symbols);
    }
    CG_EACH_POINTER (const cg_history_t, earlier, catalog->history)
        add_trend(report, catalog, earlier);
    CG_EACH (const cg_trend_t, trend, report->trends) {
        if (trend->sweep.number == baseline)
            report->changes.since = trend;
    }
    if (baseline)
        build_changes(report, catalog, cg_catalog_record_of(catalog, baseline));
    else
        add_first_changes(report, catalog);
}

static void build_totals(cg_report_t *report, const cg_catalog_t *catalog)
{
    cg_report_totals_t *totals = &report->totals;
    totals->modules = catalog->sweep->modules;
    totals->jobs = catalog->totals.jobs;
    totals->planned_jobs = catalog->sweep->jobs;
    totals->rechecked = catalog->totals.rechecked;
    totals->disagreements = catalog->totals.disagreements;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++)
        CG_ADD_ROW(totals->outcomes, cg_job_count_t, cg_outcome_name(outcome),
                   catalog->totals.outcomes[outcome]);
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        CG_ADD_ROW(totals->verdicts, cg_job_count_t, cg_verdict_name(verdict),
                   catalog->totals.verdicts[verdict]);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (catalog->totals.skipped[reason])
            CG_ADD_ROW(totals->skipped, cg_job_count_t, reason ? cg_reason_name(reason) : "other",
                       catalog->totals.skipped[reason]);
    }
    CG_EACH (const cg_report_bug_t, entry, report->bugs) {
        totals->open_bugs += entry->open;
        totals->open_bugs_unseen += entry->open && !entry->bug->sweep_jobs;
    }
}

#define notify(report, kind, ...)                                                                  \
    CG_ADD_ROW((report)->notices, cg_notice_t, kind, cg_phrase(__VA_ARGS__))

static void notify_of_progress(cg_report_t *report, const cg_sweep_t *sweep)
{
    gboolean running = FALSE;
    CG_EACH_POINTER (const cg_run_progress_t, run, sweep->runs)
        running |= run->state == CG_RUN_RUNNING;
    if (running)
        report->sweep.state = "running";
    if (*sweep->description->failure) {
        report->sweep.state = CG_SWEEP_FAILED;
        notify(report, CG_SWEEP_FAILED, "This run failed before its first job: %s.",
               sweep->description->failure);
        return;
    }
    if (sweep->complete)
        return;
    guint parts = sweep->description->parts;
    guint begun = sweep->runs->len;
    notify(
        report, report->sweep.state,
        "This sweep is %s: %s of the %s jobs listed so far have run%s. Every figure is of those, "
        "and a bug that is missing may yet show.%s",
        running ? "still running" : "partial", cg_phrase_number(report->totals.jobs),
        cg_phrase_number(sweep->jobs),
        begun < parts ? cg_phrase(", and only %u of its %u parts began", begun, parts) : "",
        running || begun < parts ? "" : " The same cgsweep command resumes it.");
}

static void notify_of_not_run(cg_report_t *report, const cg_catalog_t *catalog)
{
    g_autofree char *text = cg_not_run_text(catalog, FALSE);
    if (!text)
        return;
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n ", -1);
    g_autofree char *joined = g_strjoinv("", lines);
    notify(report, "not-run", "%s", g_strdelimit(joined, "\n", ' '));
}

static void notify_of_disagreements(cg_report_t *report)
{
    if (report->totals.disagreements)
        notify(report, "disagreements",
               "Stock llc and opt failed %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
               " jobs that the fast path had passed and that were rechecked. Their results are "
               "shown, but other failures may be hidden; cgsweep --engine tools finds them all.",
               report->totals.disagreements, report->totals.rechecked);
}

static void notify_of_assertions(cg_report_t *report)
{
    g_autoptr(GPtrArray) without = g_ptr_array_new();
    CG_EACH (const cg_report_build_t, build, report->llvm) {
        if (!build->assertions)
            cg_add_to_set(without, cg_llvm_label(build->llvm));
    }
    if (without->len)
        notify(report, "no-assertions",
               "LLVM %s %s built without assertions, so many bugs pass unseen. To find them, sweep "
               "a build made with LLVM_ENABLE_ASSERTIONS=ON.",
               cg_phrase_list(without, G_MAXUINT), without->len > 1 ? "were" : "was");
}

static void begin(cg_report_t *report)
{
    cg_record_init(&cg_report_record, report);
    report->version = CG_REPORT_VERSION;
    report->generator = "cgcorpus " CG_VERSION;
    report->rules = CG_SIGNATURE_VERSION;
}

void cg_report_add_error(cg_report_t *report, const char *message)
{
    notify(report, CG_SWEEP_FAILED, "This run failed: %s.", cg_without_folders(message));
}

void cg_report_build_empty(cg_report_t *report, const char *failure)
{
    begin(report);
    report->sweep.started = g_get_real_time() / G_USEC_PER_SEC;
    report->sweep.state = failure ? CG_SWEEP_FAILED : CG_SWEEP_STARTING;
    if (failure)
        cg_report_add_error(report, failure);
    else
        notify(report, CG_SWEEP_STARTING,
               "This run is starting, was killed before it stored a result, or was a dry run.");
}

gboolean cg_report_build_whole(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                               guint32 baseline, GError **error)
{
    begin(report);
    g_autoptr(GArray) kept = cg_kept_modules(store, catalog, error);
    if (!kept || !cg_growth_build(&report->growth, store, catalog, kept, error) ||
        !add_bugs(report, catalog, store, error) ||
        !cg_comparison_of_sweep(catalog, store, &report->comparison, error))
        return FALSE;
    if (!(report->coverage = cg_coverage_until(store, catalog, error)))
        return FALSE;
    if (cg_coverage_sweep(report->coverage) != catalog->sweep->number)
        g_clear_pointer(&report->coverage, g_ptr_array_unref);
    build_history(report, catalog, baseline);
    build_totals(report, catalog);
    notify_of_progress(report, catalog->sweep);
    notify_of_not_run(report, catalog);
    notify_of_disagreements(report);
    notify_of_assertions(report);
    return cg_report_add_health(report, catalog, store, error);
}

gboolean cg_report_build(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                         guint32 baseline, GError **error)
{
    return cg_report_build_whole(report, catalog, store, baseline, error) &&
           cg_report_redact(report, catalog, store, error);
}

void cg_report_clear(cg_report_t *report)
{
    g_clear_pointer(&report->coverage, g_ptr_array_unref);
    g_clear_pointer(&report->copies, g_ptr_array_unref);
    g_clear_pointer(&report->comparison, cg_comparison_free);
    cg_record_clear(&cg_report_record, report);
}
