/* marks.h - users' verdicts, notes, merges and splits.
 *
 * Marks are a log, applied in order whenever findings are grouped. Each names its bug by id and by
 * the keys of its findings, so it holds when new builds add findings or new rules change ids. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* NULL members are left as they are. */
typedef struct {
    const char *verdict;
    const char *note, *url; /* "" removes one */
    const gboolean *ignored;
    const cg_bug_t *merge_into;
    const char *split; /* "backend", "site", "pass", or finding numbers separated by commas */
} cg_mark_t;

/* Fails with CG_ERROR_USAGE, and stores nothing, if MARK makes no sense for BUG. */
gboolean cg_marks_add(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                      const cg_mark_t *mark, GError **error);

/* Deletes the marks that touch BUG, and counts them in *CLEARED. If the user called it by a former
 * ID, those made under that id go instead: that undoes its merges and splits. */
gboolean cg_marks_clear(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                        const char *id, guint *cleared, GError **error);
