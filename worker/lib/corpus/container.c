#include "worker/lib/corpus/container.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 64 << 10,
    FREE_BYTES = 1 << 30,
    RATIO_MAX = 1000,
    HEADER_BYTES = 512, /* what a member costs even if it is empty */
};

struct cg_container {
    struct archive *archive;
    cg_stream_t *stream;
    cg_budget_t *budget;
    cg_member_t member;
    char *problem;
    gboolean in_member, is_archive;
    guint8 input[CHUNK_BYTES], skipped[CHUNK_BYTES];
};

/* Whether SIZE more bytes may be expanded. */
static gboolean affords(cg_budget_t *budget, guint64 size)
{
    guint64 most = FREE_BYTES + RATIO_MAX * MAX(budget->input->size, budget->input->pulled);
    budget->exceeded |= size > most || budget->expanded > most - size;
    return !budget->exceeded;
}

static char *complaint(const cg_container_t *container)
{
    const char *text = archive_error_string(container->archive);
    return g_strdup(text && *text ? text : "truncated or damaged archive");
}

static la_ssize_t feed(struct archive *archive, void *data, const void **buffer)
{
    cg_container_t *container = data;
    *buffer = container->input;
    gssize got = cg_stream_read(container->stream, container->input, sizeof container->input);
    if (got < 0)
        archive_set_error(archive, EIO, "%s", container->stream->problem);
    return got;
}

static gssize pull_member(cg_stream_t *stream, void *buffer, size_t size)
{
    cg_container_t *container = stream->source;
    if (!affords(container->budget, 0)) {
        stream->problem = g_strdup(CG_BOMB);
        return -1;
    }
    la_ssize_t got = archive_read_data(container->archive, buffer, size);
    if (got < 0) {
        stream->problem = complaint(container);
        return -1;
    }
    container->budget->expanded += (guint64)got;
    return got;
}

cg_container_t *cg_container_open(cg_stream_t *stream, cg_budget_t *budget)
{
    static int (*const supported[])(struct archive *) = {
        archive_read_support_filter_gzip,  archive_read_support_filter_xz,
        archive_read_support_filter_zstd,  archive_read_support_filter_lz4,
        archive_read_support_filter_bzip2, archive_read_support_format_tar,
        archive_read_support_format_zip,   archive_read_support_format_ar,
        archive_read_support_format_raw,   archive_read_support_format_empty,
    };
    cg_container_t *container = g_new0(cg_container_t, 1);
    container->stream = stream;
    container->budget = budget;
    container->archive = archive_read_new();
    for (size_t i = 0; i < G_N_ELEMENTS(supported); i++)
        supported[i](container->archive);
    /* Where it can seek, libarchive reads a zip by its directory, which also tells links. */
    int status = stream->seekable && lseek(stream->descriptor, 0, SEEK_SET) == 0
                     ? archive_read_open_fd(container->archive, stream->descriptor, CHUNK_BYTES)
                     : archive_read_open(container->archive, container, NULL, feed, NULL);
    if (status < ARCHIVE_WARN)
        container->problem = complaint(container);
    return container;
}

void cg_container_free(cg_container_t *container)
{
    cg_stream_clear(&container->member.stream);
    archive_read_free(container->archive);
    g_free(container->problem);
    g_free(container);
}

const char *cg_container_problem(const cg_container_t *container)
{
    return container->problem;
}

/* libarchive gives names in the thread's locale, and none at all where that cannot spell them. */
static int read_header(struct archive *archive, struct archive_entry **entry, const char **path)
{
    static locale_t utf8;
    static gsize made;
    if (g_once_init_enter(&made)) {
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
        g_once_init_leave(&made, 1);
    }
    locale_t earlier = uselocale(utf8);
    int status = archive_read_next_header(archive, entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        *path = archive_entry_pathname(*entry);
    uselocale(earlier);
    return status;
}

static gboolean is_passed_over(struct archive *archive, struct archive_entry *entry,
                               const char *path)
{
    if ((archive_format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR)
        return *path == '/' || g_str_has_prefix(path, "__.SYMDEF");
    return archive_entry_filetype(entry) == AE_IFDIR;
}

static const char *why_unread(struct archive_entry *entry)
{
    if (archive_entry_hardlink(entry) || archive_entry_filetype(entry) == AE_IFLNK)
        return "a link; links in archives are not followed";
    /* The members of a static library have no type. */
    gboolean is_file = archive_entry_filetype(entry) == AE_IFREG || !archive_entry_filetype(entry);
    return is_file ? NULL : "a pipe, socket or device";
}

/* Skipping decompresses too, so what was not read is read here, against the budget. */
static void finish_member(cg_container_t *container)
{
    cg_stream_t *stream = &container->member.stream;
    while (container->in_member &&
           cg_stream_read(stream, container->skipped, sizeof container->skipped) > 0)
        continue;
    container->in_member = FALSE;
    cg_stream_clear(stream);
}

cg_member_t *cg_container_next(cg_container_t *container)
{
    while (!container->problem && (container->is_archive || !container->in_member)) {
        finish_member(container);
        struct archive_entry *entry = NULL;
        const char *path = NULL;
        int status = container->budget->exceeded ? ARCHIVE_EOF
                                                 : read_header(container->archive, &entry, &path);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            container->problem = status == ARCHIVE_EOF ? NULL : complaint(container);
            break;
        }
        guint64 size = (guint64)MAX(archive_entry_size(entry), 0);
        container->budget->expanded += HEADER_BYTES;
        if (!affords(container->budget, size))
            break;
        container->in_member = TRUE;
        container->is_archive = archive_format(container->archive) != ARCHIVE_FORMAT_RAW;
        path = path ? path : "unnamed";
        container->member = (cg_member_t){
            .path = container->is_archive ? path : NULL,
            .unread = why_unread(entry),
            .stream = {.pull = pull_member, .source = container, .descriptor = -1, .size = size},
        };
        if (!is_passed_over(container->archive, entry, path))
            return &container->member;
    }
    return NULL;
}
