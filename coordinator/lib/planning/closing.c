#include "coordinator/lib/planning/closing.h"

#include "coordinator/lib/catalog/internal.h"

static gboolean can_reduce(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    return cg_builds_in_sweep(catalog, evidence->finding->config.build);
}

static gboolean lacks_reduction(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    const json_t *attempt = cg_stored(catalog, CG_TABLE_REDUCTIONS, evidence->finding->number);
    return !evidence->reduction && !cg_is_result_of(attempt, evidence->finding);
}

/* One reduced form is enough, unless only reduced forms can tell the causes apart. */
static void add_reductions(const cg_catalog_t *catalog, const cg_bug_t *bug, GArray *chores)
{
    if (!cg_bug_is_listed(bug) || bug->confirmation != CG_CONFIRMED ||
        bug->status == CG_STATUS_FIXED)
        return;
    gboolean wants_one = !bug->reduced;
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (!can_reduce(catalog, evidence))
            continue;
        if ((wants_one || evidence->signature->opaque) && lacks_reduction(catalog, evidence))
            cg_chores_add(chores, CG_CHORE_REDUCE, evidence, evidence->finding->config.build);
        wants_one = FALSE;
    }
}

/* The sweep before, if its toolchain is another one and is still there. */
static gboolean find_previous(const cg_catalog_t *catalog, cg_side_t *side)
{
    size_t records = json_array_size(catalog->history);
    *side = cg_side_of_record(records > 1 ? json_array_get(catalog->history, records - 2) : NULL);
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(catalog, side->build);
    return toolchain && side->build != catalog->tables->newest.build &&
           cg_toolchain_check(toolchain, NULL);
}

GArray *cg_closing_chores(cg_store_t *store, guint32 sweep, gboolean reduce, GError **error)
{
    g_autoptr(cg_catalog_t) catalog = cg_catalog_load(store, sweep, CG_CATALOG_PLAIN, error);
    if (!catalog)
        return NULL;
    cg_side_t previous;
    gboolean has_previous = find_previous(catalog, &previous);
    GArray *chores = g_array_new(FALSE, FALSE, sizeof(cg_chore_t));
    for (guint i = 0; i < catalog->bugs->len; i++) {
        const cg_bug_t *bug = catalog->bugs->pdata[i];
        guint before = chores->len;
        cg_verdict_chores(catalog, bug, chores);
        if (chores->len > before)
            continue;
        cg_bug_presence(catalog, bug, &catalog->tables->newest, chores);
        if (has_previous && bug->sweep_jobs && cg_bug_is_listed(bug))
            cg_bug_presence(catalog, bug, &previous, chores);
        if (reduce)
            add_reductions(catalog, bug, chores);
    }
    return chores;
}

gboolean cg_closing_store_result(cg_store_t *store, const cg_chore_t *chore, const json_t *result,
                                 GError **error)
{
    static const cg_table_t tables[] = {[CG_CHORE_EXAMINE] = CG_TABLE_EXAMINATIONS,
                                        [CG_CHORE_REPLAY] = CG_TABLE_REPLAYS,
                                        [CG_CHORE_REDUCE] = CG_TABLE_REDUCTIONS};
    g_autoptr(json_t) document = json_deep_copy(result);
    if (!json_object_get(document, "weight")) {
        g_autoptr(cg_finding_t) finding = cg_store_finding(store, chore->finding, error);
        if (!finding)
            return FALSE;
        g_autoptr(json_t) description = cg_finding_to_json(finding);
        json_object_set(document, "weight", json_object_get(description, "weight"));
    }
    g_autofree char *key = chore->kind == CG_CHORE_REPLAY
                               ? cg_replay_key(chore->finding, chore->build)
                               : g_strdup_printf("%u", chore->finding);
    return cg_store_put(store, tables[chore->kind], key, document, error);
}

char *cg_closing_summary(cg_store_t *store, guint32 sweep, guint *new_bugs, GError **error)
{
    g_autoptr(cg_catalog_t) catalog = cg_catalog_load(store, sweep, CG_CATALOG_PLAIN, error);
    if (!catalog)
        return NULL;
    const json_t *record = cg_catalog_record(catalog);
    g_autofree char *key = g_strdup_printf("%u", catalog->sweep->number);
    if (!cg_store_put(store, CG_TABLE_HISTORY, key, record, error))
        return NULL;
    *new_bugs = (guint)(json_array_size(json_object_get(record, "new")) +
                        json_array_size(json_object_get(record, "regressed")));
    return cg_catalog_summary(catalog, cg_store_flags(store));
}
