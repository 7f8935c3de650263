/* ranking.c - sorts the bugs: live regressions first, and then by how likely a real program is to
 * meet them. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"
#include "proto/model/growth.h"

enum {
    SURVIVES_O2_POINTS = 5,
    DEFAULT_FLAGS_POINTS = 5,
    USUAL_OPERATION_POINTS = 6,
    USUAL_TYPE_POINTS = 3,
    OWN_TARGET_POINTS = 3,
    OUT_OF_PLACE_POINTS = 22,
    CHANGED_POINTS = 10,
    POINTS_PER_USAGE = 3,
    SPREAD_POINTS_MAX = 8,
    /* For a bug in this share of a sweep's modules, once they are this many. */
    BLOCKING_POINTS = 8,
    BLOCKING_PERCENT = 10,
    BLOCKING_MODULES_MIN = 5,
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
    BY_NEWEST_BUILD,
    BY_UPSTREAM,
    BY_CONFIRMATION,
    BY_REGRESSION,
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
    guint penalty; /* that CRITERIA include */
};

guint cg_backend_points(const cg_finding_t *finding)
{
    return cg_backend(finding->config.triple)->usage;
}

/* What is known of one finding. Without a diagnosis, its IR counts as unusual. */
struct merits {
    const cg_backend_t *backend;
    gboolean is_diagnosed, is_own_target, needs_flags, survives_o2, is_usual_operation,
        is_usual_type, is_out_of_place;
    int points;
};

static gboolean is_optional(const cg_evidence_t *diagnosed)
{
    return diagnosed->refusal && cg_backends_triggered(diagnosed) >= CG_OPTIONAL_FROM_BACKENDS &&
           diagnosed->backend->usage < CG_USAGE_HIGHEST;
}

/* Growing calls a target's intrinsic, or one for a special purpose, with whatever the verifier
 * takes. A front end knows which types, features and surroundings it needs. */
static gboolean is_out_of_place(const cg_evidence_t *evidence)
{
    const cg_ir_summary_t *summary = evidence->diagnosed ? &evidence->diagnosed->summary : NULL;
    if (!summary || !cg_is_grown_name(evidence->finding->module) ||
        !g_str_has_prefix(summary->name, "llvm."))
        return FALSE;
    return summary->is_exotic || g_str_equal(summary->name, summary->operation) ||
           cg_backend_owning(CG_INTRINSICS, cg_span_of(summary->name));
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
        .is_out_of_place = is_out_of_place(evidence),
    };
    /* Few programs for a GPU hold what was written for a CPU, and few force another selector. */
    gboolean is_host_code_on_gpu = merits.backend->traits & CG_GPU_MEMORY && !merits.is_own_target;
    cg_usage_t usage = merits.backend->usage;
    if (is_host_code_on_gpu || (finding->config.isel != CG_ISEL_DEFAULT && merits.needs_flags))
        usage = MIN(usage, CG_USAGE_MEDIUM);
    guint points = usage_points[usage] * POINTS_PER_USAGE +
                   (evidence->refusal ? 1 : outcome_points[evidence->signature->outcome]) +
                   merits.is_own_target * OWN_TARGET_POINTS +
                   !merits.needs_flags * DEFAULT_FLAGS_POINTS +
                   merits.survives_o2 * SURVIVES_O2_POINTS +
                   merits.is_usual_operation * USUAL_OPERATION_POINTS +
                   merits.is_usual_type * USUAL_TYPE_POINTS;
    merits.points = (int)points - merits.is_out_of_place * OUT_OF_PLACE_POINTS;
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
    if (bug->passes_from)
        g_string_printf(why, "It passes on LLVM %s, so it follows the live bugs. ",
                        cg_toolchain_label(bug->passes_from));
    else if (cg_bug_is_gone(bug))
        g_string_assign(why, "A later commit fixes it, so it follows the live bugs. ");
    else if (!bug->regressed_after && cg_bug_is_regression(bug))
        g_string_assign(why, "It is a regression. ");
    else if (bug->regressed_after)
        g_string_printf(why, "It is a regression since LLVM %s. ",
                        cg_toolchain_label(bug->regressed_after));
    if (merits.is_diagnosed)
        g_string_append_printf(why, "Its IR is %s and %s -O2",
                               !merits.is_usual_operation || merits.is_out_of_place
                                   ? "of a kind that few front ends emit"
                               : merits.is_usual_type ? "ordinary"
                                                      : "on an unusual type",
                               merits.survives_o2 ? "survives" : "does not survive");
    else
        g_string_append(why, "It was not diagnosed, so it follows the bugs that were");
    g_string_append_printf(why, "; it fails with %s flags on %s, a %s backend",
                           merits.needs_flags ? "special" : "default",
                           cg_backend_title(merits.backend->name),
                           merits.backend->usage >= CG_USAGE_HIGH ? "widely used" : "less used");
    if (bug->corpus_modules > 1)
        g_string_append_printf(why,
                               "; it blocks %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " modules",
                               bug->corpus_modules, (guint64)catalog->sweep->modules);
    return g_string_free(g_string_append_c(why, '.'), FALSE);
}

