/* ranking.c - sorts the bugs, the most important first. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

enum {
    OWN_TARGET_POINTS = 5,
    DEFAULT_SELECTOR_POINTS = 4,
    SPREAD_POINTS_MAX = 3,
    NEW_POINTS = 1,
    TURN_LENGTH = 3 /* bugs of one backend and outcome */
};

static const guint outcome_points[CG_OUTCOMES] = {
    [CG_ASSERTION] = 6, [CG_UNREACHABLE] = 6, [CG_SIGNAL] = 6, [CG_VERIFIER] = 5,
    [CG_TIMEOUT] = 4,   [CG_FATAL] = 3,       [CG_MEMORY] = 2,
};

/* By how widely a backend is used: the round in which its first bugs come, and their points. */
static const struct standing {
    guint round, points;
} standings[] = {
    [CG_USAGE_RARE] = {2, 0}, [CG_USAGE_LOW] = {1, 0},       [CG_USAGE_MEDIUM] = {1, 1},
    [CG_USAGE_HIGH] = {0, 2}, [CG_USAGE_VERY_HIGH] = {0, 3}, [CG_USAGE_HIGHEST] = {0, 4},
};
static const struct standing no_backend = {0, 0};

/* The first that differs decides; smaller is earlier. */
enum {
    BY_STATUS,
    BY_IGNORED,
    BY_VERDICT,
    BY_CONFIRMATION,
    BY_ROUND,
    BY_POINTS,
    BY_MODULES,
    BY_JOBS,
    CRITERIA
};

struct place {
    cg_bug_t *bug;
    gint64 criteria[CRITERIA];
};

guint cg_backend_points(const cg_finding_t *finding)
{
    return standings[cg_backend(finding->config.triple)->usage].points;
}

/* That of its most used backend. */
static const struct standing *standing_of(const cg_bug_t *bug)
{
    const struct standing *best = &no_backend;
    for (guint i = 0; i < bug->backends->len; i++) {
        const struct standing *next = &standings[cg_backend(bug->backends->pdata[i])->usage];
        if (!i || next->round < best->round || next->points > best->points)
            best = next;
    }
    return best;
}

static gboolean is_on_own_target(const cg_bug_t *bug)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        const cg_finding_t *finding = evidence->finding;
        if (*finding->own_triple &&
            g_str_equal(cg_backend_of(finding->own_triple), cg_backend_of(finding->config.triple)))
            return TRUE;
    }
    return FALSE;
}

static gboolean needs_no_selector(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    CG_EACH (const cg_tally_t, tally, bug->tallies) {
        if (tally->hit && cg_catalog_config(catalog, tally->config)->isel == CG_ISEL_DEFAULT)
            return TRUE;
    }
    return bug->best->finding->config.isel == CG_ISEL_DEFAULT;
}

static guint points(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    guint spread = MIN(g_bit_storage(bug->modules) / 2, SPREAD_POINTS_MAX);
    return outcome_points[bug->best->signature->outcome] +
           is_on_own_target(bug) * OWN_TARGET_POINTS +
           needs_no_selector(catalog, bug) * DEFAULT_SELECTOR_POINTS + standing_of(bug)->points +
           spread + cg_bug_is_new_or_regressed(bug) * NEW_POINTS;
}

/* Present bugs, then those that now show as another bug, then fixed ones. */
static int age_of(const cg_bug_t *bug)
{
    return bug->status == CG_STATUS_FIXED ? 2 : bug->became != NULL;
}

/* Noise is ranked only by how many modules it blocks. */
static struct place place_of(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    gboolean is_bug = bug->verdict == CG_VERDICT_BUG;
    return (struct place){bug,
                          {
                              [BY_STATUS] = age_of(bug),
                              [BY_IGNORED] = bug->ignored,
                              [BY_VERDICT] = bug->verdict,
                              [BY_CONFIRMATION] = is_bug ? bug->confirmation : 0,
                              [BY_POINTS] = is_bug ? -(gint64)points(catalog, bug) : 0,
                              [BY_MODULES] = -(gint64)bug->modules,
                              [BY_JOBS] = -(gint64)bug->jobs,
                          }};
}

/* So that no backend swamps the list, a round has only a few bugs of each backend and outcome.
 * Bugs of several backends count as one backend. PLACES are sorted by all else. */
static void deal_rounds(GArray *places)
{
    g_autoptr(GHashTable) dealt = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH (struct place, place, places) {
        const cg_bug_t *bug = place->bug;
        if (bug->verdict != CG_VERDICT_BUG)
            continue;
        char *kind = g_strjoin(" ", cg_outcome_name(bug->best->signature->outcome),
                               bug->backends->len == 1 ? bug->backends->pdata[0] : "", NULL);
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(dealt, kind));
        g_hash_table_insert(dealt, kind, GUINT_TO_POINTER(before + 1));
        place->criteria[BY_ROUND] = standing_of(bug)->round + before / TURN_LENGTH;
    }
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const struct place *left = a;
    const struct place *right = b;
    for (guint i = 0; i < CRITERIA; i++) {
        if (left->criteria[i] != right->criteria[i])
            return CG_ORDER(left->criteria[i], right->criteria[i]);
    }
    return strcmp(left->bug->id, right->bug->id);
}

static gint compare_ranks(gconstpointer a, gconstpointer b)
{
    return CG_ORDER((*(cg_bug_t *const *)a)->rank, (*(cg_bug_t *const *)b)->rank);
}

const cg_bug_t *cg_bug_leader(const cg_bug_t *bug)
{
    const cg_bug_t *other = bug->unverified;
    gboolean leads = other && !other->unverified && cg_bug_is_listed(other) &&
                     cg_bug_is_listed(bug) && age_of(other) == age_of(bug) &&
                     (other->confirmation < CG_FLAKY || bug->confirmation >= CG_FLAKY);
    return leads ? other : NULL;
}

/* Lists the verifier's complaint right after the crash that the same fault causes without it. */
static void list_verifier_pairs_together(GPtrArray *bugs, const GArray *places)
{
    CG_EACH_POINTER (cg_bug_t, bug, bugs) {
        g_ptr_array_sort(bug->with_verifier, compare_ranks);
        g_ptr_array_sort(bug->without_verifier, compare_ranks);
    }
    guint count = 0;
    for (guint i = 0; i < places->len; i++) {
        cg_bug_t *bug = g_array_index(places, struct place, i).bug;
        if (!cg_bug_leader(bug))
            bugs->pdata[count++] = bug;
        for (guint j = 0; j < bug->with_verifier->len; j++) {
            if (cg_bug_leader(bug->with_verifier->pdata[j]) == bug)
                bugs->pdata[count++] = bug->with_verifier->pdata[j];
        }
    }
}

void cg_rank_bugs(cg_catalog_t *catalog)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        struct place place = place_of(catalog, bug);
        g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    deal_rounds(places);
    g_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++)
        g_array_index(places, struct place, i).bug->rank = i;
    list_verifier_pairs_together(catalog->bugs, places);
    for (guint i = 0; i < catalog->bugs->len; i++)
        ((cg_bug_t *)catalog->bugs->pdata[i])->rank = i;
}
