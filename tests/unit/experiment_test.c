/* Every experiment of the table, on a real failure of LLVM 19. */
#include "worker/lib/experiments/experiment.h"

static const char module[] = "define void @mask(ptr %p) {\n"
                             "  store <4 x i1> <i1 1, i1 1, i1 1, i1 1>, ptr %p\n  ret void\n}\n";

static void test_results_carry_their_weight(void)
{
    cg_toolchain_t llvm;
    if (!cg_toolchain_find("19", NULL, &llvm, NULL)) {
        g_test_skip("LLVM 19 is not installed");
        return;
    }
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm);
    g_autoptr(GBytes) reproducer = g_bytes_new_static(module, sizeof module - 1);
    cg_finding_t finding = {.weight = 0x1234,
                            .config = cg_config_blank(),
                            .own_triple = "",
                            .foreign = "",
                            .limits = {20000, 2048},
                            .reproducer = reproducer};
    finding.config.build = llvm.build;
    finding.config.triple = g_intern_string("hexagon");
    finding.config.opt = g_intern_string("2");
    g_auto(cg_result_t) compiled = {0};
    cg_job_t job = {.config = &finding.config, .module = reproducer, .limits = finding.limits};
    g_assert_true(cg_executor_run(executor, &job, &compiled, NULL));
    finding.text = compiled.text;

    g_autoptr(cg_target_table_t) targets = cg_target_table_load((const char *const[]){NULL}, NULL);
    cg_experiment_input_t input = {executor, &finding, targets, .seconds = 0.001};
    void *results[CG_EXPERIMENTS];
    for (cg_experiment_kind_t kind = 0; kind < CG_EXPERIMENTS; kind++) {
        const cg_record_t *record = cg_experiments[kind].record;
        g_assert_cmpstr(record->fields[0].name, ==, "weight");
        g_assert_cmpuint(record->fields[0].offset, ==, 0);
        void *result = cg_experiment_run(kind, &input, NULL);
        g_autoptr(json_t) sent = cg_record_to_json(record, result);
        cg_record_unref(result);
        results[kind] = cg_record_read(record, sent, NULL);
        g_assert_cmpuint(*(guint64 *)results[kind], ==, finding.weight);
    }
    g_assert_cmpint(((cg_examination_t *)results[CG_EXAMINE])->confirmation, ==, CG_CONFIRMED);
    g_assert_cmpint(((cg_replay_t *)results[CG_REPLAY])->result, ==, CG_REPLAY_SAME);
    for (cg_experiment_kind_t kind = 0; kind < CG_EXPERIMENTS; kind++)
        cg_record_unref(results[kind]);
}

#define F(attributes, body) "define i32 @f(i32 %a) " attributes " {\n" body "  ret i32 %a\n}\n"
#define CALL(name, type)                                                                           \
    "declare i32 @" name "(i32, " type                                                             \
    ") nounwind\n" F("", "  call i32 @" name "(i32 %a, " type " 1)\n")

/* Each module is said to crash another build. REMARK is "" if the replay passes. */
static const struct question {
    const char *module, *remark;
    gboolean is_minimal, is_invalid;
    cg_isel_t isel;
} questions[] = {
    {F("\"target-cpu\"=\"next\"", ""), .remark = "'next' is not a recognized processor"},
    {F("\"target-features\"=\"+next\"", ""), .remark = "'+next' is not a recognized feature"},
    {F("\"target-features\"=\"+warned\"", ""), .remark = ""},
    {F("nextattribute", ""), "it does not know nextattribute", .is_minimal = TRUE},
    {F("nextattribute", ""), .remark = ""},
    {"declare void @llvm.trap() nextattribute\n" F("", "  call void @llvm.trap()\n"), "",
     .is_minimal = TRUE},
    {F("\"frame-pointer\"=\"all\" \"next-one\"", ""), "it does not know the attribute \"next-one\"",
     .is_minimal = TRUE},
    {F("#0 section \"next-one\"", "") "attributes #0 = { \"frame-pointer\"=\"all\" }\n", "",
     .is_minimal = TRUE},
    {CALL("llvm.next.i32", "i32"), .remark = "it does not know llvm.next.i32"},
    {CALL("llvm.smax.i32", "i32"), .remark = ""},
    {"declare i32 @llvm.experimental.deoptimize.i32(...)\n" F("", ""), .remark = ""},
    {CALL("llvm.smax.i32", "i64"), "Intrinsic has incorrect argument type!", .is_invalid = TRUE},
    {F("", "  call i32 @llvm.smax.i32(i32 %a, i64 1)\n"), "invalid intrinsic signature",
     .is_invalid = TRUE},
    {F("", "  %b = add i32 %b, 1\n") "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info "
                                     "Version\", i32 3}\n",
     "Only PHI nodes may reference their own value!", .is_invalid = TRUE},
    {F("", "  %b = 1\n"), .remark = "expected instruction opcode"},
    {F("", ""), "", .isel = CG_ISEL_GLOBAL_FALLBACK},
    {F("", "  callbr void asm \"\", \"\"() to label %b []\nb:\n"), "its GlobalISel gives up",
     .isel = CG_ISEL_GLOBAL_FALLBACK},
};

static void test_replay_needs_understanding(void)
{
    cg_toolchain_t llvm;
    if (!cg_toolchain_find("19", NULL, &llvm, NULL)) {
        g_test_skip("LLVM 19 is not installed");
        return;
    }
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm);
    for (const struct question *at = questions; at < questions + G_N_ELEMENTS(questions); at++) {
        g_autoptr(GBytes) reproducer = g_bytes_new_static(at->module, strlen(at->module));
        cg_finding_t finding = {.config = cg_config_blank(),
                                .text = "'+warned' is not a recognized feature\nLLVM ERROR: oops\n",
                                .limits = {20000, 2048},
                                .is_minimal = at->is_minimal,
                                .reproducer = reproducer};
        finding.config.triple = g_intern_string("aarch64");
        finding.config.isel = at->isel;
        g_autoptr(cg_replay_t) replay = cg_experiment_run(
            CG_REPLAY, &(cg_experiment_input_t){executor, .finding = &finding}, NULL);
        g_autofree char *start = g_strndup(replay->remark, MAX(strlen(at->remark), 1));
        g_assert_cmpstr(start, ==, at->remark);
        g_assert_cmpint(replay->result, ==, *at->remark ? CG_REPLAY_UNKNOWN : CG_REPLAY_PASSES);
        g_assert_cmpint(replay->is_invalid, ==, at->is_invalid);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/experiment/weight", test_results_carry_their_weight);
    g_test_add_func("/experiment/replay", test_replay_needs_understanding);
    return g_test_run();
}
