/* filter.h - narrows the list of bugs, by the words that users type. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* Each may be NULL. The first three are lists with commas, of which one item must match. */
typedef struct {
    const char *backends, *statuses, *verdicts;
    const char *pass;  /* any part of its name, in any case */
    const char *url;   /* as cg_bug_has_link() takes it */
    const char *since; /* as cg_find_sweep_before() takes it */
    gboolean all;      /* also ignored bugs and, unless VERDICTS is set, noise */
    gboolean unreported;
} cg_filter_t;

/* The bugs that match all of FILTER, in the catalog's order. The array is owned by the caller.
 * Fails with CG_ERROR_USAGE for a word that means nothing. */
GPtrArray *cg_filter_bugs(const cg_catalog_t *catalog, const cg_filter_t *filter, GError **error);

/* Whether SINCE is "N" or "sweep:N", as opposed to a date. */
gboolean cg_names_sweep(const char *since);

/* Sets *RECORD to the sweep that SINCE names, or to the last one that started before that date, or
 * to NULL if there is none so old. Fails with CG_ERROR_USAGE. */
gboolean cg_find_sweep_before(const cg_catalog_t *catalog, const char *since,
                              const cg_history_t **record, GError **error);
