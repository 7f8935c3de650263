/* compression.h - zstd frames. Thread-safe; results are owned by the caller. */
#pragma once

#include <glib.h>

enum {
    CG_COMPRESS_FAST = 1,
    CG_COMPRESS_SMALL = 9
};

/* One checksummed frame. */
GBytes *cg_compress(const void *data, size_t size, int level);

/* Fails with CG_ERROR_FORMAT if FRAME is corrupt or holds more than MOST bytes. */
GBytes *cg_decompress(GBytes *frame, size_t most, GError **error);
