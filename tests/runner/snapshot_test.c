#include "worker/runner/snapshot.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/runner/harness.h"
#include "tests/runner/library_variables.h"
#include "tests/runner/model.h"

enum {
    DATA,
    BSS,
    LASTING_BLOCK,
    LIBRARY_THREAD_DATA,
    OWN_THREAD_DATA,
    AREAS
};

/* The test's own variables, like the runner's, are outside the snapshot. */
static range_t areas[AREAS];
static _Thread_local char own_thread_data[9000];
static void *library;
static model_t lasting;
static volatile size_t faults;
static sigjmp_buf *way_out;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    faults++;
    if (info->si_code == SEGV_ACCERR && snapshot_note_write(info->si_addr))
        return;
    if (way_out)
        siglongjmp(*way_out, 1);
    _exit(128 + number);
}

static size_t size_of(range_t range)
{
    return (size_t)(range.end - range.start);
}

static range_t library_variable(const char *name, size_t size)
{
    char *start = dlsym(library, name);
    g_assert_nonnull(start);
    return (range_t){start, start + size};
}

/* As serve() does. */
static void start_runner(size_t lasting_bytes)
{
    library = dlopen(LIBRARY_PATH, RTLD_NOW);
    g_assert_nonnull(library);
    char *block = malloc(lasting_bytes);
    own_thread_data[0] = 1;
    seed_random(1);
    model_run(&lasting, HEAP_LASTING, 500, 10);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    g_assert_cmpint(sigaction(SIGSEGV, &action, NULL), ==, 0);
    g_assert_true(heap_init(1024 * MIB, NULL));
    g_assert_true(snapshot_init());
    heap_use(HEAP_JOB);
    areas[DATA] = library_variable("library_data", LIBRARY_DATA_BYTES);
    areas[BSS] = library_variable("library_bss", LIBRARY_BSS_BYTES);
    areas[LASTING_BLOCK] = (range_t){block, block + lasting_bytes};
    /* This is the variable's first use, as a job's might be. */
    areas[LIBRARY_THREAD_DATA] = library_variable("library_thread_data", LIBRARY_THREAD_BYTES);
    areas[OWN_THREAD_DATA] = (range_t){own_thread_data, own_thread_data + sizeof own_thread_data};
    snapshot_restore();
    g_assert_cmpint(own_thread_data[0], ==, 1);
}

/* Writes to the first AREA_COUNT areas, often to their first or last bytes. */
static void scribble(size_t area_count, size_t writes)
{
    while (writes--) {
        range_t area = areas[random_below(area_count)];
        size_t size = 1 + random_below(40), last = size_of(area) - size;
        const size_t offsets[] = {0, last, random_below(last), random_below(last)};
        memset(area.start + offsets[random_below(4)], (int)random_below(256), size);
    }
}

/* --- Images: plain copies of memory, to compare with --- */

typedef struct {
    range_t ranges[AREAS + 3];
    char *copies[AREAS + 3];
} image_t;

static void take_image(image_t *image)
{
    memcpy(image->ranges, areas, sizeof areas);
    image->ranges[AREAS] = heap_range(HEAP_LASTING);
    image->ranges[AREAS + 1] = heap_range(HEAP_MACHINES);
    image->ranges[AREAS + 2] = heap_range(HEAP_JOB);
    for (size_t i = 0; i < G_N_ELEMENTS(image->ranges); i++) {
        if (!image->copies[i])
            image->copies[i] = heap_reserve(128 * MIB);
        memcpy(image->copies[i], image->ranges[i].start, size_of(image->ranges[i]));
    }
}

/* A heap's range begins with its arena, so this compares the allocator's state too. */
static void assert_memory_is(const image_t *image)
{
    for (size_t i = 0; i < G_N_ELEMENTS(image->ranges); i++) {
        if (memcmp(image->ranges[i].start, image->copies[i], size_of(image->ranges[i])) != 0)
            g_error("range %zu of the image differs", i);
    }
}

/* --- Jobs --- */

/* Some jobs write so many pages that the snapshot protects them all again. */
static void run_job(model_t *blocks)
{
    scribble(AREAS, (size_t)1 << random_below(13));
    model_run(blocks, HEAP_JOB, 200, 12);
}

