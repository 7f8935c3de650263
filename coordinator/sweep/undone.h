/* undone.h - makes sure that a sweep which left work undone does not pass. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/sweep/run.h"

/* Counts a job of the module NAME, or else the file or experiment NAME, if REASON is a temporary
 * one. DETAIL is the cause in a sentence, and names the pack if that is damaged. */
void cg_run_note_undone(cg_sweep_run_t *run, cg_reason_t reason, gboolean is_job, const char *name,
                        const char *detail);

/* Names what the environment has kept the run from doing, and fails if there is any such work. */
gboolean cg_run_check_undone(const cg_sweep_run_t *run, GError **error);

/* Fails, naming the damage, if a pack could not be read whole or if CATALOG has lost results of the
 * run to damage in the state. CATALOG is NULL in a dry run. */
gboolean cg_run_check_damage(const cg_sweep_run_t *run, const cg_catalog_t *catalog,
                             GError **error);
