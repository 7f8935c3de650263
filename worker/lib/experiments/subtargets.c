/* subtargets.c - whether a target's own intrinsic or type fails only because a feature is off. */
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/operations.h"

/* Decides the verdict if the reproducer compiles for this subtarget. */
static gboolean try_subtarget(struct examination *exam, cg_target_t target)
{
    cg_config_t config = exam->finding->config;
    config.triple = target.triple;
    config.cpu = target.cpu;
    config.features = target.features;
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
