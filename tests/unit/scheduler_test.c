/* The scheduler, against seeded grids that answer in part, twice, or never. */
#include "coordinator/schedule/scheduler.h"

enum {
    LEVELS = 4,
    CONFIGS = 3 * LEVELS,
    MODULES = 60
};

static cg_scheduler_t *new_scheduler(guint32 seed)
{
    static const char *const triples[] = {"x86_64", "avr", "lanai"};
    static const char *const levels[LEVELS] = {"0", "1", "2", "3"};
    cg_scheduler_t *scheduler = cg_scheduler_new(seed);
    for (guint32 i = 0; i < CONFIGS; i++) {
        cg_config_t config = cg_config_blank();
        config.triple = triples[i / LEVELS];
        config.opt = levels[i % LEVELS];
        cg_scheduler_declare(scheduler, i + 1, &config);
    }
    return scheduler;
}

static void add_module(cg_scheduler_t *scheduler, guint64 index, guint64 size)
{
    cg_entry_t *entry = cg_entry_new("folder/module");
    entry->hash = cg_hash(&index, sizeof index);
    entry->index = index;
    entry->size = size;
    entry->configs = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (guint32 number = 1; number <= CONFIGS; number++)
        g_array_append_val(entry->configs, number);
    cg_scheduler_add(scheduler, entry);
}

/* An answer for each job with the chance SHARE, whether the part owes it or not. */
static cg_row_t *answer(GRand *random, double share, cg_outcome_t outcome)
{
    cg_row_t *row = cg_row_new();
    for (guint32 number = 1; number <= CONFIGS; number++) {
        if (g_rand_double(random) < share)
            g_array_append_vals(row->cells, &(cg_cell_t){.config = number, .outcome = outcome}, 1);
    }
    return row;
}

static void settle_some(cg_scheduler_t *scheduler, GRand *random, GArray *shard,
                        guint settled[MODULES][CONFIGS + 1])
{
    for (guint i = 0; i < shard->len; i++) {
        cg_shard_item_t *assigned = &g_array_index(shard, cg_shard_item_t, i);
        gboolean is_invalid = assigned->entry->index % 7 == 0;
        g_autoptr(cg_row_t) row = answer(random, 0.6, is_invalid ? CG_INVALID : CG_OK);
        cg_scheduler_settle(scheduler, assigned, row, is_invalid);
        for (guint k = 0; k < row->cells->len; k++)
            settled[assigned->entry->index][g_array_index(row->cells, cg_cell_t, k).config]++;
    }
    cg_scheduler_charge(scheduler, (guint64)g_rand_int_range(random, 0, 100000));
}

static void run_unreliable_grid(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(cg_scheduler_t) scheduler = new_scheduler(seed);
    g_autoptr(GPtrArray) leased = g_ptr_array_new();
    guint slots = (guint)g_rand_int_range(random, 1, 40);
    guint settled[MODULES][CONFIGS + 1] = {{0}};
    for (guint64 added = 0; added < MODULES || !cg_scheduler_is_empty(scheduler);) {
        if (added < MODULES)
            add_module(scheduler, added++, 1ULL << g_rand_int_range(random, 4, 24));
        while (leased->len < slots && cg_scheduler_has_shard(scheduler))
            g_ptr_array_add(leased, cg_scheduler_take(scheduler, slots));
        /* Work that is left is always on its way or to be had. */
        g_assert_cmpuint(leased->len, >, 0);
        guint at = (guint)g_rand_int_range(random, 0, (gint32)leased->len);
        if (g_rand_int_range(random, 0, 5))
            settle_some(scheduler, random, leased->pdata[at], settled);
        if (g_rand_boolean(random))
            cg_scheduler_release(scheduler, g_ptr_array_remove_index_fast(leased, at));
    }
    for (guint module = 0; module < MODULES; module++) {
        for (guint number = 1; number <= CONFIGS; number++)
            g_assert_cmpuint(settled[module][number], ==, 1);
    }
    g_assert_cmpfloat(ABS(cg_scheduler_share_left(scheduler)), <, 1e-9);
}

static void test_every_job_is_settled_once(void)
{
    for (guint32 seed = 0; seed < 40; seed++)
        run_unreliable_grid(seed);
}

static void test_an_invalid_module_is_handed_out_once(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(cg_scheduler_t) scheduler = new_scheduler(1);
    add_module(scheduler, 0, 10 << 20);
    GArray *shard = cg_scheduler_take(scheduler, 256);
    g_assert_null(cg_scheduler_take(scheduler, 256));
    g_autoptr(cg_row_t) row = answer(random, 1, CG_INVALID);
    g_assert_true(
        cg_scheduler_settle(scheduler, &g_array_index(shard, cg_shard_item_t, 0), row, TRUE));
    g_assert_cmpuint(row->cells->len, ==, CONFIGS);
    cg_scheduler_release(scheduler, shard);
    g_assert_true(cg_scheduler_is_empty(scheduler));
}

/* Lane 1 gives a bug for every fifth module at its first level, and nothing else gives any. */
static void test_scouts_go_small_first_and_where_bugs_are(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(cg_scheduler_t) scheduler = new_scheduler(1);
    for (guint64 i = 0; i < 200; i++)
        add_module(scheduler, i, 3000 - 10 * i);
    guint scouts[CONFIGS + 1] = {0};
    for (guint64 next = 200; next > 0;) {
        GArray *shard = cg_scheduler_take(scheduler, 1);
        for (guint i = 0; i < shard->len && next > 0; i++) {
            cg_shard_item_t *assigned = &g_array_index(shard, cg_shard_item_t, i);
            g_assert_cmpuint(assigned->entry->index, ==, --next);
            for (guint k = 0; k < assigned->configs->len; k++) {
                guint32 number = g_array_index(assigned->configs, guint32, k);
                scouts[number]++;
                if (number == LEVELS + 1 && next % 5 == 0)
                    cg_scheduler_reward(scheduler, assigned, number);
            }
            g_autoptr(cg_row_t) row = answer(random, 1, CG_OK);
            cg_scheduler_settle(scheduler, assigned, row, FALSE);
        }
        cg_scheduler_release(scheduler, shard);
    }
    g_assert_cmpuint(scouts[LEVELS + 1], >, 130);
    g_assert_cmpuint(MIN(scouts[1], scouts[2 * LEVELS + 1]), >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/exactly-once", test_every_job_is_settled_once);
    g_test_add_func("/scheduler/invalid", test_an_invalid_module_is_handed_out_once);
    g_test_add_func("/scheduler/scouting", test_scouts_go_small_first_and_where_bugs_are);
    return g_test_run();
}
