/* summary.c - the screen of text that ends a sweep, and its notes on what was left out. */
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/regressions.h"

enum {
    BUGS_SHOWN = 8,
    FILES_SHOWN = 3,
    NAME_WIDTH = 200,
    CAUSE_WIDTH = 120
};

static const char *cut(const char *text, glong most)
{
    GString *out = g_string_new(NULL);
    cg_append_text(out, text, most);
    return cg_phrase_take(g_string_free(out, FALSE));
}

/* --- When a sweep tested so little that its lack of bugs would mislead --- */

enum {
    CAUSES_SHOWN = 3,
    EXAMPLE_WIDTH = 100,
    MANY_REJECTED = 10 /* one job in this many; skipping is usual, but rejection is not */
};

typedef struct {
    const char *text;
    guint64 count;
    const cg_bug_t *example; /* the one with the most jobs, or NULL */
} cause_t;

static cause_t *add_cause(GArray *causes, const char *text, guint64 count)
{
    CG_EACH (cause_t, cause, causes) {
        if (g_str_equal(cause->text, text)) {
            cause->count += count;
            return cause;
        }
    }
    return CG_ADD_ROW(causes, cause_t, text, count, NULL);
}

/* Those that LLVM got as far as compiling. */
static guint64 jobs_that_ran(const cg_catalog_t *catalog)
{
    const cg_totals_t *totals = &catalog->totals;
    return totals->jobs - totals->outcomes[CG_SKIPPED] - totals->outcomes[CG_INVALID] -
           totals->verdicts[CG_VERDICT_INVALID];
}

static void add_job_causes(GArray *causes, const cg_catalog_t *catalog)
{
    add_cause(causes, "LLVM rejects the module", catalog->totals.outcomes[CG_INVALID]);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++)
        add_cause(causes, reason ? cg_reason_name(reason) : "skipped",
                  catalog->totals.skipped[reason]);
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (bug->verdict != CG_VERDICT_INVALID)
            continue;
        cause_t *cause = add_cause(causes, bug->reason, bug->sweep_results);
        if (bug->sweep_results > (cause->example ? cause->example->sweep_results : 0))
            cause->example = bug;
    }
}

/* Returns how many files should have given a module, and did not. */
static guint64 add_file_causes(GArray *causes, const cg_sweep_t *sweep)
{
    guint64 count = 0;
    CG_EACH_POINTER (const cg_entry_t, entry, sweep->left_out) {
        gboolean is_lost = entry->reason != CG_REASON_NOT_IR && entry->reason != CG_REASON_EMPTY;
        add_cause(causes, cg_reason_name(entry->reason), is_lost);
        count += is_lost;
    }
    return count;
}

static void append_causes(GString *out, GArray *causes, const char *noun, gboolean with_examples)
{
    CG_SORT_ROWS(causes, cause_t, count);
    g_array_set_size(causes, MIN(causes->len, CAUSES_SHOWN));
    CG_EACH (const cause_t, cause, causes) {
        if (!cause->count)
            break;
        g_string_append_printf(
            out, "  %s: %s%s\n", cg_phrase_count(cause->count, noun),
            cut(cause->text, EXAMPLE_WIDTH),
            cause->example && with_examples
                ? cg_phrase(", as in: %s", cut(cause->example->title, EXAMPLE_WIDTH))
                : ".");
    }
}

char *cg_not_run_text(const cg_catalog_t *catalog, gboolean with_examples)
{
    const cg_totals_t *totals = &catalog->totals;
    GString *out = g_string_new(NULL);
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(cause_t));
    guint64 lost = add_file_causes(causes, catalog->sweep);
    if (lost > catalog->sweep->modules) {
        g_string_append_printf(out, "%s of %s gave no module.\n", cg_phrase_number(lost),
                               cg_phrase_count(lost + catalog->sweep->modules, "file"));
        append_causes(out, causes, "file", FALSE);
    }
    guint64 not_run = totals->jobs - jobs_that_ran(catalog);
    if (not_run * 2 > totals->jobs ||
        totals->verdicts[CG_VERDICT_INVALID] * MANY_REJECTED > totals->jobs) {
        add_job_causes(g_array_set_size(causes, 0), catalog);
        g_string_append_printf(out, "%s of %s did not run.\n", cg_phrase_number(not_run),
                               cg_phrase_count(totals->jobs, "job"));
        append_causes(out, causes, "job", with_examples);
    }
    return g_string_free(out, !out->len);
}

