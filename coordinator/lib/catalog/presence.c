/* presence.c - whether a bug is there on a build, from its findings and the stored replays. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

static const char *backend_of(const cg_evidence_t *evidence)
{
    return cg_backend_of(evidence->finding->config.triple);
}

static gboolean is_older(const cg_catalog_t *catalog, const cg_evidence_t *a,
                         const cg_evidence_t *b)
{
    cg_side_t sides[] = {cg_side_of_evidence(a), cg_side_of_evidence(b)};
    return cg_builds_compare(catalog, &sides[0], &sides[1]) < 0;
}

static gboolean is_above(const cg_evidence_t *evidence, const cg_side_t *side)
{
    return cg_version_compare(evidence->finding->config.llvm, side->version) > 0;
}

/* Adds each backend's findings on its nearest build ABOVE the side, or else not above it. */
static void add_witnesses(const cg_catalog_t *catalog, const cg_bug_t *bug, const cg_side_t *side,
                          gboolean above, GPtrArray *witnesses)
{
    g_autoptr(GHashTable) nearest = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        const cg_evidence_t *rival = g_hash_table_lookup(nearest, backend_of(evidence));
        if (is_above(evidence, side) == above &&
            (!rival || is_older(catalog, evidence, rival) == above))
            g_hash_table_insert(nearest, (gpointer)backend_of(evidence), evidence);
    }
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        const cg_evidence_t *model = g_hash_table_lookup(nearest, backend_of(evidence));
        if (model && model->finding->config.build == evidence->finding->config.build)
            g_ptr_array_add(witnesses, evidence);
    }
}

/* A fix may cover only one backend, so each is tried. LLVM reads older IR better than newer, so the
 * older builds' findings come first. */
GPtrArray *cg_bug_witnesses(const cg_catalog_t *catalog, const cg_bug_t *bug, const cg_side_t *side)
{
    GPtrArray *witnesses = g_ptr_array_new();
    /* That a flaky bug passes once says nothing. */
    if (cg_bug_has_build(bug, side->build) || bug->confirmation >= CG_FLAKY || !*side->build)
        return witnesses;
    add_witnesses(catalog, bug, side, FALSE, witnesses);
    add_witnesses(catalog, bug, side, TRUE, witnesses);
    return witnesses;
}

/* If a backend has older findings, a newer one counts only by showing that the bug is there. */
static gboolean is_second_opinion(const GPtrArray *witnesses, const cg_evidence_t *witness,
                                  const cg_side_t *side)
{
    CG_EACH_POINTER (const cg_evidence_t, other, witnesses) {
        if (is_above(witness, side) && !is_above(other, side) &&
            g_str_equal(backend_of(other), backend_of(witness)))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_signature(const cg_bug_t *bug, const char *id)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if (g_str_equal(evidence->signature->id, id))
            return TRUE;
    }
    return FALSE;
}

/* The replay of EVIDENCE's reduced module, or of its original. Its finding is 0 if there is none.
 */
static cg_experiment_request_t replay_of(const cg_evidence_t *evidence, const char *build,
                                         gboolean is_reduced)
{
    if (!is_reduced)
        return (cg_experiment_request_t){CG_REPLAY, evidence->finding->number, build, 0};
    return evidence->reduction ? cg_request_for_reduced(CG_REPLAY, evidence, build)
                               : (cg_experiment_request_t){0};
}

/* A module that is not reduced can hold several. NOW is how it fails, and OTHER that bug or NULL.
 */
static gboolean is_another_fault(const cg_evidence_t *evidence, const cg_signature_t *now,
                                 const cg_bug_t *other)
{
    const char *function = evidence->signature->function;
    if (*function && *now->function && !g_str_equal(function, now->function))
        return TRUE;
    const cg_evidence_t *own = evidence->diagnosed;
    if (!own || !own->summary.is_clear || !other || !other->is_diagnosed)
        return FALSE;
    CG_EACH_POINTER (const cg_evidence_t, member, other->evidence) {
        if (member->diagnosed && member->diagnosed->summary.family == own->summary.family)
            return FALSE;
    }
    return TRUE;
}

