/* baseline.h - two other ways to do the jobs of a sweep, to measure it against. */
#pragma once

#include "proto/model/config.h"
#include "worker/lib/toolchain/toolchain.h"

typedef struct {
    const char *module;
    cg_config_t config;
} job_t;

/* Shared between processes. */
typedef struct {
    gint next;
    guint8 passed[];
} board_t;

typedef struct {
    cg_toolchain_t toolchain;
    cg_limits_t limits;
    const job_t *jobs;
    guint count;
    board_t *board;
} work_t;

/* Each takes jobs from the board until there are none, as one of several processes. */
void llc_loop(const work_t *work);
void bare_loop(const work_t *work);

/* Limits the memory of this process, and discards its stderr. */
void confine(const work_t *work);

/* Ends this process once it has used the time of one more job. */
void start_timer(const work_t *work);
