/* row.h - every result of one module, packed.
 *
 * A stored row is a sequence of pieces, and pieces are only ever appended. For each configuration
 * the last cell wins, so a piece stored twice changes nothing. Counts are always derived from
 * rows; no counter is stored. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/outcome.h"

enum {
    CG_UNMASK_MAX = 8
};

/* Where a result comes from. The numbers are stored. */
typedef enum {
    CG_SOURCE_UNKNOWN, /* stored under schema 1 */
    CG_SOURCE_RUNNER,
    CG_SOURCE_TOOLS,
    CG_SOURCE_TOOLS_AGREE,    /* a runner passed it, and so did the tools */
    CG_SOURCE_TOOLS_DISAGREE, /* a runner passed it; the result is the tools' */
    CG_SOURCES
} cg_source_t;

/* The result of one job. */
typedef struct {
    guint32 config;   /* number in the store, from 1 */
    guint32 finding;  /* number in the store, for a failure; else 0 */
    guint8 outcome;   /* cg_outcome_t */
    guint8 reason;    /* cg_reason_t: why invalid or skipped, or why functions were left out */
    guint8 cut_short; /* a timeout stopped early because it matched a known hang */
    guint8 unmasked_count;
    guint32 source;  /* cg_source_t */
    guint32 dropped; /* functions left out by retargeting */
    guint32 limit;   /* for a timeout or slow module the limit in ms, for memory in MiB */
    guint32 unmasked[CG_UNMASK_MAX]; /* findings that the first one hid */
} cg_cell_t;

typedef struct {
    GArray *cells;   /* of cg_cell_t; after decoding, one per configuration, in their order */
    char *complaint; /* why LLVM rejects the module, or NULL */
    guint32 slowest_ms, slowest_config; /* the longest job that ran to its end, or 0 */
    guint32 forced_in;                  /* the last sweep that wrote a piece under --force, or 0 */
} cg_row_t;

cg_row_t *cg_row_new(void);
void cg_row_free(cg_row_t *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_row_t, cg_row_free)

/* Appends ROW to OUT as one piece. */
void cg_row_encode(const cg_row_t *row, GByteArray *out);

/* Replaces the contents of ROW by the pieces in DATA. Fails with CG_ERROR_FORMAT. */
gboolean cg_row_decode(cg_row_t *row, const void *data, size_t size, GError **error);

/* Like cg_row_decode(), but drops the cells that were stored before the --force sweep numbered
 * FORCED first wrote to this row. When that sweep resumes, it reuses only the rest. */
gboolean cg_row_decode_since(cg_row_t *row, const void *data, size_t size, guint32 forced,
                             GError **error);

/* The cell of CONFIG in a decoded row, or NULL. */
const cg_cell_t *cg_row_find(const cg_row_t *row, guint32 config);

/* Whether CELL can be reused under LIMITS. A timeout cannot, for example, once the limit is
 * longer. */
gboolean cg_cell_is_reusable(const cg_cell_t *cell, cg_limits_t limits);
