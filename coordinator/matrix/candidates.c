#include "coordinator/matrix/candidates.h"

#include "coordinator/matrix/variants.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/model/row.h"
#include "proto/settings/targets.h"
#include "worker/lib/lit/commands.h"

/* --- The flags that the user gives to every llc job --- */

/* Why FLAG, which has one dash, cannot be used; or NULL. */
static const char *objection_to(const char *flag)
{
    static cg_pattern_t well_formed = CG_PATTERN("\\A-\\w[\\w.+-]*(=[^\\n]*)?\\z");
    static cg_pattern_t level = CG_PATTERN("^O[0-9sz]?$");
    if (!g_utf8_validate(flag, -1, NULL) || !cg_pattern_matches(&well_formed, flag))
        return "write one flag, as -NAME or -NAME=VALUE; the option repeats";
    g_autofree char *name = g_strndup(flag + 1, strcspn(flag + 1, "="));
    const char *equals = strchr(flag, '=');
    if (g_str_equal(name, "mtriple") || g_str_equal(name, "march"))
        return "name the target with --target, so that modules are retargeted to it";
    if (cg_pattern_matches(&level, name))
        return "name the levels with --opt";
    if (!equals && cg_flag_takes_value(name))
        return "it takes a value; write -NAME=VALUE";
    if (cg_flag_use(name, equals ? equals + 1 : NULL) != CG_FLAG_KEEP)
        return "a job cannot use files, load code, trace itself or only print help";
    return NULL;
}

/* llc reads its flags before it looks at the target or the module. */
static gboolean check_with_llc(const char *flag, const cg_toolchain_t *toolchain, GError **error)
{
    static cg_pattern_t refusal =
        CG_PATTERN("((?:Unknown command line argument '.*'(?=\\.  Try)|for the -\\S+ option: .*))");
    static cg_pattern_t advice = CG_PATTERN("( Did you mean '.*'\\?)");
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    cg_config_t config = cg_config_blank();
    cg_config_add_llc_flag(&config, flag);
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_tool(executor, &config, &result, error))
        return FALSE;
    g_autofree char *cause = cg_pattern_find(&refusal, result.text);
    g_autofree char *nearest = cg_pattern_find(&advice, result.text);
    return !cause || cg_fail(error, CG_ERROR_USAGE, "--llc-flag %s: LLVM %s says: %s%s%s", flag,
                             toolchain->version, cause, nearest ? "." : "", nearest ? nearest : "");
}

/* Fails with CG_ERROR_USAGE for a flag that no sweep can use, or that the llc of one of TOOLCHAINS
 * refuses. */
static gboolean add_llc_flags(cg_config_t *config, const char *const *flags,
                              const GArray *toolchains, GError **error)
{
    for (; *flags; flags++) {
        const char *flag = *flags + g_str_has_prefix(*flags, "--");
        const char *objection = objection_to(flag);
        if (objection)
            return cg_fail(error, CG_ERROR_USAGE, "--llc-flag '%s': %s", *flags, objection);
        CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
            if (!check_with_llc(flag, toolchain, error))
                return FALSE;
        }
        cg_config_add_llc_flag(config, flag);
    }
    return TRUE;
}

/* --- The passes that the deep preset runs one at a time, from LLVM's own list --- */

/* ENTRY is "NAME" or "NAME<PARAMETER;...>". */
static void add_pass(GPtrArray *passes, const cg_target_table_t *table, const char *entry)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "<"));
    /* Alone, instcombine aborts if one round is not enough, which is meant for its own tests. */
    const char *pass =
        cg_phrase("%s%s", name, strstr(entry, "no-verify-fixpoint") ? "<no-verify-fixpoint>" : "");
    if (*name && !cg_target_table_matches(table->omitted, name) &&
        !g_ptr_array_find(passes, pass, NULL))
        g_ptr_array_add(passes, (char *)pass);
}

