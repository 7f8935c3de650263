#include "worker/lib/corpus/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/format/pack.h"
#include "worker/lib/ir/bitcode.h"

enum {
    CHUNK_BYTES = 64 << 10,
    FREE_BYTES = 1 << 30,
    RATIO_MAX = 1000,
    HEADER_BYTES = 512, /* what a member costs even if it is empty */
};

static gssize pull_descriptor(cg_stream_t *stream, void *buffer, size_t size)
{
    gssize got = TEMP_FAILURE_RETRY(read(stream->descriptor, buffer, size));
    stream->has_read_error = got < 0;
    if (got < 0)
        stream->problem = g_strdup(g_strerror(errno));
    return got;
}

cg_stream_t cg_stream_of_descriptor(int descriptor)
{
    cg_stream_t stream = {.pull = pull_descriptor, .descriptor = descriptor};
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        stream.seekable = lseek(descriptor, 0, SEEK_CUR) == 0;
        stream.size = (guint64)status.st_size;
    }
    return stream;
}

void cg_stream_clear(cg_stream_t *stream)
{
    g_clear_pointer(&stream->problem, g_free);
    g_clear_pointer(&stream->head, g_byte_array_unref);
}

cg_stream_t *cg_standard_input(void)
{
    static cg_stream_t input = {.pull = pull_descriptor, .descriptor = STDIN_FILENO};
    return &input;
}

static gssize pull(cg_stream_t *stream, void *buffer, size_t size)
{
    gssize got = stream->problem ? -1 : stream->pull(stream, buffer, size);
    stream->pulled += (guint64)MAX(got, 0);
    return got;
}

void cg_stream_peek(cg_stream_t *stream, size_t size)
{
    if (!stream->head)
        stream->head = g_byte_array_new();
    for (gssize got = 1; got > 0 && stream->head->len < size;) {
        guint had = stream->head->len;
        g_byte_array_set_size(stream->head, (guint)size);
        got = pull(stream, stream->head->data + had, size - had);
        g_byte_array_set_size(stream->head, had + (guint)MAX(got, 0));
    }
}

gssize cg_stream_read(cg_stream_t *stream, void *buffer, size_t size)
{
    if (!stream->head || stream->head_used == stream->head->len)
        return pull(stream, buffer, size);
    size = MIN(size, stream->head->len - stream->head_used);
    memcpy(buffer, stream->head->data + stream->head_used, size);
    stream->head_used += (guint)size;
    return (gssize)size;
}

GBytes *cg_stream_read_all(cg_stream_t *stream, size_t most)
{
    if (stream->size > most)
        return NULL;
    size_t room = stream->size ? stream->size + 1 : 16 << 10;
    g_autofree guint8 *data = g_malloc(room);
    for (size_t used = 0; used <= most;) {
        if (used == room) {
            room = MIN(2 * room, most + 1);
            data = g_realloc(data, room);
        }
        gssize got = cg_stream_read(stream, data + used, room - used);
        if (got <= 0)
            return got ? NULL : g_bytes_new_take(g_steal_pointer(&data), used);
        used += (size_t)got;
    }
    return NULL;
}

#define MAGIC(offset, bytes, content)                                                              \
    {                                                                                              \
        offset, sizeof(bytes) - 1, bytes, CG_CONTENT_##content                                     \
    }
static const struct {
    size_t offset, size;
    const char *bytes;
    cg_content_t content;
} magics[] = {
    MAGIC(0, CG_PACK_MAGIC, PACK),
    MAGIC(0, "\x1f\x8b", CONTAINER),         /* gzip */
    MAGIC(0, "\xfd\x37zXZ", CONTAINER),      /* xz */
    MAGIC(0, "\x28\xb5\x2f\xfd", CONTAINER), /* zstd */
    MAGIC(0, "\x50\x2a\x4d\x18", CONTAINER), /* zstd, from pzstd */
    MAGIC(0, "\x04\x22\x4d\x18", CONTAINER), /* lz4 */
    MAGIC(4, "1AY&SY", CONTAINER),           /* bzip2 */
    MAGIC(0, "PK\x03\x04", CONTAINER),
    MAGIC(0, "!<arch>\n", CONTAINER),
    MAGIC(257, "ustar\0", CONTAINER),
    MAGIC(257, "ustar  \0", CONTAINER),
    MAGIC(0, "!<thin>\n", THIN_ARCHIVE),
    MAGIC(0, "\177ELF", OBJECT),
    MAGIC(1, "\xfa\xed\xfe", OBJECT),     /* Mach-O */
    MAGIC(0, "\xca\xfe\xba\xbe", OBJECT), /* Mach-O, universal */
    MAGIC(0, "\0asm", OBJECT),
    MAGIC(0, "\x64\x86", OBJECT), /* COFF: x86-64, AArch64, x86, and "bigobj" */
    MAGIC(0, "\x64\xaa", OBJECT),
    MAGIC(0, "\x4c\x01", OBJECT),
    MAGIC(0, "\0\0\xff\xff", OBJECT),
    MAGIC(0, "\xff\xfe", UTF16),
    MAGIC(0, "\xfe\xff", UTF16),
    MAGIC(0, "\0\x05\x16\x07", RESOURCE_FORK),
};

/* Without its byte-order mark, ASCII in UTF-16 is every other byte zero. */
static gboolean is_bare_utf16(const guint8 *head, size_t size)
{
    enum {
        SAMPLE = 16
    };
    for (size_t i = 0; i < SAMPLE; i += 2) {
        if (size < SAMPLE || (head[i] && head[i + 1]) || !head[i] != !head[0] ||
            !(g_ascii_isprint(head[i] | head[i + 1]) || g_ascii_isspace(head[i] | head[i + 1])))
            return FALSE;
    }
    return TRUE;
}

cg_content_t cg_content_of(const guint8 *head, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(head, size);
    if (cg_is_bitcode(bytes))
        return CG_CONTENT_BITCODE;
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (size >= magics[i].offset + magics[i].size &&
            memcmp(head + magics[i].offset, magics[i].bytes, magics[i].size) == 0)
            return magics[i].content;
    }
    if (is_bare_utf16(head, size))
        return CG_CONTENT_UTF16;
    return size && memchr(head, 0, MIN(size, CG_HEAD_BYTES)) ? CG_CONTENT_BINARY : CG_CONTENT_TEXT;
}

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
