#include "proto/model/backend.h"
#include "worker/lib/ir/operations.h"

static void test_names(void)
{
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        g_assert_cmpstr(cg_backend_of(backend->name), ==, backend->name);
        g_assert_true(cg_backend(cg_usual_triple(backend)) == backend);
    }
    g_assert_cmpstr(cg_backend_of("arm64-apple-macos"), ==, "aarch64");
    g_assert_cmpstr(cg_backend_title("riscv32"), ==, "RISC-V");
    g_assert_cmpstr(cg_backend_of("r600"), ==, "amdgpu");
    g_assert_true(cg_backend("r600") != cg_backend("amdgcn"));
}

static void test_out_of_tree(void)
{
    const cg_backend_t *toy = cg_backend("toy-unknown-elf");
    g_assert_true(toy == cg_backend("Toy"));
    g_assert_true(toy != cg_backend("other"));
    g_assert_cmpstr(cg_backend_title("toy"), ==, "toy");
    g_assert_cmpuint(toy->usage, ==, CG_USAGE_LOW);
    g_assert_cmpuint(toy->traits, ==, 0);
}

static void test_related_triples(void)
{
    g_assert_true(cg_triples_are_alike("x86_64-pc-linux-gnu", "x86_64--linux-gnu"));
    g_assert_true(cg_triples_are_alike("wasm32", "wasm32-unknown-unknown"));
    g_assert_false(cg_triples_are_alike("x86_64-linux-gnu", "x86_64-linux-gnux32"));
    g_assert_false(cg_triples_are_alike("x86_64-linux-gnu", "x86_64"));
    g_autoptr(GPtrArray) triples =
        cg_sibling_triples("armv7a-none-eabi", "arm arm64 armeb thumb x86");
    g_ptr_array_add(triples, NULL);
    g_autofree char *all = g_strjoinv(" ", (char **)triples->pdata);
    g_assert_cmpstr(all, ==, "armv7a-none-eabi armebv7a-none-eabi thumbv7a-none-eabi");
}

static void test_extensions(void)
{
    static const struct {
        const char *code;
        gboolean expected;
    } cases[] = {
        {"  call void @llvm.x86.avx.vzeroall()\n", TRUE},
        {"  call i64 @llvm.ptrauth.strip(i64 0, i32 0)\n", TRUE},
        {"  call void @llvm.toy.spin()\n", TRUE},
        {"  %a = load <vscale x 4 x i32>, ptr %p\n", TRUE},
        {"  %a = load x86_mmx, ptr %p\n", TRUE},
        /* Whatever else ties the function to a target. */
        {"  call void asm \"nop\", \"\"()\n  call void @llvm.x86.avx.vzeroall()\n", TRUE},
        {"declare void @llvm.x86.avx.vzeroall()\n", FALSE},
        {"  %a = load x86_fp80, ptr %p ; <vscale x 4 x i32>\n", FALSE},
        {"  call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 1)\n", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpint(cg_uses_extensions(cg_span_of(cases[i].code), "toy"), ==,
                        cases[i].expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/backend/names", test_names);
    g_test_add_func("/backend/out-of-tree", test_out_of_tree);
    g_test_add_func("/backend/related-triples", test_related_triples);
    g_test_add_func("/backend/extensions", test_extensions);
    return g_test_run();
}
