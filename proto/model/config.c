#include "proto/model/config.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"

const cg_tool_info_t cg_tools[CG_TOOLS] = {
    [CG_TOOL_LLC] = {"llc", TRUE, "-o /dev/null"},
    [CG_TOOL_OPT] = {"opt", FALSE, "-disable-output"},
};

G_LOCK_DEFINE_STATIC(interned);
static GHashTable *interned;

const cg_stage_t *cg_stage(const cg_stage_t *previous, const char *const *argv)
{
    cg_tool_t tool = 0;
    while (tool < CG_TOOLS && g_strcmp0(argv[0], cg_tools[tool].name) != 0)
        tool++;
    if (tool == CG_TOOLS)
        return NULL;
    g_autofree char *command = cg_text_shell_command(argv);
    g_autofree char *key = g_strdup_printf("%p %s", (const void *)previous, command);
    G_LOCK(interned);
    if (!interned)
        interned = g_hash_table_new(g_str_hash, g_str_equal);
    cg_stage_t *stage = g_hash_table_lookup(interned, key);
    if (!stage) {
        stage = g_new(cg_stage_t, 1);
        *stage = (cg_stage_t){tool, (const char *const *)g_strdupv((char **)argv), previous,
                              previous ? previous->count + 1 : 1};
        g_hash_table_insert(interned, g_steal_pointer(&key), stage);
    }
    G_UNLOCK(interned);
    return stage;
}

const cg_stage_t *cg_stage_bare(cg_tool_t tool)
{
    return cg_stage(NULL, CG_WORDS(cg_tools[tool].name));
}

const char *cg_stage_flag(const cg_stage_t *stage, const char *name, const char *fallback)
{
    size_t end = 1 + strlen(name);
    for (const char *const *word = stage->argv + 1; *word; word++) {
        if (**word && g_str_has_prefix(*word + 1, name) && (!(*word)[end] || (*word)[end] == '='))
            fallback = *word + end + ((*word)[end] == '=');
    }
    return fallback;
}

gboolean cg_flag_takes_value(const char *name)
{
    static cg_pattern_t takes_value = CG_PATTERN(
        "^([Sfp]*o|O|p|x|I|m(triple|arch|cpu|attr|tune)|passes(-ep-.*)?|load|.*-plugin|filetype"
        "|(target|float)-abi|(code|exception|relocation|thread)-model|aa-pipeline|data-layout"
        "|(start|stop|print)-(before|after)|run-pass|regalloc|debug-only|frame-pointer"
        "|global-isel-abort|dwarf-version|.*-(file|filename|dir)|.*(remarks|dwarf)-output"
        "|.*-(crash|ir|use|csv|vocab|profile)-path|.*-dump-directory)$");
    return cg_pattern_matches(&takes_value, name);
}

const cg_stage_t *cg_stages_at(const cg_stage_t *stages, guint index)
{
    while (stages->count > index + 1)
        stages = stages->previous;
    return stages;
}

char *cg_stages_to_shell(const cg_stage_t *stages, const char *input, const char *output)
{
    GString *pipe = g_string_new(NULL);
    for (guint i = 0; i < stages->count; i++) {
        g_autofree char *command = cg_text_shell_command(cg_stages_at(stages, i)->argv);
        g_string_append_printf(pipe, "%s%s%s%s", i ? " | " : "", command,
                               i + 1 == stages->count ? output : "", i ? "" : input);
    }
    return g_string_free(pipe, FALSE);
}

const cg_stage_t *cg_stages_from_shell(const char *pipe)
{
    g_auto(GStrv) words = NULL;
    int count = 0;
    if (!g_shell_parse_argv(pipe, &count, &words, NULL))
        return NULL;
    const cg_stage_t *stages = NULL;
    for (int first = 0, end = 0; end <= count && (stages || !first); end++) {
        if (words[end] && !g_str_equal(words[end], "|"))
            continue;
        char *separator = g_steal_pointer(&words[end]);
        stages = cg_stage(stages, (const char *const *)words + first);
        words[end] = separator;
        first = end + 1;
    }
    return stages;
}

/* The major versions at which llc's new pass manager changed. */
enum {
    FIRST_LLVM_TO_VERIFY_EACH = 22,
    FIRST_LLVM_WITH_NEW_DEFAULT = 24
};

static const char *const isel_names[] = {"default",         "dag", "fast", "global",
                                         "global-fallback", NULL};

const char *const cg_relocation_models[] = {"static",    "pic", "dynamic-no-pic", "ropi", "rwpi",
                                            "ropi-rwpi", NULL};
const char *const cg_code_models[] = {"tiny", "small", "kernel", "medium", "large", NULL};

