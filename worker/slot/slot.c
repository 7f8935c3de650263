#include "worker/slot/slot.h"

#include "worker/lib/clang/clang.h"
#include "worker/lib/exec/child.h"
#include "worker/lib/exec/probe.h"
#include "worker/slot/crash_log.h"

struct probed {
    cg_probe_t result;
    gboolean assembly;
};

/* With the oldest LLVM, whose IR the others can read. */
static gboolean compile_unit(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                             GError **error)
{
    const cg_slot_t *slot = data;
    const cg_toolchain_t *oldest = NULL;
    CG_EACH (const cg_toolchain_t, toolchain, slot->rank->toolchains)
        oldest = oldest && oldest->major <= toolchain->major ? oldest : toolchain;
    g_assert(oldest);
    return cg_clang_reproduce(g_hash_table_lookup(slot->executors, oldest->build),
                              slot->rank->plan.limits, unit, compiled, error);
}

cg_slot_t *cg_slot_new(cg_rank_state_t *rank, GAsyncQueue *answers)
{
    cg_slot_t *slot = g_new0(cg_slot_t, 1);
    slot->rank = rank;
    slot->answers = answers;
    g_autofree char *spool = g_strcompress(rank->plan.spool);
    slot->corpus = cg_corpus_new(spool, g_array_index(rank->toolchains, cg_toolchain_t, 0).tools);
    cg_corpus_set_front_end(slot->corpus, (cg_front_end_t){compile_unit, slot});
    slot->executors = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_executor_free);
    slot->supports = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_support_free);
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        g_hash_table_insert(slot->executors, (char *)toolchain->build, cg_executor_new(toolchain));
        g_hash_table_insert(slot->supports, (char *)toolchain->build, cg_support_new(toolchain));
    }
    slot->probes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    slot->sent = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    slot->recheck = cg_recheck_new(rank->plan.seed);
    slot->signal_stack = cg_crash_log_enter_thread();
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
    cg_crash_log_leave_thread(slot->signal_stack);
    g_datalist_clear(&slot->task_memory);
    g_free(slot);
}

gboolean cg_slot_check_builds(const cg_slot_t *slot, GError **error)
{
    CG_EACH (const cg_toolchain_t, toolchain, slot->rank->toolchains) {
        if (!cg_toolchain_check(toolchain, error)) {
            g_prefix_error(error, "an LLVM changed during the sweep: ");
            return FALSE;
        }
    }
    return TRUE;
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

/* cg_probe(), once for each configuration. */
static gboolean probe_once(cg_slot_t *slot, cg_config_t config, struct probed *probed,
                           GError **error)
{
    /* If an empty function falls back, so does every other. */
    if (config.isel == CG_ISEL_GLOBAL_FALLBACK)
        config.isel = CG_ISEL_GLOBAL;
    g_autofree char *key = cg_config_key(&config);
    struct probed *known = g_hash_table_lookup(slot->probes, key);
    if (!known) {
        cg_probe_t result;
        g_autofree char *cause = NULL;
        if (!cg_probe(cg_slot_executor(slot, config.build), &config,
                      slot->rank->memory.allowance_mb, &result, &cause, error))
            return FALSE;
        known = g_new(struct probed, 1);
        *known = (struct probed){result, config.assembly};
        g_hash_table_insert(slot->probes, g_steal_pointer(&key), known);
    }
    *probed = *known;
    return TRUE;
}

gboolean cg_slot_probe(cg_slot_t *slot, cg_config_t *config, gboolean *works, GError **error)
{
    cg_config_t plain = cg_config_blank();
    plain.build = config->build;
    plain.triple = config->triple;
    plain.isel = config->isel;
    plain.opt = g_intern_static_string("0");
    struct probed probed;
    if (!probe_once(slot, plain, &probed, error))
        return FALSE;
    config->assembly =
        cg_config_generates_code(config) && probed.assembly && probed.result == CG_PROBE_WORKS;
    /* If LLVM crashes on any function for the module's own triple, that is a bug to report. */
    *works = probed.result == CG_PROBE_DEAD ? !config->isel : probed.result != CG_PROBE_UNKNOWN;
    return TRUE;
}

gboolean cg_slot_probe_subtarget(cg_slot_t *slot, const cg_config_t *config, cg_reason_t *obstacle,
                                 GError **error)
{
    struct probed probed;
    if (!probe_once(slot, *config, &probed, error))
        return FALSE;
    if (probed.result == CG_PROBE_WORKS && probed.assembly == config->assembly)
        *obstacle = CG_REASON_NONE;
    else
        *obstacle =
            probed.result == CG_PROBE_UNKNOWN ? CG_REASON_NO_BACKEND : CG_REASON_DEAD_TARGET;
    return TRUE;
}
