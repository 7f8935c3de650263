#include "worker/lib/exec/support.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/exec/probe.h"

/* Fixed, so that no answer depends on the user's limits. */
enum {
    PROBE_MEMORY_MB = 256,
    FIRST_TRY_MS = 500,
    /* A probe that has taken this many times as long as an empty function will not end. */
    ENDLESS_FACTOR = 50
};

struct cg_support {
    cg_executor_t *executor;
    GHashTable *targets; /* cg_config_target() to struct target */
    GError *error;
};

struct target {
    cg_prober_t prober; /* first, so that its address is the target's */
    cg_support_t *support;
    cg_config_t config;
    gboolean is_tried;   /* on an empty function */
    cg_probe_t status;   /* of that try */
    const char *layout;  /* interned; NULL until it is asked for */
    GHashTable *answers; /* a probe's text to whether it compiles */
};

static void free_target(gpointer data)
{
    struct target *target = data;
    g_hash_table_unref(target->answers);
    g_free(target);
}

cg_support_t *cg_support_new(const cg_toolchain_t *toolchain)
{
    cg_support_t *support = g_new0(cg_support_t, 1);
    support->executor = cg_executor_new(toolchain);
    support->targets = g_hash_table_new_full(NULL, NULL, NULL, free_target);
    return support;
}

void cg_support_free(cg_support_t *support)
{
    cg_executor_free(support->executor);
    g_hash_table_unref(support->targets);
    g_clear_error(&support->error);
    g_free(support);
}

/* Also finds out whether the backend writes object files. */
static gboolean try_empty_function(struct target *target)
{
    g_autofree char *cause = NULL;
    target->is_tried = cg_probe(target->support->executor, &target->config, PROBE_MEMORY_MB,
                                &target->status, &cause, &target->support->error);
    return target->is_tried;
}

static gboolean compile(struct target *target, const char *module, guint32 cpu_ms,
                        cg_result_t *result)
{
    cg_support_t *support = target->support;
    return cg_probe_compile(support->executor, &target->config, module,
                            (cg_limits_t){cpu_ms, PROBE_MEMORY_MB}, result, &support->error);
}

/* Some backends hang on a construct that they do not support. Comparing with an empty function
 * tells that from a slow machine. */
static gboolean is_hang(struct target *target, const cg_result_t *result)
{
    g_auto(cg_result_t) empty = {0};
    return result->signature && *result->signature->pass &&
           compile(target, cg_empty_function, CG_PROBE_MS, &empty) && empty.outcome == CG_OK &&
           (guint64)empty.cpu_us * ENDLESS_FACTOR < result->cpu_us;
}

/* Whether RESULT shows what LLVM does with MODULE, rather than a limit of the machine. */
static gboolean decide(struct target *target, const char *module, cg_result_t *result)
{
    static const guint32 limits_ms[] = {FIRST_TRY_MS, CG_PROBE_MS};
    for (size_t i = 0; i < G_N_ELEMENTS(limits_ms) && !target->support->error; i++) {
        if (compile(target, module, limits_ms[i], result) &&
            (!cg_probe_is_undecided(result) || is_hang(target, result)))
            return !cg_probe_is_refusal(result->text);
    }
    return FALSE;
}

/* In doubt the answer is yes: a job that fails shows why, but a skipped job shows nothing. */
static gboolean ask(struct target *target, const char *module, const char *symbol)
{
    g_auto(cg_result_t) result = {0};
    if (!decide(target, module, &result))
        return TRUE;
    if (result.outcome != CG_OK || !symbol)
        return result.outcome == CG_OK;
    /* The object file is discarded, so test for SYMBOL by defining it again: LLVM reports
     * that. */
    g_autofree char *clashing = g_strdup_printf("%s@\"\\01%s\" = global i8 0\n", module, symbol);
    return !decide(target, clashing, &result) || strstr(result.text, symbol);
}

