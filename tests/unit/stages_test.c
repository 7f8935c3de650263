/* Flags of llc, and opt before llc: a runner makes the same machine code as the stock tools. */
#include <string.h>

#include "worker/lib/exec/executor.h"

static const char loop[] = "@g = external global i32\n"
                           "declare float @h(float)\n"
                           "define float @f(ptr noalias %p, float %x) {\n"
                           "e:\n br label %l\n"
                           "l:\n %i = phi i32 [0, %e], [%n, %l]\n"
                           " %a = getelementptr i32, ptr %p, i32 %i\n"
                           " %v = load i32, ptr %a\n %k = load i32, ptr @g\n"
                           " %w = mul i32 %v, %k\n store i32 %w, ptr %a\n"
                           " %n = add i32 %i, 1\n %c = icmp eq i32 %n, 1024\n"
                           " br i1 %c, label %z, label %l\n"
                           "z:\n %r = call float @h(float %x)\n %s = fadd float %r, %x\n"
                           " ret float %s\n}\n";

/* SHOWS is in the output only because of FLAG or PASSES. */
static const struct example {
    const char *triple, *passes, *flag, *shows;
    gboolean by_tools;
} examples[] = {
    {"x86_64-linux", "default<O2>", NULL, "PMULUDQ", FALSE},
    {"x86_64-linux", "default<O2>", "-mattr=+avx2", "VPMULLD", FALSE},
    {"i686-linux", NULL, "-relocation-model=pic", "x86-got", FALSE},
    {"x86_64-linux", NULL, "-code-model=large", "CALL64r ", FALSE},
    {"x86_64-linux", NULL, "-code-model=tiny", "does not support the tiny", FALSE},
    {"x86_64-linux", NULL, "-frame-pointer=all", "$rbp = frame-setup MOV", FALSE},
    {"armv7-linux-gnueabi", NULL, "-float-abi=hard", "liveins: $r0, $s0", FALSE},
    {"x86_64-linux", NULL, "-asm-verbose=0", NULL, TRUE},
    {"x86_64-linux", NULL, "-large-data-threshold=1", NULL, TRUE},
    {"powerpc64-ibm-aix", NULL, "-relocation-model=static", "only supports PIC", TRUE},
};

static cg_result_t compile(cg_executor_t *executor, const struct example *example, gboolean stock)
{
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(example->triple);
    config.opt = g_intern_static_string("2");
    cg_config_add_llc_flag(&config, "-print-after=prologepilog,prolog-epilog");
    if (example->flag)
        cg_config_add_llc_flag(&config, example->flag);
    if (example->passes)
        cg_config_optimize_first(&config, example->passes);
    static GBytes *module;
    module = module ? module : g_bytes_new_static(loop, strlen(loop));
    cg_result_t result = {0};
    g_autoptr(GError) error = NULL;
    cg_job_t job = {&config, module, {10000, 1024}, .stock = stock};
    cg_executor_run(executor, &job, &result, &error);
    g_assert_no_error(error);
    return result;
}

static void check_example(cg_executor_t *executor, const struct example *example)
{
    g_auto(cg_result_t) plain =
        compile(executor, &(struct example){.triple = example->triple}, FALSE);
    g_auto(cg_result_t) stock = compile(executor, example, TRUE);
    g_test_message("%s %s: %s", example->triple, example->flag, stock.text);
    g_assert_true(!example->shows ||
                  (strstr(stock.text, example->shows) && !strstr(plain.text, example->shows)));
    /* From the third job on, the target machine is a warm one. */
    for (int i = 0; i < (example->by_tools ? 1 : 4); i++) {
        g_auto(cg_result_t) fast = compile(executor, example, FALSE);
        g_assert_cmpint(fast.by_tools, ==, example->by_tools);
        g_assert_cmpint(fast.outcome, ==, stock.outcome);
        g_assert_cmpstr(fast.signature ? fast.signature->id : fast.text, ==,
                        stock.signature ? stock.signature->id : stock.text);
    }
}

static void test_runner_agrees(gconstpointer toolchain)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        check_example(executor, &examples[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GArray) installed = cg_toolchain_list();
    CG_EACH (const cg_toolchain_t, toolchain, installed) {
        g_autofree char *path =
            g_strdup_printf("/stages/%s-%.6s", toolchain->version, toolchain->build);
        if (*toolchain->library)
            g_test_add_data_func(path, toolchain, test_runner_agrees);
    }
    return g_test_run();
}
