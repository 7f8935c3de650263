/* suite.h - a few modules that together show a set of bugs. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"

typedef struct {
    guint bugs, modules;
    guint unreduced;   /* of BUGS */
    guint commandless; /* of BUGS: their module is bitcode, which can hold no RUN: line */
} cg_suite_counts_t;

/* Adds to WRITER modules that show BUGS (of cg_bug_t), both under their RUN: lines and under the
 * configurations that found them. */
gboolean cg_suite_write(cg_store_t *store, const cg_catalog_t *catalog, const GPtrArray *bugs,
                        cg_pack_writer_t *writer, cg_suite_counts_t *counts, GError **error);

/* Matches the names that it gives. */
extern cg_pattern_t cg_suite_names;
