#include "worker/lib/reduce/trial.h"

#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/ir/retarget.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/drift.h"

enum {
    HANG_MS = 80, /* with a millisecond for each HANG_BYTES_PER_MS of the module */
    HANG_BYTES_PER_MS = 200,
    TOOL_START_MS = 200,
    EXHAUSTION_MB = 128,
    LIMIT_GROWTH = 4,
    CANDIDATE_MS = 300, /* with CANDIDATE_FACTOR times what the crash itself took */
    CANDIDATE_FACTOR = 5,
    CRASH_REPEATS = 3,
    STUCK_MS = 1000, /* with a millisecond for each STUCK_BYTES_PER_MS */
    STUCK_BYTES_PER_MS = 5,
};

static void free_form(gpointer data)
{
    cg_form_t *form = data;
    g_free(form->module);
    g_free(form);
}

cg_trial_t *cg_trial_new(cg_executor_t *executor, const cg_finding_t *finding, double seconds)
{
    cg_trial_t *trial = g_new0(cg_trial_t, 1);
    trial->executor = executor;
    trial->toolchain = cg_executor_toolchain(executor);
    trial->finding = finding;
    trial->original = cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    trial->deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    trial->forms = g_ptr_array_new_with_free_func(free_form);
    trial->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return trial;
}

void cg_trial_free(cg_trial_t *trial)
{
    cg_signature_free(trial->original);
    cg_signature_free(trial->expected);
    g_clear_error(&trial->error);
    g_strfreev(trial->needed_words);
    g_ptr_array_unref(trial->forms);
    g_hash_table_unref(trial->answers);
    g_free(trial);
}

const cg_form_t *cg_trial_best(const cg_trial_t *trial)
{
    return trial->forms->pdata[trial->forms->len - 1];
}

guint32 cg_trial_scaled_ms(const cg_trial_t *trial, size_t ms)
{
    return (guint32)MIN(ms * trial->toolchain->slowness, G_MAXINT32);
}

gboolean cg_trial_is_over(cg_trial_t *trial)
{
    if (g_get_monotonic_time() < trial->deadline)
        return trial->error != NULL;
    trial->unfinished = "its time ran out";
    return TRUE;
}

static gboolean suits_runner(const cg_trial_t *trial, const cg_config_t *command)
{
    return *trial->toolchain->library && !cg_stage_reads_mir(command->stages) &&
           (cg_config_generates_code(command) || cg_config_has_pipeline(command));
}

static gboolean compile(cg_trial_t *trial, const cg_form_t *form, gboolean stock, cg_job_t job,
                        cg_result_t *result)
{
    cg_config_t config = form->command;
    /* A runner reads only the fields, so it ignores the flags that have none. */
    if (!stock && suits_runner(trial, &config)) {
        config.origin = CG_ORIGIN_MATRIX;
        config.assembly = !g_strv_contains(config.stages->argv, "-filetype=obj");
        config.stages = cg_stage_bare(config.stages->tool);
    }
    g_autoptr(GBytes) module = g_bytes_new(form->module, strlen(form->module));
    job.config = &config;
    job.module = module;
    return !trial->error && cg_executor_run(trial->executor, &job, result, &trial->error);
}

static gboolean reproduces(const cg_trial_t *trial, const cg_result_t *result)
{
    return result->signature && cg_signature_same_failure(trial->original, result->signature);
}

/* Each candidate that still hangs uses up the whole limit, so the limit starts small. */
static cg_limits_t first_limits(const cg_trial_t *trial, const cg_form_t *form, gboolean stock)
{
    cg_limits_t limits = trial->finding->limits;
    size_t short_ms =
        HANG_MS + strlen(form->module) / HANG_BYTES_PER_MS + (stock ? TOOL_START_MS : 0);
    if (trial->original->outcome == CG_TIMEOUT)
        limits.cpu_ms = MIN(limits.cpu_ms, cg_trial_scaled_ms(trial, short_ms));
    if (trial->original->outcome == CG_MEMORY)
        limits.memory_mb = MIN(limits.memory_mb, EXHAUSTION_MB);
    return limits;
}

