/* memory.h - keeps a node's compiles, together, within its memory.
 *
 * Few jobs come near the limit. So every slot has an allowance that all can use at once, and a job
 * that outgrows it runs again at the full limit, once it holds one of the node's few tokens. */
#pragma once

#include <glib.h>

typedef struct {
    guint32 allowance_mb; /* the limit itself, if the node has room for that */
    guint tokens;
} cg_memory_share_t;

/* The share of a rank with SLOTS. A BUDGET of 0 goes by the node, its cgroup and SLURM. */
cg_memory_share_t cg_memory_share(guint64 budget, guint slots, guint32 limit_mb);

/* Splits BUDGET_MB among all of a node's slots. */
cg_memory_share_t cg_memory_split(guint64 budget_mb, guint node_slots, guint32 limit_mb);

/* Waits for a token, and returns the descriptor to close to give it back; -1 once stopped. */
int cg_memory_take_token(cg_memory_share_t share);
