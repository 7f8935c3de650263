/* commits.c - gives bugs the commits that bisections have found for their members. */
#include "coordinator/lib/catalog/internal.h"

static const cg_bisection_t *later_of(const cg_bisection_t *a, const cg_bisection_t *b)
{
    return !a || (b && b->time > a->time) ? b : a;
}

void cg_read_bisections(const cg_catalog_t *catalog)
{
    g_autoptr(GList) all = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_BISECTIONS]);
    for (const GList *each = all; each; each = each->next) {
        const cg_bisection_t *bisection = each->data;
        CG_EACH_POINTER (const char, key, bisection->keys) {
            cg_evidence_t *evidence = cg_evidence_with_key(catalog, key);
            if (evidence)
                evidence->bisections[bisection->goal] =
                    later_of(evidence->bisections[bisection->goal], bisection);
        }
    }
}

/* Whether MEMBER passes on BUILD or a later one, and after that fails again. */
static gboolean came_back_after(const cg_catalog_t *catalog, const GPtrArray *member,
                                const char *build)
{
    gboolean is_later = FALSE;
    gboolean has_passed = FALSE;
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        is_later |= toolchain->build == build;
        cg_presence_state_t state =
            is_later ? cg_member_presence(catalog, member, toolchain->build) : CG_PRESENCE_UNKNOWN;
        if (has_passed && state == CG_PRESENCE_FAILS)
            return TRUE;
        has_passed |= state == CG_PRESENCE_PASSES;
    }
    return FALSE;
}

const cg_bisection_t *cg_member_bisection(const cg_catalog_t *catalog, const GPtrArray *member,
                                          cg_goal_t goal)
{
    const cg_bisection_t *latest = NULL;
    CG_EACH_POINTER (const cg_evidence_t, evidence, member)
        latest = later_of(latest, evidence->bisections[goal]);
    return latest && !came_back_after(catalog, member, latest->build) ? latest : NULL;
}

gboolean cg_member_precedes(const cg_catalog_t *catalog, const GPtrArray *member, const char *id)
{
    const GPtrArray *others = g_hash_table_lookup(catalog->tables->by_former_id, id);
    for (guint i = 0; others && i < others->len; i++) {
        const cg_evidence_t *other = others->pdata[i];
        CG_EACH_POINTER (const cg_evidence_t, own, member) {
            if (own->backend == other->backend &&
                own->finding->config.build == other->finding->config.build &&
                (!own->reduction || *own->reduction->unfinished ||
                 g_str_equal(own->finding->module, other->finding->module)))
                return TRUE;
        }
    }
    return FALSE;
}

/* FIRST has a commit. One that fails at the end of the same range cannot have that commit. */
static gboolean contradicts(const cg_bisection_t *first, const cg_bisection_t *other)
{
    if (*cg_bisected_hash(other))
        return other->commit.hash != first->commit.hash;
    return other && other->fails_at_bound && other->bound == first->bound;
}

GPtrArray *cg_members_of_other_commits(const cg_catalog_t *catalog, const GPtrArray *members)
{
    GPtrArray *others = g_ptr_array_new();
    for (cg_goal_t goal = 0; goal < CG_GOALS && members->len > 1 && !others->len; goal++) {
        const cg_bisection_t *first = NULL;
        for (guint i = 0; i < members->len && !*cg_bisected_hash(first); i++)
            first = cg_member_bisection(catalog, members->pdata[i], goal);
        for (guint i = 0; i < members->len && *cg_bisected_hash(first); i++) {
            if (contradicts(first, cg_member_bisection(catalog, members->pdata[i], goal)))
                g_ptr_array_add(others, members->pdata[i]);
        }
    }
    return others;
}

static gboolean was_bisected(const cg_bug_t *bug)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (evidence->bisections[CG_FIRST_BAD] || evidence->bisections[CG_FIXING])
            return TRUE;
    }
    return FALSE;
}

/* One member dates a bug, but to fix it a commit must fix them all. */
void cg_find_commits(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    if (!was_bisected(bug) || bug->confirmation >= CG_FLAKY)
        return;
    g_autoptr(GPtrArray) members = cg_bug_members(catalog, bug);
    gboolean is_all_fixed = TRUE;
    CG_EACH_POINTER (const GPtrArray, member, members) {
        for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
            const cg_bisection_t *own = cg_member_bisection(catalog, member, goal);
            if (own && !own->fails_at_bound && !*cg_bug_commit(bug, goal))
                bug->bisections[goal] = own;
        }
        is_all_fixed &= *cg_bisected_hash(cg_member_bisection(catalog, member, CG_FIXING)) != '\0';
    }
    if (!is_all_fixed && *cg_bug_commit(bug, CG_FIXING))
        bug->bisections[CG_FIXING] = NULL;
}
