#include "worker/lib/lit/lit.h"

#include <string.h>

static GArray *parse(const char *text, guint *unusable)
{
    g_autoptr(GBytes) module = g_bytes_new(text, strlen(text));
    return cg_run_lines(module, unusable);
}

/* The commands, one a line, each behind "not " if it is to fail. */
static char *commands_of(const char *text, guint *unusable)
{
    g_autoptr(GArray) configs = parse(text, unusable);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < configs->len; i++) {
        const cg_config_t *config = &g_array_index(configs, cg_config_t, i);
        g_assert_true(config->raw);
        g_autofree char *command = cg_stages_to_shell(config->stages, "", "");
        g_string_append_printf(all, "%s%s%s", i ? "\n" : "", config->expects_failure ? "not " : "",
                               command);
    }
    return g_string_free(all, FALSE);
}

static const struct {
    const char *text, *commands;
    guint unusable;
} examples[] = {
    {"define void @f() { ret void }", "", 0},
    {"; RUN: llc < %s -mtriple=avr | FileCheck %s", "llc -mtriple=avr", 0},
    {";RUN: llc -mtriple=avr <%s|FileCheck %s", "llc -mtriple=avr", 0},
    {"\xef\xbb\xbf; RUN:\xc2\xa0llc\xc2\xa0-O0 \\\r\n; RUN:  -mcpu=x %s\r\n", "llc -O0 -mcpu=x", 0},
    {"; RUN: llc -O0 \\", "llc -O0", 0},
    {"; RUN: /opt/llvm/bin/llc-19 --mtriple avr -mattr -sram -O 1 %s -o -",
     "llc -mtriple=avr -mattr=-sram -O1", 0},
    {"; RUN: llc -some-limit 4 -verify-machineinstrs %s", "llc -some-limit=4 -verify-machineinstrs",
     0},
    {"; RUN: llc -global-isel reduced.ll\n; RUN: llc -fast-isel crash",
     "llc -global-isel\nllc -fast-isel", 0},
    {"; RUN: opt -passes='default<O2>' -S %s\n; RUN: opt -passes=default<O2> -S <%s",
     "opt '-passes=default<O2>' -S", 0},
    {"; RUN: opt -passes=\"a<b;c>,d\" %s", "opt '-passes=a<b;c>,d'", 0},
    {"; RUN: llvm-as < %s | opt -O1 -disable-output -o - | llvm-dis | llc | grep x",
     "opt -O1 | llc", 0},
    {"; RUN: not llc -O0 %s 2>&1 | FileCheck %s\n; RUN: not --crash llc -O1 %s 2> %t",
     "not llc -O0\nnot llc -O1", 0},
    {"; RUN: rm -f %t && env A=b llc -O0 %s > /dev/null; llc -O1 %s || true", "llc -O0\nllc -O1",
     0},
    {"; RUN: opt -O1 %s -o %t.bc\n; RUN: llc -O0 %t.bc", "opt -O1\nopt -O1 | llc -O0", 0},
    {"; RUN: llvm-as %s -o %t.bc\n; RUN: llc < %t.bc", "llc", 0},
    {"; RUN: %if ptxas %{ llc -O0 %s | %ptxas-verify %}", "llc -O0", 0},
    {"; DEFINE: %{t} = avr\n; DEFINE: %{run} = llc -mtriple=%{t} %s\n; RUN: %{run}\n"
     "; REDEFINE: %{t} = bpf\n; RUN: %{run}",
     "llc -mtriple=avr\nllc -mtriple=bpf", 0},
    {"; REPORTED: RUN: llc %s\n; XRUN: llc %s\n; RUN: llvm-as %s", "", 0},
    /* Inputs that cannot be made again. */
    {"; RUN: sed s/iX/i32/ %s | llc", "", 1},
    {"; RUN: sed s/iX/i32/ %s > %t\n; RUN: opt %t | llc", "", 2},
    {"; RUN: llc %S/Inputs/other.ll", "", 1},
    {"; RUN: llc -stop-after=x %s -o %t.mir\n; RUN: llc -run-pass=y %t.mir",
     "llc -stop-after=x\nllc -stop-after=x | llc -run-pass=y -x=mir", 0},
    {"; RUN: opt -sample-profile-file=%S/a.prof %s\n; RUN: opt -profile-file /a %s", "", 2},
    {"; RUN: llc -mtriple='avr %s", "", 1},
    {"; RUN: llc -basic-block-sections=%t %s\n; RUN: llc @flags %s\n; RUN: llc -x-list %t.a %s", "",
     3},
    {"; RUN: llc -O0 %s\n; END.\n; RUN: llc -O1 %s", "llc -O0", 0},
    /* Nothing may be written, loaded or run. */
    {"; RUN: llc -load a.so --load-pass-plugin=b.so -o out -So=x ---o=y %s", "llc", 0},
    {"; RUN: llc -pass-remarks-output %t.yaml -split-dwarf-output=a -info-output-file=b %s", "llc",
     0},
    {"; RUN: opt -exec-on-ir-change=rm -print-changed=diff -time-trace -dot-cfg %s", "opt", 0},
    {"; RUN: opt -passes='function(dot-cfg)' %s\n; RUN: opt -p insert-gcov-profiling %s", "", 2},
    {"; RUN: llc '-mcpu=$(id); |' %s", "llc '-mcpu=$(id); |'", 0},
};

