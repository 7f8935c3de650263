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
    cg_experiment_input_t input = {executor, &finding, targets, 0.001};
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

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/experiment/weight", test_results_carry_their_weight);
    return g_test_run();
}
