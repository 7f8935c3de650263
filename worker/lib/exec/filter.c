#include "worker/lib/exec/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "proto/base/error.h"

/* A call that is in no list fails with ENOSYS, so that a later C library falls back on an older
 * call. The lists hold the names of several architectures. */
static const struct {
    cg_calls_t needs;
    const char *names;
} groups[] = {
    {0, "brk mmap mmap2 munmap mremap mprotect madvise mincore msync memfd_create membarrier "
        "read readv pread64 preadv write writev pwrite64 pwritev lseek _llseek fsync fdatasync "
        "ftruncate ftruncate64 fadvise64 close close_range dup dup2 dup3 fcntl fcntl64 pipe pipe2 "
        "send sendto recv recvfrom poll ppoll select pselect6 getdents getdents64 "
        "stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64 statfs fstatfs "
        "access faccessat faccessat2 readlink readlinkat getcwd "
        "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait "
        "sigreturn sigaltstack tgkill rt_tgsigqueueinfo restart_syscall alarm pause setitimer "
        "futex set_robust_list set_tid_address rseq arch_prctl prctl exit exit_group "
        "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
        "sched_yield sched_getaffinity getcpu getrlimit ugetrlimit setrlimit getrandom uname "
        "sysinfo umask riscv_hwprobe getpid gettid getppid getpgrp getpgid getsid getuid geteuid "
        "getgid getegid getresuid getresgid getgroups"},
    {CG_CALLS_READ, "execve chdir fchdir"},
    {CG_CALLS_WRITE, "creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2"},
    {CG_CALLS_SPAWN, "fork vfork wait4 waitid kill timer_create timer_settime timer_delete "
                     "sendfile copy_file_range splice flock epoll_create1 epoll_ctl epoll_wait "
                     "epoll_pwait eventfd2"},
};

enum {
    CHANGING = O_ACCMODE | O_CREAT | O_TRUNC,
    NAMESPACES = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID,
#ifdef __s390__
    CLONE_FLAGS = 1
#else
    CLONE_FLAGS = 0
#endif
};

/* Calls that are allowed only if ARGUMENT & MASK is VALUE. */
static const struct {
    cg_calls_t needs;
    guint argument;
    const char *name;
    guint32 mask, value;
} conditions[] = {
    {0, 0, "prlimit64", G_MAXUINT32, 0},
    {0, 1, "ioctl", G_MAXUINT32, TCGETS},
    {0, 1, "ioctl", G_MAXUINT32, FIOCLEX},
    {CG_CALLS_READ, CLONE_FLAGS, "clone", CLONE_THREAD, CLONE_THREAD},
    {CG_CALLS_SPAWN, CLONE_FLAGS, "clone", NAMESPACES, 0},
    {CG_CALLS_READ, 1, "open", CHANGING, O_RDONLY},
    {CG_CALLS_READ, 2, "openat", CHANGING, O_RDONLY},
    /* Early versions of Landlock take O_RDONLY | O_TRUNC for reading, so that is never allowed. */
    {CG_CALLS_WRITE, 1, "open", O_ACCMODE, O_WRONLY},
    {CG_CALLS_WRITE, 1, "open", O_ACCMODE, O_RDWR},
    {CG_CALLS_WRITE, 2, "openat", O_ACCMODE, O_WRONLY},
    {CG_CALLS_WRITE, 2, "openat", O_ACCMODE, O_RDWR},
};

/* A kernel with filters complains of the null address, and one without of the request. */
gboolean cg_has_seccomp(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) != 0 && errno == EFAULT;
}

/* A name that this architecture or this libseccomp lacks is passed over. */
static void allow(scmp_filter_ctx filter, const char *name, const struct scmp_arg_cmp *condition)
{
    int number = seccomp_syscall_resolve_name(name);
    if (number != __NR_SCMP_ERROR)
        seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, number, condition != NULL, condition);
}

static void add_rules(scmp_filter_ctx filter, cg_calls_t calls)
{
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_auto(GStrv) names = g_strsplit(groups[i].needs & ~calls ? "" : groups[i].names, " ", -1);
        for (char **name = names; *name; name++)
            allow(filter, *name, NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        struct scmp_arg_cmp condition = {conditions[i].argument, SCMP_CMP_MASKED_EQ,
                                         conditions[i].mask, conditions[i].value};
        if (!(conditions[i].needs & ~calls))
            allow(filter, conditions[i].name, &condition);
    }
}

static int make_filter(cg_calls_t calls, GError **error)
{
    int file = cg_memory_file(NULL, error);
    if (file < 0)
        return -1;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    add_rules(filter, calls);
    int problem = -seccomp_export_bpf(filter, file);
    seccomp_release(filter);
    if (!problem)
        return file;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a seccomp filter: %s", g_strerror(problem));
    close(file);
    return -1;
}

int cg_filter_for(cg_calls_t calls, GError **error)
{
    static GMutex lock;
    static int files[CG_CALLS_ALL + 1];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (files[calls] <= 0)
        files[calls] = make_filter(calls, error);
    return files[calls];
}
