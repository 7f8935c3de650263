#include "coordinator/lib/listing/not_run.h"

#include "coordinator/lib/listing/lines.h"
#include "proto/base/text.h"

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
    g_array_append_vals(causes, &(cause_t){text, count, NULL}, 1);
    return &g_array_index(causes, cause_t, causes->len - 1);
}

static int commonest_first(gconstpointer a, gconstpointer b)
{
    guint64 left = ((const cause_t *)a)->count;
    guint64 right = ((const cause_t *)b)->count;
    return (left < right) - (left > right);
}

guint64 cg_jobs_that_ran(const cg_catalog_t *catalog)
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
    g_array_sort(causes, commonest_first);
    g_array_set_size(causes, MIN(causes->len, CAUSES_SHOWN));
    CG_EACH (const cause_t, cause, causes) {
        if (!cause->count)
            break;
        cg_append_count(g_string_append(out, "  "), cause->count, noun);
        cg_append_text(g_string_append(out, ": "), cause->text, EXAMPLE_WIDTH);
        if (cause->example && with_examples)
            cg_append_text(g_string_append(out, ", as in: "), cause->example->title, EXAMPLE_WIDTH);
        g_string_append(out, cause->example && with_examples ? "\n" : ".\n");
    }
}

static void append_share(GString *out, guint64 some, guint64 all, const char *noun,
                         const char *fate)
{
    g_autofree char *digits = cg_text_count(some);
    g_string_append_printf(out, "%s of ", digits);
    cg_append_count(out, all, noun);
    g_string_append_printf(out, " %s.\n", fate);
}

char *cg_not_run_text(const cg_catalog_t *catalog, gboolean with_examples)
{
    const cg_totals_t *totals = &catalog->totals;
    GString *out = g_string_new(NULL);
    g_autoptr(GArray) causes = g_array_new(FALSE, FALSE, sizeof(cause_t));
    guint64 lost = add_file_causes(causes, catalog->sweep);
    if (lost > catalog->sweep->modules) {
        append_share(out, lost, lost + catalog->sweep->modules, "file", "gave no module");
        append_causes(out, causes, "file", FALSE);
    }
    guint64 not_run = totals->jobs - cg_jobs_that_ran(catalog);
    if (not_run * 2 > totals->jobs ||
        totals->verdicts[CG_VERDICT_INVALID] * MANY_REJECTED > totals->jobs) {
        add_job_causes(g_array_set_size(causes, 0), catalog);
        append_share(out, not_run, totals->jobs, "job", "did not run");
        append_causes(out, causes, "job", with_examples);
    }
    return g_string_free(out, !out->len);
}
