/* gate.c - what follows from a comparison: an exit status, and whether its build is trusted. */
#include "coordinator/lib/catalog/comparison.h"
#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"

int cg_comparison_exit_status(const cg_comparison_t *comparison, GError **error)
{
    if (comparison->baseline == comparison->tested) {
        cg_fail(error, CG_ERROR_USAGE, "--fail-on regression: " CG_SAME_BUILD);
        return CG_EXIT_USAGE;
    }
    cg_gate_t gate = cg_comparison_gate(comparison);
    if (gate != CG_GATE_UNDECIDED)
        return gate == CG_GATE_FAILED ? CG_EXIT_CONDITION : CG_EXIT_DONE;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot tell whether a job broke: %s",
            comparison->obstacle ? comparison->obstacle : "not all of the sweep has run yet");
    return CG_EXIT_ENVIRONMENT;
}

/* A retry replaces a result, but a pass on another corpus or matrix does not. */
static char *key_of(const char *baseline, const char *tested, const cg_sweep_description_t *sweep)
{
    return g_strjoin(":", tested, baseline, sweep->identity, NULL);
}

gboolean cg_gate_save(const cg_comparison_t *comparison, const cg_sweep_t *sweep, cg_store_t *store,
                      GError **error)
{
    cg_gate_result_t result = {comparison->tested->build, cg_comparison_gate(comparison)};
    /* The part that ends last has the result, and another may be later to store its own. */
    if (comparison->baseline == comparison->tested ||
        (comparison->is_partial && result.result == CG_GATE_UNDECIDED))
        return TRUE;
    g_autofree char *key = key_of(comparison->baseline->build, result.tested, sweep->description);
    return cg_store_put(store, CG_TABLE_GATES, key, &result, error);
}

/* A sweep that was interrupted, or that an earlier release ran, has stored no result. */
static gboolean count_unsaved(const cg_catalog_t *catalog, cg_store_t *store,
                              const cg_sweep_description_t *asked, guint counts[CG_GATE_RESULTS],
                              GError **error)
{
    g_autofree char *key = key_of(asked->baseline, asked->tested, asked);
    if (g_hash_table_contains(catalog->tables->stored[CG_TABLE_GATES], key))
        return TRUE;
    const cg_toolchain_t *baseline = cg_catalog_toolchain(catalog, asked->baseline);
    const cg_toolchain_t *tested = cg_catalog_toolchain(catalog, asked->tested);
    if (!baseline || !tested) {
        counts[CG_GATE_UNDECIDED]++;
        return TRUE;
    }
    g_autoptr(cg_sweep_t) sweep = cg_sweep_load(store, asked->number, error);
    g_autoptr(cg_comparison_t) comparison =
        sweep ? cg_comparison_new(catalog, store, sweep, baseline, tested, error) : NULL;
    if (comparison)
        counts[cg_comparison_gate(comparison)]++;
    return comparison != NULL;
}

gboolean cg_may_be_baseline(const cg_catalog_t *catalog, cg_store_t *store, const char *build,
                            gboolean *may, GError **error)
{
    guint counts[CG_GATE_RESULTS] = {0};
    g_autoptr(GList) results = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_GATES]);
    for (const GList *each = results; each; each = each->next) {
        const cg_gate_result_t *saved = each->data;
        counts[saved->result] += saved->tested == build;
    }
    g_autoptr(GList) sweeps = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_SWEEPS]);
    for (const GList *each = sweeps; each; each = each->next) {
        const cg_sweep_description_t *asked = each->data;
        if (asked->tested == build && asked->baseline != build &&
            !count_unsaved(catalog, store, asked, counts, error))
            return FALSE;
    }
    *may = !counts[CG_GATE_FAILED] && (counts[CG_GATE_PASSED] || !counts[CG_GATE_UNDECIDED]);
    return TRUE;
}
