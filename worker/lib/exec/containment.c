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

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/runner/landlock.h"
#include "worker/lib/ir/bitcode.h"

/* --- Landlock: the files that a process may use. It is denied all others. --- */

enum {
    READING = CG_LANDLOCK_READ_FILE | CG_LANDLOCK_READ_DIR,
    RUNNING = READING | CG_LANDLOCK_EXECUTE,
    WRITING = READING | CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE | CG_LANDLOCK_MAKE_REG |
              CG_LANDLOCK_MAKE_DIR | CG_LANDLOCK_REMOVE_FILE | CG_LANDLOCK_REMOVE_DIR,
    /* A rule for a single file is refused if it holds any other right. */
    OF_A_FILE =
        CG_LANDLOCK_READ_FILE | CG_LANDLOCK_EXECUTE | CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE,
    DESCRIPTORS_WANTED = 65536
};

static cg_containment_t current;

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

/* PATHS, which may be NULL, are files or whole folders. Those that do not exist are passed over.
 *
 * RULESET holds its own descriptor, and then those of its paths. A rule is for an inode, and on 9p
 * (WSL 2) or eCryptfs a path gets a new inode unless it stays open. */
static void allow_paths(GArray *ruleset, guint64 rights, const char *const *paths)
{
    guint64 allowed = rights & handled_rights();
    rlim_t spare = descriptors_for_rules();
    for (; paths && *paths; paths++) {
        g_auto(cg_descriptor_t) file = open(*paths, O_PATH | O_CLOEXEC);
        struct stat status;
        if (file < 0 || fstat(file, &status) != 0)
            continue;
        cg_landlock_rule_t rule = {S_ISDIR(status.st_mode) ? allowed : allowed & OF_A_FILE, file};
        syscall(SYS_landlock_add_rule, g_array_index(ruleset, int, 0), CG_LANDLOCK_PATH_RULE, &rule,
                0);
        if ((rlim_t)file < spare) {
            g_array_append_val(ruleset, file);
            file = -1;
        }
    }
}

static void close_descriptor(gpointer descriptor)
{
    close(*(int *)descriptor);
}

/* Sets *RULESET to a new one that holds the user's paths, unless Landlock is not used. */
static gboolean make_ruleset(GArray **ruleset, GError **error)
{
    if (!cg_containment_limits_files())
        return TRUE;
    cg_landlock_ruleset_t handled = {.handled_files = handled_rights()};
    if (cg_landlock_version() >= CG_LANDLOCK_SCOPE_SINCE)
        handled.scoped = CG_LANDLOCK_SCOPE_SIGNAL;
    int descriptor = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (descriptor < 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a Landlock ruleset: %s",
                       g_strerror(errno));
    *ruleset = g_array_new(FALSE, FALSE, sizeof descriptor);
    g_array_set_clear_func(*ruleset, close_descriptor);
    g_array_append_val(*ruleset, descriptor);
    for (guint i = 0; current.readable && i < current.readable->len; i++)
        allow_paths(*ruleset, RUNNING, CG_WORDS(current.readable->pdata[i]));
    for (guint i = 0; current.writable && i < current.writable->len; i++)
        allow_paths(*ruleset, WRITING, CG_WORDS(current.writable->pdata[i]));
    return TRUE;
}

/* --- seccomp: the system calls that a process may make ---
 *
 * No filter allows a socket, or a change to a file's owner, mode or times. */

/* What a process may do beyond computing, and using the descriptors that it has. */
typedef enum {
    CALLS_READ = 1 << 0, /* load a program, and open files to read them */
    CALLS_WRITE = 1 << 1,
    CALLS_SPAWN = 1 << 2,
    CALLS_ALL = (1 << 3) - 1
} calls_t;

/* A call that is in no list fails with ENOSYS, so that a later C library falls back on an older
 * call. The lists hold the names of several architectures. */
