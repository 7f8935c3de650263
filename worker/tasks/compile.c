/* compile.c - the task of compiling some modules, each under its listed configurations. A job goes
 * from a module's bytes to its cell: retargeting, compiling and unmasking. */
#include "worker/lib/ir/mir.h"
#include "worker/tasks/evidence.h"
#include "worker/tasks/tasks.h"

enum {
    /* A job is suspected of hanging once it has taken this many times the usual for its module. */
    SUSPECT_FACTOR = 40,
    SUSPECT_MIN_MS = 400,
    BYTES_PER_MS = 1000,
    /* Indexing a module costs a parse. Raw jobs need the index only if they fail or hang, so it is
     * made beforehand only for this many jobs or more. */
    JOBS_WORTH_INSPECTING = 6,
    /* Shorter jobs are no outliers, and their times are not worth storing. */
    SLOW_MS = 50,
    TRAPS_WORTH_A_SLOW_JOB = 5000, /* of coverage, which are not the module's doing */
    /* The tools also spend time on starting, so a job near the limit could not be compared. */
    RECHECKED_SHARE_OF_LIMIT = 4,
    RECHECK_MIN_LIMIT_MS = 500,
    /* Finished jobs leave at least this often, which bounds what a killed rank loses. */
    FLUSH_US = 2000000,
};

/* The task, with the module and the job at hand. */
struct job {
    cg_slot_t *slot;
    GHashTable *own_configs;
    cg_message_t *answer;
    gint64 flushed_at;
    const cg_entry_t *entry;
    GBytes *bytes;
    cg_loaded_t
        *loaded; /* shared with the module's other jobs on the same build; made when needed */
    guint32 number;
    const cg_config_t *config;
    cg_item_t *item;
    cg_cell_t cell;
    gboolean uses_tools;
};

static gboolean is_for_size(const cg_config_t *config)
{
    return *config->opt == 's' || *config->opt == 'z';
}

/* The levels of one target get the same bytes, which a runner then parses only once. */
static const cg_fit_t *shared_fit(cg_loaded_t *loaded, const cg_config_t *config)
{
    g_autofree char *purpose = g_strdup_printf(
        "%s %s %d %d %d", cg_config_target(config), is_for_size(config) ? config->opt : "",
        config->raw, cg_config_generates_code(config), *config->passes != '\0');
    if (g_strcmp0(purpose, loaded->fitted_for) != 0) {
        g_bytes_unref(loaded->fit.text);
        loaded->fit = cg_module_fit(loaded, config, NULL);
        loaded->fitted_for = g_intern_string(purpose);
    }
    return &loaded->fit;
}

static guint32 suspect_ms(const cg_loaded_t *loaded)
{
    guint64 usual_ms = loaded->passed_count ? loaded->passed_us / loaded->passed_count / 1000 : 0;
    guint64 slowness = loaded->toolchain->slowness;
    usual_ms = MAX(usual_ms, loaded->entry->size * slowness / BYTES_PER_MS);
    return (guint32)CLAMP(usual_ms * SUSPECT_FACTOR, SUSPECT_MIN_MS * slowness, G_MAXINT32);
}

/* Returns the number of the finding, or 0. */
static guint32 compile(const struct job *job, const cg_config_t *config, GBytes *module,
                       cg_result_t *result)
{
    cg_job_t request = {config, module, job->slot->rank->plan.limits, job->uses_tools,
                        .suspect_ms = suspect_ms(job->loaded)};
    return cg_compile_for_evidence(job->loaded, request, job->answer, result);
}

/* After a diagnostic LLVM goes on to the other functions. Do not compile again after a
 * timeout: a second one would double the cost. */
static gboolean hides_other_functions(const cg_result_t *result)
{
    return result->signature && *result->signature->function && result->outcome != CG_DIAGNOSTIC &&
           !cg_outcome_is_limit(result->outcome);
}

