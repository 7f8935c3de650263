/* reach.h - the forms of instruction that all growers of a state have reached. */
#pragma once

#include "coordinator/lib/store/store.h"

/* Makes both REACHED, of CG_REACH_BITS, and BACKEND's stored bits the union of the two. */
gboolean cg_store_merge_reach(cg_store_t *store, const char *backend, guint8 *reached,
                              GError **error);