static const struct {
    calls_t needs;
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
    {CALLS_READ, "execve chdir fchdir"},
    {CALLS_WRITE, "creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2"},
    {CALLS_SPAWN, "fork vfork wait4 waitid kill timer_create timer_settime timer_delete "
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
    calls_t needs;
    guint argument;
    const char *name;
    guint32 mask, value;
} conditions[] = {
    {0, 0, "prlimit64", G_MAXUINT32, 0},
    {0, 1, "ioctl", G_MAXUINT32, TCGETS},
    {0, 1, "ioctl", G_MAXUINT32, FIOCLEX},
    {CALLS_READ, CLONE_FLAGS, "clone", CLONE_THREAD, CLONE_THREAD},
    {CALLS_SPAWN, CLONE_FLAGS, "clone", NAMESPACES, 0},
    {CALLS_READ, 1, "open", CHANGING, O_RDONLY},
    {CALLS_READ, 2, "openat", CHANGING, O_RDONLY},
    /* Early versions of Landlock take O_RDONLY | O_TRUNC for reading, so that is never allowed. */
    {CALLS_WRITE, 1, "open", O_ACCMODE, O_WRONLY},
    {CALLS_WRITE, 1, "open", O_ACCMODE, O_RDWR},
    {CALLS_WRITE, 2, "openat", O_ACCMODE, O_WRONLY},
    {CALLS_WRITE, 2, "openat", O_ACCMODE, O_RDWR},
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

static void add_rules(scmp_filter_ctx filter, calls_t calls)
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

static int make_filter(calls_t calls, GError **error)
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

/* Sets *FILTER to a file that holds the BPF program for CALLS, or to -1 if seccomp is not used.
 * Each is made once, and never closed. */
static gboolean find_filter(calls_t calls, int *filter, GError **error)
{
    static GMutex lock;
    static int files[CALLS_ALL + 1];
    *filter = -1;
    if (current.mode == CG_CONTAINMENT_OFF || !cg_has_seccomp())
        return TRUE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (files[calls] <= 0)
        files[calls] = make_filter(calls, error);
    *filter = files[calls];
    return *filter >= 0;
}

/* The calls that it takes to use the user's paths. */
static calls_t further_calls(void)
{
    if (current.writable && current.writable->len)
        return CALLS_READ | CALLS_WRITE;
    return current.readable && current.readable->len ? CALLS_READ : 0;
}

/* --- The user's choice --- */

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

gboolean cg_containment_limits_files(void)
{
    return current.mode != CG_CONTAINMENT_OFF && cg_landlock_version();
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

static const char *find_in(cg_span_t text, const char *part)
{
    return memmem(text.start, cg_span_length(text), part, strlen(part));
}

/* As LLVM's lexer finds it: a keyword can follow a number, as in "i32asm", but not a letter. */
static gboolean holds_keyword(cg_span_t text, const char *keyword)
{
    for (const char *at = text.start; (at = find_in((cg_span_t){at, text.end}, keyword)); at++) {
        const char *after = at + strlen(keyword);
        if ((at == text.start || !g_ascii_isalpha(at[-1])) &&
            (after == text.end || !g_ascii_isalnum(*after)))
            return TRUE;
    }
    return FALSE;
}

/* Macros and operands can spell a directive in pieces, so its name proves nothing. But its file
 * must be in quotes, and those come only from an escape or from a symbol that needs them. */
gboolean cg_may_name_files(GBytes *ir)
{
    cg_span_t text = cg_span_of_bytes(ir);
    return find_in(text, "!llvm.gcov") || find_in(text, "INLINEASM") ||
           (holds_keyword(text, "asm") && (find_in(text, "\\22") || find_in(text, "@\"")));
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

/* --- The files that a program needs in order to run on this host --- */

typedef struct {
    const char *const *files; /* itself, its libraries, and the programs that it may start */
    gboolean is_wrapper;      /* it starts another program to do its work */
} dependencies_t;

enum {
    VERSION_MS = 20000,
    TRIES = 5,
    /* Linux takes no word of over 128 KiB, and a command must also fit in an issue. */
    COMMAND_BYTES_MAX = 32 << 10
};

/* What the dynamic loader says of every program that PROGRAM runs, owned by the caller. */
static char *loader_log(const char *program, GError **error)
{
    for (guint tries = 0; tries < TRIES; tries++) {
        g_auto(cg_descriptor_t) log = cg_memory_file(NULL, error);
        g_auto(cg_child_t) child = {0};
        cg_spawn_t spawn = cg_spawn(CG_WORDS("exec", "0", "0", program, "--version"), -1, -1);
        spawn.errors = log;
        spawn.variables[0] = "LD_DEBUG=libs";
        if (log < 0 || !cg_child_start(&child, &spawn, error))
            return NULL;
        cg_wait_t wait = cg_child_wait(&child, -1, VERSION_MS);
        gboolean is_undisturbed = cg_child_finish(&child, wait, 0, &(cg_ending_t){0});
        if (wait == CG_CHILD_CANCELLED) {
            cg_fail(error, CG_ERROR_STOPPED, "stopped");
            return NULL;
        }
        if (is_undisturbed) {
            g_autoptr(GBytes) text = cg_memory_file_read(log, error);
            return text ? cg_bytes_to_string(text) : NULL;
        }
    }
    cg_fail(error, CG_ERROR_ENVIRONMENT, "%s --version is killed from outside", program);
    return NULL;
}

static void add_file(GHashTable *files, const char *path)
{
    if (path && g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_hash_table_add(files, (gpointer)g_intern_string(path));
}

/* The kernel runs a program's loader, which before glibc 2.35 does not log itself. */
static void add_program(GHashTable *files, const char *path)
{
    g_autofree char *loader = cg_code_loader(path);
    add_file(files, path);
    add_file(files, loader);
}

/* Returns whether LOG names a program other than PROGRAM and the runner that started it. */
static gboolean add_logged(GHashTable *files, const char *log, const char *program)
{
    static cg_pattern_t loading = CG_PATTERN(
        "(?m)^ *\\d+:\\t *(?:trying file=|calling init: |(?<starts>initialize program: ))"
        "(?<path>.+)$");
    g_autofree char *runner = cg_installed_path(CG_RUNNER_PATH);
    gboolean starts_another = FALSE;
    CG_EACH_MATCH (match, cg_pattern_match(&loading, log)) {
        g_autofree char *starts = cg_pattern_group(match, "starts");
        g_autofree char *path = cg_pattern_group(match, "path");
        g_autofree char *found = *starts ? g_find_program_in_path(path) : NULL;
        if (found)
            add_program(files, found);
        else
            add_file(files, path);
        starts_another |= *starts && !g_str_equal(path, program) && !g_str_equal(path, runner);
    }
    return starts_another;
}

/* Not the whole folder, which may be the user's home. */
static void add_programs(GHashTable *files, const char *folder)
{
    g_auto(GStrv) paths = cg_glob(folder, "*");
    for (char **path = paths; *path; path++) {
        if (g_file_test(*path, G_FILE_TEST_IS_EXECUTABLE))
            add_file(files, *path);
    }
}

/* A script may run other programs for a compile than for --version. */
static void add_programs_for_wrapper(GHashTable *files, const char *wrapper)
{
    static const char *const system[] = {"/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix/store"};
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++)
        g_hash_table_add(files, (gpointer)system[i]);
    g_autofree char *real = realpath(wrapper, NULL);
    g_autofree char *own = g_path_get_dirname(real ? real : wrapper);
    add_programs(files, own);
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *target = realpath(*folder, NULL);
        if (target && !g_str_has_prefix(target, "/usr/"))
            add_programs(files, *folder);
    }
}

static dependencies_t *find_dependencies(const char *program, GError **error)
{
    g_autofree char *log = loader_log(program, error);
    if (!log)
        return NULL;
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    add_program(files, program);
    dependencies_t *needed = g_new(dependencies_t, 1);
    needed->is_wrapper = add_logged(files, log, program);
    if (needed->is_wrapper)
        add_programs_for_wrapper(files, program);
    needed->files = (const char *const *)g_hash_table_get_keys_as_array(files, NULL);
    return needed;
}

static GHashTable *known; /* dependencies_t by program */

static void free_dependencies(gpointer needed)
{
    g_free((gpointer)((dependencies_t *)needed)->files);
    g_free(needed);
}

void cg_forget_dependencies(void)
{
    g_clear_pointer(&known, g_hash_table_unref);
}

/* Learns them from one run of "PROGRAM --version", which sees no input and is not contained.
 * Thread-safe. */
static const dependencies_t *dependencies_of(const char *program, GError **error)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!known)
        known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_dependencies);
    dependencies_t *needed = g_hash_table_lookup(known, program);
    if (!needed && (needed = find_dependencies(program, error)))
        g_hash_table_insert(known, g_strdup(program), needed);
    return needed;
}

