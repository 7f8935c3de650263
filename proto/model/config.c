#include "proto/model/config.h"

#include "proto/base/text.h"

static const struct {
    const char *name;
    const char *options[2];
} selectors[CG_ISELS] = {
    [CG_ISEL_DEFAULT] = {"default", {NULL}},
    [CG_ISEL_DAG] = {"dag", {"-fast-isel=0", "-global-isel=0"}},
    [CG_ISEL_FAST] = {"fast", {"-fast-isel"}},
    [CG_ISEL_GLOBAL] = {"global", {"-global-isel", "-global-isel-abort=1"}},
    [CG_ISEL_GLOBAL_FALLBACK] = {"global-fallback", {"-global-isel", "-global-isel-abort=0"}},
};

#define MEMBER(name)                                                                               \
    {                                                                                              \
#name, G_STRUCT_OFFSET(cg_config_t, name)                                                  \
    }
static const struct member {
    const char *name;
    glong offset;
} string_members[] = {MEMBER(build),    MEMBER(llvm), MEMBER(triple), MEMBER(cpu),
                      MEMBER(features), MEMBER(opt),  MEMBER(passes), MEMBER(written)},
  flag_members[] = {MEMBER(verify), MEMBER(assembly), MEMBER(raw), MEMBER(expects_failure)};

cg_config_t cg_config_blank(void)
{
    return cg_config_from_json(NULL);
}

const char *cg_isel_name(cg_isel_t isel)
{
    return selectors[isel].name;
}

gboolean cg_isel_parse(const char *name, cg_isel_t *isel)
{
    for (cg_isel_t each = 0; each < CG_ISELS; each++) {
        if (g_str_equal(name, selectors[each].name)) {
            *isel = each;
            return TRUE;
        }
    }
    return FALSE;
}

void cg_config_options(const cg_config_t *config, const char *options[CG_CONFIG_OPTIONS_MAX])
{
    const char *const *selector = selectors[config->isel].options;
    for (size_t i = 0; i < G_N_ELEMENTS(selectors[0].options) && selector[i]; i++)
        *options++ = selector[i];
    if (config->verify)
        *options++ = "-verify-machineinstrs";
    *options = NULL;
}

static void add_word(GPtrArray *words, const char *prefix, const char *value)
{
    if (*value)
        g_ptr_array_add(words, g_strconcat(prefix, value, NULL));
}

static char **finish_words(GPtrArray *words)
{
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static char **matrix_stage(const cg_config_t *config)
{
    GPtrArray *words = g_ptr_array_new();
    add_word(words, "", *config->passes ? "opt" : "llc");
    add_word(words, "-mtriple=", config->triple);
    add_word(words, "-mcpu=", config->cpu);
    add_word(words, "-mattr=", config->features);
    if (*config->passes) {
        add_word(words, "-passes=", config->passes);
        return finish_words(words);
    }
    add_word(words, "-O", g_ascii_isdigit(*config->opt) ? config->opt : "2");
    const char *options[CG_CONFIG_OPTIONS_MAX];
    cg_config_options(config, options);
    for (const char **option = options; *option; option++)
        add_word(words, "", *option);
    add_word(words, "-filetype=", config->assembly ? "asm" : "obj");
    return finish_words(words);
}

static gboolean is_tool(const char *word)
{
    return g_strcmp0(word, "llc") == 0 || g_strcmp0(word, "opt") == 0;
}

GPtrArray *cg_config_stages(const cg_config_t *config)
{
    GPtrArray *stages = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_auto(GStrv) written = NULL;
    if (!*config->written)
        g_ptr_array_add(stages, matrix_stage(config));
    else
        g_shell_parse_argv(config->written, NULL, &written, NULL);

    for (char **word = written; word && is_tool(*word); word += *word != NULL) {
        GPtrArray *words = g_ptr_array_new();
        for (; *word && !g_str_equal(*word, "|"); word++)
            g_ptr_array_add(words, g_strdup(*word));
        g_ptr_array_add(stages, finish_words(words));
    }
    return stages;
}

char *cg_config_command(const cg_config_t *config, const char *tools, const char *file)
{
    g_autoptr(GPtrArray) stages = cg_config_stages(config);
    if (!stages->len)
        return g_strdup("");
    char **words = stages->pdata[stages->len - 1];
    const char *discard = g_str_equal(words[0], "opt") ? "-disable-output" : "-o /dev/null";
    if (tools) {
        g_autofree char *name = words[0];
        words[0] = g_build_filename(tools, name, NULL);
    }
    g_autofree char *command = cg_text_shell_command((const char *const *)words);
    g_autofree char *input = cg_text_shell_word(file);
    return g_strjoin(" ", command, discard, input, NULL);
}

const char *cg_config_target(const cg_config_t *config)
{
    g_autofree char *target =
        g_strconcat(config->triple, *config->cpu || *config->features ? ":" : "", config->cpu,
                    *config->features ? ":" : "", config->features, NULL);
    return g_intern_string(target);
}

/* Unset members are left out, so that a new member does not change the keys of stored jobs. */
json_t *cg_config_to_json(const cg_config_t *config)
{
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(string_members); i++) {
        const char *value = G_STRUCT_MEMBER(const char *, config, string_members[i].offset);
        if (*value)
            json_object_set_new(object, string_members[i].name, cg_json_text(value));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(flag_members); i++) {
        if (G_STRUCT_MEMBER(gboolean, config, flag_members[i].offset))
            json_object_set_new(object, flag_members[i].name, json_true());
    }
    if (config->isel)
        json_object_set_new(object, "isel", json_string(cg_isel_name(config->isel)));
    if (config->unmask)
        json_object_set_new(object, "unmask", json_integer(config->unmask));
    return object;
}

cg_config_t cg_config_from_json(const json_t *object)
{
    cg_config_t config = {.unmask = (guint)cg_json_int(object, "unmask")};
    for (size_t i = 0; i < G_N_ELEMENTS(string_members); i++)
        G_STRUCT_MEMBER(const char *, &config, string_members[i].offset) =
            g_intern_string(cg_json_string(object, string_members[i].name));
    for (size_t i = 0; i < G_N_ELEMENTS(flag_members); i++)
        G_STRUCT_MEMBER(gboolean, &config, flag_members[i].offset) =
            json_is_true(json_object_get(object, flag_members[i].name));
    cg_isel_parse(cg_json_string(object, "isel"), &config.isel);
    return config;
}

char *cg_config_key(const cg_config_t *config)
{
    g_autoptr(json_t) object = cg_config_to_json(config);
    return cg_json_dump(object);
}
