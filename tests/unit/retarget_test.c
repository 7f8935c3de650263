#include <string.h>

#include "worker/lib/ir/retarget.h"

#define X86 "x86_64-unknown-linux-gnu"
#define RISCV "riscv64-unknown-linux-gnu"
#define AMDGPU "amdgcn-amd-amdhsa"
#define FROM(triple) "target triple = \"" triple "\"\n"
#define PLAIN "define void @plain() {\n  ret void\n}\n"
#define WITH(code) "define internal void @f(ptr %p) #0 {\n  " code "\n  ret void\n}\n"

static cg_ir_t *index_of(const char *text, const char *hint)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    return cg_ir_new(bytes, hint);
}

/* Stands for an LLVM in which only asm and RISC-V's vector unit compile a probe. */
static gboolean compiles_few(G_GNUC_UNUSED cg_prober_t *prober, const char *module,
                             G_GNUC_UNUSED const char *symbol)
{
    return strstr(module, "\"+v\"") || strstr(module, " asm ");
}

/* And in which every backend has one CPU, named "own", and the features that start so. */
static cg_cpu_status_t knows_own(G_GNUC_UNUSED cg_prober_t *prober, cg_span_t cpu,
                                 cg_span_t features)
{
    return cg_span_is(cpu, "own") || cg_span_starts(features, "+own") ? CG_CPU_WORKS
                                                                      : CG_CPU_UNKNOWN;
}

static cg_prober_t made_up_llvm = {compiles_few, knows_own};

