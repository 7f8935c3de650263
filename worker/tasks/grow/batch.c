/* batch.c - has a runner make batches of functions, compiles them, and proposes those to keep. */
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "worker/lib/experiments/replay.h"
#include "worker/tasks/evidence.h"
#include "worker/tasks/grow/grow.h"

enum {
    /* These times are for an optimized LLVM, in which a batch takes some tens of milliseconds. */
    REQUEST_MS = 3000,
    SUSPECT_MS = 160,
    LIMIT_MS = 800,
    /* How many modules are kept for one bug id. Its message may have several causes, which
     * reduction tells apart; but each module costs a row of the matrix, and one that hangs costs
     * seconds. */
    KEPT_FOR_BUG = 6,
    KEPT_FOR_SHARED_CODE = 12,
    KEPT_FOR_HANG = 2,
    /* Keeping costs a parse of the batch. What is passed over is soon reached again. */
    KEPT_FROM_ONE_COMPILE = 2,
    KEPT_BYTES_MAX = 1200,
    WASTE_OF_HANG = 8,
    ASSEMBLY_PERCENT = 50 /* the others go through the object writer */
};

/* --- Making a batch --- */

typedef struct {
    const char *name; /* interned */
    guint32 parent;
} member_t;

GBytes *cg_grow_request_encode(cg_grow_request_t request, const GPtrArray *parts)
{
    request.parts = parts ? parts->len : 0;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (guint8 *)&request, sizeof request);
    for (guint i = 0; parts && i < parts->len; i++) {
        guint32 size = (guint32)g_bytes_get_size(parts->pdata[i]);
        g_byte_array_append(bytes, (guint8 *)&size, sizeof size);
        g_byte_array_append(bytes, g_bytes_get_data(parts->pdata[i], NULL), size);
        g_byte_array_append(bytes, (const guint8 *)"", 1);
    }
    return g_byte_array_free_to_bytes(bytes);
}

/* Replaces *MODULE, which a later release has printed, by a form that the swept one reads. */
static void backport(cg_grower_t *grower, cg_limits_t limits, GBytes **module)
{
    cg_config_t reading = cg_config_blank();
    reading.stages = cg_stage(NULL, CG_WORDS("opt", "-disable-output"));
    g_autoptr(GBytes) newer = g_steal_pointer(module);
    g_auto(cg_result_t) result = {0};
    cg_run_on_other_build(cg_slot_executor(grower->slot, grower->toolchain->build),
                          (cg_job_t){&reading, newer, .limits = limits}, &result, module,
                          &grower->slot->error);
}

GBytes *cg_grow_request(cg_grower_t *grower, cg_grow_request_t request, const GPtrArray *parts)
{
    cg_slot_t *slot = grower->slot;
    request.is_scalable = (grower->backend->traits & CG_SCALABLE_VECTORS) != 0;
    request.has_x86_fp80 = cg_backend_owning(CG_TYPES, cg_span_of("x86_fp80")) == grower->backend;
    request.has_ppc_fp128 = cg_backend_owning(CG_TYPES, cg_span_of("ppc_fp128")) == grower->backend;
    request.seed = g_rand_int(grower->random);
    request.seed = request.seed << 32 | g_rand_int(grower->random);
    g_autoptr(GBytes) module = cg_grow_request_encode(request, parts);
    cg_limits_t limits = {REQUEST_MS * grower->toolchain->slowness,
                          slot->rank->memory.allowance_mb};
    cg_job_t job = {.kind = CG_JOB_GROW, .module = module, .limits = limits};
    g_auto(cg_result_t) result = {0};
    cg_slot_run_in_allowance(slot, grower->toolchain->build, job, &result);
    if (grower->toolchain->grows_newer_ir && result.module && request.kind != CG_GROW_LIST)
        backport(grower, limits, &result.module);
    if (result.declined)
        cg_fail(&slot->error, CG_ERROR_USAGE, "--grow: LLVM %s cannot build modules: %s",
                cg_toolchain_label(grower->toolchain), result.declined);
    if (slot->error)
        return NULL;
    grower->result->counts.making_us += result.cpu_us;
    /* What is to be cut may be an invalid module of the corpus. */
    grower->result->counts.lost_orders += !result.module && request.kind != CG_GROW_CUT;
    return g_steal_pointer(&result.module);
}

