/* model.h - every figure of a report, as the JSON value that docs/reports.md describes. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* Members may be added within a version, but none changes its meaning or goes. */
enum {
    CG_REPORT_VERSION = 1
};

/* The record in CATALOG's history to compare with. SINCE is a sweep's number, a date, or NULL for
 * the sweep before. JSON null if no sweep is that old; NULL and CG_ERROR_USAGE for a bad SINCE.
 * Owned by the caller. */
json_t *cg_report_baseline(const cg_catalog_t *catalog, const char *since, GError **error);

/* CATALOG must have been loaded with CG_CATALOG_GRIDS. Owned by the caller. */
json_t *cg_report_build(const cg_catalog_t *catalog, cg_store_t *store, const json_t *baseline,
                        GError **error);

/* Whether BUG, one of a report's, waits for a fix. */
static inline gboolean cg_report_bug_is_open(const json_t *bug)
{
    return json_is_true(json_object_get(bug, "open"));
}
