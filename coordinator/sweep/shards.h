/* shards.h - carries the scheduler's shards to the grid, and their answers to the ledger. */
#pragma once

#include "coordinator/sweep/run.h"

/* Gives a free slot the next shard. False if there is none now. */
gboolean cg_shards_assign(cg_sweep_run_t *run);
