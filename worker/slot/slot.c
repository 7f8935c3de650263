#include "worker/slot/slot.h"

#include <errno.h>
#include <string.h>

#include "proto/base/error.h"
#include "worker/lib/clang/clang.h"
#include "worker/lib/exec/containment.h"
#include "worker/slot/crash_log.h"

/* --- What the slots of one rank share --- */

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
    CG_EACH_POINTER (const char, root, plan->roots) {
        if (access(root, F_OK) != 0)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", root, g_strerror(errno));
    }
    return TRUE;
}

static gboolean load_toolchains(cg_rank_state_t *rank, guint32 node_id, GError **error)
{
    for (size_t i = 0; i < json_array_size(rank->plan.toolchains); i++) {
        cg_toolchain_t toolchain;
        const json_t *stored = json_array_get(rank->plan.toolchains, i);
        if (!cg_record_from_json(&cg_toolchain_record, stored, &toolchain, error) ||
            !cg_toolchain_check(&toolchain, error))
            return FALSE;
        cg_toolchain_restamp(&toolchain);
        g_array_append_val(rank->toolchains, toolchain);
        if (!rank->plan.coverage || !*toolchain.library)
            continue;
        cg_recorder_t *recorder = cg_recorder_of_node(&toolchain, node_id, error);
        if (!recorder)
            return FALSE;
        g_hash_table_insert(rank->recorders, (gpointer)toolchain.build, recorder);
    }
    return TRUE;
}

cg_rank_state_t *cg_rank_state_new(json_t *plan, guint node_ranks, guint32 node_id, GError **error)
{
    g_autoptr(cg_rank_state_t) rank = g_new0(cg_rank_state_t, 1);
    rank->toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    rank->recorders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_recorder_free);
    rank->backend_configs = g_ptr_array_new();
    rank->configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    rank->hints = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    rank->paces = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
    rank->set_aside = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_mutex_init(&rank->lock);
    if (!cg_record_from_json(&cg_plan_record, plan, &rank->plan, error) ||
        !check_paths(&rank->plan, error) || !load_toolchains(rank, node_id, error))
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
    for (size_t i = 0; i < json_array_size(rank->plan.models); i++) {
        guint32 number = (guint32)json_integer_value(json_array_get(rank->plan.models, i));
        g_ptr_array_add(rank->backend_configs, (gpointer)cg_matrix_config(rank, number));
    }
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
    g_hash_table_unref(rank->recorders);
    g_ptr_array_unref(rank->backend_configs);
    g_hash_table_unref(rank->configs);
    g_hash_table_unref(rank->hints);
    g_hash_table_unref(rank->paces);
    g_hash_table_unref(rank->set_aside);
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

cg_pace_t cg_rank_state_pace(cg_rank_state_t *rank, const cg_hash_t *module, const char *build,
                             cg_pace_t news)
{
    guint64 key;
    memcpy(&key, module->bytes, sizeof key);
    key ^= GPOINTER_TO_SIZE(build);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&rank->lock);
    cg_pace_t *known = g_hash_table_lookup(rank->paces, &key);
    if (!known && !news.timeouts && !news.is_slow)
        return news;
    if (!known) {
        guint64 *kept = g_new(guint64, 1);
        *kept = key;
        g_hash_table_insert(rank->paces, kept, known = g_new0(cg_pace_t, 1));
    }
    known->timeouts += news.timeouts;
    known->is_slow |= news.is_slow;
    return *known;
}

/* --- A slot --- */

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

void cg_slot_record_coverage(cg_slot_t *slot, gboolean is_on)
{
    CG_EACH (const cg_toolchain_t, toolchain, slot->rank->toolchains) {
        const cg_recorder_t *recorder =
            g_hash_table_lookup(slot->rank->recorders, toolchain->build);
        if (recorder)
            *cg_executor_recording(cg_slot_executor(slot, toolchain->build)) =
                (cg_recording_t){recorder->file, is_on};
    }
}

static int compare_blocks(gconstpointer a, gconstpointer b)
{
    return CG_ORDER(*(const guint64 *)a, *(const guint64 *)b);
}

void cg_slot_report_coverage(cg_slot_t *slot, cg_message_t *answer)
{
    for (guint64 i = 0; i < slot->rank->toolchains->len; i++) {
        cg_recorder_t *recorder = g_hash_table_lookup(
            slot->rank->recorders, g_array_index(slot->rank->toolchains, cg_toolchain_t, i).build);
        for (guint32 block; recorder && (block = cg_recorder_take(recorder));)
            g_array_append_vals(answer->reached, &(guint64){i << 32 | block}, 1);
    }
    g_array_sort(answer->reached, compare_blocks);
}

