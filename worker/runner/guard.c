#include "worker/runner/guard.h"

#include <errno.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/runner/heap.h"
#include "worker/runner/snapshot.h"
#include "worker/runner/stack.h"

enum {
    HANDLER_STACK_BYTES = 1 << 20
};

static sigjmp_buf way_out;
static volatile enum {
    IDLE,
    WORKING,
    PRINTING
} activity;
static volatile uint32_t job_end, job_code;
static bool (*may_go_on)(void);

static _Noreturn void leave(void)
{
    activity = IDLE;
    siglongjmp(way_out, 1);
}

/* If printing crashes in turn, the job ends as END with what was printed so far. */
static void print_stack(cg_end_t end, int code)
{
    job_end = end;
    job_code = (uint32_t)code;
    activity = PRINTING;
    heap_t interrupted = heap_use(HEAP_SIGNAL);
    heap_reset(HEAP_SIGNAL);
    stack_print();
    heap_use(interrupted);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR && snapshot_note_write(info->si_addr)) {
        errno = saved_errno;
        return;
    }
    /* The executor takes a runner's death for no fault of LLVM's, and tries the job again. */
    bool from_outside = info->si_code <= 0 && info->si_pid != getpid();
    if (from_outside || activity == IDLE)
        _exit(128 + number);
    if (activity == WORKING)
        print_stack(CG_END_SIGNAL, number);
    leave();
}

static void on_sample(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    /* SLURM sends the same signal to every process of a job. */
    if (activity != WORKING || info->si_pid != getppid())
        return;
    int saved_errno = errno;
    print_stack(CG_END_STOPPED, 0);
    if (!may_go_on())
        leave();
    activity = WORKING;
    errno = saved_errno;
}

void guard_out_of_memory(void)
{
    if (activity == WORKING)
        print_stack(CG_END_MEMORY, 0);
    if (activity != IDLE)
        leave();
}

/* LLVM calls this for errors that it does not count as crashes. */
void exit(int status)
{
    if (activity == IDLE)
        _exit(status);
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
    return installed && sigaction(CG_SAMPLE_SIGNAL, &action, NULL) == 0;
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
