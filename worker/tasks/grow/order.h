/* order.h - asking a runner to make, cut or list. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/tasks/grow/grower.h"

/* The module of a job that is ORDER. PARTS, of GBytes, may be NULL. */
GBytes *cg_grow_request_encode(cg_grow_request_t order, const GPtrArray *parts);

/* Has a runner carry out ORDER, with a seed of GROWER's. Sets *REPLY, to NULL if that failed. */
gboolean cg_order(cg_grower_t *grower, cg_grow_request_t order, const GPtrArray *parts,
                  GBytes **reply, GError **error);
