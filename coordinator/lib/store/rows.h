/* rows.h - how rows are stored. A module's row is a field in one of several hashes, which keeps
 * each scan's memory small. The value is the row's pieces, each preceded by its length. */
#pragma once

#include "coordinator/lib/store/session.h"

/* The hash for BUCKET, below CG_ROW_BUCKETS. Owned by the caller. */
char *cg_rows_hash(guint bucket);

/* PIECES is as for cg_store_commit(). */
gboolean cg_rows_append(cg_store_t *store, const GArray *pieces, GError **error);

/* Replaces the contents of ROW by the pieces in VALUE. */
gboolean cg_rows_join_pieces(const redisReply *value, GByteArray *row, GError **error);

cg_hash_t cg_rows_module(const redisReply *field);
