/* presence.c - whether a bug is there on a build, from its findings and the stored replays. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

void cg_chores_add(GArray *chores, cg_chore_kind_t kind, const cg_evidence_t *evidence,
                   const char *build)
{
    cg_chore_t chore = {kind, evidence->finding->number, build};
    /* Running into a time limit takes longest, so it should not start last. */
    g_array_insert_val(chores, evidence->signature->outcome == CG_TIMEOUT ? 0 : chores->len, chore);
}

char *cg_replay_key(guint32 finding, const char *build)
{
    return g_strdup_printf("%u:%s", finding, build);
}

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

/* A fix may cover one backend only, so each is tried: with the findings of its nearest build. */
static GPtrArray *reproducers_for(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                  const cg_side_t *side)
{
    g_autoptr(GHashTable) nearest = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < bug->evidence->len; i++) {
        cg_evidence_t *evidence = bug->evidence->pdata[i];
        const char *backend = cg_backend_of(evidence->finding->config.triple);
        const cg_evidence_t *rival = g_hash_table_lookup(nearest, backend);
        if (!rival || is_nearer(catalog, evidence, rival, side))
            g_hash_table_insert(nearest, (gpointer)backend, evidence);
    }
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < bug->evidence->len; i++) {
        cg_evidence_t *evidence = bug->evidence->pdata[i];
        const cg_config_t *config = &evidence->finding->config;
        const cg_evidence_t *model = g_hash_table_lookup(nearest, cg_backend_of(config->triple));
        if (model->finding->config.build == config->build)
            g_ptr_array_add(chosen, evidence);
    }
    return chosen;
}

static gboolean has_signature(const cg_bug_t *bug, const char *id)
{
    for (guint i = 0; i < bug->evidence->len; i++) {
        if (g_str_equal(((cg_evidence_t *)bug->evidence->pdata[i])->signature->id, id))
            return TRUE;
    }
    return FALSE;
}

/* The text is read with today's rules and marks, which may overrule the stored result. */
static cg_presence_t read_replay(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                                 const char *build, const json_t *replay)
{
    const char *result = cg_json_string(replay, "result");
    gboolean same = g_str_equal(result, "same");
    if (!same && !g_str_equal(result, "changed"))
        return (cg_presence_t){.state = g_str_equal(result, "passes") ? CG_PRESENCE_PASSES
                                                                      : CG_PRESENCE_UNKNOWN};
    g_autoptr(cg_signature_t) signature = cg_signature_of(
        cg_json_string(replay, "text"), cg_backend_of(evidence->finding->config.triple));
    if (has_signature(evidence->bug, signature->id))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    cg_bug_t *other = cg_group_heir(catalog, signature->id);
    /* A loop that now meets the other limit is still there, unless a bug of BUILD stands for it. */
    if (cg_signature_same_loop(evidence->signature, signature) &&
        !(other && other->verdict == CG_VERDICT_BUG && cg_bug_has_build(other, build)))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    if (same && !other)
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    return (cg_presence_t){CG_PRESENCE_CHANGED, other, g_intern_string(signature->title)};
}

cg_presence_t cg_bug_presence(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              const cg_side_t *side, GArray *chores)
{
    if (cg_bug_has_build(bug, side->build))
        return (cg_presence_t){.state = CG_PRESENCE_FAILS};
    /* That a flaky bug passes once says nothing. */
    if (bug->confirmation >= CG_FLAKY || !*side->build)
        return (cg_presence_t){.state = CG_PRESENCE_UNKNOWN};
    cg_presence_t worst = {.state = CG_PRESENCE_PASSES};
    g_autoptr(GPtrArray) reproducers = reproducers_for(catalog, bug, side);
    for (guint i = 0; i < reproducers->len && worst.state != CG_PRESENCE_FAILS; i++) {
        const cg_evidence_t *evidence = reproducers->pdata[i];
        g_autofree char *key = cg_replay_key(evidence->finding->number, side->build);
        const json_t *replay = json_object_get(catalog->tables->stored[CG_TABLE_REPLAYS], key);
        gboolean missing = !cg_is_result_of(replay, evidence->finding);
        cg_presence_t next = read_replay(catalog, evidence, side->build, missing ? NULL : replay);
        if (next.state < worst.state || (next.state == worst.state && !worst.looks_like))
            worst = next;
        if (missing && chores)
            cg_chores_add(chores, CG_CHORE_REPLAY, evidence, side->build);
        /* If the first still fails, the others need not run. */
        if (missing && i == 0)
            chores = NULL;
    }
    return worst;
}
