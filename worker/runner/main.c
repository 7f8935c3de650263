/* main.c - cgsweep-runner: the only process that LLVM can harm. See protocol.h. */
#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/runner/protocol.h"
#include "worker/runner/seal.h"
#include "worker/runner/serve.h"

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
    if (!seal())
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
