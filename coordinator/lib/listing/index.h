/* index.h - the bugs as `bugs` and `show` print them.
 *
 * A large state keeps them, so that those commands need not derive them from all of its evidence.
 * They are only ever written whole, from a catalog, and any change to the state makes them stale.
 */
#pragma once

#include "coordinator/lib/listing/lines.h"

/* Stands for the rules. An index of other rules is derived anew. */
extern const char cg_index_version[];

typedef struct {
    GArray *entries;     /* of cg_bug_entry_t, of every verdict, in the order of rank */
    GArray *sweeps;      /* of cg_history_t, oldest first, with only SWEEP and STARTED */
    GPtrArray *backends; /* of every configuration */
    char *not_run, *noise, *upstream, *partial; /* notes on the whole list, or NULL */
    json_t *objects; /* the entries as `bugs --json` has them; only if they were asked for */
} cg_bug_list_t;
CG_DECLARE_RECORD(cg_bug_list)

/* Fails as cg_catalog_load() does. */
cg_bug_list_t *cg_index_list(cg_store_t *store, gboolean with_objects, GError **error);

/* The page of the bug that cg_catalog_find() gives for NAME. */
cg_bug_page_t *cg_index_page(cg_store_t *store, const char *name, GError **error);

/* Writes the index anew, if CATALOG, which may be out of date, is large enough to need one. */
gboolean cg_index_update(const cg_catalog_t *catalog, cg_store_t *store, GError **error);

/* Each may be NULL. The first three are lists with commas, of which one item must match. */
typedef struct {
    const char *backends, *statuses, *verdicts;
    const char *pass;  /* any part of its name, in any case */
    const char *url;   /* as cg_is_link_to() takes it */
    const char *since; /* as cg_find_sweep_before() takes it */
    gboolean all;      /* also ignored bugs and, unless VERDICTS is set, noise */
    gboolean unreported, regressions;
    const char *origin, *tool;
} cg_filter_t;

/* Removes from LIST what does not match all of FILTER. Fails with CG_ERROR_USAGE for a word that
 * means nothing. */
gboolean cg_filter_bugs(cg_bug_list_t *list, const cg_filter_t *filter, GError **error);
