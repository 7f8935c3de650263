#include "worker/lib/corpus/content.h"

#include <string.h>

#include "proto/format/pack.h"
#include "worker/lib/ir/bitcode.h"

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
