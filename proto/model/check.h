/* check.h - what stock tools say of a job that passed on a baseline and not on the LLVM under
 * test. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/outcome.h"

typedef enum {
    CG_CHECK_BROKEN,     /* it passes every time before, and fails at least now and then after */
    CG_CHECK_UNREPEATED, /* in some run it failed before, or in none after */
    CG_CHECK_NEAR_LIMIT, /* it passes under a slightly longer limit, or barely passed before */
    CG_CHECK_UNDECIDED,  /* the LLVM under test lacks the target, the pass or a flag */
} cg_check_result_t;

typedef struct {
    cg_check_result_t result;
    cg_outcome_t outcome;      /* on the LLVM under test */
    const char *title;         /* of that failure, or "" */
    guint32 runs, failures;    /* on the LLVM under test; 0 in a check by the first release */
    gboolean has_run_baseline; /* false if that build was no longer installed */
    gboolean has_tried_reducing;
    /* A reduced module and its command, which pass before and fail after; or NULL. */
    char *module;
    cg_config_t config;
    gboolean is_stripped; /* as in cg_reduction_t */
} cg_check_t;
CG_DECLARE_RECORD(cg_check)

static inline gboolean cg_check_is_intermittent(const cg_check_t *check)
{
    return check->failures && check->failures < check->runs;
}

/* What a worker is told, beside the module's entry. */
typedef struct {
    cg_config_t before, after;
    cg_outcome_t outcome; /* that the sweep got for AFTER */
    gboolean is_narrowed; /* for AFTER, the sweep left out the job, or other functions */
    double seconds;       /* for reducing; 0 not to */
} cg_check_task_t;
CG_DECLARE_RECORD(cg_check_task)