/* Two points for each doubling of the modules that it blocks. Growing keeps modules because they
 * fail, so those say nothing. */
static guint spread_points(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    guint64 modules = bug->corpus_modules;
    gboolean is_blocking = modules >= BLOCKING_MODULES_MIN &&
                           modules * 100 >= (guint64)catalog->sweep->modules * BLOCKING_PERCENT;
    return MIN(2 * (g_bit_storage(modules) - 1), SPREAD_POINTS_MAX) + is_blocking * BLOCKING_POINTS;
}

/* The more recent a live regression, the higher. */
static gint64 recency_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    if (!cg_bug_is_regression(bug) || cg_bug_is_gone(bug))
        return 0;
    /* A bug that only a bisection has dated came just before its first build. */
    const cg_toolchain_t *oldest = (const cg_toolchain_t *)catalog->toolchains->data;
    if (!bug->regressed_after && bug->timeline->len)
        return MAX(g_array_index(bug->timeline, cg_stretch_t, 0).first - oldest, 1);
    return bug->regressed_after ? bug->regressed_after - oldest + 1 : 1;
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
    gint64 points =
        merits.points + (gint64)spread_points(catalog, bug) + cg_bug_is_new_or_regressed(bug);
    /* A maintainer will not see this failure, but another. */
    if (bug->timeline->len &&
        g_array_index(bug->timeline, cg_stretch_t, bug->timeline->len - 1).state ==
            CG_PRESENCE_CHANGED)
        points -= CHANGED_POINTS;
    bug->why = is_bug ? explain(catalog, bug, merits) : g_strdup("");
    return (struct place){bug,
                          merits.backend,
                          {
                              [BY_STATUS] = age_of(bug),
                              [BY_IGNORED] = bug->ignored,
                              [BY_VERDICT] = bug->verdict,
                              [BY_NEWEST_BUILD] = is_bug && cg_bug_is_gone(bug),
                              [BY_REGRESSION] = is_bug ? -recency_of(catalog, bug) : 0,
                              [BY_UPSTREAM] = bug->is_reported,
                              [BY_CONFIRMATION] = is_bug ? bug->confirmation : 0,
                              [BY_DIAGNOSIS] = is_bug && !bug->is_diagnosed,
                              [BY_POINTS] = is_bug ? -points : 0,
                              [BY_MODULES] = -(gint64)(is_bug ? bug->corpus_modules : bug->modules),
                              [BY_JOBS] = -(gint64)bug->jobs,
                          },
                          0};
}

static const char *backend_of(const struct place *place)
{
    return place->backend->name;
}

static const cg_ir_summary_t *summary_of(const struct place *place)
{
    static const cg_ir_summary_t none = {"", "", "", "", "", "", "", .conditions = ""};
    const cg_evidence_t *diagnosed = place->bug->best->diagnosed;
    return diagnosed && diagnosed->summary.is_clear ? &diagnosed->summary : &none;
}

static const char *operation_of(const struct place *place)
{
    return summary_of(place)->computes ? summary_of(place)->family : "";
}

static const char *namespace_of(const struct place *place)
{
    return summary_of(place)->intrinsic_group;
}

static const char *odd_element_of(const struct place *place)
{
    const cg_ir_summary_t *summary = summary_of(place);
    return summary->type_rarity && !summary->has_usual_element ? summary->element : "";
}

static const char *forced_selector_of(const struct place *place)
{
    const cg_evidence_t *diagnosed = place->bug->best->diagnosed;
    return diagnosed && diagnosed->reduction->config.isel != CG_ISEL_DEFAULT ? "forced" : "";
}

static const char *message_of(const struct place *place)
{
    return place->bug->best->signature->normalised;
}

/* So that no family of bugs floods the top of the list, a bug loses points for each better one that
 * it has something in common with. */
