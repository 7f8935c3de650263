#include "coordinator/matrix/matrix.h"

#include "coordinator/matrix/candidates.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"

enum {
    PROBE_THREADS_MAX = 8,
    PROBE_BATCH = 4,
    DEAD_NAMES_SHOWN = 6
};

struct probing {
    GArray *candidates;
    const cg_toolchain_t *toolchain;
    guint32 memory_mb;
    gint next;
};

/* One thread's part in that. */
struct prober {
    cg_executor_t *executor;
    guint32 memory_mb;
    GError *error; /* once set, nothing more is compiled */
};

/* An empty function would not make a pass ask for what it lacks. */
static const char ordinary_module[] =
    "@total = global i32 0\n"
    "declare i32 @other(i32)\n"
    "define i32 @probe(ptr %p, i32 %n) {\n"
    "entry:\n"
    "  br label %loop\n"
    "loop:\n"
    "  %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n"
    "  %at = getelementptr i32, ptr %p, i32 %i\n"
    "  %v = load i32, ptr %at\n"
    "  switch i32 %v, label %latch [ i32 1, label %call  i32 2, label %early ]\n"
    "call:\n"
    "  %r = call i32 @other(i32 %v)\n"
    "  %small = icmp ult i32 %r, 7\n"
    "  %s = select i1 %small, i32 %r, i32 %i\n"
    "  store i32 %s, ptr @total\n"
    "  br label %latch\n"
    "latch:\n"
    "  %next = add i32 %i, 1\n"
    "  %more = icmp slt i32 %next, %n\n"
    "  br i1 %more, label %loop, label %done\n"
    "early:\n"
    "  ret i32 %i\n"
    "done:\n"
    "  ret i32 0\n"
    "}\n";

/* --- The toolchains --- */

/* A build whose llc works is never refused: what a runner cannot do, the tools do. */
static gboolean check_library(cg_toolchain_t *toolchain, cg_limits_t limits, GError **error)
{
    g_auto(cg_engine_state_t) engine = {0};
    if (!cg_engine_check(toolchain, limits, &engine, error))
        return FALSE;
    if (engine.trouble)
        cg_toolchain_use_tools(toolchain, engine.trouble);
    for (char **loss = engine.losses; loss && *loss; loss++)
        cg_note("LLVM %s: %s", cg_toolchain_label(toolchain), *loss);
    return TRUE;
}

/* Puts the LLVM that SPEC names at PLACE, unless TOOLCHAINS has it. */
static gboolean add_toolchain(const cg_settings_t *settings, const char *spec, cg_limits_t limits,
                              GArray *toolchains, guint place, GError **error)
{
    g_autofree char *state = cg_absolute_path(cg_settings_get(settings, "state"));
    g_autofree char *cache = g_build_filename(state, CG_TOOLCHAIN_CACHE, NULL);
    gboolean only_tools = g_str_equal(cg_settings_get(settings, "engine"), "tools");
    cg_toolchain_t toolchain;
    gboolean needs_library = !only_tools || cg_settings_get(settings, "grow");
    if (!cg_toolchain_find(spec, needs_library ? cache : NULL, &toolchain, error))
        return FALSE;
    CG_EACH (const cg_toolchain_t, other, toolchains) {
        if (other->build == toolchain.build)
            return TRUE;
    }
    toolchain.library = only_tools ? "" : toolchain.library;
    if (!check_library(&toolchain, limits, error))
        return FALSE;
    g_array_insert_val(toolchains, place, toolchain);
    return TRUE;
}

static gboolean find_toolchains(const cg_settings_t *settings, const char *baseline,
                                cg_limits_t limits, GArray *toolchains, GError **error)
{
    const char *const *spec = cg_settings_list(settings, "llvm");
    do {
        if (!add_toolchain(settings, *spec, limits, toolchains, toolchains->len, error))
            return FALSE;
    } while (*spec && *++spec);
    static cg_pattern_t hash = CG_PATTERN("^[0-9a-f]{7,64}$");
    const char *revision = cg_settings_get(settings, "revision");
    if (revision && !cg_pattern_matches(&hash, revision))
        return cg_fail(error, CG_ERROR_USAGE, "--revision: '%s' is not the hash of a commit",
                       revision);
    if (revision)
        g_array_index(toolchains, cg_toolchain_t, toolchains->len - 1).revision =
            g_intern_string(revision);
    return !baseline || add_toolchain(settings, baseline, limits, toolchains, 0, error);
}

/* --- Probing the candidates --- */

/* cg_probe(). CAUSE may be NULL. */
static cg_probe_t try_config(struct prober *prober, cg_config_t *config, const char **cause)
{
    cg_probe_t result = CG_PROBE_UNFINISHED;
    g_autofree char *text = NULL;
    if (!prober->error)
        cg_probe(prober->executor, config, prober->memory_mb, &result, &text, &prober->error);
    if (cause)
        *cause = g_intern_string(text);
    return result;
}

