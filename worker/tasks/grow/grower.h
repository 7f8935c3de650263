/* grower.h - a slot while it grows modules for one backend. */
#pragma once

#include "proto/model/backend.h"
#include "proto/model/growth.h"
#include "worker/tasks/grow/steering.h"
#include "worker/tasks/module.h"

/* What a slot has learnt of one backend of one LLVM, from task to task. */
typedef struct {
    cg_steering_t steering;
    GPtrArray *calls; /* of GBytes: modules with plain calls of intrinsics that it compiles */
    /* Of interned names; NULL until first needed. */
    GPtrArray *cpus, *features;
    GPtrArray *common_intrinsics, *own_intrinsics;
    guint next_intrinsic;
} cg_backend_lore_t;

typedef struct {
    cg_slot_t *slot;
    const cg_toolchain_t *toolchain;
    const cg_backend_t *backend;
    cg_backend_lore_t *lore;
    GHashTable *met; /* the keys of the specimens that this task has proposed */
    const cg_grow_task_t *task;
    guint8 *reached; /* NULL when growing blindly */
    GRand *random;
    gint64 deadline;
    cg_grow_result_t *harvest;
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
