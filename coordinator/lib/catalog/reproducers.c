/* reproducers.c - which reduced module, and so which diagnosis, stands for each finding.
 *
 * A reduced module belongs to no build. It is stored under the finding that it was made from, with
 * its diagnosis and its results on other builds. A finding of a later build takes it over once a
 * replay shows that it fails alike there, so a bug that persists is reduced only once. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

const void *cg_catalog_result(const cg_catalog_t *catalog, const cg_experiment_request_t *request)
{
    const GPtrArray *all = catalog->tables->numbered;
    const cg_evidence_t *evidence =
        request->finding < all->len ? all->pdata[request->finding] : NULL;
    if (!evidence || (request->reduced && !evidence->reduction))
        return NULL;
    g_autofree char *key = cg_experiment_key(request);
    const guint64 *result =
        g_hash_table_lookup(catalog->tables->stored[CG_TABLE_RESULTS + request->kind], key);
    /* What a reduced module has shown stays true when `cgcorpus reduce` takes it further. */
    if (!result ||
        (request->reduced && (request->kind == CG_REPLAY || request->kind == CG_DIAGNOSE)))
        return result;
    guint64 weight = request->reduced ? cg_reduced_weight(evidence->finding, evidence->reduction)
                                      : evidence->finding->weight;
    return *result == weight ? result : NULL;
}

cg_experiment_request_t cg_request_for_reduced(cg_experiment_kind_t kind,
                                               const cg_evidence_t *evidence, const char *build)
{
    guint32 owner = evidence->owner->finding->number;
    gboolean is_of_reproducer = kind == CG_REPLAY || kind == CG_DIAGNOSE;
    return (cg_experiment_request_t){kind, is_of_reproducer ? owner : evidence->finding->number,
                                     build, owner};
}

static void read_own(const cg_catalog_t *catalog, cg_evidence_t *evidence)
{
    const cg_finding_t *finding = evidence->finding;
    const cg_reduction_t *reduction =
        cg_stored(catalog, CG_TABLE_RESULTS + CG_REDUCE, finding->number);
    const cg_examination_t *examination =
        cg_stored(catalog, CG_TABLE_RESULTS + CG_EXAMINE, finding->number);
    /* Once it is reduced, a smaller original is no reason to judge it again. */
    gboolean is_reduced = reduction && reduction->module;
    if (examination && (is_reduced || examination->weight == finding->weight))
        evidence->examination = examination;
    if (!is_reduced)
        return;
    evidence->reduction = reduction;
    evidence->owner = evidence;
    cg_experiment_request_t diagnose = cg_request_for_reduced(CG_DIAGNOSE, evidence, "");
    evidence->diagnosis = cg_catalog_result(catalog, &diagnose);
    if (evidence->diagnosis) {
        evidence->summary = cg_ir_summarize(reduction->module);
        const cg_signature_t *reduced =
            cg_parsed_signature(catalog, reduction->text, cg_backend_of(finding->config.triple));
        /* Stock tools may leave frames without names that a runner has. */
        gboolean says_less = reduced->opaque && !evidence->signature->opaque &&
                             cg_signature_same_failure(evidence->signature, reduced);
        evidence->reduced_signature = says_less ? evidence->signature : reduced;
        evidence->diagnosed = evidence;
    }
}

gboolean cg_fail_in_one_function(const cg_evidence_t *a, const cg_evidence_t *b)
{
    return g_str_equal(a->finding->module, b->finding->module) &&
           g_str_equal(a->signature->function, b->signature->function);
}

char *cg_failure_name(const cg_evidence_t *evidence)
{
    const cg_finding_t *finding = evidence->finding;
    return g_strdup_printf("%s %s %d %d %d", evidence->signature->id,
                           cg_backend_of(finding->config.triple), evidence->signature->verdict,
                           *finding->foreign != '\0', finding->config.expects_failure);
}

/* OWNER has the same failure name. Another function may have another cause behind an opaque
 * message, and may be a bug where OWNER's is noise. */
static gboolean may_stand_for(const cg_evidence_t *owner, const cg_evidence_t *evidence)
{
    return owner->finding->config.build != evidence->finding->config.build &&
           (cg_fail_in_one_function(owner, evidence) ||
            (!evidence->signature->opaque && !cg_evidence_is_noise(owner)));
}

