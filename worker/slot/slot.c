#include "worker/slot/slot.h"

#include "worker/lib/exec/child.h"
#include "worker/lib/exec/probe.h"

enum {
    PROBED = 1,
    PROBE_WORKS = 2,
    PROBE_ASSEMBLY = 4
};

cg_slot_t *cg_slot_new(cg_rank_state_t *rank, GAsyncQueue *answers)
{
    cg_slot_t *slot = g_new0(cg_slot_t, 1);
    slot->rank = rank;
    slot->answers = answers;
    g_autofree char *spool = g_strcompress(rank->plan.spool);
    slot->corpus = cg_corpus_new(spool, g_array_index(rank->toolchains, cg_toolchain_t, 0).tools);
    slot->executors = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_executor_free);
    slot->supports = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_support_free);
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        g_hash_table_insert(slot->executors, (char *)toolchain->build, cg_executor_new(toolchain));
        g_hash_table_insert(slot->supports, (char *)toolchain->build, cg_support_new(toolchain));
    }
    slot->probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    slot->sent = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    slot->recheck = cg_recheck_new(rank->plan.seed);
    return slot;
}

void cg_slot_free(cg_slot_t *slot)
{
    cg_corpus_free(slot->corpus);
    g_hash_table_unref(slot->executors);
    g_hash_table_unref(slot->supports);
    g_hash_table_unref(slot->probes);
    g_hash_table_unref(slot->sent);
    cg_recheck_free(slot->recheck);
    g_free(slot);
}

void cg_post(GAsyncQueue *answers, const cg_message_t *message)
{
    g_async_queue_push(answers, cg_message_encode(message));
}

cg_executor_t *cg_slot_executor(cg_slot_t *slot, const char *build)
{
    return g_hash_table_lookup(slot->executors, build);
}

cg_support_t *cg_slot_support(cg_slot_t *slot, const char *build)
{
    return g_hash_table_lookup(slot->supports, build);
}

gboolean cg_slot_run(cg_slot_t *slot, const char *build, const cg_job_t *job, cg_result_t *result,
                     GError **error)
{
    cg_executor_t *executor = cg_slot_executor(slot, build);
    cg_job_t modest = *job;
    modest.limits.memory_mb = slot->rank->memory.allowance_mb;
    if (!cg_executor_run(executor, &modest, result, error))
        return FALSE;
    if (result->outcome != CG_MEMORY || modest.limits.memory_mb == job->limits.memory_mb)
        return TRUE;
    G_GNUC_UNUSED g_auto(cg_descriptor_t) token = cg_memory_take_token(slot->rank->memory);
    g_autoptr(cg_executor_t) roomy = cg_executor_new(cg_executor_toolchain(executor));
    return cg_executor_run(roomy, job, result, error);
}

gboolean cg_slot_probe(cg_slot_t *slot, cg_config_t *config, gboolean *works, GError **error)
{
    cg_config_t plain = cg_config_blank();
    plain.build = config->build;
    plain.triple = config->triple;
    plain.isel = config->isel;
    plain.opt = g_intern_static_string("0");
    g_autofree char *key = cg_config_key(&plain);
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(slot->probes, key));
    if (!known) {
        cg_probe_t result;
        g_autofree char *cause = NULL;
        if (!cg_probe(cg_slot_executor(slot, config->build), &plain,
                      slot->rank->memory.allowance_mb, &result, &cause, error))
            return FALSE;
        /* If LLVM crashes on any function for the module's own triple, that is a bug to report. */
        gboolean is_usable = result == CG_PROBE_DEAD ? !config->isel : result != CG_PROBE_UNKNOWN;
        known = PROBED | (is_usable ? PROBE_WORKS : 0) |
                (plain.assembly && result == CG_PROBE_WORKS ? PROBE_ASSEMBLY : 0);
        g_hash_table_insert(slot->probes, g_steal_pointer(&key), GUINT_TO_POINTER(known));
    }
    config->assembly = cg_config_generates_code(config) && known & PROBE_ASSEMBLY;
    *works = (known & PROBE_WORKS) != 0;
    return TRUE;
}
