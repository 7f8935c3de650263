/* subtargets.c - whether a target's own intrinsic or type fails only because a feature is off. */
#include "proto/base/pattern.h"
#include "proto/model/triple.h"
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

/* What "llc -mcpu=help" prints: the CPUs, and then the features. Owned by the caller. */
static char *help_for(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    config.cpu = g_intern_static_string("help");
    config.features = g_intern_static_string("");
    g_auto(cg_result_t) result = {0};
    return g_strdup(
        compile(exam, (cg_job_t){.config = &config, .stock = TRUE}, &result) ? result.text : "");
}

/* Tries BASE with each further feature that this LLVM knows, and WITH_CPUS, with each CPU. */
static gboolean try_listed(struct examination *exam, const char *help, cg_target_t base,
                           gboolean with_cpus)
{
    static cg_pattern_t entry = CG_PATTERN("(?m)^  (?<name>\\S+) +- ");
    const char *features = strstr(help, "Available features");
    g_autoptr(GMatchInfo) match = features ? cg_pattern_match(&entry, help) : NULL;
    for (; match && g_match_info_matches(match) && !exam->error; g_match_info_next(match, NULL)) {
        g_autofree char *name = cg_pattern_group(match, "name");
        g_autofree char *more = g_strconcat(base.features, *base.features ? ",+" : "+", name, NULL);
        int offset = 0;
        g_match_info_fetch_pos(match, 0, &offset, NULL);
        gboolean is_cpu = help + offset < features;
        cg_target_t target = base;
        *(is_cpu ? &target.cpu : &target.features) = g_intern_string(is_cpu ? name : more);
        if ((with_cpus || !is_cpu) && try_subtarget(exam, target))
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

/* Some intrinsics need two features, or a feature and another architecture. So each architecture of
 * the backend is given the features of its rich row, and then each further one. */
static gboolean try_rich_architectures(struct examination *exam, const char *help)
{
    g_autoptr(GPtrArray) tried = g_ptr_array_new();
    const cg_target_t *rich = NULL;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (row->role == CG_ROLE_RICH && is_row_for(exam, row))
            rich = row;
    }
    if (!rich || try_listed(exam, help, *rich, FALSE))
        return rich != NULL;
    g_ptr_array_add(tried, (char *)cg_platform_of(rich->triple).architecture);
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        const char *architecture = cg_platform_of(row->triple).architecture;
        if (!is_row_for(exam, row) || g_ptr_array_find(tried, architecture, NULL))
            continue;
        g_ptr_array_add(tried, (char *)architecture);
        cg_target_t base = {
            .triple = row->triple, *rich->cpu ? rich->cpu : row->cpu, rich->features};
        if (try_subtarget(exam, base) || try_listed(exam, help, base, FALSE))
            return TRUE;
    }
    return FALSE;
}

gboolean cg_explain_by_subtarget(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (!cg_config_suits_runner(own) || !cg_config_generates_code(own) || !exam->ir ||
        !cg_uses_extensions(cg_ir_code(exam->ir, exam->signature->function), own->triple))
        return FALSE;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (is_row_for(exam, row) && try_subtarget(exam, *row))
            return TRUE;
    }
    /* Among a hundred CPUs, one may avoid a crash or a hang by chance. A refusal is no chance. */
    if (!exam->is_reduced || cg_outcome_is_limit(exam->signature->outcome))
        return FALSE;
    gboolean is_refusal =
        exam->signature->outcome == CG_FATAL || exam->signature->outcome == CG_DIAGNOSTIC;
    g_autofree char *help = help_for(exam);
    if (try_listed(exam, help, (cg_target_t){.triple = own->triple, own->cpu, own->features},
                   is_refusal))
        return TRUE;
    return is_refusal && try_rich_architectures(exam, help);
}
