/* ranking.c - puts what deserves attention first. */
#include <string.h>

#include "coordinator/catalog/parts.h"
#include "proto/backend.h"

enum {
    OWN_TARGET_POINTS = 5,
    DEFAULT_SELECTOR_POINTS = 4,
    SPREAD_POINTS_MAX = 3,
    NEW_POINTS = 1,
    CRITERIA = 7
};

static const guint outcome_points[CG_OUTCOMES] = {
    [CG_ASSERTION] = 6, [CG_UNREACHABLE] = 6, [CG_SIGNAL] = 6, [CG_VERIFIER] = 5,
    [CG_TIMEOUT] = 4,   [CG_FATAL] = 3,       [CG_MEMORY] = 2,
};

static const struct {
    const char *backend;
    guint points;
} backend_points[] = {
    {"x86", 4},     {"aarch64", 4},     {"arm", 3},   {"riscv", 3},
    {"amdgpu", 2},  {"webassembly", 2}, {"nvptx", 2}, {"powerpc", 2},
    {"systemz", 1}, {"loongarch", 1},   {"mips", 1},  {"bpf", 1},
};

struct place {
    cg_bug_t *bug;
    gint64 criteria[CRITERIA]; /* the first that differs decides; smaller is earlier */
};

static guint points_for_backends(const cg_bug_t *bug)
{
    for (size_t i = 0; i < G_N_ELEMENTS(backend_points); i++) {
        if (g_ptr_array_find(bug->backends, g_intern_static_string(backend_points[i].backend),
                             NULL))
            return backend_points[i].points;
    }
    return 0;
}

static gboolean is_on_own_target(const cg_bug_t *bug)
{
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_finding_t *finding = ((cg_evidence_t *)bug->evidence->pdata[i])->finding;
        if (*finding->own_triple &&
            g_str_equal(cg_backend_of(finding->own_triple), cg_backend_of(finding->config.triple)))
            return TRUE;
    }
    return FALSE;
}

static gboolean needs_no_selector(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    for (guint i = 0; i < bug->tallies->len; i++) {
        const cg_tally_t *tally = &g_array_index(bug->tallies, cg_tally_t, i);
        if (tally->hit && cg_catalog_config(catalog, tally->config)->isel == CG_ISEL_DEFAULT)
            return TRUE;
    }
    return bug->best->finding->config.isel == CG_ISEL_DEFAULT;
}

static guint points(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    gboolean fresh = bug->status == CG_STATUS_NEW || bug->status == CG_STATUS_REGRESSED;
    guint spread = MIN(g_bit_storage(bug->modules) / 2, SPREAD_POINTS_MAX);
    return outcome_points[bug->best->signature->outcome] +
           is_on_own_target(bug) * OWN_TARGET_POINTS +
           needs_no_selector(catalog, bug) * DEFAULT_SELECTOR_POINTS + points_for_backends(bug) +
           spread + fresh * NEW_POINTS;
}

/* Noise is ranked only by how many modules it blocks. */
static struct place place_of(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    gboolean is_bug = bug->verdict == CG_VERDICT_BUG;
    return (struct place){bug,
                          {bug->status == CG_STATUS_FIXED ? 2 : bug->became != NULL, bug->ignored,
                           bug->verdict, is_bug ? bug->confirmation : 0,
                           is_bug ? -(gint64)points(catalog, bug) : 0, -(gint64)bug->modules,
                           -(gint64)bug->jobs}};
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

void cg_rank_bugs(cg_catalog_t *catalog)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
    for (guint i = 0; i < catalog->bugs->len; i++) {
        struct place place = place_of(catalog, catalog->bugs->pdata[i]);
        g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    for (guint i = 0; i < places->len; i++) {
        cg_bug_t *bug = g_array_index(places, struct place, i).bug;
        catalog->bugs->pdata[i] = bug;
        bug->rank = i;
    }
}
