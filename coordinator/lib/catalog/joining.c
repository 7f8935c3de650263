/* joining.c - which findings have one cause, going by their reduced modules and diagnoses. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/normalise.h"

enum {
    FRAMES_NEAR_TOP = 3
};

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

guint cg_indirectness(const cg_evidence_t *evidence)
{
    const cg_signature_t *signature = evidence->signature;
    if (signature->outcome == CG_VERIFIER && signature->pass_is_unknown)
        return 2;
    return evidence->finding->config.verify && cg_signature_is_from_verifier(signature);
}

/* Whether SOURCE's reduced module gave OTHER's failure, at some level on OTHER's backend. */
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

guint cg_backends_triggered(const cg_evidence_t *diagnosed)
{
    g_autoptr(GPtrArray) backends = g_ptr_array_new();
    CG_EACH_POINTER (const char, trigger, diagnosed->diagnosis->triggers)
        cg_add_once(backends, cg_trigger_backend(trigger));
    return backends->len;
}

/* Whether A names the function to blame, and the one that crashed is also near the top of B's
 * stack. */
static gboolean has_culprit_of(const cg_signature_t *a, const cg_signature_t *b)
{
    for (guint i = 0; !a->opaque && *a->frames && i < FRAMES_NEAR_TOP && b->frames[i]; i++) {
        if (g_str_equal(a->frames[0], b->frames[i]))
            return TRUE;
    }
    return FALSE;
}

/* A crash has no message, but within one build it has an address. */
static gboolean fail_alike(const cg_signature_t *a, const cg_signature_t *b)
{
    if (a->outcome != b->outcome)
        return FALSE;
    if (*a->normalised)
        return cg_say_the_same(a->normalised, b->normalised);
    return has_culprit_of(a, b) || has_culprit_of(b, a) ||
           (*a->code_offset && g_str_equal(a->code_offset, b->code_offset) &&
            g_strcmp0(a->frames[0], b->frames[0]) == 0);
}

static gboolean may_be_one_fault(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return a->backend == b->backend ? cg_outcome_is_limit(a->signature->outcome) ==
                                          cg_outcome_is_limit(b->signature->outcome)
                                    : fail_alike(a->signature, b->signature);
}

gboolean cg_explains(const cg_evidence_t *source, const cg_evidence_t *other)
{
    return triggers(source, other) && may_be_one_fault(source, other);
}

/* --- The rules. Both findings are of one build, and have a diagnosis. --- */

static gboolean blame_one_operation(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->diagnosed == b->diagnosed ||
           (left->is_clear && right->is_clear && left->name == right->name &&
            left->type_kind == right->type_kind);
}

static gboolean have_one_reproducer(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return (triggers(a->diagnosed, b) || triggers(b->diagnosed, a)) && may_be_one_fault(a, b);
}

static gboolean show_two_symptoms(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return a->backend == b->backend && blame_one_operation(a, b) && have_one_reproducer(a, b);
}

/* Where a backend lacks a type, merely passing it fails as another's operation on it does. */
static gboolean fail_alike_on_two_backends(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    gboolean blame_one_type = !(left->computes && right->computes) &&
                              left->element == right->element && !a->signature->opaque &&
                              !b->signature->opaque;
    gboolean blame_nothing = !*left->name && !*right->name;
    return a->backend != b->backend &&
           (blame_one_operation(a, b) || blame_one_type || blame_nothing) &&
           have_one_reproducer(a, b);
}

/* Each backend that was never taught it falls over in a place of its own. */
static gboolean lack_one_special_operation(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->backend != b->backend && left->is_exotic && left->is_rare && !left->type_rarity &&
           !right->type_rarity && blame_one_operation(a, b) &&
           cg_backends_triggered(a->diagnosed) >= CG_OPTIONAL_FROM_BACKENDS &&
           (triggers(a->diagnosed, b) || triggers(b->diagnosed, a));
}

static gboolean gives(const char *text, const cg_evidence_t *other)
{
    g_autoptr(cg_signature_t) signature =
        text ? cg_signature_of(text, other->signature->backend) : NULL;
    return signature && cg_signature_has_id(other->signature, signature->id);
}

static gboolean differ_in_verifier(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return a->backend == b->backend && blame_one_operation(a, b) && a->examination &&
           b->examination &&
           (gives(a->examination->without_verifier, b) ||
            gives(b->examination->without_verifier, a));
}

static gboolean are_siblings(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->backend == b->backend && left->is_clear && right->is_clear &&
           (left->computes || (left->type_rarity && !g_str_equal(left->name, "argument"))) &&
           left->family == right->family && left->intrinsic_group == right->intrinsic_group &&
           left->type == right->type &&
           ((a->refusal && a->refusal == b->refusal) || fail_alike(a->signature, b->signature));
}

/* A backend handles a usual type in many places, and an unusual one in few. */
static gboolean need_one_operation(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->backend == b->backend && blame_one_operation(a, b) && left->computes &&
           left->operation == right->operation && left->type_rarity && may_be_one_fault(a, b) &&
           a->finding->config.isel == b->finding->config.isel;
}

const char *cg_crashed_shared_pass(const cg_evidence_t *evidence)
{
    const cg_signature_t *signature = evidence->signature;
    if (signature->outcome != CG_SIGNAL || !cg_config_generates_code(&evidence->finding->config))
        return "";
    g_autofree char *generic = cg_generic_pass(signature->pass);
    return g_str_equal(generic, signature->pass) ? signature->pass : "";
}

