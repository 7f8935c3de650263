/* Every way in which LLVM 19 can end a job, through a runner and through the stock tools. */
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "proto/base/text.h"
#include "worker/lib/exec/child.h"
#include "worker/lib/exec/executor.h"

static const char clean[] = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n";

static const struct ending {
    const char *triple, *opt, *passes;
    cg_isel_t isel;
    gboolean verify;
    cg_outcome_t outcome;
    const char *pass, *function, *module;
} endings[] = {
    {"x86_64", "2", "", 0, TRUE, CG_OK, NULL, NULL, clean},
    {"hexagon", "2", "", 0, FALSE, CG_FATAL, "Selection", "mask",
     "define void @mask(ptr %p) {\n store <4 x i1> <i1 1, i1 1, i1 1, i1 1>, ptr %p\n ret void\n}"},
    {"mipsel", "0", "", CG_ISEL_GLOBAL, FALSE, CG_SIGNAL, "RegBankSelect", "spin",
     "define void @spin() {\ne:\n br label %l\nl:\n %i = phi i64 [0, %e], [%n, %l]\n"
     " %n = or i64 %i, 0\n br label %l\n}"},
    {"x86_64", "2", "", 0, FALSE, CG_SIGNAL, "Selection", "deep",
     "%T = type { i32, %T }\ndefine void @deep(%T %x) {\n ret void\n}"},
    {"x86_64", "0", "", CG_ISEL_GLOBAL, FALSE, CG_TIMEOUT, "Legalizer", "clear",
     "define void @clear(ptr %p) {\n store <2 x i32> zeroinitializer, ptr %p\n ret void\n}"},
    {"x86_64", "2", "", 0, FALSE, CG_MEMORY, "Selection", "wipe",
     "define void @wipe(ptr %p) {\n store <1073741824 x i8> zeroinitializer, ptr %p\n ret void\n}"},
    {"bpfel", "2", "", 0, FALSE, CG_DIAGNOSTIC, NULL, "six",
     "define i64 @six(i64, i64, i64, i64, i64, i64 %f) {\n ret i64 %f\n}"},
    {"lanai", "0", "", 0, TRUE, CG_VERIFIER, "Delay Slot", "c",
     "declare void @g(i32 inreg, i32 inreg)\ndefine void @c() {\n"
     " call void @g(i32 inreg 1, i32 inreg 2)\n unreachable\n}"},
    /* Only with the IR verifier in the pipeline, as llc has it. */
    {"avr", "2", "", 0, FALSE, CG_VERIFIER, NULL, "s",
     "define <2 x i32> @s(<2 x i32> %a, <2 x i32> %b) {\n %r = shl <2 x i32> %a, %b\n"
     " ret <2 x i32> %r\n}"},
    {"x86_64", "", "instcombine", 0, FALSE, CG_FATAL, NULL, NULL,
     "define i32 @g(ptr %p) {\ne:\n %v = load i16, ptr %p\n %w = zext i16 %v to i32\n"
     " %c = icmp ult i32 %w, 900\n br i1 %c, label %y, label %n\ny:\n ret i32 %w\nn:\n ret i32 "
     "7\n}"},
    {"x86_64", "2", "", 0, FALSE, CG_INVALID, NULL, NULL, "define nonsense"},
    {"x86_64", "2", "", 0, FALSE, CG_INVALID, NULL, NULL,
     "define i32 @f() {\n %a = add i32 %a, 1\n ret i32 %a\n}"},
};

static cg_toolchain_t llvm19;

static void run_ending(cg_executor_t *executor, const struct ending *ending, gboolean stock,
                       cg_result_t *result)
{
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(ending->triple);
    config.opt = g_intern_string(ending->opt);
    if (*ending->passes)
        cg_config_set_passes(&config, ending->passes);
    config.isel = ending->isel;
    config.verify = ending->verify;
    g_autoptr(GBytes) module = g_bytes_new_static(ending->module, strlen(ending->module));
    cg_limits_t limits = {ending->outcome == CG_TIMEOUT ? 400 : 10000, 256};
    g_autoptr(GError) error = NULL;
    cg_executor_run(executor, &(cg_job_t){&config, module, limits, .stock = stock}, result, &error);
    if (result->signature) {
        g_assert_cmpint(result->ending.kind, !=, CG_ENDING_NONE);
        g_assert_cmpint(result->signature->ending, ==, result->ending.kind);
    }
    g_assert_no_error(error);
    g_test_message("%s: %s", ending->triple, result->text);
    g_assert_cmpstr(cg_outcome_name(result->outcome), ==, cg_outcome_name(ending->outcome));
    if (!result->signature) {
        g_assert_true(!ending->pass && !ending->function);
        return;
    }
    if (ending->pass)
        g_assert_nonnull(strstr(result->signature->pass, ending->pass));
    if (ending->function)
        g_assert_cmpstr(result->signature->function, ==, ending->function);
}

/* In a seeded order and often enough to be warmed: no job may depend on the ones before it. */
static void test_runner_ends_as_the_tools_do(void)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm19);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_auto(cg_result_t) result = {0};
        run_ending(executor, &endings[i], TRUE, &result);
        g_ptr_array_add(ids, result.signature ? g_strdup(result.signature->id) : NULL);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 70; round++) {
        int i = g_rand_int_range(random, 0, G_N_ELEMENTS(endings));
        g_auto(cg_result_t) result = {0};
        run_ending(executor, &endings[i], FALSE, &result);
        g_assert_cmpstr(result.signature ? result.signature->id : NULL, ==, ids->pdata[i]);
    }
}