cg_batch_t *cg_batch_make(cg_grower_t *grower, cg_grow_request_t request, const GPtrArray *parts,
                          const guint32 *parents)
{
    static cg_pattern_t definition = CG_PATTERN("\ndefine [^@\n]*@(g\\d+_\\d+)\\(");
    g_autoptr(GBytes) reply = cg_grow_request(grower, request, parts);
    g_autofree char *text = reply ? cg_bytes_to_string(reply) : g_strdup("");
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&definition, text);
    if (request.kind == CG_GROW_MAKE && !grower->slot->error) {
        grower->result->counts.made += request.count;
        grower->result->counts.invalid += request.count - names->len;
    }
    if (!reply)
        return NULL;
    cg_batch_t *batch = g_new0(cg_batch_t, 1);
    batch->module = cg_module_new_printed(grower->slot, grower->toolchain->build, reply);
    batch->members = g_array_new(FALSE, FALSE, sizeof(member_t));
    CG_EACH_POINTER (const char, name, names) {
        guint64 part = g_ascii_strtoull(strchr(name, '_') + 1, NULL, 10);
        member_t member = {name, parents && part ? parents[part - 1] : 0};
        g_array_append_val(batch->members, member);
    }
    return batch;
}

void cg_batch_free(cg_batch_t *batch)
{
    cg_module_free(batch->module);
    g_array_unref(batch->members);
    g_free(batch);
}

static const member_t *member_at(const cg_batch_t *batch, guint place)
{
    return &g_array_index(batch->members, member_t, place);
}

/* The place of the member called NAME, or G_MAXUINT. */
static guint find_member(const cg_batch_t *batch, cg_span_t name)
{
    for (guint i = 0; i < batch->members->len; i++) {
        if (cg_span_is(name, member_at(batch, i)->name))
            return i;
    }
    return G_MAXUINT;
}

/* A module with only the member at PLACE, or NULL. */
static GBytes *isolate(cg_grower_t *grower, const cg_batch_t *batch, guint place)
{
    const char *name = member_at(batch, place)->name;
    g_autoptr(GBytes) wanted = g_bytes_new(name, strlen(name));
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_add(parts, batch->module->bytes);
    g_ptr_array_add(parts, wanted);
    return cg_grow_request(grower, (cg_grow_request_t){.kind = CG_GROW_ISOLATE}, parts);
}

/* --- Keeping the members that reach a new form of instruction --- */

/* Every backend names a function in a label or a directive before its code. */
static guint member_named_in(const cg_batch_t *batch, cg_span_t line)
{
    for (const char *at = line.start; at + 1 < line.end; at++) {
        if (*at == 'g' && g_ascii_isdigit(at[1]))
            return find_member(batch, cg_assembly_word(at, line.end));
    }
    return G_MAXUINT;
}

static void keep(cg_grower_t *grower, const cg_batch_t *batch, guint place, GArray *forms)
{
    g_autoptr(GBytes) text = isolate(grower, batch, place);
    if (text) {
        cg_proposal_t proposal = {cg_bytes_to_string(text), member_at(batch, place)->parent,
                                  g_array_ref(forms), .bug = ""};
        g_array_append_val(grower->result->proposals, proposal);
    }
}

