#include "worker/runner/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define LASTING_BYTES heap_scaled(1024 * MIB)
#define SIGNAL_BYTES heap_scaled(256 * MIB)
#define SPARE_BYTES (384 * MIB)        /* of address space, for the snapshot and the module */
#define RETURNED_BLOCK_BYTES (4 * MIB) /* freeing one this large gives its pages back */
#define RESIDENT_BYTES (32 * MIB)      /* stays mapped from job to job */

enum {
    GRAIN = 16,
    SMALL_BITS = 10,
    SMALL_CLASSES = (1 << SMALL_BITS) / GRAIN,
    CLASSES = 224
};
enum {
    LIVE = 0x11fe11fe,
    FREED = 0x0f4eed00,
    INSET = 0x1a5e7000
};

struct header {
    uint32_t size_class; /* for INSET, the distance back to the real block */
    uint32_t state;
};

/* glibc leaves garbage in the first two words of a freed block. So must this, or a use after free
 * that crashes llc would read sound pointers here and pass. */
struct free_block {
    uintptr_t masked_next, garbage;
};
#define GARBAGE ((uintptr_t)0xdeadc0de5a5a5a5a)

/* Lies at the start of its own mapping. */
struct arena {
    char *top, *end;
    size_t limit, returned;
    void *free_blocks[CLASSES];
};

static struct arena *arenas[HEAPS];
static heap_t current = HEAP_LASTING;
static void (*on_exhausted)(void);