static void take_over(const cg_catalog_t *catalog, cg_evidence_t *evidence,
                      const cg_evidence_t *owner, const cg_replay_t *replay)
{
    const char *version = evidence->finding->config.llvm;
    if (!evidence->examination && cg_fail_in_one_function(owner, evidence) && owner->examination &&
        owner->examination->confirmation == CG_CONFIRMED)
        evidence->examination = owner->examination;
    evidence->diagnosed = owner->diagnosed;
    /* An older LLVM may have read only a rewritten form of the module. */
    if (evidence->reduction || cg_version_compare(version, owner->finding->config.llvm) < 0)
        return;
    cg_reduction_t *reduction = cg_reduction_on(owner->reduction, version, replay->text);
    g_ptr_array_add(catalog->tables->taken_over, reduction);
    evidence->reduction = reduction;
    evidence->owner = owner;
    evidence->diagnosis = owner->diagnosis;
    evidence->summary = owner->summary;
    evidence->reduced_signature = owner->reduced_signature;
    evidence->diagnosed = owner->diagnosis ? evidence : NULL;
}

/* Of OWNERS, which are the newest first, those from the same function are tried first. */
static void inherit(const cg_catalog_t *catalog, cg_evidence_t *evidence, const GPtrArray *owners)
{
    for (int is_same_function = TRUE; is_same_function >= FALSE; is_same_function--) {
        CG_EACH_POINTER (const cg_evidence_t, owner, owners) {
            if (cg_fail_in_one_function(owner, evidence) != is_same_function ||
                !may_stand_for(owner, evidence))
                continue;
            cg_experiment_request_t request =
                cg_request_for_reduced(CG_REPLAY, owner, evidence->finding->config.build);
            const cg_replay_t *replay = cg_catalog_result(catalog, &request);
            if (replay && replay->weight != cg_reduced_weight(owner->finding, owner->reduction))
                replay = NULL;
            if (replay && replay->result == CG_REPLAY_SAME) {
                evidence->awaited = NULL;
                take_over(catalog, evidence, owner, replay);
                return;
            }
            if (!replay && !evidence->awaited)
                evidence->awaited = owner;
        }
    }
    /* So that the bug keeps its title and place while the replay is waiting. */
    if (evidence->awaited && cg_fail_in_one_function(evidence->awaited, evidence))
        evidence->diagnosed = evidence->awaited->diagnosed;
}

static char *function_name(const cg_evidence_t *evidence)
{
    return g_strjoin("\n", evidence->finding->config.build, evidence->finding->module,
                     evidence->signature->function, NULL);
}

/* One function often fails on several backends, and one reduced module may explain them all. */
static void share_diagnoses(const cg_catalog_t *catalog)
{
    g_autoptr(GHashTable) sources = cg_groups_new();
    CG_EACH_POINTER (cg_evidence_t, evidence, catalog->tables->evidence) {
        if (evidence->diagnosis)
            cg_groups_add(sources, function_name(evidence), evidence);
    }
    CG_EACH_POINTER (cg_evidence_t, evidence, catalog->tables->evidence) {
        g_autofree char *name =
            evidence->reduction || evidence->diagnosed ? NULL : function_name(evidence);
        const GPtrArray *group = name ? g_hash_table_lookup(sources, name) : NULL;
        for (guint i = 0; group && i < group->len; i++) {
            const cg_evidence_t *source = group->pdata[i];
            if ((!evidence->diagnosed ||
                 source->finding->key < evidence->diagnosed->finding->key) &&
                cg_explains(source, evidence))
                evidence->diagnosed = source;
        }
    }
}

void cg_find_reproducers(const cg_catalog_t *catalog)
{
    const GPtrArray *all = catalog->tables->evidence;
    g_autoptr(GHashTable) owners = cg_groups_new();
    for (guint i = all->len; i-- > 0;) {
        cg_evidence_t *evidence = all->pdata[i];
        read_own(catalog, evidence);
        if (evidence->reduction)
            cg_groups_add(owners, cg_failure_name(evidence), evidence);
    }
    CG_EACH_POINTER (cg_evidence_t, evidence, all) {
        g_autofree char *name = evidence->diagnosis ? NULL : cg_failure_name(evidence);
        const GPtrArray *group = name ? g_hash_table_lookup(owners, name) : NULL;
        if (group)
            inherit(catalog, evidence, group);
    }
    share_diagnoses(catalog);
}
