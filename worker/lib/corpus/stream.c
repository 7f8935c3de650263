#include "worker/lib/corpus/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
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
    if (descriptor < 0) {
        stream.problem = g_strdup(g_strerror(errno));
        stream.has_read_error = TRUE;
    } else if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        stream.seekable = lseek(descriptor, 0, SEEK_CUR) == 0;
        stream.size = (guint64)status.st_size;
    }
    return stream;
}

void cg_stream_clear(cg_stream_t *stream)
{
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    g_free(stream->problem);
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

/* As PULL, but the bytes that were peeked at come first. */
static gssize read_stream(cg_stream_t *stream, void *buffer, size_t size)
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
        gssize got = read_stream(stream, data + used, room - used);
        if (got <= 0)
            return got ? NULL : g_bytes_new_take(g_steal_pointer(&data), used);
        used += (size_t)got;
    }
    return NULL;
}

GBytes *cg_read_regular_file(const char *path)
{
    g_auto(cg_stream_t) stream =
        cg_stream_of_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    return stream.seekable ? cg_stream_read_all(&stream, CG_MODULE_MAX_BYTES) : NULL;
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

struct container {
    struct archive *archive;
    cg_stream_t *stream;
    cg_expansion_t *expansion;

    guint8 input[CHUNK_BYTES], skipped[CHUNK_BYTES];
};

/* Whether SIZE more bytes may be expanded. */
static gboolean may_expand(cg_expansion_t *expansion, guint64 size)
{
    guint64 most = FREE_BYTES + RATIO_MAX * MAX(expansion->input->size, expansion->input->pulled);
    expansion->exceeded |= size > most || expansion->expanded > most - size;
    return !expansion->exceeded;
}

static char *complaint(const struct container *container)
{
    const char *text = archive_error_string(container->archive);
    return g_strdup(text && *text ? text : "truncated or damaged archive");
}

static la_ssize_t feed(struct archive *archive, void *data, const void **buffer)
{
    struct container *container = data;
    *buffer = container->input;
    gssize got = read_stream(container->stream, container->input, sizeof container->input);
    if (got < 0)
        archive_set_error(archive, EIO, "%s", container->stream->problem);
    return got;
}

static gssize pull_member(cg_stream_t *stream, void *buffer, size_t size)
{
    struct container *container = stream->source;
    if (!may_expand(container->expansion, 0)) {
        stream->problem = g_strdup(CG_BOMB);
        return -1;
    }
    la_ssize_t got = archive_read_data(container->archive, buffer, size);
    if (got < 0) {
        stream->problem = complaint(container);
        return -1;
    }
    container->expansion->expanded += (guint64)got;
    return got;
}

static int open_archive(struct container *container)
{
    static int (*const supported[])(struct archive *) = {
        archive_read_support_filter_gzip,  archive_read_support_filter_xz,
        archive_read_support_filter_zstd,  archive_read_support_filter_lz4,
        archive_read_support_filter_bzip2, archive_read_support_format_tar,
        archive_read_support_format_zip,   archive_read_support_format_ar,
        archive_read_support_format_raw,   archive_read_support_format_empty,
    };
    const cg_stream_t *stream = container->stream;
    for (size_t i = 0; i < G_N_ELEMENTS(supported); i++)
        supported[i](container->archive);
    /* Where it can seek, libarchive reads a zip by its directory, which also tells links. */
    return stream->seekable && lseek(stream->descriptor, 0, SEEK_SET) == 0
               ? archive_read_open_fd(container->archive, stream->descriptor, CHUNK_BYTES)
               : archive_read_open(container->archive, container, NULL, feed, NULL);
}

static gboolean is_read(int status)
{
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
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
    if (is_read(status))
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

/* Returns whether another member may follow. */
static gboolean read_member(struct container *container, struct archive_entry *entry,
                            const char *path, cg_member_taker_t take, gpointer data)
{
    guint64 size = (guint64)MAX(archive_entry_size(entry), 0);
    container->expansion->expanded += HEADER_BYTES;
    if (!may_expand(container->expansion, size))
        return FALSE;
    gboolean is_archive = archive_format(container->archive) != ARCHIVE_FORMAT_RAW;
    g_auto(cg_stream_t) stream = {
        .pull = pull_member, .source = container, .descriptor = -1, .size = size};
    cg_member_t member = {is_archive ? path : NULL, why_unread(entry), &stream};
    gboolean goes_on =
        (is_passed_over(container->archive, entry, path) || take(&member, data)) && is_archive;
    /* Skipping decompresses too, so what was not read is read here, where it is counted. */
    while (goes_on && read_stream(&stream, container->skipped, CHUNK_BYTES) > 0)
        continue;
    return goes_on && !container->expansion->exceeded;
}

char *cg_read_container(cg_stream_t *stream, cg_expansion_t *expansion, cg_member_taker_t take,
                        gpointer data)
{
    g_autofree struct container *container = g_new(struct container, 1);
    container->archive = archive_read_new();
    container->stream = stream;
    container->expansion = expansion;
    int status = open_archive(container);
    for (gboolean goes_on = is_read(status) && !expansion->exceeded; goes_on;) {
        struct archive_entry *entry = NULL;
        const char *path = NULL;
        status = read_header(container->archive, &entry, &path);
        goes_on =
            is_read(status) && read_member(container, entry, path ? path : "unnamed", take, data);
    }
    char *problem = is_read(status) || status == ARCHIVE_EOF ? NULL : complaint(container);
    archive_read_free(container->archive);
    return problem;
}
