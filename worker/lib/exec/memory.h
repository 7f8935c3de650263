/* memory.h - keeps all that a node's ranks hold within its memory.
 *
 * Every slot has an equal share: a part that it keeps between jobs, and an allowance for the job at
 * hand. Few jobs come near the limit. One that outgrows the allowance runs again at the full limit,
 * once it holds one of the node's few tokens. */
#pragma once

#include <glib.h>

/* The least that a slot works in: its part of the rank, one runner and a small job. */
enum {
    CG_SLOT_MIN_MB = 192
};

typedef struct {
    guint32 allowance_mb; /* the limit itself, if the node has room for that */
    guint64 kept_mb;      /* for the slot's runners and its part of the rank */
    guint tokens;
    guint32 node_id; /* names the tokens; the caller's to set */
} cg_memory_share_t;

/* GIVEN bytes, or with 0, most of what the node, its cgroups and SLURM allow. */
guint64 cg_memory_budget_mb(guint64 given);

/* How many of the WANTED slots fit, and at least one. */
guint cg_memory_fit_slots(guint64 budget_mb, guint wanted);

/* LIMIT_MB, or less if one job of that size would leave the node's slots too little. */
guint32 cg_memory_fit_limit(guint64 budget_mb, guint node_slots, guint32 limit_mb);

cg_memory_share_t cg_memory_split(guint64 budget_mb, guint node_slots, guint32 limit_mb);

/* Ends this thread's runners, since a token includes its holder's share. Then waits for one, and
 * returns the descriptor to close to give it back; -1 once stopped. */
int cg_memory_take_token(cg_memory_share_t share);

/* In bytes: the least limit, under cgroups v1 or v2, of a process's own cgroup and those above it;
 * or G_MAXUINT64. PROCESS is its folder in /proc. */
guint64 cg_cgroup_memory_limit(const char *process);
