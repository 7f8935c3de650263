/* model.h - calls the allocator at random, and knows what each live block must hold. */
#pragma once

#include <stdint.h>

#include "worker/runner/heap.h"

enum {
    MODEL_BLOCKS = 200
};

/* Zeroed, it has no blocks. A copy describes the heap as it was when the copy was made. */
typedef struct {
    struct block {
        char *start;
        size_t size; /* all that malloc_usable_size() allows */
        char filling;
    } blocks[MODEL_BLOCKS];
    uint64_t address_hash; /* of every address that the allocator has returned */
} model_t;

/* Allocates, resizes or frees a block STEPS times, with sizes up to 2^SIZE_BITS. New blocks must
 * lie in HEAP, be aligned, and overlap no other. */
void model_run(model_t *model, heap_t heap, unsigned steps, unsigned size_bits);

/* Asserts that every live block holds what was put in it. */
void model_check(const model_t *model);
