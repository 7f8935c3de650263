/* repair.h - mends what a sweep's scripts rely on, before it writes. Other damage is set aside by
 * whoever reads it. */
#pragma once

#include "coordinator/lib/store/session.h"

gboolean cg_repair(cg_store_t *store, GError **error);
