#include "worker/lib/clang/flags.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/crash_script.h"
#include "worker/lib/ir/front_end.h"

enum {
    /* A longer list names every feature that is off, as each function's attributes do anyway. */
    FEATURES_MAX = 32,
};

static const struct {
    const char *flags;
    cg_product_t product;
} actions[] = {
    {"-c /c -emit-obj -emit-codegen-only", CG_MAKES_OBJECT},
    {"-S", CG_MAKES_ASSEMBLY},
    {"-emit-llvm -emit-llvm-bc -emit-llvm-only", CG_MAKES_IR},
    {"-fsyntax-only -E -M -MM -analyze --analyze --precompile -emit-pch -emit-module* -ast-dump*",
     CG_MAKES_NO_CODE},
};

/* Flags that only write files, load code or shape messages. The pairs take a value. */
static const char unwanted_pairs[] =
    "-o -MF -MT -MQ -MJ -dependency-file -header-include-file -serialize-diagnostic-file "
    "--serialize-diagnostics -opt-record-file -split-dwarf-output -stack-usage-file -dumpdir "
    "-load -plugin -add-plugin -plugin-arg-* -gcc-toolchain -working-directory -Xlinker "
    "-diagnostic-log-file -coverage-notes-file";
static const char unwanted[] =
    "-MD -MMD -MP -MV -Wp,-M* -sys-header-deps -v -### -verify* -save-temps* --save-temps* "
    "-ftime-* -working-directory=* -stats-file=* -fplugin* -fpass-plugin=* --load-pass-plugin=* "
    "--gcc-toolchain=* "
    "-fcolor-diagnostics -fdiagnostics-* -fcrash-diagnostics* -fno-integrated-cc1 -Werror* "
    "-pedantic-errors -emit-llvm-uselists /Fo* /Fd* /showIncludes "
    "-coverage-notes-file=* -ftest-coverage -femit-coverage-notes --";

/* Flags whose value may look like a flag or like an input. */
static const char pairs[] =
    "-Xclang -Xpreprocessor -mllvm -target-feature -main-file-name -include "
    "-imacros -D -U -I -mlink-builtin-bitcode -mlink-bitcode-file";

static gboolean is_among(const char *word, const char *names)
{
    return cg_span_in(cg_span_of(word), names);
}

static gboolean is_input(const char *word)
{
    static cg_pattern_t other_input = CG_PATTERN("^<\\w+>$|^%s$|\\.(ll|bc|o|a|so)$");
    return g_str_equal(word, "-") ||
           (*word != '-' && (cg_source_language(word) || cg_may_be_reproducer_source(word) ||
                             cg_pattern_matches(&other_input, word)));
}

static gboolean read_action(cg_clang_flags_t *flags, const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (is_among(word, actions[i].flags)) {
            flags->product = MAX(flags->product, actions[i].product);
            return TRUE;
        }
    }
    return FALSE;
}

/* A driver reads its mode and its target from its own name. */
static void read_program(cg_clang_flags_t *flags, const char *program)
{
    static cg_pattern_t cross =
        CG_PATTERN("(?:^|[/\\\\])(\\w[\\w.-]*?)-(?:g?cc|[gc]\\+\\+|clang(?:\\+\\+)?)"
                   "(?:-[\\d.]+)?(?:\\.exe)?$");
    static cg_pattern_t like_msvc = CG_PATTERN("(?i)(?:^|[/\\\\-])cl(?:-\\d+)?(?:\\.exe)?$");
    static cg_pattern_t for_cxx = CG_PATTERN("\\+\\+[^/\\\\]*$");
    g_autofree char *triple = cg_pattern_find(&cross, program);
    if (triple && (strchr(triple, '-') || is_among(triple, "avr msp430")))
        g_ptr_array_add(flags->words, g_strconcat("--target=", triple, NULL));
    if (cg_pattern_matches(&like_msvc, program))
        g_ptr_array_add(flags->words, g_strdup("--driver-mode=cl"));
    else if (cg_pattern_matches(&for_cxx, program))
        g_ptr_array_add(flags->words, g_strdup("--driver-mode=g++"));
}

/* Returns how many words it took. */
static guint read_flag(cg_clang_flags_t *flags, char *const *at)
{
    guint step = g_str_equal(*at, "-Xclang") && at[1] ? 2 : 1;
    const char *word = at[step - 1];
    if (is_among(word, unwanted_pairs)) {
        guint count = step;
        while (count < 2 * step && at[count])
            count++;
        return count;
    }
    if (is_among(word, unwanted) || read_action(flags, word) || is_input(*at))
        return step;
    step = is_among(*at, pairs) && at[1] ? 2 : 1;
    for (guint i = 0; i < step; i++)
        g_ptr_array_add(flags->words, g_strdup(at[i]));
    return step;
}

