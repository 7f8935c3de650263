/* grow.h - the task of making and compiling new modules for one backend, for a second or so. Errors
 * go to the slot. */
#pragma once

#include "proto/model/backend.h"
#include "proto/model/growth.h"
#include "proto/runner/protocol.h"
#include "worker/tasks/grow/feedback.h"
#include "worker/tasks/tasks.h"

cg_task_function_t cg_task_grow;

/* What a slot has learnt of one backend of one LLVM, from task to task. */
typedef struct {
    cg_steering_t steering;
    GPtrArray *calls; /* of GBytes: modules with plain calls of intrinsics that it compiles */
    /* Of interned names; NULL until first needed. */
    GPtrArray *cpus, *features;
    GPtrArray *common_intrinsics, *own_intrinsics;
    guint next_intrinsic;
} cg_backend_cache_t;

/* A slot while it does the task. */
typedef struct {
    cg_slot_t *slot;
    const cg_toolchain_t *toolchain;
    const cg_backend_t *backend;
    cg_backend_cache_t *cache;
    GHashTable *proposed; /* the keys of the failing modules that this task has proposed */
    const cg_grow_task_t *task;
    guint8 *reached; /* NULL when growing blindly */
    GRand *random;
    gint64 deadline;
    cg_grow_result_t *result;
} cg_grower_t;

static inline guint cg_below(const cg_grower_t *grower, guint limit)
{
    return (guint)g_rand_int_range(grower->random, 0, (gint32)limit);
}

static inline gboolean cg_percent(const cg_grower_t *grower, guint share)
{
    return cg_below(grower, 100) < share;
}

static inline gpointer cg_one_of(const cg_grower_t *grower, const GPtrArray *items)
{
    return items->pdata[cg_below(grower, items->len)];
}

/* --- variation.c: configurations near the matrix's, within what the user's flags leave open --- */

typedef struct {
    cg_config_t config;
    gboolean is_one_off; /* not of the matrix */
} cg_variation_t;

/* One of the task's configurations; with MAY_VARY usually changed in a way that works. */
cg_variation_t cg_choose_variation(cg_grower_t *grower, gboolean may_vary);

/* --- batch.c: small functions in one module, since they compile faster together --- */

/* The module of a job that is REQUEST. PARTS, of GBytes, may be NULL. */
GBytes *cg_grow_request_encode(cg_grow_request_t request, const GPtrArray *parts);

/* Has a runner carry out REQUEST, with a seed of GROWER's. NULL if that failed. */
GBytes *cg_grow_request(cg_grower_t *grower, cg_grow_request_t request, const GPtrArray *parts);

typedef struct {
    cg_loaded_t *module; /* indexed */
    GArray *members;     /* its functions, in the order in which they are compiled */
    gboolean is_for_one_subtarget;
} cg_batch_t;

/* The reply to REQUEST, or NULL. PARENTS has the parent of each of PARTS, as in cg_proposal_t, or
 * is NULL. */
cg_batch_t *cg_batch_make(cg_grower_t *grower, cg_grow_request_t request, const GPtrArray *parts,
                          const guint32 *parents);
void cg_batch_free(cg_batch_t *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_batch_t, cg_batch_free)

/* Compiles BATCH, and sorts out its failures. A new one is no finding yet: its function is proposed
 * as a module, which the sweep then compiles like any other. */
void cg_batch_try(cg_grower_t *grower, const cg_batch_t *batch, const cg_variation_t *variation);

/* Compiles BATCH as a probe, whose failures only show what the subtarget lacks. Returns the members
 * that compile, or NULL. */
GBytes *cg_batch_probe(cg_grower_t *grower, const cg_batch_t *batch,
                       const cg_variation_t *variation);