static void add_unmasked(cg_cell_t *cell, guint32 finding)
{
    for (guint i = 0; i < cell->unmasked_count; i++) {
        if (cell->unmasked[i] == finding)
            return;
    }
    if (finding && finding != cell->finding && cell->unmasked_count < CG_UNMASK_MAX)
        cell->unmasked[cell->unmasked_count++] = finding;
}

/* The verifier stops a compile before the crash that users, who run without it, would report. */
static void unmask_verifier(struct job *job, GBytes *module, const cg_result_t *result)
{
    if (!job->config->verify || job->config->raw || !result->signature ||
        !cg_signature_is_from_verifier(result->signature))
        return;
    cg_config_t unverified = *job->config;
    unverified.verify = FALSE;
    g_auto(cg_result_t) behind = {0};
    add_unmasked(&job->cell, compile(job, &unverified, module, &behind));
}

/* Removes the crashing function and compiles again, to find more. RESULT is the job's failure, and
 * is used up. */
static void unmask(struct job *job, cg_result_t *result)
{
    const cg_config_t *config = job->config;
    g_auto(GStrv) without = g_new0(char *, CG_UNMASK_MAX + 1);
    for (guint i = 0; i < MIN(config->unmask, CG_UNMASK_MAX) && hides_other_functions(result);
         i++) {
        if (!job->loaded->ir ||
            g_strv_contains((const char *const *)without, result->signature->function))
            break;
        without[i] = g_strdup(result->signature->function);
        g_autoptr(GBytes) rest =
            cg_module_fit(job->loaded, config, (const char *const *)without).text;
        if (!rest)
            break;
        add_unmasked(&job->cell, compile(job, config, rest, result));
        unmask_verifier(job, rest, result);
    }
}

/* Why CONFIG, which is not in the matrix and so was not probed, is skipped; or CG_REASON_NONE. */
static cg_reason_t probe_own_config(const cg_loaded_t *loaded, cg_config_t config)
{
    if (loaded->slot->rank->backend_configs->len && cg_config_generates_code(&config) &&
        cg_module_names_subtarget(loaded, &config))
        return cg_slot_probe_subtarget(loaded->slot, &config);
    return cg_slot_probe(loaded->slot, &config) ? CG_REASON_NONE : CG_REASON_NO_BACKEND;
}

/* What can be told without LLVM. */
static cg_reason_t why_never_compiled(const cg_loaded_t *loaded, const cg_config_t *config)
{
    if (config->is_surplus)
        return CG_REASON_SURPLUS_TARGET;
    if (!*config->triple)
        return cg_module_expectation(loaded) == CG_LIT_NOT_RUN ? CG_REASON_UNSUPPORTED
                                                               : CG_REASON_NO_COMMAND;
    gboolean is_mir = !cg_config_is_written(config) && cg_is_mir(cg_span_of_bytes(loaded->bytes));
    return is_mir ? CG_REASON_MIR : CG_REASON_NONE;
}

/* Returns what should be compiled, which is borrowed; or NULL with the outcome in CELL. */
static GBytes *prepare(cg_loaded_t *loaded, const cg_config_t *config, gboolean is_own,
                       cg_cell_t *cell)
{
    gboolean needs_fitting = !config->raw || is_for_size(config);
    cell->outcome = CG_SKIPPED;
    cell->reason = why_never_compiled(loaded, config);
    if (cell->reason)
        return NULL;
    const GArray *configs = loaded->entry->configs;
    if (needs_fitting || (configs && configs->len >= JOBS_WORTH_INSPECTING))
        cg_module_inspect(loaded);
    if (is_own && !cg_config_is_written(config))
        cell->reason = probe_own_config(loaded, *config);
    if (loaded->rejection && !cg_config_is_written(config)) {
        cell->outcome = CG_INVALID;
        cell->reason = loaded->rejection;
    }
    if (cell->reason)
        return NULL;
    if (!needs_fitting || !loaded->ir)
        return loaded->bytes;
    if (!config->raw && !cg_ir_has_code(loaded->ir) && !is_own &&
        !cg_module_is_for(loaded, config->triple)) {
        cell->reason = CG_REASON_NO_CODE;
        return NULL;
    }
    const cg_fit_t *fit = shared_fit(loaded, config);
    cell->reason = fit->reason;
    cell->dropped = fit->dropped;
    return fit->skip ? NULL : fit->text ? fit->text : loaded->bytes;
}

