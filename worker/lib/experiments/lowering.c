/* lowering.c - whether a module fails only because it holds what an IR pass should have lowered. */
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/portability.h"
#include "worker/lib/reduce/helper.h"

gboolean cg_compile_after(struct examination *exam, const char *passes, cg_result_t *result)
{
    cg_config_t config = exam->finding->config;
    cg_config_optimize_first(&config, passes);
    return compile(exam, (cg_job_t){.config = &config}, result) && result->stage > 0;
}

/* A reduction can leave an intrinsic with operands that its lowering pass chokes on. That pass
 * then fails on this module, but not on an empty function. */
static gboolean chokes_on_it(struct examination *exam, const char *passes)
{
    cg_config_t config = exam->finding->config;
    cg_config_set_passes(&config, passes);
    g_autoptr(GBytes) empty = g_bytes_new_static(cg_empty_function, strlen(cg_empty_function));
    g_auto(cg_result_t) control = {0};
    return compile(exam, (cg_job_t){.config = &config, .module = empty}, &control) &&
           control.outcome == CG_OK;
}

static gboolean is_lowered_by(struct examination *exam, const char *passes)
{
    g_auto(cg_result_t) result = {0};
    if (!cg_compile_after(exam, passes, &result))
        return exam->is_reduced && result.signature && !strchr(passes, '<') &&
               chokes_on_it(exam, passes) &&
               decide(exam, CG_VERDICT_GAP,
                      g_strdup_printf(
                          "an IR pass has to lower it before code generation: %s works on it",
                          passes));
    /* An unreduced module may go on to fail in another function. */
    gboolean is_gone = result.outcome == CG_OK || (!exam->is_reduced && result.signature &&
                                                   !is_same(exam->signature, &result));
    /* A crash that depends on memory can also vanish when opt changes nothing. */
    g_auto(cg_result_t) control = {0};
    return is_gone && cg_compile_after(exam, "verify", &control) &&
           is_same(exam->signature, &control) &&
           decide(exam, CG_VERDICT_GAP,
                  g_strdup_printf("an IR pass has to lower it before code generation: "
                                  "it is gone after opt -passes=%s",
                                  passes));
}

/* Instructions are left out: a pass that lowers atomics or invoke is no part of every compile. */
static gboolean is_about_intrinsics(const struct examination *exam)
{
    const cg_config_t *config = &exam->finding->config;
    if (!exam->ir || !cg_config_suits_runner(config) || !cg_config_generates_code(config))
        return FALSE;
    g_auto(GStrv) names =
        cg_operations(cg_ir_code(exam->ir, exam->signature->function), CG_OPERATION_RARE);
    guint intrinsics = 0;
    for (char **name = names; *name; name++)
        intrinsics += g_str_has_prefix(*name, "llvm.");
    return intrinsics && (!exam->is_reduced || intrinsics == g_strv_length(names));
}

/* No pass touches such an intrinsic where it stands out of place, as in a function that is not
 * marked as a coroutine. So there is no lowering to run. */
static gboolean is_left_unlowered(struct examination *exam)
{
    g_auto(GStrv) names =
        cg_operations(cg_ir_code(exam->ir, exam->signature->function), CG_OPERATION_RARE);
    for (char **name = names; *name; name++) {
        if (cg_is_lowered_by_opt(*name))
            return decide(
                exam, CG_VERDICT_GAP,
                g_strdup_printf("an IR pass has to lower %s before code generation", *name));
    }
    return FALSE;
}

gboolean cg_explain_by_front_end_lowering(struct examination *exam)
{
    return is_about_intrinsics(exam) && is_lowered_by(exam, "default<O0>");
}

gboolean cg_explain_by_any_lowering(struct examination *exam)
{
    static cg_pattern_t lowering =
        CG_PATTERN("(?m)^  (?<name>[\\w-]*(?:lower|devirt|instrprof|rewrite-)[\\w-]*)(?:<|$)");
    if (!is_about_intrinsics(exam))
        return FALSE;
    if (is_lowered_by(exam, "default<O0>") || is_lowered_by(exam, "lto<O0>"))
        return TRUE;
    g_autoptr(cg_trial_t) trial = cg_trial_new(exam->executor, exam->finding, 0);
    g_autofree char *passes = cg_helper_output(trial, CG_WORDS("opt", "--print-passes"), NULL);
    if (trial->error && !exam->error)
        exam->error = g_steal_pointer(&trial->error);
    /* Machine passes come last, and opt cannot run them. */
    char *end = passes ? strstr(passes, "\nMachine ") : NULL;
    if (end)
        *end = '\0';
    g_autoptr(GMatchInfo) match = passes ? cg_pattern_match(&lowering, passes) : NULL;
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = cg_pattern_group(match, "name");
        if (!cg_backend_in_name(name, NULL) && is_lowered_by(exam, name))
            return TRUE;
    }
    return is_left_unlowered(exam);
}