static gboolean compiles(cg_prober_t *prober, const char *module, const char *symbol)
{
    struct target *target = (struct target *)prober;
    const cg_support_t *support = target->support;
    gpointer known;
    if (g_hash_table_lookup_extended(target->answers, module, NULL, &known))
        return GPOINTER_TO_INT(known);
    if (support->error || (!target->is_tried && !try_empty_function(target)) ||
        target->status != CG_PROBE_WORKS)
        return TRUE;
    gboolean answer = ask(target, module, symbol);
    if (!support->error)
        g_hash_table_insert(target->answers, g_strdup(module), GINT_TO_POINTER(answer));
    return answer;
}

static cg_cpu_status_t try_cpu(cg_prober_t *prober, cg_span_t cpu, cg_span_t features)
{
    const struct target *own = (struct target *)prober;
    g_autofree char *cpu_name = g_utf8_make_valid(cpu.start, (gssize)cg_span_length(cpu));
    g_autofree char *list = g_utf8_make_valid(features.start, (gssize)cg_span_length(features));
    cg_config_t config = own->config;
    config.cpu = g_intern_string(cpu_name);
    config.features = g_intern_string(list);
    struct target *target = (struct target *)cg_support_prober(own->support, &config);
    if (own->support->error || (!target->is_tried && !try_empty_function(target)))
        return CG_CPU_REFUSED;
    return target->status == CG_PROBE_UNKNOWN ? CG_CPU_UNKNOWN
           : target->status == CG_PROBE_DEAD  ? CG_CPU_REFUSED
                                              : CG_CPU_WORKS;
}

cg_prober_t *cg_support_prober(cg_support_t *support, const cg_config_t *config)
{
    const char *name = cg_config_target(config);
    struct target *target = g_hash_table_lookup(support->targets, name);
    if (target)
        return &target->prober;
    target = g_new(struct target, 1);
    *target = (struct target){
        .prober = {compiles, try_cpu},
        .support = support,
        .config = cg_config_blank(),
        .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    target->config.triple = config->triple;
    target->config.cpu = config->cpu;
    target->config.features = config->features;
    target->config.opt = g_intern_static_string("2");
    g_hash_table_insert(support->targets, (char *)name, target);
    return &target->prober;
}

/* Only llc knows it in every release, and shows it when it prints the module. */
static const char *ask_layout(const struct target *target)
{
    static cg_pattern_t statement = CG_PATTERN("(?m)^target datalayout = \"(.*)\"$");
    cg_config_t config = target->config;
    config.assembly = TRUE;
    cg_config_add_llc_flag(&config, "-print-before=pre-isel-intrinsic-lowering");
    g_autoptr(GBytes) module = g_bytes_new_static("", 0);
    cg_job_t job = {&config, module, {CG_ENGINE_CHECK_MS, PROBE_MEMORY_MB}, .stock = TRUE};
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_run(target->support->executor, &job, &result, &target->support->error))
        return NULL;
    g_autofree char *layout = cg_pattern_find(&statement, result.text);
    return g_intern_string(layout ? layout : "");
}

const char *cg_support_layout(cg_support_t *support, const cg_config_t *config)
{
    struct target *target = (struct target *)cg_support_prober(support, config);
    if (!target->layout && !support->error)
        target->layout = ask_layout(target);
    return target->layout && *target->layout ? target->layout : NULL;
}

gboolean cg_support_check(cg_support_t *support, GError **error)
{
    if (!support->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&support->error));
    return FALSE;
}

GPtrArray *cg_list_features(cg_executor_t *executor, const char *triple, GPtrArray *cpus,
                            GError **error)
{
    static cg_pattern_t entry = CG_PATTERN("^  (\\S+) +- ");
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(triple);
    config.cpu = g_intern_static_string("help");
    g_autoptr(GBytes) module = g_bytes_new_static("", 0);
    cg_job_t job = {&config, module, {CG_ENGINE_CHECK_MS, PROBE_MEMORY_MB}, .stock = TRUE};
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_run(executor, &job, &result, error))
        return NULL;
    GPtrArray *features = g_ptr_array_new();
    GPtrArray *list = cpus;
    g_auto(GStrv) lines = g_strsplit(result.text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *name = cg_pattern_find(&entry, *line);
        if (g_str_has_prefix(*line, "Available features"))
            list = features;
        else if (name && list)
            g_ptr_array_add(list, (char *)g_intern_string(name));
    }
    return features;
}
