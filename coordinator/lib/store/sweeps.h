/* sweeps.h - what pruning needs to know of sweeps and runs, beyond store.h. */
#pragma once

#include "coordinator/lib/store/store.h"

/* Every cg_run_progress_t of the state, with those that another run of their part has replaced. */
GPtrArray *cg_store_all_runs(cg_store_t *store, GError **error);

gboolean cg_sweep_grows(const cg_sweep_description_t *sweep);

/* Whether RUN has stored the listing of its whole corpus. Growing adds to it afterwards. */
gboolean cg_run_has_listed(const cg_run_progress_t *run);
