/* What a runner grows, on each real LLVM; and the policies that steer growing. */
#include <string.h>

#include "coordinator/schedule/yield.h"
#include "proto/base/pattern.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/executor.h"
#include "worker/tasks/grow/feedback.h"
#include "worker/tasks/grow/grow.h"

enum {
    SEEDS = 60,
    COUNT = 32
};

static const cg_limits_t limits = {60000, 2048};

static const char parent[] =
    "@table = global [4 x i32] zeroinitializer\n"
    "@unused = global i8 0\n"
    "declare i32 @llvm.fshl.i32(i32, i32, i32)\n"
    "declare {i32, i1} @llvm.sadd.with.overflow.i32(i32, i32)\n"
    "declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)\n"
    "define i32 @loop(i32 %n) {\n"
    "e:\n br label %l\n"
    "l:\n %i = phi i32 [0, %e], [%next, %l], [%next, %l]\n"
    " %v = load i32, ptr @table\n"
    " %r = call i32 @llvm.fshl.i32(i32 %v, i32 %i, i32 31)\n"
    " %p = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %r, i32 1)\n"
    " %next = extractvalue {i32, i1} %p, 0\n"
    " switch i32 %next, label %z [i32 1, label %l\n i32 2, label %l]\n"
    "z:\n ret i32 %r\n}\n"
    "define i32 @x86(i32 %a) {\n"
    " %r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %a, i32 7)\n ret i32 %r\n}\n";

/* The reply, owned by the caller, or NULL. TEXTS ends in NULL. */
static char *carry_out(cg_executor_t *executor, cg_grow_request_t request, const char *const *texts)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (; *texts; texts++)
        g_ptr_array_add(parts, g_bytes_new(*texts, strlen(*texts)));
    g_autoptr(GBytes) module = cg_grow_request_encode(request, parts);
    g_auto(cg_result_t) result = {0};
    cg_job_t job = {.module = module, .limits = limits, .kind = CG_JOB_GROW};
    g_assert_true(cg_executor_run(executor, &job, &result, NULL));
    g_assert_null(result.declined);
    return result.module ? cg_span_dup(cg_span_of_bytes(result.module)) : NULL;
}

static void assert_valid(cg_executor_t *executor, const char *text)
{
    g_autoptr(GBytes) module = g_bytes_new(text, strlen(text));
    g_auto(cg_result_t) result = {0};
    g_assert_true(cg_executor_print(executor, module, limits, &result, NULL));
    g_assert_cmpstr(result.text, ==, "");
    g_assert_cmpint(result.outcome, ==, CG_OK);
}

static guint occurrences(const char *text, const char *word)
{
    guint count = 0;
    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static void assert_has_each(const char *text, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, "|", -1);
    for (char **word = list; *word; word++)
        g_assert_cmpstr(strstr(text, *word) ? *word : "absent", ==, *word);
}

