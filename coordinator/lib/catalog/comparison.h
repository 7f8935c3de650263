/* comparison.h - what broke and what was mended between two builds of LLVM, job by job.
 *
 * A sweep's gate, diff and the reports all read this. It borrows from its catalog and sweep. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

typedef enum {
    /* It passed before, and does not now: */
    CG_JOB_BROKEN,
    CG_JOB_IGNORED,    /* a user has marked its bug so */
    CG_JOB_FLAKY,      /* stock tools do not repeat one of the two results */
    CG_JOB_NEAR_LIMIT, /* also if it met a limit only before */
    CG_JOB_LEFT_OUT,   /* it is skipped now, or more of its functions are */
    /* It did not pass before: */
    CG_JOB_MENDED,
    CG_JOB_OTHER,
    CG_JOB_NOT_COMPARED, /* the two builds did not compile the same thing under the same limits */
    CG_JOB_CHANGE_KINDS
} cg_job_change_kind_t;

const char *cg_job_change_name(cg_job_change_kind_t kind);

/* A job whose outcome differs, or that is narrowed. Strings are interned, but for MODULE. */
typedef struct {
    cg_job_change_kind_t kind;
    const char *module;
    cg_hash_t hash;
    guint64 size;
    const cg_config_t *config_before, *config;
    cg_outcome_t before, after;
    guint32 limit;        /* that it met, as in a cell */
    gboolean is_narrowed; /* it passed, and the build under test was given less of it, or nothing */
    gboolean is_widened;  /* it passed, and the build under test was given more of it */
    gboolean is_masked;   /* an ignored bug comes before BUG */
    const cg_bug_t *bug;  /* that it shows after, or else before; or NULL */
    const char *reason;   /* the cause, if it has no bug */
    const cg_check_t *check; /* or NULL */
} cg_job_change_t;

/* The jobs that have one bug, or one reason. */
typedef struct {
    const cg_bug_t *bug; /* or NULL */
    const char *title;
    GPtrArray *jobs; /* of cg_job_change_t, the smallest module first */
    guint modules;
    const cg_job_change_t *example; /* the one to reduce, and to show */
} cg_cause_t;

/* The jobs that say nothing for one reason, or say nothing of some of their functions. */
typedef struct {
    const char *reason; /* such as "only the baseline has the target or pass"; interned */
    const char *unit;   /* "job", "passing job" or "file" */
    guint64 count;
    guint64 functions;   /* that retargeting left out of jobs which are otherwise compared */
    guint64 suspects;    /* the jobs that may have broken */
    const char *example; /* a module: the first suspect's, else the first */
} cg_omission_t;

typedef struct {
    const cg_toolchain_t *baseline, *tested; /* both NULL if the sweep failed before it began */
    gboolean has_run_baseline;               /* the sweep has used that build too */
    guint64 compared;  /* jobs that both builds compiled under the same limits */
    GArray *omissions; /* of cg_omission_t, the largest first */
    GArray *jobs;      /* of cg_job_change_t, by module and configuration */
    guint64 counts[CG_JOB_CHANGE_KINDS];
    GArray *broken, *mended; /* of cg_cause_t, the most jobs first */
    char *obstacle;          /* why jobs that are not listed may have broken too, or NULL */
    gboolean is_partial;     /* the sweep has not finished, or other parts of it have not */
} cg_comparison_t;

/* Compares SWEEP's jobs on TESTED with what the state has of them on BASELINE. */
cg_comparison_t *cg_comparison_new(const cg_catalog_t *catalog, cg_store_t *store,
                                   const cg_sweep_t *sweep, const cg_toolchain_t *baseline,
                                   const cg_toolchain_t *tested, GError **error);
void cg_comparison_free(cg_comparison_t *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_comparison_t, cg_comparison_free)

/* The comparison that the catalog's sweep was asked for. Sets *COMPARISON to NULL if it had no
 * baseline. */
gboolean cg_comparison_of_sweep(const cg_catalog_t *catalog, cg_store_t *store,
                                cg_comparison_t **comparison, GError **error);

/* The one rule of the gate. It passes if some jobs were compared, none of them broke, and none of
 * the others is a suspect. */
static inline cg_gate_t cg_comparison_gate(const cg_comparison_t *comparison)
{
    if (comparison->broken->len)
        return CG_GATE_FAILED;
    return comparison->obstacle || comparison->is_partial ? CG_GATE_UNDECIDED : CG_GATE_PASSED;
}

#define CG_SAME_BUILD "the baseline and the LLVM under test are the same build"

/* gate.c: the gate as an exit status. This also fails: with CG_ERROR_USAGE if a build was compared
 * with itself, and with CG_ERROR_ENVIRONMENT if the gate is undecided. */
int cg_comparison_exit_status(const cg_comparison_t *comparison, GError **error);

/* gate.c: stores the result of COMPARISON, which is of SWEEP. */
gboolean cg_gate_save(const cg_comparison_t *comparison, const cg_sweep_t *sweep, cg_store_t *store,
                      GError **error);

/* gate.c: sets *MAY to whether BUILD can be a default baseline: it was never under test, or it has
 * passed a gate and fails none. */
gboolean cg_may_be_baseline(const cg_catalog_t *catalog, cg_store_t *store, const char *build,
                            gboolean *may, GError **error);

/* causes.c: the jobs of COMPARISON that WANTED accepts, as cg_cause_t. Owned by the caller. */
GArray *cg_causes(const cg_comparison_t *comparison, gboolean (*wanted)(const cg_job_change_t *));

/* job_change.c: the key of JOB's check in CG_TABLE_CHECKS. Owned by the caller. */
char *cg_check_key(const cg_job_change_t *job);