gboolean cg_slot_check_builds(cg_slot_t *slot)
{
    GError *changed = NULL;
    CG_EACH (const cg_toolchain_t, toolchain, slot->rank->toolchains) {
        if (!cg_toolchain_check(toolchain, &changed)) {
            g_clear_error(&slot->error);
            g_propagate_prefixed_error(&slot->error, changed, "an LLVM changed during the sweep: ");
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

static gboolean run(cg_slot_t *slot, cg_executor_t *executor, const cg_job_t *job,
                    cg_result_t *result)
{
    if (!slot->error && cg_executor_run(executor, job, result, &slot->error))
        return TRUE;
    cg_result_clear(result);
    *result = (cg_result_t){CG_SKIPPED, .text = g_strdup("")};
    return FALSE;
}

gboolean cg_slot_run_in_allowance(cg_slot_t *slot, const char *build, cg_job_t job,
                                  cg_result_t *result)
{
    job.limits.memory_mb = slot->rank->memory.allowance_mb;
    return run(slot, cg_slot_executor(slot, build), &job, result);
}

gboolean cg_slot_run(cg_slot_t *slot, const char *build, const cg_job_t *job, cg_result_t *result)
{
    cg_slot_run_in_allowance(slot, build, *job, result);
    if (result->outcome != CG_MEMORY || slot->rank->memory.allowance_mb == job->limits.memory_mb)
        return !slot->error;
    G_GNUC_UNUSED g_auto(cg_descriptor_t) token = cg_memory_take_token(slot->rank->memory);
    g_autoptr(cg_executor_t) roomy =
        cg_executor_new(cg_executor_toolchain(cg_slot_executor(slot, build)));
    *cg_executor_recording(roomy) = *cg_executor_recording(cg_slot_executor(slot, build));
    return run(slot, roomy, job, result);
}

/* cg_probe(), once for each configuration. */
static struct probed probe_once(cg_slot_t *slot, cg_config_t config)
{
    /* If an empty function falls back, so does every other. */
    if (config.isel == CG_ISEL_GLOBAL_FALLBACK)
        config.isel = CG_ISEL_GLOBAL;
    g_autofree char *key = cg_config_key(&config);
    struct probed *known = g_hash_table_lookup(slot->probes, key);
    if (!known) {
        cg_probe_t result;
        g_autofree char *cause = NULL;
        if (slot->error ||
            !cg_probe(cg_slot_executor(slot, config.build), &config,
                      slot->rank->memory.allowance_mb, &result, &cause, &slot->error))
            return (struct probed){CG_PROBE_UNKNOWN, FALSE};
        known = g_new(struct probed, 1);
        *known = (struct probed){result, config.assembly};
        g_hash_table_insert(slot->probes, g_steal_pointer(&key), known);
    }
    return *known;
}

gboolean cg_slot_probe(cg_slot_t *slot, cg_config_t *config)
{
    cg_config_t plain = cg_config_blank();
    plain.build = config->build;
    plain.triple = config->triple;
    plain.isel = config->isel;
    plain.opt = g_intern_static_string("0");
    struct probed probed = probe_once(slot, plain);
    config->assembly =
        cg_config_generates_code(config) && probed.assembly && probed.result == CG_PROBE_WORKS;
    /* If LLVM crashes on any function for the module's own triple, that is a bug to report. */
    return probed.result == CG_PROBE_DEAD ? !config->isel : probed.result != CG_PROBE_UNKNOWN;
}

cg_reason_t cg_slot_probe_subtarget(cg_slot_t *slot, const cg_config_t *config)
{
    struct probed probed = probe_once(slot, *config);
    if (probed.result == CG_PROBE_WORKS && probed.assembly == config->assembly)
        return CG_REASON_NONE;
    return probed.result == CG_PROBE_UNKNOWN ? CG_REASON_NO_BACKEND : CG_REASON_DEAD_TARGET;
}

/* --- Work on one input, which must not stop the sweep --- */

enum {
    TRIES = 3,
    CAUSE_BYTES = 300
};

static gboolean compiles_empty_function(const cg_toolchain_t *toolchain, guint32 memory_mb,
                                        gboolean stock)
{
    g_auto(cg_result_t) result = {0};
    cg_limits_t limits = {CG_ENGINE_CHECK_MS, memory_mb};
    return cg_engine_try(toolchain, limits, stock, &result, NULL) && result.outcome != CG_SKIPPED;
}

static gboolean node_works(const cg_rank_state_t *rank)
{
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        if (!cg_toolchain_check(toolchain, NULL) ||
            !compiles_empty_function(toolchain, rank->memory.allowance_mb, TRUE) ||
            !compiles_empty_function(toolchain, rank->memory.allowance_mb, FALSE))
            return FALSE;
    }
    return TRUE;
}

static gboolean has_environment_error(const cg_slot_t *slot)
{
    return g_error_matches(slot->error, CG_ERROR, CG_ERROR_ENVIRONMENT);
}

char *cg_slot_work_on(cg_slot_t *slot, const char *name, void (*work)(gpointer data), gpointer data)
{
    if (slot->error)
        return NULL;
    const char *why = cg_crash_log_objection(name);
    cg_crash_log_blame(name);
    for (guint tries = 0; !why && (!tries || (tries < TRIES && has_environment_error(slot)));
         tries++) {
        g_clear_error(&slot->error);
        work(data);
    }
    cg_crash_log_blame(NULL);
    g_autoptr(GError) problem = NULL;
    if (has_environment_error(slot) && node_works(slot->rank)) {
        problem = g_steal_pointer(&slot->error);
        why = problem->message;
    } else if (slot->error && cg_child_is_cancelled()) {
        g_clear_error(&slot->error);
        cg_fail(&slot->error, CG_ERROR_STOPPED, "stopped");
    }
    char *cause = why ? g_utf8_make_valid(why, (gssize)MIN(strlen(why), CAUSE_BYTES)) : NULL;
    /* A module has many jobs, so each rank names it once. */
    g_autoptr(GMutexLocker) locker = cause ? g_mutex_locker_new(&slot->rank->lock) : NULL;
    if (cause && g_hash_table_add(slot->rank->set_aside, g_strdup(name)))
        cg_note("set aside: %s: %s", name, cause);
    return cause;
}
