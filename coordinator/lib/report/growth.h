/* growth.h - what growing has found, and at what rate. docs/reports.md describes the members. */
#pragma once

#include "coordinator/lib/catalog/grown.h"

/* New ids are counted as they appear, before an experiment has joined them or shown them to be
 * noise. So they measure a rate, and only BUGS are lines of the bug list. */
typedef struct {
    double slot_seconds;
    guint32 new_ids;
    double per_slot_hour;
} cg_yield_t;

typedef struct {
    guint32 number, sweep, part;
    double seconds;
    guint64 functions, tries;
    guint32 failing, passing; /* modules kept */
    cg_yield_t yield;
    json_t *stored; /* every member of its cg_growth_t */
} cg_growth_run_t;

typedef struct {
    const char *backend;
    guint32 bugs;
    cg_yield_t all, latest;
} cg_growth_backend_t;

typedef struct {
    const char *id, *title, *status;
    const char *grew_from; /* NULL if from nothing */
} cg_growth_bug_t;

typedef struct {
    guint32 failing, passing; /* modules kept now */
    cg_yield_t all;
    guint32 latest_sweep;               /* that grew, or 0 */
    cg_yield_t first_half, second_half; /* of that sweep's time for growing */
    GArray *runs;                       /* of cg_growth_run_t, the latest first */
    GArray *backends;                   /* of cg_growth_backend_t */
    GArray *bugs; /* of cg_growth_bug_t: the listed ones that only grown modules show */
} cg_report_growth_t;

extern const cg_record_t cg_report_growth_record;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_report_growth_t, cg_record_unref)

/* Adds to an empty GROWTH the runs in TABLE, which is CG_TABLE_GROWTH, of sweeps up to LAST_SWEEP.
 */
void cg_growth_add_runs(cg_report_growth_t *growth, GHashTable *table, guint32 last_sweep);

/* Fills in an empty GROWTH, as of CATALOG's sweep. CATALOG is NULL if every sweep was pruned. KEPT
 * is from cg_kept_modules(). */
gboolean cg_growth_build(cg_report_growth_t *growth, cg_store_t *store, const cg_catalog_t *catalog,
                         const GArray *kept, GError **error);