/* What TOOLCHAIN's opt lists, but for the passes that TABLE omits: interned pipelines. */
static GPtrArray *list_single_passes(const cg_toolchain_t *toolchain,
                                     const cg_target_table_t *table, GError **error)
{
    /* The other headings are those of analyses, and of machine passes, which opt cannot run. */
    static cg_pattern_t heading = CG_PATTERN("^(Module|CGSCC|Function|Loop|LoopNest) passes");
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autofree char *listing = cg_tool_listing(executor, "opt", "-print-passes", error);
    GPtrArray *passes = g_ptr_array_new();
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    gboolean lists_passes = FALSE;
    for (char **line = lines; *line; line++) {
        if (**line != ' ')
            lists_passes = cg_pattern_matches(&heading, *line);
        else if (lists_passes)
            add_pass(passes, table, g_strstrip(*line));
    }
    if (!passes->len && !*error)
        cg_note("opt --print-passes of LLVM %s lists no pass, so only the table's pipelines run",
                cg_toolchain_label(toolchain));
    return passes;
}

/* --- The axes of the matrix, and their product --- */

enum {
    UNMASK_DEFAULT = 3
};

struct axes {
    const cg_settings_t *settings;
    cg_target_table_t *table;
    gboolean is_deep;
    GPtrArray *levels, *selectors, *targets; /* of interned words */
    cg_config_t base;                        /* with the user's flags for llc */
    const cg_toolchain_t *toolchain;
    GPtrArray *single_passes; /* of that toolchain, for the preset */
    const GArray *toolchains;
    GHashTable *variants; /* a default target's text to its array of cg_variant_t */
    guint32 memory_mb;
    GError *error;
    GArray *candidates;
    GHashTable *seen;
};

static void add_words(GPtrArray *words, const char *list)
{
    g_auto(GStrv) parts = g_strsplit_set(list, ", ", -1);
    for (char **part = parts; *part; part++) {
        if (**part)
            g_ptr_array_add(words, (char *)g_intern_string(*part));
    }
}

static gboolean read_levels(struct axes *axes, GError **error)
{
    const char *const *given = cg_settings_list(axes->settings, "opt");
    for (const char *const *list = given; *list; list++)
        add_words(axes->levels, *list);
    if (!*given)
        add_words(axes->levels, cg_settings_get(axes->settings, "opt"));
    for (guint i = 0; i < axes->levels->len; i++) {
        const char *word = axes->levels->pdata[i];
        const char *level = word + strspn(word, "-O");
        if (strlen(level) != 1 || !strchr("0123sz", *level))
            return cg_fail(error, CG_ERROR_USAGE, "--opt: '%s' is not one of 0,1,2,3,s,z", word);
        axes->levels->pdata[i] = (char *)g_intern_string(level);
    }
    return axes->levels->len || cg_fail(error, CG_ERROR_USAGE, "--opt names no level");
}

static gboolean read_selectors(struct axes *axes, GError **error)
{
    static const char all[] = "default,dag,fast,global,global-fallback";
    const char *const *given = cg_settings_list(axes->settings, "isel");
    for (const char *const *list = given; *list; list++)
        add_words(axes->selectors, *list);
    if (!*given)
        add_words(axes->selectors, axes->is_deep ? all : cg_settings_get(axes->settings, "isel"));
    cg_isel_t isel;
    for (guint i = 0; i < axes->selectors->len; i++) {
        if (!cg_isel_parse(axes->selectors->pdata[i], &isel))
            return cg_fail(error, CG_ERROR_USAGE, "--isel: '%s' is not one of %s",
                           (char *)axes->selectors->pdata[i], all);
    }
    return axes->selectors->len || cg_fail(error, CG_ERROR_USAGE, "--isel names no selector");
}

static void read_targets(struct axes *axes)
{
    const char *const *given = cg_settings_list(axes->settings, "target");
    for (const char *const *text = given; *text; text++) {
        /* Features are separated by commas too. */
        if (strchr(*text, ':'))
            g_ptr_array_add(axes->targets, (char *)g_intern_string(*text));
        else
            add_words(axes->targets, *text);
    }
    if (!axes->targets->len)
        add_words(axes->targets, "all");
}

