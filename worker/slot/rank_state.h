/* rank_state.h - what the slots of one rank share. */
#pragma once

#include "proto/format/wire.h"
#include "proto/settings/targets.h"
#include "worker/lib/toolchain/toolchain.h"
#include "worker/slot/memory.h"

/* Only the hints change after it is made. */
typedef struct {
    cg_plan_t plan;
    GArray *toolchains;  /* of cg_toolchain_t */
    GHashTable *configs; /* number to cg_config_t */
    cg_target_table_t *targets;
    cg_memory_share_t memory;
    GMutex lock;
    GHashTable *hints; /* key to cg_hint_t */
} cg_rank_state_t;

/* Fails with CG_ERROR_ENVIRONMENT if this node lacks the plan's LLVM or corpus. */
cg_rank_state_t *cg_rank_state_new(json_t *plan, guint node_ranks, guint32 node_id, GError **error);
void cg_rank_state_free(cg_rank_state_t *rank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_rank_state_t, cg_rank_state_free)

/* Merges HINT into what the rank knows. Thread-safe, as is the next function. */
void cg_rank_state_learn(cg_rank_state_t *rank, cg_hint_t hint);

/* What the rank knows of KEY; the weight is G_MAXUINT64 until it has heard of evidence. */
cg_hint_t cg_rank_state_hint(cg_rank_state_t *rank, guint64 key);

/* Reads an object of configurations by number into TABLE. */
gboolean cg_configs_load(GHashTable *table, json_t *object, GError **error);
