/* Rows and messages: what goes in comes out, and damage is refused. */
#include <string.h>

#include "proto/base/error.h"
#include "proto/format/compression.h"
#include "proto/format/wire.h"

enum {
    ROUNDS = 200,
    FINDINGS = 5
};

static guint32 below(GRand *random, gint32 end)
{
    return (guint32)g_rand_int_range(random, 0, end);
}

static cg_cell_t random_cell(GRand *random, guint32 config)
{
    cg_cell_t cell = {.config = config, .outcome = (guint8)below(random, CG_OUTCOMES)};
    if (cg_outcome_is_failure(cell.outcome))
        cell.finding = 1 + below(random, FINDINGS);
    if (below(random, 4))
        return cell;
    cell.reason = (guint8)below(random, CG_REASONS);
    cell.dropped = g_rand_int(random);
    cell.limit = g_rand_int(random);
    cell.cut_short = (guint8)below(random, 2);
    cell.unmasked_count = (guint8)below(random, CG_UNMASK_MAX + 1);
    for (guint i = 0; i < cell.unmasked_count; i++)
        cell.unmasked[i] = 1 + below(random, FINDINGS);
    return cell;
}

/* Sorted, with gaps and with runs of equal results. */
static cg_row_t *random_row(GRand *random)
{
    cg_row_t *row = cg_row_new();
    for (guint32 config = 1 + below(random, 300), runs = below(random, 12); runs; runs--) {
        cg_cell_t cell = random_cell(random, config + below(random, 2));
        for (guint left = 1 + below(random, below(random, 8) ? 4 : 600); left;
             left--, cell.config++)
            g_array_append_val(row->cells, cell);
        config = cell.config;
    }
    row->complaint = below(random, 2) ? g_strdup("line 1: error: \xff") : NULL;
    row->forced_in = below(random, 3);
    return row;
}

static void assert_same_rows(const cg_row_t *a, const cg_row_t *b)
{
    g_assert_cmpuint(a->cells->len, ==, b->cells->len);
    for (guint i = 0; i < a->cells->len; i++)
        g_assert_cmpmem(&g_array_index(a->cells, cg_cell_t, i), sizeof(cg_cell_t),
                        &g_array_index(b->cells, cg_cell_t, i), sizeof(cg_cell_t));
    g_assert_cmpstr(a->complaint, ==, b->complaint);
    g_assert_cmpuint(a->forced_in, ==, b->forced_in);
}

static void test_later_pieces_win_and_repeats_change_nothing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(cg_row_t) first = random_row(random);
        g_autoptr(cg_row_t) second = random_row(random);
        g_autoptr(cg_row_t) once = cg_row_new();
        g_autoptr(cg_row_t) twice = cg_row_new();
        g_autoptr(GByteArray) stored = g_byte_array_new();
        cg_row_encode(first, stored);
        cg_row_encode(second, stored);
        g_assert_true(cg_row_decode(once, stored->data, stored->len, NULL));
        cg_row_encode(second, stored);
        g_assert_true(cg_row_decode(twice, stored->data, stored->len, NULL));
        assert_same_rows(once, twice);
        for (guint i = 0; i < once->cells->len; i++) {
            const cg_cell_t *cell = &g_array_index(once->cells, cg_cell_t, i);
            const cg_cell_t *later = cg_row_find(second, cell->config);
            g_assert_cmpmem(cell, sizeof *cell, later ? later : cg_row_find(first, cell->config),
                            sizeof *cell);
        }
    }
}

static void test_reuse_respects_limits(void)
{
    cg_cell_t timeout = {.outcome = CG_TIMEOUT, .limit = 1000};
    cg_cell_t memory = {.outcome = CG_MEMORY, .limit = 64};
    cg_cell_t killed = {.outcome = CG_SKIPPED, .reason = CG_REASON_KILLED};
    g_assert_true(cg_cell_is_reusable(&timeout, (cg_limits_t){1000, 9999}));
    g_assert_false(cg_cell_is_reusable(&timeout, (cg_limits_t){1001, 1}));
    g_assert_true(cg_cell_is_reusable(&memory, (cg_limits_t){9999, 32}));
    g_assert_false(cg_cell_is_reusable(&memory, (cg_limits_t){1, 65}));
    g_assert_false(cg_cell_is_reusable(&killed, (cg_limits_t){1, 1}));
}

