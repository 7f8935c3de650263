#include "worker/lib/corpus/stress.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"

enum {
    SIZE_DEFAULT = 20,
    SIZE_MOST = 100000,
};

static cg_pattern_t syntax = CG_PATTERN("^stress:(\\d{1,10})(?:-(\\d{1,10}))?(?::(\\d{1,10}))?$");

gboolean cg_is_stress(const char *source)
{
    return g_str_has_prefix(source, "stress:") && !g_file_test(source, G_FILE_TEST_EXISTS);
}

static guint64 number_in(const GMatchInfo *match, int group, guint64 fallback)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? g_ascii_strtoull(digits, NULL, 10) : fallback;
}

gboolean cg_stress_parse(const char *source, cg_stress_t *range, GError **error)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(&syntax, source);
    if (match) {
        range->first = number_in(match, 1, 0);
        range->last = number_in(match, 2, range->first);
        range->size = number_in(match, 3, SIZE_DEFAULT);
        if (range->first <= range->last && range->last <= G_MAXUINT32 && range->size >= 1 &&
            range->size <= SIZE_MOST)
            return TRUE;
    }
    return cg_fail(error, CG_ERROR_INPUT,
                   "%s: write stress:FIRST-LAST[:SIZE], with rising seeds below 2^32 and a size "
                   "from 1 to %d",
                   source, SIZE_MOST);
}

char *cg_stress_name(cg_stress_t range)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "stress:%" G_GUINT64_FORMAT, range.first);
    if (range.last != range.first)
        g_string_append_printf(name, "-%" G_GUINT64_FORMAT, range.last);
    g_string_append_printf(name, ":%" G_GUINT64_FORMAT, range.size);
    return g_string_free(name, FALSE);
}

/* Not g_spawn: it may fork, which an MPI rank must not. Returns 0 or an errno. */
static int start(char **argv, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int problem = posix_spawn(child, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

GBytes *cg_stress_module(const char *tools, guint64 seed, guint64 size, GError **error)
{
    g_autofree char *program = g_build_filename(tools, "llvm-stress", NULL);
    g_autofree char *seed_flag = g_strdup_printf("-seed=%" G_GUINT64_FORMAT, seed);
    g_autofree char *size_flag = g_strdup_printf("-size=%" G_GUINT64_FORMAT, size);
    g_auto(cg_descriptor_t) output = cg_memory_file(NULL, error);
    if (output < 0)
        return NULL;
    pid_t child = 0;
    int problem = start((char *[]){program, seed_flag, size_flag, NULL}, output, &child);
    if (problem) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s: %s", program, g_strerror(problem));
        return NULL;
    }
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    g_autoptr(GBytes) module = status == 0 ? cg_memory_file_read(output, NULL) : NULL;
    if (module && g_bytes_get_size(module))
        return g_steal_pointer(&module);
    cg_fail(error, CG_ERROR_INPUT, "%s %s %s failed", program, seed_flag, size_flag);
    return NULL;
}
