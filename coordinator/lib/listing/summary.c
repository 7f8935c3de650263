/* summary.c - the screen of text that ends a sweep. */
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/not_run.h"
#include "coordinator/lib/listing/regressions.h"
#include "proto/base/text.h"

enum {
    BUGS_SHOWN = 8,
    FILES_SHOWN = 3,
    NAME_WIDTH = 200,
    CAUSE_WIDTH = 120
};

static void append_item(GString *out, gboolean first, guint64 count, const char *what)
{
    g_autofree char *digits = cg_text_count(count);
    g_string_append_printf(out, "%s%s %s", first ? "" : ", ", digits, what);
}

static void append_heading(GString *out, const cg_catalog_t *catalog, const cg_history_t *record)
{
    const cg_sweep_t *sweep = catalog->sweep;
    g_string_append_printf(out, "Sweep %u%s: ", sweep->number, sweep->complete ? "" : " (partial)");
    cg_append_count(out, sweep->modules, "module");
    if (sweep->duplicates) {
        g_string_append(out, " (and ");
        cg_append_count(out, sweep->duplicates, "duplicate");
        g_string_append_c(out, ')');
    }
    for (guint i = 0; i < record->versions->len; i++) {
        g_string_append(out, i ? ", " : " on LLVM ");
        cg_append_text(
            out,
            cg_llvm_label((cg_llvm_t){record->versions->pdata[i], record->revisions->pdata[i]}),
            NAME_WIDTH);
    }
    g_autofree char *time = cg_text_duration(record->seconds);
    g_string_append_printf(out, " in %s\n", time);
}

static void append_jobs(GString *out, const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    const cg_totals_t *totals = &catalog->totals;
    guint64 reused = 0;
    CG_EACH_POINTER (cg_run_progress_t, run, sweep->runs)
        reused += run->jobs_reused;
    reused = MIN(reused, totals->jobs);
    g_string_append(out, "  ");
    cg_append_count(out, sweep->jobs, "job");
    g_string_append(out, ": ");
    /* Jobs that were not reused may have been skipped or invalid, and so never compiled. */
    gboolean all_compiled = reused == totals->jobs || cg_jobs_that_ran(catalog) == totals->jobs;
    append_item(out, TRUE, totals->jobs - reused, all_compiled ? "compiled" : "done now");
    append_item(out, FALSE, reused, "reused");
    if (totals->jobs < sweep->jobs)
        append_item(out, FALSE, sweep->jobs - totals->jobs, "not run yet");
    g_string_append(out, totals->jobs ? "\n  Outcomes: " : "");
    gsize start = out->len;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++) {
        if (totals->outcomes[outcome])
            append_item(out, out->len == start, totals->outcomes[outcome],
                        cg_outcome_name(outcome));
    }
    g_string_append_c(out, '\n');
}

static void append_sample(GString *out, const cg_totals_t *totals)
{
    if (!totals->rechecked)
        return;
    g_string_append(out, "  Rechecked with llc and opt: ");
    cg_append_count(out, totals->rechecked, "passing job");
    g_string_append(out, ", ");
    cg_append_count(out, totals->disagreements, "disagreement");
    g_string_append(out, totals->disagreements ? " (stored as the tools' result)\n" : "\n");
}

static void append_reasons(GString *out, const char *label, const guint64 counts[CG_REASONS])
{
    gboolean any = FALSE;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (!counts[reason])
            continue;
        if (any)
            g_string_append(out, ", ");
        else
            g_string_append_printf(out, "  %s: ", label);
        g_autofree char *digits = cg_text_count(counts[reason]);
        g_string_append_printf(out, "%s (%s)", reason ? cg_reason_name(reason) : "other", digits);
        any = TRUE;
    }
    if (any)
        g_string_append_c(out, '\n');
}

static void append_files(GString *out, const GPtrArray *entries)
{
    for (guint i = 0; i < MIN(entries->len, FILES_SHOWN); i++) {
        const cg_entry_t *entry = entries->pdata[i];
        if (entry->reason == CG_REASON_DAMAGED) /* the sweep's error names the pack, once */
            continue;
        g_autofree char *cause = g_strndup(entry->detail, strcspn(entry->detail, "\n"));
        g_string_append(out, "    ");
        cg_append_text(out, entry->name, NAME_WIDTH);
        g_string_append(out, ": ");
        cg_append_text(out, *cause ? cause : cg_reason_name(entry->reason), CAUSE_WIDTH);
        g_string_append_c(out, '\n');
    }
}

static void append_unused(GString *out, const cg_catalog_t *catalog)
{
    append_reasons(out, "Skipped jobs", catalog->totals.skipped);
    append_reasons(out, "Invalid modules", catalog->totals.invalid);
    append_files(out, catalog->totals.first_invalid);
    if (catalog->totals.invalid_for_target) {
        g_string_append(out, "  Valid modules that a target's data layout or a command rejects: ");
        cg_append_count(out, catalog->totals.invalid_for_target, "job");
        g_string_append_c(out, '\n');
    }
    const GPtrArray *left_out = catalog->sweep->left_out;
    guint64 reasons[CG_REASONS] = {0};
    CG_EACH_POINTER (cg_entry_t, entry, left_out)
        reasons[entry->reason]++;
    append_reasons(out, "Files left out", reasons);
    append_files(out, left_out);
}

/* What is new comes before what was known, each in the catalog's order. */
static GPtrArray *bugs_of_sweep(const cg_catalog_t *catalog)
{
    GPtrArray *bugs = g_ptr_array_new();
    int new_count = 0;
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_of_sweep(bug))
            g_ptr_array_insert(
                bugs,
                cg_bug_is_new_or_regressed(bug) && bug->confirmation < CG_FLAKY ? new_count++ : -1,
                bug);
    }
    return bugs;
}

