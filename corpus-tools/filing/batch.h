/* batch.h - reduces many findings at once, and stores each result as it comes. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

typedef struct {
    guint threads;
    double seconds;     /* for each finding */
    gboolean stretches; /* SECONDS are for an optimized LLVM, and a slower one gets more */
    gboolean afresh;    /* FALSE goes on from an unfinished reduction */
} cg_batch_options_t;

/* Reduces EVIDENCE (of cg_evidence_t, from CATALOG), whose toolchains CATALOG must have, and
 * says on stderr how each went. Stops at the first error, such as a toolchain that has changed. */
gboolean cg_batch_reduce(cg_store_t *store, const cg_catalog_t *catalog, const GPtrArray *evidence,
                         const cg_batch_options_t *options, GError **error);
