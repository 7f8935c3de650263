/* intake.h - from corpus paths to the jobs that are not known yet. Rank 0 only walks folders:
 * workers read the files, and say what is in them. */
#pragma once

#include "coordinator/sweep/run.h"
#include "worker/lib/corpus/corpus.h"

typedef struct cg_intake cg_intake_t;

/* Borrows its arguments. ROOTS are what WALK started from. */
cg_intake_t *cg_intake_new(cg_sweep_run_t *run, cg_walk_t *walk, const char *const *roots);
void cg_intake_free(cg_intake_t *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_intake_t, cg_intake_free)

/* Gives a free slot some files to scan. False if there are none now. */
gboolean cg_intake_assign(cg_intake_t *intake);

/* Takes ENTRY, which no worker has to scan, as one that has arrived. */
void cg_intake_add(cg_intake_t *intake, cg_entry_t *entry);

/* Looks up what is stored for the modules that have arrived, and schedules the rest of their jobs.
 * Sets the tally's IS_LISTED at the end. */
gboolean cg_intake_admit(cg_intake_t *intake, GError **error);

/* Stores what is left of the listing. */
gboolean cg_intake_flush(cg_intake_t *intake, GError **error);

/* "NAME: CAUSE" for the first file that was left out, or NULL. Borrowed. */
const char *cg_intake_first_left_out(const cg_intake_t *intake);