GBytes *cg_job_input(cg_loaded_t *loaded, const cg_config_t *config)
{
    GBytes *module = prepare(loaded, config, FALSE, &(cg_cell_t){0});
    return module ? module : loaded->bytes;
}

static void record(cg_loaded_t *loaded, const cg_result_t *result, cg_cell_t *cell, cg_row_t *row)
{
    cg_limits_t limits = loaded->slot->rank->plan.limits;
    cell->outcome = result->outcome;
    cell->reason = result->reason ? result->reason : cell->reason;
    cell->cut_short = (guint8)result->cut_short;
    if (cg_outcome_is_limit(result->outcome) || result->reason == CG_REASON_SLOW_MODULE) {
        cell->limit = result->outcome == CG_MEMORY ? limits.memory_mb : limits.cpu_ms;
    } else if (result->new_blocks < TRAPS_WORTH_A_SLOW_JOB &&
               result->cpu_us / 1000 >= MAX(row->slowest_ms, SLOW_MS)) {
        row->slowest_ms = result->cpu_us / 1000;
        row->slowest_config = cell->config;
    }
    if (result->outcome == CG_OK) {
        loaded->passed_us += result->cpu_us;
        loaded->passed_count++;
    }
    /* The module has an index only if it is valid as it stands. */
    if (result->outcome == CG_INVALID && loaded->ir)
        cell->reason = CG_REASON_NOT_FOR_TARGET;
    if (result->outcome == CG_INVALID && !row->complaint)
        row->complaint = cg_complaint_in(result->text);
}

/* If the job that a runner passed in RESULT is in the sample, the tools compile it too. If they
 * fail, their result replaces the runner's. */
static void recheck(struct job *job, GBytes *module, cg_result_t *result)
{
    cg_slot_t *slot = job->slot;
    cg_cell_t *cell = &job->cell;
    guint32 limit_ms = slot->rank->plan.limits.cpu_ms;
    if (result->outcome != CG_OK || result->by_tools || limit_ms < RECHECK_MIN_LIMIT_MS ||
        result->cpu_us / 1000 > limit_ms / RECHECKED_SHARE_OF_LIMIT ||
        !cg_recheck_is_due(slot->recheck, cell->config, result->cpu_us))
        return;
    g_auto(cg_result_t) stock = {0};
    job->uses_tools = TRUE;
    cell->finding = compile(job, job->config, module, &stock);
    /* Killed from outside, which says nothing. */
    if (stock.outcome == CG_SKIPPED || slot->error)
        return;
    gboolean agrees = stock.outcome == CG_OK;
    cg_recheck_record(slot->recheck, cell->config, result->cpu_us, stock.cpu_us, agrees);
    cell->source = agrees ? CG_SOURCE_TOOLS_AGREE : CG_SOURCE_TOOLS_DISAGREE;
    if (!agrees) {
        cg_result_t passed = *result;
        *result = stock;
        stock = passed;
    }
}

/* Adds the job's findings and time to the answer, and its cell to the item unless the slot then has
 * an error. */
