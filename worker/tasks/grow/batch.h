/* batch.h - small functions that a runner has made, in one module. They compile faster together. */
#pragma once

#include "worker/tasks/grow/order.h"

typedef struct {
    char *name;
    guint32 parent; /* as in cg_proposal_t */
} cg_member_t;

typedef struct {
    cg_module_t *module; /* indexed */
    GArray *members;     /* of cg_member_t, in the order in which they are compiled */
    gboolean is_for_one_subtarget;
} cg_batch_t;

void cg_batch_free(cg_batch_t *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_batch_t, cg_batch_free)

/* Indexes TEXT, a reply. PARENTS has the parent for each part of its order, or is NULL. */
cg_batch_t *cg_batch_new(cg_grower_t *grower, GBytes *text, const guint32 *parents);

/* Sets *TEXT to a module with only the member at PLACE, or to NULL. */
gboolean cg_batch_isolate(cg_grower_t *grower, const cg_batch_t *batch, guint place, GBytes **text,
                          GError **error);

static inline const cg_member_t *cg_batch_member(const cg_batch_t *batch, guint place)
{
    return &g_array_index(batch->members, cg_member_t, place);
}

/* The place of the member called NAME, or G_MAXUINT. */
guint cg_batch_find(const cg_batch_t *batch, cg_span_t name);

/* Fits the members for CONFIG that are not marked in IS_OUT. Sets *TEXT, to NULL if none is left.
 */
gboolean cg_batch_fit(const cg_batch_t *batch, const cg_config_t *config, const gboolean *is_out,
                      GBytes **text, guint *dropped, GError **error);

/* Orders a batch and counts its functions. Sets *BATCH, to NULL if that failed. */
gboolean cg_batch_make(cg_grower_t *grower, cg_grow_request_t order, const GPtrArray *parts,
                       const guint32 *parents, cg_batch_t **batch, GError **error);
