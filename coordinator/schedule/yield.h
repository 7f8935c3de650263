/* yield.h - which backend to grow modules for next. No clock, no I/O. */
#pragma once

#include "proto/model/growth.h"

/* The row for BACKEND, which is interned, in YIELDS; it is added if need be. */
cg_backend_yield_t *cg_yield_of(GArray *yields, const char *backend);

/* The place of one of YIELDS. A backend's share of the time follows the bugs that it has given for
 * its time, and how many people use it; unless IS_BLIND, when all get the same. */
guint cg_yield_choose(const GArray *yields, gboolean is_blind, GRand *random);
