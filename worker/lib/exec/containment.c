#include "worker/lib/exec/containment.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/runner/landlock.h"
#include "worker/lib/ir/bitcode.h"

/* --- Landlock --- */

enum {
    READING = CG_LANDLOCK_READ_FILE | CG_LANDLOCK_READ_DIR,
    WRITING = CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE | CG_LANDLOCK_MAKE_REG |
              CG_LANDLOCK_MAKE_DIR | CG_LANDLOCK_REMOVE_FILE | CG_LANDLOCK_REMOVE_DIR,
    /* A rule for a single file is refused if it holds any other right. */
    OF_A_FILE =
        CG_LANDLOCK_READ_FILE | CG_LANDLOCK_EXECUTE | CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE
};

enum {
    DESCRIPTORS_WANTED = 65536
};

guint cg_landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, CG_LANDLOCK_ASK_VERSION);
    return version > 0 ? (guint)version : 0;
}

static guint64 handled_rights(void)
{
    return CG_LANDLOCK_FIRST_RIGHTS |
           (cg_landlock_version() >= CG_LANDLOCK_TRUNCATE_SINCE ? CG_LANDLOCK_TRUNCATE : 0);
}

/* Allows nothing yet. Needs Landlock. */
static cg_ruleset_t *new_ruleset(GError **error)
{
    cg_landlock_ruleset_t handled = {.handled_files = handled_rights()};
    if (cg_landlock_version() >= CG_LANDLOCK_SCOPE_SINCE)
        handled.scoped = CG_LANDLOCK_SCOPE_SIGNAL;
    int descriptor = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (descriptor < 0) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a Landlock ruleset: %s",
                g_strerror(errno));
        return NULL;
    }
    cg_ruleset_t *ruleset = g_new(cg_ruleset_t, 1);
    *ruleset = (cg_ruleset_t){descriptor, g_array_new(FALSE, FALSE, sizeof(cg_descriptor_t))};
    return ruleset;
}

void cg_ruleset_free(cg_ruleset_t *ruleset)
{
    CG_EACH (const cg_descriptor_t, file, ruleset->open_paths)
        close(*file);
    g_array_unref(ruleset->open_paths);
    close(ruleset->descriptor);
    g_free(ruleset);
}

/* Each tool needs some tens, and a wrapper one for each program that it may run. Half of what this
 * process may have is left for everything else. */
static rlim_t descriptors_for_rules(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
    if (limit.rlim_cur < wanted &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max}) == 0)
        return wanted / 2;
    return limit.rlim_cur / 2;
}

void cg_ruleset_allow(cg_ruleset_t *ruleset, cg_right_t right, const char *const *paths)
{
    static const guint64 rights[] = {[CG_MAY_READ] = READING,
                                     [CG_MAY_RUN] = READING | CG_LANDLOCK_EXECUTE,
                                     [CG_MAY_WRITE] = READING | WRITING};
    guint64 allowed = rights[right] & handled_rights();
    rlim_t spare = descriptors_for_rules();
    for (; paths && *paths; paths++) {
        g_auto(cg_descriptor_t) file = open(*paths, O_PATH | O_CLOEXEC);
        struct stat status;
        if (file < 0 || fstat(file, &status) != 0)
            continue;
        cg_landlock_rule_t rule = {S_ISDIR(status.st_mode) ? allowed : allowed & OF_A_FILE, file};
        syscall(SYS_landlock_add_rule, ruleset->descriptor, CG_LANDLOCK_PATH_RULE, &rule, 0);
        if ((rlim_t)file < spare) {
            g_array_append_val(ruleset->open_paths, file);
            file = -1;
        }
    }
}

/* --- seccomp --- */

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

/* --- The user's choice --- */

static cg_containment_t current;

void cg_containment_set(const cg_containment_t *containment)
{
    cg_record_clear(&cg_containment_record, &current);
    current = *containment;
    g_ptr_array_ref(current.readable);
    g_ptr_array_ref(current.writable);
}

gboolean cg_containment_configure(const cg_settings_t *settings, GError **error)
{
    cg_record_clear(&cg_containment_record, &current);
    return cg_settings_containment(settings, &current, error);
}

const cg_containment_t *cg_containment(void)
{
    return &current;
}

