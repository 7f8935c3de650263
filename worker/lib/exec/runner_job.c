#include "worker/lib/exec/runner_job.h"

#include <string.h>

#include "proto/base/text.h"
#include "proto/runner/protocol.h"

/* The library parses these, but only llc's own code acts on them. */
static const char *const applied_by_llc[] = {"march",
                                             "mtune",
                                             "filetype",
                                             "large-data-threshold",
                                             "vector-library",
                                             "save-stats",
                                             "print-options",
                                             "print-all-options",
                                             NULL};

static gboolean take_model(const char *const *names, const char *value, guint *model)
{
    guint index;
    if (!cg_words_find(names, value, &index))
        return FALSE;
    *model = index + 1;
    return TRUE;
}

/* Whether a request can carry the flag, so that it needs no runner of its own. */
static gboolean take_flag(cg_runner_job_t *job, const char *name, const char *value)
{
    cg_config_t *config = &job->config;
    if (g_str_equal(name, "relocation-model"))
        return take_model(cg_relocation_models, value, &job->relocation_model);
    if (g_str_equal(name, "code-model"))
        return take_model(cg_code_models, value, &job->code_model);
    if (g_str_equal(name, "mcpu")) {
        config->cpu = g_intern_string(value);
    } else if (g_str_equal(name, "mattr")) {
        g_autofree char *all =
            g_strconcat(config->features, *config->features ? "," : "", value, NULL);
        config->features = g_intern_string(all);
    } else if (g_str_equal(name, "filetype") && g_strv_contains(CG_WORDS("asm", "obj"), value)) {
        config->assembly = g_str_equal(value, "asm");
    } else {
        return FALSE;
    }
    return TRUE;
}

cg_runner_job_t cg_runner_job(const cg_config_t *stage)
{
    cg_runner_job_t job = {.config = *stage};
    if (!*cg_config_llc_flags(stage))
        return job;
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    g_ptr_array_add(left, (char *)stage->stages->argv[0]);
    for (const char *const *flag = cg_config_llc_flags(stage); *flag; flag++) {
        g_autofree char *name = g_strndup(*flag + 1, strcspn(*flag + 1, "="));
        const char *equals = strchr(*flag, '=');
        if (equals && take_flag(&job, name, equals + 1))
            continue;
        g_ptr_array_add(left, (char *)*flag);
        if (g_strv_contains(applied_by_llc, name)) {
            g_autofree char *obstacle = g_strdup_printf("only llc takes %s", *flag);
            job.obstacle = g_intern_string(obstacle);
        }
    }
    g_ptr_array_add(left, NULL);
    job.config.stages = cg_stage(NULL, (const char *const *)left->pdata);
    if (job.relocation_model && strstr(stage->triple, "-aix") &&
        !g_str_equal(cg_relocation_models[job.relocation_model - 1], "pic"))
        job.obstacle = g_intern_static_string("llc has its own check of AIX's relocation model");
    return job;
}

const char **cg_runner_job_options(const cg_runner_job_t *job)
{
    const char *const *flags = cg_config_llc_flags(&job->config);
    if (!*flags)
        return cg_config_options(&job->config);
    g_autofree const char **options = cg_config_options(&job->config);
    g_autofree const char **marked = cg_words_concat(options, CG_WORDS(CG_RUNNER_FLAGS));
    return cg_words_concat(marked, flags);
}
