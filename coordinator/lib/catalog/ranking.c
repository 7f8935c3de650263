/* ranking.c - sorts the bugs by how likely a real program is to meet them. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

enum {
    SURVIVES_O2_POINTS = 5,
    DEFAULT_FLAGS_POINTS = 5,
    USUAL_OPERATION_POINTS = 6,
    USUAL_TYPE_POINTS = 3,
    OWN_TARGET_POINTS = 3,
    POINTS_PER_USAGE = 3,
    SPREAD_POINTS_MAX = 8,
    /* For a bug in this share of a sweep's modules, once they are this many. */
    BLOCKING_POINTS = 8,
    BLOCKING_PERCENT = 10,
    BLOCKING_MODULES_MIN = 5,
    /* What this many backends refuse is optional, and front ends use it only where it works. */
    OPTIONAL_FROM_BACKENDS = 8,
    /* So that no backend swamps the list, each of its bugs costs the next ones a point, up to this.
     */
    REPEAT_PENALTY_MAX = 4
};

/* A clean refusal is often a gap that its backend knows of. A crash never is. */
static const guint outcome_points[CG_OUTCOMES] = {
    [CG_ASSERTION] = 5, [CG_UNREACHABLE] = 3, [CG_SIGNAL] = 5, [CG_VERIFIER] = 4,
    [CG_TIMEOUT] = 5,   [CG_MEMORY] = 4,      [CG_FATAL] = 3,  [CG_DIAGNOSTIC] = 1,
};

static const guint usage_points[] = {
    [CG_USAGE_RARE] = 0, [CG_USAGE_LOW] = 1,       [CG_USAGE_MEDIUM] = 2,
    [CG_USAGE_HIGH] = 4, [CG_USAGE_VERY_HIGH] = 4, [CG_USAGE_HIGHEST] = 5,
};

/* The first that differs decides; smaller is earlier. */
enum {
    BY_STATUS,
    BY_IGNORED,
    BY_VERDICT,
    BY_UPSTREAM,
    BY_CONFIRMATION,
    BY_DIAGNOSIS,
    BY_POINTS,
    BY_MODULES,
    BY_JOBS,
    CRITERIA
};

struct place {
    cg_bug_t *bug;
    const cg_backend_t *backend; /* of the finding that earned its points */
    gint64 criteria[CRITERIA];
};

guint cg_backend_points(const cg_finding_t *finding)
{
    return cg_backend(finding->config.triple)->usage;
}

/* What is known of one finding. Without a diagnosis, its IR counts as unusual. */
struct merits {
    const cg_backend_t *backend;
    gboolean is_diagnosed, is_own_target, needs_flags, survives_o2, is_usual_operation,
        is_usual_type;
    guint points;
};

static gboolean is_optional(const cg_evidence_t *diagnosed)
{
    g_autoptr(GPtrArray) backends = g_ptr_array_new();
    CG_EACH_POINTER (const char, trigger, diagnosed->diagnosis->triggers)
        cg_add_once(backends, cg_trigger_backend(trigger));
    return diagnosed->refusal && backends->len >= OPTIONAL_FROM_BACKENDS &&
           diagnosed->backend->usage < CG_USAGE_HIGHEST;
}

static struct merits merits_of(const cg_evidence_t *evidence)
{
    const cg_finding_t *finding = evidence->finding;
    const cg_evidence_t *diagnosed = evidence->diagnosed;
    struct merits merits = {
        .backend = cg_backend(finding->config.triple),
        .is_diagnosed = diagnosed != NULL,
        .is_own_target = *finding->own_triple &&
                         cg_backend(finding->own_triple) == cg_backend(finding->config.triple),
        .needs_flags =
            diagnosed ? diagnosed->diagnosis->needs_flags : finding->config.isel != CG_ISEL_DEFAULT,
        .survives_o2 = diagnosed && diagnosed->diagnosis->survives_o2,
        .is_usual_operation = diagnosed && !diagnosed->summary.is_exotic && !is_optional(diagnosed),
        .is_usual_type = diagnosed && diagnosed->summary.type_rarity < CG_TYPE_RARE,
    };
    /* Few programs for a GPU hold what was written for a CPU, and few force another selector. */
    gboolean is_host_code_on_gpu = merits.backend->traits & CG_GPU_MEMORY && !merits.is_own_target;
    cg_usage_t usage = merits.backend->usage;
    if (is_host_code_on_gpu || (finding->config.isel != CG_ISEL_DEFAULT && merits.needs_flags))
        usage = MIN(usage, CG_USAGE_MEDIUM);
    merits.points = usage_points[usage] * POINTS_PER_USAGE +
                    (evidence->refusal ? 1 : outcome_points[evidence->signature->outcome]) +
                    merits.is_own_target * OWN_TARGET_POINTS +
                    !merits.needs_flags * DEFAULT_FLAGS_POINTS +
                    merits.survives_o2 * SURVIVES_O2_POINTS +
                    merits.is_usual_operation * USUAL_OPERATION_POINTS +
                    merits.is_usual_type * USUAL_TYPE_POINTS;
    return merits;
}

