/* Newer IR is rewritten step by step, by what an older parser says of it. */
#include <string.h>

#include "worker/lib/ir/backport.h"

/* The parser stops at the first PLACE in MODULE, which is one line. */
static void assert_step(const char *module, const char *place, const char *expected)
{
    g_autofree char *complaint = g_strdup_printf("llc: <stdin>:1:%d: error: expected type",
                                                 (int)(strstr(module, place) - module) + 1);
    g_autofree char *older = cg_backport(module, complaint, NULL);
    g_assert_cmpstr(older, ==, expected);
}

static void test_hints_go(void)
{
    assert_step("%c = icmp samesign ult i8 %a, %samesign", "samesign",
                "%c = icmp ult i8 %a, %samesign");
    assert_step("declare void @f(ptr captures(none), ptr captures(ret: address))", "captures",
                "declare void @f(ptr, ptr)");
    assert_step("attributes #0 = { cold memory(errnomem: write) \"a errnomem\" }", "errnomem",
                "attributes #0 = { cold \"a errnomem\" }");
}

static void test_older_spellings(void)
{
    assert_step("ret <2 x i8> splat (i8 7)", "splat", "ret <2 x i8> <i8 7, i8 7>");
    g_autofree char *older = cg_backport("declare void @llvm.lifetime.end.p0(ptr)\n"
                                         "  call void @llvm.lifetime.end.p0(ptr %p)\n",
                                         "Intrinsic has incorrect argument type!\n"
                                         "ptr @llvm.lifetime.end.p0",
                                         NULL);
    g_assert_cmpstr(older, ==,
                    "declare void @llvm.lifetime.end.p0(i64, ptr)\n"
                    "  call void @llvm.lifetime.end.p0(i64 -1, ptr %p)\n");
}

static void test_llvm_23(void)
{
    static const char *const constants[][2] = {
        {"half +inf", "half 0xH7C00"},
        {"bfloat -qnan", "bfloat 0xRFFC0"},
        {"float f0x3DCCCCCD", "float 0x3FB99999A0000000"},
        {"float 1.000000e-01", "float 0x3FB99999A0000000"},
        {"float +snan(0x1)", "float 0x7FF0000020000000"},
        {"x86_fp80 1.000000e+00", "x86_fp80 0xK3FFF8000000000000000"},
        {"fp128 1.000000e-01", "fp128 0xL999999999999999A3FFB999999999999"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++)
        assert_step(constants[i][0], strchr(constants[i][0], ' ') + 1, constants[i][1]);
    assert_step("module asm(target_cpu: \"a)\")\n    \"nop\"\n    \"ret\"\n", "(",
                "module asm \"nop\"\nmodule asm \"ret\"\n");
    assert_step("attributes #0 = { denormal_fpenv(preservesign|ieee) }", "denormal",
                "attributes #0 = { \"denormal-fp-math\"=\"preserve-sign,ieee\" }");
}

static void test_meaning_stays(void)
{
    assert_step("define bfloat @f()", "bfloat", NULL);
    assert_step("define preserve_nonecc void @f()", "preserve", NULL);
    g_assert_null(cg_backport("ret void\n", "llc: <stdin>:9:90: error: expected type", NULL));
    g_assert_null(cg_backport("ret void\n", "Broken module found", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backport/hints-go", test_hints_go);
    g_test_add_func("/backport/older-spellings", test_older_spellings);
    g_test_add_func("/backport/llvm-23", test_llvm_23);
    g_test_add_func("/backport/meaning-stays", test_meaning_stays);
    return g_test_run();
}