/* The fitted text, or "unchanged" or "skipped". */
static char *fit_text(const char *text, const cg_fit_request_t *request, cg_fit_t *fit)
{
    g_autoptr(cg_ir_t) ir = index_of(text, "");
    *fit = cg_ir_fit(ir, request);
    g_autoptr(GBytes) bytes = g_steal_pointer(&fit->text);
    if (!bytes)
        return g_strdup(fit->skip ? "skipped" : "unchanged");
    return g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static void test_drops_per_function(void)
{
    static const struct {
        const char *own, *code, *declarations, *target;
        cg_reason_t reason;
    } cases[] = {
        {X86, "call void asm sideeffect \"nop\", \"\"()", "", RISCV, CG_REASON_INLINE_ASM},
        {X86, "call void asm sideeffect \"\", \"~{memory}\"()", "", RISCV, CG_REASON_NONE},
        {X86, "call i32 asm \"\", \"=rm,0,~{dirflag}\"(i32 1)", "", RISCV, CG_REASON_NONE},
        {X86, "call void asm \"# use $0\\0A\\09/* it */\", \"X\"(ptr %p)", "", RISCV,
         CG_REASON_NONE},
        {X86, "call void asm \"# first\\0Anop\", \"\"()", "", RISCV, CG_REASON_INLINE_ASM},
        {X86, "call void asm \"# ${0:k}\", \"r\"(ptr %p)", "", RISCV, CG_REASON_INLINE_ASM},
        {X86, "call i32 asm \"\", \"=a\"()", "", RISCV, CG_REASON_INLINE_ASM},
        {X86, "call void asm \"\", \"~{rax}\"()", "", RISCV, CG_REASON_INLINE_ASM},
        {"wasm32", "call wasm_emscripten_invokecc void %p()", "", X86,
         CG_REASON_CALLING_CONVENTION},
        {X86, "call b8 %p(float +nan(0x1), double f0x3FBF9ADD37C0A0CB)", "", RISCV, CG_REASON_NONE},
        {X86, "call void @llvm.x86.sse2.pause()", "declare void @llvm.x86.sse2.pause()\n", RISCV,
         CG_REASON_INTRINSIC},
        {"toy", "call void @llvm.toy.halt()", "declare void @llvm.toy.halt()\n", X86,
         CG_REASON_INTRINSIC},
        {X86, "call void @llvm.trap()", "declare void @llvm.trap()\n", RISCV, CG_REASON_NONE},
        {X86, "call ptr @llvm.ptrmask.p0.i64()", "declare ptr @llvm.ptrmask.p0.i64()\n", "i686",
         CG_REASON_TYPE},
        {X86, "call ptr @llvm.ptrmask.p0.i64()", "declare ptr @llvm.ptrmask.p0.i64()\n", RISCV,
         CG_REASON_NONE},
        {X86, "call x86_stdcallcc void %p()", "", RISCV, CG_REASON_CALLING_CONVENTION},
        {X86, "call cc11 void %p()", "", RISCV, CG_REASON_CALLING_CONVENTION},
        {X86, "call coldcc void %p()", "", RISCV, CG_REASON_NONE},
        {X86, "%v = load x86_fp80, ptr %p", "", RISCV, CG_REASON_TYPE},
        {X86, "%v = load %outer, ptr %p", "", RISCV, CG_REASON_TYPE},
        {X86, "%v = getelementptr %outer, ptr %p, i32 1", "", RISCV, CG_REASON_NONE},
        {X86, "%x86_fp80 = load fp128, ptr %p ; asm", "", RISCV, CG_REASON_NONE},
        {RISCV, "%v = load <vscale x 2 x i64>, ptr %p", "", X86, CG_REASON_TYPE},
        {X86, "%v = load i8, ptr addrspace(256) null", "", RISCV, CG_REASON_ADDRESS_SPACE},
        {X86, "%v = load i8, ptr addrspace(1) null", "", RISCV, CG_REASON_NONE},
        {AMDGPU, "%v = load i8, ptr addrspace(3) null", "", X86, CG_REASON_ADDRESS_SPACE},
        {"aarch64-pc-windows-msvc", "%c = cleanuppad within none []", "", X86, CG_REASON_PLATFORM},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *module =
            g_strdup_printf(FROM("%s") "%%outer = type { %%inner }\n%%inner = type { x86_fp80 }\n"
                                       "define void @f(ptr %%p) {\n  %s\n}\n%s" PLAIN,
                            cases[i].own, cases[i].code, cases[i].declarations);
        cg_fit_t fit;
        g_autofree char *moved =
            fit_text(module,
                     &(cg_fit_request_t){
                         .triple = cases[i].target, .retarget = TRUE, .prober = &made_up_llvm},
                     &fit);
        g_assert_cmpstr(cg_reason_name(fit.reason), ==, cg_reason_name(cases[i].reason));
        g_assert_cmpuint(fit.dropped, ==, cases[i].reason != CG_REASON_NONE);
        g_assert_nonnull(strstr(moved, fit.dropped ? PLAIN : "unchanged"));
        g_assert_null(strstr(moved, cases[i].code));
        g_autofree char *at_home =
            fit_text(module, &(cg_fit_request_t){.triple = cases[i].own, .retarget = TRUE}, &fit);
        g_assert_nonnull(
            strstr(at_home, strstr(cases[i].code, "vscale") ? "=\"+v\"" : "unchanged"));
    }
}

static void test_rewrites(void)
{
    static const struct {
        const char *module, *target, *opt, *wanted, *unwanted;
    } cases[] = {
        {FROM(X86) WITH("") "attributes #0 = { nounwind \"target-cpu\"=\"x86-64\" }\n", RISCV, "2",
         "#0 = { nounwind }", "x86"},
        {FROM("i686") WITH("") "attributes #0 = { \"target-cpu\"=\"i686\" }\n", X86, "2", "define",
         "attributes"},
        {FROM("hexagon") WITH("") "attributes #0 = { \"target-cpu\"=\"x86-64\" }\n", "hexagon", "2",
         "define", "x86"},
        {FROM(X86) WITH("") "attributes #0 = { cold sspstrong }\n", "bpfel", "2", "{ cold }",
         "ssp"},
        {FROM(X86) "module asm \"nop\"\n" PLAIN, RISCV, "2", FROM(RISCV), "asm"},
        {FROM(X86) "module asm\n    \"nop\"\nmodule asm(target_cpu: \"x86-64\")\n    \"nop\"\n    "
                   "\"nop\"\n" PLAIN,
         RISCV, "2", FROM(RISCV) PLAIN, "nop"},
        {FROM(X86) WITH("") "attributes #0 = { \"target-cpu\"=\"own\" }\n", X86, "2", "unchanged",
         "define"},
        {FROM(X86) PLAIN
         "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"long-double-type\", !\"x86_fp80\"}\n",
         RISCV, "2", "flags = !{}", "!{!0"},
        {FROM(X86) "module asm \"nop\"\n", RISCV, "2", "skipped", "asm"},
        {FROM(RISCV) PLAIN "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"target-abi\", "
                           "!\"lp64d\"}\n!1 = !{i32 1, !\"wchar_size\", i32 4}\n",
         "mipsel", "2", "flags = !{!1}", "!{!0"},
        {FROM("arm64-apple-ios") "@g = global i8 0, section \"__DATA,__x\", align 1\n", X86, "2",
         "i8 0, align 1", "section"},
        {FROM(X86) "$g = comdat any\n@g = global i8 0, comdat\n", "x86_64-apple-macosx", "2",
         "i8 0\n", "comdat"},
        {FROM(X86) WITH("%1 = alloca i8, align 1, !a !0"), AMDGPU, "2",
         "align 1, addrspace(5), !a !0\n  %1 = addrspacecast ptr addrspace(5) %private.",
         "%1 = alloca"},
        {FROM(X86) "@v = global ptr @f\n" WITH("call void %p()") PLAIN, "avr", "2",
         "addrspace(0) #0 {\n  call addrspace(0) void", "@plain() addrspace"},
        {"target datalayout = \"e-P1\"\n" FROM("avr") "define void @f() addrspace(1) {\n}\n", X86,
         "2", "@f() {", "P1"},
        {WITH("%v = load <vscale x 2 x i64>, ptr %p") PLAIN, RISCV, "2", "=\"+v\" #0",
         "@plain() \""},
        {FROM("amdgpu9.00-amd-amdhsa")
             WITH("%v = ptrtoaddr ptr addrspace(3) null to i32") "attributes #0 = { "
                                                                 "\"target-cpu\"=\"own\" }\n",
         AMDGPU, "2", "unchanged", "declare"},
        {FROM(X86) WITH("call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 5)"),
         RISCV, "2", "(i64 7, i32 48)", "i32 5"},
        {FROM(X86)
             WITH("call void (i64, i32, ...) @llvm.experimental.stackmap(i64 7, i32 0, i32 5)"),
         RISCV, "2", "unchanged", "48"},
        {FROM(X86) PLAIN, X86, "s", "() optsize {", "minsize"},
        {FROM(X86) PLAIN WITH("") "attributes #0 = { noinline optnone }\n", X86, "z",
         "() minsize optsize {", "size #0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cg_fit_t fit;
        cg_fit_request_t request = {.triple = cases[i].target,
                                    .retarget = TRUE,
                                    .opt = cases[i].opt,
                                    .prober = &made_up_llvm};
        g_autofree char *text = fit_text(cases[i].module, &request, &fit);
        if (!strstr(text, cases[i].wanted) || strstr(text, cases[i].unwanted))
            g_error("case %zu gave:\n%s", i, text);
    }
}

static void test_without(void)
{
    static const char module[] = "@a = alias void (i8), ptr @\"a \\22b\"\n"
                                 "define internal void @\"a \\22b\"(i8 %0) align 4 {\n}\n" PLAIN;
    cg_fit_t fit;
    cg_fit_request_t request = {.triple = X86, .without = (const char *[]){"a \"b", NULL}};
    g_autofree char *one = fit_text(module, &request, &fit);
    g_assert_cmpstr(one, ==, "declare void @a(i8)\ndeclare void @\"a \\22b\"(i8 %0)\n" PLAIN);
    g_assert_cmpuint(fit.dropped, ==, 0);
    request.without = (const char *[]){"\"a \\22b\"", "plain", NULL};
    g_autofree char *both = fit_text(module, &request, &fit);
    g_assert_cmpstr(both, ==, "skipped");
}

static void test_own_triple(void)
{
    static const struct {
        const char *module, *hint, *backend;
    } cases[] = {
        {FROM(X86) PLAIN, RISCV, "x86_64-"},
        {PLAIN, RISCV, "riscv64-"},
        {WITH("%c = cleanuppad within none []"), "", "x86_64-pc-windows"},
        {WITH("%v = load <vscale x 2 x i64>, ptr %p"), "", "aarch64-"},
        {"declare void @llvm.amdgcn.s.barrier()\n", "", "amdgcn-"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(cg_ir_t) ir = index_of(cases[i].module, cases[i].hint);
        g_assert_true(g_str_has_prefix(cg_ir_own_triple(ir), cases[i].backend));
    }
    g_autoptr(cg_ir_t) empty = index_of("declare void @f()\n@g = external global i8\n", "");
    g_assert_cmpstr(cg_ir_own_triple(empty), ==, "");
    g_assert_false(cg_ir_has_code(empty));
}

static void test_triple_by_attributes(void)
{
    static const struct {
        const char *attribute, *declarations, *triple;
    } cases[] = {
        {"cpu\"=\"own", "", RISCV},
        {"cpu\"=\"other", "", ""},
        {"features\"=\"+own1,+later,+own2", "", RISCV},
        {"features\"=\"+own1,+other1,+other2", "", ""},
        {"cpu\"=\"own", "declare void @llvm.amdgcn.s.barrier()\n", AMDGPU},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *module =
            g_strdup_printf("%s%sattributes #0 = { \"target-%s\" }\n", WITH(""),
                            cases[i].declarations, cases[i].attribute);
        g_autoptr(cg_ir_t) ir = index_of(module, "");
        cg_ir_offer_triple(ir, RISCV, &made_up_llvm);
        g_assert_cmpstr(cg_ir_own_triple(ir), ==, cases[i].triple);
    }
}

static void test_traits_and_fingerprint(void)
{
    g_autoptr(cg_ir_t) ir = index_of("declare void @llvm.maximum.v2f32()\n"
                                     "declare void @llvm.maximum.f64()\n"
                                     "declare void @llvm.lifetime.end.p0()\n"
                                     "attributes #0 = { \"target-cpu\"=\"x86-64\" }\n" PLAIN WITH(
                                         "frem\n  call @llvm.maximum.v2f32()\n  call "
                                         "@llvm.maximum.f64()\n  call @llvm.lifetime.end.p0()"),
                                     "hexagon");
    g_autofree char *trait = cg_ir_foreign_construct(ir, "f", "hexagon", &made_up_llvm);
    g_autofree char *fingerprint = cg_ir_rare_operations(ir, "f");
    g_assert_cmpstr(trait, ==, "target-cpu x86-64");
    g_assert_null(cg_ir_foreign_construct(ir, "plain", "hexagon", &made_up_llvm));
    g_assert_cmpstr(fingerprint, ==, "frem llvm.maximum");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/retarget/drops", test_drops_per_function);
    g_test_add_func("/retarget/rewrites", test_rewrites);
    g_test_add_func("/retarget/without", test_without);
    g_test_add_func("/retarget/own-triple", test_own_triple);
    g_test_add_func("/retarget/triple-by-attributes", test_triple_by_attributes);
    g_test_add_func("/retarget/traits", test_traits_and_fingerprint);
    return g_test_run();
}