/* --- Starting a contained process --- */

/* The C library loads more from these as it runs, and LLVM looks up the host's CPU. */
static const char *const system_files[] = {"/etc/ld.so.cache",
                                           "/etc/ld.so.preload",
                                           "/etc/localtime",
                                           "/lib",
                                           "/lib64",
                                           "/usr/lib",
                                           "/usr/lib64",
                                           "/dev/urandom",
                                           "/proc/cpuinfo",
                                           "/sys/devices/system/cpu",
                                           NULL};

gboolean cg_command_fits(const char *const *words)
{
    size_t size = 0;
    for (; *words; words++)
        size += strlen(*words) + 1;
    return size <= COMMAND_BYTES_MAX;
}

static gboolean allow_programs(GArray *ruleset, const char *const *programs, GError **error)
{
    for (; programs && *programs; programs++) {
        const dependencies_t *needed = dependencies_of(*programs, error);
        if (!needed)
            return FALSE;
        allow_paths(ruleset, RUNNING, needed->files);
    }
    return TRUE;
}

static gboolean allow_files(GArray *ruleset, const cg_toolchain_t *toolchain, const char *tool,
                            const cg_access_t *access, GError **error)
{
    allow_paths(ruleset, READING, system_files);
    allow_paths(ruleset, READING, access->readable);
    /* A sanitizer reads its options and its mappings there. */
    allow_paths(ruleset, READING, CG_WORDS(toolchain->sanitized ? "/proc" : NULL));
    allow_paths(ruleset, WRITING, CG_WORDS("/dev/null", access->folder));
    return allow_programs(ruleset, CG_WORDS(tool), error) &&
           allow_programs(ruleset, access->programs, error);
}