static gboolean read_axes(struct axes *axes, GError **error)
{
    const cg_settings_t *settings = axes->settings;
    const char *preset = cg_settings_get(settings, "preset");
    if (preset && !g_str_equal(preset, "deep"))
        return cg_fail(error, CG_ERROR_USAGE, "--preset: '%s' is unknown; there is 'deep'", preset);
    axes->is_deep = preset != NULL;
    axes->base = cg_config_blank();
    axes->base.raw = cg_settings_switch(settings, "raw");
    axes->base.unmask = axes->base.raw ? 0 : UNMASK_DEFAULT;
    read_targets(axes);
    if (g_strv_contains(cg_settings_list(settings, "optimize"), ""))
        return cg_fail(error, CG_ERROR_USAGE, "--optimize names no pipeline");
    return cg_settings_count(settings, "unmask", 0, CG_UNMASK_MAX, &axes->base.unmask, error) &&
           read_levels(axes, error) && read_selectors(axes, error);
}

static void add_candidate(struct axes *axes, cg_candidate_t candidate)
{
    g_autofree char *key = cg_config_key(&candidate.config);
    gpointer place;
    if (g_hash_table_lookup_extended(axes->seen, key, NULL, &place)) {
        g_array_index(axes->candidates, cg_candidate_t, GPOINTER_TO_UINT(place))
            .stands_for_backend |= candidate.stands_for_backend;
        return;
    }
    g_hash_table_insert(axes->seen, g_steal_pointer(&key), GUINT_TO_POINTER(axes->candidates->len));
    g_array_append_val(axes->candidates, candidate);
}

static cg_candidate_t candidate_for(const struct axes *axes, const cg_target_t *target,
                                    const char *asked)
{
    cg_candidate_t candidate = {.config = axes->base, .is_native = !target, .asked_target = asked};
    candidate.config.build = axes->toolchain->build;
    candidate.config.llvm = axes->toolchain->version;
    if (target)
        candidate.config = cg_config_for(candidate.config, target);
    return candidate;
}

/* The preset leaves out a selector where it only repeats the default. */
static gboolean repeats_default(const struct axes *axes, const cg_config_t *config)
{
    return !cg_settings_given(axes->settings, "isel") && config->isel == CG_ISEL_DAG &&
           !g_str_equal(config->opt, "0");
}

static void add_levels(struct axes *axes, cg_candidate_t candidate)
{
    for (guint i = 0; i < axes->selectors->len; i++) {
        cg_isel_parse(axes->selectors->pdata[i], &candidate.config.isel);
        for (guint k = 0; k < axes->levels->len; k++) {
            candidate.config.opt = axes->levels->pdata[k];
            if (!repeats_default(axes, &candidate.config))
                add_candidate(axes, candidate);
        }
    }
}

/* The user's pipelines come before every level and selector. The preset's come before one of each,
 * since they would double its matrix. */
static void add_optimized(struct axes *axes, const cg_candidate_t *plain)
{
    cg_candidate_t candidate = *plain;
    for (const char *const *passes = cg_settings_list(axes->settings, "optimize"); *passes;
         passes++) {
        candidate.asked_passes = g_intern_string(*passes);
        cg_config_optimize_first(&candidate.config, *passes);
        add_levels(axes, candidate);
    }
    candidate = *plain;
    candidate.config.opt = g_intern_static_string("2");
    if (!g_ptr_array_find(axes->levels, candidate.config.opt, NULL))
        candidate.config.opt = axes->levels->pdata[axes->levels->len - 1];
    cg_isel_parse(axes->selectors->pdata[0], &candidate.config.isel);
    for (guint i = 0; axes->is_deep && i < axes->table->optimizers->len; i++) {
        cg_config_optimize_first(&candidate.config, axes->table->optimizers->pdata[i]);
        add_candidate(axes, candidate);
    }
}

