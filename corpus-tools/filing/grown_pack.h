/* grown_pack.h - the modules that growing has kept, as members of a pack. */
#pragma once

#include "coordinator/lib/catalog/grown.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"

/* Adds KEPT (of cg_kept_t) to WRITER. One that fails gets a RUN: line under which it does. */
gboolean cg_grown_pack_write(cg_store_t *store, const GArray *kept, cg_pack_writer_t *writer,
                             GError **error);

/* Matches the names that it gives. */
extern cg_pattern_t cg_grown_pack_names;