/* Landlock tells /dev/null from other files; seccomp can only forbid all writing. */
static calls_t calls_for(const cg_access_t *access, gboolean starts_programs)
{
    gboolean writes = access->folder || cg_containment_limits_files();
    return CALLS_READ | further_calls() | (writes ? CALLS_WRITE : 0) |
           (starts_programs ? CALLS_SPAWN : 0);
}

/* The child takes *RULESET, which may be NULL. */
static gboolean start_under(GArray **ruleset, calls_t calls, cg_spawn_t spawn, cg_child_t *child,
                            GError **error)
{
    spawn.ruleset = *ruleset ? g_array_index(*ruleset, int, 0) : -1;
    if (!find_filter(calls, &spawn.filter, error) || !cg_child_start(child, &spawn, error))
        return FALSE;
    child->held = g_steal_pointer(ruleset);
    return TRUE;
}

static gboolean start_contained(const cg_toolchain_t *toolchain, const char *tool, cg_spawn_t spawn,
                                cg_access_t access, cg_child_t *child, GError **error)
{
    const dependencies_t *needed = dependencies_of(tool, error);
    if (!needed)
        return FALSE;
    gboolean starts_programs = needed->is_wrapper || (access.programs && *access.programs);
    g_auto(cg_scratch_t) scratch = NULL;
    if (starts_programs && !access.folder && !(access.folder = scratch = cg_scratch_new(error)))
        return FALSE;
    g_autofree char *variable = access.folder ? g_strconcat("TMPDIR=", access.folder, NULL) : NULL;
    cg_spawn_add_variable(&spawn, variable);
    g_autoptr(GArray) ruleset = NULL;
    if (!make_ruleset(&ruleset, error) ||
        (ruleset && !allow_files(ruleset, toolchain, tool, &access, error)) ||
        !start_under(&ruleset, calls_for(&access, starts_programs), spawn, child, error))
        return FALSE;
    child->scratch = g_steal_pointer(&scratch);
    return TRUE;
}

gboolean cg_launch(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                   const cg_access_t *access, cg_child_t *child, GError **error)
{
    g_autofree char *limit = g_strdup_printf("%u", memory_mb);
    g_autofree char *tool = g_path_is_absolute(spawn.words[0])
                                ? g_strdup(spawn.words[0])
                                : g_build_filename(toolchain->tools, spawn.words[0], NULL);
    /* A sanitizer maps terabytes, so it has to enforce the limit itself. */
    g_autofree char *sanitizer_options =
        g_strconcat("ASAN_OPTIONS=detect_leaks=0:hard_rss_limit_mb=", limit, NULL);
    g_autofree const char **words = cg_words_concat(
        CG_WORDS("exec", toolchain->sanitized ? "0" : limit, limit, tool), spawn.words + 1);
    spawn.words = words;
    cg_spawn_add_variable(&spawn, toolchain->sanitized ? sanitizer_options : NULL);
    return start_contained(toolchain, tool, spawn, access ? *access : (cg_access_t){0}, child,
                           error);
}

gboolean cg_launch_runner(cg_spawn_t spawn, cg_child_t *child, GError **error)
{
    g_autoptr(GArray) ruleset = NULL;
    calls_t calls = cg_containment_limits_files() ? further_calls() : 0;
    return make_ruleset(&ruleset, error) && start_under(&ruleset, calls, spawn, child, error);
}
