/* verdict.c - decides whether a bug is real, from its findings and their examinations.
 *
 * Findings are sorted before they are judged, so the order in which they came does not matter. */
#include "coordinator/lib/catalog/internal.h"

enum {
    TRIES_PER_CLASS = 3
};

static gboolean is_expected(const cg_evidence_t *evidence)
{
    return evidence->finding->config.expects_failure;
}

/* Classes that are more likely to show a real bug have smaller numbers. */
static guint class_of(const cg_evidence_t *evidence)
{
    guint doubt = is_expected(evidence) ? 2 : *evidence->finding->foreign != '\0';
    /* A gap that an experiment has shown says nothing about other findings with the same message.
     */
    gboolean is_shown_gap = evidence->examination && g_str_equal(evidence->examination->verdict,
                                                                 cg_verdict_name(CG_VERDICT_GAP));
    if (is_shown_gap || (evidence->diagnosed && *evidence->diagnosed->diagnosis->verdict))
        doubt = 3;
    return doubt * CG_VERDICTS +
           (evidence->implemented_in ? CG_VERDICT_BUG : evidence->signature->verdict);
}

static int compare_evidence(gconstpointer a, gconstpointer b, gpointer catalog)
{
    const cg_evidence_t *left = *(cg_evidence_t *const *)a;
    const cg_evidence_t *right = *(cg_evidence_t *const *)b;
    cg_side_t builds[] = {cg_side_of_evidence(left), cg_side_of_evidence(right)};
    int order = cg_builds_compare(catalog, &builds[1], &builds[0]);
    if (!order)
        order = CG_ORDER(class_of(left), class_of(right));
    if (!order)
        order = CG_ORDER(!left->diagnosed, !right->diagnosed);
    if (!order && left->diagnosed)
        order = CG_ORDER(cg_indirectness(left), cg_indirectness(right));
    /* The plainest type shows best what the failure needs, unless few use its backend. */
    if (!order && left->diagnosed && left->backend->usage >= CG_USAGE_HIGH &&
        right->backend->usage >= CG_USAGE_HIGH)
        order =
            CG_ORDER(left->diagnosed->summary.type_rarity, right->diagnosed->summary.type_rarity);
    if (!order && left->diagnosed)
        order = CG_ORDER(cg_backend_points(right->finding), cg_backend_points(left->finding));
    if (!order)
        order = CG_ORDER(!left->diagnosis, !right->diagnosis);
    /* Among reproducers of about the same size, prefer a more widely used backend. */
    if (!order)
        order =
            CG_ORDER(g_bit_storage(left->finding->weight), g_bit_storage(right->finding->weight));
    if (!order)
        order = CG_ORDER(cg_backend_points(right->finding), cg_backend_points(left->finding));
    if (!order)
        order = CG_ORDER(left->finding->weight, right->finding->weight);
    return order ? order : CG_ORDER(left->finding->key, right->finding->key);
}

static cg_class_t judge_finding(cg_evidence_t *evidence)
{
    cg_class_t result = {evidence, evidence->signature->verdict, evidence->signature->reason,
                         CG_UNEXAMINED, NULL};
    const cg_examination_t *examination = evidence->examination;
    if (examination)
        result.confirmation = examination->confirmation;
    if (examination && cg_verdict_parse(examination->verdict, &result.verdict))
        result.reason = examination->reason ? examination->reason : "";
    if (evidence->implemented_in) {
        result.verdict = CG_VERDICT_BUG;
        result.reason = cg_phrase("it is no gap: GlobalISel of LLVM %s compiles it",
                                  cg_toolchain_label(evidence->implemented_in));
    }
    const cg_diagnosis_t *diagnosis = evidence->diagnosed ? evidence->diagnosed->diagnosis : NULL;
    if (diagnosis && result.verdict == CG_VERDICT_BUG &&
        cg_verdict_parse(diagnosis->verdict, &result.verdict))
        result.reason = diagnosis->reason ? diagnosis->reason : "";
    if (result.verdict == CG_VERDICT_BUG && is_expected(evidence)) {
        result.verdict = CG_VERDICT_GAP;
        result.reason = "the module's own test asks for this failure";
    }
    return result;
}

/* A gap that earlier rules found may hide a bug. It stands until it has been examined again. */
static gboolean needs_examination(cg_evidence_t *evidence)
{
    const cg_examination_t *examination = evidence->examination;
    return !is_expected(evidence) &&
           (!examination || (examination->rules < CG_SIGNATURE_VERSION &&
                             judge_finding(evidence).verdict == CG_VERDICT_GAP));
}

static cg_class_t judge_class(cg_evidence_t **members, guint count)
{
    cg_class_t first = judge_finding(members[0]);
    for (guint i = 0; i < MIN(count, TRIES_PER_CLASS); i++) {
        if (!first.unexamined && needs_examination(members[i]))
            first.unexamined = members[i];
        cg_class_t next = judge_finding(members[i]);
        next.unexamined = first.unexamined;
        /* An opaque message can have several causes, so if one finding turns out to be noise, the
         * next may still be a bug. */
        gboolean is_noise_alone = members[i]->signature->opaque && !members[i]->diagnosed &&
                                  next.verdict != members[i]->signature->verdict;
        /* So may the next that says "unsupported". */
        is_noise_alone |=
            members[i]->signature->claim == CG_CLAIM_UNSUPPORTED && next.verdict != CG_VERDICT_BUG;
        if (next.confirmation == CG_CONFIRMED && !is_noise_alone)
            return next;
    }
    return first;
}

/* The class with the lowest weakness decides. One that a stopped sweep of another build left
 * unexamined comes last. */
static guint weakness(const cg_catalog_t *catalog, const cg_class_t *judgement)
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

GArray *cg_bug_classes(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(bug->evidence->len);
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence)
        g_ptr_array_add(sorted, evidence);
    g_ptr_array_sort_with_data(sorted, compare_evidence, (gpointer)catalog);
    cg_evidence_t **all = (cg_evidence_t **)sorted->pdata;
    GArray *classes = g_array_new(FALSE, FALSE, sizeof(cg_class_t));
    for (guint first = 0, size = 0; first < sorted->len; first += size) {
        size = class_size(all + first, sorted->len - first);
        cg_class_t next = judge_class(all + first, size);
        g_array_append_val(classes, next);
    }
    return classes;
}

void cg_verdict_apply_marks(cg_bug_t *bug)
{
    bug->note = bug->marked.note ? bug->marked.note : "";
    bug->url = bug->marked.url ? bug->marked.url : "";
    bug->ignored = json_is_true(bug->marked.ignored);
    if (bug->marked.verdict && cg_verdict_parse(bug->marked.verdict, &bug->verdict))
        bug->reason = "marked so by a user";
}

void cg_verdict_settle(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    g_ptr_array_sort_with_data(bug->evidence, compare_evidence, (gpointer)catalog);
    g_autoptr(GArray) classes = cg_bug_classes(catalog, bug);
    cg_class_t best = g_array_index(classes, cg_class_t, 0);
    for (guint i = 1; i < classes->len; i++) {
        if (weakness(catalog, &g_array_index(classes, cg_class_t, i)) < weakness(catalog, &best))
            best = g_array_index(classes, cg_class_t, i);
    }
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
    cg_verdict_apply_marks(bug);
}