static void test_examples(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_test_message("%s", examples[i].text);
        guint unusable = 0;
        g_autofree char *commands = commands_of(examples[i].text, &unusable);
        g_assert_cmpstr(commands, ==, examples[i].commands);
        g_assert_cmpuint(unusable, ==, examples[i].unusable);
    }
}

static void test_description(void)
{
    guint unusable = 0;
    g_autoptr(GArray) configs =
        parse("; RUN: opt -O3 %s | llc -mtriple=i686-linux -march=x86-64 -mcpu=znver1 -mattr=+a "
              "-mattr=-b -O1 -global-isel -global-isel-abort=2 -verify-machineinstrs\n"
              "; RUN: llc -march=systemz -fast-isel=0 -verify-machineinstrs=false %s\n"
              "; RUN: opt -Oz %s\n",
              &unusable);
    const cg_config_t *config = (const cg_config_t *)configs->data;
    g_assert_cmpuint(configs->len, ==, 3);
    g_assert_cmpstr(cg_config_target(&config[0]), ==, "x86_64-linux:znver1:+a,-b");
    g_assert_cmpstr(config[0].opt, ==, "1");
    g_assert_true(config[0].verify && config[0].isel == CG_ISEL_GLOBAL_FALLBACK);
    g_assert_cmpstr(config[1].triple, ==, "s390x");
    g_assert_cmpstr(config[1].opt, ==, "2");
    g_assert_true(!config[1].verify && config[1].isel == CG_ISEL_DAG);
    g_assert_cmpstr(config[2].passes, ==, "default<Oz>");
    g_assert_cmpstr(config[2].opt, ==, "");
}

static void check_stages(const cg_config_t *config)
{
    for (const cg_stage_t *stage = cg_config_stages(config); stage; stage = stage->previous) {
        for (const char *const *word = stage->argv + 1; *word; word++) {
            g_assert_cmpint(**word, ==, '-');
            g_assert_false(g_regex_match_simple("^-+(o|load)(=|$)", *word, 0, 0));
        }
    }
}

static void test_no_line_gives_a_file_argument(void)
{
    static const char *const pieces[] = {"llc ", "opt ", " ",  "|",  "-o",   "-load", "=",  "%s",
                                         "%t",   "'",    "\"", "\\", "<",    ">",     "&&", "x",
                                         "@",    "-",    "2",  ";",  "not ", "-mattr"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint commands = 0;
    guint unusable = 0;
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) line = g_string_new("; RUN: opt ");
        for (int i = g_rand_int_range(random, 0, 12); i > 0; i--)
            g_string_append(line, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_autoptr(GArray) configs = parse(line->str, &unusable);
        for (guint i = 0; i < configs->len; i++, commands++)
            check_stages(&g_array_index(configs, cg_config_t, i));
    }
    g_assert_cmpuint(commands, >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/run-lines/examples", test_examples);
    g_test_add_func("/run-lines/description", test_description);
    g_test_add_func("/run-lines/no-file-argument", test_no_line_gives_a_file_argument);
    return g_test_run();
}
