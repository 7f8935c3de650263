#include "worker/tasks/grow/variation.h"

#include "proto/base/pattern.h"
#include "worker/lib/exec/probe.h"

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

static gboolean compile_ordinary(cg_grower_t *grower, const cg_config_t *config, gboolean stock,
                                 cg_result_t *result, GError **error)
{
    g_autoptr(GBytes) module = g_bytes_new_static(ordinary_code, strlen(ordinary_code));
    cg_limits_t limits = {CG_PROBE_MS * grower->toolchain->slowness,
                          grower->slot->rank->memory.allowance_mb};
    cg_job_t job = {
        .config = config, .module = module, .limits = limits, .stock = stock, .is_one_off = TRUE};
    if (!cg_executor_run(cg_slot_executor(grower->slot, config->build), &job, result, error))
        return FALSE;
    grower->harvest->counts.making_us += result->cpu_us;
    return TRUE;
}

static GPtrArray *names_in(cg_pattern_t *pattern, const char *text)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GMatchInfo) match = cg_pattern_match(pattern, text);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_ptr_array_add(names, (char *)g_intern_string(name));
    }
    return names;
}

/* Of the features it takes those that add instructions. The others select a mode or describe a
 * generation, and on the wrong CPU make a machine that does not exist. */
static gboolean list_subtargets(cg_grower_t *grower, cg_config_t config, GError **error)
{
    static cg_pattern_t cpu = CG_PATTERN("(?m)^  (\\S+) +- Select the \\S+ processor");
    static cg_pattern_t feature = CG_PATTERN("(?m)^  (?!experimental)(\\S+) +- (?:Enable "
                                             ".*\\b(?:[iI]nstructions|[eE]xtensions?|SIMD)\\b|'[A-"
                                             "Z]\\w*' \\()(?!.*\\b(?:[Ii]nteger\\)|mode))");
    config.features = g_intern_static_string("+help");
    g_auto(cg_result_t) result = {0};
    if (!compile_ordinary(grower, &config, TRUE, &result, error))
        return FALSE;
    grower->lore->cpus = names_in(&cpu, result.text);
    grower->lore->features =
        names_in(&feature, grower->backend->traits & CG_NEEDS_CPU ? "" : result.text);
    return TRUE;
}

static void vary_subtarget(cg_grower_t *grower, cg_config_t *config)
{
    const cg_backend_lore_t *lore = grower->lore;
    guint rows = 0;
    CG_EACH (const cg_target_t, row, grower->slot->rank->targets->targets) {
        if (cg_backend(row->triple) == grower->backend &&
            cg_target_suits(row, grower->toolchain->major) && !cg_below(grower, ++rows)) {
            config->triple = row->triple;
            config->cpu = row->cpu;
            config->features = row->features;
        }
    }
    if (lore->cpus->len && cg_percent(grower, 25)) {
        config->cpu = cg_one_of(grower, lore->cpus);
        config->features = g_intern_static_string("");
    } else if (lore->features->len && cg_percent(grower, 20)) {
        g_autofree char *features = g_strconcat(config->features, *config->features ? ",+" : "+",
                                                cg_one_of(grower, lore->features), NULL);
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

/* Whether the user named the backend, and not one of its targets. */
static gboolean stands_for_backend(const cg_grower_t *grower, guint32 number)
{
    const json_t *models = grower->slot->rank->plan.models;
    for (size_t i = 0; i < json_array_size(models); i++) {
        if (json_integer_value(json_array_get(models, i)) == number)
            return TRUE;
    }
    return FALSE;
}

/* LLVM must not warn of CONFIG, other than as it does of BASE. */
static gboolean check_works(cg_grower_t *grower, const cg_config_t *config, const cg_config_t *base,
                            gboolean *works, GError **error)
{
    cg_config_t plain = *config;
    /* Where an empty function falls back, so does every other. */
    plain.isel = config->isel == CG_ISEL_GLOBAL_FALLBACK ? CG_ISEL_GLOBAL : config->isel;
    g_auto(cg_result_t) result = {0};
    if (!compile_ordinary(grower, &plain, FALSE, &result, error))
        return FALSE;
    *works = result.outcome == CG_OK && !result.declined;
    if (!*works || !*result.text)
        return TRUE;
    g_auto(cg_result_t) usual = {0};
    if (!compile_ordinary(grower, base, FALSE, &usual, error))
        return FALSE;
    *works = g_str_equal(result.text, usual.text);
    return TRUE;
}

gboolean cg_choose_variation(cg_grower_t *grower, gboolean may_vary, cg_variation_t *variation,
                             GError **error)
{
    const GArray *numbers = grower->task->configs;
    guint32 number = g_array_index(numbers, guint32, cg_below(grower, numbers->len));
    const cg_config_t *base =
        g_hash_table_lookup(grower->slot->rank->configs, GUINT_TO_POINTER(number));
    *variation = (cg_variation_t){*base, FALSE};
    gboolean is_open = stands_for_backend(grower, number);
    if (!may_vary || !cg_config_generates_code(base))
        return TRUE;
    if (is_open && !grower->lore->cpus && !list_subtargets(grower, *base, error))
        return FALSE;
    g_autofree char *base_key = cg_config_key(base);
    for (guint tries = 0; tries < TRIES_MAX && !variation->is_one_off; tries++) {
        cg_config_t config = *base;
        if (is_open && cg_percent(grower, 75))
            vary_subtarget(grower, &config);
        vary(grower, &config);
        g_autofree char *key = cg_config_key(&config);
        if (!g_str_equal(key, base_key) &&
            !check_works(grower, &config, base, &variation->is_one_off, error))
            return FALSE;
        variation->config = variation->is_one_off ? config : *base;
    }
    return TRUE;
}
