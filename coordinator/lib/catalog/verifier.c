/* verifier.c - links the two bugs that one fault can show as: the verifier's complaint, and the
 * later failure when the verifier is off. The examination has compiled a reproducer both ways. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

/* The bug that TEXT is on the build and backend of EVIDENCE, or NULL. After a split several bugs
 * have one signature, and then the module decides. */
static cg_bug_t *bug_of_text(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                             const char *text)
{
    if (!text)
        return NULL;
    const cg_finding_t *own = evidence->finding;
    const char *backend = cg_backend_of(own->config.triple);
    g_autoptr(cg_signature_t) signature = cg_signature_of(text, backend);
    const GPtrArray *alike = g_hash_table_lookup(catalog->tables->by_former_id, signature->id);
    cg_bug_t *found = NULL;
    for (guint i = 0; alike && i < alike->len; i++) {
        const cg_evidence_t *other = alike->pdata[i];
        if (other->bug && other->finding->config.build == own->config.build &&
            g_str_equal(cg_backend_of(other->finding->config.triple), backend) &&
            (!found || g_str_equal(other->finding->module, own->module)))
            found = other->bug;
    }
    return found;
}

/* One function can hold two faults, and then each is reduced to a rare operation of its own. */
static gboolean blame_other_operations(const cg_bug_t *a, const cg_bug_t *b)
{
    const cg_evidence_t *left = a->best->diagnosed;
    const cg_evidence_t *right = b->best->diagnosed;
    return left && right && left->summary.is_rare && right->summary.is_rare &&
           left->summary.family != right->summary.family;
}

static gboolean link_bugs(cg_bug_t *verified, cg_bug_t *unverified)
{
    if (!verified || !unverified || verified == unverified ||
        blame_other_operations(verified, unverified))
        return FALSE;
    cg_add_once(verified->without_verifier, unverified);
    cg_add_once(unverified->with_verifier, verified);
    return TRUE;
}

static void link_evidence(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    cg_bug_t *bug = evidence->bug;
    const cg_examination_t *examination = evidence->examination;
    if (!examination)
        return;
    cg_bug_t *with = bug_of_text(catalog, evidence, examination->with_verifier);
    cg_bug_t *without = bug_of_text(catalog, evidence, examination->without_verifier);
    link_bugs(with, bug);
    if (link_bugs(bug, without) && !bug->unverified)
        bug->unverified = without;
}

void cg_verifier_link(const cg_catalog_t *catalog)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence)
            link_evidence(catalog, evidence);
    }
}
