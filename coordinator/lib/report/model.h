/* model.h - everything that a report says, as structs. docs/reports.md describes the members.
 *
 * A report borrows from its catalog, which must outlive it. Strings may hold any bytes. A share
 * runs from 0 to 1, and is NaN if there is nothing to divide by. */
#pragma once

#include <math.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/catalog/comparison.h"
#include "coordinator/lib/catalog/grown.h"
#include "proto/base/text.h"

/* Within a version, JSON members may be added, but none is removed or changes its meaning. */
enum {
    CG_REPORT_VERSION = 1
};

/* The LLVM builds of a sweep, as parallel arrays. An unknown revision is "". */
typedef struct {
    GPtrArray *versions, *revisions;
} cg_llvms_t;

typedef struct {
    guint32 number;
    const char *state;
    gboolean complete;
    gint64 started;
    double seconds;
    cg_llvms_t llvm;
    GPtrArray *corpus;
} cg_report_sweep_t;

/* The states of a sweep that has run no job. Each is also the kind of the notice that says so. */
#define CG_SWEEP_STARTING "starting"
#define CG_SWEEP_FAILED "failed"

static inline gboolean cg_report_sweep_is_empty(const cg_report_sweep_t *sweep)
{
    return g_str_equal(sweep->state, CG_SWEEP_STARTING) ||
           g_str_equal(sweep->state, CG_SWEEP_FAILED);
}

typedef struct {
    const char *kind, *text;
} cg_notice_t;

typedef struct {
    cg_llvm_t llvm;
    const char *build, *tools;
    gboolean assertions, symbols;
} cg_report_build_t;

typedef struct {
    const char *name;
    guint64 jobs;
} cg_job_count_t;

typedef struct {
    guint64 modules, jobs, planned_jobs, open_bugs, open_bugs_unseen, rechecked, disagreements;
    GArray *outcomes, *verdicts, *skipped; /* of cg_job_count_t */
} cg_report_totals_t;

typedef struct {
    cg_report_sweep_t sweep;
    guint64 modules, jobs, bugs, new, regressed, fixed;
    double failed_share;
} cg_trend_t;

/* A bug as one row of a table. */
typedef struct {
    const char *id, *title, *status;
    GPtrArray *backends;               /* only of a gap */
    guint64 modules, jobs;             /* in this sweep */
    const char *cause, *was, *remark;  /* only of a change */
    const char *before, *after;        /* only of a change: how it fails on each side, or NULL */
    const char *passes_on;             /* only of a fix: the LLVM's label */
    const char *step, *opcode, *types; /* only of a GlobalISel gap; NULL if unknown */
} cg_bug_row_t;

/* The initializers that every such row has. */
#define CG_BUG_ROW(bug)                                                                            \
    (bug)->id, (bug)->title, cg_status_name((bug)->status), .modules = (bug)->sweep_modules,       \
                                                            .jobs = (bug)->sweep_jobs

typedef struct {
    const cg_trend_t *since; /* the sweep compared with, or NULL */
    gboolean same_llvm;
    guint32 regressed;              /* how many of the new bugs had been fixed */
    GArray *lists[CG_CHANGE_KINDS]; /* of cg_bug_row_t */
} cg_report_changes_t;

/* The jobs of one target at one optimization level or pipeline. */
typedef struct {
    const char *name;
    guint64 tried, hit;               /* HIT is how many of them hit the bug, or any bug */
    guint64 passed, failed_otherwise; /* only in a bug's grid */
    double hit_share;                 /* only in the heat map */
    GPtrArray *ids;                   /* of the bugs and gaps hit; only in the heat map */
} cg_level_t;

/* What became of a job. */
typedef enum {
    CG_CLASS_COMPILED,
    CG_CLASS_PARTLY_COMPILED, /* without the functions that are tied to another target */
    CG_CLASS_BUG,
    CG_CLASS_NOISE, /* a failure of any other verdict */
    CG_CLASS_NOT_TRIED,
    CG_JOB_CLASSES
} cg_job_class_t;

/* One LLVM, target and instruction selector. */
typedef struct {
    cg_llvm_t llvm;
    const char *target, *selector;
    GArray *levels;                 /* of cg_level_t */
    guint64 counts[CG_JOB_CLASSES]; /* jobs; a bug's grid counts only CG_CLASS_BUG */
    guint64 jobs, bugs;             /* only in the heat map */
    double shares[CG_JOB_CLASSES];  /* of JOBS; only in the heat map */
    GPtrArray *ids;                 /* of the bugs and gaps hit; only in the heat map */
} cg_grid_row_t;

