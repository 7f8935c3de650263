/* closing.h - what a sweep needs of the catalog: its chores and its summary. */
#pragma once

#include "coordinator/lib/catalog/changes.h"

/* The experiments that the bug list still lacks and that SWEEP's toolchains can do, as an array of
 * cg_chore_t: examining the reproducers that stand for each bug, replaying known bugs that a
 * toolchain has not shown, and with REDUCE, reducing bugs that have no reduced form. Storing
 * their results may call for more, so ask until there are none. */
GArray *cg_closing_chores(cg_store_t *store, guint32 sweep, gboolean reduce, GError **error);

/* Stores RESULT where the catalog looks for it. */
gboolean cg_closing_store_result(cg_store_t *store, const cg_chore_t *chore, const json_t *result,
                                 GError **error);

/* Stores SWEEP's history record, and returns its closing summary: a screen of text that ends with
 * what to run next. *NEW_BUGS counts the new and regressed bugs that are not ignored. */
char *cg_closing_summary(cg_store_t *store, guint32 sweep, guint *new_bugs, GError **error);
