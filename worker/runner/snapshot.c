#include "worker/runner/snapshot.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    REGIONS_MAX = 1024,
    PIECES_MAX = 16384
};
#define CHANGES_MAX heap_scaled((size_t)16 << 20)
/* Pages stay writable from job to job, since most jobs write the same ones. Past this many,
 * copying them all back costs more than catching them again. */
enum {
    WRITABLE_PAGES_MAX = 160
};
#define MARKED_HEAP_BYTES ((size_t)128 << 20)

/* At most a page long. */
struct piece {
    char *start;
    size_t size;
};

static size_t page_size;
static range_t regions[REGIONS_MAX]; /* the machines' heap, the lasting heap, then libraries */
static size_t region_count;

/* Thread-local variables come first and are always copied: the kernel writes next to them, so
 * their pages cannot be protected. Written pages follow. */
static struct piece pieces[PIECES_MAX];
static size_t thread_pieces, piece_count;
static char *originals;

static struct change {
    uintptr_t *word, value;
} * kept_changes;
static size_t change_count;

static char *pipeline_copies; /* laid out as their heap is */

static char *marked_pieces, *marked_heap;
static size_t marked_count, marked_heap_size;

static char *aside_pieces;
static size_t aside_count;

static char *page_down(char *address)
{
    return address - ((uintptr_t)address & (page_size - 1));
}

static char *page_up(char *address)
{
    return page_down(address + page_size - 1);
}

static range_t pages_of(heap_t heap)
{
    return (range_t){heap_range(heap).start, page_up(heap_range(heap).end)};
}

static bool holds(range_t range, const char *address)
{
    return address >= range.start && address < range.end;
}

static char *address_in(const struct dl_phdr_info *object, const ElfW(Phdr) * segment)
{
    return (char *)(object->dlpi_addr + segment->p_vaddr); // NOLINT(performance-no-int-to-ptr)
}

/* The loader allocates a library's thread-local block on first use, and records its address outside
 * the snapshot. If a job did that, the block would be dropped while still in use. */
static int allocate_thread_block(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    void *(*get_address)(const size_t *) = (void *(*)(const size_t *))data;
    const size_t index[2] = {object->dlpi_tls_modid, 0};
    if (object->dlpi_tls_modid && get_address)
        get_address(index);
    return 0;
}

static void add_thread_block(char *start, size_t size)
{
    if (!start || holds(heap_range(HEAP_LASTING), start))
        return;
    for (size_t at = 0; at < size; at += page_size)
        pieces[thread_pieces++] =
            (struct piece){start + at, size - at < page_size ? size - at : page_size};
}

static int add_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    char *constant_end = NULL;
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++) {
        if (at->p_type == PT_GNU_RELRO)
            constant_end = address_in(object, at) + at->p_memsz;
        else if (at->p_type == PT_TLS)
            add_thread_block(object->dlpi_tls_data, at->p_memsz);
    }
    for (const ElfW(Phdr) *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++) {
        char *start = address_in(object, at);
        range_t region = {page_down(start), page_up(start + at->p_memsz)};
        if (constant_end > region.start && constant_end <= region.end)
            region.start = page_down(constant_end);
        bool is_runner = !*object->dlpi_name;
        if (at->p_type != PT_LOAD || !(at->p_flags & PF_W) || is_runner)
            continue;
        if (region_count == REGIONS_MAX)
            return 1;
        regions[region_count++] = region;
    }
    return 0;
}

static void save(char *copies, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        memcpy(copies + i * page_size, pieces[i].start, pieces[i].size);
}

static void load(const char *copies, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        memcpy(pieces[i].start, copies + i * page_size, pieces[i].size);
}

static void protect(void)
{
    piece_count = thread_pieces;
    for (size_t i = 0; i < region_count; i++)
        mprotect(regions[i].start, (size_t)(regions[i].end - regions[i].start), PROT_READ);
}