static void test_made(gconstpointer toolchain)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autofree char *calls =
        carry_out(executor, (cg_grow_request_t){CG_GROW_CALL, .seed = 1},
                  (const char *[]){"llvm.ctlz", "llvm.vector.reduce.add", "llvm.memset",
                                   "llvm.trap", "llvm.vscale", "llvm.vector.interleave2", NULL});
    const char *const parts[] = {parent, "this is no IR", calls, NULL};
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint seed = 0; seed < SEEDS; seed++) {
        cg_grow_request_t request = {
            CG_GROW_MAKE, COUNT, .call_parts = 1, .is_scalable = seed % 2, .has_x86_fp80 = seed % 2,
            .seed = seed};
        g_autofree char *text = carry_out(executor, request, parts);
        g_autofree char *again = seed < 2 ? carry_out(executor, request, parts) : g_strdup(text);
        g_assert_nonnull(text);
        g_assert_cmpstr(text, ==, again);
        assert_valid(executor, text);
        g_assert_true(request.is_scalable || !strstr(text, "<vscale"));
        g_assert_true(request.has_x86_fp80 || !strstr(text, "x86_fp80"));
        g_assert_null(strstr(text, "ppc_fp128"));
        g_string_append(all, text);
    }
    g_assert_cmpuint(occurrences(all->str, "\ndefine "), >=, SEEDS * COUNT * 99 / 100);
    assert_has_each(
        all->str,
        " add | sub | mul | udiv | sdiv | urem | srem | shl | lshr | ashr | and | or | xor | "
        "fneg | fadd | fsub | fmul | fdiv | frem | icmp | fcmp | select | trunc | zext | sext | "
        "fptoui | fptosi | uitofp | sitofp | fptrunc | fpext | ptrtoint | inttoptr | bitcast | "
        "freeze | extractelement | insertelement | shufflevector | extractvalue | insertvalue | "
        "load | store | alloca | getelementptr | atomicrmw | cmpxchg | fence | va_arg | phi | "
        "switch | invoke | landingpad | resume | nsw | fast |fastcc|optsize|<vscale x |<3 x |"
        "<1 x |bfloat|fp128| i129|@llvm.fshl.v|@llvm.fshl.i64|@llvm.ctlz.|@llvm.memset.");
    /* What belongs to one target stays out, and so does what only the verifier would take. */
    static cg_pattern_t misuse =
        CG_PATTERN("llvm\\.(x86|trap|vector\\.interleave2\\.v\\d*[13579]\\D|vscale\\.(v|nx)|"
                   "memset\\.p0\\.(v|nx)|vector\\.reduce\\.add\\.i)");
    g_assert_false(cg_pattern_matches(&misuse, all->str));
}

static void test_intrinsics(gconstpointer toolchain)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autofree char *names =
        carry_out(executor, (cg_grow_request_t){.kind = CG_GROW_LIST}, (const char *[]){NULL});
    assert_has_each(names,
                    "llvm.abs\n|\nllvm.vp.load\n|\n+llvm.aarch64.neon.addp\n|\n+llvm.xcore.zext\n");
    const char *const wanted[] = {"llvm.smul.fix",
                                  "llvm.masked.gather",
                                  "llvm.fptosi.sat",
                                  "llvm.experimental.constrained.fadd",
                                  "llvm.x86.sse2.pmadd.wd",
                                  "llvm.no.such.thing",
                                  "llvm.experimental.stackmap",
                                  "llvm.powi",
                                  "llvm.vp.fma",
                                  "llvm.pseudoprobe",
                                  "llvm.vp.add",
                                  "llvm.vp.reduce.fmax",
                                  "llvm.get.active.lane.mask",
                                  NULL};
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint seed = 0; seed < 8; seed++) {
        g_autofree char *calls =
            carry_out(executor, (cg_grow_request_t){CG_GROW_CALL, .seed = seed}, wanted);
        assert_valid(executor, calls);
        g_string_append(all, calls);
    }
    assert_has_each(all->str, "@g0_1(|@g1_2(|@g2_3(|@g3_4(|@g4_5(|strictfp");
    assert_has_each(all->str, "@llvm.powi.f|call void @llvm.pseudoprobe(i64 ");
    g_assert_true(!strstr(names, "\nllvm.vp.fma\n") || strstr(all->str, "@llvm.vp.fma.v"));
    static cg_pattern_t misuse =
        CG_PATTERN("@g5_|stackmap|powi\\.v|vp\\.fma\\.v\\d+[ip]|pseudoprobe.*%|"
                   "vp\\.add\\.v\\d+[fp]|fmax\\.v\\d+[ip]|lane\\.mask\\.\\w+\\.v");
    g_assert_false(cg_pattern_matches(&misuse, all->str));
}

static void test_cut(gconstpointer toolchain)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autofree char *cut = carry_out(executor, (cg_grow_request_t){CG_GROW_CUT, .count = COUNT},
                                     (const char *[]){parent, NULL});
    assert_has_each(cut, "define i32 @g0_1(|@table = |@llvm.fshl.i32");
    g_assert_true(!strstr(cut, "x86") && !strstr(cut, "@unused"));
    g_autofree char *alone = carry_out(executor, (cg_grow_request_t){.kind = CG_GROW_ISOLATE},
                                       (const char *[]){parent, "x86", NULL});
    assert_has_each(alone, "define i32 @f(|@llvm.x86.sse42.crc32.32.32");
    g_assert_true(!strstr(alone, "fshl") && !strstr(alone, "@table"));
    g_assert_null(carry_out(executor, (cg_grow_request_t){.kind = CG_GROW_CUT},
                            (const char *[]){"define", NULL}));
}

