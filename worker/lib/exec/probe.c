#include "worker/lib/exec/probe.h"

#include "proto/base/bytes.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"

/* Fixed, so that no answer depends on the user's limits. */
enum {
    PROBE_MEMORY_MB = 256,
    FIRST_TRY_MS = 500,
    /* A probe that has taken this many times as long as an empty function will not end. */
    ENDLESS_FACTOR = 50
};

const char cg_empty_function[] = "define void @probe() {\n  ret void\n}\n";

static const char *const unknown_words[] = {
    "is not a recognized",       "unable to get target",   "No available targets",
    "unknown pass name",         "invalid pipeline",       "invalid target",
    "unrecognized architecture", "The optimization level",
};

/* The line of TEXT that says that a target, CPU, feature or pass is unknown, or NULL. */
static char *line_naming_unknown(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unknown_words); i++) {
        const char *start = strcasestr(text, unknown_words[i]);
        while (start && start > text && start[-1] != '\n')
            start--;
        if (start)
            return g_strndup(start, strcspn(start, "\n"));
    }
    return NULL;
}

/* The first wording is the C API's, the second llc's. */
gboolean cg_probe_is_refusal(const char *text)
{
    return strcasestr(text, "can't emit a file of this type") ||
           strcasestr(text, "does not support generation of this file type");
}

/* A probe names no file, so whatever it is denied, every job would be denied too. */
static gboolean run_probe(cg_executor_t *executor, const cg_job_t *job, cg_result_t *result,
                          GError **error)
{
    if (!cg_executor_run(executor, job, result, error))
        return FALSE;
    if (result->reason != CG_REASON_DENIED)
        return TRUE;
    g_autofree char *first_line = g_strndup(result->text, strcspn(result->text, "\n"));
    return cg_containment_fail(error, "cannot compile an empty function:", first_line);
}

gboolean cg_probe_compile(cg_executor_t *executor, const cg_config_t *config, const char *module,
                          cg_limits_t limits, cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    limits.cpu_ms *= cg_executor_toolchain(executor)->slowness;
    cg_job_t job = {.config = config, .module = bytes, .limits = limits};
    return run_probe(executor, &job, result, error);
}

gboolean cg_probe_tool(cg_executor_t *executor, const cg_config_t *config, cg_result_t *result,
                       GError **error)
{
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    cg_job_t job = {config,
                    nothing,
                    {CG_ENGINE_CHECK_MS, PROBE_MEMORY_MB},
                    .stock = TRUE,
                    .wants_output = TRUE};
    return cg_executor_run(executor, &job, result, error);
}

char *cg_tool_listing(cg_executor_t *executor, const char *tool, const char *flag, GError **error)
{
    cg_config_t config = cg_config_blank();
    config.origin = CG_ORIGIN_WRITTEN;
    config.stages = cg_stage(NULL, CG_WORDS(tool, flag));
    g_auto(cg_result_t) result = {0};
    gboolean has_run = !*error && cg_probe_tool(executor, &config, &result, error);
    return has_run && result.module ? cg_bytes_to_string(result.module) : g_strdup("");
}

GPtrArray *cg_list_features(cg_executor_t *executor, const char *triple, GPtrArray *cpus,
                            GError **error)
{
    static cg_pattern_t entry = CG_PATTERN("^  (\\S+) +- ");
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(triple);
    config.cpu = g_intern_static_string("help");
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_tool(executor, &config, &result, error))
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

/* Whether RESULT hit a limit or was killed, which may be the machine's fault and not LLVM's. */
static gboolean is_undecided(const cg_result_t *result)
{
    return cg_outcome_is_limit(result->outcome) || result->outcome == CG_SKIPPED;
}

/* The passes before the printer do the same for both kinds of file. */
static gboolean may_blame_object_writer(const cg_result_t *result)
{
    const char *pass = result->signature->pass;
    return result->outcome == CG_DIAGNOSTIC || !*pass || strstr(pass, "Printer");
}

