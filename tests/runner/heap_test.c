#include "worker/runner/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/runner/harness.h"
#include "tests/runner/model.h"

/* The compiler believes that malloc calls nothing in this file. */
static volatile unsigned exhaustions;

static void count_exhaustion(void)
{
    exhaustions++;
}

static void start_job(size_t limit)
{
    g_assert_true(heap_init(limit, count_exhaustion));
    heap_use(HEAP_JOB);
}

static size_t used_bytes(heap_t heap)
{
    return (size_t)(heap_range(heap).end - heap_range(heap).start);
}

/* Of the first SIZE bytes of the job's heap. */
static size_t resident_bytes(size_t size)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), resident = 0;
    char *states = heap_reserve(size / page_size);
    g_assert_cmpint(mincore(heap_range(HEAP_JOB).start, size, (unsigned char *)states), ==, 0);
    for (size_t i = 0; i < size / page_size; i++)
        resident += states[i] & 1 ? page_size : 0;
    return resident;
}

/* Hides where a pointer came from, so that the compiler accepts its misuse. */
static void *opaque(void *pointer)
{
    void *volatile hidden = pointer;
    return hidden;
}

static void test_random_calls(void)
{
    start_job(1024 * MIB);
    for (unsigned seed = 1; seed <= 20; seed++) {
        model_t model = {0};
        seed_random(seed);
        model_run(&model, HEAP_JOB, 5000, 4 + seed % 12);
        model_check(&model);
        heap_reset(HEAP_JOB);
    }
}

static void test_random_large_calls(void)
{
    start_job(1024 * MIB);
    model_t model = {0};
    seed_random(1);
    model_run(&model, HEAP_JOB, 1200, 23);
    model_check(&model);
}

static void test_blocks_cross_arenas(void)
{
    start_job(1024 * MIB);
    model_t model = {0};
    seed_random(1);
    for (unsigned round = 0; round < 200; round++)
        model_run(&model, (heap_t)random_below(HEAPS), 100, 10);
    model_check(&model);
}

static uint64_t addresses_of_job(unsigned seed)
{
    model_t model = {0};
    heap_reset(HEAP_JOB);
    seed_random(seed);
    model_run(&model, HEAP_JOB, 2000, 14);
    return model.address_hash;
}

static void test_addresses_repeat(void)
{
    start_job(1024 * MIB);
    uint64_t first = addresses_of_job(1);
    g_assert_cmpuint(addresses_of_job(2), !=, first);
    g_assert_cmpuint(addresses_of_job(1), ==, first);
}

static void test_size_classes(void)
{
    start_job(1024 * MIB);
    for (size_t size = 0; size < 128 * MIB; size += 1 + size / 512) {
        char *block = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
        size_t usable = malloc_usable_size(block);
        g_assert_cmpuint(usable, >=, size);
        g_assert_cmpuint(usable, <=, size + size / 4 + 24);
        g_assert_true(block + usable == heap_range(HEAP_JOB).end);
        g_assert_true(realloc(opaque(block), usable) == block);
        heap_reset(HEAP_JOB);
    }
    g_assert_cmpuint(malloc_usable_size(NULL), ==, 0);
    free(NULL);
}

static void test_freed_blocks_are_reused(void)
{
    start_job(64 * MIB);
    for (size_t size = 1; size < 16 * MIB; size *= 3) {
        size_t used_by_first_round = 0;
        for (unsigned round = 0; round < 10; round++) {
            void *blocks[] = {malloc(size), realloc(malloc(1), size), aligned_alloc(256, size)};
            for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
                free(blocks[i]);
            if (round == 0)
                used_by_first_round = used_bytes(HEAP_JOB);
        }
        g_assert_cmpuint(used_bytes(HEAP_JOB), ==, used_by_first_round);
    }
    g_assert_cmpuint(exhaustions, ==, 0);
}

