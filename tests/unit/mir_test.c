/* Telling MIR from other text, its commands, and the edits that reduce it. */
#include "worker/lib/ir/mir.h"

#include "proto/base/bytes.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/prose/report.h"

#define FUNCTION "---\nname: f\nbody: |\n  bb.0:\n    RET 0\n...\n"
#define WITH_IR "--- |\n  define void @f() {\n  entry:\n    ret void\n  }\n...\n" FUNCTION

static void test_recognition(void)
{
    static const char *const mir[] = {FUNCTION, WITH_IR, "# A comment\n\n" FUNCTION,
                                      "# RUN: llc %s\n---\nname: f\n...\n"};
    static const char *const other[] = {"", "---\nname: Bug report\nbody:\n  - type: input\n",
                                        "---\ntitle: A bug\n---\n```\n" FUNCTION "```\n",
                                        "; RUN: llc %s\ndefine void @f()\n", "See:\n" FUNCTION};
    for (size_t i = 0; i < G_N_ELEMENTS(mir); i++)
        g_assert_true(cg_is_mir(cg_span_of(mir[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(other); i++)
        g_assert_false(cg_is_mir(cg_span_of(other[i])));
}

static void test_commands(void)
{
    static const char test[] = "# RUN: llc -run-pass a %s -o - | llc -x mir -start-after=a\n"
                               "# RUN: opt %s\n" FUNCTION;
    g_autoptr(GBytes) module = g_bytes_new_static(test, strlen(test));
    guint unusable = 0;
    g_autoptr(GArray) commands = cg_run_lines(module, &unusable);
    g_assert_cmpuint(commands->len, ==, 1);
    g_assert_cmpuint(unusable, ==, 1);
    g_autofree char *pipe =
        cg_stages_to_shell(g_array_index(commands, cg_config_t, 0).stages, "", "");
    g_assert_cmpstr(pipe, ==, "llc -run-pass=a -x=mir | llc -x=mir -start-after=a");
}

static void test_quoted(void)
{
    g_auto(GStrv) lines = g_strsplit("# A crash\n\n" WITH_IR "\nnote: this\n"
                                     "$ llc -run-pass=greedy a.mir\nAgain:\n" WITH_IR,
                                     "\n", -1);
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    cg_take_quoted_mir(lines, modules);
    g_assert_cmpuint(modules->len, ==, 1);
    g_autofree char *module = cg_bytes_to_string(modules->pdata[0]);
    g_assert_cmpstr(module, ==, "# RUN: llc -run-pass=greedy %s\n" WITH_IR);
    g_autofree char *rest = g_strjoinv("\n", lines);
    g_assert_null(strstr(rest, "define"));
}

static void test_stripping(void)
{
    char *mir =
        g_strdup("# RUN: llc\n--- |\n  define void @f()\n...\n---\nname: f\nhasWinCFI: false\n"
                 "body: |\n  bb.0.entry:\n    ; CHECK: x\n"
                 "    ST %stack.0.p, debug-location !4 :: (store (s8) into %ir.p + 4, "
                 "!tbaa !2)\n  bb.1 (%ir-block.3):\n\n...\n");
    char *stripped = NULL;
    for (guint kind = 0; (stripped = cg_mir_strip(mir, kind)); kind++) {
        g_free(mir);
        mir = stripped;
    }
    g_assert_cmpstr(
        mir, ==, "---\nname: f\nbody: |\n  bb.0:\n    ST %stack.0 :: (store (s8))\n  bb.1:\n...\n");
    g_free(mir);
}

static void test_set_properties_are_no_parts(void)
{
    static const char mir[] = "---\nname: f\ntracksRegLiveness: true\nstack:\n  - { id: 0 }\n"
                              "body: |\n  bb.0:\n...\n";
    g_auto(GStrv) pieces = cg_mir_split(mir, CG_MIR_KEYS);
    g_autofree char *whole = g_strjoinv("", pieces);
    g_assert_cmpstr(whole, ==, mir);
    g_assert_cmpuint(g_strv_length(pieces), ==, 3);
    g_assert_cmpstr(pieces[1], ==, "stack:\n  - { id: 0 }\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mir/recognition", test_recognition);
    g_test_add_func("/mir/commands", test_commands);
    g_test_add_func("/mir/quoted", test_quoted);
    g_test_add_func("/mir/stripping", test_stripping);
    g_test_add_func("/mir/set-properties-are-no-parts", test_set_properties_are_no_parts);
    return g_test_run();
}
