/* heap.h - the runner's malloc. A job allocates from an arena that is thrown away whole, so it
 * pays for no destructor, and its addresses do not depend on the jobs before it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    HEAP_LASTING,   /* what LLVM builds at start-up */
    HEAP_MACHINES,  /* warm target machines */
    HEAP_PIPELINES, /* their pass pipelines */
    HEAP_JOB,
    HEAP_SIGNAL, /* for handlers, which may have interrupted malloc */
    HEAPS
} heap_t;

/* The address space to reserve for something that may grow to SIZE: less under a low ulimit -v. */
size_t heap_scaled(size_t size);

#define HEAP_PIPELINES_BYTES heap_scaled((size_t)512 << 20)

typedef struct {
    char *start, *end;
} range_t;

/* Maps SIZE bytes of untouched memory, or returns NULL. */
char *heap_reserve(size_t size);

/* Makes the arenas. EXHAUSTED, which does not return, runs when a job needs over LIMIT bytes. */
bool heap_init(size_t limit, void (*exhausted)(void));

/* Sends allocations to HEAP, and returns where they went before. A freed block of another arena
 * is not used again. */
heap_t heap_use(heap_t heap);

/* The used part of HEAP, which holds the arena's whole state. */
range_t heap_range(heap_t heap);

void heap_reset(heap_t heap);

/* Forgets the free blocks of HEAP, so that later allocations are contiguous. Returns where they
 * will start. */
char *heap_seal(heap_t heap);
