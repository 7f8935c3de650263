#include "worker/lib/exec/footprint.h"

#include <sys/wait.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/outcome.h"
#include "worker/lib/exec/child.h"
#include "worker/lib/toolchain/toolchain.h"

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
            return text ? g_strndup(g_bytes_get_size(text) ? g_bytes_get_data(text, NULL) : "",
                                    g_bytes_get_size(text))
                        : NULL;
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

static cg_footprint_t *measure(const char *program, GError **error)
{
    g_autofree char *log = loader_log(program, error);
    if (!log)
        return NULL;
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    add_program(files, program);
    cg_footprint_t *footprint = g_new(cg_footprint_t, 1);
    footprint->is_wrapper = add_logged(files, log, program);
    if (footprint->is_wrapper)
        add_programs_for_wrapper(files, program);
    footprint->files = (const char *const *)g_hash_table_get_keys_as_array(files, NULL);
    return footprint;
}

const cg_footprint_t *cg_footprint_of(const char *program, GError **error)
{
    static GMutex lock;
    static GHashTable *known;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!known)
        known = g_hash_table_new(g_str_hash, g_str_equal);
    cg_footprint_t *footprint = g_hash_table_lookup(known, program);
    if (!footprint && (footprint = measure(program, error)))
        g_hash_table_insert(known, g_strdup(program), footprint);
    return footprint;
}
