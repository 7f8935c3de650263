/* prune.h - forgetting old sweeps and toolchains.
 *
 * A result stays if some remaining sweep lists its module and some remaining sweep uses its
 * toolchain. Findings with their reproducers, history records and marks always stay, and so does
 * a running sweep. A prune that is cut short leaves a sound state, and the next one finishes it. */
#pragma once

#include "coordinator/lib/store/store.h"

typedef struct {
    guint keep;                /* how many of the newest sweeps stay */
    const char *const *builds; /* the ids of the toolchains that go, NULL-terminated */
    gboolean drops_copies;     /* of all builds, and not only of those that no sweep has any more */
    gboolean dry_run;
} cg_prune_t;

typedef struct {
    guint sweeps, sweeps_kept, copies;
    guint64 results;
} cg_pruned_t;

gboolean cg_store_prune(cg_store_t *store, const cg_prune_t *prune, cg_pruned_t *pruned,
                        GError **error);
