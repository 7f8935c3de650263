#include "worker/tasks/grow/trial.h"

#include "worker/tasks/evidence.h"
#include "worker/tasks/grow/reach.h"

/* A batch takes some tens of milliseconds. These are for an optimized LLVM. */
enum {
    SUSPECT_MS = 160,
    LIMIT_MS = 800
};
/* How many modules are kept for one bug id. Its message may have several causes, which reduction
 * tells apart; but each module costs a row of the matrix, and one that hangs costs seconds. */
enum {
    SPECIMENS = 6,
    SPECIMENS_OF_SHARED_CODE = 12,
    SPECIMENS_OF_HANG = 2
};
enum {
    WASTE_OF_HANG = 8,
    ASSEMBLY_PERCENT = 50 /* the others go through the object writer */
};

typedef struct {
    cg_grower_t *grower;
    const cg_batch_t *batch;
    const cg_variation_t *variation;
    cg_config_t config; /* the variation's, or the same with assembly */
    gboolean is_probe, reads_assembly;
    gboolean *is_out;  /* by member: avoided, or failed */
    GPtrArray *traits; /* by member */
    guint failures;
} trial_t;

static guint64 finding_key_of(const trial_t *trial, const cg_signature_t *signature)
{
    return cg_finding_key(
        &(cg_job_context_t){.loaded = trial->batch->module, .config = &trial->config}, signature);
}

static guint64 specimen_key_of(const trial_t *trial, const cg_signature_t *signature,
                               guint64 finding_key)
{
    guint specimens = cg_outcome_is_limit(signature->outcome) ? SPECIMENS_OF_HANG
                      : signature->shared                     ? SPECIMENS_OF_SHARED_CODE
                                                              : SPECIMENS;
    g_autofree char *parts = g_strdup_printf("%s %s %u", signature->id, trial->config.build,
                                             (guint)(finding_key % specimens));
    return cg_hash64(parts);
}

static gboolean is_known(const cg_signature_t *signature, gpointer data)
{
    const trial_t *trial = data;
    cg_rank_state_t *rank = trial->grower->slot->rank;
    guint64 finding_key = finding_key_of(trial, signature);
    guint64 key = specimen_key_of(trial, signature, finding_key);
    return g_hash_table_contains(trial->grower->met, &key) ||
           cg_rank_state_hint(rank, cg_hint_of_growth(key).key).flags ||
           cg_rank_state_hint(rank, finding_key).weight != G_MAXUINT64;
}

static gboolean compile(trial_t *trial, const cg_config_t *config, GBytes *text,
                        cg_result_t *result, GError **error)
{
    cg_grower_t *grower = trial->grower;
    guint slowness = grower->toolchain->slowness;
    cg_job_t job = {.config = config,
                    .module = text,
                    .limits = {LIMIT_MS * slowness, grower->slot->rank->memory.allowance_mb},
                    .suspect_ms = SUSPECT_MS * slowness,
                    .is_known_hang = is_known,
                    .data = trial,
                    .wants_assembly = trial->reads_assembly,
                    .is_one_off = trial->variation->is_one_off};
    if (!cg_executor_run(cg_slot_executor(grower->slot, config->build), &job, result, error))
        return FALSE;
    grower->harvest->counts.compiling_us += result->cpu_us;
    return TRUE;
}

static gboolean fails_alone(trial_t *trial, GBytes *alone, const cg_config_t *config,
                            gboolean *fails, GError **error)
{
    g_autoptr(cg_batch_t) batch = cg_batch_new(trial->grower, alone, NULL);
    cg_fit_t fit;
    if (!cg_module_fit(batch->module, config, NULL, &fit, error))
        return FALSE;
    g_autoptr(GBytes) fitted = fit.text;
    g_auto(cg_result_t) result = {0};
    if (!fit.skip && !compile(trial, config, fitted ? fitted : alone, &result, error))
        return FALSE;
    *fails = result.signature != NULL;
    return TRUE;
}

/* A RUN line keeps the module's intrinsics from the backend's other subtargets. */
static char *stored_text(const trial_t *trial, GBytes *module)
{
    const cg_config_t *config = &trial->config;
    g_autofree char *text = cg_span_dup(cg_span_of_bytes(module));
    if (!trial->batch->is_for_one_subtarget)
        return g_steal_pointer(&text);
    return g_strconcat("; RUN: llc -mtriple=", config->triple, *config->cpu ? " -mcpu=" : "",
                       config->cpu, *config->features ? " -mattr=" : "", config->features,
                       " < %s\n", text, NULL);
}

