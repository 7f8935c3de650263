#include "coordinator/lib/store/data_files.h"

#include <fcntl.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/process.h"

/* A snapshot's header and end take about 90 bytes, and the smallest state as many again. */
enum {
    HEAD_BYTES = 128
};

struct snapshot {
    char *path;
    char head[HEAD_BYTES + 1];
    gssize head_size;
};

/* Redis 6 has one file, and later servers a folder. */
static const char *const data_patterns[] = {"appendonlydir/*.aof", "appendonlydir/*.rdb",
                                            "appendonly.aof", NULL};

gboolean cg_data_files_exist(const char *folder)
{
    for (const char *const *pattern = data_patterns; *pattern; pattern++) {
        g_auto(GStrv) paths = cg_glob(folder, *pattern);
        if (*paths)
            return TRUE;
    }
    return FALSE;
}

static gboolean read_head(const char *path, struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){0};
    g_auto(cg_descriptor_t) file = open(path, O_RDONLY | O_CLOEXEC);
    snapshot->head_size = file < 0 ? 0 : read(file, snapshot->head, HEAD_BYTES);
    if (g_str_has_prefix(snapshot->head, "REDIS") || g_str_has_prefix(snapshot->head, "VALKEY"))
        snapshot->path = g_strdup(path);
    return snapshot->path != NULL;
}

/* Its path is NULL if there is none, and the caller's to free. */
static struct snapshot find_snapshot(const char *folder)
{
    struct snapshot snapshot = {0};
    for (const char *const *pattern = data_patterns; *pattern; pattern++) {
        g_auto(GStrv) paths = cg_glob(folder, *pattern);
        for (char **path = paths; *path; path++) {
            if (read_head(*path, &snapshot))
                return snapshot;
        }
    }
    return snapshot;
}

gboolean cg_data_files_have_snapshot(const char *folder)
{
    g_autofree char *path = find_snapshot(folder).path;
    return path != NULL;
}

void cg_data_files_drop_empty_snapshot(const char *folder)
{
    struct snapshot snapshot = find_snapshot(folder);
    g_autofree char *path = snapshot.path;
    if (path && snapshot.head_size < HEAD_BYTES &&
        !memmem(snapshot.head, HEAD_BYTES, "cgsweep", strlen("cgsweep")) && truncate(path, 0) != 0)
        cg_note("cannot convert the state for other versions of Redis");
}

static gboolean fail_on_snapshot(const struct snapshot *snapshot, const char *state, GError **error)
{
    static cg_pattern_t version_field = CG_PATTERN("-ver.([0-9.]+)");
    g_autofree char *version = cg_pattern_find(&version_field, snapshot->head);
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "the state %s holds a snapshot by %s %s, which the server on the PATH cannot "
                   "read; run 'cgcorpus status' on it once with that server on the PATH, which "
                   "converts it for all of them",
                   state, strstr(snapshot->head, "valkey-ver") ? "Valkey" : "Redis",
                   version ? version : "of another version");
}

/* Redis itself drops a command that was cut off, but not the zeros or garbage that a machine's
 * crash can leave at the end of the file. */
static void cut_at_damage(const char *folder, const char *state)
{
    static const char repair[] =
        "cd /proc/self/fd/0 && copy=$(mktemp -d damaged.XXXXXX) || exit\n"
        "cp -R appendonly* $copy && file=$(ls appendonlydir/*.manifest || ls appendonly.aof) && "
        "echo y | $(command -v redis-check-aof || echo valkey-check-aof) --fix $file && exit\n"
        "rm -r $copy; exit 1";
    const char *words[] = {"/bin/sh", "-c", repair, NULL};
    g_auto(cg_descriptor_t) opened = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = -1;
    cg_process_run((cg_process_t){words, .input = opened}, NULL, NULL, &status, NULL);
    if (status == 0)
        cg_note("the state's append-only file was damaged, and is now cut at the damage; a copy of "
                "it is in %s/redis/damaged.*",
                state);
}

gboolean cg_data_files_repair(const char *folder, const char *state, const char *log,
                              GError **error)
{
    static cg_pattern_t refusal =
        CG_PATTERN("Can't handle RDB format version|Wrong signature|Bad file format.*base\\.rdb");
    struct snapshot snapshot = find_snapshot(folder);
    g_autofree char *path = snapshot.path;
    if (path && cg_pattern_matches(&refusal, log))
        return fail_on_snapshot(&snapshot, state, error);
    if (strstr(log, "Bad file format reading the append only file"))
        cut_at_damage(folder, state);
    return TRUE;
}
