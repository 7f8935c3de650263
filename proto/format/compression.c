#include "proto/format/compression.h"

#include <zstd.h>

#include "proto/base/error.h"

static void free_compressor(gpointer context)
{
    ZSTD_freeCCtx(context);
}

static void free_decompressor(gpointer context)
{
    ZSTD_freeDCtx(context);
}

/* Making a context costs more than coding a small message, so each thread keeps its own. */
static GPrivate compressor = G_PRIVATE_INIT(free_compressor);
static GPrivate decompressor = G_PRIVATE_INIT(free_decompressor);

GBytes *cg_compress(const void *data, size_t size, int level)
{
    if (!g_private_get(&compressor))
        g_private_set(&compressor, ZSTD_createCCtx());
    ZSTD_CCtx *context = g_private_get(&compressor);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(size);
    void *frame = g_malloc(room);
    size_t used = ZSTD_compress2(context, frame, room, data, size);
    if (ZSTD_isError(used))
        g_error("zstd: %s", ZSTD_getErrorName(used));
    return g_bytes_new_take(g_realloc(frame, used), used);
}

GBytes *cg_decompress(GBytes *frame, size_t most, GError **error)
{
    gsize frame_size;
    const void *data = g_bytes_get_data(frame, &frame_size);
    unsigned long long capacity = ZSTD_getFrameContentSize(data, frame_size);
    if (capacity > most) {
        cg_fail(error, CG_ERROR_FORMAT, "not a zstd frame of at most %zu bytes", most);
        return NULL;
    }
    if (!g_private_get(&decompressor))
        g_private_set(&decompressor, ZSTD_createDCtx());
    g_autofree void *content = g_malloc(capacity + 1);
    size_t used =
        ZSTD_decompressDCtx(g_private_get(&decompressor), content, capacity, data, frame_size);
    if (ZSTD_isError(used)) {
        cg_fail(error, CG_ERROR_FORMAT, "corrupt zstd frame: %s", ZSTD_getErrorName(used));
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&content), used);
}