static void keep_reaching(cg_grower_t *grower, const cg_batch_t *batch, GBytes *assembly)
{
    cg_span_t rest = cg_span_of_bytes(assembly);
    g_autoptr(GArray) forms = NULL; /* the new ones of MEMBER, if it may be kept */
    guint member = G_MAXUINT;
    for (guint kept = 0; kept < KEPT_FROM_ONE_COMPILE;) {
        const char *end = memchr(rest.start, '\n', cg_span_length(rest));
        cg_span_t line = {rest.start, end ? end : rest.start};
        guint named = member_named_in(batch, line);
        if (!end || (named != G_MAXUINT && named != member)) {
            if (forms && forms->len) {
                keep(grower, batch, member, forms);
                kept++;
            }
            if (!end)
                break;
            member = named;
            g_clear_pointer(&forms, g_array_unref);
            if (cg_span_length(cg_ir_code(batch->module->ir, member_at(batch, member)->name)) <=
                KEPT_BYTES_MAX)
                forms = g_array_new(FALSE, FALSE, sizeof(guint32));
        } else if (forms && named == G_MAXUINT && *line.start == '\t' &&
                   g_ascii_isalpha(line.start[1 + (line.start[1] == '\t')])) {
            guint32 form = cg_instruction_form(line);
            if (cg_reach_add(grower->reached, form))
                g_array_append_val(forms, form);
        }
        rest.start = end + 1;
    }
}

/* --- Compiling a batch, and sorting out its failures --- */

/* One batch under one configuration. */
typedef struct {
    cg_grower_t *grower;
    const cg_batch_t *batch;
    const cg_variation_t *variation;
    cg_config_t config; /* the variation's, or the same with assembly */
    gboolean is_probe, reads_assembly;
    gboolean *is_out;  /* by member: avoided, or failed */
    GPtrArray *traits; /* by member; empty or NULL if nothing is to be learnt */
    guint failures;
} batch_run_t;

static guint64 proposal_key_of(const batch_run_t *run, const cg_signature_t *signature,
                               guint64 finding_key)
{
    guint kept = cg_outcome_is_limit(signature->outcome) ? KEPT_FOR_HANG
                 : signature->shared                     ? KEPT_FOR_SHARED_CODE
                                                         : KEPT_FOR_BUG;
    g_autofree char *parts =
        g_strdup_printf("%s %s %u", signature->id, run->config.build, (guint)(finding_key % kept));
    return cg_hash64(parts);
}

static gboolean is_known(const cg_signature_t *signature, gpointer data)
{
    const batch_run_t *run = data;
    cg_rank_state_t *rank = run->grower->slot->rank;
    guint64 finding_key = cg_finding_key(run->batch->module, &run->config, signature);
    guint64 key = proposal_key_of(run, signature, finding_key);
    return g_hash_table_contains(run->grower->proposed, &key) ||
           cg_rank_state_hint(rank, cg_hint_of_growth(key).key).flags ||
           cg_rank_state_hint(rank, finding_key).weight != G_MAXUINT64;
}

/* Without a MODULE it does nothing. */
static void compile(batch_run_t *run, const cg_config_t *config, GBytes *module,
                    cg_result_t *result)
{
    cg_grower_t *grower = run->grower;
    guint slowness = grower->toolchain->slowness;
    cg_job_t job = {.config = config,
                    .module = module,
                    .limits.cpu_ms = LIMIT_MS * slowness,
                    .suspect_ms = SUSPECT_MS * slowness,
                    .is_known_hang = is_known,
                    .data = run,
                    .wants_assembly = run->reads_assembly,
                    .is_one_off = run->variation->is_one_off};
    if (module && cg_slot_run_in_allowance(grower->slot, config->build, job, result))
        grower->result->counts.compiling_us += result->cpu_us;
}

/* What FIT, which is used up, leaves of MODULE; or NULL. */
static GBytes *text_of(cg_fit_t fit, const cg_loaded_t *module)
{
    return fit.text || fit.skip ? fit.text : g_bytes_ref(module->bytes);
}

/* Retargets the members from FIRST to END that are not out. */
static cg_fit_t fit_range(const batch_run_t *run, guint first, guint end)
{
    const cg_batch_t *batch = run->batch;
    g_autofree const char **without = g_new0(const char *, batch->members->len + 1);
    guint count = 0;
    for (guint i = 0; i < batch->members->len; i++) {
        if (run->is_out[i] || i < first || i >= end)
            without[count++] = member_at(batch, i)->name;
    }
    return count == batch->members->len ? (cg_fit_t){.skip = TRUE}
                                        : cg_module_fit(batch->module, &run->config, without);
}