/* Targets against levels: where one bug shows, or the heat map of all bugs. */
typedef struct {
    GPtrArray *levels;
    GArray *rows; /* of cg_grid_row_t */
    /* Only of a bug: the targets that never hit it, and so have no row; and their number. */
    GPtrArray *passing_targets;
    guint64 other_targets;
} cg_report_grid_t;

typedef struct {
    const cg_bug_t *bug;
    gboolean open;        /* waits for a fix */
    gboolean later;       /* was found after the report's sweep */
    const char *cause;    /* of its entry in the report's changes, or NULL */
    const char *fails_as; /* the title of the other failure that its reproducer now has, or NULL */
    GPtrArray *fails_on, *passes_on; /* labels of the swept LLVMs, oldest first; replays count */
    const char *upstream; /* "known" or "unreported" if it is open and a tracker was linked */
    const char *function;
    GPtrArray *frames;
    GArray *history; /* of guint32: its jobs in each of the last few sweeps */
    cg_report_grid_t grid;
    const char *show, *command; /* valid UTF-8 */
    char *file;
    char *reproducer;     /* NULL unless it is short text, and may be shown */
    const char *withheld; /* why the reproducer may not be shown, or NULL */
    guint64 reproducer_bytes;
    gboolean is_fresh_regression; /* it came with the change of LLVM that the report compares */
    char *draft;                  /* only of one of those, if its module may be shown; or NULL */
} cg_report_bug_t;

typedef struct {
    GArray *global_isel, *unsupported; /* of cg_bug_row_t */
} cg_gaps_t;

/* A tracker's report, or a bug with its best one. */
typedef struct {
    const char *url, *title;
    const char *state, *id, *certainty; /* only of a bug */
    const char *llvm;                   /* only of a report: what it was run on */
} cg_filed_row_t;

typedef struct {
    guint64 reports, unreported;
    GArray *known, *open_but_passing, *closed_but_failing; /* of cg_filed_row_t */
} cg_report_upstream_t;

/* A configuration that fails even on a trivial function. */
typedef struct {
    cg_llvm_t llvm;
    const char *target, *selector, *cause;
    GPtrArray *levels;
} cg_dead_row_t;

typedef struct {
    GPtrArray *targets, *levels, *selectors, *pipelines, *options;
    double timeout_seconds;
    guint64 memory_bytes;
    GArray *dead; /* of cg_dead_row_t */
} cg_report_matrix_t;

typedef struct {
    const char *name, *detail; /* DETAIL may be "" */
    const char *kind;          /* of its problem */
} cg_example_t;

/* One reason why files were not fully used. */
typedef struct {
    const char *kind, *cause;
    guint64 files;
    GArray *examples; /* of cg_example_t */
} cg_problem_t;

/* The modules of one folder, archive or pack. */
typedef struct {
    const char *origin;
    guint64 modules, bytes, jobs, bugs, bugs_only_here;
} cg_report_origin_t;

typedef struct {
    guint64 up_to, modules;
    double share;
} cg_size_class_t;

typedef struct {
    const char *module, *target, *level;
    cg_llvm_t llvm;
    guint64 bytes;
    double seconds;
} cg_slow_job_t;

typedef struct {
    guint64 modules, bytes, invalid, foreign, duplicates, left_out;
    GArray *problems, *origins; /* of cg_problem_t and cg_report_origin_t */
    GArray *unusable;           /* of cg_example_t: every file that is invalid or left out */
    GArray *sizes, *slowest;    /* of cg_size_class_t and cg_slow_job_t */
} cg_report_corpus_t;

typedef struct {
    guint64 modules, jobs;
    double bugs;
} cg_curve_point_t;

typedef struct {
    guint64 bugs, in_one_module, at_half, more_if_doubled;
    GArray *curve; /* of cg_curve_point_t */
} cg_discovery_t;

/* New ids are counted as they appear, before an experiment has joined them or shown them to be
 * noise. So they measure a rate, and only BUGS are lines of the bug list. */
typedef struct {
    double slot_seconds;
    guint32 new_ids;
    double per_slot_hour;
} cg_growth_rate_t;

typedef struct {
    guint32 number, sweep, part;
    double seconds;
    cg_growth_rate_t rate;
    json_t *stored; /* every member of its cg_growth_t */
} cg_growth_run_t;

typedef struct {
    const char *backend;
    guint32 bugs;
    cg_growth_rate_t all, latest;
} cg_growth_backend_t;

typedef struct {
    const char *id, *title, *status;
    const char *grew_from; /* NULL if it was generated from nothing */
} cg_growth_bug_t;

