/* reduce_test.c - the parts of reduction that need no LLVM. */
#include <string.h>

#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/lit.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/reducer.h"
#include "worker/lib/reduce/steps.h"

/* Takes TEXT over. */
static void expect(char *text, const char *expected)
{
    g_assert_cmpstr(text, ==, expected);
    g_free(text);
}

static cg_config_t command(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    cg_config_t base = cg_config_blank();
    return cg_command_of((const char *const *)words, &base);
}

static void test_unused(void)
{
    expect(cg_tidy_unused("%A = type { %B }\n%B = type { i8 }\n%C = type { %C }\n"
                          "@s = constant [2 x i8] c\"@u\"\n@u = global i8 0\n"
                          "declare void @gone() #1\ndeclare void @\"a b\"(%A, ptr) #0\n"
                          "define void @f() {\n  call void @\"a b\"(%A undef, ptr @s), !k !1\n}\n"
                          "attributes #0 = { cold }\nattributes #1 = { hot }\n"
                          "!0 = !{!2}\n!1 = !{!1}\n!2 = !{}\n"),
           "%A = type { %B }\n%B = type { i8 }\n@s = constant [2 x i8] c\"@u\"\n"
           "declare void @\"a b\"(%A, ptr) #0\n"
           "define void @f() {\n  call void @\"a b\"(%A undef, ptr @s), !k !1\n}\n"
           "attributes #0 = { cold }\n!1 = !{!1}\n");
}

static void test_strings_stay(void)
{
    static const char constant[] = "@s = constant [9 x i8] c\"; #0 noundef , !dbg !1\"\n";
    expect(cg_tidy_comments("; RUN: \"\n@s = global [1 x i8] c\";\" ; note\n"),
           "\n@s = global [1 x i8] c\";\"\n");
    guint kind = 0;
    for (char *stripped; (stripped = cg_tidy_strip(constant, kind)); kind++)
        expect(stripped, constant);
    g_assert_cmpuint(kind, >, 0);
}

static void test_keep_live(void)
{
    static const char module[] = "define void @f(i8 %a, ...) {\n  %v = sub i8 %a, undef\n"
                                 "  %w = add i8 %v, 7\n  ret void\n}\n";
    static const char *const changed[] = {
        "define void @f(i8 %a, i8 %a1, ...) {\n  %v = sub i8 %a, %a1\n"
        "  %v1 = add i8 %v, 7\n  ret void\n}\n",
        "define i8 @f(i8 %a, ...) {\n  %v = sub i8 %a, undef\n"
        "  %v1 = add i8 %v, 7\n  ret i8 %v1\n}\n",
        "define void @f(i8 %a, ptr %a1, ...) {\n  %v = sub i8 %a, undef\n"
        "  %v1 = add i8 %v, 7\n  store i8 %v1, ptr %a1\n  ret void\n}\n"};
    for (guint i = 0; i < G_N_ELEMENTS(changed); i++) {
        g_autofree char *live = cg_tidy_keep_live(module, i);
        expect(cg_tidy_local_names(live), changed[i]);
    }
    g_assert_null(cg_tidy_keep_live(module, G_N_ELEMENTS(changed)));

    g_assert_null(cg_tidy_keep_live(
        "define void @f() {\n  call void @llvm.pseudoprobe(i64 7, i64 0, i32 0, i64 1)\n"
        "  call void @llvm.aarch64.hint(i32 0)\n  ret void\n}\n",
        0));

    g_autofree char *quotient =
        cg_tidy_keep_live("define i8 @f(i8 %a) {\n  %v = udiv i8 1, %a\n  ret i8 %v\n}\n", 0);
    expect(cg_tidy_local_names(quotient),
           "define i8 @f(i8 %a, i8 %a1) {\n  %v = udiv i8 %a1, %a\n  ret i8 %v\n}\n");
    expect(
        cg_tidy_addresses("define void @f() {\n  store atomic i8 0, ptr null release\n}\n"),
        "define void @f(ptr %new.address) {\n  store atomic i8 0, ptr %new.address release\n}\n");
}