static void test_seal(void)
{
    start_job(64 * MIB);
    model_t before = {0}, after = {0};
    seed_random(1);
    model_run(&before, HEAP_PIPELINES, 2000, 10);
    char *start = heap_seal(HEAP_PIPELINES);
    model_run(&after, HEAP_PIPELINES, 2000, 10);
    char *end = heap_seal(HEAP_PIPELINES);
    for (const struct block *block = after.blocks; block < after.blocks + MODEL_BLOCKS; block++)
        g_assert_true(!block->start || (block->start > start && block->start + block->size <= end));
    model_check(&before);
}

/* Allocates blocks of SIZE bytes until the heap refuses, and returns how many bytes it gave. */
static size_t fill_heap(size_t size)
{
    size_t total = 0;
    exhaustions = 0;
    for (void *block; (block = malloc(size));)
        total += malloc_usable_size(block);
    g_assert_cmpint(errno, ==, ENOMEM);
    g_assert_cmpuint(exhaustions, ==, 1);
    return total;
}

static void test_limit(void)
{
    const size_t limit = 32 * MIB;
    start_job(limit);
    for (size_t size = 200; size < 8 * MIB; size *= 2) {
        /* Blocks that were freed, used again or forgotten must not shift the limit. */
        free(malloc(6 * MIB));
        heap_reset(HEAP_JOB);
        for (unsigned i = 0; i < 5; i++)
            free(malloc(9 * MIB));
        size_t total = fill_heap(size);
        g_assert_cmpuint(total, <=, limit);
        g_assert_cmpuint(total + 2 * size, >=, limit - limit / 20);
        /* The freed block still has its addresses, but there is no room for its pages. */
        g_assert_cmpuint(fill_heap(9 * MIB), ==, 0);
        heap_reset(HEAP_JOB);
    }
}

static void test_limit_is_the_jobs_alone(void)
{
    start_job(8 * MIB);
    fill_heap(1000);
    heap_use(HEAP_SIGNAL);
    g_assert_nonnull(malloc(16 * MIB));
}

static void test_addresses_run_out(void)
{
    const size_t limit = 64 * MIB;
    start_job(limit);
    for (size_t size = 4 * MIB; size < 48 * MIB && !exhaustions; size += MIB)
        free(malloc(size));
    g_assert_cmpuint(exhaustions, ==, 1);
    g_assert_cmpuint(used_bytes(HEAP_JOB), >, 2 * limit);
    g_assert_cmpuint(used_bytes(HEAP_JOB), <=, 3 * limit);
}

static void test_impossible_sizes(void)
{
    start_job(32 * MIB);
    char *kept = strdup("kept");
    const size_t used = used_bytes(HEAP_JOB);
    const size_t sizes[] = {32 * MIB, SIZE_MAX / 2 + 1, SIZE_MAX - 64, SIZE_MAX - 7, SIZE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        void *block;
        exhaustions = 0;
        g_assert_null(malloc(sizes[i]));
        g_assert_null(calloc(sizes[i], 2));
        g_assert_null(realloc(opaque(kept), sizes[i]));
        g_assert_null(aligned_alloc(128, sizes[i]));
        g_assert_cmpint(posix_memalign(&block, 4096, sizes[i]), ==, ENOMEM);
        g_assert_cmpuint(exhaustions, ==, 5);
    }
    g_assert_cmpuint(used_bytes(HEAP_JOB), ==, used);
    g_assert_cmpstr(kept, ==, "kept");
    free(kept);
}

static void test_impossible_limit(void)
{
    g_assert_false(heap_init((size_t)1 << 60, count_exhaustion));
}

static void test_pages_are_given_back(void)
{
    start_job(256 * MIB);
    char *block = memset(malloc(60 * MIB), 1, 60 * MIB);
    g_assert_cmpuint(resident_bytes(128 * MIB), >=, 60 * MIB);
    free(block);
    g_assert_cmpuint(resident_bytes(128 * MIB), <=, 8 * MIB);
    memset(malloc(60 * MIB), 1, 60 * MIB);
    heap_reset(HEAP_JOB);
    g_assert_cmpuint(resident_bytes(128 * MIB), <=, 34 * MIB);
}

