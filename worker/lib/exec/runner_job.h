/* runner_job.h - one stage of the matrix, in the terms of a runner. Private to the executor. */
#pragma once

#include "proto/model/config.h"

typedef struct {
    /* With the flags that fields can stand for moved into them. The flags that remain are
     * process-wide, and so belong to one runner. */
    cg_config_t config;
    guint relocation_model, code_model; /* as in cg_request_t */
    const char *obstacle;               /* why only llc can do it, or NULL; interned */
} cg_runner_job_t;

cg_runner_job_t cg_runner_job(const cg_config_t *stage);

/* The words with which the runner for JOB is started. Free the list, not its strings. */
const char **cg_runner_job_options(const cg_runner_job_t *job);
