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
                          cg_limits_t limits, cg_run_t *run, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    limits.cpu_ms *= MAX(cg_executor_toolchain(executor)->slowness, 1);
    cg_job_t job = {.config = config, .module = bytes, .limits = limits};
    return cg_executor_run(executor, &job, run, error);
}

gboolean cg_probe_is_undecided(const cg_run_t *run)
{
    return run->outcome == CG_TIMEOUT || run->outcome == CG_MEMORY || run->outcome == CG_SKIPPED;
}

gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *result, char **cause, GError **error)
{
    cg_limits_t limits = {CG_PROBE_MS, memory_mb};
    g_auto(cg_run_t) run = {0};
    if (!cg_probe_compile(executor, config, cg_empty_function, limits, &run, error))
        return FALSE;
    g_autofree char *object_crash = NULL;
    if (run.signature && !*config->passes && !config->assembly) {
        if (run.outcome != CG_DIAGNOSTIC)
            object_crash = g_strconcat(run.signature->title, "; swept as assembly", NULL);
        config->assembly = TRUE;
        if (!cg_probe_compile(executor, config, cg_empty_function, limits, &run, error))
            return FALSE;
    }
    *cause = line_with(run.text, unknown_words, G_N_ELEMENTS(unknown_words));
    if (!*cause && run.signature && *config->passes && g_str_has_prefix(run.text, "opt: "))
        *cause = g_strndup(run.text, strcspn(run.text, "\n"));
    if (*cause || !run.signature) {
        *result = *cause ? CG_PROBE_UNKNOWN : CG_PROBE_WORKS;
        *cause = *cause ? *cause : g_steal_pointer(&object_crash);
        return TRUE;
    }
    *result = cg_probe_is_undecided(&run) ? CG_PROBE_UNFINISHED : CG_PROBE_DEAD;
    const char *lack =
        config->isel ? "the backend lacks this selector" : "the backend generates no code";
    *cause = g_strdup(cg_probe_is_refusal(run.text) ? lack : run.signature->title);
    return TRUE;
}
