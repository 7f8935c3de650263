#include "worker/lib/exec/probe.h"

#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/exec/containment.h"

const char cg_empty_function[] = "define void @probe() {\n  ret void\n}\n";

static const char *const unknown_words[] = {
    "is not a recognized",       "unable to get target",   "No available targets",
    "unknown pass name",         "invalid pipeline",       "invalid target",
    "unrecognized architecture", "The optimization level",
};

/* The line of TEXT that says that a target, CPU, feature or pass is unknown, or NULL. */
static char *line_naming_unknown(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unknown_words); i++) {
        const char *start = strcasestr(text, unknown_words[i]);
        while (start && start > text && start[-1] != '\n')
            start--;
        if (start)
            return g_strndup(start, strcspn(start, "\n"));
    }
    return NULL;
}

/* The first wording is the C API's, the second llc's. */
gboolean cg_probe_is_refusal(const char *text)
{
    return strcasestr(text, "can't emit a file of this type") ||
           strcasestr(text, "does not support generation of this file type");
}

/* A probe names no file, so whatever it is denied, every job would be denied too. */
static gboolean run_probe(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                          GError **error)
{
    if (!cg_executor_run(executor, job, result, error))
        return FALSE;
    if (result->reason != CG_REASON_DENIED)
        return TRUE;
    g_autofree char *first_line = g_strndup(result->text, strcspn(result->text, "\n"));
    return cg_containment_fail(error, "cannot compile an empty function:", first_line);
}

gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    limits.cpu_ms *= cg_executor_toolchain(executor)->slowness;
    cg_job_t job = {.config = config, .module = bytes, .limits = limits};
    return run_probe(executor, &job, result, error);
}

gboolean cg_probe_is_undecided(const cg_result_t *result)
{
    return cg_outcome_is_limit(result->outcome) || result->outcome == CG_SKIPPED;
}

/* The passes before the printer do the same for both kinds of file. */
static gboolean may_blame_object_writer(const cg_result_t *result)
{
    const char *pass = result->signature->pass;
    return result->outcome == CG_DIAGNOSTIC || !*pass || strstr(pass, "Printer");
}

gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *status, char **cause, GError **error)
{
    cg_limits_t limits = {CG_PROBE_MS, memory_mb};
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_compile(executor, config, cg_empty_function, limits, &result, error))
        return FALSE;
    g_autofree char *object_crash = NULL;
    if (result.signature && cg_config_generates_code(config) && !config->assembly &&
        may_blame_object_writer(&result)) {
        if (result.outcome != CG_DIAGNOSTIC)
            object_crash = g_strconcat(result.signature->title, "; swept as assembly", NULL);
        config->assembly = TRUE;
        if (!cg_probe_compile(executor, config, cg_empty_function, limits, &result, error))
            return FALSE;
    }
    *cause = line_naming_unknown(result.text);
    if (!*cause && result.signature && !cg_config_generates_code(config) &&
        g_str_has_prefix(result.text, "opt: "))
        *cause = g_strndup(result.text, strcspn(result.text, "\n"));
    if (*cause || !result.signature) {
        *status = *cause ? CG_PROBE_UNKNOWN : CG_PROBE_WORKS;
        *cause = *cause ? *cause : g_steal_pointer(&object_crash);
        return TRUE;
    }
    *status = cg_probe_is_undecided(&result) ? CG_PROBE_UNFINISHED : CG_PROBE_DEAD;
    if (config->verify && cg_signature_is_from_verifier(result.signature))
        *status = CG_PROBE_UNVERIFIED;
    const char *lack =
        config->isel ? "the backend lacks this selector" : "the backend generates no code";
    *cause = g_strdup(cg_probe_is_refusal(result.text) ? lack : result.signature->title);
    return TRUE;
}

/* A cross compiler may lack the backend of its default triple. */
static const char *some_triple(const cg_toolchain_t *toolchain)
{
    g_auto(GStrv) names = g_strsplit(toolchain->architectures, " ", -1);
    for (char **name = names; *name; name++) {
        if (g_str_equal(cg_backend_of(*name), cg_backend_of(toolchain->host_triple)))
            return toolchain->host_triple;
    }
    return g_intern_string(names[0] ? names[0] : "");
}

gboolean cg_engine_try(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean stock,
                       cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_new_static(cg_empty_function, strlen(cg_empty_function));
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    cg_config_t config = cg_config_blank();
    config.triple = some_triple(toolchain);
    config.opt = g_intern_static_string("0");
    config.assembly = TRUE;
    cg_job_t job = {.config = &config, .module = module, .limits = limits, .stock = stock};
    return run_probe(executor, &job, result, error);
}

void cg_engine_state_clear(cg_engine_state_t *state)
{
    g_free(state->trouble);
    g_strfreev(state->losses);
}

gboolean cg_engine_check(const cg_toolchain_t *toolchain, cg_limits_t limits,
                         cg_engine_state_t *state, GError **error)
{
    g_auto(cg_result_t) result = {0};
    g_auto(cg_result_t) by_llc = {0};
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    if (!cg_engine_try(toolchain, limits, FALSE, &result, error))
        return FALSE;
    if (!*toolchain->library)
        return TRUE;
    if (result.by_tools)
        state->trouble =
            g_strdup(result.declined ? result.declined : "the runner dies when it starts");
    else if (result.outcome != CG_OK && !cg_engine_try(toolchain, limits, TRUE, &by_llc, error))
        return FALSE;
    else if (result.outcome != CG_OK && by_llc.outcome == CG_OK)
        state->trouble = g_strdup_printf("the runner cannot compile an empty function: %s: %.*s",
                                         cg_outcome_name(result.outcome),
                                         (int)strcspn(result.text, "\n"), result.text);
    else if (result.losses)
        state->losses = g_strsplit(result.losses, "\n", -1);
    return TRUE;
}
