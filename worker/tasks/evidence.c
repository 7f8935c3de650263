#include "worker/tasks/evidence.h"

#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/operations.h"

enum {
    /* The reproducers that a message which names no cause keeps, for reduction to tell apart. */
    OPAQUE_REPRODUCERS = 32,
    SLOW_MODULE_TIMEOUTS = 4,
    ANY_MODULE_TIMEOUTS = 16,
    SLOW_MODULE_SHARE = 10,
    SLOW_JOB_MIN_MS = 200, /* is more than a tool takes to start */
    TIE_BITS = 24,
    OPTIONS_BITS = 4,
};

/* Owned by the caller; "" if the job had nothing foreign in it. */
static char *foreign_construct(const cg_loaded_t *loaded, const cg_config_t *config,
                               const char *function)
{
    if (!loaded->ir || !cg_config_generates_code(config))
        return g_strdup("");
    char *trait = NULL;
    if (config->raw || cg_module_is_for(loaded, config->triple))
        trait = cg_ir_foreign_construct(loaded->ir, function, config->triple,
                                        cg_support_prober(loaded->support, config));
    else if (!cg_module_names_subtarget(loaded, config))
        trait = cg_ir_doubtful_construct(loaded->ir, function, config->triple);
    return trait ? trait : g_strdup("");
}

/* A finding keeps one reproducer, so failures that may get different verdicts must not share it.
 * This is "" for portable IR on a plain target, whose keys are in stores already. */
static char *circumstances(const cg_loaded_t *loaded, const cg_config_t *config,
                           const cg_signature_t *signature)
{
    const cg_ir_t *ir = loaded->ir;
    if (!ir || !cg_config_generates_code(config))
        return g_strdup("");
    gboolean is_extended = cg_uses_extensions(cg_ir_code(ir, signature->function), config->triple);
    gboolean is_unportable =
        signature->opaque && cg_ir_uses_unportable_intrinsic(ir, signature->function);
    return g_strconcat(is_extended ? " extension" : "", is_unportable ? " unportable" : "",
                       cg_module_names_subtarget(loaded, config) ? " intended" : "", NULL);
}

guint64 cg_finding_key(const cg_loaded_t *loaded, const cg_config_t *config,
                       const cg_signature_t *signature)
{
    g_autofree char *foreign = foreign_construct(loaded, config, signature->function);
    g_autofree char *fingerprint = signature->opaque && loaded->ir
                                       ? cg_ir_rare_operations(loaded->ir, signature->function)
                                       : g_strdup("");
    g_autofree char *suffix = circumstances(loaded, config, signature);
    g_autofree char *parts = g_strdup_printf(
        "%s %s %s %s %d %d %d %u%s", signature->id, config->build, cg_backend_of(config->triple),
        signature->code_offset, signature->verdict, *foreign != '\0', config->expects_failure,
        *fingerprint ? 1 + (guint)(cg_hash64(fingerprint) % OPAQUE_REPRODUCERS) : 0, suffix);
    return cg_hash64(parts);
}

/* The verifier runs at the end of a pipeline, so its complaint does not say which pass broke the
 * IR. Returns KEY with that pass, or with the whole pipeline if this LLVM does not name one. */
static guint64 key_with_pass(const cg_loaded_t *loaded, cg_config_t config, GBytes *input,
                             const cg_result_t *result, guint64 key)
{
    if (result->outcome != CG_VERIFIER || *result->signature->pass ||
        cg_config_generates_code(&config))
        return key;
    const cg_stage_t *command = cg_config_stages(&config);
    g_autofree const char **words = cg_words_concat(command->argv, CG_WORDS(CG_VERIFY_EACH));
    config.origin = CG_ORIGIN_WRITTEN;
    config.stages = cg_stage(NULL, words);
    cg_job_t job = {&config, input, .limits = loaded->slot->rank->plan.limits};
    g_auto(cg_result_t) each = {0};
    gboolean is_named = cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &each) &&
                        each.outcome == CG_VERIFIER && *each.signature->pass;
    g_autofree char *parts =
        g_strdup_printf("%" G_GUINT64_FORMAT " %s", key,
                        is_named ? each.signature->pass : cg_stage_flag(command, "passes", ""));
    return cg_hash64(parts);
}

/* The number, from 1, of KEY among ANSWER's hints, where it is added if need be. */
static guint32 add_hint(cg_message_t *answer, guint64 key, guint32 flags)
{
    guint place = 0;
    while (place < answer->hints->len && g_array_index(answer->hints, cg_hint_t, place).key != key)
        place++;
    if (place == answer->hints->len)
        g_array_append_vals(answer->hints, &(cg_hint_t){key, G_MAXUINT64, 0}, 1);
    g_array_index(answer->hints, cg_hint_t, place).flags |= flags;
    return place + 1;
}

