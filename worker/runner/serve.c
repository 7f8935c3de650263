#include "worker/runner/serve.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "worker/runner/capabilities.h"
#include "worker/runner/compile.h"
#include "worker/runner/grow.h"
#include "worker/runner/guard.h"
#include "worker/runner/heap.h"
#include "worker/runner/llc_flags.h"
#include "worker/runner/machine.h"
#include "worker/runner/opt_output.h"
#include "worker/runner/pipeline.h"
#include "worker/runner/seal.h"
#include "worker/runner/snapshot.h"

/* Outside the heap, to outlive a job. */
struct buffer {
    char *start;
    size_t capacity;
};

static capture_t assembly;
static bool has_mark, is_marked_warm;

static bool receive(void *data, size_t size)
{
    for (ssize_t got; size; size -= (size_t)got, data = (char *)data + got) {
        got = recv(CG_RUNNER_SOCKET, data, size, MSG_WAITALL);
        if (got <= 0)
            return false;
    }
    return true;
}

static bool transmit(const void *data, size_t size)
{
    for (ssize_t sent; size; size -= (size_t)sent, data = (const char *)data + sent) {
        sent = send(CG_RUNNER_SOCKET, data, size, 0);
        if (sent <= 0)
            return false;
    }
    return true;
}

static const char *receive_text(struct buffer *buffer, size_t size)
{
    if (size >= buffer->capacity) {
        if (buffer->start)
            munmap(buffer->start, buffer->capacity);
        buffer->capacity = size + size / 2 + 1;
        buffer->start = heap_reserve(buffer->capacity);
    }
    if (!buffer->start || !receive(buffer->start, size))
        return NULL;
    buffer->start[size] = '\0';
    return buffer->start;
}

static bool receive_job(void)
{
    static struct buffer strings;
    static struct buffer module;
    if (!receive(&job.request, sizeof job.request))
        return false;
    const char *at = receive_text(&strings, job.request.strings_size);
    if (!at)
        return false;
    const char *end = at + job.request.strings_size;
    for (size_t i = 0; i < CG_STRINGS; i++) {
        job.strings[i] = at < end ? at : NULL;
        at += at < end ? strlen(at) + 1 : 0;
    }
    if (!job.request.same_module) {
        job.module_size = job.request.module_size;
        job.module = receive_text(&module, job.module_size);
    }
    return job.module || job.request.kind == CG_REQUEST_WARM;
}

static bool report_sample(void)
{
    cg_reply_t sample = {.end = CG_END_SAMPLE};
    char go_on = 0;
    return transmit(&sample, sizeof sample) && receive(&go_on, 1) && go_on;
}

static void run(void (*work)(void), cg_reply_t *reply)
{
    guard_run(work, reply);
    reply->phase = job.phase;
}

/* A machine that prints a warning is not kept, since each job must print that warning, as llc
 * does. */
static void warm(cg_reply_t *reply)
{
    heap_use(HEAP_MACHINES);
    bool is_clean = guard_run_silently(compile_warm);
    heap_use(HEAP_JOB);
    reply->code = is_clean ? compile_keep_machine() : 0;
}

static void decline_broken_ir(void)
{
    guard_decline("a backend breaks the IR, and only llc says where");
}

static void compile(bool is_parsed, cg_reply_t *reply)
{
    if (!is_parsed) {
        run(compile_parse, reply);
        if (reply->end != CG_END_DONE)
            return;
        has_mark = snapshot_mark();
        is_marked_warm = job.request.machine;
    }
    job.needs_verifying = false;
    run(compile_parsed, reply);
    if (job.needs_verifying && !guard_run_silently(compile_verify_afterwards))
        guard_run(decline_broken_ir, reply);
}

/* A C++ function can keep its name and still change, as when a class that it takes is laid out
 * anew. If a small function then compiles only without some capabilities, they are given up. */
static void distrust_what_fails(void)
{
    enum {
        MACHINES = CG_TARGET_OPTIONS | CG_LLC_FLAGS,
        PIPELINES = CG_WARM_PIPELINES | CG_LIBRARY_INFO
    };
    static const unsigned suspects[] = {0, CG_NEW_PASS_MANAGER, PIPELINES, MACHINES,
                                        CG_NEW_PASS_MANAGER | PIPELINES | MACHINES};
    for (size_t i = 0; i < sizeof suspects / sizeof *suspects; i++) {
        capabilities_distrust(suspects[i]);
        bool compiles = guard_run_silently(compile_sample);
        snapshot_restore();
        if (compiles)
            return;
    }
    capabilities_distrust(0);
}

static uint64_t cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static bool answer(void)
{
    uint64_t start = cpu_microseconds();
    if (job.request.kind == CG_REQUEST_COMPILE && compile_must_ask_pass_manager()) {
        snapshot_restore();
        guard_run_silently(compile_ask_pass_manager);
        has_mark = false;
    }
    /* Reuse the last parse only if both jobs have a warm machine or both lack one. Without one, the
     * parse built a machine, which changed LLVM's globals. */
    has_mark &= job.request.same_parse && is_marked_warm == (job.request.machine != 0);
    if (has_mark)
        snapshot_restore_mark();
    else
        snapshot_restore();

    cg_reply_t reply = {0};
    job.output = (string_ref_t){"", 0};
    if (job.request.kind == CG_REQUEST_WARM) {
        warm(&reply);
    } else if (job.request.kind == CG_REQUEST_COMPILE) {
        bool captures = job.request.wants_output && !*job.strings[CG_STRING_PASSES];
        if (captures)
            capture_begin(assembly);
        compile(has_mark, &reply);
        if (captures)
            job.output = capture_end(assembly);
    } else if (job.request.kind == CG_REQUEST_GROW) {
        job.is_output_final = false;
        run(grow, &reply);
        reply.end = job.is_output_final ? CG_END_DONE : reply.end;
    } else {
        run(compile_print, &reply);
    }
    if (reply.end == CG_END_DECLINED)
        job.output = (string_ref_t){guard_reason(), strlen(guard_reason())};
    reply.text_size = job.output.size;
    uint64_t used = cpu_microseconds() - start;
    reply.cpu_us = used > UINT32_MAX ? UINT32_MAX : (uint32_t)used;
    return transmit(&reply, sizeof reply) && transmit(job.output.text, reply.text_size);
}

int serve(int count, const char **words, size_t memory_limit)
{
    if (!llvm_load(words[0]))
        return CG_RUNNER_CANNOT_START;
    capabilities_init();
    machine_init();
    if (!llc_flags_parse(count, words))
        return CG_RUNNER_CANNOT_START;
    assembly = pipeline_init();
    opt_output_init();
    compile_first();
    if (!heap_init(memory_limit, guard_out_of_memory) || !guard_init(report_sample) ||
        !snapshot_init()) {
        dprintf(STDERR_FILENO, "ulimit -v must be at least 1.2 GiB more than --memory\n");
        return CG_RUNNER_CANNOT_START;
    }
    if (!seal())
        return CG_RUNNER_CANNOT_START;
    heap_use(HEAP_JOB);
    distrust_what_fails();
    if (!llc_flags_are_usable())
        return CG_RUNNER_CANNOT_START;
    string_ref_t losses = capabilities_lost();
    cg_reply_t greeting = {.code = CG_RUNNER_VERSION, .text_size = losses.size};
    bool connected = transmit(&greeting, sizeof greeting) && transmit(losses.text, losses.size);
    while (connected)
        connected = receive_job() && answer();
    return 0;
}