/* Proposes the member at PLACE, or all of COMPILED if that does not fail alone. */
static gboolean propose(trial_t *trial, guint place, GBytes *compiled,
                        const cg_signature_t *signature, GError **error)
{
    cg_grower_t *grower = trial->grower;
    g_autoptr(GBytes) alone = NULL;
    if (!cg_batch_isolate(grower, trial->batch, place, &alone, error))
        return FALSE;
    const cg_config_t *config = &trial->variation->config;
    gboolean fails = alone && cg_outcome_is_limit(signature->outcome);
    if (alone && !fails && !fails_alone(trial, alone, config, &fails, error))
        return FALSE;
    /* A probe's own level and selector may be outside the matrix. */
    if (trial->is_probe && !fails)
        return TRUE;
    config = fails ? config : &trial->config;
    if (alone && !fails && trial->reads_assembly &&
        !fails_alone(trial, alone, config, &fails, error))
        return FALSE;
    cg_proposal_t offspring = {
        .text = stored_text(trial, fails ? alone : compiled),
        .parent = cg_batch_member(trial->batch, place)->parent,
        .key = specimen_key_of(trial, signature, finding_key_of(trial, signature)),
        .config = cg_record_to_json(&cg_config_record, config),
        .bug = g_intern_string(signature->verdict == CG_VERDICT_BUG ? signature->id : "")};
    g_array_append_val(grower->harvest->proposals, offspring);
    guint64 *key = g_new(guint64, 1);
    *key = offspring.key;
    g_hash_table_add(grower->met, key);
    return TRUE;
}

static void learn(trial_t *trial, guint place, guint waste)
{
    if (trial->traits->len)
        cg_steering_learn(&trial->grower->lore->steering, trial->traits->pdata[place], waste);
}

static void learn_passing(trial_t *trial, guint first, guint end)
{
    for (; first < end; first++) {
        if (!trial->is_out[first])
            learn(trial, first, 0);
    }
}

/* With any other failure of a plain call, LLVM says that the target lacks the intrinsic. */
static gboolean is_never_a_refusal(const cg_result_t *result)
{
    return result->outcome == CG_SIGNAL || result->outcome == CG_ASSERTION ||
           result->ending.kind == CG_ENDING_STUCK;
}

static gboolean note_failure(trial_t *trial, guint place, GBytes *compiled,
                             const cg_result_t *result, GError **error)
{
    cg_grow_counts_t *counts = &trial->grower->harvest->counts;
    trial->is_out[place] = TRUE;
    trial->failures++;
    if (trial->is_probe)
        return !is_never_a_refusal(result) || result->cut_short ||
               is_known(result->signature, trial) ||
               propose(trial, place, compiled, result->signature, error);
    learn(trial, place, cg_outcome_is_limit(result->outcome) ? WASTE_OF_HANG : 1);
    if (result->ending.kind == CG_ENDING_SLOW)
        counts->too_slow++;
    else if (result->outcome == CG_INVALID)
        counts->rejected++;
    else if (!result->signature)
        counts->unsuited++;
    else if (result->cut_short || is_known(result->signature, trial))
        counts->repeats++;
    else
        return propose(trial, place, compiled, result->signature, error);
    return TRUE;
}

static gboolean compile_range(trial_t *trial, guint first, guint end, GBytes **text,
                              cg_result_t *result, GError **error)
{
    guint count = trial->batch->members->len;
    g_autofree gboolean *is_out = g_new(gboolean, count);
    for (guint i = 0; i < count; i++)
        is_out[i] = trial->is_out[i] || i < first || i >= end;
    guint dropped;
    if (!cg_batch_fit(trial->batch, &trial->config, is_out, text, &dropped, error) ||
        (*text && !compile(trial, &trial->config, *text, result, error)))
        return FALSE;
    return !result->assembly ||
           cg_keep_reaching(trial->grower, trial->batch, result->assembly, error);
}

/* The member from FIRST to END that RESULT blames, or G_MAXUINT. */
static guint blamed(const trial_t *trial, const cg_result_t *result, guint first, guint end)
{
    if (end - first == 1)
        return first;
    guint place = result->signature
                      ? cg_batch_find(trial->batch, cg_span_of(result->signature->function))
                      : G_MAXUINT;
    return place >= first && place < end ? place : G_MAXUINT;
}