static const char *const isel_options[CG_ISELS][3] = {
    [CG_ISEL_DAG] = {"-fast-isel=0", "-global-isel=0"},
    [CG_ISEL_FAST] = {"-fast-isel"},
    [CG_ISEL_GLOBAL] = {"-global-isel", "-global-isel-abort=1"},
    [CG_ISEL_GLOBAL_FALLBACK] = {"-global-isel", "-global-isel-abort=0"},
};

cg_config_t cg_config_blank(void)
{
    cg_config_t config;
    cg_record_init(&cg_config_record, &config);
    return config;
}

void cg_config_set_passes(cg_config_t *config, const char *passes)
{
    config->passes = g_intern_string(passes);
    config->stages = cg_stage_bare(CG_TOOL_OPT);
}

void cg_config_optimize_first(cg_config_t *config, const char *passes)
{
    config->passes = g_intern_string(passes);
    config->stages = cg_stage(cg_stage_bare(CG_TOOL_OPT), config->stages->argv);
}

void cg_config_add_llc_flag(cg_config_t *config, const char *flag)
{
    g_autofree const char **argv = cg_words_concat(config->stages->argv, CG_WORDS(flag));
    config->stages = cg_stage(config->stages->previous, argv);
}

const char *const *cg_config_llc_flags(const cg_config_t *config)
{
    static const char *const none[] = {NULL};
    return cg_config_generates_code(config) && !cg_config_is_written(config)
               ? config->stages->argv + 1
               : none;
}

cg_config_t cg_config_stage(const cg_config_t *config, guint index)
{
    if (!config->stages->previous)
        return *config;
    cg_config_t stage = *config;
    stage.stages = cg_stage(NULL, cg_stages_at(config->stages, index)->argv);
    if (cg_config_is_written(config))
        return stage;
    if (cg_config_generates_code(&stage)) {
        stage.passes = g_intern_static_string("");
    } else {
        stage.opt = g_intern_static_string("");
        stage.isel = CG_ISEL_DEFAULT;
        stage.verify = stage.assembly = FALSE;
    }
    return stage;
}

void cg_config_replace_flags(cg_config_t *config, const char *name, const char *flag)
{
    if (!cg_config_is_written(config))
        return;
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (const char *const *word = config->stages->argv; *word; word++) {
        if (**word != '-' || !g_str_has_prefix(*word + strspn(*word, "-"), name))
            g_ptr_array_add(argv, (gpointer)*word);
    }
    g_ptr_array_add(argv, (gpointer)flag);
    g_ptr_array_add(argv, NULL);
    config->stages = cg_stage(config->stages->previous, (const char *const *)argv->pdata);
}

gboolean cg_config_suits_runner(const cg_config_t *config)
{
    for (const cg_stage_t *stage = config->stages; stage; stage = stage->previous) {
        if (stage->tool != CG_TOOL_LLC && (stage->argv[1] || !*config->passes))
            return FALSE;
    }
    return config->origin == CG_ORIGIN_MATRIX;
}

const char *cg_isel_name(cg_isel_t isel)
{
    return isel_names[isel];
}

gboolean cg_isel_parse(const char *name, cg_isel_t *isel)
{
    return cg_words_find(isel_names, name, isel);
}

const char **cg_config_options(const cg_config_t *config)
{
    return cg_words_concat(isel_options[config->isel],
                           CG_WORDS(config->verify ? "-verify-machineinstrs" : NULL));
}

static void add_word(GPtrArray *words, const char *prefix, const char *value)
{
    if (*value)
        g_ptr_array_add(words, g_strconcat(prefix, value, NULL));
}

gboolean cg_may_use_new_pass_manager(const cg_stage_t *stage, const char *version)
{
    guint64 major = g_ascii_strtoull(version, NULL, 10);
    return cg_tools[stage->tool].generates_code &&
           major >= (cg_stage_flag(stage, "enable-new-pm", NULL) ? FIRST_LLVM_TO_VERIFY_EACH
                                                                 : FIRST_LLVM_WITH_NEW_DEFAULT);
}

static void add_codegen_flags(GPtrArray *words, const cg_config_t *config)
{
    add_word(words, "-O", g_ascii_isdigit(*config->opt) ? config->opt : "2");
    g_autofree const char **options = cg_config_options(config);
    for (const char **option = options; *option; option++)
        add_word(words, "", *option);
    if (config->verify && cg_may_use_new_pass_manager(config->stages, config->llvm))
        add_word(words, "", CG_VERIFY_EACH);
    add_word(words, "-filetype=", config->assembly ? "asm" : "obj");
}