/* Building a subtarget sets LLVM's option for the smallest jump table, and AVR has none. */
static void test_backends_do_not_share_settings(void)
{
    static const char module[] =
        "define void @f(i32 %x, ptr %p) {\n"
        " switch i32 %x, label %z [i32 0, label %a  i32 1, label %b  i32 2, label %c\n"
        "  i32 3, label %d  i32 4, label %a  i32 5, label %c  i32 6, label %b]\n"
        "a: store i8 1, ptr %p  ret void\nb: store i16 2, ptr %p  ret void\n"
        "c: store i32 3, ptr %p  ret void\nd: store i64 4, ptr %p  ret void\nz: ret void\n}";
    static const char *const triples[] = {"avr", "hexagon", "avr"};
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm19);
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(triples); i++) {
        g_auto(cg_result_t) result = {0};
        struct ending passing = {triples[i / 4], "2", "", .outcome = CG_OK, .module = module};
        run_ending(executor, &passing, FALSE, &result);
    }
}

static gboolean is_in_legalizer(const cg_signature_t *sample, G_GNUC_UNUSED gpointer data)
{
    return g_str_equal(sample->pass, "Legalizer");
}

static void test_a_known_hang_is_cut_short(void)
{
    const struct ending *hang = endings;
    while (hang->outcome != CG_TIMEOUT)
        hang++;
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm19);
    cg_config_t config = cg_config_blank();
    config.triple = hang->triple;
    config.opt = hang->opt;
    config.isel = hang->isel;
    g_autoptr(GBytes) module = g_bytes_new_static(hang->module, strlen(hang->module));
    cg_job_t job = {&config, module, {3600000, 2048}, .suspect_ms = 200, is_in_legalizer};
    g_auto(cg_result_t) result = {0};
    g_assert_true(cg_executor_run(executor, &job, &result, NULL));
    g_assert_cmpint(result.outcome, ==, CG_TIMEOUT);
    g_assert_true(result.cut_short);
}

static void test_output_is_bounded_and_keeps_the_cause(void)
{
    static const char *const telling[] = {"# After Guilty Pass\n", "*** Bad machine code: x ***\n",
                                          "LLVM ERROR: Found 1 machine code errors.\n"};
    static const char filler[] = "  %1:gpr = COPY \xff\0%0\n";
    cg_output_t *output = cg_output_new();
    for (int i = 1; i <= 5000; i++) {
        g_autofree char *line = g_strdup_printf("error: in function f%d: no\n", i);
        cg_output_append(output, line, strlen(line));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        for (int line = 0; line < 100000; line++)
            cg_output_append(output, filler, sizeof filler - 1);
        cg_output_append(output, telling[i], strlen(telling[i]));
    }
    g_autofree char *text = cg_output_take(output);
    cg_output_free(output);
    g_assert_cmpuint(strlen(text), <, 150000);
    g_assert_true(g_utf8_validate(text, -1, NULL));
    g_assert_true(strstr(text, " f1: ") && strstr(text, " f5000: no\n# After"));
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++)
        g_assert_nonnull(strstr(text, telling[i]));
}

/* Hosts with 64 KiB pages have pipes of 1 MiB, which a child can fill and then exit. */
static void test_a_large_pipe_is_read_to_its_end(void)
{
    static const char script[] = "read go; yes | head -c 900000 >&2; echo LLVM ERROR: last >&2";
    int gate[2];
    g_assert_cmpint(pipe2(gate, O_CLOEXEC), ==, 0);
    cg_spawn_t spawn = cg_spawn(CG_WORDS("exec", "0", "0", "/bin/sh", "-c", script), gate[0], -1);
    g_auto(cg_child_t) child = {0};
    g_assert_true(cg_child_start(&child, &spawn, NULL));
    gboolean is_large = fcntl(child.errors, F_SETPIPE_SZ, 1 << 20) >= 0;
    close(gate[0]);
    close(gate[1]);
    if (!is_large) {
        g_test_skip("may not enlarge a pipe");
        return;
    }
    g_assert_cmpint(waitid(P_PID, (id_t)child.pid, &(siginfo_t){0}, WEXITED | WNOWAIT), ==, 0);
    cg_child_end(&child);
    g_autofree char *text = cg_output_take(child.output);
    g_assert_true(g_str_has_suffix(text, "LLVM ERROR: last\n"));
}

static void test_skip(void)
{
    g_test_skip("LLVM 19 is not installed");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    gboolean has_llvm = cg_toolchain_find("19", NULL, &llvm19, NULL);
    g_test_add_func("/executor/endings", has_llvm ? test_runner_ends_as_the_tools_do : test_skip);
    g_test_add_func("/executor/settings",
                    has_llvm ? test_backends_do_not_share_settings : test_skip);
    g_test_add_func("/executor/known-hang", has_llvm ? test_a_known_hang_is_cut_short : test_skip);
    g_test_add_func("/executor/output", test_output_is_bounded_and_keeps_the_cause);
    g_test_add_func("/executor/large-pipe", test_a_large_pipe_is_read_to_its_end);
    return g_test_run();
}
