/* joining.c - which findings have one cause, going by their reduced modules and diagnoses. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/normalise.h"

const char *cg_refusal_in(const cg_signature_t *signature)
{
    static struct {
        cg_pattern_t message;
        const char *words;
    } refusals[] = {
        {CG_PATTERN("^Cannot select "), "cannot be selected"},
        {CG_PATTERN("(?i)^Do not know how to |Unexpected illegal type"), "cannot be legalized"},
        {CG_PATTERN("(?i)^(?:unsupported library call|no libcall)|UNKNOWN_LIBCALL"),
         "has no library call"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        if (cg_pattern_matches(&refusals[i].message, signature->normalised))
            return refusals[i].words;
    }
    return NULL;
}

gboolean cg_needs_verifier(const cg_evidence_t *evidence)
{
    return evidence->finding->config.verify && cg_signature_is_from_verifier(evidence->signature);
}

static gboolean is_endless(const cg_signature_t *signature)
{
    return cg_outcome_is_limit(signature->outcome);
}

static gboolean fail_alike(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_signature_t *left = a->signature;
    const cg_signature_t *right = b->signature;
    return (a->refusal && b->refusal) || g_str_equal(left->id, right->id) ||
           (left->outcome == right->outcome && *left->normalised &&
            cg_say_the_same(left->normalised, right->normalised));
}

static gboolean share_pass(const cg_signature_t *a, const cg_signature_t *b)
{
    g_autofree char *pass_a = cg_generic_pass(a->pass);
    g_autofree char *pass_b = cg_generic_pass(b->pass);
    return g_str_equal(pass_a, pass_b);
}

/* Whether one fault could show as both. A backend may lack a rare operation in any way, but every
 * backend has its own code for common ones, so there the symptoms must be alike too. */
static gboolean may_be_one_fault(const cg_evidence_t *a, const cg_evidence_t *b,
                                 const cg_ir_summary_t *summary)
{
    const cg_signature_t *left = a->signature;
    const cg_signature_t *right = b->signature;
    if (is_endless(left) != is_endless(right))
        return FALSE;
    if (a->backend == b->backend || fail_alike(a, b))
        return TRUE;
    gboolean is_special = summary->is_rare || summary->type_rarity >= CG_TYPE_RARE;
    return is_special && *left->pass && share_pass(left, right);
}

static gboolean triggers(const cg_evidence_t *source, const cg_evidence_t *other)
{
    const cg_signature_t *signature = other->signature;
    for (guint i = 0; i <= signature->former_count; i++) {
        const char *id = i ? signature->former_ids[i - 1] : signature->id;
        if (g_ptr_array_find(source->diagnosis->triggers,
                             cg_trigger(id, other->finding->config.triple), NULL))
            return TRUE;
    }
    return FALSE;
}

gboolean cg_explains(const cg_evidence_t *source, const cg_evidence_t *other)
{
    return source->summary.is_clear && triggers(source, other) &&
           may_be_one_fault(source, other, &source->summary);
}

/* These need not trigger each other, since each may work where the other fails. */
static gboolean are_siblings(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    const char *refusal = a->refusal;
    if (a->backend != b->backend)
        return left->is_rare && refusal && refusal == b->refusal;
    if (fail_alike(a, b))
        return left->is_rare || left->element == right->element;
    /* A pass that writes broken code for an operation breaks later passes in many ways.
     */
    gboolean any_type_will_do = a->backend->usage < CG_USAGE_MEDIUM && !refusal && !b->refusal;
    return left->computes && left->type_rarity && right->type_rarity &&
           (left->type == right->type || any_type_will_do) &&
           is_endless(a->signature) == is_endless(b->signature);
}

/* Under a selector that is not the default, a target may fail on the very signature of a function
 * or call. That shows in several ways, depending on the arguments. */
static gboolean fail_on_any_signature(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_config_t *left = &a->finding->config;
    const cg_config_t *right = &b->finding->config;
    return left->isel != CG_ISEL_DEFAULT && right->isel != CG_ISEL_DEFAULT &&
           left->triple == right->triple && !a->diagnosed->summary.computes &&
           !b->diagnosed->summary.computes && g_str_equal(a->signature->pass, "IRTranslator") &&
           share_pass(a->signature, b->signature);
}

gboolean cg_have_one_cause(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    if (fail_on_any_signature(a, b))
        return TRUE;
    if (!left->is_clear || !right->is_clear || left->type_kind != right->type_kind)
        return FALSE;
    /* If even plain operations on an unusual float fail, the type itself lacks support. */
    if (!left->is_rare && !right->is_rare && left->type == right->type && left->type_rarity &&
        g_str_equal(left->type_kind, "float") && a->backend == b->backend && fail_alike(a, b))
        return TRUE;
    /* So do vectors on a small backend that cannot even pass, load or store one. */
    if (!left->is_rare && !right->is_rare && !(left->computes && right->computes) &&
        g_str_equal(left->type_kind, "vector") && a->backend == b->backend && a->refusal &&
        b->refusal && a->backend->usage < CG_USAGE_MEDIUM)
        return TRUE;
    if (left->family != right->family)
        return FALSE;
    gboolean share_type =
        left->is_rare || left->element == right->element || a->backend == b->backend;
    return are_siblings(a, b) || (share_type && may_be_one_fault(a, b, left) &&
                                  (triggers(a->diagnosed, b) || triggers(b->diagnosed, a)));
}
