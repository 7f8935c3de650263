/* pipeline.c - reduces a pipeline such as default<O2> to the failing pass and that pass's
 * input. */
#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/helper.h"
#include "worker/lib/reduce/passes.h"
#include "worker/lib/reduce/steps.h"
#include "worker/lib/reduce/subset.h"

/* The best form runs the passes from FIRST up to, but not including, END. */
struct cut {
    cg_trial_t *trial;
    const cg_passes_t *passes;
    guint first, end;
};

static gboolean try_pipeline(cg_trial_t *trial, const char *module, const char *pipeline)
{
    cg_config_t command = cg_command_with_pipeline(&cg_trial_best(trial)->command, pipeline);
    return *pipeline && cg_trial_try(trial, module, &command);
}

static gboolean try_range(const struct cut *cut, const char *module, guint first, guint end)
{
    g_autofree char *pipeline = cg_passes_print(cut->passes, first, end, NULL);
    return try_pipeline(cut->trial, module, pipeline);
}

/* Expands the pipeline into single passes. opt also prints the passes that it adds itself, some
 * of which it cannot parse, so those are removed. */
static cg_passes_t *expand(cg_trial_t *trial)
{
    static cg_rewrite_t additions = {
        CG_PATTERN("(?:,verify)?(?:,(?:BitcodeWriterPass|print|PrintModulePass))?\\s*$"), ""};
    const cg_config_t *command = &cg_trial_best(trial)->command;
    g_autofree char *printed = cg_helper_opt(trial, command, "-print-pipeline-passes", "");
    g_autofree char *expanded = printed ? cg_rewrite(&additions, 1, printed) : NULL;
    if (expanded && strchr(expanded, ','))
        try_pipeline(trial, NULL, expanded);
    return cg_passes_parse(cg_trial_best(trial)->command.passes);
}

static void drop_later_passes(struct cut *cut)
{
    for (guint too_few = 0; cut->end - too_few > 1;) {
        guint middle = (too_few + cut->end) / 2;
        *(try_range(cut, NULL, 0, middle) ? &cut->end : &too_few) = middle;
    }
}

/* Replaces the module by the output of the earlier passes. The last pass may depend on analyses
 * that they cached, so ever longer tails are tried. */
static void run_earlier_passes(struct cut *cut)
{
    for (guint tail = 1; tail < cut->end && !cg_trial_is_over(cut->trial); tail *= 2) {
        const cg_form_t *best = cg_trial_best(cut->trial);
        g_autofree char *head = cg_passes_print(cut->passes, 0, cut->end - tail, NULL);
        cg_config_t command = cg_command_with_pipeline(&best->command, head);
        g_autofree char *input = cg_helper_opt(cut->trial, &command, "-S", best->module);
        if (input && try_range(cut, input, cut->end - tail, cut->end)) {
            cut->first = cut->end - tail;
            return;
        }
    }
}

static gboolean try_subset(const gboolean *kept, gpointer data)
{
    const struct cut *cut = data;
    g_autofree char *pipeline = cg_passes_print(cut->passes, cut->first, cut->end, kept);
    return try_pipeline(cut->trial, NULL, pipeline);
}

static void drop_adaptors_and_parameters(cg_trial_t *trial)
{
    static cg_rewrite_t parameters = {CG_PATTERN("(?<!require|invalidate)<[^>]*>"), ""};
    g_autoptr(cg_passes_t) passes = cg_passes_parse(cg_trial_best(trial)->command.passes);
    g_autoptr(GString) bare = g_string_new(NULL);
    for (guint i = 0; i < passes->leaves->len; i++)
        g_string_append_printf(bare, "%s%s", i ? "," : "",
                               ((cg_pass_t *)passes->leaves->pdata[i])->name);
    try_pipeline(trial, NULL, bare->str);
    g_autofree char *plain = cg_rewrite(&parameters, 1, cg_trial_best(trial)->command.passes);
    try_pipeline(trial, NULL, plain);
}

void cg_step_pipeline(cg_trial_t *trial)
{
    if (!cg_config_has_pipeline(&cg_trial_best(trial)->command) || cg_trial_is_over(trial))
        return;
    g_autoptr(cg_passes_t) passes = expand(trial);
    struct cut cut = {trial, passes, 0, passes->leaves->len};
    drop_later_passes(&cut);
    run_earlier_passes(&cut);
    cg_subset_shrink(cut.end - cut.first, try_subset, &cut);
    drop_adaptors_and_parameters(trial);
}
