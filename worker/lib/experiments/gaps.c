/* gaps.c - tests that show a failure to be a bug, though its message says "unsupported". If the
 * subtarget compiles the module in another way, it does support it. */
#include <string.h>

#include "worker/lib/experiments/examination.h"

/* A written command does not follow the fields, so its flags that start with NAME give way to
 * FLAG. */
static void replace_flags(cg_config_t *config, const char *name, const char *flag)
{
    if (!cg_config_is_written(config))
        return;
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (const char *const *word = config->stages->argv; *word; word++) {
        if (**word != '-' || !g_str_has_prefix(*word + strspn(*word, "-"), name))
            g_ptr_array_add(argv, (gpointer)*word);
    }
    g_ptr_array_add(argv, (gpointer)flag);
    g_ptr_array_add(argv, NULL);
    config->stages = cg_stage(config->stages->previous, (const char *const *)argv->pdata);
}

/* GlobalISel refuses in an orderly way if it can fall back. */
static gboolean is_refused_by_global_isel(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.isel != CG_ISEL_GLOBAL)
        return FALSE;
    config.isel = CG_ISEL_GLOBAL_FALLBACK;
    replace_flags(&config, "global-isel-abort", "-global-isel-abort=0");
    return compiles(exam, &config);
}

static gboolean shows_selector_fault(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    /* At -O0 the default is FastISel or GlobalISel. */
    if (config.isel == CG_ISEL_DAG ||
        (config.isel == CG_ISEL_DEFAULT && !g_str_equal(config.opt, "0")))
        return FALSE;
    config.isel = CG_ISEL_DAG;
    replace_flags(&config, "global-isel", "-global-isel=0");
    replace_flags(&config, "fast-isel", "-fast-isel=0");
    return compiles(exam, &config) && !is_refused_by_global_isel(exam) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup("the target does support this: it compiles with SelectionDAG"));
}

/* Instructions are encoded function by function. What fails after that is the object format. */
static gboolean shows_encoder_fault(struct examination *exam)
{
    cg_config_t config = exam->finding->config;
    if (config.assembly || !*exam->signature->function)
        return FALSE;
    config.assembly = TRUE;
    replace_flags(&config, "filetype", "-filetype=asm");
    return compiles(exam, &config) &&
           decide(exam, CG_VERDICT_BUG,
                  g_strdup("the backend made code that it can print but not encode"));
}

gboolean cg_explain_as_false_gap(struct examination *exam)
{
    return exam->signature->only_says_unsupported &&
           cg_config_generates_code(&exam->finding->config) &&
           (shows_selector_fault(exam) || shows_encoder_fault(exam));
}
