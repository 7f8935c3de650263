#include "worker/lib/exec/probe.h"

#include <string.h>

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
        const char *start = strstr(text, unknown_words[i]);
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
    return strstr(text, "can't emit a file of this type") ||
           strstr(text, "does not support generation of this file type");
}

gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    limits.cpu_ms *= cg_executor_toolchain(executor)->slowness;
    cg_job_t job = {.config = config, .module = bytes, .limits = limits};
    return cg_executor_run(executor, &job, result, error);
}

gboolean cg_probe_is_undecided(const cg_result_t *result)
{
    return result->outcome == CG_TIMEOUT || result->outcome == CG_MEMORY ||
           result->outcome == CG_SKIPPED;
}

gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *status, char **cause, GError **error)
{
    cg_limits_t limits = {CG_PROBE_MS, memory_mb};
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_compile(executor, config, cg_empty_function, limits, &result, error))
        return FALSE;
    g_autofree char *object_crash = NULL;
    if (result.signature && cg_config_generates_code(config) && !config->assembly) {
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
    const char *lack =
        config->isel ? "the backend lacks this selector" : "the backend generates no code";
    *cause = g_strdup(cg_probe_is_refusal(result.text) ? lack : result.signature->title);
    return TRUE;
}
