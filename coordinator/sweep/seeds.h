/* seeds.h - the modules that growing starts from: a sample of the corpus, reduced reproducers, and
 * those that it has kept. Only the last are stored. Its size is bounded. */
#pragma once

#include "coordinator/lib/store/store.h"
#include "proto/format/wire.h"
#include "proto/model/growth.h"

typedef struct cg_seeds cg_seeds_t;

/* Borrows STORE. */
cg_seeds_t *cg_seeds_new(cg_store_t *store, guint32 seed);
void cg_seeds_free(cg_seeds_t *seeds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_seeds_t, cg_seeds_free)

/* Considers a module of the corpus for the sample. */
void cg_seeds_offer(cg_seeds_t *seeds, const cg_entry_t *entry);

/* If ENTRY, from a stored listing, is of a grown module that was offered, gives it its bytes. */
void cg_seeds_restore_bytes(const cg_seeds_t *seeds, cg_entry_t *entry);

/* Reads what earlier runs kept, and adds the cg_grown_t of those that fail to FAILING. */
gboolean cg_seeds_load(cg_seeds_t *seeds, GPtrArray *failing, GError **error);

/* Stores GROWN. If there are too many, one that does not fail makes room. */
gboolean cg_seeds_keep(cg_seeds_t *seeds, cg_grown_t *grown, GError **error);

/* Adds parents for BACKEND to TASK; with IS_BLIND, none that was kept. */
void cg_seeds_choose(cg_seeds_t *seeds, const char *backend, gboolean is_blind, cg_message_t *task);
