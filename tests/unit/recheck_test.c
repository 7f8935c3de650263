#include "worker/slot/recheck.h"

enum {
    CONFIGS = 12,
    MODULES = 3000,
    LLC_START_US = 30000
};

typedef struct {
    guint64 runner_us, tools_us;
    guint rechecks[CONFIGS + 1];
    guint64 trace; /* differs if other jobs were rechecked */
} sample_t;

/* A sweep in which configuration 1 never passes, and the tools always agree. */
static sample_t sweep(guint32 seed, guint32 longest_job_us)
{
    g_autoptr(cg_recheck_t) recheck = cg_recheck_new(seed);
    g_autoptr(GArray) configs = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 config = 1; config <= CONFIGS; config++)
        g_array_append_val(configs, config);
    GRand *costs = g_rand_new_with_seed(longest_job_us);
    sample_t sample = {0};
    for (guint module = 0; module < MODULES; module++) {
        cg_hash_t hash = cg_hash(&module, sizeof module);
        cg_recheck_choose(recheck, &hash, configs);
        for (guint32 config = 1; config <= CONFIGS; config++) {
            guint64 cost = (guint64)g_rand_int_range(costs, 500, (gint32)longest_job_us);
            sample.runner_us += cost;
            cg_recheck_earn(recheck, cost);
            if (config == 1 || !cg_recheck_is_due(recheck, config, cost))
                continue;
            cg_recheck_record(recheck, config, cost, cost + LLC_START_US, TRUE);
            sample.tools_us += cost + LLC_START_US;
            sample.rechecks[config]++;
            sample.trace = sample.trace * 31 + (guint64)module * CONFIGS + config;
        }
    }
    g_rand_free(costs);
    return sample;
}

static void test_share_and_spread(void)
{
    for (guint32 longest = 1000; longest <= 10000000; longest *= 10) {
        sample_t sample = sweep(1, longest);
        g_assert_cmpuint(sample.tools_us * 100, <=, sample.runner_us * CG_RECHECK_PERCENT);
        g_assert_cmpuint(sample.tools_us * 100, >=, sample.runner_us * (CG_RECHECK_PERCENT - 1));
        for (guint config = 2; config <= CONFIGS; config++)
            g_assert_cmpuint(sample.rechecks[config], >, 0);
    }
}

static void test_seed(void)
{
    g_assert_cmpuint(sweep(7, 5000).trace, ==, sweep(7, 5000).trace);
    g_assert_cmpuint(sweep(7, 5000).trace, !=, sweep(8, 5000).trace);
}

static void test_follow_ups_end(void)
{
    g_autoptr(cg_recheck_t) recheck = cg_recheck_new(1);
    cg_recheck_record(recheck, 5, 1000, LLC_START_US, FALSE);
    g_assert_false(cg_recheck_is_due(recheck, 4, 1000));
    guint count = 0;
    for (; count < 100 && cg_recheck_is_due(recheck, 5, 1000); count++)
        cg_recheck_record(recheck, 5, 1000, LLC_START_US, TRUE);
    g_assert_cmpuint(count, ==, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/recheck/share and spread", test_share_and_spread);
    g_test_add_func("/recheck/seed", test_seed);
    g_test_add_func("/recheck/follow-ups", test_follow_ups_end);
    return g_test_run();
}
