#include "worker/slot/rank_state.h"

#include <errno.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/executor.h"
#include "worker/slot/crash_log.h"

gboolean cg_configs_load(GHashTable *table, json_t *object, GError **error)
{
    const char *number;
    json_t *value;
    json_object_foreach (object, number, value) {
        cg_config_t *config = g_new(cg_config_t, 1);
        g_hash_table_insert(table, GUINT_TO_POINTER(g_ascii_strtoull(number, NULL, 10)), config);
        if (!cg_record_from_json(&cg_config_record, value, config, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_paths(const cg_plan_t *plan, GError **error)
{
    g_autofree char *folder = g_strcompress(plan->folder);
    if (chdir(folder) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", folder, g_strerror(errno));
    for (guint i = 0; i < plan->roots->len; i++) {
        const char *root = plan->roots->pdata[i];
        if (access(root, F_OK) != 0)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", root, g_strerror(errno));
    }
    return TRUE;
}

static gboolean load_toolchains(cg_rank_state_t *rank, GError **error)
{
    for (size_t i = 0; i < json_array_size(rank->plan.toolchains); i++) {
        cg_toolchain_t toolchain;
        const json_t *stored = json_array_get(rank->plan.toolchains, i);
        if (!cg_record_from_json(&cg_toolchain_record, stored, &toolchain, error) ||
            !cg_toolchain_check(&toolchain, error))
            return FALSE;
        cg_toolchain_restamp(&toolchain);
        g_array_append_val(rank->toolchains, toolchain);
    }
    return TRUE;
}

cg_rank_state_t *cg_rank_state_new(json_t *plan, guint node_ranks, guint32 node_id, GError **error)
{
    g_autoptr(cg_rank_state_t) rank = g_new0(cg_rank_state_t, 1);
    rank->toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    rank->configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rank->hints = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_mutex_init(&rank->lock);
    if (!cg_record_from_json(&cg_plan_record, plan, &rank->plan, error) ||
        !check_paths(&rank->plan, error) || !load_toolchains(rank, error))
        return NULL;
    g_autofree char *spool = g_strcompress(rank->plan.spool);
    g_autofree char *state = g_path_get_dirname(spool);
    cg_crash_log_open(state);
    cg_containment_set(&rank->plan.containment);
    if (rank->plan.as_written && !cg_containment_admit("the commands of --as-written", error))
        return NULL;
    g_ptr_array_add(rank->plan.target_tables, NULL);
    rank->targets =
        cg_target_table_load((const char *const *)rank->plan.target_tables->pdata, error);
    if (!rank->targets || !cg_configs_load(rank->configs, rank->plan.configs, error))
        return NULL;
    rank->memory = cg_memory_split(cg_memory_budget_mb(rank->plan.node_memory),
                                   node_ranks * rank->plan.slots, rank->plan.limits.memory_mb);
    rank->memory.node_id = node_id;
    cg_runners_keep_within(rank->memory.kept_mb, rank->plan.slots);
    return g_steal_pointer(&rank);
}

void cg_rank_state_free(cg_rank_state_t *rank)
{
    cg_record_clear(&cg_plan_record, &rank->plan);
    g_array_unref(rank->toolchains);
    g_hash_table_unref(rank->configs);
    g_hash_table_unref(rank->hints);
    g_clear_pointer(&rank->targets, cg_target_table_free);
    g_mutex_clear(&rank->lock);
    g_free(rank);
}

void cg_rank_state_learn(cg_rank_state_t *rank, cg_hint_t hint)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rank->lock);
    cg_hint_t *known = g_hash_table_lookup(rank->hints, &hint.key);
    if (!known) {
        known = g_new(cg_hint_t, 1);
        *known = hint;
        g_hash_table_insert(rank->hints, &known->key, known);
    }
    known->weight = MIN(known->weight, hint.weight);
    known->flags |= hint.flags;
}

cg_hint_t cg_rank_state_hint(cg_rank_state_t *rank, guint64 key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rank->lock);
    const cg_hint_t *known = g_hash_table_lookup(rank->hints, &key);
    return known ? *known : (cg_hint_t){key, G_MAXUINT64, 0};
}
