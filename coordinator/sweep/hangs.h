/* hangs.h - jobs that were cut short as a known hang. Their results stand only until that hang is
 * seen to finish. They are then compiled again, with the whole time limit. */
#pragma once

#include "coordinator/schedule/scheduler.h"
#include "coordinator/sweep/ledger.h"

typedef struct cg_hangs cg_hangs_t;

/* Borrows STORE, which is NULL in a dry run, and LEDGER. */
cg_hangs_t *cg_hangs_new(cg_store_t *store, cg_ledger_t *ledger, GError **error);
void cg_hangs_free(cg_hangs_t *hangs);

/* Stores that the hang of the finding with this number has been seen to finish. */
gboolean cg_hangs_refute(cg_hangs_t *hangs, guint32 finding, GError **error);

/* Does that for the findings that an accepted ANSWER has seen finish. */
gboolean cg_hangs_observe(cg_hangs_t *hangs, const cg_message_t *answer, GError **error);

/* Whether CELL was cut short as a hang that has been seen to finish. */
gboolean cg_hangs_refutes(const cg_hangs_t *hangs, const cg_cell_t *cell);

/* Remembers the job of CELL, a result of MODULE in this run, if it was cut short. */
void cg_hangs_watch(cg_hangs_t *hangs, const cg_entry_t *module, const cg_cell_t *cell);

/* Adds the remembered jobs that are now refuted to SCHEDULER, and returns how many they are. */
guint cg_hangs_reschedule(cg_hangs_t *hangs, cg_scheduler_t *scheduler);
