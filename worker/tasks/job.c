#include "worker/tasks/job.h"

#include "worker/lib/ir/mir.h"
#include "worker/tasks/evidence.h"

/* A job is suspected of hanging once it has taken this many times the usual for its module. */
enum {
    SUSPECT_FACTOR = 40,
    SUSPECT_MIN_MS = 400,
    BYTES_PER_MS = 1000
};
/* Indexing a module costs a parse. Raw jobs need the index only if they fail or hang, so it is made
 * beforehand only for this many jobs or more. */
enum {
    JOBS_WORTH_INSPECTING = 6
};
/* Shorter jobs are no outliers, and their times are not worth storing. */
enum {
    SLOW_MS = 50
};

/* The tools also spend time on starting, so a job near the limit could not be compared. */
enum {
    RECHECKED_SHARE_OF_LIMIT = 4,
    RECHECK_MIN_LIMIT_MS = 500
};

struct cg_module_jobs {
    const cg_entry_t *entry;
    cg_module_t *loaded;
    const char *fitted_for; /* the target and size level that FIT is for */
    cg_fit_t fit;
    guint64 passed_us, passed_count;
    gboolean uses_tools; /* for the job at hand */
};

cg_module_jobs_t *cg_module_jobs_new(cg_slot_t *slot, const cg_entry_t *entry, const char *build,
                                     GBytes *bytes)
{
    cg_module_jobs_t *jobs = g_new0(cg_module_jobs_t, 1);
    jobs->entry = entry;
    jobs->loaded = cg_module_new(slot, build, bytes);
    return jobs;
}

void cg_module_jobs_free(cg_module_jobs_t *jobs)
{
    cg_module_free(jobs->loaded);
    g_bytes_unref(jobs->fit.text);
    g_free(jobs);
}

static gboolean is_for_size(const cg_config_t *config)
{
    return *config->opt == 's' || *config->opt == 'z';
}

/* The levels of one target get the same bytes, which a runner then parses only once. */
static const cg_fit_t *shared_fit(cg_module_jobs_t *jobs, const cg_config_t *config, GError **error)
{
    g_autofree char *purpose = g_strdup_printf(
        "%s %s %d %d %d", cg_config_target(config), is_for_size(config) ? config->opt : "",
        config->raw, cg_config_generates_code(config), *config->passes != '\0');
    if (g_strcmp0(purpose, jobs->fitted_for) != 0) {
        cg_fit_t fit;
        if (!cg_module_fit(jobs->loaded, config, NULL, &fit, error))
            return NULL;
        g_bytes_unref(jobs->fit.text);
        jobs->fit = fit;
        jobs->fitted_for = g_intern_string(purpose);
    }
    return &jobs->fit;
}

static guint32 suspect_ms(const cg_module_jobs_t *jobs)
{
    guint64 usual_ms = jobs->passed_count ? jobs->passed_us / jobs->passed_count / 1000 : 0;
    guint64 slowness = jobs->loaded->toolchain->slowness;
    usual_ms = MAX(usual_ms, jobs->entry->size * slowness / BYTES_PER_MS);
    return (guint32)CLAMP(usual_ms * SUSPECT_FACTOR, SUSPECT_MIN_MS * slowness, G_MAXINT32);
}

static gboolean compile(cg_module_jobs_t *jobs, const cg_config_t *config, GBytes *module,
                        cg_message_t *answer, cg_result_t *result, guint32 *finding, GError **error)
{
    cg_job_context_t context = {jobs->entry, jobs->loaded,     config,
                                module,      jobs->uses_tools, suspect_ms(jobs)};
    return cg_compile_for_evidence(&context, answer, result, finding, error);
}

/* After a diagnostic LLVM goes on to the other functions. After a hang, another would cost too
 * much. */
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
static gboolean unmask_verifier(cg_module_jobs_t *jobs, const cg_config_t *config, GBytes *module,
                                const cg_result_t *result, cg_cell_t *cell, cg_message_t *answer,
                                GError **error)
{
    if (!config->verify || config->raw || !result->signature ||
        !cg_signature_is_from_verifier(result->signature))
        return TRUE;
    cg_config_t unverified = *config;
    unverified.verify = FALSE;
    g_auto(cg_result_t) behind = {0};
    guint32 finding = 0;
    if (!compile(jobs, &unverified, module, answer, &behind, &finding, error))
        return FALSE;
    add_unmasked(cell, finding);
    return TRUE;
}