static gboolean fails_alone(batch_run_t *run, GBytes *alone, const cg_config_t *config)
{
    g_autoptr(cg_loaded_t) module = cg_module_new_printed(run->grower->slot, config->build, alone);
    g_autoptr(GBytes) text = text_of(cg_module_fit(module, config, NULL), module);
    g_auto(cg_result_t) result = {0};
    compile(run, config, text, &result);
    return result.signature != NULL;
}

/* A RUN line keeps the module's intrinsics from the backend's other subtargets. */
static char *stored_text(const batch_run_t *run, GBytes *module)
{
    const cg_config_t *config = &run->config;
    g_autofree char *text = cg_span_dup(cg_span_of_bytes(module));
    if (!run->batch->is_for_one_subtarget)
        return g_steal_pointer(&text);
    return g_strconcat("; RUN: llc -mtriple=", config->triple, *config->cpu ? " -mcpu=" : "",
                       config->cpu, *config->features ? " -mattr=" : "", config->features,
                       " < %s\n", text, NULL);
}

/* Proposes the member at PLACE, or all of COMPILED if that does not fail alone. */
static void propose(batch_run_t *run, guint place, GBytes *compiled,
                    const cg_signature_t *signature)
{
    cg_grower_t *grower = run->grower;
    g_autoptr(GBytes) alone = isolate(grower, run->batch, place);
    const cg_config_t *config = &run->variation->config;
    gboolean fails =
        alone && (cg_outcome_is_limit(signature->outcome) || fails_alone(run, alone, config));
    /* A probe's own level and selector may be outside the matrix. */
    if (run->is_probe && !fails)
        return;
    if (!fails) {
        config = &run->config;
        fails = alone && run->reads_assembly && fails_alone(run, alone, config);
    }
    if (grower->slot->error)
        return;
    cg_proposal_t proposal = {
        .text = stored_text(run, fails ? alone : compiled),
        .parent = member_at(run->batch, place)->parent,
        .key = proposal_key_of(run, signature,
                               cg_finding_key(run->batch->module, &run->config, signature)),
        .config = cg_record_to_json(&cg_config_record, config),
        .bug = g_intern_string(signature->verdict == CG_VERDICT_BUG ? signature->id : "")};
    g_array_append_val(grower->result->proposals, proposal);
    guint64 *key = g_new(guint64, 1);
    *key = proposal.key;
    g_hash_table_add(grower->proposed, key);
}

static void learn(batch_run_t *run, guint place, guint waste)
{
    if (run->traits && run->traits->len)
        cg_steering_learn(&run->grower->cache->steering, run->traits->pdata[place], waste);
}

/* With any other failure of a plain call, LLVM says that the target lacks the intrinsic. */
static gboolean is_never_a_refusal(const cg_result_t *result)
{
    return result->outcome == CG_SIGNAL || result->outcome == CG_ASSERTION ||
           result->ending.kind == CG_ENDING_STUCK;
}

static void note_failure(batch_run_t *run, guint place, GBytes *compiled, const cg_result_t *result)
{
    cg_grow_counts_t *counts = &run->grower->result->counts;
    run->is_out[place] = TRUE;
    run->failures++;
    if (run->is_probe) {
        if (is_never_a_refusal(result) && !result->cut_short && !is_known(result->signature, run))
            propose(run, place, compiled, result->signature);
        return;
    }
    learn(run, place, cg_outcome_is_limit(result->outcome) ? WASTE_OF_HANG : 1);
    if (result->ending.kind == CG_ENDING_SLOW)
        counts->too_slow++;
    else if (result->outcome == CG_INVALID)
        counts->rejected++;
    else if (!result->signature)
        counts->unsuited++;
    else if (result->cut_short || is_known(result->signature, run))
        counts->repeats++;
    else
        propose(run, place, compiled, result->signature);
}

