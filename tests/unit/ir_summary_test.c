#include "worker/lib/ir/summary.h"

static cg_ir_summary_t summarize_body(const char *body)
{
    g_autofree char *module =
        g_strdup_printf("define void @f(ptr %%p) {\n  %s\n  ret void\n}\n", body);
    return cg_ir_summarize(module);
}

static void test_operations(void)
{
    static const struct {
        const char *body, *operation, *family, *kind;
        guint type_rarity;
    } cases[] = {
        {"%v = call i64 @llvm.llrint.i64.f16(half 0xH0000)", "llvm.llrint.i64.f16", "round",
         "float", 1},
        {"%v = call i9 @llvm.lround.i9.f64(double 0.0)", "llvm.lround.i9.f64", "round", "integer",
         3},
        {"%v = call i1 @llvm.experimental.constrained.fcmps.f64(double 0.0, double 0.0)",
         "llvm.experimental.constrained.fcmps.f64", "fcmp", "float", 0},
        {"%v = lshr <2 x i64> <i64 1, i64 2>, zeroinitializer", "lshr <2 x i64>", "shift", "vector",
         1},
        {"%a = load <3 x i8>, ptr %p\n  %v = sdiv <3 x i8> %a, %a", "sdiv <3 x i8>", "divide",
         "vector", 3},
        {"store [70000 x i16] zeroinitializer, ptr %p", "store [70000 x i16]", "access",
         "aggregate", 3},
        {"%v = load atomic i32, ptr %p acquire, align 4", "atomic access", "atomic", "integer", 0},
        {"%v = atomicrmw add i256* null, i256 0 acquire", "atomicrmw add i256", "atomic", "integer",
         3},
        {"%v = load ptr, ptr %p\n  call void %v()", "load + indirect call", "access", "pointer", 0},
        {"%v = bitcast <16 x i1> %m to half", "bitcast <16 x i1> to half", "bitcast", "vector", 2},
        {"store volatile i64 poison, ptr %p", "volatile store of poison", "access", "integer", 0},
        {"%c = icmp eq i32 0, 1\n  %v = select i1 %c, i32 1, i32 2", "icmp + select", "icmp select",
         "integer", 0},
        {"%a = call i8 @llvm.abs.i8(i8 %b, i1 false)\n  %v = urem i8 %a, 3", "llvm.abs.i8 + urem",
         "abs", "integer", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cg_ir_summary_t summary = summarize_body(cases[i].body);
        g_assert_cmpstr(summary.operation, ==, cases[i].operation);
        g_assert_cmpstr(summary.family, ==, cases[i].family);
        g_assert_cmpstr(summary.type_kind, ==, cases[i].kind);
        g_assert_cmpuint(summary.type_rarity, ==, cases[i].type_rarity);
        g_assert_true(summary.is_clear);
    }
}

static void test_unclear(void)
{
    g_assert_false(cg_ir_summarize("@g = common global i32 0\n").is_clear);
    g_assert_false(
        summarize_body("%a = add i8 1, 2\n  %b = mul i8 %a, 2\n  %c = xor i8 %b, 2").is_clear);
    g_assert_false(summarize_body("%v = add i8 1, 2").is_exotic);
    g_assert_true(summarize_body("store ptr blockaddress(@f, %b), ptr %p").is_exotic);
}

/* Reduced modules are stored, and may be damaged. */
static void test_any_prefix(void)
{
    static const char module[] =
        "define { <2 x half>, ptr } @f(ptr byval({ [2 x i9] }) %p) {\n"
        "  %v = call <vscale x 2 x i1> @llvm.x.nxv2i1(<2 x i8> <i8 1, i8 2>)\n}\n";
    for (size_t size = 0; size < sizeof module; size++) {
        g_autofree char *prefix = g_strndup(module, size);
        g_assert_nonnull(cg_ir_summarize(prefix).operation);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/summary/operations", test_operations);
    g_test_add_func("/summary/unclear", test_unclear);
    g_test_add_func("/summary/any prefix", test_any_prefix);
    return g_test_run();
}