typedef struct {
    guint32 failing, passing; /* modules kept now */
    cg_growth_rate_t all;
    guint32 latest_sweep;                     /* the latest sweep that grew, or 0 */
    cg_growth_rate_t first_half, second_half; /* of that sweep's time for growing */
    GArray *runs;                             /* of cg_growth_run_t, the latest first */
    GArray *backends;                         /* of cg_growth_backend_t */
    GArray *bugs; /* of cg_growth_bug_t: the listed ones that only grown modules show */
} cg_report_growth_t;

typedef struct {
    guint32 version, rules;
    const char *generator;
    cg_report_sweep_t sweep;
    GArray *notices, *llvm; /* of cg_notice_t and cg_report_build_t */
    cg_report_totals_t totals;
    cg_report_changes_t changes;
    cg_comparison_t *comparison; /* NULL unless the sweep had a baseline */
    GArray *trends, *bugs;       /* of cg_trend_t, oldest first, and of cg_report_bug_t, ranked */
    cg_gaps_t gaps;
    cg_report_upstream_t upstream;
    cg_report_grid_t backends;
    cg_report_matrix_t matrix;
    cg_report_corpus_t corpus;
    cg_discovery_t discovery;
    cg_report_growth_t growth;
    GPtrArray *coverage; /* from cg_coverage_until(); NULL unless this sweep has recorded it */
    GPtrArray *copies;   /* the redacted copies of the catalog's structs, or NULL */
} cg_report_t;

extern const cg_record_t cg_report_record, cg_report_sweep_record, cg_report_growth_record;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_report_growth_t, cg_record_unref)

/* Sets *SWEEP to the sweep to compare with, or to 0 if none is old enough. SINCE is a sweep's
 * number, a date, or NULL for the previous sweep. Fails with CG_ERROR_USAGE. */
gboolean cg_report_baseline(const cg_catalog_t *catalog, const char *since, guint32 *sweep,
                            GError **error);

/* A report that is safe to publish: see cg_report_redact(). CATALOG must have been loaded with
 * CG_CATALOG_GRIDS. Clear REPORT even on failure. */
gboolean cg_report_build(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                         guint32 baseline, GError **error);

/* The same report, but with unreduced modules and whole paths. */
gboolean cg_report_build_whole(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                               guint32 baseline, GError **error);

/* The report of a run that has stored nothing: it is starting, or has ended with FAILURE. */
void cg_report_build_empty(cg_report_t *report, const char *failure);

/* Adds the notice that the run has ended with the error MESSAGE, without its whole paths. */
void cg_report_add_error(cg_report_t *report, const char *message);

void cg_report_clear(cg_report_t *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_report_t, cg_report_clear)

/* Adds to an empty GROWTH the runs in TABLE (CG_TABLE_GROWTH) of the sweeps up to LAST_SWEEP. */
void cg_growth_add_runs(cg_report_growth_t *growth, GHashTable *table, guint32 last_sweep);

/* Fills in an empty GROWTH, as of CATALOG's sweep. CATALOG is NULL if every sweep was pruned. KEPT
 * is from cg_kept_modules(). */
gboolean cg_growth_build(cg_report_growth_t *growth, cg_store_t *store, const cg_catalog_t *catalog,
                         const GArray *kept, GError **error);

/* The cg_coverage_t of the catalog's sweep and the earlier ones, oldest first. */
GPtrArray *cg_coverage_until(cg_store_t *store, const cg_catalog_t *catalog, GError **error);

/* The last sweep among those, or 0. */
guint32 cg_coverage_sweep(const GPtrArray *all);

/* The newest build of that sweep, with the older ones and the trend. Owned by the caller. */
json_t *cg_coverage_to_json(const GPtrArray *all);

/* A step of cg_report_build(): the backends, the matrix, the corpus and the discovery. */
gboolean cg_report_add_health(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                              GError **error);

/* Leaves in REPORT only modules that are reduced and stripped, messages that do not quote any other
 * module, and paths relative to the corpus. CATALOG stays as it is. */
gboolean cg_report_redact(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                          GError **error);

/* TEXT with only the last name of each path in it. The result is TEXT itself, or interned. */
const char *cg_without_folders(const char *text);

static inline double cg_share(guint64 some, guint64 all)
{
    return all ? (double)some / (double)all : NAN;
}

/* TARGET is interned, and "" for a module that names none. The label is interned too. */
static inline const char *cg_target_label(const char *target)
{
    return *target ? target : g_intern_static_string("native");
}

/* The level NAME of ROW, or NULL. */
static inline cg_level_t *cg_grid_level(const cg_grid_row_t *row, const char *name)
{
    CG_EACH (cg_level_t, level, row->levels) {
        if (g_str_equal(level->name, name))
            return level;
    }
    return NULL;
}
