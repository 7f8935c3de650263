/* variation.c - configurations near the matrix's, within what the user's flags leave open. */
#include "proto/base/pattern.h"
#include "worker/tasks/grow/grow.h"

enum {
    TRIES_MAX = 4
};

/* A CPU of another width, or a model that the target lacks, fails on this. */
static const char ordinary_code[] = "@g = external global i32\n"
                                    "define i32 @probe(i32 %a, ptr %p) {\n"
                                    "  %b = load i32, ptr @g\n"
                                    "  %c = mul i32 %a, %b\n"
                                    "  store i32 %c, ptr %p\n"
                                    "  ret i32 %c\n"
                                    "}\n";

static void compile_ordinary(cg_grower_t *grower, const cg_config_t *config, gboolean stock,
                             cg_result_t *result)
{
    g_autoptr(GBytes) module = g_bytes_new_static(ordinary_code, strlen(ordinary_code));
    cg_job_t job = {config, module, .limits.cpu_ms = CG_PROBE_MS * grower->toolchain->slowness,
                    .stock = stock, .is_one_off = TRUE};
    cg_slot_run_in_allowance(grower->slot, config->build, job, result);
    grower->result->counts.making_us += result->cpu_us;
}

/* Of the features it takes those that add instructions. The others select a mode or describe a
 * generation, and on the wrong CPU make a machine that does not exist. */
static void list_subtargets(cg_grower_t *grower, cg_config_t config)
{
    static cg_pattern_t cpu = CG_PATTERN("(?m)^  (\\S+) +- Select the \\S+ processor");
    static cg_pattern_t feature = CG_PATTERN("(?m)^  (?!experimental)(\\S+) +- (?:Enable "
                                             ".*\\b(?:[iI]nstructions|[eE]xtensions?|SIMD)\\b|'[A-"
                                             "Z]\\w*' \\()(?!.*\\b(?:[Ii]nteger\\)|mode))");
    config.features = g_intern_static_string("+help");
    g_auto(cg_result_t) result = {0};
    compile_ordinary(grower, &config, TRUE, &result);
    if (grower->slot->error)
        return;
    grower->cache->cpus = cg_pattern_intern_all(&cpu, result.text);
    grower->cache->features =
        cg_pattern_intern_all(&feature, grower->backend->traits & CG_NEEDS_CPU ? "" : result.text);
}

static void vary_subtarget(cg_grower_t *grower, cg_config_t *config)
{
    const cg_backend_cache_t *cache = grower->cache;
    guint rows = 0;
    CG_EACH (const cg_target_t, row, grower->slot->rank->targets->targets) {
        if (cg_backend(row->triple) == grower->backend &&
            cg_target_suits(row, grower->toolchain->major) && !cg_below(grower, ++rows))
            *config = cg_config_for(*config, row);
    }
    if (cache->cpus->len && cg_percent(grower, 25)) {
        config->cpu = cg_one_of(grower, cache->cpus);
        config->features = g_intern_static_string("");
    } else if (cache->features->len && cg_percent(grower, 20)) {
        g_autofree char *features = g_strconcat(config->features, *config->features ? ",+" : "+",
                                                cg_one_of(grower, cache->features), NULL);
        config->features = g_intern_string(features);
    }
}

static void add_model(cg_grower_t *grower, cg_config_t *config, const char *flag,
                      const char *const *values)
{
    g_autofree char *text =
        g_strconcat(flag, values[cg_below(grower, g_strv_length((char **)values))], NULL);
    cg_config_add_llc_flag(config, text);
}

static void vary(cg_grower_t *grower, cg_config_t *config)
{
    static const char *const relocation_models[] = {"static", "pic", NULL};
    /* Not strict GlobalISel, which would fail at each of its many gaps. */
    static const cg_isel_t selectors[] = {CG_ISEL_GLOBAL_FALLBACK, CG_ISEL_GLOBAL_FALLBACK,
                                          CG_ISEL_GLOBAL_FALLBACK, CG_ISEL_DAG, CG_ISEL_FAST};
    const GPtrArray *optimizers = grower->slot->rank->targets->optimizers;
    guint varies = grower->task->varies;
    if ((varies & CG_VARIES_SELECTOR) && cg_percent(grower, 45))
        config->isel = selectors[cg_below(grower, G_N_ELEMENTS(selectors))];
    if (varies & CG_VARIES_VERIFIER)
        config->verify = cg_percent(grower, 70);
    if ((varies & CG_VARIES_OPTIMIZER) && optimizers->len && cg_percent(grower, 20))
        cg_config_optimize_first(config, cg_one_of(grower, optimizers));
    if ((varies & CG_VARIES_MODELS) && cg_percent(grower, 15))
        add_model(grower, config, "-relocation-model=", relocation_models);
    if ((varies & CG_VARIES_MODELS) && cg_percent(grower, 10))
        add_model(grower, config, "-code-model=", cg_code_models);
}

/* LLVM must not warn of CONFIG, other than as it does of BASE. */
static gboolean works(cg_grower_t *grower, cg_config_t config, const cg_config_t *base)
{
    /* Where an empty function falls back, so does every other. */
    if (config.isel == CG_ISEL_GLOBAL_FALLBACK)
        config.isel = CG_ISEL_GLOBAL;
    g_auto(cg_result_t) result = {0};
    g_auto(cg_result_t) usual = {0};
    compile_ordinary(grower, &config, FALSE, &result);
    if (result.outcome != CG_OK || result.declined)
        return FALSE;
    if (*result.text)
        compile_ordinary(grower, base, FALSE, &usual);
    return !*result.text || g_str_equal(result.text, usual.text);
}

cg_variation_t cg_choose_variation(cg_grower_t *grower, gboolean may_vary)
{
    const cg_rank_state_t *rank = grower->slot->rank;
    const GArray *numbers = grower->task->configs;
    const cg_config_t *base =
        cg_matrix_config(rank, g_array_index(numbers, guint32, cg_below(grower, numbers->len)));
    if (!may_vary || !cg_config_generates_code(base))
        return (cg_variation_t){*base, FALSE};
    /* The user named the backend, and not one of its targets. */
    gboolean is_open = g_ptr_array_find(rank->backend_configs, base, NULL);
    if (is_open && !grower->cache->cpus)
        list_subtargets(grower, *base);
    g_autofree char *base_key = cg_config_key(base);
    for (guint tries = 0; tries < TRIES_MAX && !grower->slot->error; tries++) {
        cg_config_t config = *base;
        if (is_open && cg_percent(grower, 75))
            vary_subtarget(grower, &config);
        vary(grower, &config);
        g_autofree char *key = cg_config_key(&config);
        if (!g_str_equal(key, base_key) && works(grower, config, base))
            return (cg_variation_t){config, TRUE};
    }
    return (cg_variation_t){*base, FALSE};
}