static void test_restore(void)
{
    start_runner(MIB);
    image_t start = {0};
    take_image(&start);
    for (unsigned seed = 1; seed <= 60; seed++) {
        seed_random(seed);
        /* The job frees and resizes blocks that were made at start-up. */
        model_t blocks = lasting;
        run_job(&blocks);
        snapshot_restore();
        assert_memory_is(&start);
    }
}

static void test_libc_is_restored(void)
{
    start_runner(MIB);
    g_assert_cmpint(setenv("SET_BY_A_JOB", "1", 1), ==, 0);
    g_assert_nonnull(getenv("SET_BY_A_JOB"));
    snapshot_restore();
    g_assert_null(getenv("SET_BY_A_JOB"));
}

static void test_mark(void)
{
    start_runner(MIB);
    image_t start = {0}, marked = {0};
    take_image(&start);
    for (unsigned seed = 1; seed <= 20; seed++) {
        seed_random(seed);
        model_t parsed = lasting;
        run_job(&parsed);
        g_assert_true(snapshot_mark());
        take_image(&marked);
        for (unsigned job = 0; job < 3; job++) {
            model_t blocks = parsed;
            run_job(&blocks);
            snapshot_restore_mark();
            assert_memory_is(&marked);
        }
        snapshot_restore();
        assert_memory_is(&start);
    }
}

/* Both freeing a large block and emptying a large heap give pages back to the kernel. */
static void test_mark_of_large_heap(void)
{
    start_runner(MIB);
    image_t marked = {0};
    char *block = memset(malloc(36 * MIB), 1, 36 * MIB);
    g_assert_true(snapshot_mark());
    take_image(&marked);
    free(block);
    volatile char *later = memset(malloc(MIB), 1, MIB);
    snapshot_restore_mark();
    assert_memory_is(&marked);
    g_assert_cmpint(later[MIB - 1], ==, 0);
    g_assert_nonnull(malloc(128 * MIB));
    g_assert_false(snapshot_mark());
}

/* --- Warm machines --- */

struct machine {
    model_t blocks;
    changes_t changes;
    image_t warm;
};

static void warm(struct machine *machine)
{
    heap_seal(HEAP_MACHINES);
    model_run(&machine->blocks, HEAP_MACHINES, 300, 12);
    scribble(OWN_THREAD_DATA, (size_t)1 << random_below(12));
    take_image(&machine->warm);
}

static void assert_areas_are(const image_t *image)
{
    for (size_t i = 0; i < AREAS; i++)
        g_assert_cmpint(memcmp(areas[i].start, image->copies[i], size_of(areas[i])), ==, 0);
}

static void test_machines(void)
{
    static struct machine machines[6], dropped;
    start_runner(MIB);
    image_t start = {0}, idle = {0};
    take_image(&start);
    take_image(&idle);
    for (size_t count = 1; count <= G_N_ELEMENTS(machines); count++) {
        dropped.blocks = (model_t){0};
        warm(&dropped);
        snapshot_restore();
        assert_memory_is(&idle);

        warm(&machines[count - 1]);
        own_thread_data[count]++;
        g_assert_true(snapshot_keep_machine(&machines[count - 1].changes));
        snapshot_restore();
        assert_areas_are(&start);
        take_image(&idle);

        for (unsigned job = 0; job < 8; job++) {
            const struct machine *machine = &machines[random_below(count)];
            snapshot_apply(machine->changes);
            assert_areas_are(&machine->warm);
            model_t blocks = machine->blocks;
            model_check(&blocks);
            run_job(&blocks);
            snapshot_restore();
            assert_memory_is(&idle);
        }
    }
}

static void test_changes_follow_a_parse(void)
{
    start_runner(MIB);
    char *by_warming = areas[BSS].start, *by_parsing = by_warming + sizeof(void *);
    changes_t changes;
    *by_warming = 1;
    g_assert_true(snapshot_keep_machine(&changes));
    snapshot_restore();
    *by_parsing = 2;
    snapshot_apply(changes);
    g_assert_cmpint(*by_warming, ==, 1);
    g_assert_cmpint(*by_parsing, ==, 2);
}

