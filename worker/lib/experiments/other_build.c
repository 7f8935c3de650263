#include "worker/lib/experiments/other_build.h"

#include <string.h>

#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/backport.h"

enum {
    STEPS_MAX = 60
};

static GBytes *older_form(GBytes *module, const cg_result_t *result)
{
    if (result->outcome != CG_INVALID || result->stage || cg_is_bitcode(module))
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(module, NULL), g_bytes_get_size(module));
    char *older = text ? cg_backport(text, result->text) : NULL;
    return older ? g_bytes_new_take(older, strlen(older)) : NULL;
}

gboolean cg_run_on_other_build(cg_executor_t *executor, cg_job_t job, cg_result_t *result,
                               GBytes **form, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_ref(job.module);
    cg_config_t config = cg_config_on(job.config, cg_executor_toolchain(executor)->version, module);
    job.config = &config;
    for (guint steps = 0;; steps++) {
        if (!cg_executor_run(executor, &job, result, error))
            return FALSE;
        GBytes *older = steps < STEPS_MAX ? older_form(module, result) : NULL;
        if (!older)
            break;
        g_bytes_unref(module);
        job.module = module = older;
    }
    if (form)
        *form = g_steal_pointer(&module);
    return TRUE;
}

gboolean cg_tried_and_failed(const cg_result_t *result)
{
    return result->signature && result->signature->verdict != CG_VERDICT_INVALID &&
           !cg_probe_is_refusal(result->text);
}