cg_clang_flags_t *cg_clang_flags_new(char *const *command)
{
    static cg_pattern_t launcher = CG_PATTERN("(^|/)(s?ccache|distcc|icecc|env)$|^\\w+=");
    while (command[0] && command[1] && *command[1] != '-' &&
           cg_pattern_matches(&launcher, *command))
        command++;
    cg_clang_flags_t *flags = g_new0(cg_clang_flags_t, 1);
    flags->words = g_ptr_array_new_with_free_func(g_free);
    flags->dropped = g_string_new(NULL);
    if (!*command)
        return flags;
    flags->is_cc1 = g_strcmp0(command[1], "-cc1") == 0;
    if (!flags->is_cc1)
        read_program(flags, *command);
    for (char *const *at = command + 1 + flags->is_cc1; *at;)
        at += read_flag(flags, at);
    return flags;
}

void cg_clang_flags_free(cg_clang_flags_t *flags)
{
    g_ptr_array_unref(flags->words);
    g_string_free(flags->dropped, TRUE);
    g_free(flags);
}

static const char *word_at(const cg_clang_flags_t *flags, guint place)
{
    return place < flags->words->len ? flags->words->pdata[place] : "";
}

const char *cg_clang_flag(const cg_clang_flags_t *flags, const char *name)
{
    gboolean is_joined = g_str_has_suffix(name, "=") || g_str_equal(name, "-O");
    for (guint i = flags->words->len; i-- > 0;) {
        if (is_joined && g_str_has_prefix(word_at(flags, i), name))
            return word_at(flags, i) + strlen(name);
        if (g_str_equal(word_at(flags, i), name))
            return word_at(flags, i + 1);
    }
    return NULL;
}

gboolean cg_clang_has_flag(const cg_clang_flags_t *flags, const char *names)
{
    for (guint i = 0; i < flags->words->len; i++) {
        if (is_among(word_at(flags, i), names))
            return TRUE;
    }
    return FALSE;
}

void cg_clang_remove_flags(cg_clang_flags_t *flags, const char *names)
{
    for (guint i = flags->words->len; i-- > 0;) {
        if (is_among(word_at(flags, i), names))
            g_ptr_array_remove_index(flags->words, i);
    }
}

/* clang quotes a flag or a value that it objects to, and names a file that it cannot use. */
static gboolean is_named_in(const char *complaints, const char *word)
{
    g_autofree char *quoted = g_strconcat("'", word, "'", NULL);
    g_autofree char *without_value = g_strdup_printf("'%.*s='", (int)strcspn(word, "="), word);
    const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : word;
    return strstr(complaints, quoted) || strstr(complaints, without_value) ||
           (strchr(value, '.') && strlen(value) > strlen("a.b") && strstr(complaints, value));
}

/* The errors that are about the command, and so have no place in the source. */
static char *complaints_in(const char *output)
{
    static cg_pattern_t complaint =
        CG_PATTERN("^(?:[\\w+.-]+: )?(?:fatal )?error: (?!error in backend|unknown target triple)"
                   "|\\(LLVM option parsing\\): Unknown");
    static cg_rewrite_t context = {CG_PATTERN("(;|\\.  Try:| for target| allowed with) .*"), ""};
    GString *complaints = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *bare =
            cg_pattern_matches(&complaint, *line) ? cg_rewrite(&context, 1, *line) : NULL;
        if (bare)
            g_string_append_c(g_string_append(complaints, bare), '\n');
    }
    return g_string_free(complaints, FALSE);
}

static gboolean is_value(const char *word)
{
    return *word && *word != '-';
}

gboolean cg_clang_drop_refused(cg_clang_flags_t *flags, const char *output)
{
    g_autofree char *complaints = complaints_in(output);
    guint before = flags->words->len;
    for (guint i = 0; i < flags->words->len; i++) {
        const char *word = word_at(flags, i);
        if (!is_named_in(complaints, word) || is_among(word, "--target=* -x") ||
            is_among(word_at(flags, i - 1), "-triple -target -x"))
            continue;
        g_autofree char *stray = g_strconcat("no such file or directory: '", word, "'", NULL);
        gboolean follows_flag = is_among(word_at(flags, i - 1), pairs) ||
                                (i && is_value(word) && !strstr(complaints, stray));
        guint first = follows_flag ? i - 1 : i;
        guint count = follows_flag || (!is_value(word) && is_value(word_at(flags, i + 1))) ? 2 : 1;
        /* "-Xclang -include-pch -Xclang FILE" */
        if (is_value(word) && first >= 2 && g_str_equal(word_at(flags, first), "-Xclang"))
            first -= 2, count += 2;
        for (guint k = first; k < first + count; k++)
            g_string_append_printf(flags->dropped, " %s", word_at(flags, k));
        g_ptr_array_remove_range(flags->words, first, count);
        i = first - 1;
    }
    return flags->words->len < before;
}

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