char *heap_reserve(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

size_t heap_scaled(size_t size)
{
    struct rlimit space;
    return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur / MIB < 16384 ? size / 8 : size;
}

static void clear(struct arena *arena)
{
    size_t used = (sizeof *arena + GRAIN - 1) / GRAIN * GRAIN;
    arena->top = (char *)arena + used + GRAIN - sizeof(struct header);
    arena->returned = 0;
    memset(arena->free_blocks, 0, sizeof arena->free_blocks);
}

static struct arena *new_arena(size_t size, size_t limit, bool has_huge_pages)
{
    char *start = heap_reserve(size + 2 * MIB);
    if (!start)
        return NULL;
    /* Aligned for huge pages. */
    struct arena *arena = (struct arena *)(start + (-(uintptr_t)start & (2 * MIB - 1)));
    if (has_huge_pages)
        madvise(arena, size, MADV_HUGEPAGE);
    arena->end = (char *)arena + size;
    arena->limit = limit;
    clear(arena);
    return arena;
}

/* A freed large block gives back its pages but keeps its addresses, so the job's arena is larger
 * than LIMIT, as far as ulimit -v allows. */
static struct arena *new_job_arena(size_t limit)
{
    char *spare = heap_reserve(SPARE_BYTES);
    if (!spare)
        return NULL;
    struct arena *arena = NULL;
    for (size_t quarters = 12; !arena && quarters >= 4; quarters--)
        arena = new_arena(limit / 4 * quarters, limit, true);
    munmap(spare, SPARE_BYTES);
    return arena;
}

bool heap_init(size_t limit, void (*exhausted)(void))
{
    on_exhausted = exhausted;
    arenas[HEAP_MACHINES] = new_arena(LASTING_BYTES, LASTING_BYTES, false);
    arenas[HEAP_PIPELINES] = new_arena(HEAP_PIPELINES_BYTES, HEAP_PIPELINES_BYTES, true);
    arenas[HEAP_SIGNAL] = new_arena(SIGNAL_BYTES, SIGNAL_BYTES, false);
    arenas[HEAP_JOB] = new_job_arena(limit);
    return arenas[HEAP_JOB] && arenas[HEAP_MACHINES] && arenas[HEAP_PIPELINES] &&
           arenas[HEAP_SIGNAL];
}

heap_t heap_use(heap_t heap)
{
    heap_t before = current;
    current = heap;
    return before;
}

range_t heap_range(heap_t heap)
{
    return (range_t){(char *)arenas[heap], arenas[heap]->top};
}

void heap_reset(heap_t heap)
{
    char *kept = (char *)arenas[heap] + RESIDENT_BYTES;
    if (arenas[heap]->top > kept)
        madvise(kept, (size_t)(arenas[heap]->top - kept), MADV_DONTNEED);
    clear(arenas[heap]);
}

char *heap_seal(heap_t heap)
{
    memset(arenas[heap]->free_blocks, 0, sizeof arenas[heap]->free_blocks);
    return arenas[heap]->top;
}

/* Steps of 16 bytes up to 1 KiB, then four steps to each doubling. Sizes include the header. */
static unsigned class_of(size_t size)
{
    if (size <= 1 << SMALL_BITS)
        return (unsigned)((size - 1) / GRAIN);
    unsigned bits = 63 - (unsigned)__builtin_clzll(size - 1);
    return SMALL_CLASSES + (bits - SMALL_BITS) * 4 + (unsigned)((size - 1) >> (bits - 2) & 3);
}

static size_t size_of(unsigned size_class)
{
    if (size_class < SMALL_CLASSES)
        return (size_t)(size_class + 1) * GRAIN;
    unsigned step = size_class - SMALL_CLASSES;
    return (size_t)(5 + step % 4) << (SMALL_BITS - 2 + step / 4);
}

static struct header *header_of(void *block)
{
    return (struct header *)block - 1;
}

static void *exhaust(void)
{
    if (on_exhausted)
        on_exhausted();
    errno = ENOMEM;
    return NULL;
}

static bool has_room(const struct arena *arena, size_t size)
{
    return (size_t)(arena->top - (const char *)arena) - arena->returned + size <= arena->limit;
}

static void take_free_block(struct arena *arena, unsigned size_class)
{
    struct free_block *block = arena->free_blocks[size_class];
    arena->free_blocks[size_class] =
        (void *)(block->masked_next ^ GARBAGE); // NOLINT(performance-no-int-to-ptr)
    block->garbage = 0;
}

static void *allocate_large(struct arena *arena, unsigned size_class)
{
    size_t size = size_of(size_class);
    void *block = arena->free_blocks[size_class];
    if (!has_room(arena, size) || (!block && size > (size_t)(arena->end - arena->top)))
        return exhaust();
    if (block) {
        take_free_block(arena, size_class);
        arena->returned -= size;
    } else {
        block = arena->top + sizeof(struct header);
        arena->top += size;
    }
    *header_of(block) = (struct header){size_class, LIVE};
    return block;
}

static inline void *allocate(size_t size)
{
    /* The C library allocates before main. */
    if (__builtin_expect(!arenas[current], 0))
        arenas[current] = new_arena(LASTING_BYTES, LASTING_BYTES, false);
    struct arena *arena = arenas[current];
    if (__builtin_expect(!arena || size > arena->limit, 0))
        return exhaust();
    unsigned size_class =
        class_of((size < sizeof(struct free_block) ? sizeof(struct free_block) : size) +
                 sizeof(struct header));
    void *block = arena->free_blocks[size_class];
    if (!block || size_of(size_class) >= RETURNED_BLOCK_BYTES)
        return allocate_large(arena, size_class);
    take_free_block(arena, size_class);
    header_of(block)->state = LIVE;
    return block;
}

/* glibc ends llc for these faults too, so they must not pass unseen. */
static void refuse(const char *message)
{
    ssize_t written = write(STDERR_FILENO, message, strlen(message));
    (void)written;
    abort();
}

static void *outer_block(void *block)
{
    const struct header *header = header_of(block);
    return header->state == INSET ? (char *)block - header->size_class : block;
}

static void mark_freed(void *block, const void *next)
{
    header_of(block)->state = FREED;
    *(struct free_block *)block = (struct free_block){(uintptr_t)next ^ GARBAGE, GARBAGE};
}

static inline void release(void *block)
{
    if (!block)
        return;
    block = outer_block(block);
    const struct header *header = header_of(block);
    if (header->state != LIVE || header->size_class >= CLASSES)
        refuse(header->state == FREED ? "free(): double free detected\n"
                                      : "free(): invalid pointer\n");
    struct arena *arena = arenas[current];
    if ((char *)block < (char *)arena || (char *)block >= arena->end) {
        /* A job that frees part of a warm machine must see it spoiled too. The snapshot undoes
         * this. */
        if (current == HEAP_JOB)
            mark_freed(block, NULL);
        return;
    }
    size_t size = size_of(header->size_class);
    if (size >= RETURNED_BLOCK_BYTES) {
        char *first_page = (char *)block + MIB - ((uintptr_t)block & (MIB - 1));
        madvise(first_page, (size - 2 * MIB) / MIB * MIB, MADV_DONTNEED);
        arena->returned += size;
    }
    mark_freed(block, arena->free_blocks[header->size_class]);
    arena->free_blocks[header->size_class] = block;
}

void *malloc(size_t size)
{
    return allocate(size);
}

void free(void *ptr)
{
    release(ptr);
}

void *calloc(size_t nmemb, size_t size)
{
    size_t total;
    void *block = __builtin_mul_overflow(nmemb, size, &total) ? exhaust() : allocate(total);
    return block ? memset(block, 0, total) : NULL;
}

size_t malloc_usable_size(void *ptr)
{
    if (!ptr)
        return 0;
    char *outer = outer_block(ptr);
    return size_of(header_of(outer)->size_class) - sizeof(struct header) -
           (size_t)((char *)ptr - outer);
}

void *realloc(void *ptr, size_t size)
{
    uint32_t state = ptr ? header_of(ptr)->state : LIVE;
    if (state != LIVE && state != INSET && state != FREED)
        refuse("realloc(): invalid pointer\n");
    size_t held = malloc_usable_size(ptr);
    if (ptr && size <= held)
        return ptr;
    void *moved = allocate(size);
    if (moved && ptr) {
        memcpy(moved, ptr, held);
        release(ptr);
    }
    return moved;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (alignment <= GRAIN)
        return allocate(size);
    char *block = size > SIZE_MAX - alignment ? exhaust() : allocate(size + alignment);
    size_t inset = -(uintptr_t)block & (alignment - 1);
    if (!inset)
        return block;
    *header_of(block + inset) = (struct header){(uint32_t)inset, INSET};
    return block + inset;
}

void *memalign(size_t alignment, size_t size)
{
    return aligned_alloc(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}
