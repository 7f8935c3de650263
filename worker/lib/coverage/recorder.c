#include "worker/lib/coverage/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "proto/base/error.h"

void cg_recorder_free(cg_recorder_t *recorder)
{
    if (recorder->header)
        munmap(recorder->header, recorder->size);
    close(recorder->file);
    close(recorder->beacon);
    g_free(recorder);
}

static gboolean fail(GError **error)
{
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot hold a copy of LLVM's code for coverage: %s",
            g_strerror(errno));
    return FALSE;
}

static gboolean map_file(cg_recorder_t *recorder, GError **error)
{
    struct stat status;
    void *start = fstat(recorder->file, &status) != 0
                      ? MAP_FAILED
                      : mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                             recorder->file, 0);
    if (start == MAP_FAILED)
        return fail(error);
    recorder->header = start;
    recorder->size = (gsize)status.st_size;
    return TRUE;
}

/* The header is open to runners, so the log is kept within the file whatever that says. */
static void find_log(cg_recorder_t *recorder)
{
    gsize words = recorder->size / sizeof(guint32);
    recorder->log_capacity = (guint32)MIN(recorder->header->log_capacity, words);
    recorder->log = (_Atomic guint32 *)recorder->header + (words - recorder->log_capacity);
}

static gboolean fill(cg_recorder_t *recorder, const cg_toolchain_t *toolchain, GError **error)
{
    const cg_block_map_t *map = cg_block_map(toolchain, error);
    if (!map)
        return FALSE;
    guint32 log = map->end + map->end / 8;
    if (ftruncate(recorder->file, (off_t)(log + map->blocks->len * sizeof(guint32))) != 0 ||
        fcntl(recorder->file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return fail(error);
    CG_EACH (const cg_code_file_t, file, map->files) {
        gsize size = MIN(file->place.size,
                         g_mapped_file_get_length(file->content) - file->offset_in_content);
        if (pwrite(recorder->file,
                   g_mapped_file_get_contents(file->content) + file->offset_in_content, size,
                   file->place.offset) != (ssize_t)size)
            return fail(error);
    }
    if (!map_file(recorder, error))
        return FALSE;
    cg_coverage_header_t *header = recorder->header;
    CG_EACH (const guint32, block, map->blocks)
        memcpy((char *)header + *block, CG_TRAP, CG_TRAP_BYTES);
    CG_EACH (const cg_code_file_t, file, map->files)
        header->files[header->file_count++] = file->place;
    header->claims = recorder->claims = map->end;
    header->log = log;
    header->log_capacity = map->blocks->len;
    find_log(recorder);
    return TRUE;
}

static cg_recorder_t *new_empty(const char *name)
{
    cg_recorder_t *recorder = g_new0(cg_recorder_t, 1);
    recorder->file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    recorder->beacon = -1;
    return recorder;
}

cg_recorder_t *cg_recorder_new(const cg_toolchain_t *toolchain, GError **error)
{
    g_autoptr(cg_recorder_t) recorder = new_empty("cgsweep-coverage");
    return fill(recorder, toolchain, error) ? g_steal_pointer(&recorder) : NULL;
}

/* Opens the file called NAME that the user's process behind ADDRESS holds; or gives -1. */
static int open_of_peer(const struct sockaddr_un *address, const char *name)
{
    g_auto(cg_descriptor_t) link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connect(link, (const struct sockaddr *)address, sizeof *address) != 0 ||
        getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != getuid())
        return -1;
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", peer.pid);
    g_autofree char *wanted = g_strdup_printf("/memfd:%s (deleted)", name);
    g_auto(GStrv) paths = cg_glob(folder, "*");
    for (char **path = paths; *path; path++) {
        g_autofree char *target = g_file_read_link(*path, NULL);
        if (g_strcmp0(target, wanted) == 0)
            return open(*path, O_RDWR | O_CLOEXEC);
    }
    return -1;
}

/* Whoever binds an abstract socket makes the file, and holds a lock until it is whole. Neither
 * outlives its processes. A rank that cannot reach that one, as in a container of its own, makes
 * another. */
cg_recorder_t *cg_recorder_of_node(const cg_toolchain_t *toolchain, guint32 node_id, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *name = address.sun_path + 1;
    snprintf(name, sizeof address.sun_path - 1, "cgsweep-coverage-%08x-%s", node_id,
             toolchain->build);
    g_autoptr(cg_recorder_t) recorder = new_empty(name);
    flock(recorder->file, LOCK_EX);
    recorder->beacon = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(recorder->beacon, (const struct sockaddr *)&address, sizeof address) == 0) {
        listen(recorder->beacon, SOMAXCONN);
        gboolean is_filled = fill(recorder, toolchain, error);
        flock(recorder->file, LOCK_UN);
        return is_filled ? g_steal_pointer(&recorder) : NULL;
    }
    close(recorder->file);
    recorder->file = -1;
    /* That rank may not be listening yet. */
    for (guint tries = 0; tries < 10 && (recorder->file = open_of_peer(&address, name)) < 0;
         tries++)
        g_usleep(10000);
    if (flock(recorder->file, LOCK_SH) != 0 || !map_file(recorder, NULL) ||
        !recorder->header->log_capacity)
        return cg_recorder_new(toolchain, error);
    find_log(recorder);
    return g_steal_pointer(&recorder);
}

guint32 cg_recorder_take(cg_recorder_t *recorder)
{
    guint32 place = recorder->header->sent;
    for (guint32 block; place < recorder->log_capacity && (block = recorder->log[place]);) {
        if (atomic_compare_exchange_strong(&recorder->header->sent, &place, place + 1))
            return block;
    }
    return 0;
}

void cg_recorder_rearm(cg_recorder_t *recorder, const GArray *blocks)
{
    guint8 *bytes = (guint8 *)recorder->header;
    CG_EACH (const guint32, block, blocks) {
        memcpy(bytes + *block, CG_TRAP, CG_TRAP_BYTES);
        __builtin___clear_cache((char *)bytes + *block, (char *)bytes + *block + CG_TRAP_BYTES);
        bytes[recorder->claims + *block / 8] &= (guint8) ~(1U << *block % 8);
    }
    for (guint32 i = 0; i < recorder->log_capacity && recorder->log[i]; i++)
        recorder->log[i] = 0;
    recorder->header->logged = recorder->header->sent = 0;
}
