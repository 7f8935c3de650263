#include "coordinator/sweep/grow_options.h"

#include <math.h>

#include "proto/base/error.h"
#include "proto/model/growth.h"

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

gboolean cg_grow_options_fit(cg_grow_options_t *options, const cg_matrix_t *matrix, GError **error)
{
    if (!matrix->configs->len)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--grow needs a --target other than native, and no --as-written: a new "
                       "module has no target or command of its own");
    CG_EACH (const cg_toolchain_t, toolchain, matrix->toolchains) {
        options->slowness = MAX(options->slowness, sqrt(toolchain->slowness));
        if (!*toolchain->library)
            return cg_fail(error, CG_ERROR_USAGE,
                           "--grow builds modules through LLVM's library, but LLVM %s is swept "
                           "through llc and opt",
                           cg_toolchain_label(toolchain));
    }
    return TRUE;
}