gboolean cg_probe(cg_executor_t *executor, cg_config_t *config, guint32 memory_mb,
                  cg_probe_t *status, char **cause, GError **error)
{
    cg_limits_t limits = {CG_PROBE_MS, memory_mb};
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_compile(executor, config, cg_empty_function, limits, &result, error))
        return FALSE;
    g_autofree char *object_crash = NULL;
    if (result.signature && cg_config_generates_code(config) && !config->assembly &&
        may_blame_object_writer(&result)) {
        if (result.outcome != CG_DIAGNOSTIC)
            object_crash = g_strconcat(result.signature->title, "; swept as assembly", NULL);
        config->assembly = TRUE;
        if (!cg_probe_compile(executor, config, cg_empty_function, limits, &result, error))
            return FALSE;
    }
    *cause = line_naming_unknown(result.text);
    if (!*cause && result.signature && !cg_config_generates_code(config) &&
        g_str_has_prefix(result.text, "opt: "))
        *cause = g_strndup(result.text, strcspn(result.text, "\n"));
    if (*cause || !result.signature) {
        *status = *cause ? CG_PROBE_UNKNOWN : CG_PROBE_WORKS;
        *cause = *cause ? *cause : g_steal_pointer(&object_crash);
        return TRUE;
    }
    *status = is_undecided(&result) ? CG_PROBE_UNFINISHED : CG_PROBE_DEAD;
    if (config->verify && cg_signature_is_from_verifier(result.signature))
        *status = CG_PROBE_UNVERIFIED;
    const char *lack =
        config->isel ? "the backend lacks this selector" : "the backend generates no code";
    *cause = g_strdup(cg_probe_is_refusal(result.text) ? lack : result.signature->title);
    return TRUE;
}

/* A cross compiler may lack the backend of its default triple. */
static const char *some_triple(const cg_toolchain_t *toolchain)
{
    g_auto(GStrv) names = g_strsplit(toolchain->architectures, " ", -1);
    for (char **name = names; *name; name++) {
        if (g_str_equal(cg_backend_of(*name), cg_backend_of(toolchain->host_triple)))
            return toolchain->host_triple;
    }
    return g_intern_string(names[0] ? names[0] : "");
}

gboolean cg_engine_try(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean stock,
                       cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_new_static(cg_empty_function, strlen(cg_empty_function));
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    cg_config_t config = cg_config_blank();
    config.triple = some_triple(toolchain);
    config.opt = g_intern_static_string("0");
    config.assembly = TRUE;
    cg_job_t job = {.config = &config, .module = module, .limits = limits, .stock = stock};
    return run_probe(executor, &job, result, error);
}

void cg_engine_state_clear(cg_engine_state_t *state)
{
    g_free(state->trouble);
    g_strfreev(state->losses);
}

gboolean cg_engine_check(const cg_toolchain_t *toolchain, cg_limits_t limits,
                         cg_engine_state_t *state, GError **error)
{
    g_auto(cg_result_t) result = {0};
    g_auto(cg_result_t) by_llc = {0};
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    if (!cg_engine_try(toolchain, limits, FALSE, &result, error))
        return FALSE;
    if (!*toolchain->library)
        return TRUE;
    if (result.by_tools)
        state->trouble =
            g_strdup(result.declined ? result.declined : "the runner dies when it starts");
    else if (result.outcome != CG_OK && !cg_engine_try(toolchain, limits, TRUE, &by_llc, error))
        return FALSE;
    else if (result.outcome != CG_OK && by_llc.outcome == CG_OK)
        state->trouble = g_strdup_printf("the runner cannot compile an empty function: %s: %.*s",
                                         cg_outcome_name(result.outcome),
                                         (int)strcspn(result.text, "\n"), result.text);
    else if (result.losses)
        state->losses = g_strsplit(result.losses, "\n", -1);
    return TRUE;
}

/* --- Which constructs each target can compile --- */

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

/* Once for each target. Also finds out whether the backend writes object files. */
static gboolean try_empty_function(struct target *target)
{
    g_autofree char *cause = NULL;
    target->is_tried =
        target->is_tried || cg_probe(target->support->executor, &target->config, PROBE_MEMORY_MB,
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
            (!is_undecided(result) || is_hang(target, result)))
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
    if (support->error || !try_empty_function(target) || target->status != CG_PROBE_WORKS)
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
    if (own->support->error || !try_empty_function(target))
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
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_tool(target->support->executor, &config, &result, &target->support->error))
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