const cg_stage_t *cg_config_stages(const cg_config_t *config)
{
    if (cg_config_is_written(config))
        return config->stages;
    const cg_stage_t *whole = NULL;
    for (guint i = 0; i < config->stages->count; i++) {
        const cg_stage_t *stage = cg_stages_at(config->stages, i);
        g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
        add_word(words, "", stage->argv[0]);
        add_word(words, "-mtriple=", config->triple);
        add_word(words, "-mcpu=", config->cpu);
        add_word(words, "-mattr=", config->features);
        if (cg_tools[stage->tool].generates_code)
            add_codegen_flags(words, config);
        else
            add_word(words, "-passes=", config->passes);
        for (const char *const *flag = stage->argv + 1; *flag; flag++)
            add_word(words, "", *flag);
        g_ptr_array_add(words, NULL);
        whole = cg_stage(whole, (const char *const *)words->pdata);
    }
    return whole;
}

char *cg_config_command(const cg_config_t *config, const char *tools, const char *file)
{
    const cg_stage_t *last = cg_config_stages(config);
    g_autofree char *path = g_build_filename(tools ? tools : "", last->argv[0], NULL);
    g_autofree char *program = cg_text_shell_word(path);
    g_autofree char *flags = cg_text_shell_command(last->argv + 1);
    g_autofree char *input = cg_text_shell_word(file);
    return g_strdup_printf("%s %s%s%s %s", program, flags, *flags ? " " : "",
                           cg_tools[last->tool].discard, input);
}

const char *cg_config_target(const cg_config_t *config)
{
    g_autofree char *target =
        g_strconcat(config->triple, *config->cpu || *config->features ? ":" : "", config->cpu,
                    *config->features ? ":" : "", config->features, NULL);
    return g_intern_string(target);
}

/* The stages are stored as a shell pipe, under a name that tells their origin. */
static const char *const stages_member[] = {
    [CG_ORIGIN_MATRIX] = "stages", [CG_ORIGIN_WRITTEN] = "written"};

/* The stages that a configuration has if its JSON names none. */
static const cg_stage_t *usual_stages(const cg_config_t *config)
{
    return cg_stage_bare(*config->passes ? CG_TOOL_OPT : CG_TOOL_LLC);
}

static void write_stages(const void *value, json_t *object)
{
    const cg_config_t *config = value;
    if (!cg_config_is_written(config) && config->stages == usual_stages(config))
        return;
    g_autofree char *pipe = cg_stages_to_shell(config->stages, "", "");
    json_object_set_new(object, stages_member[config->origin], cg_json_text(pipe));
}

static gboolean read_stages(const json_t *object, void *value, GError **error)
{
    cg_config_t *config = value;
    config->stages = usual_stages(config);
    for (cg_origin_t origin = 0; origin < G_N_ELEMENTS(stages_member); origin++) {
        const json_t *pipe = json_object_get(object, stages_member[origin]);
        const cg_stage_t *stages =
            json_is_string(pipe) ? cg_stages_from_shell(json_string_value(pipe)) : NULL;
        if (stages) {
            config->origin = origin;
            config->stages = stages;
        } else if (pipe) {
            return cg_fail(error, CG_ERROR_FORMAT, "a stored command is not one of llc or opt");
        }
    }
    return TRUE;
}

/* All members are optional, so that a new member does not change the keys of stored jobs. */
static const cg_field_t fields[] = {
    CG_OPTIONAL(cg_config_t, build),
    CG_OPTIONAL(cg_config_t, llvm),
    CG_OPTIONAL(cg_config_t, triple),
    CG_OPTIONAL(cg_config_t, cpu),
    CG_OPTIONAL(cg_config_t, features),
    CG_OPTIONAL(cg_config_t, opt),
    CG_OPTIONAL(cg_config_t, passes),
    CG_OPTIONAL(cg_config_t, verify),
    CG_OPTIONAL(cg_config_t, assembly),
    CG_OPTIONAL(cg_config_t, raw),
    CG_OPTIONAL(cg_config_t, expects_failure),
    CG_OPTIONAL(cg_config_t, is_surplus),
    CG_ENUM(cg_config_t, isel, isel_names, TRUE),
    CG_OPTIONAL(cg_config_t, unmask),
    {0},
};

const cg_record_t cg_config_record = {"a configuration", sizeof(cg_config_t), fields, write_stages,
                                      read_stages};

char *cg_config_key(const cg_config_t *config)
{
    g_autoptr(json_t) object = cg_record_to_json(&cg_config_record, config);
    return cg_json_dump(object);
}

const char *const cg_containment_modes[] = {"strict", "best-effort", "off", NULL};

CG_DEFINE_RECORD(cg_containment, "the containment of compiles",
                 CG_ENUM(cg_containment_t, mode, cg_containment_modes, FALSE),
                 CG_FIELDS(cg_containment_t, readable, writable));