static void test_needless(void)
{
    static const char sum[] = "define fastcc i7 @f(i7 %a, ptr byval({ i8, i8 }) %p) {\n"
                              "  %v = add i7 %a, 1\n  ret i7 %v\n}\n";
    expect(cg_tidy_fewer_values(sum, 0),
           "define fastcc i7 @f(i7 %a, ptr byval({ i8, i8 }) %p, i7 %v) {\n  ret i7 %v\n}\n");
    expect(cg_tidy_fewer_values(sum, 1),
           "define fastcc i7 @f(i7 %a) {\n  %v = add i7 %a, 1\n  ret i7 %v\n}\n");
    g_assert_null(cg_tidy_fewer_values(sum, 2));
    expect(cg_tidy_fewer_values("define void @f(<2 x i8> %a, ...) {\n  ret void\n}\n", 0),
           "define void @f(...) {\n  ret void\n}\n");

    static const char call[] = "define void @f() {\n  call cc 10 void @g(i8 zeroext 1)\n}\n";
    expect(cg_tidy_fewer_keywords(call, 0),
           "define void @f() {\n  call void @g(i8 zeroext 1)\n}\n");

    static const char *const wrapped[][2] = {
        {"  %v = call <2 x i1> @llvm.vp.udiv.v2i1(<2 x i1> %a, <2 x i1> splat (i1 true), <2 x i1> "
         "%m, i32 %n)\n",
         "  %v = udiv <2 x i1> %a, splat (i1 true)\n"},
        {"  %v = call half @llvm.experimental.constrained.sitofp.f16.i9(i9 %a, metadata !\"x\") "
         "#0\n",
         "  %v = sitofp i9 %a to half\n"},
        {"  %v = call half @llvm.experimental.constrained.trunc.f16(half %a, metadata !\"x\")\n",
         "  %v = call half @llvm.trunc.f16(half %a)\n"},
        {"  indirectbr ptr %a, [label %x, label %y]\n", "  br label %x\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrapped); i++) {
        g_autofree char *before = g_strconcat("define void @f() {\n", wrapped[i][0], "}\n", NULL);
        g_autofree char *after = g_strconcat("define void @f() {\n", wrapped[i][1], "}\n", NULL);
        expect(cg_tidy_plainer_operations(before, 0), after);
    }
    g_assert_null(cg_tidy_plainer_operations(call, 0));

    static const char vector[] = "declare <3 x i7> @llvm.abs.v3i7(<3 x i7>, i1)\n";
    expect(cg_tidy_plainer_types(vector, 0, "x86_64"), "declare i7 @llvm.abs.i7(i7, i1)\n");
    expect(cg_tidy_plainer_types(vector, 1, "x86_64"),
           "declare <4 x i7> @llvm.abs.v4i7(<4 x i7>, i1)\n");
    expect(cg_tidy_plainer_types(vector, 3, "x86_64"),
           "declare <3 x i32> @llvm.abs.v3i32(<3 x i32>, i1)\n");
    g_assert_null(cg_tidy_plainer_types("declare <8 x half> @llvm.x86.own()\n", 0, "x86_64"));
}

static void test_names(void)
{
    expect(cg_tidy_global_names("%struct.s = type { i8 }\n@\"x y\" = global %struct.s undef\n"
                                "declare void @llvm.trap()\ndeclare void @f1(ptr)\n"
                                "define void @f() {\n  call void @f1(ptr @\"x y\")\n}\n"),
           "%T = type { i8 }\n@g = global %T undef\ndeclare void @llvm.trap()\n"
           "declare void @f(ptr)\ndefine void @f1() {\n  call void @f(ptr @g)\n}\n");
    expect(cg_tidy_local_names("define i8 @f(%T %0, ptr byval(%T) %p) {\n  br label %2\n2:\n"
                               "  %3 = phi %T [ %0, %1 ], [ %3, %2 ]\n  br label %2\n}\n"),
           "define i8 @f(%T %a, ptr byval(%T) %a1) {\nentry:\n  br label %bb1\nbb1:\n"
           "  %v = phi %T [ %a, %entry ], [ %v, %bb1 ]\n  br label %bb1\n}\n");
    expect(cg_tidy_local_names("define void @f() {\nBB:\n  ret void\n}\n"),
           "define void @f() {\n  ret void\n}\n");
}

static void test_addresses(void)
{
    expect(cg_tidy_addresses("define void @f(i8 %a) {\n  ret void\n}\n"
                             "define void @g() {\n  store ptr null, ptr null, align 8\n}\n"),
           "define void @f(i8 %a) {\n  ret void\n}\n"
           "define void @g(ptr %new.address) {\n  store ptr null, ptr %new.address, align 8\n}\n");
}

static void test_operations(void)
{
    static const char module[] = "declare float @llvm.sin.f32(float)\ndefine void @add() {\n"
                                 "  %mul = frem float 1.0, 2.0\n  %b = shl nuw i8 1, 2\n"
                                 "  tail call <2 x half> @llvm.maximum.v2f16()\n  ret void\n}\n";
    g_auto(GStrv) rare = cg_operations(cg_span_of(module), CG_OPERATION_RARE);
    g_auto(GStrv) common = cg_operations(cg_span_of(module), CG_OPERATION_COMMON);
    expect(g_strjoinv(" ", rare), "frem llvm.maximum");
    expect(g_strjoinv(" ", common), "shl");
}

#define FUNCTION(attributes, body) "define void @f() " attributes " {\n" body "  ret void\n}\n"
#define OWN "  call void @llvm.x86.avx.vzeroall()\n"
#define FADD "  call float @llvm.experimental.constrained.fadd.f32()"
#define HASWELL "attributes #0 = { \"target-cpu\"=\"haswell\" }\n"
#define STRICT "attributes #0 = { strictfp }\n"

static void test_drift(void)
{
    static const char vague[] =
        "LLVM ERROR: Do not know how to soften the result of this operator!";
    static const char refusal[] = "LLVM ERROR: Cannot select: intrinsic %llvm.x86.avx.vzeroall";
    static const char own[] = OWN;
    static const char triple[] = "target triple = \"avr\"\n";
    static const struct {
        const char *text, *module, *command, *next_module, *next_command;
        gboolean drifts;
    } cases[] = {
        {vague, "  %a = frem\n", "llc", "  %a = fmul\n", "llc", TRUE},
        {vague, "  %a = frem\n  %b = fmul\n", "llc", "  %a = fmul\n  ret\n", "llc", FALSE},
        {vague, "  %a = frem\n", "opt -O2", "  %a = fmul\n", "opt -passes=gvn", FALSE},
        {refusal, own, "llc -mattr=+avx", own, "llc", TRUE},
        {refusal, own, "llc -mattr=+avx -O0", own, "llc -mattr=+avx", FALSE},
        {refusal, "  %a = add\n", "llc -mattr=+avx", "  %a = add\n", "llc", FALSE},
        {refusal, FUNCTION("#0", OWN) HASWELL, "llc", FUNCTION("", OWN) HASWELL, "llc", TRUE},
        {refusal, FUNCTION("#0", OWN) HASWELL, "llc", FUNCTION("#0", "") HASWELL, "llc", FALSE},
        {vague, FUNCTION("#0", FADD " #0\n") STRICT, "llc", FUNCTION("", FADD " #0\n") STRICT,
         "llc", TRUE},
        {vague, FUNCTION("#0", FADD " #0\n") STRICT, "llc", FUNCTION("#0", FADD "\n") STRICT, "llc",
         TRUE},
        {vague, FUNCTION("#0", FADD " #0\n") STRICT, "llc", FUNCTION("", ""), "llc", FALSE},
        {refusal, triple, "llc", "", "llc", TRUE},
        {refusal, triple, "llc -mtriple=avr", "", "llc -mtriple=avr", FALSE},
        {refusal, "", "llc -mtriple=avr", "", "llc", TRUE},
        {refusal, "  call void @g()\n", "llc", "  call void null()\n", "llc", TRUE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(cg_signature_t) signature = cg_signature_of(cases[i].text, "x86");
        cg_test_case_t best = {(char *)cases[i].module, command(cases[i].command)};
        cg_test_case_t next = {(char *)cases[i].next_module, command(cases[i].next_command)};
        g_test_message("case %zu", i);
        g_assert_cmpint(cg_may_change_bug(signature, &best, &next), ==, cases[i].drifts);
    }
}

static void test_passes(void)
{
    static const char pipeline[] = "a,function<x>(b<y;z>,loop(c,d),e),function(),function(f),g";
    g_autoptr(cg_passes_t) passes = cg_passes_parse(pipeline);
    g_assert_cmpuint(passes->leaves->len, ==, 7);
    g_assert_cmpstr(cg_first_pass("require<aa>,function(b<y;z>,c)"), ==, "b");
    expect(cg_passes_print(passes, 0, 7, NULL), "a,function<x>(b<y;z>,loop(c,d),e),function(f),g");
    expect(cg_passes_print(passes, 3, 6, NULL), "function<x>(loop(d),e),function(f)");
    expect(cg_passes_print(passes, 1, 4, (gboolean[]){FALSE, TRUE, FALSE}), "function<x>(loop(c))");
}

/* What was printed reads back as the same passes, whatever the text was. */
static void test_passes_property(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (guint round = 0; round < 2000; round++) {
        char text[24] = "";
        for (size_t i = 0; i + 1 < sizeof text; i++)
            text[i] = "ab,()"[g_rand_int_range(random, 0, 5)];
        g_autoptr(cg_passes_t) passes = cg_passes_parse(text);
        g_autofree char *printed = cg_passes_print(passes, 0, passes->leaves->len, NULL);
        g_autoptr(cg_passes_t) again = cg_passes_parse(printed);
        expect(cg_passes_print(again, 0, again->leaves->len, NULL), printed);
    }
}

struct needs {
    guint count;
    guint64 needed, result;
};

static gboolean has_needed(const gboolean *kept, gpointer data)
{
    struct needs *needs = data;
    guint64 subset = 0;
    for (guint i = 0; i < needs->count; i++)
        subset |= (guint64)kept[i] << i;
    if ((subset & needs->needed) != needs->needed)
        return FALSE;
    needs->result = subset;
    return TRUE;
}

static void test_subset_property(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (guint round = 0; round < 500; round++) {
        guint count = round % 33;
        guint64 all = (G_GUINT64_CONSTANT(1) << count) - 1;
        guint64 sparse = g_rand_int(random);
        struct needs needs = {count, all & sparse & g_rand_int(random), all};
        cg_subset_shrink(count, has_needed, &needs);
        g_assert_cmphex(needs.result, ==, needs.needed);
    }
}

static void test_lit(void)
{
    cg_config_t commands[] = {command("opt -passes=loop(licm<a;b>)"), cg_config_blank()};
    commands[1].origin = CG_ORIGIN_WRITTEN;
    commands[1].stages = cg_stages_from_shell("opt -O2 | llc -mtriple=avr");
    char *test = cg_lit_test("@s = constant [6 x i8] c\"RUN: x\"", commands, 2);
    g_autoptr(GBytes) bytes = g_bytes_new_take(test, strlen(test));
    g_assert_cmpstr(test, ==,
                    "; RUN: opt '-passes=loop(licm<a;b>)' -o /dev/null < %s\n"
                    "; RUN: opt -O2 < %s | llc -mtriple=avr -o /dev/null\n"
                    "; END.\n@s = constant [6 x i8] c\"RUN: x\"\n");
    guint unusable = 0;
    g_autoptr(GArray) read = cg_run_lines(bytes, &unusable);
    g_assert_cmpuint(read->len, ==, 2);
    for (guint i = 0; i < read->len; i++)
        g_assert_true(g_array_index(read, cg_config_t, i).stages == commands[i].stages);
}

static void test_links(void)
{
    static const char module[] = "; \xc3\xa9 ) ] ??? >>>\n";
    cg_config_t avr = command("llc -mtriple=avr");
    g_autofree char *link = cg_link_to_compiler_explorer(module, &avr);
    g_assert_true(g_regex_match_simple("^https://godbolt.org/clientstate/[\\w%]+$", link, 0, 0));
    g_autofree char *encoded = g_uri_unescape_string(strrchr(link, '/') + 1, NULL);
    gsize size = 0;
    g_autofree guchar *decoded = g_base64_decode(encoded, &size);
    g_autoptr(json_t) state = json_loadb((const char *)decoded, size, 0, NULL);
    const json_t *session = json_array_get(json_object_get(state, "sessions"), 0);
    g_assert_cmpstr(json_string_value(json_object_get(session, "source")), ==, module);
    g_assert_cmpstr(json_string_value(json_object_get(
                        json_array_get(json_object_get(session, "compilers"), 0), "options")),
                    ==, "-mtriple=avr");

    g_autofree char *huge = g_strnfill(10000, ';');
    g_assert_null(cg_link_to_compiler_explorer(huge, &avr));
    g_autoptr(cg_signature_t) signature = cg_signature_of("LLVM ERROR: out of luck) &x=1", "avr");
    expect(cg_link_to_duplicates(signature, "", TRUE),
           "https://github.com/llvm/llvm-project/issues?q="
           "is%3Aissue%20%22out%20of%20luck%22%20%22AVR%22");
    expect(cg_link_to_duplicates(signature, "  %v = mul i8 %a, %a\n", FALSE),
           "https://github.com/llvm/llvm-project/issues?q="
           "is%3Aissue%20%22out%20of%20luck%22%20%22mul%22");
}

static void test_excerpt(void)
{
    static const char text[] = "# After Some Pass\n# Machine code for function f:\nbb.0:\n\n"
                               "*** Bad machine code: Wrong ***\n- function:    f\n"
                               "PLEASE submit a bug report\nStack dump:\n"
                               "0.\tProgram arguments: /home/me/llc\n"
                               "1.\tRunning pass 'Verify' on function '@f'\n";
    expect(cg_crash_excerpt(text),
           "# After Some Pass\n*** Bad machine code: Wrong ***\n- function:    f\n"
           "1.\tRunning pass 'Verify' on function '@f'\n");
    expect(cg_crash_excerpt("Wrong call\n  call void @f()\nLLVM ERROR: Broken module found\n"),
           "Wrong call\n  call void @f()\nLLVM ERROR: Broken module found\n");
    expect(cg_crash_excerpt("LLVM ERROR: Cannot select: 0x55d0c0ffee10: i8 = add 0x55d0c0ffee80\n"
                            "  0x55d0c0ffee80: i8 = undef\n"),
           "LLVM ERROR: Cannot select: t1: i8 = add t2\n  t2: i8 = undef\n");
    expect(cg_crash_excerpt(
               "No\nUNREACHABLE executed at /home/me/llvm/lib/IR/Type.cpp:7!\nStack dump:\n"
               "#0 0x00007f0000000010 llvm::sys::PrintStackTrace(int) (/l.so+0x10)\n"
               "#1 0x00007f0000000020 llvm::Inner::run() (/l.so+0x20)\n"
               "#2 0x00007f0000000030 (/l.so+0x30)\n"
               "#3 0x00007f0000000040 llvm::Outer::run() (/l.so+0x40)\n"),
           "No\nUNREACHABLE executed at llvm/lib/IR/Type.cpp:7!\n ... 1 frame left out\n"
           " #1 llvm::Inner::run\n ... 1 frame left out\n #3 llvm::Outer::run\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reduce/tidy/unused", test_unused);
    g_test_add_func("/reduce/tidy/strings-stay", test_strings_stay);
    g_test_add_func("/reduce/tidy/names", test_names);
    g_test_add_func("/reduce/tidy/keep-live", test_keep_live);
    g_test_add_func("/reduce/tidy/needless", test_needless);
    g_test_add_func("/reduce/tidy/addresses", test_addresses);
    g_test_add_func("/reduce/operations", test_operations);
    g_test_add_func("/reduce/drift", test_drift);
    g_test_add_func("/reduce/passes/print", test_passes);
    g_test_add_func("/reduce/passes/property", test_passes_property);
    g_test_add_func("/reduce/subset/property", test_subset_property);
    g_test_add_func("/reduce/filing/lit", test_lit);
    g_test_add_func("/reduce/filing/links", test_links);
    g_test_add_func("/reduce/filing/excerpt", test_excerpt);
    return g_test_run();
}
