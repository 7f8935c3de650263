#include "worker/lib/exec/probe.h"

#include <string.h>

const char cg_empty_function[] = "define void @probe() {\n  ret void\n}\n";

static const char *const unknown_words[] = {
    "is not a recognized",       "unable to get target",   "No available targets",
    "unknown pass name",         "invalid pipeline",       "invalid target",
    "unrecognized architecture", "The optimization level",
};

/* The two ways in which llc and the C API refuse a file type, or a selector. */
static const char *const refusal_words[] = {"can't emit a file of this type",
                                            "does not support generation of this file type"};

/* The line of TEXT that holds one of WORDS, or NULL. */
static char *line_with(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *start = strstr(text, words[i]);
        while (start && start > text && start[-1] != '\n')
            start--;
        if (start)
            return g_strndup(start, strcspn(start, "\n"));
    }
    return NULL;
}

gboolean cg_probe_is_refusal(const char *text)
{
    g_autofree char *line = line_with(text, refusal_words, G_N_ELEMENTS(refusal_words));
    return line != NULL;
}

gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *compiled, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    limits.cpu_ms *= MAX(cg_executor_toolchain(executor)->slowness, 1);
    cg_job_t job = {.config = config, .module = bytes, .limits = limits};
    return cg_executor_run(executor, &job, compiled, error);
}

gboolean cg_probe_is_undecided(const cg_result_t *compiled)
{
    return compiled->outcome == CG_TIMEOUT || compiled->outcome == CG_MEMORY ||
           compiled->outcome == CG_SKIPPED;
}

gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *result, char **cause, GError **error)
{
    cg_limits_t limits = {CG_PROBE_MS, memory_mb};
    g_auto(cg_result_t) compiled = {0};
    if (!cg_probe_compile(executor, config, cg_empty_function, limits, &compiled, error))
        return FALSE;
    g_autofree char *object_crash = NULL;
    if (compiled.signature && cg_config_generates_code(config) && !config->assembly) {
        if (compiled.outcome != CG_DIAGNOSTIC)
            object_crash = g_strconcat(compiled.signature->title, "; swept as assembly", NULL);
        config->assembly = TRUE;
        if (!cg_probe_compile(executor, config, cg_empty_function, limits, &compiled, error))
            return FALSE;
    }
    *cause = line_with(compiled.text, unknown_words, G_N_ELEMENTS(unknown_words));
    if (!*cause && compiled.signature && !cg_config_generates_code(config) &&
        g_str_has_prefix(compiled.text, "opt: "))
        *cause = g_strndup(compiled.text, strcspn(compiled.text, "\n"));
    if (*cause || !compiled.signature) {
        *result = *cause ? CG_PROBE_UNKNOWN : CG_PROBE_WORKS;
        *cause = *cause ? *cause : g_steal_pointer(&object_crash);
        return TRUE;
    }
    *result = cg_probe_is_undecided(&compiled) ? CG_PROBE_UNFINISHED : CG_PROBE_DEAD;
    const char *lack =
        config->isel ? "the backend lacks this selector" : "the backend generates no code";
    *cause = g_strdup(cg_probe_is_refusal(compiled.text) ? lack : compiled.signature->title);
    return TRUE;
}
