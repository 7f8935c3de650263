#include "coordinator/sweep/live_report.h"

#include "coordinator/lib/report/formats.h"
#include "proto/base/error.h"

/* The first report comes soon. Later ones take at most this share of rank 0's time. */
static const double first_seconds = 10, period_seconds = 120, time_share = 0.02;

static gboolean save(const char *path, const cg_report_t *report, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    cg_format_choose(NULL, path, NULL)->write(text, report);
    return cg_save(path, text->str, text->len, error);
}

static gboolean save_empty(const char *path, const GError *failure, GError **error)
{
    g_auto(cg_report_t) report = {0};
    cg_report_build_empty(&report, failure ? failure->message : NULL);
    return save(path, &report, error);
}

gboolean cg_live_report_begin(cg_live_report_t *live, const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "report");
    if (!path)
        return TRUE;
    /* A pipe or a terminal would get one report after another. */
    if (g_str_equal(path, "-") ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return cg_fail(error, CG_ERROR_USAGE, "--report: %s is not a file that can be replaced",
                       path);
    if (!cg_output_check(path, &cg_report_output, error) || !save_empty(path, NULL, error))
        return FALSE;
    *live = (cg_live_report_t){path, first_seconds - period_seconds, 0};
    return TRUE;
}

gboolean cg_live_report_is_due(const cg_live_report_t *live, const cg_sweep_run_t *run)
{
    return live->path && run->id.run &&
           cg_run_seconds(run) - live->written_at >=
               MAX(period_seconds, live->seconds / time_share);
}

gboolean cg_live_report_write(cg_live_report_t *live, const cg_sweep_run_t *run,
                              const GError *failure, GError **error)
{
    if (!live->path || (!run->id.run && !failure))
        return TRUE;
    if (!run->id.run)
        return save_empty(live->path, failure, error);
    double start = cg_run_seconds(run);
    g_autoptr(GError) problem = NULL;
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_GRIDS, &problem);
    g_auto(cg_report_t) report = {0};
    guint32 previous = 0;
    gboolean is_built = catalog && cg_report_baseline(catalog, NULL, &previous, &problem) &&
                        cg_report_build(&report, catalog, run->store, previous, &problem);
    /* The report itself says that a sweep is partial, or failed before its first job. */
    if (is_built && failure && !g_error_matches(failure, CG_ERROR, CG_ERROR_STOPPED) &&
        !cg_report_sweep_is_empty(&report.sweep))
        cg_report_add_error(&report, failure->message);
    gboolean is_saved = is_built ? save(live->path, &report, error)
                                 : save_empty(live->path, failure ? failure : problem, error);
    live->written_at = cg_run_seconds(run);
    live->seconds = live->written_at - start;
    return is_saved;
}
