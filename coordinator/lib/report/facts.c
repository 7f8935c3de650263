/* facts.c - what every format for people says about one bug. */
#include <string.h>

#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/page.h"

enum {
    TARGETS_MAX = 4, /* beyond this, only their backends are named */
    FACT_ITEMS_MAX = 8
};

static const char *phrase_status(const cg_bug_t *bug)
{
    GString *out = g_string_new(cg_status_name(bug->status));
    if (bug->ignored)
        g_string_append(out, ", ignored");
    if (bug->first_sweep)
        g_string_append_printf(out, "; first seen in sweep %u", bug->first_sweep);
    return cg_phrase_take(g_string_free(out, FALSE));
}

/* Compares only the versions of two labels, since the hashes of revisions have no order. */
static int compare_labels(gconstpointer a, gconstpointer b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    return cg_version_compare(cg_phrase("%.*s", (int)strcspn(left, " "), left),
                              cg_phrase("%.*s", (int)strcspn(right, " "), right));
}

/* Names the LLVMs of LABELS and of RECORDED. The recorded ones outlive pruning. */
static const char *phrase_llvms(const GPtrArray *labels, const cg_llvm_t *recorded, guint count)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        const char *label = cg_llvm_label(recorded[i]);
        if (*recorded[i].version && !g_ptr_array_find((GPtrArray *)labels, label, NULL))
            g_ptr_array_add(all, (gpointer)label);
    }
    CG_EACH_POINTER (const char, label, labels)
        g_ptr_array_add(all, (gpointer)label);
    g_ptr_array_sort(all, compare_labels);
    if (all->len <= FACT_ITEMS_MAX)
        return all->len ? cg_phrase("LLVM %s", cg_phrase_list(all, FACT_ITEMS_MAX)) : "";
    return cg_phrase("%u builds of LLVM, from %s to %s", all->len, (char *)all->pdata[0],
                     (char *)all->pdata[all->len - 1]);
}

/* The grid may say "other" for an LLVM on which the reproducer passes, so say why. */
static const char *phrase_passing(const cg_report_bug_t *entry)
{
    const char *llvms = phrase_llvms(entry->passes_on, &entry->bug->fixed, 1);
    CG_EACH (const cg_grid_row_t, row, entry->grid.rows) {
        const char *label = cg_llvm_label(row->llvm);
        CG_EACH (const cg_level_t, level, row->levels) {
            if (level->failed_otherwise && g_ptr_array_find(entry->passes_on, label, NULL))
                return cg_phrase("%s, though some of its modules fail in another way on %s", llvms,
                                 label);
        }
    }
    return llvms;
}

const char *cg_phrase_cause(const char *cause)
{
    if (g_str_equal(cause, "llvm"))
        return "came with the change of LLVM";
    if (g_str_equal(cause, "corpus"))
        return "came with new modules or a wider matrix, not with LLVM";
    return "could not be tried on the earlier LLVM";
}

/* Only a change of LLVM fixes or changes a bug, so that cause also holds for earlier sweeps. */
static const char *phrase_change(const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    if (bug->status == CG_STATUS_FIXED)
        return cg_phrase("llvm: the fix %s", cg_phrase_cause("llvm"));
    if (bug->became || entry->fails_as || (bug->was && entry->cause && *entry->cause))
        return cg_phrase("llvm: the new failure %s", cg_phrase_cause("llvm"));
    if (!entry->cause || !*entry->cause || !bug->sweep_jobs || entry->history->len < 2)
        return "";
    return cg_phrase("%s: it %s", entry->cause, cg_phrase_cause(entry->cause));
}

const char *cg_title_beside(const cg_bug_t *named, const cg_bug_t *related)
{
    return g_str_equal(named->title, related->title) ? named->best->signature->title : named->title;
}

static const char *phrase_other_bug(const cg_bug_t *bug, const cg_bug_t *other)
{
    if (!other)
        return "";
    gboolean is_noise = other->verdict != CG_VERDICT_BUG;
    return cg_phrase("%s %s%s", other->id, cg_title_beside(other, bug),
                     is_noise ? cg_phrase(" (%s)", cg_verdict_name(other->verdict)) : "");
}

static const char *phrase_reach(const cg_bug_t *bug)
{
    if (!bug->sweep_jobs)
        return "not in this sweep";
    return cg_phrase("%s of %s%s %s", cg_phrase_count(bug->sweep_jobs, "job"),
                     cg_phrase_count(bug->sweep_modules, "module"),
                     bug->examples->len >= bug->sweep_modules ? ":" : ", such as",
                     cg_phrase_list(bug->examples, FACT_ITEMS_MAX));
}

