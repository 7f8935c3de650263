/* grown.h - the modules that growing has kept, and the bugs that they show. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* The module that the one called NAME grew from, interned; or NULL if it grew from
 * nothing, or was not grown. */
const char *cg_grown_origin(const char *name);

typedef struct {
    cg_grown_t *stored;
    cg_hash_t hash;
    char *name;               /* "grown:HASH" */
    cg_config_t config;       /* under which it fails; blank if it does not */
    GPtrArray *bugs;          /* of cg_bug_t: those that its stored jobs show */
    const cg_bug_t *kept_for; /* or NULL */
} cg_kept_t;

/* An array of cg_kept_t, owned by the caller: those that fail first, then by backend. Without a
 * CATALOG they have no bugs. */
GArray *cg_kept_modules(cg_store_t *store, const cg_catalog_t *catalog, GError **error);

/* The listed bugs that no module of the state shows but those of KEPT, in the order of rank. The
 * array is owned by the caller. */
GPtrArray *cg_bugs_only_grown(const cg_catalog_t *catalog, const GArray *kept);