static struct merits best_merits(const cg_bug_t *bug)
{
    struct merits best = merits_of(bug->best);
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        struct merits next = merits_of(evidence);
        if (next.points > best.points && !cg_evidence_is_noise(evidence))
            best = next;
    }
    return best;
}

static char *explain(const cg_catalog_t *catalog, const cg_bug_t *bug, struct merits merits)
{
    GString *why = g_string_new(NULL);
    if (merits.is_diagnosed)
        g_string_printf(why, "Its IR is %s and %s -O2",
                        !merits.is_usual_operation ? "of a kind that few front ends emit"
                        : merits.is_usual_type     ? "ordinary"
                                                   : "on an unusual type",
                        merits.survives_o2 ? "survives" : "does not survive");
    else
        g_string_assign(why, "It was not diagnosed, so it follows the bugs that were");
    g_string_append_printf(why, "; it fails with %s flags on %s, a %s backend",
                           merits.needs_flags ? "special" : "default",
                           cg_backend_title(merits.backend->name),
                           merits.backend->usage >= CG_USAGE_HIGH ? "widely used" : "less used");
    if (bug->sweep_modules > 1)
        g_string_append_printf(why,
                               "; it blocks %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " modules",
                               bug->sweep_modules, (guint64)catalog->sweep->modules);
    return g_string_free(g_string_append_c(why, '.'), FALSE);
}

/* Two points for each doubling of the modules that it blocks. */
static guint spread_points(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    gboolean is_blocking =
        bug->sweep_modules >= BLOCKING_MODULES_MIN &&
        bug->sweep_modules * 100 >= (guint64)catalog->sweep->modules * BLOCKING_PERCENT;
    return MIN(2 * (g_bit_storage(bug->modules) - 1), SPREAD_POINTS_MAX) +
           is_blocking * BLOCKING_POINTS;
}

/* Present bugs, then those that now show as another bug, then fixed ones. */
static int age_of(const cg_bug_t *bug)
{
    return bug->status == CG_STATUS_FIXED ? 2 : bug->status == CG_STATUS_CHANGED;
}

/* Noise is ranked only by how many modules it blocks. */
static struct place place_of(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    gboolean is_bug = bug->verdict == CG_VERDICT_BUG;
    struct merits merits = best_merits(bug);
    guint points = merits.points + spread_points(catalog, bug) + cg_bug_is_new_or_regressed(bug);
    bug->why = is_bug ? explain(catalog, bug, merits) : g_strdup("");
    return (struct place){bug,
                          merits.backend,
                          {
                              [BY_STATUS] = age_of(bug),
                              [BY_IGNORED] = bug->ignored,
                              [BY_VERDICT] = bug->verdict,
                              [BY_UPSTREAM] = bug->is_reported,
                              [BY_CONFIRMATION] = is_bug ? bug->confirmation : 0,
                              [BY_DIAGNOSIS] = is_bug && !bug->is_diagnosed,
                              [BY_POINTS] = is_bug ? -(gint64)points : 0,
                              [BY_MODULES] = -(gint64)bug->modules,
                              [BY_JOBS] = -(gint64)bug->jobs,
                          }};
}

/* PLACES are sorted by all else. */
static void penalize_repeats(GArray *places)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    CG_EACH (struct place, place, places) {
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(seen, place->backend));
        if (place->bug->verdict != CG_VERDICT_BUG)
            continue;
        place->criteria[BY_POINTS] += MIN(before, REPEAT_PENALTY_MAX);
        g_hash_table_insert(seen, (gpointer)place->backend, GUINT_TO_POINTER(before + 1));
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
                     other->is_reported == bug->is_reported &&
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
    penalize_repeats(places);
    g_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++)
        g_array_index(places, struct place, i).bug->rank = i;
    list_verifier_pairs_together(catalog->bugs, places);
    for (guint i = 0; i < catalog->bugs->len; i++)
        ((cg_bug_t *)catalog->bugs->pdata[i])->rank = i;
}
