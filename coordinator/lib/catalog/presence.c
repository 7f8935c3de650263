/* presence.c - whether a bug is there on a build, from its findings and the stored replays. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

/* LLVM reads older IR better than newer, so the nearest build below SIDE wins over any above. */
static gboolean is_nearer(const cg_catalog_t *catalog, const cg_evidence_t *a,
                          const cg_evidence_t *b, const cg_side_t *side)
{
    cg_side_t left = cg_side_of_evidence(a);
    cg_side_t right = cg_side_of_evidence(b);
    int order = cg_builds_compare(catalog, &left, &right);
    gboolean left_below = cg_version_compare(left.version, side->version) <= 0;
    gboolean right_below = cg_version_compare(right.version, side->version) <= 0;
    if (left_below != right_below)
        return left_below;
    return left_below ? order > 0 : order < 0;
}

/* A fix may cover only one backend, so each is tried, with the findings of its nearest build. */
GPtrArray *cg_bug_witnesses(const cg_catalog_t *catalog, const cg_bug_t *bug, const cg_side_t *side)
{
    /* That a flaky bug passes once says nothing. */
    if (cg_bug_has_build(bug, side->build) || bug->confirmation >= CG_FLAKY || !*side->build)
        return g_ptr_array_new();
    g_autoptr(GHashTable) nearest = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        const char *backend = cg_backend_of(evidence->finding->config.triple);
        const cg_evidence_t *rival = g_hash_table_lookup(nearest, backend);
        if (!rival || is_nearer(catalog, evidence, rival, side))
            g_hash_table_insert(nearest, (gpointer)backend, evidence);
    }
    GPtrArray *chosen = g_ptr_array_new();
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        const cg_config_t *config = &evidence->finding->config;
        const cg_evidence_t *model = g_hash_table_lookup(nearest, cg_backend_of(config->triple));
        if (model->finding->config.build == config->build)
            g_ptr_array_add(chosen, evidence);
    }
    return chosen;
}

static gboolean has_signature(const cg_bug_t *bug, const char *id)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if (g_str_equal(evidence->signature->id, id))
            return TRUE;
    }
    return FALSE;
}

/* The crash text is grouped by today's rules and marks, which may overrule the stored result. */
cg_presence_t cg_evidence_presence(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                                   const char *build)
{
    const cg_replay_t *replay = cg_catalog_result(
        catalog, &(cg_experiment_request_t){CG_REPLAY, evidence->finding->number, build, FALSE});
    if (!replay || replay->result == CG_REPLAY_UNKNOWN)
        return (cg_presence_t){.state = CG_PRESENCE_UNKNOWN};
    if (replay->result == CG_REPLAY_PASSES)
        return (cg_presence_t){.state = CG_PRESENCE_PASSES};
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(replay->text, cg_backend_of(evidence->finding->config.triple));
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
    return (cg_presence_t){CG_PRESENCE_CHANGED, other, g_intern_string(signature->title)};
}

cg_presence_state_t cg_backend_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                        const char *backend)
{
    const char *build = catalog->tables->newest.build;
    cg_presence_state_t worst = CG_PRESENCE_PASSES;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (!g_str_equal(cg_backend_of(evidence->finding->config.triple), backend))
            continue;
        cg_presence_state_t state = evidence->finding->config.build == build
                                        ? CG_PRESENCE_FAILS
                                        : cg_evidence_presence(catalog, evidence, build).state;
        worst = MIN(worst, state);
    }
    return worst;
}

cg_presence_t cg_bug_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              const cg_side_t *side)
{
    if (cg_bug_has_build(bug, side->build))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    g_autoptr(GPtrArray) witnesses = cg_bug_witnesses(catalog, bug, side);
    cg_presence_t worst = {.state = witnesses->len ? CG_PRESENCE_PASSES : CG_PRESENCE_UNKNOWN};
    for (guint i = 0; i < witnesses->len && worst.state != CG_PRESENCE_FAILS; i++) {
        cg_presence_t next = cg_evidence_presence(catalog, witnesses->pdata[i], side->build);
        if (next.state < worst.state || (next.state == worst.state && !worst.shows_as))
            worst = next;
    }
    return worst;
}
