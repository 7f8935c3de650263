/* The rates of growing, from the records of its runs. */
#include "coordinator/lib/report/model.h"

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, cg_record_unref);
}

/* A run of two slots for AVR. FOUND_AT ends in 0. */
static void add(GHashTable *table, guint32 sweep, guint32 part, double seconds,
                const guint32 *found_at)
{
    cg_growth_t *run = cg_record_new(&cg_growth_record);
    run->sweep = sweep;
    run->part = part;
    run->seconds = seconds;
    for (; *found_at; found_at++)
        g_array_append_vals(run->found_at, found_at, 1);
    cg_backend_yield_t yield = {.backend = g_intern_static_string("avr"),
                                .seconds = 2 * seconds,
                                .bugs = run->found_at->len};
    g_array_append_val(run->backends, yield);
    g_hash_table_insert(table, g_strdup_printf("%u", g_hash_table_size(table) + 1), run);
}

static void halves_span_a_requeue(void)
{
    g_autoptr(GHashTable) table = new_table();
    add(table, 1, 1, 900, (guint32[]){1, 2, 3, 4, 5, 6, 0});
    add(table, 2, 1, 1700, (guint32[]){10, 899, 900, 0});
    add(table, 2, 2, 1800, (guint32[]){10, 20, 0});
    add(table, 2, 1, 100, (guint32[]){1, 0});
    g_autoptr(cg_report_growth_t) growth = cg_record_new(&cg_report_growth_record);
    cg_growth_add_runs(growth, table, 2);
    g_assert_cmpuint(growth->latest_sweep, ==, 2);
    g_assert_cmpfloat_with_epsilon(growth->first_half.per_slot_hour, 4, 1e-9);
    g_assert_cmpfloat_with_epsilon(growth->second_half.per_slot_hour, 2, 1e-9);
    const cg_growth_backend_t *avr = &g_array_index(growth->backends, cg_growth_backend_t, 0);
    g_assert_cmpfloat_with_epsilon(avr->latest.per_slot_hour, 3, 1e-9);
    g_assert_cmpfloat_with_epsilon(avr->all.per_slot_hour, 4.8, 1e-9);

    g_autoptr(cg_report_growth_t) earlier = cg_record_new(&cg_report_growth_record);
    cg_growth_add_runs(earlier, table, 1);
    g_assert_cmpuint(earlier->runs->len, ==, 1);
    g_assert_cmpuint(earlier->first_half.new_ids, ==, 6);
    g_assert_cmpfloat(earlier->second_half.per_slot_hour, ==, 0);
}

static void halves_are_equal_and_hold_every_id(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(GHashTable) table = new_table();
        guint runs = (guint)g_rand_int_range(random, 1, 13);
        for (guint i = 0; i < runs; i++) {
            guint32 second = (guint32)g_rand_int_range(random, 1, 100);
            add(table, 1, (guint32)g_rand_int_range(random, 1, 4),
                g_rand_boolean(random) ? g_rand_double_range(random, 0, 100) : 0,
                (guint32[]){second, 0});
        }
        g_autoptr(cg_report_growth_t) growth = cg_record_new(&cg_report_growth_record);
        cg_growth_add_runs(growth, table, 1);
        g_assert_cmpuint(growth->first_half.new_ids + growth->second_half.new_ids, ==, runs);
        g_assert_cmpfloat_with_epsilon(growth->first_half.slot_seconds,
                                       growth->second_half.slot_seconds, 1e-6);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/growth-rate/halves-span-a-requeue", halves_span_a_requeue);
    g_test_add_func("/growth-rate/halves-are-equal", halves_are_equal_and_hold_every_id);
    return g_test_run();
}
