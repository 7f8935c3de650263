/* query.h - what the commands that read the catalog share. */
#pragma once

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/index.h"

/* Start from {0}. */
typedef struct {
    cg_store_t *store;
    cg_catalog_t *catalog;
    GArray *toolchains;  /* of cg_toolchain_t: all that the state knows */
    cg_bug_page_t *page; /* only from cg_query_open_reproducer() */
} cg_query_t;

void cg_query_clear(cg_query_t *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_query_t, cg_query_clear)

/* Opens the state as seen from the latest sweep, or from --sweep if the command has that. */
gboolean cg_query_open(cg_query_t *query, const cg_settings_t *settings, cg_catalog_flags_t flags,
                       GError **error);

/* Replaces the catalog by a new one, as seen from SWEEP, or from the latest for 0. */
gboolean cg_query_load(cg_query_t *query, guint32 sweep, cg_catalog_flags_t flags, GError **error);

/* The toolchain BUILD, if this host still has it or its copy. Fails with CG_ERROR_ENVIRONMENT. */
const cg_toolchain_t *cg_query_toolchain(const cg_query_t *query, const char *build,
                                         GError **error);

/* One side of a comparison. The catalog gets reloaded, so hold a reference to SIDE's record. */
typedef struct {
    cg_side_t side;
    cg_toolchain_t toolchain; /* if all zero, the stored one is looked for once it is needed */
} cg_diff_end_t;

/* Runs the replays that a comparison lacks, of listed bugs or ALL, and leaves QUERY with a catalog
 * that has the results. An end that cannot run here is left out. */
gboolean cg_replay_missing(cg_query_t *query, const cg_diff_end_t *from, const cg_diff_end_t *to,
                           gboolean all, GError **error);

/* The bug that each of the NULL-terminated IDS names. The array is owned by the caller. */
GPtrArray *cg_bugs_named(const cg_catalog_t *catalog, const char *const *ids, GError **error);

/* Likewise the bugs that hold FINDINGS (of guint32), each once. */
GPtrArray *cg_bugs_holding(const cg_catalog_t *catalog, const GArray *findings);

/* Likewise those of the default list. */
GPtrArray *cg_listed_bugs(const cg_catalog_t *catalog);

gboolean cg_expect_arguments(const cg_settings_t *settings, guint count, const char *usage,
                             GError **error);

void cg_print_json(const json_t *value);
void cg_print_json_line(const json_t *value);

/* Opens the state without a catalog. Returns the reproducer of the bug that the command's one
 * argument names, or of its --finding, which the caller owns. */
cg_finding_t *cg_query_open_reproducer(cg_query_t *query, const cg_settings_t *settings,
                                       const char *usage, GError **error);