/* RESULT is the job's failure, and is used up. */
static gboolean unmask(cg_module_jobs_t *jobs, const cg_config_t *config, cg_result_t *result,
                       cg_cell_t *cell, cg_message_t *answer, GError **error)
{
    g_auto(GStrv) without = g_new0(char *, CG_UNMASK_MAX + 1);
    for (guint i = 0; i < MIN(config->unmask, CG_UNMASK_MAX) && hides_other_functions(result);
         i++) {
        if (!jobs->loaded->ir ||
            g_strv_contains((const char *const *)without, result->signature->function))
            break;
        without[i] = g_strdup(result->signature->function);
        cg_fit_t rest;
        if (!cg_module_fit(jobs->loaded, config, (const char *const *)without, &rest, error))
            return FALSE;
        g_autoptr(GBytes) text = rest.text;
        guint32 finding = 0;
        if (!text)
            break;
        if (!compile(jobs, config, text, answer, result, &finding, error))
            return FALSE;
        add_unmasked(cell, finding);
        if (!unmask_verifier(jobs, config, text, result, cell, answer, error))
            return FALSE;
    }
    return TRUE;
}

/* Sets *OBSTACLE to why CONFIG, which is not in the matrix and so was not probed, is skipped. */
static gboolean probe_own_config(cg_module_t *loaded, const cg_config_t *config,
                                 cg_reason_t *obstacle, GError **error)
{
    if (json_array_size(loaded->slot->rank->plan.models) && cg_config_generates_code(config) &&
        cg_module_names_subtarget(loaded, config))
        return cg_slot_probe_subtarget(loaded->slot, config, obstacle, error);
    cg_config_t probed = *config;
    gboolean has_backend;
    if (!cg_slot_probe(loaded->slot, &probed, &has_backend, error))
        return FALSE;
    *obstacle = has_backend ? CG_REASON_NONE : CG_REASON_NO_BACKEND;
    return TRUE;
}

/* What can be told without LLVM. */
static cg_reason_t why_never_compiled(const cg_module_t *loaded, const cg_config_t *config)
{
    if (config->is_surplus)
        return CG_REASON_SURPLUS_TARGET;
    if (!*config->triple)
        return cg_module_expectation(loaded) == CG_LIT_NOT_RUN ? CG_REASON_UNSUPPORTED
                                                               : CG_REASON_NO_COMMAND;
    gboolean is_mir = !cg_config_is_written(config) && cg_is_mir(cg_span_of_bytes(loaded->bytes));
    return is_mir ? CG_REASON_MIR : CG_REASON_NONE;
}

/* Sets *MODULE to what should be compiled, or to NULL with the outcome in CELL. */
static gboolean prepare(cg_module_jobs_t *jobs, const cg_config_t *config, gboolean is_own,
                        GBytes **module, cg_cell_t *cell, GError **error)
{
    cg_module_t *loaded = jobs->loaded;
    gboolean needs_fitting = !config->raw || is_for_size(config);
    *module = NULL;
    cell->outcome = CG_SKIPPED;
    cell->reason = why_never_compiled(loaded, config);
    if (cell->reason)
        return TRUE;
    cg_reason_t obstacle = CG_REASON_NONE;
    const GArray *configs = jobs->entry->configs;
    if (((needs_fitting || (configs && configs->len >= JOBS_WORTH_INSPECTING)) &&
         !cg_module_inspect(loaded, error)) ||
        (is_own && !cg_config_is_written(config) &&
         !probe_own_config(loaded, config, &obstacle, error)))
        return FALSE;
    if (loaded->rejection && !cg_config_is_written(config)) {
        cell->outcome = CG_INVALID;
        cell->reason = loaded->rejection;
    } else if (obstacle) {
        cell->reason = obstacle;
    } else if (!needs_fitting || !loaded->ir) {
        *module = loaded->bytes;
    } else if (!config->raw && !cg_ir_has_code(loaded->ir) && !is_own &&
               !cg_module_is_for(loaded, config->triple)) {
        cell->reason = CG_REASON_NO_CODE;
    } else {
        const cg_fit_t *fitted = shared_fit(jobs, config, error);
        if (!fitted)
            return FALSE;
        cell->reason = fitted->reason;
        cell->dropped = fitted->dropped;
        if (!fitted->skip)
            *module = fitted->text ? fitted->text : loaded->bytes;
    }
    return TRUE;
}

gboolean cg_module_jobs_input(cg_module_jobs_t *jobs, const cg_config_t *config, GBytes **module,
                              GError **error)
{
    cg_cell_t unused = {0};
    gboolean is_prepared = prepare(jobs, config, FALSE, module, &unused, error);
    *module = *module ? *module : jobs->loaded->bytes;
    return is_prepared;
}