/* Smaller first, then the plainer command; a hash settles ties the same way on every build. */
static guint64 weigh(const cg_loaded_t *loaded, const cg_config_t *config, GBytes *reproducer,
                     gboolean with_ties)
{
    /* As text, bitcode is about three times its size. */
    guint64 size = g_bytes_get_size(reproducer) * (cg_is_bitcode(reproducer) ? 3 : 1);
    guint64 options = (config->isel ? 4 : 0) + (config->verify ? 2 : 0) + (*config->cpu != '\0') +
                      (*config->features != '\0') + !g_str_equal(config->opt, "2");
    guint64 weight = (size << OPTIONS_BITS | options) << TIE_BITS;
    if (!with_ties)
        return weight;
    cg_config_t on_any_build = *config;
    on_any_build.build = on_any_build.llvm = g_intern_static_string("");
    g_autofree char *key = cg_config_key(&on_any_build);
    return weight |
           ((cg_hash64(key) ^ cg_hash_bucket(&loaded->entry->hash)) & ((1 << TIE_BITS) - 1));
}

static gboolean is_lightest(const cg_loaded_t *loaded, const cg_config_t *config,
                            GBytes *reproducer, guint64 key, guint64 *weight)
{
    cg_slot_t *slot = loaded->slot;
    cg_hint_t *sent = g_hash_table_lookup(slot->sent, &key);
    guint64 best =
        MIN(cg_rank_state_hint(slot->rank, key).weight, sent ? sent->weight : G_MAXUINT64);
    if (weigh(loaded, config, reproducer, FALSE) > best)
        return FALSE;
    *weight = weigh(loaded, config, reproducer, TRUE);
    if (*weight >= best)
        return FALSE;
    sent = g_new(cg_hint_t, 1);
    *sent = (cg_hint_t){key, *weight, 0};
    g_hash_table_replace(slot->sent, &sent->key, sent);
    return TRUE;
}

/* Adds RESULT's text and reproducer to ANSWER, if they are the first or the smallest for KEY. */
static void offer_evidence(const cg_loaded_t *loaded, const cg_config_t *config, GBytes *reproducer,
                           const cg_result_t *result, guint64 key, cg_message_t *answer)
{
    guint64 weight;
    if (!is_lightest(loaded, config, reproducer, key, &weight))
        return;
    cg_finding_t *finding = g_new(cg_finding_t, 1);
    *finding = (cg_finding_t){
        .key = key,
        .weight = weight,
        .config = cg_config_stage(config, result->stage),
        .module = g_strdup(loaded->entry->name),
        .own_triple = g_strdup(cg_module_own_triple(loaded)),
        .foreign = foreign_construct(loaded, config, result->signature->function),
        .text = g_strdup(result->text),
        .limits = loaded->slot->rank->plan.limits,
        .reproducer = g_bytes_ref(reproducer),
    };
    g_ptr_array_add(answer->findings, finding);
}

/* A compile that is being watched for a known hang. */
struct watch {
    const cg_loaded_t *loaded;
    const cg_config_t *config;
    guint64 suspected; /* the key of its last sample, or 0 */
};

static gboolean is_known_hang(const cg_signature_t *sample, gpointer data)
{
    struct watch *watch = data;
    const cg_slot_t *slot = watch->loaded->slot;
    watch->suspected = cg_finding_key(watch->loaded, watch->config, sample);
    cg_hint_t hint = cg_rank_state_hint(slot->rank, watch->suspected);
    guint64 own = cg_hint_of_hang(hint.key, &watch->loaded->entry->hash).key;
    /* A job that is cut short sends no evidence, so the coordinator must be sure to have some. */
    gboolean has_evidence =
        hint.weight != G_MAXUINT64 || g_hash_table_contains(slot->sent, &hint.key);
    return has_evidence &&
           (hint.flags | cg_rank_state_hint(slot->rank, own).flags) == CG_HINT_HANGS;
}

/* The coordinator tells the user, once for all ranks. */
static void mention_declined(const cg_loaded_t *loaded, const cg_config_t *config,
                             const char *reason, cg_message_t *answer)
{
    if (!answer->details)
        answer->details = json_object();
    const char *text = cg_phrase("LLVM %s, %s: %s", cg_toolchain_label(loaded->toolchain),
                                 cg_backend_of(config->triple), reason);
    json_object_set_new(answer->details, text, json_true());
}

/* How one of the module's own commands fails, or NULL. It runs only once for each module. */
static const cg_signature_t *failure_of(cg_loaded_t *loaded, const cg_config_t *command)
{
    if (!loaded->own_failures)
        loaded->own_failures =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_signature_free);
    cg_job_t job = {command, loaded->bytes, .limits = loaded->slot->rank->plan.limits};
    g_auto(cg_result_t) result = {0};
    if (!g_hash_table_contains(loaded->own_failures, command->stages) &&
        cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &result))
        g_hash_table_insert(loaded->own_failures, (gpointer)command->stages,
                            g_steal_pointer(&result.signature));
    return g_hash_table_lookup(loaded->own_failures, command->stages);
}

