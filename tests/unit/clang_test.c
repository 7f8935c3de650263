#include <string.h>

#include "proto/base/bytes.h"
#include "worker/lib/clang/flags.h"
#include "worker/lib/lit/shell.h"
#include "worker/lib/prose/report.h"

static cg_clang_flags_t *flags_of(const char *line)
{
    g_auto(GStrv) command = cg_shell_command(line);
    return cg_clang_flags_new(command);
}

static char *joined(const cg_clang_flags_t *flags)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < flags->words->len; i++)
        g_string_append_printf(line, "%s%s", i ? " " : "", (char *)flags->words->pdata[i]);
    return g_string_free(line, FALSE);
}

static void test_flags(void)
{
    static const struct {
        const char *command, *complaint, *left;
    } examples[] = {
        {"ccache /x/arm-none-eabi-g++ -O2 -MD -MF a.d -c a.cc -o a.o", "",
         "--target=arm-none-eabi --driver-mode=g++ -O2"},
        {"cc -Xclang -load -Xclang p.so -fplugin=q.so -include b.c -S <source>", "",
         "-include b.c"},
        {"clang -cc1 -emit-obj -target-feature -v -main-file-name a.c -x c a.c -faddrsig", "",
         "-target-feature -v -main-file-name a.c -x c -faddrsig"},
        {"clang -cc1 -O1 -new 3 -g", "error: unknown argument: '-new'", "-O1 -g"},
        {"cc -fa -fb", "clang: error: unknown argument '-fa'; did you mean '-fb'?", "-fb"},
        {"cc -O1 stray -g", "clang: error: no such file or directory: 'stray'", "-O1 -g"},
        {"cc -Xclang -include-pch -Xclang a.pch -g", "error: unable to read PCH file a.pch", "-g"},
        {"cc -mllvm -y -g", "clang (LLVM option parsing): Unknown command line argument '-y'.",
         "-g"},
        {"clang -cc1 -triple z80", "error: unknown target triple 'z80'", "-triple z80"},
        {"cc -g", "a.c:1:1: error: unknown type name '-g'", "-g"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(cg_clang_flags_t) flags = flags_of(examples[i].command);
        cg_clang_drop_refused(flags, examples[i].complaint);
        g_autofree char *left = joined(flags);
        g_assert_cmpstr(left, ==, examples[i].left);
    }
}

/* Whatever the words are, none is read past, and no plugin stays. */
static void test_any_words(void)
{
    static const char *const words[] = {"-Xclang", "-load", "-o", "-cc1", "a.c", "-mllvm",
                                        "x.pch",   "-",     "",   "-x",   "-O",  "-target-feature"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 2000; round++) {
        const char *command[8] = {"clang"};
        for (gint i = g_rand_int_range(random, 0, 7); i > 0; i--)
            command[i] = words[g_rand_int_range(random, 0, G_N_ELEMENTS(words))];
        g_autoptr(cg_clang_flags_t) flags = cg_clang_flags_new((char *const *)command);
        g_assert_true(!flags->words->len || strcmp(flags->words->pdata[0], "-load") != 0);
        guint before = flags->words->len;
        gboolean has_dropped = cg_clang_drop_refused(flags, "error: 'x.pch' '-O' '-mllvm' 'a.c'");
        g_assert_cmpint(has_dropped, ==, flags->words->len < before);
        g_autofree char *llc = cg_llc_command_for(flags);
        g_assert_true(g_str_has_prefix(llc, "llc -O"));
    }
}

static void test_stages(void)
{
    g_autoptr(cg_clang_flags_t) flags =
        flags_of("clang -cc1 -triple thumbv7m -S -Oz -flto=thin -target-cpu m3 -target-feature +a "
                 "-target-feature -b -mfloat-abi soft -ffunction-sections -mllvm -global-isel=1");
    g_autofree char *opt = cg_opt_command_for(flags, NULL);
    g_autofree char *llc = cg_llc_command_for(flags);
#define TARGET " -mtriple=thumbv7m -mcpu=m3 -mattr=+a,-b -global-isel=1"
    g_assert_cmpstr(opt, ==, "opt '-passes=thinlto-pre-link<Oz>'" TARGET);
    g_assert_cmpstr(llc, ==, "llc -O2" TARGET " -float-abi=soft -function-sections");
}

static void describe(const cg_unit_t *unit, G_GNUC_UNUSED const char *crash, gpointer out)
{
    g_autofree char *command = g_strjoinv(" ", unit->command);
    g_autofree char *source = cg_bytes_to_string(unit->source);
    g_string_append_printf(out, "%s|%s|%s", unit->language, command, source);
}

#define PROGRAM                                                                                    \
    "#include <stdio.h>\n/* A comment.\n   It ends: */\nint a, b;\n\nstatic long\nf(int x)\n{\n"   \
    "l:\n  puts(\"{\");\n}\n"

static void test_quoted_sources(void)
{
    static const struct {
        const char *report, *units;
    } examples[] = {
        {"```\n% clang -v\n% cat s.c\n" PROGRAM "% clang -O1 s.c\n% clang -O3 s.c\n```\n",
         "c|clang -O3 s.c|" PROGRAM},
        {"This fails on trunk\n```cpp\n" PROGRAM "```\nStack dump:\n"
         "0.\tProgram arguments: /opt/a b/clang++ -S -O2 <source>\n",
         "c++|clang++ -S -O2 <source>|" PROGRAM},
        {"Compile this with clang -Os:\n\n" PROGRAM "\nThanks (really).\n", "c|clang -Os|" PROGRAM},
        {"```c\n" PROGRAM "```\nBuilt by `clang -target arm -D N -c s.c`, it fails.\n",
         "c|clang -target arm -D N -c s.c|" PROGRAM},
        {"```c\n" PROGRAM "```\nNo command for clang.\n", ""},
        {"```\ndefine void @f() {\n  ret void\n}\n```\n$ clang -O1 a.ll\n", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_autoptr(GBytes) report = g_bytes_new(examples[i].report, strlen(examples[i].report));
        g_autoptr(GString) units = g_string_new(NULL);
        cg_take_quoted_sources("a.md", report, describe, units);
        g_assert_cmpstr(units->str, ==, examples[i].units);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clang/flags", test_flags);
    g_test_add_func("/clang/any-words", test_any_words);
    g_test_add_func("/clang/stages", test_stages);
    g_test_add_func("/clang/quoted-sources", test_quoted_sources);
    return g_test_run();
}