/* With glibc, following either of a freed block's first two pointers crashes. */
static void test_freed_blocks_hold_garbage(void)
{
    start_job(64 * MIB);
    for (heap_t owner = 0; owner < HEAPS; owner++) {
        heap_use(owner);
        uint64_t *blocks[] = {calloc(2, 8), calloc(2, 8), calloc(5, MIB)};
        heap_use(HEAP_JOB);
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
            free(opaque(blocks[i]));
            g_assert_cmphex(blocks[i][0] >> 56, !=, 0);
            g_assert_cmphex(blocks[i][1] >> 56, !=, 0);
        }
    }
}

/* No snapshot would undo what a signal handler or a warm-up did to another arena's block. */
static void test_only_jobs_spoil_foreign_blocks(void)
{
    start_job(64 * MIB);
    heap_use(HEAP_PIPELINES);
    char *block = strdup("kept");
    heap_use(HEAP_SIGNAL);
    free(opaque(block));
    g_assert_true(malloc(sizeof "kept") != block);
    g_assert_cmpstr(block, ==, "kept");
}

static void free_twice(void *block)
{
    start_job(64 * MIB);
    free(opaque(block));
    free(block);
}

static void test_double_free(void)
{
    start_job(64 * MIB);
    void *block = malloc(40), *between = malloc(40);
    free(opaque(block));
    free(between);
    free(block);
}

static void test_double_free_of_lasting_block(void)
{
    free_twice(malloc(40));
}

static void test_double_free_of_aligned_block(void)
{
    free_twice(aligned_alloc(4096, 4096));
}

static void *pointer_into_block(void)
{
    start_job(64 * MIB);
    return opaque((char *)memset(malloc(256), 1, 256) + 64);
}

static void test_invalid_free(void)
{
    free(pointer_into_block());
}

static void test_invalid_realloc(void)
{
    g_assert_nonnull(realloc(pointer_into_block(), 300));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_isolated_test("/heap/random-calls", test_random_calls);
    add_isolated_test("/heap/random-large-calls", test_random_large_calls);
    add_isolated_test("/heap/blocks-cross-arenas", test_blocks_cross_arenas);
    add_isolated_test("/heap/addresses-repeat", test_addresses_repeat);
    add_isolated_test("/heap/size-classes", test_size_classes);
    add_isolated_test("/heap/freed-blocks-are-reused", test_freed_blocks_are_reused);
    add_isolated_test("/heap/seal", test_seal);
    add_isolated_test("/heap/limit", test_limit);
    add_isolated_test("/heap/limit-is-the-jobs-alone", test_limit_is_the_jobs_alone);
    add_isolated_test("/heap/addresses-run-out", test_addresses_run_out);
    add_isolated_test("/heap/impossible-sizes", test_impossible_sizes);
    add_isolated_test("/heap/impossible-limit", test_impossible_limit);
    add_isolated_test("/heap/pages-are-given-back", test_pages_are_given_back);
    add_isolated_test("/heap/freed-blocks-hold-garbage", test_freed_blocks_hold_garbage);
    add_isolated_test("/heap/only-jobs-spoil-foreign-blocks", test_only_jobs_spoil_foreign_blocks);
    add_fatal_test("/heap/double-free", test_double_free, "free(): double free*");
    add_fatal_test("/heap/double-free-of-lasting-block", test_double_free_of_lasting_block,
                   "free(): double free*");
    add_fatal_test("/heap/double-free-of-aligned-block", test_double_free_of_aligned_block,
                   "free(): *");
    add_fatal_test("/heap/invalid-free", test_invalid_free, "free(): invalid pointer*");
    add_fatal_test("/heap/invalid-realloc", test_invalid_realloc, "realloc(): invalid pointer*");
    return g_test_run();
}