/* A NULL TARGET is each module's own. FLAG is one more for llc, or NULL. */
static void add_target(struct axes *axes, const cg_target_t *target, const char *flag,
                       const char *asked, gboolean stands_for_backend)
{
    cg_candidate_t candidate = candidate_for(axes, target, asked);
    if (flag)
        cg_config_add_llc_flag(&candidate.config, flag);
    candidate.stands_for_backend = stands_for_backend;
    candidate.config.verify = axes->is_deep || cg_settings_switch(axes->settings, "verify");
    add_levels(axes, candidate);
    add_optimized(axes, &candidate);
    candidate = candidate_for(axes, target, asked);
    for (const char *const *passes = cg_settings_list(axes->settings, "passes"); *passes;
         passes++) {
        candidate.asked_passes = g_intern_string(*passes);
        cg_config_set_passes(&candidate.config, *passes);
        add_candidate(axes, candidate);
    }
}

static void add_pipelines(struct axes *axes, cg_candidate_t candidate, const GPtrArray *pipelines)
{
    for (guint i = 0; axes->is_deep && i < pipelines->len; i++) {
        cg_config_set_passes(&candidate.config, pipelines->pdata[i]);
        add_candidate(axes, candidate);
    }
}

/* Most single passes hardly depend on the subtarget, so a variant gets only the table's rows. */
static void add_preset_passes(struct axes *axes, const cg_target_t *target, gboolean is_variant)
{
    cg_candidate_t candidate = candidate_for(axes, target, NULL);
    add_pipelines(axes, candidate, axes->table->passes);
    candidate.is_single_pass = TRUE;
    if (!is_variant)
        add_pipelines(axes, candidate, axes->single_passes);
}

static void add_variant(struct axes *axes, const cg_variant_t *variant, gboolean is_asked)
{
    add_target(axes, &variant->target, variant->flag, NULL, FALSE);
    if (is_asked)
        add_preset_passes(axes, &variant->target, TRUE);
}

/* Every LLVM gets what any of them lists, so that their results can be compared, and so that a
 * variant does not vanish because a build fails its probe. Borrowed; NULL after an error. */
static const GArray *variants_of(struct axes *axes, const cg_target_t *usual)
{
    g_autofree char *name = g_strjoin(":", usual->triple, usual->cpu, usual->features, NULL);
    GArray *variants = g_hash_table_lookup(axes->variants, name);
    if (variants || axes->error)
        return variants;
    variants = cg_variants(axes->toolchains, axes->table, usual, axes->memory_mb, &axes->error);
    if (variants)
        g_hash_table_insert(axes->variants, g_steal_pointer(&name), variants);
    return variants;
}

/* ASKED is NULL if the backend is only one of all. */
static void add_default(struct axes *axes, const cg_target_t *usual, const char *asked)
{
    add_target(axes, usual, NULL, asked, TRUE);
    if (asked)
        add_preset_passes(axes, usual, FALSE);
    const GArray *variants = axes->is_deep ? variants_of(axes, usual) : NULL;
    for (guint i = 0; variants && i < variants->len; i++)
        add_variant(axes, &g_array_index(variants, cg_variant_t, i), asked != NULL);
}

/* Returns whether the table has a default for BACKEND. */
static gboolean add_backend(struct axes *axes, const char *backend, const char *asked)
{
    gboolean is_known = FALSE;
    CG_EACH (const cg_target_t, row, axes->table->targets) {
        if (!g_str_equal(row->backend, backend) || !cg_target_suits(row, axes->toolchain->major))
            continue;
        is_known |= row->role == CG_ROLE_DEFAULT;
        if (row->role == CG_ROLE_DEFAULT)
            add_default(axes, row, asked);
        else if (row->role == CG_ROLE_VARIANT && axes->is_deep)
            add_variant(axes, &(cg_variant_t){*row, NULL}, asked != NULL);
    }
    return is_known;
}