static const char *phrase_history(const GArray *history)
{
    const char *counts = "";
    CG_EACH (const guint32, jobs, history)
        counts = cg_phrase("%s%s%s", counts, *counts ? " → " : "", cg_phrase_number(*jobs));
    return history->len > 1 ? cg_phrase("%s jobs in the last %u sweeps", counts, history->len) : "";
}

static const char *phrase_variants(const GPtrArray *bugs, const char *with)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, bugs)
        g_ptr_array_add(ids, bug->id);
    return ids->len ? cg_phrase("%s %s the verifier", cg_phrase_list(ids, FACT_ITEMS_MAX), with)
                    : "";
}

const char *cg_phrase_verifier_variants(const cg_bug_t *bug)
{
    const char *with = phrase_variants(bug->with_verifier, "with");
    const char *without = phrase_variants(bug->without_verifier, "without");
    return cg_phrase("%s%s%s", with, *with && *without ? ", " : "", without);
}

GArray *cg_bug_facts(const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    gboolean has_many = bug->targets->len > TARGETS_MAX;
    const cg_bisection_t *first_bad = bug->bisections[CG_FIRST_BAD];
    const cg_bisection_t *fixing = bug->bisections[CG_FIXING];
    cg_fact_t all[] = {
        {"Verdict", CG_FACT_ESSENTIAL,
         cg_phrase("%s: %s", cg_verdict_name(bug->verdict), bug->reason)},
        {"Status", CG_FACT_DETAIL, phrase_status(bug)},
        {"Cause", CG_FACT_DETAIL, phrase_change(entry)},
        {"Was", CG_FACT_BUG, phrase_other_bug(bug, bug->was)},
        {"Became", CG_FACT_BUG, phrase_other_bug(bug, bug->became)},
        {"Became", CG_FACT_DETAIL, bug->became ? NULL : entry->fails_as},
        {"Fails on", CG_FACT_DETAIL,
         phrase_llvms(entry->fails_on, (const void *)bug->llvms->data, bug->llvms->len)},
        {"Passes on", CG_FACT_DETAIL, phrase_passing(entry)},
        {"Builds", CG_FACT_ESSENTIAL, bug->timeline->len > 1 ? bug->history : NULL},
        {cg_goal_labels[CG_FIRST_BAD], CG_FACT_ESSENTIAL, cg_phrase_bisection(first_bad)},
        {"Commit", CG_FACT_URL, first_bad ? first_bad->commit.url : NULL},
        {"Review", CG_FACT_URL, first_bad ? first_bad->commit.pull_request_url : NULL},
        {cg_goal_labels[CG_FIXING], CG_FACT_ESSENTIAL, cg_phrase_bisection(fixing)},
        {"Commit", CG_FACT_URL, fixing ? fixing->commit.url : NULL},
        {"Review", CG_FACT_URL, fixing ? fixing->commit.pull_request_url : NULL},
        {"Evidence", CG_FACT_DETAIL, cg_confirmation_meaning(bug->confirmation)},
        {"Pass", CG_FACT_ESSENTIAL, bug->best->signature->pass},
        {"At fault", CG_FACT_DETAIL, bug->reduced ? bug->reduced->reduction->cause : NULL},
        {"Function", CG_FACT_DETAIL, entry->function},
        {has_many ? "Backends" : "Targets", CG_FACT_DETAIL,
         has_many ? cg_phrase_backends(bug->backends, G_MAXUINT)
                  : cg_phrase_list(bug->targets, G_MAXUINT)},
        {"Seen", CG_FACT_DETAIL, phrase_reach(bug)},
        {"History", CG_FACT_DETAIL, phrase_history(entry->history)},
        {"Shows as", CG_FACT_BUGS, cg_phrase_verifier_variants(bug)},
        {"Upstream", CG_FACT_URL, bug->url},
        {"Match", CG_FACT_DETAIL,
         bug->links->len ? cg_link_phrase((cg_match_t *)(void *)bug->links->data) : NULL},
        {"Module", CG_FACT_DETAIL,
         entry->withheld ? cg_phrase("not in this report, since %s", entry->withheld) : NULL},
        {"Note", CG_FACT_DETAIL, bug->note},
    };
    GArray *facts = CG_ROWS(cg_fact_t);
    for (cg_fact_t *fact = all; fact < all + G_N_ELEMENTS(all); fact++)
        if (fact->text && *fact->text)
            CG_ADD_ROW(facts, cg_fact_t, fact->label, fact->kind, cg_phrase_line(fact->text));
    return facts;
}