/* Whether a command of the module's test that is to fail, by "not" or XFAIL, is for CONFIG's
 * backend and fails as FAILURE did. Any other failure of such a test is news. */
static gboolean is_expected(cg_loaded_t *loaded, const cg_config_t *config,
                            const cg_signature_t *failure)
{
    CG_EACH (const cg_config_t, written, loaded->commands) {
        cg_config_t command = *written;
        command.triple =
            cg_triple_as_written(&command, loaded->bytes, loaded->toolchain->host_triple);
        gboolean is_for_other_backend = cg_config_generates_code(&command) &&
                                        cg_backend(command.triple) != cg_backend(config->triple);
        gboolean should_fail = command.expects_failure || loaded->expectation == CG_LIT_SHOULD_FAIL;
        const cg_signature_t *own =
            should_fail && !is_for_other_backend ? failure_of(loaded, &command) : NULL;
        if (own && cg_signature_same_failure(own, failure))
            return TRUE;
    }
    return FALSE;
}

/* A failure that the module's test asks for goes to a finding of its own. */
static guint32 add_failure(cg_loaded_t *loaded, const cg_job_t *job, const cg_result_t *result,
                           cg_message_t *answer)
{
    cg_config_t config = *job->config;
    if (!cg_config_is_written(&config))
        config.expects_failure = is_expected(loaded, &config, result->signature);
    if (loaded->slot->error)
        return 0;
    /* Of a pipe, a finding keeps the stage that failed, and its input. */
    GBytes *input = result->module ? result->module : job->module;
    guint64 key = key_with_pass(loaded, cg_config_stage(&config, result->stage), input, result,
                                cg_finding_key(loaded, &config, result->signature));
    offer_evidence(loaded, &config, input, result, key, answer);
    if (result->outcome == CG_TIMEOUT)
        cg_rank_state_learn(loaded->slot->rank, cg_hint_of_hang(key, &loaded->entry->hash));
    return add_hint(answer, key, 0);
}

/* A module that is merely slow would use up the time limit under every configuration. Once it has
 * done so a few times, its jobs get a part of the limit, and those that need more are skipped. A
 * module that may only hang keeps the whole limit for longer, since each hang is a bug. */
static gboolean run_at_its_pace(const cg_loaded_t *loaded, cg_job_t job, cg_result_t *result)
{
    cg_rank_state_t *rank = loaded->slot->rank;
    const char *build = loaded->toolchain->build;
    guint32 part_ms = MAX(job.limits.cpu_ms / SLOW_MODULE_SHARE, 1);
    cg_pace_t pace = cg_rank_state_pace(rank, &loaded->entry->hash, build, (cg_pace_t){0});
    gboolean is_hurried =
        pace.timeouts >= (pace.is_slow ? SLOW_MODULE_TIMEOUTS : ANY_MODULE_TIMEOUTS);
    job.limits.cpu_ms = is_hurried ? part_ms : job.limits.cpu_ms;
    if (!cg_slot_run(loaded->slot, build, &job, result))
        return FALSE;
    gboolean is_late = result->outcome == CG_TIMEOUT && !result->cut_short;
    if (is_late && is_hurried) {
        g_clear_pointer(&result->signature, cg_signature_free);
        result->outcome = CG_SKIPPED;
        result->reason = CG_REASON_SLOW_MODULE;
    }
    gboolean has_ended_late = result->outcome == CG_OK && !result->new_blocks &&
                              result->cpu_us / 1000 > MAX(part_ms, SLOW_JOB_MIN_MS);
    cg_rank_state_pace(
        rank, &loaded->entry->hash, build,
        (cg_pace_t){is_late, has_ended_late || (is_late && result->ending.kind == CG_ENDING_SLOW)});
    return TRUE;
}

guint32 cg_compile_for_evidence(cg_loaded_t *loaded, cg_job_t job, cg_message_t *answer,
                                cg_result_t *result)
{
    struct watch watch = {loaded, job.config, 0};
    job.is_known_hang = is_known_hang;
    job.data = &watch;
    /* To recognise a known hang takes the module's index, and a busy runner cannot make that. */
    if (!loaded->commands)
        job.suspect_ms = 0;
    if (!run_at_its_pace(loaded, job, result))
        return 0;
    answer->cpu_us += result->cpu_us;
    if (!result->by_tools)
        cg_recheck_earn(loaded->slot->recheck, result->cpu_us);
    if (result->declined)
        mention_declined(loaded, job.config, result->declined, answer);
    if (watch.suspected && !cg_outcome_is_limit(result->outcome) && result->outcome != CG_SKIPPED)
        add_hint(answer, watch.suspected, CG_HINT_FINISHES);
    if (result->outcome == CG_OK || result->outcome == CG_SKIPPED || !cg_module_inspect(loaded) ||
        result->outcome == CG_INVALID)
        return 0;
    return result->cut_short ? add_hint(answer, watch.suspected, 0)
                             : add_failure(loaded, &job, result, answer);
}
