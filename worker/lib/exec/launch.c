#include "worker/lib/exec/launch.h"

#include <sys/wait.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/outcome.h"
#include "worker/lib/exec/containment.h"

/* --- The files that a program needs in order to run on this host --- */

typedef struct {
    const char *const *files; /* itself, its libraries, and the programs that it may start */
    gboolean is_wrapper;      /* it starts another program to do its work */
} dependencies_t;

enum {
    VERSION_MS = 20000,
    TRIES = 5
};

static gboolean is_killed_from_outside(const cg_child_t *child, cg_wait_t wait)
{
    int signal = cg_child_signal(child);
    return wait != CG_CHILD_LATE && signal && !cg_fault_name(signal);
}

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
        cg_child_end(&child);
        if (wait == CG_CHILD_CANCELLED) {
            cg_fail(error, CG_ERROR_STOPPED, "stopped");
            return NULL;
        }
        if (!is_killed_from_outside(&child, wait)) {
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
    g_autoptr(GMatchInfo) match = cg_pattern_match(&loading, log);
    gboolean starts_another = FALSE;
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL)) {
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
    return size <= CG_COMMAND_BYTES_MAX;
}

static gboolean allow_programs(cg_ruleset_t *ruleset, const char *const *programs, GError **error)
{
    for (; programs && *programs; programs++) {
        const dependencies_t *needed = dependencies_of(*programs, error);
        if (!needed)
            return FALSE;
        cg_ruleset_allow(ruleset, CG_MAY_RUN, needed->files);
    }
    return TRUE;
}

static gboolean allow_files(cg_ruleset_t *ruleset, const cg_toolchain_t *toolchain,
                            const char *tool, const cg_access_t *access, GError **error)
{
    cg_ruleset_allow(ruleset, CG_MAY_READ, system_files);
    cg_ruleset_allow(ruleset, CG_MAY_READ, access->readable);
    /* A sanitizer reads its options and its mappings there. */
    cg_ruleset_allow(ruleset, CG_MAY_READ, CG_WORDS(toolchain->sanitized ? "/proc" : NULL));
    cg_ruleset_allow(ruleset, CG_MAY_WRITE, CG_WORDS("/dev/null", access->folder));
    return allow_programs(ruleset, CG_WORDS(tool), error) &&
           allow_programs(ruleset, access->programs, error);
}

/* Landlock tells /dev/null from other files; seccomp can only forbid all writing. */
static cg_calls_t calls_for(const cg_access_t *access, gboolean starts_programs)
{
    gboolean writes = access->folder || cg_containment_limits_files();
    return CG_CALLS_READ | cg_containment_further_calls() | (writes ? CG_CALLS_WRITE : 0) |
           (starts_programs ? CG_CALLS_SPAWN : 0);
}

/* The child takes *RULESET, which may be NULL. */
static gboolean start_under(cg_ruleset_t **ruleset, cg_calls_t calls, cg_spawn_t spawn,
                            cg_child_t *child, GError **error)
{
    spawn.ruleset = *ruleset ? (*ruleset)->descriptor : -1;
    if (!cg_containment_filter(calls, &spawn.filter, error) ||
        !cg_child_start(child, &spawn, error))
        return FALSE;
    child->ruleset = g_steal_pointer(ruleset);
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
    g_autoptr(cg_ruleset_t) ruleset = NULL;
    if (!cg_containment_ruleset(&ruleset, error) ||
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
    g_autoptr(cg_ruleset_t) ruleset = NULL;
    cg_calls_t calls = cg_containment_limits_files() ? cg_containment_further_calls() : 0;
    return cg_containment_ruleset(&ruleset, error) &&
           start_under(&ruleset, calls, spawn, child, error);
}