/* Functions are compiled in order, so it goes on after the one that failed. Where LLVM does not
 * name that, it halves the range until one is left; if all of them then pass, they fail only
 * together. */
static gboolean try_members(trial_t *trial, GError **error)
{
    guint count = trial->batch->members->len;
    g_autoptr(GBytes) together = NULL;
    g_auto(cg_result_t) unexplained = {0};
    for (guint first = 0, end = count, suspects_end = count; first < count;) {
        g_autoptr(GBytes) text = NULL;
        g_auto(cg_result_t) result = {0};
        if (!compile_range(trial, first, end, &text, &result, error))
            return FALSE;
        guint place = result.outcome == CG_OK ? end : blamed(trial, &result, first, end);
        if (place == G_MAXUINT) {
            cg_result_clear(&unexplained);
            g_bytes_unref(together);
            unexplained = result;
            result = (cg_result_t){0};
            together = g_steal_pointer(&text);
            suspects_end = end;
            end = (first + end) / 2;
            continue;
        }
        learn_passing(trial, first, place);
        gboolean is_interplay = place == end && together && end == suspects_end;
        if ((place < end && !note_failure(trial, place, text, &result, error)) ||
            (is_interplay && !note_failure(trial, first, together, &unexplained, error)))
            return FALSE;
        if (place < end || is_interplay)
            g_clear_pointer(&together, g_bytes_unref);
        first = MIN(place + 1, end);
        end = together ? suspects_end : count;
    }
    return TRUE;
}

gboolean cg_try_batch(cg_grower_t *grower, const cg_batch_t *batch, const cg_variation_t *variation,
                      GError **error)
{
    guint count = batch->members->len;
    g_autofree gboolean *is_out = g_new0(gboolean, count + 1);
    g_autoptr(GPtrArray) traits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    trial_t trial = {grower,           batch,           variation, variation->config,
                     .is_out = is_out, .traits = traits};
    trial.reads_assembly = grower->reached && !batch->is_for_one_subtarget &&
                           cg_config_generates_code(&trial.config) &&
                           cg_percent(grower, ASSEMBLY_PERCENT);
    trial.config.assembly |= trial.reads_assembly;
    guint avoided = 0;
    for (guint i = 0; grower->reached && i < count; i++) {
        cg_span_t code = cg_ir_code(batch->module->ir, cg_batch_member(batch, i)->name);
        g_ptr_array_add(traits, cg_steering_traits(code, trial.config.isel >= CG_ISEL_GLOBAL));
        is_out[i] =
            cg_percent(grower, cg_steering_aversion(&grower->lore->steering, traits->pdata[i]));
        avoided += is_out[i];
    }
    g_autoptr(GBytes) text = NULL;
    guint dropped;
    if (!cg_batch_fit(batch, &trial.config, is_out, &text, &dropped, error))
        return FALSE;
    cg_grow_counts_t *counts = &grower->harvest->counts;
    dropped = MIN(dropped, count - avoided);
    counts->avoided += avoided;
    counts->unsuited += dropped;
    counts->tries += count - avoided - dropped;
    return try_members(&trial, error);
}

/* Nothing is folded away or left to another selector here. */
static cg_config_t least_forgiving(const cg_config_t *config)
{
    cg_config_t plain = cg_config_stage(config, config->stages->count - 1);
    if (cg_config_generates_code(&plain)) {
        plain.opt = g_intern_static_string("0");
        plain.isel = CG_ISEL_DAG;
    }
    return plain;
}

gboolean cg_probe_batch(cg_grower_t *grower, const cg_batch_t *batch,
                        const cg_variation_t *variation, GBytes **passing, GError **error)
{
    guint count = batch->members->len;
    g_autofree gboolean *is_out = g_new0(gboolean, count + 1);
    g_autoptr(GPtrArray) traits = g_ptr_array_new();
    trial_t trial = {grower,           batch,
                     variation,        least_forgiving(&variation->config),
                     .is_probe = TRUE, .is_out = is_out,
                     .traits = traits};
    /* A function that came before a failure may not have been through every pass. */
    for (guint failures = G_MAXUINT; failures != trial.failures;) {
        failures = trial.failures;
        if (!try_members(&trial, error))
            return FALSE;
    }
    guint dropped;
    if (!cg_batch_fit(batch, &trial.config, is_out, passing, &dropped, error))
        return FALSE;
    grower->harvest->counts.probes += count;
    grower->harvest->counts.refused += MIN(trial.failures + dropped, count);
    return TRUE;
}