/* The preset's passes for every backend would outnumber all other jobs, so they run for each
 * module's own target. */
static void add_all(struct axes *axes)
{
    g_auto(GStrv) architectures = g_strsplit(axes->toolchain->architectures, " ", -1);
    g_autoptr(GHashTable) backends = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **name = architectures; *name; name++) {
        cg_target_t bare = cg_target_parse(*name);
        if (g_hash_table_add(backends, (char *)bare.backend) &&
            !add_backend(axes, bare.backend, NULL))
            add_default(axes, &bare, NULL);
    }
    add_preset_passes(axes, NULL, FALSE);
}

static const char *backend_named(const struct axes *axes, const char *lower)
{
    CG_EACH (const cg_target_t, row, axes->table->targets) {
        if (g_str_equal(row->backend, lower))
            return row->backend;
    }
    return NULL;
}

static void add_named(struct axes *axes, const char *name)
{
    /* CPU names have capitals that matter. */
    g_autofree char *word = strchr(name, ':') ? g_strdup(name) : g_ascii_strdown(name, -1);
    const char *backend = backend_named(axes, word);
    /* llc's list has a name with a dash, which would be read as a triple. */
    cg_target_t target = cg_target_parse(strchr(word, '-') ? cg_architecture_of_march(word) : word);
    if (g_str_equal(word, "all")) {
        add_all(axes);
    } else if (!backend || !add_backend(axes, backend, name)) {
        const cg_target_t *named = g_str_equal(word, "native") ? NULL : &target;
        add_target(axes, named, NULL, named ? name : NULL, FALSE);
        add_preset_passes(axes, named, FALSE);
    }
}

static void add_toolchain(struct axes *axes, const cg_toolchain_t *toolchain)
{
    g_autoptr(GPtrArray) single_passes =
        axes->is_deep ? list_single_passes(toolchain, axes->table, &axes->error) : NULL;
    axes->toolchain = toolchain;
    axes->single_passes = single_passes;
    for (guint i = 0; !axes->error && i < axes->targets->len; i++)
        add_named(axes, axes->targets->pdata[i]);
}

static void note_ignored_settings(const cg_settings_t *settings)
{
    static const char *const others[] = {"target", "opt",    "isel",     "verify",
                                         "passes", "preset", "optimize", "llc-flag"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (cg_settings_given(settings, others[i]))
            cg_note("--as-written takes each module's own command, so %s has no effect", others[i]);
    }
}

GArray *cg_candidates(const cg_settings_t *settings, const GArray *toolchains, cg_limits_t limits,
                      GError **error)
{
    g_autoptr(cg_target_table_t) table =
        cg_target_table_load(cg_settings_list(settings, "target-table"), error);
    g_autoptr(GPtrArray) levels = g_ptr_array_new();
    g_autoptr(GPtrArray) selectors = g_ptr_array_new();
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(cg_candidate_t));
    g_autoptr(GHashTable) variants =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    struct axes axes = {.settings = settings,
                        .table = table,
                        .levels = levels,
                        .selectors = selectors,
                        .targets = targets,
                        .toolchains = toolchains,
                        .variants = variants,
                        .memory_mb = limits.memory_mb,
                        .candidates = candidates,
                        .seen = seen};
    if (!table || !read_axes(&axes, error))
        return NULL;
    if (cg_settings_switch(settings, "as-written")) {
        note_ignored_settings(settings);
        return g_steal_pointer(&candidates);
    }
    if (!add_llc_flags(&axes.base, cg_settings_list(settings, "llc-flag"), toolchains, error))
        return NULL;
    CG_EACH (const cg_toolchain_t, toolchain, toolchains)
        add_toolchain(&axes, toolchain);
    if (axes.error)
        g_propagate_error(error, axes.error);
    return axes.error ? NULL : g_steal_pointer(&candidates);
}