/* --- The summary --- */

/* Adds "1,200 WHAT" to ITEMS, unless COUNT is 0. */
static void add_item(GPtrArray *items, guint64 count, const char *what)
{
    if (count)
        cg_add_phrase(items, "%s %s", cg_phrase_number(count), what);
}

static void append_items(GString *out, const char *label, const GPtrArray *items)
{
    if (items->len)
        g_string_append_printf(out, "  %s: %s\n", label, cg_phrase_list(items, G_MAXUINT));
}

static void append_heading(GString *out, const cg_catalog_t *catalog, const cg_history_t *record)
{
    const cg_sweep_t *sweep = catalog->sweep;
    g_string_append_printf(out, "Sweep %u%s: %s", sweep->number,
                           sweep->complete ? "" : " (partial)",
                           cg_phrase_count(sweep->modules, "module"));
    if (sweep->duplicates)
        g_string_append_printf(out, " (and %s)", cg_phrase_count(sweep->duplicates, "duplicate"));
    for (guint i = 0; i < record->versions->len; i++) {
        cg_llvm_t llvm = {record->versions->pdata[i], record->revisions->pdata[i]};
        cg_append_text(g_string_append(out, i ? ", " : " on LLVM "), cg_llvm_label(llvm),
                       NAME_WIDTH);
    }
    g_string_append_printf(out, " in %s\n", cg_phrase_take(cg_text_duration(record->seconds)));
}

static void append_jobs(GString *out, const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    const cg_totals_t *totals = &catalog->totals;
    guint64 reused = 0;
    CG_EACH_POINTER (cg_run_progress_t, run, sweep->runs)
        reused += run->jobs_reused;
    reused = MIN(reused, totals->jobs);
    /* Jobs that were not reused may have been skipped or invalid, and so never compiled. */
    gboolean all_compiled = reused == totals->jobs || jobs_that_ran(catalog) == totals->jobs;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    cg_add_phrase(items, "%s %s, %s reused", cg_phrase_number(totals->jobs - reused),
                  all_compiled ? "compiled" : "done now", cg_phrase_number(reused));
    add_item(items, sweep->jobs - MIN(totals->jobs, sweep->jobs), "not run yet");
    append_items(out, cg_phrase_count(sweep->jobs, "job"), items);
    g_ptr_array_set_size(items, 0);
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++)
        add_item(items, totals->outcomes[outcome], cg_outcome_name(outcome));
    append_items(out, "Outcomes", items);
    if (totals->rechecked)
        g_string_append_printf(out, "  Rechecked with llc and opt: %s, %s%s\n",
                               cg_phrase_count(totals->rechecked, "passing job"),
                               cg_phrase_count(totals->disagreements, "disagreement"),
                               totals->disagreements ? " (stored as the tools' result)" : "");
}

static void append_reasons(GString *out, const char *label, const guint64 counts[CG_REASONS])
{
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (counts[reason])
            cg_add_phrase(items, "%s (%s)", reason ? cg_reason_name(reason) : "other",
                          cg_phrase_number(counts[reason]));
    }
    append_items(out, label, items);
}

static void append_files(GString *out, const GPtrArray *entries)
{
    for (guint i = 0; i < MIN(entries->len, FILES_SHOWN); i++) {
        const cg_entry_t *entry = entries->pdata[i];
        if (entry->reason == CG_REASON_DAMAGED) /* the sweep's error names the pack, once */
            continue;
        g_autofree char *cause = g_strndup(entry->detail, strcspn(entry->detail, "\n"));
        g_string_append_printf(out, "    %s: %s\n", cut(entry->name, NAME_WIDTH),
                               cut(*cause ? cause : cg_reason_name(entry->reason), CAUSE_WIDTH));
    }
}

