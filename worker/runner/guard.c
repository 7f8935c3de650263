#include "worker/runner/guard.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/runner/coverage.h"
#include "worker/runner/heap.h"
#include "worker/runner/snapshot.h"

enum {
    CAPTURED_BYTES_MAX = 1 << 20,
    FRAMES_MAX = 256,
    LINE_BYTES = 512,
    HANDLER_STACK_BYTES = 1 << 20,
};

/* --- Capturing output --- */

capture_t capture_new(int descriptor)
{
    return (capture_t){descriptor, dup(descriptor), memfd_create("capture", 0)};
}

void capture_begin(capture_t capture)
{
    lseek(capture.file, 0, SEEK_SET);
    dup2(capture.file, capture.descriptor);
}

string_ref_t capture_end(capture_t capture)
{
    /* Not on the heap, which a crash may have left in any state. */
    static char text[CAPTURED_BYTES_MAX + 1];
    dup2(capture.original, capture.descriptor);
    size_t size = (size_t)lseek(capture.file, 0, SEEK_CUR);
    ssize_t got =
        pread(capture.file, text, size < CAPTURED_BYTES_MAX ? size : CAPTURED_BYTES_MAX, 0);
    size = got > 0 ? (size_t)got : 0;
    text[size] = '\0';
    return (string_ref_t){text, size};
}

/* --- Printing where LLVM is, as llc does when it crashes. For signal handlers. --- */

struct place {
    ElfW(Addr) address, offset;
    const char *file;
};

static struct sigaction crash_handler;

/* Call after the runner has installed its signal handlers, and before the snapshot. */
static void find_crash_handler(void)
{
    /* The C API has no call that prints the passes, but one that installs a handler which does. */
    static struct sigaction own[NSIG];
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &own[number]);
    llvm.EnablePrettyStackTrace();
    sigaction(SIGABRT, NULL, &crash_handler);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &own[number], NULL);

    /* The first call loads the unwinder. */
    void *frame;
    backtrace(&frame, 1);
}

static void print_text(const char *text, size_t size)
{
    ssize_t written = write(STDERR_FILENO, text, size);
    (void)written;
}

/* Has LLVM print its running passes, among other text. LLVM does that only once, unless its
 * variables are put back. The handler ends by raising its signal again. Signal 0 does nothing. */
static void run_crash_handler(void)
{
    crash_handler.sa_sigaction(0, &(siginfo_t){.si_pid = getpid()}, NULL);
}

/* Prints the passes in the handler's TEXT. */
static void print_passes(string_ref_t text)
{
    static const char title[] = "Stack dump:\n";
    const char *passes = strstr(text.text, title);
    passes = passes ? passes : title;
    print_text(passes, strlen(passes));
}

static int locate(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct place *place = data;
    ElfW(Addr) offset = place->address - object->dlpi_addr;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr < segment->p_memsz) {
            place->offset = offset;
            place->file = object->dlpi_name;
            return 1;
        }
    }
    return 0;
}

/* As offsets, which the executor turns into names. */
static void print_frames(void)
{
    static char text[FRAMES_MAX * LINE_BYTES];
    void *frames[FRAMES_MAX];
    int count = backtrace(frames, FRAMES_MAX);
    size_t used = 0;
    for (int i = 0, number = 0; i < count; i++) {
        struct place place = {.address = (ElfW(Addr))frames[i]};
        bool is_runner = dl_iterate_phdr(locate, &place) && !*place.file;
        if (is_runner)
            continue;
        used += (size_t)sprintf(text + used, "%s#%d 0x%016zx", number < 10 ? " " : "", number,
                                (size_t)place.address);
        if (place.file)
            used +=
                (size_t)sprintf(text + used, " (%.440s+0x%zx)", place.file, (size_t)place.offset);
        text[used++] = '\n';
        number++;
    }
    print_text(text, used);
}

/* --- Leaving LLVM --- */

static sigjmp_buf way_out, way_back_to_printing;
static volatile enum {
    IDLE,
    WORKING,
    PRINTING
} activity;
static volatile bool is_silent;
static volatile uint32_t job_end, job_code;
static const char *volatile decline_reason;
static bool (*may_go_on)(void);
static capture_t errors;

static _Noreturn void leave(void)
{
    activity = IDLE;
    siglongjmp(way_out, 1);
}