/* Such a pass is one code for all backends. If it breaks the heap, it faults in several places. */
static gboolean crash_one_shared_pass(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    return *cg_crashed_shared_pass(a) &&
           g_str_equal(a->signature->pass, cg_crashed_shared_pass(b)) &&
           ((left->computes && left->name == b->diagnosed->summary.name) ||
            (*a->signature->frames && fail_alike(a->signature, b->signature)));
}

/* Within one build the address is of one instruction, whichever backend and type led there. */
static gboolean crash_at_one_address(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_signature_t *left = a->signature;
    const cg_signature_t *right = b->signature;
    return left->outcome == CG_SIGNAL && *left->code_offset && *left->frames &&
           fail_alike(left, right) && g_str_equal(left->code_offset, right->code_offset) &&
           a->diagnosed->summary.computes &&
           a->diagnosed->summary.family == b->diagnosed->summary.family;
}

static gboolean are_on_vectors_of_small_backend(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->backend == b->backend && a->backend->usage < CG_USAGE_MEDIUM && left->is_clear &&
           right->is_clear && g_str_equal(left->type_kind, "vector") &&
           left->type_kind == right->type_kind;
}

/* One reproducer only passes, loads or stores a vector. */
static gboolean lack_vectors(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return are_on_vectors_of_small_backend(a, b) && a->refusal && b->refusal &&
           !(a->diagnosed->summary.computes && b->diagnosed->summary.computes);
}

/* Both reproducers only pass, load or store it. */
static gboolean lack_one_type(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_ir_summary_t *left = &a->diagnosed->summary;
    const cg_ir_summary_t *right = &b->diagnosed->summary;
    return a->backend == b->backend && a->refusal && b->refusal && left->is_clear &&
           right->is_clear && !left->computes && !right->computes && !left->has_usual_element &&
           left->type == right->type && left->type == left->element;
}

/* A pass that writes broken code for an operation breaks later passes in many ways. */
static gboolean break_one_vector_operation(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return are_on_vectors_of_small_backend(a, b) && !a->refusal && !b->refusal &&
           a->diagnosed->summary.computes &&
           a->diagnosed->summary.family == b->diagnosed->summary.family && may_be_one_fault(a, b);
}

static gboolean needs_global_isel_and_triple(const cg_evidence_t *evidence)
{
    const cg_evidence_t *diagnosed = evidence->diagnosed;
    return diagnosed->diagnosis->needs_triple &&
           diagnosed->reduction->config.isel != CG_ISEL_DEFAULT && !diagnosed->summary.is_rare &&
           !diagnosed->summary.type_rarity;
}

/* Everyday code passes for the usual triple, so GlobalISel was never taught this one. */
static gboolean lack_one_abi(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return needs_global_isel_and_triple(a) && needs_global_isel_and_triple(b) &&
           a->diagnosed->reduction->config.triple == b->diagnosed->reduction->config.triple &&
           !a->diagnosed->summary.computes && !b->diagnosed->summary.computes &&
           g_str_equal(a->signature->pass, b->signature->pass);
}

static gboolean blame_one_pass(const cg_evidence_t *a, const cg_evidence_t *b)
{
    const cg_reduction_t *left = a->diagnosed->reduction;
    const cg_reduction_t *right = b->diagnosed->reduction;
    return *cg_guilty_pass(left) && cg_guilty_pass(left) == cg_guilty_pass(right) &&
           fail_alike(a->diagnosed->reduced_signature, b->diagnosed->reduced_signature);
}

/* Several passes can share their code, as attributor and attributor-cgscc do. */
static gboolean crash_opt_at_one_address(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return *cg_guilty_pass(a->diagnosed->reduction) && *cg_guilty_pass(b->diagnosed->reduction) &&
           a->signature->outcome == CG_SIGNAL && *a->signature->frames &&
           fail_alike(a->signature, b->signature) &&
           a->diagnosed->summary.name == b->diagnosed->summary.name;
}

const char *cg_guilty_pass(const cg_reduction_t *reduction)
{
    const cg_config_t *command = &reduction->config;
    return cg_config_generates_code(command) || strchr(command->passes, ',') ? ""
                                                                             : reduction->cause;
}

const char *cg_join_rule(const cg_evidence_t *a, const cg_evidence_t *b)
{
    static const struct {
        const char *name;
        gboolean (*holds)(const cg_evidence_t *a, const cg_evidence_t *b);
    } rules[] = {
        {"one pass fails alike", blame_one_pass},
        {"two passes crash in one function on one operation", crash_opt_at_one_address},
        {"one shared pass of llc crashes on one operation, or at one address",
         crash_one_shared_pass},
        {"sibling operations crash shared code at one address", crash_at_one_address},
        {"one reproducer shows both failures on one backend", show_two_symptoms},
        {"one reproducer fails alike on each backend", fail_alike_on_two_backends},
        {"many backends lack one operation for a special purpose", lack_one_special_operation},
        {"the verifier stops a reproducer that would crash later", differ_in_verifier},
        {"sibling operations on one type fail alike on one backend", are_siblings},
        {"one operation on one unusual type fails on one backend", need_one_operation},
        {"a backend cannot even move one unusual type", lack_one_type},
        {"a small backend cannot even move a vector", lack_vectors},
        {"a small backend breaks one operation on any vector", break_one_vector_operation},
        {"GlobalISel fails in one pass on everyday code for one triple", lack_one_abi},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (rules[i].holds(a, b))
            return rules[i].name;
    }
    return NULL;
}