gboolean cg_toolchain_can_show(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               const cg_toolchain_t *other)
{
    cg_outcome_t outcome = evidence->signature->outcome;
    gboolean asserts = outcome == CG_ASSERTION || outcome == CG_UNREACHABLE;
    if (!asserts && outcome != CG_SIGNAL)
        return TRUE;
    const cg_toolchain_t *own = cg_catalog_toolchain(catalog, evidence->finding->config.build);
    return !own || !other ||
           (asserts ? other->assertions >= own->assertions : other->sanitized >= own->sanitized);
}

gboolean cg_can_show(const cg_catalog_t *catalog, const cg_evidence_t *evidence, const char *build)
{
    return cg_toolchain_can_show(catalog, evidence, cg_catalog_toolchain(catalog, build));
}

/* The crash text is grouped by today's rules and marks, which may overrule the stored result. */
static cg_presence_t replayed(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                              const char *build, gboolean is_reduced)
{
    const cg_evidence_t *source = is_reduced ? evidence->owner : evidence;
    cg_folded_result_t folded = cg_folded_result(source, build);
    if (folded || (source && source->finding->config.build == build))
        return (cg_presence_t){.state = folded == CG_FOLDED_PASSES ? CG_PRESENCE_PASSES
                                                                   : CG_PRESENCE_FAILS};
    cg_experiment_request_t request = replay_of(evidence, build, is_reduced);
    const cg_replay_t *replay = g_hash_table_contains(catalog->tables->replayed_builds, build)
                                    ? cg_catalog_result(catalog, &request)
                                    : NULL;
    if (!replay || replay->result == CG_REPLAY_UNKNOWN ||
        (replay->result == CG_REPLAY_PASSES && !cg_can_show(catalog, evidence, build)))
        return (cg_presence_t){CG_PRESENCE_UNKNOWN,
                               .rejection = replay && replay->is_invalid ? replay->remark : NULL};
    if (replay->result == CG_REPLAY_PASSES)
        return (cg_presence_t){.state = CG_PRESENCE_PASSES};
    const cg_signature_t *signature =
        cg_parsed_signature(catalog, replay->text, backend_of(evidence));
    if (has_signature(evidence->bug, signature->id))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    cg_bug_t *other = cg_bug_formerly(catalog, signature->id);
    /* An endless loop may hit the time limit on one build and the memory limit on another. It is
     * the same bug, unless BUILD has a bug of its own for it. */
    if (cg_signature_same_loop(evidence->signature, signature) &&
        !(other && other->verdict == CG_VERDICT_BUG && cg_bug_has_build(other, build)))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    if (replay->result == CG_REPLAY_SAME && !other)
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    if (!is_reduced && is_another_fault(evidence, signature, other))
        return (cg_presence_t){CG_PRESENCE_UNKNOWN, .is_hidden = TRUE};
    return (cg_presence_t){CG_PRESENCE_CHANGED, other, g_intern_string(signature->title), FALSE,
                           NULL};
}

static gboolean is_later_than(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                              const char *build)
{
    const cg_toolchain_t *other = cg_catalog_toolchain(catalog, build);
    cg_side_t own = cg_side_of_evidence(evidence);
    return other && cg_builds_compare(catalog, &own, &(cg_side_t){NULL, build, other->version}) > 0;
}

static const cg_toolchain_t *older_build_that_passes(const cg_catalog_t *catalog,
                                                     const cg_evidence_t *evidence)
{
    for (guint i = catalog->toolchains->len; i-- > 0;) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        cg_experiment_request_t request = replay_of(evidence, toolchain->build, FALSE);
        const cg_replay_t *replay = cg_catalog_result(catalog, &request);
        gboolean passes = replay ? replay->result == CG_REPLAY_PASSES && replay->is_checked
                                 : cg_folded_result(evidence, toolchain->build) == CG_FOLDED_PASSES;
        if (passes && is_later_than(catalog, evidence, toolchain->build))
            return toolchain;
    }
    return NULL;
}