static void run_job(gpointer data)
{
    struct job *job = data;
    cg_slot_t *slot = job->slot;
    if (!job->loaded)
        job->loaded = cg_module_new(slot, job->config->build, job->entry, job->bytes);
    cg_loaded_t *loaded = job->loaded;
    cg_row_t *row = job->item->row;
    job->uses_tools = !*loaded->toolchain->library ||
                      cg_rank_state_hint(slot->rank, cg_hint_of_move(job->number).key).flags;
    job->cell = (cg_cell_t){.config = job->number,
                            .source = job->uses_tools ? CG_SOURCE_TOOLS : CG_SOURCE_RUNNER};
    GBytes *module =
        prepare(loaded, job->config, !cg_matrix_config(slot->rank, job->number), &job->cell);
    g_auto(cg_result_t) result = {0};
    if (module) {
        job->cell.finding = compile(job, job->config, module, &result);
        job->cell.source = result.by_tools ? CG_SOURCE_TOOLS : CG_SOURCE_RUNNER;
        recheck(job, module, &result);
        if (!slot->error)
            record(loaded, &result, &job->cell, row);
        unmask_verifier(job, module, &result);
        unmask(job, &result);
    }
    if (slot->error) {
        /* The module may be only half inspected. */
        g_clear_pointer(&job->loaded, cg_module_free);
        return;
    }
    if (loaded->rejection && !cg_config_is_written(job->config) &&
        job->cell.outcome == CG_INVALID) {
        job->cell.reason = loaded->rejection;
        job->item->is_rejected = TRUE;
        g_free(row->complaint);
        row->complaint = g_strdup(loaded->complaint);
    }
    g_array_append_val(row->cells, job->cell);
}

static void empty_answer(cg_message_t *answer)
{
    g_autoptr(cg_message_t) old = cg_message_new(answer->kind, answer->task);
    cg_message_t empty = *old;
    *old = *answer;
    *answer = empty;
}

/* The results so far are dropped if LLVM was rebuilt under them. */
static void flush_if_due(struct job *job)
{
    if (job->slot->error || g_get_monotonic_time() - job->flushed_at < FLUSH_US)
        return;
    if (cg_slot_check_builds(job->slot))
        cg_post(job->slot->answers, job->answer);
    empty_answer(job->answer);
    job->flushed_at = g_get_monotonic_time();
}

static void compile_module(struct job *job, guint32 place, const cg_entry_t *entry)
{
    cg_slot_t *slot = job->slot;
    cg_message_t *answer = job->answer;
    g_autoptr(GBytes) bytes = cg_module_read(slot, entry, place, answer);
    if (!bytes)
        return;
    job->entry = entry;
    job->bytes = bytes;
    job->config = NULL;
    cg_recheck_choose(slot->recheck, &entry->hash, entry->configs);
    for (guint i = 0; i < entry->configs->len && !slot->error; i++) {
        const char *last_build = job->config ? job->config->build : NULL;
        job->number = g_array_index(entry->configs, guint32, i);
        job->config = cg_matrix_config(slot->rank, job->number);
        if (!job->config)
            job->config = g_hash_table_lookup(job->own_configs, GUINT_TO_POINTER(job->number));
        /* The answer has an item for each module and build. */
        if (job->config->build != last_build)
            g_clear_pointer(&job->loaded, cg_module_free);
        if (job->config->build != last_build || !answer->items->len)
            cg_message_add_item(answer, (cg_item_t){.place = place, .row = cg_row_new()});
        job->item = &g_array_index(answer->items, cg_item_t, answer->items->len - 1);
        g_autofree char *cause = cg_slot_work_on(slot, entry->name, run_job, job);
        cg_cell_t set_aside = {
            .config = job->number, .outcome = CG_SKIPPED, .reason = CG_REASON_SET_ASIDE};
        if (cause)
            g_array_append_val(job->item->row->cells, set_aside);
        flush_if_due(job);
    }
    g_clear_pointer(&job->loaded, cg_module_free);
}

void cg_task_compile(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    g_autoptr(GHashTable) own_configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!cg_configs_load(own_configs, task->details, &slot->error))
        return;
    struct job job = {slot, own_configs, answer, .flushed_at = g_get_monotonic_time()};
    gint64 overdue_at = job.flushed_at + CG_SHARD_OVERDUE_US;
    for (guint i = 0;
         !slot->error && i < task->items->len && (!i || g_get_monotonic_time() < overdue_at); i++)
        compile_module(&job, i, g_array_index(task->items, cg_item_t, i).entry);
    if (!cg_slot_check_builds(slot))
        empty_answer(answer);
}
