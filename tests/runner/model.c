#include "tests/runner/model.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "tests/runner/harness.h"

static bool is_filled(const char *start, size_t size, char filling)
{
    return !size || (*start == filling && memcmp(start, start + 1, size - 1) == 0);
}

/* Every magnitude is as likely as any other. Many sizes are at the edge of a size class. */
static size_t random_size(unsigned size_bits)
{
    size_t magnitude = (size_t)1 << random_below(size_bits);
    if (magnitude < 64 || random_below(2))
        return random_below(2 * magnitude);
    return magnitude + magnitude / 4 * (1 + random_below(4)) - random_below(18);
}

static char *allocate_somehow(size_t size)
{
    size_t alignment = sizeof(void *) << random_below(11);
    void *start = NULL;
    switch (random_below(8)) {
    case 0:
        start = aligned_alloc(alignment, size);
        break;
    case 1:
        start = memalign(alignment, size);
        break;
    case 2:
        g_assert_cmpint(posix_memalign(&start, alignment, size), ==, 0);
        break;
    case 3:
        start = calloc((size + 2) / 3, 3);
        g_assert_true(start && is_filled(start, size, 0));
        return start;
    default:
        return malloc(size);
    }
    g_assert_cmpuint((uintptr_t)start % alignment, ==, 0);
    return start;
}

static void record(model_t *model, struct block *block, char *start, size_t size)
{
    g_assert_nonnull(start);
    g_assert_cmpuint((uintptr_t)start % _Alignof(max_align_t), ==, 0);
    *block = (struct block){start, malloc_usable_size(start), (char)(1 + random_below(255))};
    g_assert_cmpuint(block->size, >=, size);
    for (const struct block *other = model->blocks; other < model->blocks + MODEL_BLOCKS; other++) {
        if (other != block && other->start)
            g_assert_true(other->start + other->size < start || start + block->size < other->start);
    }
    memset(start, block->filling, block->size);
    model->address_hash = model->address_hash * 1000003 + (uintptr_t)start;
}

static void take_step(model_t *model, heap_t heap, size_t size)
{
    struct block *block = &model->blocks[random_below(MODEL_BLOCKS)];
    const struct block old = *block;
    g_assert_true(is_filled(old.start, old.size, old.filling));
    if (random_below(3) == 0) {
        char *start = realloc(old.start, size + 1);
        g_assert_true(start && is_filled(start, MIN(old.size, size + 1), old.filling));
        record(model, block, start, size + 1);
    } else if (old.start) {
        free(old.start);
        *block = (struct block){0};
    } else {
        record(model, block, allocate_somehow(size), size);
    }
    if (block->start && block->start != old.start) {
        range_t used = heap_range(heap);
        g_assert_true(used.start < block->start && block->start + block->size <= used.end);
    }
}

void model_run(model_t *model, heap_t heap, unsigned steps, unsigned size_bits)
{
    heap_t before = heap_use(heap);
    while (steps--)
        take_step(model, heap, random_size(size_bits));
    g_assert_cmpint(heap_use(before), ==, heap);
}

void model_check(const model_t *model)
{
    for (const struct block *block = model->blocks; block < model->blocks + MODEL_BLOCKS; block++)
        g_assert_true(is_filled(block->start, block->size, block->filling));
}