/* Printing can crash in turn. */
static bool survives(void (*print)(void))
{
    if (sigsetjmp(way_back_to_printing, 1) != 0)
        return false;
    print();
    return true;
}

/* Returns whether LLVM's list of running passes is still whole. */
static bool print_stack(void)
{
    activity = PRINTING;
    if (is_silent)
        return true;
    heap_t interrupted = heap_use(HEAP_SIGNAL);
    heap_reset(HEAP_SIGNAL);
    capture_begin(errors);
    bool is_whole = survives(run_crash_handler);
    alarm(0); /* LLVM sets one while it prints */
    print_passes(capture_end(errors));
    survives(print_frames);
    heap_use(interrupted);
    return is_whole;
}

static _Noreturn void fail(cg_end_t end, int code)
{
    if (activity == PRINTING)
        siglongjmp(way_back_to_printing, 1);
    job_end = end;
    job_code = (uint32_t)code;
    print_stack();
    leave();
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    int saved_errno = errno;
    if ((number == SIGSEGV && info->si_code == SEGV_ACCERR && snapshot_note_write(info->si_addr)) ||
        coverage_note_trap(info, context)) {
        errno = saved_errno;
        return;
    }
    /* A signal from outside is no bug in LLVM. Die, and the executor will try the job again. */
    bool from_outside = info->si_code <= 0 && info->si_pid != getpid();
    if (from_outside || activity == IDLE)
        _exit(128 + number);
    fail(CG_END_SIGNAL, number);
}

static void on_sample(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    /* SLURM sends the same signal to every process of a job. */
    if (activity != WORKING || info->si_pid != getppid())
        return;
    int saved_errno = errno;
    snapshot_begin_aside();
    bool is_whole = print_stack();
    snapshot_end_aside();
    if (!may_go_on()) {
        job_end = CG_END_STOPPED;
        leave();
    }
    if (!is_whole)
        guard_decline("the stack of a slow job cannot be printed");
    activity = WORKING;
    errno = saved_errno;
}

void guard_out_of_memory(void)
{
    if (activity != IDLE)
        fail(CG_END_MEMORY, 0);
}

void guard_decline(const char *reason)
{
    if (activity == IDLE) {
        dprintf(STDERR_FILENO, "%s\n", reason);
        _exit(CG_RUNNER_CANNOT_START);
    }
    decline_reason = reason;
    job_end = CG_END_DECLINED;
    leave();
}

const char *guard_reason(void)
{
    return decline_reason;
}

/* The heap takes no locks, and a thread would go on running while the snapshot is restored. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument)
{
    (void)thread;
    (void)attributes;
    (void)start;
    (void)argument;
    guard_decline("LLVM starts a thread");
}

/* LLVM calls this for errors that it does not count as crashes. */
void exit(int status)
{
    if (activity == IDLE)
        _exit(status);
    if (activity == PRINTING)
        siglongjmp(way_back_to_printing, 1);
    job_end = CG_END_EXIT;
    job_code = (uint32_t)status;
    leave();
}

bool guard_init(bool (*go_on)(void))
{
    static const int faults[] = {SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    may_go_on = go_on;
    stack_t stack = {.ss_sp = heap_reserve(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
    bool installed = stack.ss_sp && sigaltstack(&stack, NULL) == 0;

    /* Handlers write to protected pages too, so faults must nest. */
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, CG_SAMPLE_SIGNAL);
    action.sa_sigaction = on_fault;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        installed &= sigaction(faults[i], &action, NULL) == 0;
    action.sa_sigaction = on_sample;
    installed &= sigaction(CG_SAMPLE_SIGNAL, &action, NULL) == 0;
    errors = capture_new(STDERR_FILENO);
    find_crash_handler();
    return installed;
}

void guard_run(void (*work)(void), cg_reply_t *reply)
{
    if (sigsetjmp(way_out, 1) == 0) {
        activity = WORKING;
        work();
        activity = IDLE;
        job_end = CG_END_DONE;
        job_code = 0;
    }
    reply->end = job_end;
    reply->code = job_code;
}

bool guard_run_silently(void (*work)(void))
{
    cg_reply_t reply;
    is_silent = true;
    capture_begin(errors);
    guard_run(work, &reply);
    is_silent = false;
    return capture_end(errors).size == 0 && reply.end == CG_END_DONE;
}
