/* scheduler.h - which jobs go into the next shard. A pure state machine: no clock, no I/O.
 *
 * Each module is first scouted: compiled under the few configurations that have given the most new
 * bugs for their cost. Small modules go first, and so do folders that have given bugs, so most bugs
 * come early and with small reproducers. The other jobs follow, from the largest module and a
 * random one in turn. No long job is then left for the end, and a sweep that is stopped early is a
 * fair sample. */
#pragma once

#include "proto/model/entry.h"
#include "proto/model/row.h"

typedef struct cg_scheduler cg_scheduler_t;
typedef struct cg_pending cg_pending_t;

typedef struct {
    cg_pending_t *module;
    const cg_entry_t *entry;
    GArray *configs; /* of guint32: this module's jobs that have no result yet */
} cg_shard_item_t;

cg_scheduler_t *cg_scheduler_new(guint32 seed);
void cg_scheduler_free(cg_scheduler_t *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_scheduler_t, cg_scheduler_free)

/* Every configuration must be declared before a module has it. */
void cg_scheduler_declare(cg_scheduler_t *scheduler, guint32 number, const cg_config_t *config);

/* Takes ENTRY, whose configurations are the jobs to do; it has at least one. */
void cg_scheduler_add(cg_scheduler_t *scheduler, cg_entry_t *entry);

/* The same for jobs that are likely to show a bug. They go before all others. */
void cg_scheduler_add_first(cg_scheduler_t *scheduler, cg_entry_t *entry);

/* Whether it holds enough work for SLOTS, counting COMING modules that are still being scanned. */
gboolean cg_scheduler_is_full(const cg_scheduler_t *scheduler, guint slots, guint64 coming);
gboolean cg_scheduler_is_empty(const cg_scheduler_t *scheduler);
gboolean cg_scheduler_has_shard(const cg_scheduler_t *scheduler);

/* The next shard for a grid of SLOTS, as an array of cg_shard_item_t; or NULL. */
GArray *cg_scheduler_take(cg_scheduler_t *scheduler, guint slots);

/* Marks the jobs in ROW, which is sorted, as done. Cells that are not among ASSIGNED's open jobs
 * are removed from ROW. With IS_REJECTED, the module is invalid, and ROW gains an invalid cell for
 * each of its waiting jobs on that LLVM. Returns whether the module has no job left. */
gboolean cg_scheduler_settle(cg_scheduler_t *scheduler, cg_shard_item_t *assigned, cg_row_t *row,
                             gboolean is_rejected);

/* Frees SHARD. Its jobs that have no result are handed out again. */
void cg_scheduler_release(cg_scheduler_t *scheduler, GArray *shard);

/* Tells it that the jobs settled since the last call took CPU_US. */
void cg_scheduler_charge(cg_scheduler_t *scheduler, guint64 cpu_us);

/* Tells it that a job of ASSIGNED under CONFIG showed a bug that this run had not seen. */
void cg_scheduler_reward(cg_scheduler_t *scheduler, const cg_shard_item_t *assigned,
                         guint32 config);

/* The work that has not been settled, as a share of all that was added. */
double cg_scheduler_share_left(const cg_scheduler_t *scheduler);
