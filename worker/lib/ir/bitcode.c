#include "worker/lib/ir/bitcode.h"

#include "proto/base/span.h"

enum {
    MODULE_BLOCK = 8,
    IDENTIFICATION_BLOCK = 13,
    STRING_TABLE_BLOCK = 23,
    WRAPPER_BYTES = 20,
};

static const char magic[4] = {'B', 'C', '\xc0', '\xde'};

struct outline {
    size_t size;    /* up to the end of the last whole block */
    guint32 blocks; /* a bit for each kind of block */
    gboolean cut;   /* a block runs past the end */
};

static guint32 word_at(const guint8 *at)
{
    guint32 word = 0;
    memcpy(&word, at, sizeof word);
    return GUINT32_FROM_LE(word);
}

static gboolean has(const struct outline *outline, guint block)
{
    return (outline->blocks >> block & 1) != 0;
}

/* A top-level block starts with two words: ENTER_SUBBLOCK (2 bits), its kind (8 bits) and its
 * abbreviation width (4 bits); then its length in words. */
static struct outline outline_of(const guint8 *data, size_t size)
{
    struct outline outline = {.size = sizeof magic};
    while (size - outline.size >= 8) {
        guint32 header = word_at(data + outline.size);
        guint32 kind = header >> 2 & 0xff;
        if ((header & 3) != 1 || header >> 14 || kind < MODULE_BLOCK || kind >= 32)
            break;
        guint64 length = 8 + 4 * (guint64)word_at(data + outline.size + 4);
        outline.cut = length > size - outline.size;
        if (outline.cut)
            break;
        outline.blocks |= 1U << kind;
        outline.size += length;
    }
    return outline;
}

/* Searching serves every object format, and also splits the modules that a linker has joined
 * into one section. */
GPtrArray *cg_bitcode_in(GBytes *object)
{
    GPtrArray *modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(object, &size);
    for (size_t at = 0; at < size;) {
        const guint8 *start = memmem(data + at, size - at, magic, sizeof magic);
        if (!start)
            break;
        at = (size_t)(start - data);
        struct outline outline = outline_of(start, size - at);
        if (has(&outline, MODULE_BLOCK) || (outline.cut && has(&outline, IDENTIFICATION_BLOCK)))
            g_ptr_array_add(modules, g_bytes_new_from_bytes(
                                         object, at, outline.cut ? size - at : outline.size));
        at += outline.size;
    }
    return modules;
}

cg_reason_t cg_bitcode_flaw(GBytes *bitcode)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bitcode, &size);
    if (size <= WRAPPER_BYTES)
        return CG_REASON_TRUNCATED;
    size_t start = memcmp(data, magic, sizeof magic) == 0 ? 0 : word_at(data + 8);
    if (start > size - sizeof magic)
        return CG_REASON_TRUNCATED;
    struct outline outline = outline_of(data + start, size - start);
    if (outline.cut || (!has(&outline, MODULE_BLOCK) && size - start - outline.size < 8))
        return CG_REASON_TRUNCATED;
    /* A module with a string table always has an identification block; a ThinLTO index has none. */
    return has(&outline, STRING_TABLE_BLOCK) && !has(&outline, IDENTIFICATION_BLOCK)
               ? CG_REASON_NO_CODE
               : CG_REASON_NONE;
}

gboolean cg_is_bitcode(GBytes *module)
{
    /* The second is Darwin's wrapper. */
    return cg_span_in(cg_span_of_bytes(module), "BC\xc0\xde* \xde\xc0\x17\x0b*");
}
