/* damage.h - makes sure that a sweep which damage kept from some jobs does not pass. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/sweep/run.h"

/* Counts a module, or a whole pack, that cannot be read. CAUSE names the pack. */
void cg_run_note_damaged_pack(cg_sweep_run_t *run, const char *cause);

/* Fails, naming the damage, if a pack could not be read whole or if CATALOG has lost results of the
 * run to damage in the state. CATALOG is NULL in a dry run. */
gboolean cg_run_check_damage(const cg_sweep_run_t *run, const cg_catalog_t *catalog,
                             GError **error);
