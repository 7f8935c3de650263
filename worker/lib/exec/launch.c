#include "worker/lib/exec/launch.h"

#include <string.h>

#include "proto/base/text.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/footprint.h"
#include "worker/lib/exec/ruleset.h"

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
        const cg_footprint_t *footprint = cg_footprint_of(*programs, error);
        if (!footprint)
            return FALSE;
        cg_ruleset_allow(ruleset, CG_MAY_RUN, footprint->files);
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
    const cg_footprint_t *footprint = cg_footprint_of(tool, error);
    if (!footprint)
        return FALSE;
    gboolean starts_programs = footprint->is_wrapper || (access.programs && *access.programs);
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