static void probe_single_pass(struct prober *prober, const cg_config_t *config,
                              cg_candidate_t *candidate)
{
    g_auto(cg_result_t) result = {0};
    cg_limits_t limits = {CG_PROBE_MS, prober->memory_mb};
    if (!cg_probe_compile(prober->executor, config, ordinary_module, limits, &result,
                          &prober->error) ||
        (result.outcome == CG_OK && !*result.text))
        return;
    candidate->result = CG_PROBE_DEAD;
    candidate->cause = g_intern_static_string(
        result.outcome == CG_OK ? "the pass prints" : "alone, the pass fails on a plain loop");
}

/* LLVM 23 has no pipelines such as default<Os>. Its O2 goes by each function's size attributes. */
static gboolean replace_size_level(cg_config_t *config)
{
    static cg_pattern_t level = CG_PATTERN("<O([sz])[;>]");
    static cg_rewrite_t by_o2 = {CG_PATTERN("<O[sz](?=[;>])"), "<O2"};
    g_autofree char *letter = cg_pattern_find(&level, config->passes);
    if (!letter)
        return FALSE;
    config->passes = cg_phrase_take(cg_rewrite(&by_o2, 1, config->passes));
    config->opt = g_intern_string(letter);
    return TRUE;
}

/* A module's own target is not known yet, so a pipeline for it is tried on the host's. */
static void probe_pipeline(struct prober *prober, cg_candidate_t *candidate)
{
    cg_config_t tried = cg_config_stage(&candidate->config, 0);
    if (candidate->is_native)
        tried.triple = cg_executor_toolchain(prober->executor)->host_triple;
    if (candidate->is_single_pass) {
        probe_single_pass(prober, &tried, candidate);
        return;
    }
    candidate->result = try_config(prober, &tried, &candidate->cause);
    if (candidate->result == CG_PROBE_WORKS || !replace_size_level(&tried) ||
        try_config(prober, &tried, NULL) != CG_PROBE_WORKS)
        return;
    candidate->result = CG_PROBE_DEAD;
    candidate->original = candidate->config;
    candidate->remedy = "; swept at O2, with size attributes on every function";
    replace_size_level(&candidate->config);
}

static void probe_llc(struct prober *prober, cg_candidate_t *candidate)
{
    if (candidate->is_native)
        return;
    cg_config_t unverified = candidate->config;
    unverified.verify = FALSE;
    /* Where GlobalISel fails even on an empty function, every function falls back. That tests no
     * selector, and LLVM may go on with a half-built function and crash at random. */
    if (unverified.isel == CG_ISEL_GLOBAL_FALLBACK && !candidate->asked_target) {
        cg_config_t strict = unverified;
        strict.isel = CG_ISEL_GLOBAL;
        candidate->result = try_config(prober, &strict, &candidate->cause);
        if (candidate->result != CG_PROBE_WORKS)
            return;
    }
    candidate->result = try_config(prober, &candidate->config, &candidate->cause);
    /* A backend whose every function fails the verifier still has other bugs to find. Whoever
     * names that backend gets the verifier as asked. */
    if (candidate->result != CG_PROBE_UNVERIFIED ||
        try_config(prober, &unverified, NULL) != CG_PROBE_WORKS)
        return;
    if (candidate->asked_target) {
        candidate->result = CG_PROBE_WORKS;
        candidate->config.assembly = unverified.assembly;
        candidate->cause = NULL;
    } else {
        candidate->original = candidate->config;
        candidate->remedy = "; swept without the verifier";
        candidate->config = unverified;
    }
}

/* Each stage is tried alone, since each has its own remedies. */
static void probe(struct prober *prober, cg_candidate_t *candidate)
{
    const char *passes = candidate->config.passes;
    if (!cg_config_generates_code(&candidate->config)) {
        probe_pipeline(prober, candidate);
    } else if (!*passes) {
        probe_llc(prober, candidate);
    } else {
        candidate->config = cg_config_stage(&candidate->config, 1);
        probe_llc(prober, candidate);
        cg_config_optimize_first(&candidate->config, passes);
        if (candidate->result == CG_PROBE_WORKS) {
            candidate->cause = NULL;
            probe_pipeline(prober, candidate);
        }
    }
}

/* Returns a GError, or NULL. */
static gpointer probe_some(gpointer data)
{
    struct probing *probing = data;
    g_autoptr(cg_executor_t) executor = cg_executor_new(probing->toolchain);
    struct prober prober = {executor, probing->memory_mb, NULL};
    for (guint first; (first = (guint)g_atomic_int_add(&probing->next, PROBE_BATCH)) <
                      probing->candidates->len;) {
        for (guint i = first; i < MIN(first + PROBE_BATCH, probing->candidates->len); i++) {
            cg_candidate_t *candidate = &g_array_index(probing->candidates, cg_candidate_t, i);
            if (candidate->config.build == probing->toolchain->build)
                probe(&prober, candidate);
            if (prober.error)
                return prober.error;
        }
    }
    return NULL;
}