static guint skip_percent_of(const cg_steering_t *steering, const char *code, guint selector)
{
    g_autoptr(GArray) traits = cg_steering_traits(cg_span_of(code), selector);
    return cg_steering_skip_percent(steering, traits);
}

static void test_steering(void)
{
    static const char *const lines[] = {"  %1 = frem <3 x bfloat> %a, %b\n  store i32 0, ptr %p\n",
                                        "  %1 = frem float %a, %b\n  store i32 0, ptr %p\n",
                                        "  %1 = add <3 x i8> %a, %b\n  store i32 0, ptr %p\n"};
    g_autofree cg_steering_t *steering = g_new0(cg_steering_t, 1);
    for (guint i = 0; i < 1000; i++) {
        guint which = i % 20 ? 1 + i % 2 : 0;
        g_autoptr(GArray) traits = cg_steering_traits(cg_span_of(lines[which]), 0);
        cg_steering_learn(steering, traits, which == 0);
    }
    g_assert_cmpuint(skip_percent_of(steering, "  %x = frem <5 x bfloat> %c, %d\n", 0), >, 90);
    g_assert_cmpuint(skip_percent_of(steering, lines[0], 0), <, 100);
    g_assert_cmpuint(skip_percent_of(steering, lines[0], 1), ==, 0);
    g_assert_cmpuint(skip_percent_of(steering, lines[1], 0), ==, 0);
    g_assert_cmpuint(skip_percent_of(steering, lines[2], 0), ==, 0);
}

static void test_yield(void)
{
    g_autoptr(GArray) yields = g_array_new(FALSE, FALSE, sizeof(cg_backend_yield_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    *cg_yield_of(yields, "x86") = (cg_backend_yield_t){"x86", 100, 0};
    *cg_yield_of(yields, "aarch64") = (cg_backend_yield_t){"aarch64", 100, 50};
    guint turns[2][2] = {{0}};
    for (guint i = 0; i < 2000; i++)
        turns[i % 2][cg_yield_choose(yields, (gboolean)(i % 2), random)]++;
    g_assert_cmpuint(turns[0][1], >, 3UL * turns[0][0]);
    g_assert_cmpuint(turns[0][0], >, 50);
    g_assert_cmpuint(MIN(turns[1][0], turns[1][1]), >, 400);
}

static void test_lineage(void)
{
    g_autoptr(cg_grown_t) child = cg_record_new(&cg_grown_record);
    g_autoptr(cg_grown_t) grandchild = cg_record_new(&cg_grown_record);
    child->text = g_strdup("a");
    cg_grown_set_parent(child, "tests/ported from gcc.ll");
    g_autoptr(cg_entry_t) entry = cg_grown_entry(child);
    cg_grown_set_parent(grandchild, entry->name);
    g_assert_true(g_str_has_prefix(entry->name, grandchild->parent));
    g_assert_null(strchr(grandchild->parent, ' '));
    g_assert_cmpstr(grandchild->origin, ==, "tests/ported from gcc.ll");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        GTestDataFunc run;
    } tests[] = {{"made", test_made}, {"intrinsics", test_intrinsics}, {"cut", test_cut}};
    g_test_init(&argc, &argv, NULL);
    g_autoptr(GArray) installed = cg_toolchain_list();
    CG_EACH (const cg_toolchain_t, toolchain, installed) {
        for (size_t i = 0; *toolchain->library && i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path = g_strdup_printf("/grow/%s-%.6s/%s", toolchain->version,
                                                    toolchain->build, tests[i].name);
            g_test_add_data_func(path, toolchain, tests[i].run);
        }
    }
    g_test_add_func("/grow/steering", test_steering);
    g_test_add_func("/grow/yield", test_yield);
    g_test_add_func("/grow/lineage", test_lineage);
    return g_test_run();
}
