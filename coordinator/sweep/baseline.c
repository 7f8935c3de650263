#include "coordinator/sweep/baseline.h"

#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/catalog/comparison.h"
#include "proto/base/error.h"

static gboolean take_installed(const char *spec, cg_baseline_t *baseline, GError **error)
{
    cg_toolchain_t toolchain;
    if (!cg_toolchain_find(spec, NULL, &toolchain, error))
        return FALSE;
    baseline->build = toolchain.build;
    baseline->tools = toolchain.tools;
    return TRUE;
}

static gboolean take_swept(const cg_catalog_t *catalog, const char *build, cg_baseline_t *baseline,
                           GError **error)
{
    baseline->build = build;
    return cg_catalog_toolchain(catalog, build) ||
           cg_fail(error, CG_ERROR_USAGE, "--baseline: the state no longer knows that LLVM");
}

static void find_swept_tools(cg_store_t *store, const cg_toolchain_t *swept,
                             cg_baseline_t *baseline)
{
    g_autoptr(GError) problem = NULL;
    cg_toolchain_t runnable = *swept;
    /* Its own files may be the same, while it now loads others. */
    cg_toolchain_t now;
    if (cg_store_make_runnable(store, &runnable, &problem) &&
        cg_toolchain_find(runnable.tools, NULL, &now, &problem) && now.build == swept->build) {
        baseline->tools = now.tools;
        baseline->is_copy = runnable.tools != swept->tools;
    } else {
        cg_note("only the baseline's stored results count: %s",
                problem ? problem->message : "it now loads other code");
    }
}

static gboolean take_llvm(const cg_catalog_t *catalog, const char *word, cg_baseline_t *baseline,
                          GError **error)
{
    cg_toolchain_t toolchain;
    if (!cg_find_llvm(catalog, word, baseline->tested, &toolchain, error)) {
        g_prefix_error(error, "--baseline: ");
        (*error)->code = CG_ERROR_USAGE;
        return FALSE;
    }
    if (catalog && cg_catalog_toolchain(catalog, toolchain.build))
        return take_swept(catalog, toolchain.build, baseline, error);
    baseline->build = toolchain.build;
    baseline->tools = toolchain.tools;
    return TRUE;
}

static gboolean take_named(const cg_catalog_t *catalog, const char *word, cg_baseline_t *baseline,
                           GError **error)
{
    if (g_str_has_prefix(word, CG_LLVM_PREFIX))
        return take_llvm(catalog, word + strlen(CG_LLVM_PREFIX), baseline, error);
    gboolean has_prefix = g_str_has_prefix(word, CG_SWEEP_PREFIX);
    guint64 number = 0;
    g_ascii_string_to_unsigned(word + (has_prefix ? strlen(CG_SWEEP_PREFIX) : 0), 10, 1, G_MAXINT32,
                               &number, NULL);
    const cg_history_t *record = catalog ? cg_catalog_record_of(catalog, (guint32)number) : NULL;
    if (!has_prefix && (!record || number > CG_LAST_BARE_SWEEP))
        return take_llvm(catalog, word, baseline, error);
    return record
               ? take_swept(catalog, cg_side_of_record(record).build, baseline, error)
               : cg_fail(error, CG_ERROR_USAGE, "--baseline: '%s' is no sweep of this state", word);
}

/* The builds that could be the baseline of TESTED, the best first. A retry takes the baseline of
 * the first try, whatever has been swept since. */
static GPtrArray *builds_before(const cg_catalog_t *catalog, const char *tested)
{
    GPtrArray *candidates = g_ptr_array_new();
    const cg_sweep_description_t *first_try = cg_latest_sweep_with(catalog, tested, TRUE);
    if (first_try && first_try->baseline != tested)
        g_ptr_array_add(candidates, (gpointer)first_try->baseline);
    for (guint r = catalog->history->len; r-- > 0;) {
        const GPtrArray *builds = ((const cg_history_t *)catalog->history->pdata[r])->builds;
        for (guint i = builds->len; i-- > 0;) {
            if (builds->pdata[i] != tested && !g_ptr_array_find(candidates, builds->pdata[i], NULL))
                g_ptr_array_add(candidates, builds->pdata[i]);
        }
    }
    return candidates;
}

static gboolean take_default(const cg_catalog_t *catalog, cg_store_t *store,
                             cg_baseline_t *baseline, GError **error)
{
    g_autoptr(GPtrArray) builds =
        catalog ? builds_before(catalog, baseline->tested) : g_ptr_array_new();
    for (guint i = 0; i < builds->len; i++) {
        gboolean may = FALSE;
        if (!cg_may_be_baseline(catalog, store, builds->pdata[i], &may, error))
            return FALSE;
        if (may)
            return take_swept(catalog, builds->pdata[i], baseline, error);
    }
    return cg_fail(error, CG_ERROR_USAGE,
                   "--fail-on regression needs a baseline, and %s; name one with --baseline llvm:X",
                   builds->len ? "the other builds of this state have not passed the gate"
                               : "this state has swept no other build");
}

static gboolean find_builds(const cg_settings_t *settings, cg_store_t *store,
                            cg_baseline_t *baseline, GError **error)
{
    const char *const *specs = cg_settings_list(settings, "llvm");
    guint count = g_strv_length((char **)specs);
    const char *named = cg_settings_get(settings, "baseline");
    cg_toolchain_t tested;
    if (!cg_toolchain_find(count ? specs[count - 1] : NULL, NULL, &tested, error))
        return FALSE;
    *baseline = (cg_baseline_t){.tested = tested.build};
    if (!named && count > 1)
        return take_installed(specs[count - 2], baseline, error);

    guint32 latest = 0;
    g_autoptr(cg_catalog_t) catalog = NULL;
    if ((store && !cg_store_latest_sweep(store, &latest, error)) ||
        (latest && !(catalog = cg_catalog_load(store, latest, CG_CATALOG_PLAIN, error))))
        return FALSE;
    if (!(named ? take_named(catalog, named, baseline, error)
                : take_default(catalog, store, baseline, error)))
        return FALSE;
    if (!baseline->tools)
        find_swept_tools(store, cg_catalog_toolchain(catalog, baseline->build), baseline);
    return TRUE;
}

gboolean cg_baseline_find(const cg_settings_t *settings, cg_store_t *store, cg_baseline_t *baseline,
                          GError **error)
{
    if (!find_builds(settings, store, baseline, error))
        return FALSE;
    return baseline->build != baseline->tested ||
           g_strcmp0(cg_settings_get(settings, "fail-on"), "regression") != 0 ||
           cg_fail(error, CG_ERROR_USAGE,
                   "--fail-on regression: " CG_SAME_BUILD " (%s); was the patch built?",
                   baseline->build);
}