static gboolean probe_all(struct probing probing, guint thread_count, GError **error)
{
    GThread *threads[PROBE_THREADS_MAX];
    thread_count = CLAMP(thread_count, 1, PROBE_THREADS_MAX);
    for (guint i = 0; i < thread_count; i++)
        threads[i] = g_thread_new("probe", probe_some, &probing);
    gboolean is_whole = TRUE;
    for (guint i = 0; i < thread_count; i++) {
        GError *problem = g_thread_join(threads[i]);
        if (problem)
            g_propagate_error(is_whole ? error : NULL, problem);
        is_whole &= !problem;
    }
    return is_whole;
}

/* A selector that fails on an empty function at one level passes at another only by luck. */
static void spread_selector_failure(GArray *candidates, const cg_candidate_t *dead)
{
    const cg_config_t *failed = &dead->config;
    CG_EACH (cg_candidate_t, other, candidates) {
        const cg_config_t *config = &other->config;
        if ((other->result != CG_PROBE_WORKS && !other->remedy) || config->isel != failed->isel ||
            config->build != failed->build || config->triple != failed->triple ||
            config->cpu != failed->cpu || config->features != failed->features)
            continue;
        other->result = dead->result;
        other->remedy = NULL;
        other->cause = dead->cause;
    }
}

/* Whether some toolchain knows what the user typed for UNKNOWN. */
static gboolean is_known_elsewhere(const GArray *candidates, const cg_candidate_t *unknown)
{
    CG_EACH (const cg_candidate_t, other, candidates) {
        if (other->result != CG_PROBE_UNKNOWN &&
            (!unknown->asked_target || other->asked_target == unknown->asked_target) &&
            other->asked_passes == unknown->asked_passes)
            return TRUE;
    }
    return FALSE;
}

static gboolean refuse_unknown(const cg_candidate_t *unknown, GError **error)
{
    if (unknown->asked_passes)
        return cg_fail(error, CG_ERROR_USAGE, "--%s %s: LLVM %s says: %s",
                       cg_config_generates_code(&unknown->config) ? "optimize" : "passes",
                       unknown->asked_passes, unknown->config.llvm, unknown->cause);
    return cg_fail(
        error, CG_ERROR_USAGE,
        "--target %s: LLVM %s says: %s\n'cgsweep --dry-run' lists the targets that work.",
        unknown->asked_target, unknown->config.llvm, unknown->cause);
}

static gboolean sort_out(cg_matrix_t *matrix, GArray *candidates, GError **error)
{
    CG_EACH (const cg_candidate_t, candidate, candidates) {
        if (candidate->config.isel && !*candidate->config.passes &&
            (candidate->result == CG_PROBE_DEAD || candidate->result == CG_PROBE_UNFINISHED))
            spread_selector_failure(candidates, candidate);
    }
    /* A remedy can make two configurations the same. */
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH (const cg_candidate_t, candidate, candidates) {
        gboolean is_asked = candidate->asked_target || candidate->asked_passes;
        if (candidate->result == CG_PROBE_UNKNOWN && is_asked &&
            !is_known_elsewhere(candidates, candidate))
            return refuse_unknown(candidate, error);
        gboolean is_swept = candidate->result == CG_PROBE_WORKS || candidate->remedy;
        gboolean is_new = is_swept && g_hash_table_add(taken, cg_config_key(&candidate->config));
        if (is_new && candidate->stands_for_backend)
            g_array_append_val(matrix->models, matrix->configs->len);
        if (is_new)
            g_array_append_val(candidate->is_native ? matrix->native : matrix->configs,
                               candidate->config);
        if (candidate->cause)
            CG_ADD_ROW(matrix->dead, cg_dead_t,
                       candidate->remedy ? candidate->original : candidate->config,
                       cg_phrase_take(g_strconcat(candidate->cause, candidate->remedy, NULL)),
                       is_swept);
    }
    if (matrix->as_written || matrix->configs->len || matrix->native->len)
        return TRUE;
    const cg_dead_t *first = matrix->dead->len ? &g_array_index(matrix->dead, cg_dead_t, 0) : NULL;
    return cg_fail(error, CG_ERROR_USAGE, "no configuration can compile an empty function; %s: %s",
                   first ? cg_config_target(&first->config) : "this LLVM",
                   first ? first->cause : "it lists no target");
}

