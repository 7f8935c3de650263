#include "worker/lib/reduce/machine_pass.h"

#include "proto/base/text.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/reduce.h"

enum {
    /* MIR does not hold all that one pass leaves for the next, such as the register allocator's
     * assignments for the rewriter. So up to this many passes are run together. */
    PASSES_MAX = 3,
    INSTANCES_MAX = 4, /* of one pass in the pipeline */
    HANG_MS = 1000,    /* by then a reduced module has reached the pass that hangs */
};

struct search {
    cg_reducer_t *reducer; /* only runs the helpers */
    double seconds;
    cg_reduction_t *result;
};

/* The finding's command with the flags ADDED, and without any that choose its passes or output.
 * It is for the legacy pass manager, since -run-pass is. */
static cg_config_t command_with(const cg_finding_t *finding, const char *const *added)
{
    static cg_pattern_t replaced =
        CG_PATTERN("^-(?:(?:start|stop)-(?:before|after)=|filetype=|enable-new-pm|"
                   "verify-(?:each|machineinstrs)$)");
    const cg_config_t *own = &finding->config;
    cg_config_t command = cg_command_without(own, &replaced);
    g_autofree const char **checked = cg_words_concat(
        command.stages->argv, CG_WORDS(own->verify ? "-verify-machineinstrs" : NULL));
    g_autofree const char **legacy = cg_words_concat(
        checked,
        CG_WORDS(cg_may_use_new_pass_manager(own->stages, own->llvm) ? "-enable-new-pm=0" : NULL));
    g_autofree const char **words = cg_words_concat(legacy, added);
    return cg_command_of(words, &command);
}

/* The machine passes that started, in order, by the names that -run-pass takes. Crash text has only
 * a pass's title, but the banner of a dump has both. A pass that is not registered is "". */
static GPtrArray *started_passes(cg_reducer_t *reducer)
{
    static cg_pattern_t banner =
        CG_PATTERN("^# \\*\\*\\* IR Dump Before .* \\((?!machineverifier)([\\w-]*)\\) \\*");
    const cg_finding_t *finding = reducer->finding;
    cg_config_t command = command_with(finding, CG_WORDS("-print-before-all"));
    cg_job_t job = {.config = &command, .module = finding->reproducer, .limits = finding->limits};
    if (reducer->original->outcome == CG_TIMEOUT)
        job.limits.cpu_ms = MIN(job.limits.cpu_ms, cg_reducer_scaled_ms(reducer, HANG_MS));
    GPtrArray *passes = g_ptr_array_new_with_free_func(g_free);
    g_auto(cg_result_t) dumped = {0};
    if (!cg_executor_run(reducer->executor, &job, &dumped, &reducer->error) || !dumped.signature)
        return passes;
    g_auto(GStrv) lines = g_strsplit(dumped.text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *pass = cg_pattern_find(&banner, *line);
        if (pass)
            g_ptr_array_add(passes, pass);
    }
    return passes;
}

/* NULL if llc fails before it gets there, or has selected no instruction by then. */
static GBytes *mir_before(cg_reducer_t *reducer, const char *pass, guint instance)
{
    g_autofree char *stop = g_strdup_printf("-stop-before=%s,%u", pass, instance);
    cg_config_t command = command_with(reducer->finding, CG_WORDS(stop, "-simplify-mir"));
    g_autofree char *mir =
        cg_reducer_output(reducer, command.stages->argv, reducer->finding->reproducer);
    return mir && cg_mir_has_code(mir) ? g_bytes_new(mir, strlen(mir)) : NULL;
}

/* Reduces MIR under PASSES, if they fail on it as the finding does. */
static void try_passes(const struct search *search, GBytes *mir, char **passes)
{
    cg_reducer_t *reducer = search->reducer;
    cg_finding_t isolated = *reducer->finding;
    g_autofree char *names = g_strjoinv(",", passes);
    g_autofree char *run = g_strconcat("-run-pass=", names, NULL);
    /* The module's own triple would be lost with its IR. */
    g_autofree char *triple = cg_stage_flag(isolated.config.stages, "mtriple", NULL)
                                  ? NULL
                                  : g_strconcat("-mtriple=", isolated.config.triple, NULL);
    isolated.config = command_with(reducer->finding, CG_WORDS(run, CG_MIR_FLAG, triple));
    isolated.reproducer = mir;
    cg_reduce(reducer->executor, &isolated, search->seconds, search->result, &reducer->error);
}

static gboolean is_over(const struct search *search)
{
    return search->result->module || search->reducer->error;
}

static void try_instances(const struct search *search, char **passes)
{
    for (guint instance = 0; instance < INSTANCES_MAX && !is_over(search); instance++) {
        g_autoptr(GBytes) mir = mir_before(search->reducer, passes[0], instance);
        if (!mir)
            return;
        try_passes(search, mir, passes);
    }
}

gboolean cg_reduce_to_machine_pass(cg_executor_t *executor, const cg_finding_t *finding,
                                   double seconds, cg_reduction_t *result, GError **error)
{
    g_autoptr(cg_reducer_t) reducer = cg_reducer_new(executor, finding, seconds);
    struct search search = {reducer, seconds, result};
    g_autoptr(GPtrArray) passes = started_passes(reducer);
    guint count = passes->len;
    g_ptr_array_add(passes, NULL);
    for (guint length = 1; length <= MIN(count, PASSES_MAX) && !is_over(&search); length++) {
        char **last = (char **)passes->pdata + count - length;
        if (!**last)
            break;
        try_instances(&search, last);
    }
    result->error = result->module ? "" : "no machine pass fails that way on its own";
    if (reducer->error)
        g_propagate_error(error, g_error_copy(reducer->error));
    return !reducer->error;
}
