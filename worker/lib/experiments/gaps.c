/* gaps.c - tests that show a failure to be a gap: a feature is off, or an IR pass should have
 * lowered what fails. Examining and diagnosing both run them. */
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/portability.h"

/* --- Whether a target's own intrinsic or type fails only because a feature is off --- */

/* Decides the verdict if the reproducer compiles for this subtarget. */
static gboolean try_subtarget(struct examination *exam, cg_target_t target)
{
    cg_config_t config = cg_config_for(exam->finding->config, &target);
    g_auto(cg_result_t) result = {0};
    if (!compile(exam, (cg_job_t){.config = &config}, &result))
        return FALSE;
    /* An unreduced module may go on to fail in another function. */
    gboolean is_gone = result.outcome == CG_OK ||
                       (!exam->is_reduced && result.signature && *result.signature->function &&
                        !g_str_equal(result.signature->function, exam->signature->function) &&
                        target.role == CG_ROLE_RICH);
    return is_gone && decide(exam, CG_VERDICT_GAP,
                             g_strdup_printf("needs a feature that is off: it is gone on %s",
                                             cg_config_target(&config)));
}

static gboolean try_cpus(struct examination *exam, const GPtrArray *cpus, cg_target_t target)
{
    for (guint i = 0; i < cpus->len; i++) {
        target.cpu = cpus->pdata[i];
        if (try_subtarget(exam, target))
            return TRUE;
    }
    return FALSE;
}

/* Tries BASE with each further one of FEATURES. */
static gboolean try_features(struct examination *exam, const GPtrArray *features, cg_target_t base)
{
    for (guint i = 0; i < features->len; i++) {
        g_autofree char *more =
            g_strconcat(base.features, *base.features ? ",+" : "+", features->pdata[i], NULL);
        cg_target_t target = base;
        target.features = g_intern_string(more);
        if (try_subtarget(exam, target))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_row_for(const struct examination *exam, const cg_target_t *row)
{
    guint major = cg_executor_toolchain(exam->executor)->major;
    return cg_target_suits(row, major) &&
           g_str_equal(row->backend, cg_backend_of(exam->finding->config.triple));
}

/* Tries ROW on each architecture of its backend, and there with each further one of FEATURES,
 * unless that is NULL. */
static gboolean try_architectures(struct examination *exam, cg_target_t row,
                                  const GPtrArray *features)
{
    g_autoptr(GPtrArray) triples =
        cg_sibling_triples(row.triple, cg_executor_toolchain(exam->executor)->architectures);
    for (guint i = 0; i < triples->len; i++) {
        row.triple = triples->pdata[i];
        if (try_subtarget(exam, row) || (features && try_features(exam, features, row)))
            return TRUE;
    }
    return FALSE;
}

/* Some backends' default CPU lacks even ordinary loads, and a module as it stands may name none. */
static gboolean lacks_only_a_cpu(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (*own->cpu || exam->signature->outcome != CG_FATAL ||
        !(cg_backend(own->triple)->traits & CG_NEEDS_CPU))
        return FALSE;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (row->role == CG_ROLE_DEFAULT && is_row_for(exam, row))
            return try_subtarget(exam,
                                 (cg_target_t){.triple = own->triple, row->cpu, own->features});
    }
    return FALSE;
}

gboolean cg_explain_by_subtarget(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (!cg_config_suits_runner(own) || !cg_config_generates_code(own) || !exam->ir)
        return FALSE;
    if (lacks_only_a_cpu(exam))
        return TRUE;
    if (!cg_uses_extensions(cg_ir_code(exam->ir, exam->signature->function), own->triple))
        return FALSE;
    const cg_target_t *rich = NULL;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (!is_row_for(exam, row))
            continue;
        if (row->role == CG_ROLE_VARIANT ? try_subtarget(exam, *row)
                                         : try_architectures(exam, *row, NULL))
            return TRUE;
        rich = row->role == CG_ROLE_RICH ? row : rich;
    }
    /* Among a hundred CPUs, one may avoid a crash or a hang by chance. A refusal is no chance. */
    if (exam->error || !exam->is_reduced || cg_outcome_is_limit(exam->signature->outcome))
        return FALSE;
    gboolean is_refusal =
        exam->signature->outcome == CG_FATAL || exam->signature->outcome == CG_DIAGNOSTIC;
    g_autoptr(GPtrArray) cpus = g_ptr_array_new();
    g_autoptr(GPtrArray) features =
        cg_list_features(exam->executor, own->triple, is_refusal ? cpus : NULL, &exam->error);
    cg_target_t base = {.triple = own->triple, own->cpu, own->features};
    /* Some intrinsics need two features, or a feature and another architecture. */
    return features && (try_cpus(exam, cpus, base) || try_features(exam, features, base) ||
                        (is_refusal && rich && try_architectures(exam, *rich, features)));
}

/* --- Whether a module fails only because it holds what an IR pass should have lowered --- */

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
        CG_PATTERN("(?m)^  ([\\w-]*(?:lower|devirt|instrprof|rewrite-)[\\w-]*)(?:<|$)");
    if (!is_about_intrinsics(exam))
        return FALSE;
    if (is_lowered_by(exam, "default<O0>") || is_lowered_by(exam, "lto<O0>"))
        return TRUE;
    g_autofree char *passes = cg_tool_listing(exam->executor, "opt", "-print-passes", &exam->error);
    /* Machine passes come last, and opt cannot run them. */
    char *end = strstr(passes, "\nMachine ");
    if (end)
        *end = '\0';
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&lowering, passes);
    CG_EACH_POINTER (const char, name, names) {
        if (!cg_backend_in_name(name, NULL) && is_lowered_by(exam, name))
            return TRUE;
    }
    return is_left_unlowered(exam);
}