cg_matrix_t *cg_matrix_new(const cg_settings_t *settings, const char *baseline, cg_limits_t limits,
                           guint threads, GError **error)
{
    g_autoptr(cg_matrix_t) matrix = g_new0(cg_matrix_t, 1);
    matrix->toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    matrix->configs = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    matrix->native = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    matrix->models = g_array_new(FALSE, FALSE, sizeof(guint));
    matrix->dead = g_array_new(FALSE, FALSE, sizeof(cg_dead_t));
    matrix->as_written = cg_settings_switch(settings, "as-written");
    if (!find_toolchains(settings, baseline, limits, matrix->toolchains, error))
        return NULL;
    g_autoptr(GArray) candidates = cg_candidates(settings, matrix->toolchains, limits, error);
    for (guint i = 0; candidates && i < matrix->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(matrix->toolchains, cg_toolchain_t, i);
        if (!probe_all((struct probing){candidates, toolchain, limits.memory_mb, 0}, threads,
                       error))
            return NULL;
    }
    return candidates && sort_out(matrix, candidates, error) ? g_steal_pointer(&matrix) : NULL;
}

void cg_matrix_free(cg_matrix_t *matrix)
{
    g_array_unref(matrix->toolchains);
    g_array_unref(matrix->configs);
    g_array_unref(matrix->native);
    g_array_unref(matrix->models);
    g_array_unref(matrix->dead);
    g_free(matrix);
}

/* --- Printing --- */

static const char *llvm_of(const cg_matrix_t *matrix, const cg_config_t *config)
{
    const cg_toolchain_t *toolchain = (const cg_toolchain_t *)matrix->toolchains->data;
    while (toolchain->build != config->build)
        toolchain++;
    return cg_toolchain_label(toolchain);
}

/* CONFIG but for its level. */
static char *describe(const cg_config_t *config, const char *llvm)
{
    g_autofree char *target = cg_text_line(*config->triple ? cg_config_target(config) : "native");
    g_autofree char *passes = cg_text_line(config->passes);
    if (cg_config_has_pipeline(config))
        return g_strdup_printf("LLVM %s  %-44s -passes=%s", llvm, target, passes);
    g_autofree char *flags = cg_text_shell_command(cg_config_llc_flags(config));
    return g_strdup_printf("LLVM %s  %-44s %s%s%s%s%s%s%s", llvm, target,
                           cg_isel_name(config->isel), config->verify ? ", verifier" : "",
                           config->assembly ? ", assembly" : "", *flags ? ", " : "", flags,
                           *passes ? ", after opt " : "", passes);
}

static void print_configs(const cg_matrix_t *matrix, const GArray *configs, FILE *out)
{
    g_autofree char *previous = NULL;
    CG_EACH (const cg_config_t, config, configs) {
        char *line = describe(config, llvm_of(matrix, config));
        if (g_strcmp0(line, previous) != 0)
            fprintf(out, "%s%s ", previous ? "\n" : "", line);
        if (*config->opt)
            fprintf(out, " O%s", config->opt);
        g_free(previous);
        previous = line;
    }
    if (previous)
        fputc('\n', out);
}

void cg_matrix_print(const cg_matrix_t *matrix, FILE *out)
{
    print_configs(matrix, matrix->configs, out);
    print_configs(matrix, matrix->native, out);
    for (guint i = 0; matrix->as_written && i < matrix->toolchains->len; i++)
        fprintf(out, "LLVM %s  each module's own commands\n",
                cg_toolchain_label(&g_array_index(matrix->toolchains, cg_toolchain_t, i)));
}

/* Reports the dead configurations that share LEADER's cause, unless an earlier one has it too. */
static void report_cause(const cg_matrix_t *matrix, const cg_dead_t *leader)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    guint count = 0;
    CG_EACH (const cg_dead_t, dead, matrix->dead) {
        const cg_config_t *config = &dead->config;
        if (config->build != leader->config.build || config->isel != leader->config.isel ||
            dead->cause != leader->cause)
            continue;
        if (dead < leader)
            return;
        count++;
        const char *name =
            cg_config_has_pipeline(config) ? config->passes : cg_config_target(config);
        if (!g_ptr_array_find(names, name, NULL))
            g_ptr_array_add(names, (char *)name);
    }
    cg_note("%s %u dead configuration%s of LLVM %s (%s%s%s): %s",
            leader->is_swept ? "changed" : "left out", count, cg_plural(count),
            llvm_of(matrix, &leader->config), cg_phrase_list(names, DEAD_NAMES_SHOWN),
            leader->config.isel ? "; --isel " : "",
            leader->config.isel ? cg_isel_name(leader->config.isel) : "", leader->cause);
}

void cg_matrix_report_dead(const cg_matrix_t *matrix)
{
    CG_EACH (const cg_dead_t, dead, matrix->dead)
        report_cause(matrix, dead);
}
