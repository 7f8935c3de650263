/* verdict.c - what a bug means, and which of its findings must be examined to know.
 *
 * The findings of one build fall into classes that are likely to share a verdict. One finding,
 * the first by compare_evidence(), speaks for its class, so the result does not depend on which one
 * came first. */
#include "coordinator/lib/catalog/internal.h"

enum {
    TRIES_PER_CLASS = 3
};

static const char *const confirmation_names[CG_CONFIRMATIONS] = {"confirmed", "unexamined", "flaky",
                                                                 "runner-only"};

struct judgement {
    cg_evidence_t *evidence;
    cg_verdict_t verdict;
    const char *reason;
    cg_confirmation_t confirmation;
};

const char *cg_confirmation_name(cg_confirmation_t confirmation)
{
    return confirmation_names[confirmation];
}

static gboolean is_expected(const cg_evidence_t *evidence)
{
    return evidence->jobs ? evidence->expected_jobs == evidence->jobs
                          : evidence->finding->config.expects_failure;
}

/* Classes that are more likely to show a real bug have smaller numbers. */
static guint class_of(const cg_evidence_t *evidence)
{
    guint doubt = is_expected(evidence) ? 2 : *evidence->finding->foreign != '\0';
    return doubt * CG_VERDICTS + evidence->signature->verdict;
}

static int compare_evidence(gconstpointer a, gconstpointer b, gpointer catalog)
{
    const cg_evidence_t *left = *(cg_evidence_t *const *)a;
    const cg_evidence_t *right = *(cg_evidence_t *const *)b;
    cg_side_t builds[] = {cg_side_of_evidence(left), cg_side_of_evidence(right)};
    int order = cg_builds_compare(catalog, &builds[1], &builds[0]);
    if (!order)
        order = CG_ORDER(class_of(left), class_of(right));
    /* Of reproducers of about one size, that for the better known backend gets more attention. */
    if (!order)
        order =
            CG_ORDER(g_bit_storage(left->finding->weight), g_bit_storage(right->finding->weight));
    if (!order)
        order = CG_ORDER(cg_backend_points(right->finding), cg_backend_points(left->finding));
    if (!order)
        order = CG_ORDER(left->finding->weight, right->finding->weight);
    return order ? order : CG_ORDER(left->finding->key, right->finding->key);
}

static struct judgement judge_finding(cg_evidence_t *evidence)
{
    struct judgement result = {evidence, evidence->signature->verdict, evidence->signature->reason,
                               CG_UNEXAMINED};
    const json_t *examination = evidence->examination;
    for (cg_confirmation_t each = 0; each < CG_CONFIRMATIONS; each++) {
        if (g_str_equal(cg_json_string(examination, "confirmation"), confirmation_names[each]))
            result.confirmation = each;
    }
    if (cg_verdict_parse(cg_json_string(examination, "verdict"), &result.verdict))
        result.reason = cg_json_string(examination, "reason");
    if (result.verdict == CG_VERDICT_BUG && is_expected(evidence)) {
        result.verdict = CG_VERDICT_GAP;
        result.reason = "the module's own test asks for this failure";
    }
    return result;
}

/* Sets *WANTED to the finding to examine next, if the class is not settled. */
static struct judgement judge_class(cg_evidence_t **members, guint count, cg_evidence_t **wanted)
{
    struct judgement first = judge_finding(members[0]);
    for (guint i = 0; i < MIN(count, TRIES_PER_CLASS); i++) {
        if (!members[i]->examination && !*wanted && !is_expected(members[i]))
            *wanted = members[i];
        struct judgement next = judge_finding(members[i]);
        /* Behind an opaque text, evidence that clears one finding says nothing of the next. */
        gboolean cleared_alone =
            members[i]->signature->opaque && next.verdict != members[i]->signature->verdict;
        if (next.confirmation == CG_CONFIRMED && !cleared_alone)
            return next;
    }
    return first;
}

/* What a stopped sweep of another build left unexamined yields to anything else. */
static guint weakness(const cg_catalog_t *catalog, const struct judgement *judgement)
{
    gboolean abandoned = judgement->confirmation == CG_UNEXAMINED &&
                         !cg_builds_in_sweep(catalog, judgement->evidence->finding->config.build);
    return (abandoned * 2U + (judgement->verdict != CG_VERDICT_BUG)) * CG_CONFIRMATIONS +
           judgement->confirmation;
}

static guint class_size(cg_evidence_t **members, guint left)
{
    guint size = 1;
    while (size < left && class_of(members[size]) == class_of(members[0]) &&
           members[size]->finding->config.build == members[0]->finding->config.build)
        size++;
    return size;
}

/* SORTED is a bug's evidence in the order of compare_evidence(). A build's next class is examined
 * only once those before it are settled and gave no confirmed bug. */
static struct judgement judge_classes(const cg_catalog_t *catalog, const GPtrArray *sorted,
                                      GArray *chores)
{
    cg_evidence_t **all = (cg_evidence_t **)sorted->pdata;
    struct judgement best = {0};
    const char *occupied = NULL;
    g_assert(sorted->len > 0);
    for (guint first = 0, size = 0; first < sorted->len; first += size) {
        size = class_size(all + first, sorted->len - first);
        const char *build = all[first]->finding->config.build;
        cg_evidence_t *wanted = NULL;
        struct judgement next = judge_class(all + first, size, &wanted);
        if (!first || weakness(catalog, &next) < weakness(catalog, &best))
            best = next;
        if (wanted && chores && build != occupied && cg_builds_in_sweep(catalog, build))
            cg_chores_add(chores, CG_CHORE_EXAMINE, wanted, build);
        if (wanted || (next.verdict == CG_VERDICT_BUG && next.confirmation == CG_CONFIRMED))
            occupied = build;
    }
    return best;
}

void cg_verdict_chores(const cg_catalog_t *catalog, const cg_bug_t *bug, GArray *chores)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(bug->evidence->len);
    for (guint i = 0; i < bug->evidence->len; i++)
        g_ptr_array_add(sorted, bug->evidence->pdata[i]);
    g_ptr_array_sort_with_data(sorted, compare_evidence, (gpointer)catalog);
    judge_classes(catalog, sorted, chores);
}

gboolean cg_bug_has_marked_verdict(const cg_bug_t *bug)
{
    return json_object_get(bug->marked, "verdict") != NULL;
}

void cg_verdict_take_marks(cg_bug_t *bug)
{
    bug->note = cg_json_string(bug->marked, "note");
    bug->url = cg_json_string(bug->marked, "url");
    bug->ignored = json_is_true(json_object_get(bug->marked, "ignored"));
    if (cg_verdict_parse(cg_json_string(bug->marked, "verdict"), &bug->verdict))
        bug->reason = "marked so by a user";
}

void cg_verdict_settle(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    g_ptr_array_sort_with_data(bug->evidence, compare_evidence, (gpointer)catalog);
    struct judgement best = judge_classes(catalog, bug->evidence, NULL);
    g_ptr_array_remove(bug->evidence, best.evidence);
    g_ptr_array_insert(bug->evidence, 0, best.evidence);
    bug->best = best.evidence;
    bug->verdict = best.verdict;
    bug->reason = best.reason;
    bug->confirmation = best.confirmation;
    for (guint i = 0; i < bug->evidence->len && !bug->reduced; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (evidence->reduction && class_of(evidence) <= class_of(bug->best))
            bug->reduced = evidence;
    }
    cg_verdict_take_marks(bug);
}