/* The member from FIRST to END that RESULT blames, or G_MAXUINT. */
static guint blamed(const batch_run_t *run, const cg_result_t *result, guint first, guint end)
{
    if (end - first == 1)
        return first;
    guint place = result->signature
                      ? find_member(run->batch, cg_span_of(result->signature->function))
                      : G_MAXUINT;
    return place >= first && place < end ? place : G_MAXUINT;
}

/* Functions are compiled in order, so it goes on after the one that failed. Where LLVM does not
 * name that, it halves the range until one is left; if all of them then pass, they fail only
 * together. */
static void try_members(batch_run_t *run)
{
    guint count = run->batch->members->len;
    g_autoptr(GBytes) together = NULL;
    g_auto(cg_result_t) unexplained = {0};
    for (guint first = 0, end = count, suspects_end = count; first < count;) {
        g_autoptr(GBytes) text = text_of(fit_range(run, first, end), run->batch->module);
        g_auto(cg_result_t) result = {0};
        compile(run, &run->config, text, &result);
        if (result.assembly)
            keep_reaching(run->grower, run->batch, result.assembly);
        if (run->grower->slot->error)
            return;
        guint place = result.outcome == CG_OK ? end : blamed(run, &result, first, end);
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
        for (guint i = first; i < place; i++) {
            if (!run->is_out[i])
                learn(run, i, 0);
        }
        gboolean fail_together = place == end && together && end == suspects_end;
        if (place < end)
            note_failure(run, place, text, &result);
        else if (fail_together)
            note_failure(run, first, together, &unexplained);
        if (place < end || fail_together)
            g_clear_pointer(&together, g_bytes_unref);
        first = MIN(place + 1, end);
        end = together ? suspects_end : count;
    }
}

void cg_batch_try(cg_grower_t *grower, const cg_batch_t *batch, const cg_variation_t *variation)
{
    guint count = batch->members->len;
    g_autofree gboolean *is_out = g_new0(gboolean, count + 1);
    g_autoptr(GPtrArray) traits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    batch_run_t run = {grower,           batch,           variation, variation->config,
                       .is_out = is_out, .traits = traits};
    run.reads_assembly = grower->reached && !batch->is_for_one_subtarget &&
                         cg_config_generates_code(&run.config) &&
                         cg_percent(grower, ASSEMBLY_PERCENT);
    run.config.assembly |= run.reads_assembly;
    guint avoided = 0;
    for (guint i = 0; grower->reached && i < count; i++) {
        cg_span_t code = cg_ir_code(batch->module->ir, member_at(batch, i)->name);
        g_ptr_array_add(traits, cg_steering_traits(code, run.config.isel >= CG_ISEL_GLOBAL));
        is_out[i] = cg_percent(
            grower, cg_steering_skip_percent(&grower->cache->steering, traits->pdata[i]));
        avoided += is_out[i];
    }
    cg_fit_t fit = fit_range(&run, 0, count);
    g_bytes_unref(fit.text);
    if (grower->slot->error)
        return;
    cg_grow_counts_t *counts = &grower->result->counts;
    guint dropped = MIN(fit.dropped, count - avoided);
    counts->avoided += avoided;
    counts->unsuited += dropped;
    counts->tries += count - avoided - dropped;
    try_members(&run);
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

GBytes *cg_batch_probe(cg_grower_t *grower, const cg_batch_t *batch,
                       const cg_variation_t *variation)
{
    guint count = batch->members->len;
    g_autofree gboolean *is_out = g_new0(gboolean, count + 1);
    batch_run_t run = {grower,           batch,
                       variation,        least_forgiving(&variation->config),
                       .is_probe = TRUE, .is_out = is_out};
    /* A function that came before a failure may not have been through every pass. */
    for (guint failures = G_MAXUINT; failures != run.failures;) {
        failures = run.failures;
        try_members(&run);
    }
    cg_fit_t fit = fit_range(&run, 0, count);
    if (!grower->slot->error) {
        grower->result->counts.probes += count;
        grower->result->counts.refused += MIN(run.failures + fit.dropped, count);
    }
    return text_of(fit, batch->module);
}