/* Later builds have findings of their own, and the build that passed may be gone by then. */
void cg_find_false_gaps(const cg_catalog_t *catalog)
{
    g_autoptr(GHashTable) passing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH_POINTER (cg_evidence_t, evidence, catalog->tables->evidence) {
        if (evidence->signature->claim != CG_CLAIM_GLOBAL_ISEL)
            continue;
        char *name = cg_failure_name(evidence);
        const cg_toolchain_t *known = g_hash_table_lookup(passing, name);
        evidence->implemented_in = known && is_later_than(catalog, evidence, known->build)
                                       ? known
                                       : older_build_that_passes(catalog, evidence);
        g_hash_table_insert(passing, name, (gpointer)(known ? known : evidence->implemented_in));
    }
}

/* Only the reduced module tells what the failure needs. */
static gboolean lacks_what_it_needs(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                                    const char *build)
{
    cg_experiment_request_t request = replay_of(evidence, build, TRUE);
    const cg_replay_t *replay = cg_catalog_result(catalog, &request);
    return replay && replay->remark && g_str_has_prefix(replay->remark, CG_DOES_NOT_KNOW);
}

/* The original may hold other faults, so the reduced module decides, unless the original still
 * fails alike. An older build that compiled the original lacks the bug, even if the reduced module
 * meets another one there. */
cg_presence_t cg_evidence_presence(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                                   const char *build)
{
    cg_presence_t reduced = replayed(catalog, evidence, build, TRUE);
    if (reduced.state == CG_PRESENCE_FAILS)
        return reduced;
    cg_presence_t original = replayed(catalog, evidence, build, FALSE);
    if (original.state == CG_PRESENCE_PASSES && reduced.state == CG_PRESENCE_UNKNOWN &&
        lacks_what_it_needs(catalog, evidence, build))
        return reduced;
    if (original.state == CG_PRESENCE_PASSES && reduced.state == CG_PRESENCE_CHANGED &&
        is_later_than(catalog, evidence, build))
        return original;
    return original.state == CG_PRESENCE_FAILS || reduced.state == CG_PRESENCE_UNKNOWN ? original
                                                                                       : reduced;
}

cg_experiment_request_t cg_missing_replay(const cg_catalog_t *catalog,
                                          const cg_evidence_t *evidence, const char *build)
{
    if (cg_folded_result(evidence, build) ||
        cg_evidence_presence(catalog, evidence, build).state == CG_PRESENCE_FAILS)
        return (cg_experiment_request_t){0};
    for (int is_reduced = TRUE; is_reduced >= FALSE; is_reduced--) {
        cg_experiment_request_t request = replay_of(evidence, build, is_reduced);
        const cg_replay_t *replay = cg_catalog_result(catalog, &request);
        if (request.finding &&
            (!replay || (replay->result != CG_REPLAY_SAME && !replay->is_checked)))
            return request;
    }
    return (cg_experiment_request_t){0};
}

cg_presence_t cg_bug_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              const cg_side_t *side)
{
    if (cg_bug_has_build(bug, side->build))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    g_autoptr(GPtrArray) witnesses = cg_bug_witnesses(catalog, bug, side);
    cg_presence_t worst = {.state = witnesses->len ? CG_PRESENCE_PASSES : CG_PRESENCE_UNKNOWN};
    gboolean has_reduced_result = FALSE;
    CG_EACH_POINTER (const cg_evidence_t, witness, witnesses)
        has_reduced_result |=
            replayed(catalog, witness, side->build, TRUE).state != CG_PRESENCE_UNKNOWN;
    for (guint i = 0; i < witnesses->len && worst.state != CG_PRESENCE_FAILS; i++) {
        cg_presence_t next = cg_evidence_presence(catalog, witnesses->pdata[i], side->build);
        if ((next.state != CG_PRESENCE_FAILS &&
             is_second_opinion(witnesses, witnesses->pdata[i], side)) ||
            (next.is_hidden && has_reduced_result))
            continue;
        if (next.state < worst.state ||
            (next.state == worst.state && !worst.shows_as && !next.rejection))
            worst = next;
    }
    return worst;
}

cg_presence_state_t cg_presence_on(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                   const cg_toolchain_t *toolchain)
{
    return cg_bug_presence(catalog, bug, &(cg_side_t){NULL, toolchain->build, toolchain->version})
        .state;
}