static gboolean raise_limits(cg_limits_t *limits, cg_limits_t full)
{
    gboolean can_rise = limits->cpu_ms < full.cpu_ms || limits->memory_mb < full.memory_mb;
    limits->cpu_ms = MIN((guint64)limits->cpu_ms * LIMIT_GROWTH, full.cpu_ms);
    limits->memory_mb = MIN((guint64)limits->memory_mb * LIMIT_GROWTH, full.memory_mb);
    return can_rise;
}

/* If FORM reproduces the finding, takes the signature and limits for later tests from it. */
static gboolean calibrate(cg_trial_t *trial, const cg_form_t *form, gboolean stock)
{
    cg_limits_t limits = first_limits(trial, form, stock);
    g_auto(cg_result_t) result = {0};
    while (compile(trial, form, stock, (cg_job_t){.limits = limits}, &result) &&
           !reproduces(trial, &result)) {
        gboolean met_limit = cg_outcome_is_limit(result.outcome);
        if (!met_limit || !raise_limits(&limits, trial->finding->limits))
            return FALSE;
    }
    if (trial->error)
        return FALSE;
    if (result.outcome != CG_TIMEOUT)
        limits.cpu_ms = MIN(limits.cpu_ms, cg_trial_scaled_ms(trial, CANDIDATE_MS) +
                                               result.cpu_us / 1000 * CANDIDATE_FACTOR);
    trial->uses_stock = stock;
    trial->limits = limits;
    cg_signature_free(trial->expected);
    trial->expected = g_steal_pointer(&result.signature);
    g_hash_table_remove_all(trial->answers);
    return TRUE;
}

/* Makes FORM the best. Earlier forms are kept to go back to, one for each 10% of shrinkage. */
static void adopt(cg_trial_t *trial, const cg_form_t *form)
{
    GPtrArray *forms = trial->forms;
    cg_form_t *copy = g_new(cg_form_t, 1);
    *copy = (cg_form_t){g_strdup(form->module), form->command};
    if (forms->len >= 2) {
        const cg_form_t *best = cg_trial_best(trial);
        const cg_form_t *before = forms->pdata[forms->len - 2];
        if (best->command.stages == form->command.stages &&
            strlen(best->module) * 10 > strlen(before->module) * 9)
            g_ptr_array_set_size(forms, (gint)forms->len - 1);
    }
    g_ptr_array_add(forms, copy);
}

/* Borrows MODULE. The triple is the command's, else the module's, else the host's. */
static cg_form_t form_of(const cg_trial_t *trial, const char *module, const cg_config_t *command)
{
    cg_form_t form = {(char *)module, cg_command_of(command->stages->argv, command)};
    if (!*form.command.triple) {
        g_autofree char *own = cg_first_value(cg_span_of(module), "triple");
        form.command.triple = g_intern_string(own ? own : trial->toolchain->host_triple);
    }
    return form;
}

gboolean cg_trial_begin(cg_trial_t *trial, const char *module, const cg_config_t *command)
{
    cg_form_t form = form_of(trial, module, command);
    if (!(suits_runner(trial, command) && calibrate(trial, &form, FALSE)) &&
        !calibrate(trial, &form, TRUE))
        return FALSE;
    adopt(trial, &form);
    return TRUE;
}

/* Cached. If the crash text cannot tell causes apart, the crash site must stay the same too. */
static gboolean fails_as_expected(cg_trial_t *trial, const cg_form_t *form)
{
    cg_hash_t hash = cg_hash(form->module, strlen(form->module));
    g_autofree char *hex = cg_hash_hex(&hash);
    g_autofree char *key = g_strdup_printf("%s %p", hex, (const void *)form->command.stages);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(trial->answers, key, NULL, &known))
        return known != NULL;
    const cg_signature_t *expected = trial->expected;
    g_auto(cg_result_t) result = {0};
    gboolean fails =
        compile(trial, form, trial->uses_stock, (cg_job_t){.limits = trial->limits}, &result) &&
        result.signature && g_str_equal(result.signature->id, expected->id) &&
        result.signature->verdict == expected->verdict &&
        (!expected->opaque || g_str_equal(result.signature->code_offset, expected->code_offset)) &&
        (!trial->condition.holds ||
         trial->condition.holds(form->module, &form->command, trial->condition.data));
    g_hash_table_insert(trial->answers, g_steal_pointer(&key), GINT_TO_POINTER(fails));
    return fails;
}

