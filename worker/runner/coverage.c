#include "worker/runner/coverage.h"

#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/runner/coverage.h"

/* Of a library's two versions, one is at START and the other is PARKED. */
static struct code {
    char *start, *parked;
    uint32_t offset, size;
} codes[CG_COVERED_FILES_MAX];
static size_t code_count;

static int shared_file;
static cg_coverage_header_t *header;
static _Atomic uint8_t *claims;
static _Atomic uint32_t *log_entries;
static uint32_t log_capacity, new_blocks;
static bool is_recording;

static void *map(size_t offset, size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_SHARED, shared_file, (off_t)offset);
    return start == MAP_FAILED ? NULL : start;
}

/* The code is mapped without the right to write, so that a stray store in LLVM still faults. */
static int add_code(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    (void)data;
    struct stat status;
    for (size_t i = 0; i < header->file_count && stat(object->dlpi_name, &status) == 0; i++) {
        const cg_covered_file_t *file = &header->files[i];
        if (file->device != status.st_dev || file->inode != status.st_ino)
            continue;
        char *start = (char *)(object->dlpi_addr + file->address); // NOLINT(*-int-to-ptr)
        char *copy = map(file->offset, file->size, PROT_READ | PROT_EXEC);
        codes[code_count++] = (struct code){start, copy, file->offset, file->size};
        return !copy;
    }
    return 0;
}

bool coverage_init(int file)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    shared_file = file;
    header = map(0, sizeof *header, PROT_READ | PROT_WRITE);
    if (header)
        claims =
            map(header->claims, (size_t)status.st_size - header->claims, PROT_READ | PROT_WRITE);
    if (!header || !claims || dl_iterate_phdr(add_code, NULL) != 0) {
        perror("cannot map the copy of LLVM's code that records coverage");
        return false;
    }
    log_entries = (_Atomic uint32_t *)(claims + (header->log - header->claims));
    log_capacity = header->log_capacity;
    return true;
}

static char *move(char *from, size_t size, char *to)
{
    if (to == MAP_FAILED || mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to)
        _exit(1); /* the executor starts another runner */
    return to;
}

/* Moving a mapping keeps its page tables, so nothing is faulted in again. */
void coverage_record(bool records)
{
    for (struct code *code = codes; records != is_recording && code < codes + code_count; code++) {
        char *spare = mmap(NULL, code->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        move(code->start, code->size, spare);
        move(code->parked, code->size, code->start);
        code->parked = spare;
    }
    is_recording = records;
}

/* One atomic step takes a place and fills it, so a runner that is killed leaves no hole. */
static void log_block(uint32_t block)
{
    for (uint32_t place = header->logged; place < log_capacity; place++) {
        if (atomic_compare_exchange_strong(&log_entries[place], &(uint32_t){0}, block)) {
            header->logged = place + 1;
            return;
        }
    }
}

static bool mend(char *at)
{
    const struct code *code = codes;
    while (code < codes + code_count && (at < code->start || at >= code->start + code->size))
        code++;
    if (!is_recording || code == codes + code_count)
        return false;
    const char *original = code->parked + (at - code->start);
    uint32_t block = code->offset + (uint32_t)(at - code->start);
    uint8_t bit = (uint8_t)(1U << block % 8);
    /* Another runner may have been quicker. Otherwise the trap is LLVM's own. */
    if (memcmp(at, original, CG_TRAP_BYTES) == 0)
        return claims[block / 8] & bit;
    if (!(atomic_fetch_or(&claims[block / 8], bit) & bit)) {
        log_block(block);
        new_blocks++;
    }
    bool is_mended = pwrite(shared_file, original, CG_TRAP_BYTES, block) == CG_TRAP_BYTES;
    __builtin___clear_cache(at, at + CG_TRAP_BYTES);
    return is_mended;
}

bool coverage_note_trap(const siginfo_t *info, void *context)
{
#ifdef __x86_64__
    greg_t *next = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    char *trap = (char *)*next - CG_TRAP_BYTES; // NOLINT(performance-no-int-to-ptr)
    if (info->si_signo != SIGTRAP || info->si_code <= 0 || !mend(trap))
        return false;
    *next -= CG_TRAP_BYTES;
    return true;
#else
    (void)context;
    return info->si_signo == SIGILL && info->si_code > 0 && mend(info->si_addr);
#endif
}

uint32_t coverage_take_count(void)
{
    uint32_t count = new_blocks;
    new_blocks = 0;
    return count;
}

/* LLVM blocks every signal while it closes a file, and a trap would then kill the process. */
int sigfillset(sigset_t *set)
{
    sigemptyset(set);
    for (int number = 1; number < NSIG; number++) {
        if (number != SIGILL && number != SIGTRAP)
            sigaddset(set, number);
    }
    return 0;
}
