/* regression.h - asks stock tools whether a job broke between two builds, and reduces it. */
#pragma once

#include "proto/model/check.h"
#include "worker/lib/exec/executor.h"

typedef struct {
    cg_executor_t *executor; /* NULL for a baseline that is no longer installed */
    GBytes *module;          /* as this build is to compile it */
} cg_regression_side_t;

typedef struct {
    const cg_check_task_t *task;
    cg_regression_side_t before, after;
    cg_limits_t limits;
} cg_regression_t;

/* Fills in CHECK, an empty record. Its outcome is CG_SKIPPED if a tool was killed from outside. */
gboolean cg_regression_check(const cg_regression_t *regression, cg_check_t *check, GError **error);
