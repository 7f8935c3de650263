#include "coordinator/sweep/grow_options.h"

#include <math.h>

#include "proto/base/error.h"
#include "proto/model/growth.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/probe.h"

/* What is left of the time limit is for confirming and diagnosing the findings. */
static const double share_of_limit = 0.8;

gboolean cg_grow_options_read(cg_grow_options_t *options, const cg_settings_t *settings,
                              double time_limit, GError **error)
{
    static const struct {
        const char *setting;
        guint32 varies;
    } bounds[] = {{"isel", CG_VARIES_SELECTOR},
                  {"verify", CG_VARIES_VERIFIER},
                  {"optimize", CG_VARIES_OPTIMIZER},
                  {"llc-flag", CG_VARIES_MODELS}};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        options->varies |= cg_settings_given(settings, bounds[i].setting) ? 0 : bounds[i].varies;
    options->is_blind = cg_settings_switch(settings, "no-feedback");
    options->takes_rest = g_strcmp0(cg_settings_get(settings, "grow"), "rest") == 0;
    options->seconds = options->takes_rest ? time_limit * share_of_limit : 0;
    if (options->takes_rest && time_limit <= 0)
        return cg_fail(error, CG_ERROR_USAGE, "--grow rest needs a --time-limit");
    return cg_settings_count(settings, "seed", 0, G_MAXUINT32, &options->seed, error) &&
           (options->takes_rest || cg_settings_seconds(settings, "grow", &options->seconds, error));
}

/* Sets *CAN to whether a runner builds a function in TOOLCHAIN's growing library. */
static gboolean try_growing(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean *can,
                            GError **error)
{
    cg_grow_request_t request = {CG_GROW_MAKE, .count = 1};
    g_autoptr(GBytes) module = g_bytes_new(&request, sizeof request);
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    cg_job_t job = {.module = module, .limits = limits, .kind = CG_JOB_GROW};
    g_auto(cg_result_t) result = {0};
    gboolean has_run = cg_executor_run(executor, &job, &result, error);
    *can = result.module != NULL;
    return has_run;
}

/* LLVM reads what earlier releases print, so those come before any later one. */
static gint by_closeness(gconstpointer first, gconstpointer second, gpointer swept_major)
{
    guint major = GPOINTER_TO_UINT(swept_major);
    guint one = ((const cg_toolchain_t *)first)->major;
    guint other = ((const cg_toolchain_t *)second)->major;
    return one > major || other > major ? (gint)(one - other) : (gint)(other - one);
}

/* Only text passes from the library that builds a module to the LLVM that compiles it. */
static gboolean choose_library(cg_toolchain_t *toolchain, cg_limits_t limits, GError **error)
{
    gboolean can_grow;
    if (!try_growing(toolchain, limits, &can_grow, error))
        return FALSE;
    if (can_grow)
        return TRUE;
    g_autoptr(GArray) installed = cg_toolchain_list();
    g_array_sort_with_data(installed, by_closeness, GUINT_TO_POINTER(toolchain->major));
    CG_EACH (const cg_toolchain_t, other, installed) {
        if (!try_growing(other, limits, &can_grow, error))
            return FALSE;
        if (!can_grow)
            continue;
        toolchain->growing_library = other->growing_library;
        toolchain->grows_newer_ir = other->major > toolchain->major;
        cg_note("LLVM %s has no library that can build modules, so LLVM %s builds them for it",
                cg_toolchain_label(toolchain), cg_toolchain_label(other));
        return TRUE;
    }
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "--grow: LLVM %s has no library that can build modules; install any LLVM from "
                   "%d on, such as the package llvm, to build them for it",
                   cg_toolchain_label(toolchain), CG_RUNNER_OLDEST_LLVM);
}

gboolean cg_grow_options_fit(cg_grow_options_t *options, cg_matrix_t *matrix, cg_limits_t limits,
                             GError **error)
{
    if (!matrix->configs->len)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--grow needs a --target other than native, and no --as-written: a new "
                       "module has no target or command of its own");
    CG_EACH (cg_toolchain_t, toolchain, matrix->toolchains) {
        options->slowness = MAX(options->slowness, sqrt(toolchain->slowness));
        if (!choose_library(toolchain, limits, error))
            return FALSE;
    }
    return TRUE;
}
