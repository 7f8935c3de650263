#include "coordinator/matrix/llc_flags.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/lit/commands.h"

/* Why FLAG, which has one dash, cannot be used; or NULL. */
static const char *objection_to(const char *flag)
{
    static cg_pattern_t well_formed = CG_PATTERN("\\A-\\w[\\w.+-]*(=[^\\n]*)?\\z");
    static cg_pattern_t level = CG_PATTERN("^O[0-9sz]?$");
    if (!g_utf8_validate(flag, -1, NULL) || !cg_pattern_matches(&well_formed, flag))
        return "write one flag, as -NAME or -NAME=VALUE; the option repeats";
    g_autofree char *name = g_strndup(flag + 1, strcspn(flag + 1, "="));
    const char *equals = strchr(flag, '=');
    if (g_str_equal(name, "mtriple") || g_str_equal(name, "march"))
        return "name the target with --target, so that modules are retargeted to it";
    if (cg_pattern_matches(&level, name))
        return "name the levels with --opt";
    if (!equals && cg_flag_takes_value(name))
        return "it takes a value; write -NAME=VALUE";
    if (cg_flag_use(name, equals ? equals + 1 : NULL) != CG_FLAG_KEEP)
        return "a job cannot use files, load code, trace itself or only print help";
    return NULL;
}

/* llc reads its flags before it looks at the target or the module. */
static gboolean check_with_llc(const char *flag, const cg_toolchain_t *toolchain,
                               cg_limits_t limits, GError **error)
{
    static cg_pattern_t refusal =
        CG_PATTERN("((?:Unknown command line argument '.*'(?=\\.  Try)|for the -\\S+ option: .*))");
    static cg_pattern_t advice = CG_PATTERN("( Did you mean '.*'\\?)");
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    cg_config_t config = cg_config_blank();
    cg_config_add_llc_flag(&config, flag);
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_run(executor, &(cg_job_t){&config, nothing, limits, .stock = TRUE}, &result,
                         error))
        return FALSE;
    g_autofree char *cause = cg_pattern_find(&refusal, result.text);
    g_autofree char *nearest = cg_pattern_find(&advice, result.text);
    return !cause || cg_fail(error, CG_ERROR_USAGE, "--llc-flag %s: LLVM %s says: %s%s%s", flag,
                             toolchain->version, cause, nearest ? "." : "", nearest ? nearest : "");
}

gboolean cg_add_llc_flags(cg_config_t *config, const char *const *flags, const GArray *toolchains,
                          cg_limits_t limits, GError **error)
{
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    for (; *flags; flags++) {
        const char *flag = *flags + g_str_has_prefix(*flags, "--");
        const char *objection = objection_to(flag);
        if (objection)
            return cg_fail(error, CG_ERROR_USAGE, "--llc-flag '%s': %s", *flags, objection);
        CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
            if (!check_with_llc(flag, toolchain, limits, error))
                return FALSE;
        }
        cg_config_add_llc_flag(config, flag);
    }
    return TRUE;
}