static const struct likeness {
    const char *(*of)(const struct place *place); /* "" if it has none */
    guint points, most;
} likenesses[] = {
    {backend_of, 1, 4},      {operation_of, 8, 24}, {namespace_of, 4, 16},
    {odd_element_of, 3, 12}, {message_of, 6, 24},   {forced_selector_of, 3, 12},
};

enum {
    LIKENESSES = G_N_ELEMENTS(likenesses)
};

static int compare_places(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const struct place *left = a;
    const struct place *right = b;
    for (guint i = 0; i < CRITERIA; i++) {
        if (left->criteria[i] != right->criteria[i])
            return CG_ORDER(left->criteria[i], right->criteria[i]);
    }
    return strcmp(left->bug->id, right->bug->id);
}

/* SEEN counts, for each likeness, the traits of the bugs so far. With IS_TAKEN, PLACE's are added.
 */
static guint penalty_of(const struct place *place, GHashTable **seen, gboolean is_taken)
{
    guint penalty = 0;
    for (size_t i = 0; i < LIKENESSES && place->bug->verdict == CG_VERDICT_BUG; i++) {
        const char *trait = likenesses[i].of(place);
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(seen[i], trait));
        penalty += MIN(before * likenesses[i].points, likenesses[i].most);
        if (is_taken && *trait)
            g_hash_table_insert(seen[i], (gpointer)trait, GUINT_TO_POINTER(before + 1));
    }
    return penalty;
}

/* Takes the best bug again and again. Penalties only grow, so only the first one's is checked. */
static GArray *in_order(GArray *places)
{
    GArray *ordered = g_array_sized_new(FALSE, FALSE, sizeof(struct place), places->len);
    GHashTable *seen[LIKENESSES];
    for (size_t i = 0; i < LIKENESSES; i++)
        seen[i] = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GSequence) waiting = g_sequence_new(NULL);
    CG_EACH (struct place, place, places)
        g_sequence_insert_sorted(waiting, place, compare_places, NULL);
    while (!g_sequence_is_empty(waiting)) {
        GSequenceIter *first = g_sequence_get_begin_iter(waiting);
        struct place *place = g_sequence_get(first);
        guint penalty = penalty_of(place, seen, FALSE);
        if (penalty == place->penalty) {
            penalty_of(place, seen, TRUE);
            g_array_append_vals(ordered, place, 1);
            g_sequence_remove(first);
            continue;
        }
        place->criteria[BY_POINTS] += penalty - place->penalty;
        place->penalty = penalty;
        g_sequence_sort_changed(first, compare_places, NULL);
    }
    for (size_t i = 0; i < LIKENESSES; i++)
        g_hash_table_unref(seen[i]);
    return ordered;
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
                     !other->passes_from == !bug->passes_from &&
                     other->regressed_after == bug->regressed_after &&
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

static gboolean came_together(const cg_bug_t *a, const cg_bug_t *b)
{
    return cg_bug_commit(a, CG_FIRST_BAD) == cg_bug_commit(b, CG_FIRST_BAD) &&
           cg_bug_is_listed(a) == cg_bug_is_listed(b) && age_of(a) == age_of(b) &&
           cg_bug_is_gone(a) == cg_bug_is_gone(b);
}

/* The bugs of one first bad commit follow the best of them. */
static void list_commits_together(GPtrArray *bugs)
{
    for (guint i = 0; i < bugs->len; i++) {
        for (guint j = i + 1; j < bugs->len && *cg_bug_commit(bugs->pdata[i], CG_FIRST_BAD); j++) {
            cg_bug_t *bug = bugs->pdata[j];
            if (!came_together(bugs->pdata[i], bug))
                continue;
            i++;
            memmove(&bugs->pdata[i + 1], &bugs->pdata[i], (j - i) * sizeof(gpointer));
            bugs->pdata[i] = bug;
        }
    }
}

void cg_rank_bugs(cg_catalog_t *catalog)
{
    g_autoptr(GArray) unsorted = g_array_new(FALSE, FALSE, sizeof(struct place));
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        struct place place = place_of(catalog, bug);
        g_array_append_val(unsorted, place);
    }
    g_autoptr(GArray) places = in_order(unsorted);
    for (guint i = 0; i < places->len; i++)
        g_array_index(places, struct place, i).bug->rank = i;
    list_verifier_pairs_together(catalog->bugs, places);
    list_commits_together(catalog->bugs);
    for (guint i = 0; i < catalog->bugs->len; i++)
        ((cg_bug_t *)catalog->bugs->pdata[i])->rank = i;
}