static void allow_all(cg_ruleset_t *ruleset, cg_right_t right, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        cg_ruleset_allow(ruleset, right, CG_WORDS(paths->pdata[i]));
}

gboolean cg_containment_limits_files(void)
{
    return current.mode != CG_CONTAINMENT_OFF && cg_landlock_version();
}

gboolean cg_containment_ruleset(cg_ruleset_t **ruleset, GError **error)
{
    *ruleset = NULL;
    if (!cg_containment_limits_files())
        return TRUE;
    *ruleset = new_ruleset(error);
    if (!*ruleset)
        return FALSE;
    allow_all(*ruleset, CG_MAY_RUN, current.readable);
    allow_all(*ruleset, CG_MAY_WRITE, current.writable);
    return TRUE;
}

/* Each filter is made once. */
gboolean cg_containment_filter(cg_calls_t calls, int *filter, GError **error)
{
    static GMutex lock;
    static int files[CG_CALLS_ALL + 1];
    *filter = -1;
    if (current.mode == CG_CONTAINMENT_OFF || !cg_has_seccomp())
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (files[calls] <= 0)
        files[calls] = make_filter(calls, error);
    *filter = files[calls];
    return *filter >= 0;
}

cg_calls_t cg_containment_further_calls(void)
{
    if (current.writable && current.writable->len)
        return CG_CALLS_READ | CG_CALLS_WRITE;
    return current.readable && current.readable->len ? CG_CALLS_READ : 0;
}

gboolean cg_containment_distrusts_tools(void)
{
    return current.mode == CG_CONTAINMENT_STRICT && !cg_landlock_version();
}

gboolean cg_containment_admit(const char *what, GError **error)
{
    return !cg_containment_distrusts_tools() ||
           cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "%s could read your files, since the kernel of %s has no Landlock; if you "
                   "trust the input, give --containment best-effort",
                   what, g_get_host_name());
}

static gboolean holds(GBytes *bytes, const char *text)
{
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return size && memmem(data, size, text, strlen(text));
}

/* As LLVM's lexer finds it: a keyword can follow a number, as in "i32asm", but not a letter. */
static gboolean holds_keyword(GBytes *bytes, const char *keyword)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    size_t length = strlen(keyword);
    for (const char *at = text;
         size && (at = memmem(at, size - (size_t)(at - text), keyword, length)); at++) {
        if ((at == text || !g_ascii_isalpha(at[-1])) &&
            (at + length == text + size || !g_ascii_isalnum(at[length])))
            return TRUE;
    }
    return FALSE;
}

/* Macros and operands can spell a directive in pieces, so its name proves nothing. But its file
 * must be in quotes, and those come only from an escape or from a symbol that needs them. */
gboolean cg_may_name_files(GBytes *ir)
{
    return holds(ir, "!llvm.gcov") || holds(ir, "INLINEASM") ||
           (holds_keyword(ir, "asm") && (holds(ir, "\\22") || holds(ir, "@\"")));
}

gboolean cg_containment_distrusts_runner(GBytes *module)
{
    return cg_containment_distrusts_tools() && !cg_has_seccomp() &&
           (cg_is_bitcode(module) || cg_may_name_files(module));
}

/* Landlock gives the first of these errors, and seccomp the second. The third is for a file that
 * would have been denied if it existed. The assembler names no error. */
static cg_pattern_t denial =
    CG_PATTERN("Permission denied|Function not implemented|[Nn]o such file or directory"
               "|Could not find inc(lude|bin) file");

gboolean cg_is_denial(const cg_signature_t *failure)
{
    return (failure->outcome == CG_DIAGNOSTIC || failure->outcome == CG_FATAL) &&
           cg_pattern_matches(&denial, failure->message);
}

gboolean cg_containment_fail(GError **error, const char *what, const char *text)
{
    g_autofree char *complaint = g_strchomp(g_strdup(text));
    gboolean was_denied = current.mode != CG_CONTAINMENT_OFF && cg_pattern_matches(&denial, text);
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s %s%s", what, complaint,
                   was_denied ? "; compiles are contained, so a wrapper or a flag may need "
                                "--allow-read, --allow-write or --containment off"
                              : "");
}
