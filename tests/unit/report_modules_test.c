#include "worker/lib/prose/report.h"

#include <string.h>

#define F "define void @f(<2 x i8> %a) {\n  ret void\n}\n"
#define G "define void @g()\n{\n  ret void\n}\n"
#define BROKEN_UP                                                                                  \
    "@v =\n  global [1 x i8]\n  c\"a\",\n  align 1\ndeclare\ni8\n@h(i8)\n  nounwind\n"             \
    "define internal\n  void\n@k() {\n  ret void\n}\n"
#define FENCED(text) "```llvm\n" text "```\n"
#define ASSERTION "llc: /src/A.cpp:12: void a(): Assertion `x' failed.\n"
#define LLC "; Reported with no command or target\n; RUN: llc %s\n"
#define NEXT "----\n"

static const struct {
    const char *name, *document, *modules;
} examples[] = {
    {"a.md", "Run opt -passes=gvn -S on the following IR:\n" FENCED(F),
     "; RUN: opt -passes=gvn -S %s\n" F},
    {"a.md", FENCED(F) "It fails with `llc -mtriple avr -O0`, sadly.\n",
     "; RUN: llc -mtriple=avr -O0 %s\n" F},
    {"a.md", "llc crashes (llc -global-isel) on this\n" FENCED(F),
     "; RUN: llc -global-isel %s\n" F},
    {"a.md", "llc hangs when given `-O1 -mcpu=x`\n" FENCED(F), "; RUN: llc -O1 -mcpu=x %s\n" F},
    {"a.md", "This crashes llc.\n" FENCED(F), LLC F},
    {"a.md", "Slow code:\n" FENCED(F), LLC F},
    /* A front end's command, or none. */
    {"a.md",
     FENCED(F) "$ RUSTFLAGS='-C target-cpu=a53' cargo build --release --target riscv32imc-none\n",
     "; RUN: llc -O3 -mtriple=riscv32-none -mcpu=a53 %s\n"
     "; RUN: opt '-passes=default<O3>' -mtriple=riscv32-none -mcpu=a53 %s | llc -O3 "
     "-mtriple=riscv32-none -mcpu=a53\n" F},
    {"a.md", FENCED(F) "$ clang -v\nTarget: avr-none\n$ /b/clang -c -mllvm -x=1 a.ll\n",
     "; Reported with: clang -c -mllvm -x=1 a.ll --target=avr-none\n; RUN: llc -O0 "
     "-mtriple=avr-none -x=1 %s\n" F},
    {"a.md", FENCED(F) "Stack dump:\n1.\tRunning pass \"gvn<>\" on function \"f\"\n",
     "; RUN: opt -passes=gvn %s\n; RUN: opt '-passes=default<O2>' %s\n" F
     "\n; REPORTED: Stack dump:\n; REPORTED: 1.\tRunning pass \"gvn<>\" on function \"f\"\n"},
    {"log",
     "```\nme@box:~/w$ cat a.ll\n" F "me@box:~/w$ ./bin/llc a.ll \\\n  -O3 -o a.s\n" ASSERTION
     "```\nThanks!\n",
     "; RUN: llc -O3 %s\n" F "\n; REPORTED: " ASSERTION},
    {"a.md", FENCED(F) "PS C:\\w> C:\\llvm\\llc.exe -O1 a.ll\n", "; RUN: llc -O1 %s\n" F},
    {"a.md",
     "With llc -O1:\n" FENCED(
         F) "Stack dump:\n"
            "0.\tProgram arguments: /x y/opt -o /app/o.s -passes=a<b;c>,d(e) <source>\n",
     "; RUN: opt '-passes=a<b;c>,d(e)' %s\n" F "\n; REPORTED: Stack dump:\n"
     "; REPORTED: 0.\tProgram arguments: /x y/opt -o /app/o.s -passes=a<b;c>,d(e) <source>\n"},
    {"a.md", FENCED(F) "$ opt -O2 a.ll | llc -O0\n", "; RUN: opt -O2 %s | llc -O0\n" F},
    {"a.md", "Try llc -O1.\n" FENCED("; RUN: llc -O3 < %s\n\n" F), "; RUN: llc -O3 < %s\n\n" F},
    {"a.md", FENCED(F) "why\nUNREACHABLE executed at /src/A.cpp:1!\n",
     LLC F "\n; REPORTED: why\n; REPORTED: UNREACHABLE executed at /src/A.cpp:1!\n"},
    {"a.md", "To see it, run opt on the module below using -passes=gvn -verify-each:\n" FENCED(F),
     "; RUN: opt -passes=gvn -verify-each %s\n" F},
    {"a.md", FENCED(F) "$ \"/b/bin/llc\" \"-O1\" \"a.ll\"\n", "; RUN: llc -O1 %s\n" F},
    {"a.md", FENCED(F) "~/w on main \xe2\x9c\x97 cat a.ll | not --crash bin/llc -O1\n",
     "; RUN: llc -O1 %s\n" F},
    {"a.md", "Run opt on this, -passes=gvn\n" FENCED(F), "; RUN: opt -passes=gvn %s\n" F},
    {"a.md", "jit(\"\"\"define void @f(<2 x i8> %a) {\n  ret void\n}\"\"\", 1)\n", LLC F},
    {"a.md", FENCED(BROKEN_UP F), LLC BROKEN_UP F},
    /* Several blocks. */
    {"a.md", FENCED(F) "$ llc -O0 a.ll\n" ASSERTION "Run llc -O1 on this:\n" FENCED(G),
     "; RUN: llc -O0 %s\n" F "\n; REPORTED: " ASSERTION NEXT "; RUN: llc -O1 %s\n" G},
    {"a.md", "$ llc -O0 a.ll\n" FENCED(F) "$ llc -O1 b.ll\n" FENCED(G),
     "; RUN: llc -O0 %s\n" F NEXT "; RUN: llc -O1 %s\n" G},
    {"a.md", FENCED(F) "$ llc -O0 a.ll\n\nReduced:\n" FENCED(G) "Again:\n" FENCED(G),
     "; RUN: llc -O0 %s\n" F NEXT "; RUN: llc -O0 %s\n" G},
    {"a.md", FENCED("declare void @h()\n") FENCED(F "...\n" G), LLC F G},
    /* As mail has it. */
    {"mail",
     "<div>llc -O0 a.ll<br>define&nbsp;void @f(&lt;2 x i8&gt; %a) {<br>  ret void<br>}</div>",
     "; RUN: llc -O0 %s\n" F},
    {"a.eml", "> define void @f(<2 x i8> %a) {\r\n>   ret void\r\n> }\r\n", LLC F},
    {"a.eml",
     "Content-Transfer-Encoding: quoted-printable\n\n$ llc -mcpu=3Dx a.ll\n"
     "define void @f(<2 x i8>=\n %a) {\n  ret void\n}\n",
     "; RUN: llc -mcpu=x %s\n" F},
    /* No reports. */
    {"docs/README.md", "Run llc on:\n" FENCED(F), ""},
    {"a.mir", "# RUN: llc -run-pass=x %s\n--- |\n" F "...\n", ""},
    {"a.cpp", "const char *ir = R\"(\n" F ")\";\n", ""},
    {"a.md", "We define things; mail a@b (really).\n" ASSERTION, ""},
};

static void test_examples(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_test_message("%s", examples[i].document);
        g_autoptr(GBytes) document =
            g_bytes_new(examples[i].document, strlen(examples[i].document));
        g_autoptr(GPtrArray) modules = cg_report_modules(examples[i].name, document);
        g_autoptr(GString) all = g_string_new(NULL);
        for (guint j = 0; j < modules->len; j++) {
            g_string_append(all, j ? NEXT : "");
            g_string_append_len(all, g_bytes_get_data(modules->pdata[j], NULL),
                                (gssize)g_bytes_get_size(modules->pdata[j]));
        }
        g_assert_cmpstr(all->str, ==, examples[i].modules);
    }
}

static gboolean goes_on_as_report(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return cg_is_ir_with_report(bytes);
}

static void test_ir_is_not_a_report(void)
{
    g_assert_false(goes_on_as_report(F "; Stack dump:\n"));
    g_assert_false(goes_on_as_report("; RUN: llc %s\n" F "```\n"));
    g_assert_true(goes_on_as_report(F "$ llc a.ll\n"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/report-modules/examples", test_examples);
    g_test_add_func("/report-modules/ir-is-not-a-report", test_ir_is_not_a_report);
    return g_test_run();
}
