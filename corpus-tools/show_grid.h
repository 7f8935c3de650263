/* show_grid.h - a bug's grid as text. */
#pragma once

#include "coordinator/catalog/catalog.h"

/* Appends a row for each version, target and selector, with a column for each level. Unless FULL,
 * a long grid leaves out the backends that do not show BUG. */
void cg_show_grid(GString *out, const cg_catalog_t *catalog, const cg_bug_t *bug, gboolean full);