static void record(cg_module_jobs_t *jobs, const cg_result_t *result, cg_cell_t *cell,
                   cg_row_t *row)
{
    cg_limits_t limits = jobs->loaded->slot->rank->plan.limits;
    cell->outcome = result->outcome;
    cell->reason = result->reason ? result->reason : cell->reason;
    cell->cut_short = (guint8)result->cut_short;
    if (cg_outcome_is_limit(result->outcome)) {
        cell->limit = result->outcome == CG_TIMEOUT ? limits.cpu_ms : limits.memory_mb;
    } else if (result->cpu_us / 1000 >= MAX(row->slowest_ms, SLOW_MS)) {
        row->slowest_ms = result->cpu_us / 1000;
        row->slowest_config = cell->config;
    }
    if (result->outcome == CG_OK) {
        jobs->passed_us += result->cpu_us;
        jobs->passed_count++;
    }
    /* The module has an index only if it is valid as it stands. */
    if (result->outcome == CG_INVALID && jobs->loaded->ir)
        cell->reason = CG_REASON_NOT_FOR_TARGET;
    if (result->outcome == CG_INVALID && !row->complaint)
        row->complaint = cg_complaint_in(result->text);
}

/* If the job that a runner passed in RESULT is in the sample, the tools compile it too. If they
 * fail, their result replaces the runner's. */
static gboolean recheck(cg_module_jobs_t *jobs, const cg_config_t *config, GBytes *module,
                        cg_result_t *result, cg_cell_t *cell, cg_message_t *answer, GError **error)
{
    cg_slot_t *slot = jobs->loaded->slot;
    guint32 limit_ms = slot->rank->plan.limits.cpu_ms;
    if (result->outcome != CG_OK || result->by_tools || limit_ms < RECHECK_MIN_LIMIT_MS ||
        result->cpu_us / 1000 > limit_ms / RECHECKED_SHARE_OF_LIMIT ||
        !cg_recheck_is_due(slot->recheck, cell->config, result->cpu_us))
        return TRUE;
    g_auto(cg_result_t) stock = {0};
    jobs->uses_tools = TRUE;
    if (!compile(jobs, config, module, answer, &stock, &cell->finding, error))
        return FALSE;
    /* Killed from outside, which says nothing. */
    if (stock.outcome == CG_SKIPPED)
        return TRUE;
    gboolean agrees = stock.outcome == CG_OK;
    cg_recheck_record(slot->recheck, cell->config, result->cpu_us, stock.cpu_us, agrees);
    cell->source = agrees ? CG_SOURCE_TOOLS_AGREE : CG_SOURCE_TOOLS_DISAGREE;
    if (!agrees) {
        cg_result_t passed = *result;
        *result = stock;
        stock = passed;
    }
    return TRUE;
}

gboolean cg_module_jobs_run(cg_module_jobs_t *jobs, guint32 number, const cg_config_t *config,
                            cg_item_t *item, cg_message_t *answer, GError **error)
{
    const cg_module_t *loaded = jobs->loaded;
    gboolean is_own = !g_hash_table_contains(loaded->slot->rank->configs, GUINT_TO_POINTER(number));
    jobs->uses_tools = !*jobs->loaded->toolchain->library ||
                       cg_rank_state_hint(loaded->slot->rank, cg_hint_of_move(number).key).flags;
    cg_cell_t cell = {.config = number,
                      .source = jobs->uses_tools ? CG_SOURCE_TOOLS : CG_SOURCE_RUNNER};
    GBytes *module;
    if (!prepare(jobs, config, is_own, &module, &cell, error))
        return FALSE;
    g_auto(cg_result_t) result = {0};
    if (module) {
        if (!compile(jobs, config, module, answer, &result, &cell.finding, error))
            return FALSE;
        cell.source = result.by_tools ? CG_SOURCE_TOOLS : CG_SOURCE_RUNNER;
        if (!recheck(jobs, config, module, &result, &cell, answer, error))
            return FALSE;
        record(jobs, &result, &cell, item->row);
        if (!unmask_verifier(jobs, config, module, &result, &cell, answer, error) ||
            !unmask(jobs, config, &result, &cell, answer, error))
            return FALSE;
    }
    if (loaded->rejection && !cg_config_is_written(config) && cell.outcome == CG_INVALID) {
        cell.reason = loaded->rejection;
        item->is_rejected = TRUE;
        g_free(item->row->complaint);
        item->row->complaint = g_strdup(loaded->complaint);
    }
    g_array_append_val(item->row->cells, cell);
    return TRUE;
}
