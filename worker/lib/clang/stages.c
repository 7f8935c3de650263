#include "worker/lib/clang/stages.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/text.h"

/* A longer list names every feature that is off, as each function's attributes do anyway. */
enum {
    FEATURES_MAX = 32
};

/* What clang gives the target machine directly. The rest is in the IR, as attributes and module
 * flags. A flag of llc that ends in "=" takes the value of clang's. */
static const struct {
    const char *clang, *llc;
} target_options[] = {
    {"-mrelocation-model", "-relocation-model="},
    {"-mcmodel=", "-code-model="},
    {"-target-abi", "-target-abi="},
    {"-mfloat-abi", "-float-abi="},
    {"-meabi", "-meabi="},
    {"-mthread-model", "-thread-model="},
    {"-mtls-size=", "-tls-size="},
    {"-exception-model=", "-exception-model="},
    {"-fbasic-block-sections=", "-basic-block-sections="},
    {"-split-dwarf-file", "-split-dwarf-file="},
    {"-ffp-contract=fast", "-fp-contract=fast"},
    {"-ffunction-sections", "-function-sections"},
    {"-fdata-sections", "-data-sections"},
    {"-femulated-tls", "-emulated-tls"},
    {"-enable-tlsdesc", "-enable-tlsdesc"},
    {"-fsplit-machine-functions", "-split-machine-functions"},
    {"-fstack-size-section", "-stack-size-section"},
    {"-fforce-dwarf-frame", "-force-dwarf-frame-section"},
    {"-fbasic-block-address-map", "-basic-block-address-map"},
    {"-no-integrated-as", "-no-integrated-as"},
    {"-mrelax-all", "-mc-relax-all"},
    {"-mabi=vec-extabi", "-vec-extabi"},
    {"-debugger-tuning=lldb", "-debugger-tune=lldb"},
    {"-debugger-tuning=sce", "-debugger-tune=sce"},
};

static const char *level_of(const cg_clang_flags_t *flags)
{
    const char *level = cg_clang_flag(flags, "-O");
    if (!level)
        return "0";
    if (!*level || g_str_equal(level, "g"))
        return "1";
    return strlen(level) == 1 && strchr("012sz", *level) ? level : "3";
}

static void append_flag(GString *command, const char *name, const char *value)
{
    g_autofree char *flag = value ? g_strconcat(name, value, NULL) : NULL;
    g_autofree char *word = flag ? cg_text_shell_word(flag) : NULL;
    if (word)
        g_string_append_printf(command, " %s", word);
}

/* The value of each flag NAME, borrowed. */
static GPtrArray *values_of(const cg_clang_flags_t *flags, const char *name)
{
    GPtrArray *values = g_ptr_array_new();
    for (guint i = 0; i + 1 < flags->words->len; i++) {
        if (g_str_equal(flags->words->pdata[i], name))
            g_ptr_array_add(values, flags->words->pdata[++i]);
    }
    return values;
}

static void append_target(GString *command, const cg_clang_flags_t *flags)
{
    g_autoptr(GPtrArray) features = values_of(flags, "-target-feature");
    g_autoptr(GPtrArray) options = values_of(flags, "-mllvm");
    g_autoptr(GString) list = g_string_new(NULL);
    CG_EACH_POINTER (const char, feature, features) {
        if (*feature != '-' || features->len <= FEATURES_MAX)
            g_string_append_printf(list, ",%s", feature);
    }
    append_flag(command, "-mtriple=", cg_clang_flag(flags, "-triple"));
    append_flag(command, "-mcpu=", cg_clang_flag(flags, "-target-cpu"));
    append_flag(command, "-mattr=", list->len ? list->str + 1 : NULL);
    CG_EACH_POINTER (const char, option, options) {
        /* Some drivers add this to every command, and later tools do not know it. */
        if (!g_str_equal(option, "-treat-scalable-fixed-error-as-warning"))
            append_flag(command, "", option);
    }
}

char *cg_opt_command_for(const cg_clang_flags_t *flags, const char *pipeline)
{
    const char *kind = cg_clang_has_flag(flags, "-flto=thin")         ? "thinlto-pre-link"
                       : cg_clang_has_flag(flags, "-flto -flto=full") ? "lto-pre-link"
                                                                      : "default";
    g_autofree char *standard = g_strdup_printf("%s<O%s>", kind, level_of(flags));
    GString *command = g_string_new("opt");
    append_flag(command, "-passes=", pipeline ? pipeline : standard);
    append_target(command, flags);
    return g_string_free(command, FALSE);
}

char *cg_llc_command_for(const cg_clang_flags_t *flags)
{
    GString *command = g_string_new("llc");
    append_flag(command, "-O", g_ascii_isdigit(*level_of(flags)) ? level_of(flags) : "2");
    append_target(command, flags);
    for (size_t i = 0; i < G_N_ELEMENTS(target_options); i++) {
        const char *value = cg_clang_flag(flags, target_options[i].clang);
        if (value)
            append_flag(command, target_options[i].llc,
                        g_str_has_suffix(target_options[i].llc, "=") ? value : "");
    }
    if (flags->product == CG_MAKES_OBJECT)
        g_string_append(command, " -filetype=obj");
    return g_string_free(command, FALSE);
}
