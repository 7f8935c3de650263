/* worker.h - a rank's compile slots, behind two queues of encoded messages. For one thread. */
#pragma once

#include "proto/format/wire.h"

typedef struct cg_worker cg_worker_t;

cg_worker_t *cg_worker_new(void);

/* Abandons whatever is still running. */
void cg_worker_free(cg_worker_t *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_worker_t, cg_worker_free)

/* Takes a message from the coordinator. PLAN is answered by READY or FAULT, and STOP by the results
 * of the jobs that have finished and then BYE. */
void cg_worker_accept(cg_worker_t *worker, GBytes *frame);

/* The next message for the coordinator, or NULL after WAIT_US. */
GBytes *cg_worker_take(cg_worker_t *worker, guint64 wait_us);

/* Whether a slot lacks a task, so that one should be on its way. */
gboolean cg_worker_has_free_slot(const cg_worker_t *worker);

/* Whether it has been stopped, and its BYE taken. */
gboolean cg_worker_is_done(const cg_worker_t *worker);

/* The main loop of every rank but 0. It works for rank 0 until it says stop, or until *INTERRUPTED
 * is set. */
void cg_rank_serve(const volatile int *interrupted);
