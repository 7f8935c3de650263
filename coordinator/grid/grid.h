/* grid.h - the ranks as the coordinator sees them: free slots, leased tasks, and who is lost.
 * Rank 0's own slots are one more worker, reached through memory. */
#pragma once

#include "proto/format/wire.h"

typedef struct cg_grid cg_grid_t;

/* What a task was for. RECEIVE gets each answer, in order, and may take from it. END follows once,
 * with whether the last answer came. Items that a node cannot read go to the other nodes in turn,
 * so there may be several last answers, and RECEIVE sees such a failure only if all have had it. */
typedef struct {
    gboolean (*receive)(gpointer owner, gpointer payload, cg_message_t *answer, GError **error);
    void (*end)(gpointer owner, gpointer payload, gboolean is_done);
    gpointer owner, payload;
} cg_task_t;

cg_grid_t *cg_grid_new(guint ranks);

/* Call cg_grid_stop() first. */
void cg_grid_free(cg_grid_t *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_grid_t, cg_grid_free)

/* Sends PLAN to every rank. One that is silent for LEASE_SECONDS loses its tasks. */
void cg_grid_start(cg_grid_t *grid, const cg_plan_t *plan, double lease_seconds);

guint cg_grid_ranks(const cg_grid_t *grid);
guint cg_grid_slots(const cg_grid_t *grid);
guint cg_grid_tasks(const cg_grid_t *grid);
gboolean cg_grid_has_free_slot(cg_grid_t *grid);

/* Leases MESSAGE to a free slot. It takes along those of HINTS (cg_hint_t, only ever appended to)
 * that the slot's rank has not had yet. */
void cg_grid_assign(cg_grid_t *grid, cg_message_t *message, const GArray *hints, cg_task_t task);

/* Handles what has arrived, or sleeps a moment if nothing has. Fails if a task's RECEIVE does, if
 * a rank finds the input unusable, or if no rank is left. */
gboolean cg_grid_pump(cg_grid_t *grid, GError **error);

/* The blocks that messages have brought, as they have them, for the caller to empty. A node reports
 * each only once, so those of late answers count too. */
GArray *cg_grid_reached(cg_grid_t *grid);

/* Stops every rank, and waits at most SECONDS for their last answers. Every task has then ended. */
void cg_grid_stop(cg_grid_t *grid, double seconds);

/* Whether every rank has said goodbye, or is known to be dead; if not, MPI cannot be closed. */
gboolean cg_grid_has_ended(const cg_grid_t *grid);

/* Whether a silent rank is on another host, or never said where it is. */
gboolean cg_grid_has_lost_host(const cg_grid_t *grid);