/* Such as "No bugs", "9 new bugs" or "9 bugs: 2 new, 1 regressed; 3 fixed". */
static void append_bug_counts(GString *out, guint bugs, const cg_catalog_t *catalog,
                              gboolean ran_little)
{
    const cg_history_t *record = cg_catalog_record(catalog);
    size_t fresh = record->new->len;
    size_t regressed = record->regressed->len;
    size_t fixed = record->fixed->len;
    if (!bugs && ran_little && record->complete) {
        guint64 ran = cg_jobs_that_ran(catalog);
        g_string_append(out, ran ? "Nothing was found in the " : "No job");
        if (ran)
            cg_append_count(out, ran, "job");
        g_string_append(out, ran ? " that ran" : " ran");
    } else if (!bugs) {
        g_string_append(out, record->complete ? "No bugs" : "No bugs so far");
    } else if (fresh == bugs) {
        cg_append_count(out, bugs, "new bug");
    } else if (!fresh && !regressed) {
        cg_append_count(out, bugs, "bug");
        g_string_append(out, bugs == 1 ? ", not new" : ", none new");
    } else {
        cg_append_count(out, bugs, "bug");
        g_string_append(out, ": ");
        if (fresh)
            append_item(out, TRUE, fresh, "new");
        if (regressed)
            append_item(out, !fresh, regressed, "regressed");
    }
    if (fixed)
        append_item(g_string_append(out, "; "), TRUE, fixed, "fixed");
}

static void append_verifier_pairs(GString *out, const GPtrArray *bugs)
{
    guint count = 0;
    for (guint i = 0; i < bugs->len; i++) {
        const cg_bug_t *leader = cg_bug_leader(bugs->pdata[i]);
        count += leader && g_ptr_array_find((GPtrArray *)bugs, leader, NULL);
    }
    if (count)
        g_string_append_printf(out, " %u of them %s as the verifier shows %s.", count,
                               count == 1 ? "is likely another one" : "are likely others",
                               count == 1 ? "it" : "them");
}

static void append_bug(GString *out, const cg_bug_t *bug)
{
    cg_line_of_bug(out, bug, CG_LINE_CUT);
    if (!bug->regressed_after && !bug->passes_from)
        return;
    g_string_append_printf(out, "%*s", CG_ID_LENGTH + 2, "");
    cg_append_text(out, bug->short_history, NAME_WIDTH);
    g_string_append_c(out, '\n');
}

static void append_bugs(GString *out, const cg_catalog_t *catalog, const GPtrArray *bugs,
                        gboolean ran_little)
{
    append_bug_counts(g_string_append_c(out, '\n'), bugs->len, catalog, ran_little);
    append_verifier_pairs(g_string_append_c(out, '.'), bugs);
    g_string_append_c(out, '\n');
    if (bugs->len)
        cg_line_of_headings(out, CG_LINE_CUT);
    for (guint i = 0; i < MIN(bugs->len, BUGS_SHOWN); i++)
        append_bug(out, bugs->pdata[i]);
    if (bugs->len > BUGS_SHOWN)
        g_string_append_printf(out, "... and %u more\n", bugs->len - BUGS_SHOWN);
}

static void append_next(GString *out, const cg_catalog_t *catalog, const GPtrArray *bugs,
                        const char *flags)
{
    g_string_append(out, "\nNext:\n");
    if (bugs->len) {
        g_string_append_printf(out, "  cgcorpus%s show %s\n", flags,
                               ((cg_bug_t *)bugs->pdata[0])->id);
        g_string_append_printf(out, "  cgcorpus%s bugs\n", flags);
    } else {
        g_string_append_printf(out, "  cgcorpus%s %s\n", flags,
                               catalog->bugs->len ? "bugs --all" : "results");
    }
    const cg_history_t *previous = cg_catalog_previous(catalog);
    if (previous && cg_side_of_record(previous).build != cg_catalog_newest(catalog)->build)
        g_string_append_printf(out, "  cgcorpus%s diff sweep:%u sweep:%u\n", flags, previous->sweep,
                               catalog->sweep->number);
    g_string_append_printf(out, "  cgcorpus%s report --format html -o report.html\n", flags);
}

char *cg_catalog_summary(const cg_catalog_t *catalog, const cg_comparison_t *comparison,
                         const char *store_flags)
{
    const cg_history_t *record = cg_catalog_record(catalog);
    g_autoptr(GPtrArray) bugs = bugs_of_sweep(catalog);
    GString *out = g_string_new(NULL);
    g_autofree char *not_run = cg_not_run_text(catalog, TRUE);
    if (not_run)
        g_string_append_printf(out, "%s\n", not_run);
    append_heading(out, catalog, record);
    append_jobs(out, catalog);
    append_sample(out, &catalog->totals);
    append_unused(out, catalog);
    append_bugs(out, catalog, bugs, not_run != NULL);
    cg_line_of_undiagnosed(out, catalog, TRUE);
    cg_line_of_noise(out, catalog, TRUE);
    g_autofree char *regressions = comparison ? cg_comparison_text(comparison) : NULL;
    if (regressions)
        g_string_append_printf(out, "\n%s", regressions);
    append_next(out, catalog, bugs, store_flags);
    if (comparison && comparison->jobs->len)
        g_string_append_printf(out, "  cgcorpus%s diff llvm:%s llvm:%s --jobs\n", store_flags,
                               comparison->baseline->build, comparison->tested->build);
    return g_string_free(out, FALSE);
}
