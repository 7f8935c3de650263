/* Whatever a module calls its functions, blocks and values, a failure keeps its signature. */
#include <string.h>

#include "worker/lib/crash/signature.h"

enum {
    SEED = 13,
    ROUNDS = 150
};

/* In these texts {raw} is a name as it is, {ir} is the name as IR spells it, and {line} is the
 * name up to its first line break. */
#define DUMP(pass) "Stack dump:\n0.\tRunning pass '" pass "' on function '@{ir}'\n"
#define FRAME " #0 0x7f0000000123 llvm::Pass::fail() (/lib/libLLVM.so+0x123)\n"
#define ABORTED FRAME CG_ENDED_BY_SIGNAL "SIGABRT\n"
#define REFUSAL "error: <unknown>:0:0: in function {raw} { i64, i8 } (i64): "

static const char *const failures[] = {
    "trunc source and destination must both be a vector or neither\n"
    "  %{ir} = trunc <2 x i32> %{ir} to i8\nin function {raw}\n"
    "LLVM ERROR: Broken function found, compilation aborted!\n" DUMP("Module Verifier") ABORTED,

    "Invalid operand\n  call void asm sideeffect \"{string}\", \"\"()\nptr @{ir}\n"
    "!1 = !DIFile(filename: \"{string}\")\n@s = constant [9 x i8] c\"{string}\"\n"
    "LLVM ERROR: Broken module found, compilation aborted!\n" ABORTED,

    "LLVM ERROR: Cannot select: t3: i32,ch = load<(load (s32) from %ir.{ir})> t0, t2\n"
    "  t2: i32 = GlobalAddress<ptr @{ir}> 0\nIn function: {raw}\n" DUMP("Selection") ABORTED,

    "LLVM ERROR: unable to legalize instruction: %1:_(p0) = G_GLOBAL_VALUE @{ir} "
    "(in function: {raw})\n" DUMP("Legalizer") ABORTED,

    "LLVM ERROR: Cannot lower @{ir} in function '{raw}'\n" DUMP("Lowering") ABORTED,

    "# After Machine LICM\n# Machine code for function {raw}: NoPHIs, TracksLiveness\n\n"
    "bb.0.{raw}:\n  CALL @{ir}\n\n# End machine code for function {raw}.\n\n"
    "*** Bad machine code: Using an undefined physical register ***\n- function:    {raw}\n"
    "- basic block: %bb.0 {raw} (0x55d0)\n- instruction: CALL @{ir}\n- operand 0:   @{ir}\n"
    "LLVM ERROR: Found 1 machine code errors.\n" DUMP("Verify generated machine code") ABORTED,

    REFUSAL "illegal VGPR to SGPR copy\n" CG_ENDED_BY_STATUS "1\n",
    REFUSAL "stack arguments are not supported\n" DUMP("Assembly Printer") ABORTED,

    "<inline asm>:1:2: error: invalid instruction\n\t{line}\n\t^~~\n" CG_ENDED_BY_STATUS "1\n",

    "Stack dump:\n0.\tRunning pass \"gvn\" on function \"{raw}\"\n" ABORTED,
};

static const char *const lookalikes[] = {
    "Assertion `x' failed.",
    "llc: a.cpp:1: void f(): Assertion `x' failed.",
    "Assertion failed: (x), function f, file a.cpp, line 1.",
    "LLVM ERROR: out of memory",
    "LLVM ERROR: Cannot select: intrinsic %llvm.x86.sse2.pause",
    "UNREACHABLE executed at a.cpp:1!",
    "*** Bad machine code: x ***",
    "2 machine code errors",
    "error: input module is broken",
    "a.cpp:1:1: runtime error: x",
    "#0 0x7f0000000456 llvm::other() (/lib/libLLVM.so+0x456)",
    "/lib/libLLVM.so(_ZN4llvm5otherEv+0x12)[0x7f12]",
    "Stack dump:",
    "Program arguments: llc -mtriple=avr",
    "1 Segmentation fault",
    CG_ENDED_STUCK,
    CG_ENDED_OUT_OF_MEMORY,
    "unsupported",
    "is not supported",
    "inline asm",
    "addrspace 3",
    "%0(s64)",
};

static char *make_name(GRand *random)
{
    GString *name = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        g_string_append(name, lookalikes[g_rand_int_range(random, 0, G_N_ELEMENTS(lookalikes))]);
        if (left > 1)
            g_string_append_c(name, g_rand_boolean(random) ? '\n' : ' ');
    }
    return g_string_free(name, FALSE);
}

static char *replace(char *text, const char *old, const char *new)
{
    g_auto(GStrv) pieces = g_strsplit(text, old, -1);
    g_free(text);
    return g_strjoinv(new, pieces);
}

static char *with_name(const char *failure, const char *name)
{
    g_autofree char *string = replace(g_strdup(name), "\n", "\\0A");
    g_autofree char *ir = g_strdup_printf(strpbrk(name, " (") ? "\"%s\"" : "%s", string);
    g_autofree char *line = g_strndup(name, strcspn(name, "\n"));
    char *text = replace(g_strdup(failure), "{string}", string);
    return replace(replace(replace(text, "{ir}", ir), "{line}", line), "{raw}", name);
}

static void assert_alike(const cg_signature_t *actual, const cg_signature_t *expected)
{
    g_assert_cmpstr(actual->title, ==, expected->title);
    g_assert_cmpstr(actual->id, ==, expected->id);
    g_assert_cmpint(actual->outcome, ==, expected->outcome);
    g_assert_cmpint(actual->ending, ==, expected->ending);
    g_assert_cmpstr(actual->reason, ==, expected->reason);
    g_assert_cmpstr(actual->command, ==, expected->command);
    g_assert_cmpstr(actual->frames[0], ==, expected->frames[0]);
}

static void test_names_change_nothing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        g_autofree char *plain = with_name(failures[i], "plain");
        g_autoptr(cg_signature_t) expected = cg_signature_of(plain, NULL);
        for (int round = 0; round < ROUNDS; round++) {
            g_autofree char *name = make_name(random);
            g_autofree char *text = with_name(failures[i], name);
            g_test_message("%s", text);
            g_autoptr(cg_signature_t) of_job = cg_signature_of(text, NULL);
            assert_alike(of_job, expected);
            g_autoptr(GPtrArray) pasted = cg_signatures_in(text);
            g_assert_cmpuint(pasted->len, ==, 1);
            assert_alike(pasted->pdata[0], expected);
        }
    }
}

static void test_cut_name_hides_no_crash(void)
{
    g_autoptr(GPtrArray) pasted = cg_signatures_in(
        "LLVM ERROR: unable to legalize instruction: G_FOO (in function: cut\n"
        "Stack dump:\n0.\tProgram arguments: llc\n" FRAME "LLVM ERROR: another (one)\n");
    g_assert_cmpuint(pasted->len, ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/echo/names-change-nothing", test_names_change_nothing);
    g_test_add_func("/echo/cut-name", test_cut_name_hides_no_crash);
    return g_test_run();
}
