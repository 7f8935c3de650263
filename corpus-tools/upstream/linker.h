/* linker.h - runs a tracker's reports on this host's cores, and stores each as it is done. */
#pragma once

#include "coordinator/lib/store/store.h"
#include "corpus-tools/upstream/rerun.h"

/* REPORTS holds cg_dumped_t. Each replaces the stored one with its address. */
gboolean cg_link_reports(cg_store_t *store, const GPtrArray *reports, const cg_rerun_setup_t *setup,
                         guint threads, GError **error);