static void append_unused(GString *out, const cg_catalog_t *catalog)
{
    append_reasons(out, "Skipped jobs", catalog->totals.skipped);
    append_reasons(out, "Invalid modules", catalog->totals.invalid);
    append_files(out, catalog->totals.first_invalid);
    if (catalog->totals.invalid_for_target)
        g_string_append_printf(
            out, "  Valid modules that a target's data layout or a command rejects: %s\n",
            cg_phrase_count(catalog->totals.invalid_for_target, "job"));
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

/* Such as "No bugs", "9 new bugs" or "9 bugs: 2 new, 1 regressed". */
static const char *phrase_bug_counts(guint bugs, const cg_catalog_t *catalog, gboolean ran_little)
{
    const cg_history_t *record = cg_catalog_record(catalog);
    guint64 ran = jobs_that_ran(catalog);
    if (!bugs && ran_little && record->complete)
        return ran ? cg_phrase("Nothing was found in the %s that ran", cg_phrase_count(ran, "job"))
                   : "No job ran";
    if (!bugs)
        return record->complete ? "No bugs" : "No bugs so far";
    if (record->new->len == bugs)
        return cg_phrase_count(bugs, "new bug");
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    add_item(items, record->new->len, "new");
    add_item(items, record->regressed->len, "regressed");
    if (!items->len)
        return cg_phrase("%s, %s new", cg_phrase_count(bugs, "bug"), bugs == 1 ? "not" : "none");
    return cg_phrase("%s: %s", cg_phrase_count(bugs, "bug"), cg_phrase_list(items, G_MAXUINT));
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
    if (bug->regressed_after || bug->passes_from)
        g_string_append_printf(out, "%*s%s\n", CG_ID_LENGTH + 2, "",
                               cut(bug->short_history, NAME_WIDTH));
}

static void append_bugs(GString *out, const cg_catalog_t *catalog, const GPtrArray *bugs,
                        gboolean ran_little)
{
    guint fixed = cg_catalog_record(catalog)->fixed->len;
    g_string_append_printf(out, "\n%s%s.", phrase_bug_counts(bugs->len, catalog, ran_little),
                           fixed ? cg_phrase("; %s fixed", cg_phrase_number(fixed)) : "");
    append_verifier_pairs(out, bugs);
    g_string_append_c(out, '\n');
    if (bugs->len)
        cg_line_of_headings(out, CG_LINE_CUT);
    for (guint i = 0; i < MIN(bugs->len, BUGS_SHOWN); i++)
        append_bug(out, bugs->pdata[i]);
    if (bugs->len > BUGS_SHOWN)
        g_string_append_printf(out, "... and %u more\n", bugs->len - BUGS_SHOWN);
}

static void append_undiagnosed(GString *out, const cg_catalog_t *catalog)
{
    guint count = 0;
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        count += cg_bug_is_listed(bug) && !bug->is_diagnosed && bug->sweep_jobs;
    if (count)
        g_string_append_printf(out,
                               "Not reduced and diagnosed, so perhaps noise or duplicates: %s.\n",
                               cg_phrase_count(count, "bug"));
}

char *cg_line_of_noise(const cg_catalog_t *catalog, gboolean in_sweep)
{
    static const char *const nouns[CG_VERDICTS] = {"ignored bug", "gap", "foreign-IR failure",
                                                   "invalid-input failure", "resource failure"};
    guint64 kinds[CG_VERDICTS] = {0};
    guint64 jobs[CG_VERDICTS] = {0};
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug) || (in_sweep && !bug->sweep_jobs))
            continue;
        kinds[bug->verdict]++;
        jobs[bug->verdict] += in_sweep ? bug->sweep_jobs : bug->jobs;
    }
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++) {
        if (kinds[verdict])
            cg_add_phrase(items, "%s (%s)", cg_phrase_count(kinds[verdict], nouns[verdict]),
                          cg_phrase_count(jobs[verdict], "job"));
    }
    return items->len ? g_strdup_printf("Not listed: %s.\n", cg_phrase_list(items, G_MAXUINT))
                      : NULL;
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
    append_unused(out, catalog);
    append_bugs(out, catalog, bugs, not_run != NULL);
    append_undiagnosed(out, catalog);
    g_autofree char *noise = cg_line_of_noise(catalog, TRUE);
    g_string_append(out, noise ? noise : "");
    g_autofree char *regressions = comparison ? cg_comparison_text(comparison) : NULL;
    if (regressions)
        g_string_append_printf(out, "\n%s", regressions);
    append_next(out, catalog, bugs, store_flags);
    if (comparison && comparison->jobs->len)
        g_string_append_printf(out, "  cgcorpus%s diff llvm:%s llvm:%s --jobs\n", store_flags,
                               comparison->baseline->build, comparison->tested->build);
    return g_string_free(out, FALSE);
}