static cg_message_t *random_answer(GRand *random)
{
    cg_message_t *message = cg_message_new(CG_MESSAGE_ANSWER, g_rand_int(random));
    for (guint64 i = 0; i < FINDINGS; i++)
        g_array_append_vals(message->hints, &(cg_hint_t){G_MAXUINT64 - i, i, 1}, 1);
    g_array_append_vals(message->reached, (guint64[]){7, 300, 1ULL << 32 | 5}, 3);
    cg_finding_t *finding = g_new0(cg_finding_t, 1);
    finding->config = cg_config_blank();
    finding->key = G_MAXUINT64;
    finding->reproducer = g_bytes_new_static("BC\0\1", 4);
    g_ptr_array_add(message->findings, finding);
    for (guint i = 0, count = below(random, 4); i < count; i++)
        cg_message_add_item(message, (cg_item_t){.place = i,
                                                 .entry = cg_entry_new("a\n\xff.ll"),
                                                 .row = random_row(random)});
    return message;
}

static void test_messages_round_trip(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(cg_message_t) sent = random_answer(random);
        g_autoptr(GBytes) frame = cg_message_encode(sent);
        g_autoptr(cg_message_t) got = cg_message_decode(frame, NULL);
        g_assert_cmpuint(got->task, ==, sent->task);
        g_assert_cmpuint(g_array_index(got->hints, cg_hint_t, 1).key, ==, G_MAXUINT64 - 1);
        g_assert_cmpuint(g_array_index(got->reached, guint64, 2), ==, 1ULL << 32 | 5);
        const cg_finding_t *finding = got->findings->pdata[0];
        g_assert_cmpuint(finding->key, ==, G_MAXUINT64);
        g_assert_cmpuint(g_bytes_get_size(finding->reproducer), ==, 4);
        g_assert_cmpuint(got->items->len, ==, sent->items->len);
        for (guint i = 0; i < got->items->len; i++) {
            const cg_item_t *item = &g_array_index(got->items, cg_item_t, i);
            g_assert_cmpstr(item->entry->name, ==, "a\n\xff.ll");
            assert_same_rows(item->row, g_array_index(sent->items, cg_item_t, i).row);
        }
    }
}

static void assert_refused(GBytes *content, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(cg_message_parse(content, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_FORMAT);
    g_assert_nonnull(strstr(error->message, words));
}

static void test_damage_is_refused(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(cg_message_t) sent = random_answer(random);
    g_autoptr(GBytes) frame = cg_message_encode(sent);
    g_autoptr(GBytes) content = cg_decompress(frame, 1 << 20, NULL);
    for (gsize size = 1; size < g_bytes_get_size(content); size++) {
        g_autoptr(GBytes) start = g_bytes_new_from_bytes(content, 0, size);
        assert_refused(start, "corrupt");
    }
    const guint8 newer[] = {CG_WIRE_VERSION + 1, 0, 0, 0, 0, 0, 0, 0, 0};
    g_autoptr(GBytes) future = g_bytes_new_static(newer, sizeof newer);
    assert_refused(future, "another release");
}

static void test_a_cell_needs_its_finding(void)
{
    g_autoptr(cg_message_t) sent = cg_message_new(CG_MESSAGE_ANSWER, 1);
    cg_row_t *row = cg_row_new();
    g_array_append_vals(row->cells, &(cg_cell_t){.config = 1, .finding = 1, .outcome = CG_FATAL},
                        1);
    cg_message_add_item(sent, (cg_item_t){.row = row});
    g_autoptr(GBytes) frame = cg_message_encode(sent);
    g_assert_null(cg_message_decode(frame, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/row/pieces", test_later_pieces_win_and_repeats_change_nothing);
    g_test_add_func("/row/reuse", test_reuse_respects_limits);
    g_test_add_func("/wire/round-trip", test_messages_round_trip);
    g_test_add_func("/wire/damage", test_damage_is_refused);
    g_test_add_func("/wire/dangling-finding", test_a_cell_needs_its_finding);
    return g_test_run();
}