gboolean cg_trial_try(cg_trial_t *trial, const char *module, const cg_config_t *command)
{
    const cg_form_t *best = cg_trial_best(trial);
    cg_form_t form =
        form_of(trial, module ? module : best->module, command ? command : &best->command);
    if (cg_trial_is_over(trial))
        return FALSE;
    if (form.command.stages == best->command.stages && g_str_equal(form.module, best->module))
        return TRUE;
    if (cg_drifts(trial->expected, best, &form) || !fails_as_expected(trial, &form))
        return FALSE;
    adopt(trial, &form);
    return TRUE;
}

typedef gboolean (*form_test_t)(cg_trial_t *trial, const cg_form_t *form, gpointer data);

/* Bisects for the latest form that TEST accepts, and drops those after it. No later call of TEST
 * has succeeded, so what TEST stored belongs to that form. */
static gboolean go_back(cg_trial_t *trial, form_test_t test, gpointer data)
{
    guint rejected = trial->forms->len - 1;
    if (test(trial, cg_trial_best(trial), data))
        return TRUE;
    if (!rejected || !test(trial, trial->forms->pdata[0], data))
        return FALSE;
    guint accepted = 0;
    while (rejected - accepted > 1) {
        guint middle = (accepted + rejected) / 2;
        *(test(trial, trial->forms->pdata[middle], data) ? &accepted : &rejected) = middle;
    }
    g_ptr_array_set_size(trial->forms, (gint)accepted + 1);
    return TRUE;
}

static gboolean calibrate_stock(cg_trial_t *trial, const cg_form_t *form,
                                G_GNUC_UNUSED gpointer data)
{
    return calibrate(trial, form, TRUE);
}

gboolean cg_trial_use_stock(cg_trial_t *trial)
{
    return trial->uses_stock || go_back(trial, calibrate_stock, NULL);
}

/* A hang is confirmed by hundreds of times what a module of its size needs, which for a reduced
 * one is far less than the sweep's limit. */
static cg_limits_t confirming_limits(const cg_trial_t *trial, const cg_form_t *form)
{
    cg_limits_t limits = trial->finding->limits;
    if (trial->original->outcome != CG_TIMEOUT)
        return limits;
    g_autoptr(GBytes) module = g_bytes_new_static(form->module, strlen(form->module));
    g_autoptr(cg_ir_t) ir = cg_ir_new(module, "");
    double size_ms = MIN(cg_ir_expanded_size(ir, "") / STUCK_BYTES_PER_MS, limits.cpu_ms);
    guint64 stuck_ms = MAX(cg_trial_scaled_ms(trial, STUCK_MS + (size_t)size_ms),
                           (guint64)trial->limits.cpu_ms * LIMIT_GROWTH);
    limits.cpu_ms = MIN(limits.cpu_ms, stuck_ms);
    return limits;
}

/* A bad memory access may fault only sometimes, so a signal must repeat in every run. */
static gboolean fails_reliably(cg_trial_t *trial, const cg_form_t *form, gpointer text)
{
    g_auto(cg_result_t) result = {0};
    guint runs = trial->original->outcome == CG_SIGNAL ? CRASH_REPEATS : 1;
    cg_job_t job = {.limits = confirming_limits(trial, form)};
    for (guint run = 0; run < runs; run++) {
        if (!compile(trial, form, TRUE, job, &result) || !reproduces(trial, &result))
            return FALSE;
    }
    g_string_assign(text, result.text);
    return TRUE;
}

char *cg_trial_confirm_best(cg_trial_t *trial)
{
    GString *text = g_string_new(NULL);
    gboolean is_confirmed = fails_reliably(trial, cg_trial_best(trial), text);
    return g_string_free(text, !is_confirmed);
}

char *cg_trial_confirm(cg_trial_t *trial)
{
    GString *text = g_string_new(NULL);
    gboolean is_confirmed = go_back(trial, fails_reliably, text);
    return g_string_free(text, !is_confirmed);
}
