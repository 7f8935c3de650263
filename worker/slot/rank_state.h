/* rank_state.h - what the slots of one rank share. */
#pragma once

#include "proto/format/plan.h"
#include "proto/format/wire.h"
#include "proto/settings/targets.h"
#include "worker/lib/toolchain/toolchain.h"
#include "worker/slot/memory.h"

/* Constant once made, but for the news. */
typedef struct {
    json_t *source;
    cg_plan_t plan;
    GArray *toolchains;  /* of cg_toolchain_t */
    GHashTable *configs; /* number to cg_config_t */
    cg_target_table_t *targets;
    cg_memory_share_t memory;
    GMutex lock;
    GHashTable *news; /* key to cg_news_t */
} cg_site_t;

/* Fails with CG_ERROR_ENVIRONMENT if this node lacks the plan's LLVM or corpus. */
cg_site_t *cg_site_new(json_t *plan, GError **error);
void cg_site_free(cg_site_t *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_site_t, cg_site_free)

/* Merges NEWS into what the rank knows. Thread-safe, as is the next. */
void cg_site_learn(cg_site_t *site, cg_news_t news);

/* What the rank knows of KEY; the weight is G_MAXUINT64 until it has heard of evidence. */
cg_news_t cg_site_news(cg_site_t *site, guint64 key);

/* Reads an object of configurations by number into TABLE. */
void cg_configs_load(GHashTable *table, json_t *object);
