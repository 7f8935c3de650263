/* diff_replays.h - runs the replays that a comparison lacks on all cores, and stores them. */
#pragma once

#include "coordinator/lib/catalog/changes.h"
#include "corpus-tools/commands/query.h"

/* One side of a comparison. The catalog gets reloaded, so hold a reference to SIDE's record. */
typedef struct {
    cg_side_t side;
    cg_toolchain_t toolchain; /* all zero if it cannot run here */
} cg_diff_end_t;

/* The end for SIDE with its stored toolchain. *WHY_NOT, if given, is set where that cannot run. */
cg_diff_end_t cg_diff_end_of(const cg_query_t *query, cg_side_t side, GError **why_not);

/* Replays listed bugs, or ALL, and leaves QUERY with a catalog that has the results. */
gboolean cg_replay_missing(cg_query_t *query, const cg_diff_end_t *from, const cg_diff_end_t *to,
                           gboolean all, GError **error);
