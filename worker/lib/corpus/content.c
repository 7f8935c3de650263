#include "worker/lib/corpus/content.h"

#include <string.h>

#include "proto/format/pack.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/source.h"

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

/* Appends the non-ASCII character at AT as LLVM's lexer needs it, and returns its length. */
static size_t append_exotic(GString *out, const char *at, size_t left)
{
    gunichar c = g_utf8_get_char_validated(at, (gssize)left);
    if ((gint32)c < 0) {
        g_string_append_c(out, *at == '\xa0' ? ' ' : *at); /* Latin-1's no-break space */
        return 1;
    }
    size_t length = (size_t)g_unichar_to_utf8(c, NULL);
    if (g_unichar_isspace(c))
        g_string_append_c(out, ' ');
    else if (g_unichar_type(c) != G_UNICODE_FORMAT)
        g_string_append_len(out, at, (gssize)length);
    return length;
}

/* The length of the terminal colour code at AT, or 0. */
static size_t colour_length(const char *at, size_t left)
{
    if (left < 3 || at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2;
    while (length < left && (g_ascii_isdigit(at[length]) || at[length] == ';'))
        length++;
    return length < left && at[length] == 'm' ? length + 1 : 0;
}

static gboolean is_clean(const char *data, size_t size)
{
    guint8 bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (guint8)data[i];
    return !size || (bits < 0x80 && !memchr(data, '\r', size) && !memchr(data, '\033', size));
}

GBytes *cg_clean_text(GBytes *text)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (is_clean(data, size))
        return g_bytes_ref(text);
    GString *out = g_string_sized_new(size);
    gboolean quoted = FALSE;
    gboolean comment = FALSE;
    for (size_t at = 0; at < size;) {
        char c = data[at];
        size_t handled = (guint8)c >= 0x80 && !quoted ? append_exotic(out, data + at, size - at)
                                                      : colour_length(data + at, size - at);
        at += handled;
        if (handled)
            continue;
        at++;
        if (c == '\r' && at < size && (data[at] == '\n' || (data[at] == '\r' && !quoted)))
            continue;
        if (c == '\r' && !quoted)
            c = '\n';
        comment = c != '\n' && (comment || (c == ';' && !quoted));
        quoted ^= c == '"' && !comment;
        g_string_append_c(out, c);
    }
    return g_string_free_to_bytes(out);
}

cg_reason_t cg_module_flaw(GBytes *module)
{
    if (cg_is_bitcode(module))
        return cg_bitcode_flaw(module);
    g_autoptr(GBytes) text = cg_clean_text(module);
    return cg_starts_as_ir(cg_span_of_bytes(text)) ? cg_text_flaw(cg_span_of_bytes(text))
                                                   : CG_REASON_NONE;
}
