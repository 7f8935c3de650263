#include "worker/lib/exec/engine.h"

#include <string.h>

#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"

/* The check must not fail because the user wants short jobs. */
enum {
    CHECK_MS = 60000
};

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
    return cg_executor_run(executor, &job, result, error);
}

gboolean cg_engine_check(const cg_toolchain_t *toolchain, cg_limits_t limits, const char **trouble,
                         GError **error)
{
    g_auto(cg_result_t) result = {0};
    g_auto(cg_result_t) by_llc = {0};
    *trouble = NULL;
    limits.cpu_ms = CHECK_MS;
    if (!*toolchain->library)
        return TRUE;
    if (!cg_engine_try(toolchain, limits, FALSE, &result, error))
        return FALSE;
    if (result.by_tools)
        *trouble = result.declined ? result.declined : "the runner dies when it starts";
    if (result.by_tools || result.outcome == CG_OK)
        return TRUE;
    if (!cg_engine_try(toolchain, limits, TRUE, &by_llc, error))
        return FALSE;
    if (by_llc.outcome == CG_OK) {
        g_autofree char *text = g_strdup_printf(
            "the runner cannot compile an empty function: %s: %.*s",
            cg_outcome_name(result.outcome), (int)strcspn(result.text, "\n"), result.text);
        *trouble = g_intern_string(text);
    }
    return TRUE;
}
