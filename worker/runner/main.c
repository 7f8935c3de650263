/* main.c - cgsweep-runner: the only process that LLVM can harm. See protocol.h. */
#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "proto/runner/landlock.h"
#include "worker/runner/codegen.h"
#include "worker/runner/compile.h"
#include "worker/runner/coverage.h"
#include "worker/runner/snapshot.h"

/* --- Containment --- */

static bool is_absent(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode);
}

static bool restrict_files(void)
{
    return is_absent(CG_RUNNER_RULESET) ||
           (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_landlock_restrict_self, CG_RUNNER_RULESET, 0) == 0);
}

static bool restrict_calls(void)
{
    if (is_absent(CG_RUNNER_FILTER))
        return true;
    struct sock_filter code[BPF_MAXINSNS];
    ssize_t size = pread(CG_RUNNER_FILTER, code, sizeof code, 0);
    struct sock_fprog program = {(unsigned short)((size_t)size / sizeof *code), code};
    if (size <= 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;
    /* Without that flag, Linux 4.17 to 5.15 slow a filtered process by limiting its speculation.
     * Earlier kernels refuse the flag. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0 ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

/* Puts this process, and all that it starts, under the rules that its parent drew up. Uses up
 * CG_RUNNER_RULESET and CG_RUNNER_FILTER. If it fails, it says why on stderr. */
static bool contain_self(void)
{
    if (!restrict_files() || !restrict_calls()) {
        perror("the kernel refuses to contain the compiler");
        return false;
    }
    close(CG_RUNNER_RULESET);
    close(CG_RUNNER_FILTER);
    return true;
}

/* --- Serving requests --- */

/* Outside the heap, to outlive a job. */
struct buffer {
    char *start;
    size_t capacity;
};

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

static uint64_t cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static bool answer(void)
{
    uint64_t start = cpu_microseconds();
    coverage_record(job.request.records_coverage);
    cg_reply_t reply = compile_request();
    reply.new_blocks = job.request.kind == CG_REQUEST_WARM ? 0 : coverage_take_count();
    reply.text_size = job.output.size;
    uint64_t used = cpu_microseconds() - start;
    reply.cpu_us = used > UINT32_MAX ? UINT32_MAX : (uint32_t)used;
    return transmit(&reply, sizeof reply) && transmit(job.output.text, reply.text_size);
}

/* WORDS are the library and then LLVM's options. Returns the exit status, once the executor has
 * hung up. */
static int serve(int count, const char **words, size_t memory_limit)
{
    if (!llvm_load(words[0]))
        return CG_RUNNER_CANNOT_START;
    if (!llc_flags_parse(count, words) || !coverage_init(CG_RUNNER_COVERAGE))
        return CG_RUNNER_CANNOT_START;
    compile_first();
    if (!heap_init(memory_limit, guard_out_of_memory) || !guard_init(report_sample) ||
        !snapshot_init()) {
        dprintf(STDERR_FILENO, "ulimit -v must be at least 1.2 GiB more than --memory\n");
        return CG_RUNNER_CANNOT_START;
    }
    if (!contain_self())
        return CG_RUNNER_CANNOT_START;
    heap_use(HEAP_JOB);
    compile_distrust_what_fails();
    if (!llc_flags_are_usable())
        return CG_RUNNER_CANNOT_START;
    string_ref_t losses = capabilities_lost();
    cg_reply_t greeting = {.code = CG_RUNNER_VERSION, .text_size = losses.size};
    bool connected = transmit(&greeting, sizeof greeting) && transmit(losses.text, losses.size);
    while (connected)
        connected = receive_job() && answer();
    return 0;
}

/* --- Starting --- */

static void set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
    setrlimit(resource, &limit);
}

/* MPI and Redis sockets are not close-on-exec. */
static void close_from(int first)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

static size_t mebibytes(const char *count)
{
    return (size_t)strtoull(count, NULL, 10) << 20;
}

static int become_tool(char **words, size_t memory, size_t file_size)
{
    if (memory)
        set_limit(RLIMIT_DATA, memory);
    if (file_size)
        set_limit(RLIMIT_FSIZE, file_size);
    close(CG_RUNNER_COVERAGE);
    if (!contain_self())
        return CG_RUNNER_CANNOT_START;
    /* Even with no containment, a relative name creates no file here. */
    if (chdir("/proc") == 0)
        execv(words[0], words);
    fprintf(stderr, "%s: %s\n", words[0], strerror(errno));
    return CG_RUNNER_CANNOT_START;
}

static int name_no_frame(void)
{
    for (int next; (next = getchar()) != EOF;) {
        if (next == '\n')
            fputs("??\n??:0:0\n\n", stdout);
    }
    return fflush(stdout) != 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strncmp(argv[1], "--functions=", strlen("--functions=")) == 0)
        return name_no_frame();
    bool serves = argc > 1 && strcmp(argv[1], "serve") == 0;
    if (argc < (serves ? 4 : 5)) {
        fputs("cgsweep-runner is started by cgsweep and cgcorpus only\n", stderr);
        return CG_RUNNER_CANNOT_START;
    }
    size_t memory = mebibytes(argv[2]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    set_limit(RLIMIT_CORE, 0);
    set_limit(RLIMIT_STACK, (rlim_t)CG_STACK_KB << 10);
    close_from(CG_RUNNER_DESCRIPTORS);
    /* Not exit(): LLVM's destructors would run on whatever the last job left. */
    _exit(serves ? serve(argc - 3, (const char **)argv + 3, memory)
                 : become_tool(argv + 4, memory, mebibytes(argv[3])));
}
