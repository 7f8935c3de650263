/* rows.h - how rows are stored. A module's row is a field in one of several hashes, which keeps
 * each scan's memory small. The value is the row's pieces, each preceded by its length
 * and a checksum. Earlier releases wrote no checksum. */
#pragma once

#include "coordinator/lib/store/damage.h"

/* The hash for BUCKET, below CG_ROW_BUCKETS. Owned by the caller. */
char *cg_rows_hash(guint bucket);

/* PIECES is as for cg_store_commit(). */
gboolean cg_rows_append(cg_store_t *store, const GArray *pieces, GError **error);

/* Appends PIECE of MODULE's row to OUT, as it is stored. */
void cg_rows_put_piece(const cg_store_t *store, const cg_hash_t *module, GBytes *piece,
                       GByteArray *out);

/* Replaces the contents of ROW by the pieces in FOUND; by nothing if any is damaged. */
gboolean cg_rows_join_pieces(cg_store_t *store, cg_damage_t found, GByteArray *row, GError **error);

cg_hash_t cg_rows_module(const redisReply *field);