bool snapshot_init(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    originals = heap_reserve(PIECES_MAX * page_size);
    marked_pieces = heap_reserve(PIECES_MAX * page_size);
    aside_pieces = heap_reserve(PIECES_MAX * page_size);
    marked_heap = heap_reserve(MARKED_HEAP_BYTES);
    pipeline_copies = heap_reserve(HEAP_PIPELINES_BYTES);
    kept_changes = (struct change *)heap_reserve(CHANGES_MAX * sizeof *kept_changes);
    dl_iterate_phdr(allocate_thread_block, dlsym(RTLD_DEFAULT, "__tls_get_addr"));
    regions[region_count++] = pages_of(HEAP_MACHINES);
    regions[region_count++] = pages_of(HEAP_LASTING);
    if (!originals || !marked_pieces || !aside_pieces || !marked_heap || !pipeline_copies ||
        !kept_changes || dl_iterate_phdr(add_object, NULL))
        return false;
    save(originals, 0, thread_pieces);
    protect();
    return true;
}

bool snapshot_note_write(void *address)
{
    size_t region = 0;
    while (region < region_count && !holds(regions[region], address))
        region++;
    char *page = page_down(address);
    /* A second fault on a page that is already writable is a real crash, such as a jump into
     * data. */
    for (size_t i = thread_pieces; i < piece_count; i++) {
        if (pieces[i].start == page)
            return false;
    }
    if (region == region_count || piece_count == PIECES_MAX)
        return false;
    pieces[piece_count] = (struct piece){page, page_size};
    save(originals, piece_count, piece_count + 1);
    piece_count++;
    return mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0;
}

static void note_changes(size_t piece)
{
    uintptr_t *page = (uintptr_t *)pieces[piece].start;
    const uintptr_t *original = (const uintptr_t *)(originals + piece * page_size);
    for (size_t i = 0; i < page_size / sizeof *page; i++) {
        if (page[i] != original[i])
            kept_changes[change_count++] = (struct change){page + i, page[i]};
    }
}

bool snapshot_keep_machine(changes_t *changes)
{
    if (change_count + piece_count * page_size / sizeof(uintptr_t) > CHANGES_MAX)
        return false;
    changes->first = change_count;
    for (size_t i = thread_pieces; i < piece_count; i++) {
        if (holds(regions[0], pieces[i].start))
            save(originals, i, i + 1);
        else
            note_changes(i);
    }
    changes->end = change_count;
    char *grown = regions[0].end;
    regions[0] = pages_of(HEAP_MACHINES);
    mprotect(grown, (size_t)(regions[0].end - grown), PROT_READ);
    return true;
}

void snapshot_apply(changes_t changes)
{
    for (size_t i = changes.first; i < changes.end; i++)
        *kept_changes[i].word = kept_changes[i].value;
}

static char *copy_of(range_t pipeline)
{
    return pipeline_copies + (pipeline.start - heap_range(HEAP_PIPELINES).start);
}

void snapshot_keep_pipeline(range_t range)
{
    memcpy(copy_of(range), range.start, (size_t)(range.end - range.start));
}

void snapshot_use_pipeline(range_t range)
{
    memcpy(range.start, copy_of(range), (size_t)(range.end - range.start));
}

void snapshot_restore(void)
{
    load(originals, 0, piece_count);
    heap_reset(HEAP_JOB);
    if (piece_count > thread_pieces + WRITABLE_PAGES_MAX)
        protect();
}

bool snapshot_mark(void)
{
    range_t heap = heap_range(HEAP_JOB);
    marked_heap_size = (size_t)(heap.end - heap.start);
    if (marked_heap_size > MARKED_HEAP_BYTES)
        return false;
    memcpy(marked_heap, heap.start, marked_heap_size);
    marked_count = piece_count;
    save(marked_pieces, 0, marked_count);
    return true;
}

void snapshot_restore_mark(void)
{
    load(marked_pieces, 0, marked_count);
    load(originals, marked_count, piece_count);
    heap_reset(HEAP_JOB);
    memcpy(heap_range(HEAP_JOB).start, marked_heap, marked_heap_size);
}

void snapshot_begin_aside(void)
{
    aside_count = piece_count;
    save(aside_pieces, 0, aside_count);
}

void snapshot_end_aside(void)
{
    load(aside_pieces, 0, aside_count);
    load(originals, aside_count, piece_count);
}