static void test_pipelines(void)
{
    static model_t pipelines[4];
    range_t ranges[G_N_ELEMENTS(pipelines)];
    start_runner(MIB);
    for (size_t i = 0; i < G_N_ELEMENTS(pipelines); i++) {
        ranges[i].start = heap_seal(HEAP_PIPELINES);
        model_run(&pipelines[i], HEAP_PIPELINES, 300, 10);
        ranges[i].end = heap_seal(HEAP_PIPELINES);
        snapshot_keep_pipeline(ranges[i]);
    }
    for (unsigned job = 0; job < 40; job++) {
        size_t i = random_below(G_N_ELEMENTS(pipelines));
        snapshot_use_pipeline(ranges[i]);
        model_t blocks = pipelines[i];
        model_check(&blocks);
        model_run(&blocks, HEAP_JOB, 1000, 10);
        snapshot_restore();
    }
}

/* --- Faults and limits --- */

static bool write_crashes(volatile char *address)
{
    sigjmp_buf here;
    volatile bool crashed = true;
    way_out = &here;
    if (sigsetjmp(here, 0) == 0) {
        *address = 1;
        crashed = false;
    }
    way_out = NULL;
    return crashed;
}

static void test_real_faults_stay_faults(void)
{
    start_runner(MIB);
    g_assert_true(write_crashes(dlsym(library, "library_relocated")));
    g_assert_true(write_crashes((char *)"a constant"));
    /* The empty heap fits in one page. */
    g_assert_false(snapshot_note_write(heap_range(HEAP_MACHINES).start + sysconf(_SC_PAGESIZE)));
    /* As after a jump into data: making the page writable does not end the fault. */
    char *data = areas[BSS].start + MIB;
    g_assert_true(snapshot_note_write(data));
    g_assert_false(snapshot_note_write(data));
}

/* Writes to PAGES pages of the lasting block, and returns the number of faults. */
static size_t write_pages(size_t pages, char value)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE), before = faults;
    for (size_t i = 1; i <= pages; i++)
        ((volatile char *)areas[LASTING_BLOCK].start)[i * page_size] = value;
    return faults - before;
}

static void test_few_pages_stay_writable(void)
{
    start_runner(1024 * (size_t)sysconf(_SC_PAGESIZE));
    g_assert_cmpuint(write_pages(20, 1), ==, 20);
    snapshot_restore();
    g_assert_cmpuint(write_pages(20, 1), ==, 0);
    g_assert_cmpuint(write_pages(1000, 1), ==, 980);
    snapshot_restore();
    g_assert_cmpuint(write_pages(20, 1), ==, 20);
}

static void test_too_many_pages(void)
{
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    start_runner(17000 * page_size);
    range_t block = areas[LASTING_BLOCK];
    char *refused = block.start;
    while (refused < block.end && !write_crashes(refused))
        refused += page_size;
    snapshot_restore();
    g_assert_true(refused > block.start + 16000 * page_size && refused < block.end);
    for (const char *at = block.start; at < block.end; at += page_size)
        g_assert_cmpint(*at, ==, 0);
    g_assert_false(write_crashes(refused));
}

static void test_too_many_changes(void)
{
    start_runner(8 * MIB);
    range_t block = areas[LASTING_BLOCK];
    changes_t last = {0};
    int kept = 0;
    do {
        g_assert_cmpint(kept, <, 20);
        memset(block.start, ++kept, size_of(block));
    } while (snapshot_keep_machine(&last));
    snapshot_restore();
    g_assert_cmpint(block.end[-1], ==, 0);
    snapshot_apply(last);
    g_assert_cmpint(block.end[-1], ==, kept - 1);
    g_assert_cmpint(kept, >, 10);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_isolated_test("/snapshot/restore", test_restore);
    add_isolated_test("/snapshot/libc-is-restored", test_libc_is_restored);
    add_isolated_test("/snapshot/mark", test_mark);
    add_isolated_test("/snapshot/mark-of-large-heap", test_mark_of_large_heap);
    add_isolated_test("/snapshot/machines", test_machines);
    add_isolated_test("/snapshot/changes-follow-a-parse", test_changes_follow_a_parse);
    add_isolated_test("/snapshot/pipelines", test_pipelines);
    add_isolated_test("/snapshot/real-faults-stay-faults", test_real_faults_stay_faults);
    add_isolated_test("/snapshot/few-pages-stay-writable", test_few_pages_stay_writable);
    add_isolated_test("/snapshot/too-many-pages", test_too_many_pages);
    add_isolated_test("/snapshot/too-many-changes", test_too_many_changes);
    return g_test_run();
}
