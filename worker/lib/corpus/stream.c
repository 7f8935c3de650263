#include "worker/lib/corpus/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
