#include "worker/lib/ir/bitcode.h"

#include "proto/base/text.h"

enum {
    MODULE_BLOCK = 8,
    IDENTIFICATION_BLOCK = 13,
    STRING_TABLE_BLOCK = 23,
    WRAPPER_BYTES = 20,
    SPLIT_MAX_BYTES = 1 << 30,
};

static const char magic[4] = {'B', 'C', '\xc0', '\xde'};

struct outline {
    size_t size;    /* up to the end of the last whole block */
    guint32 blocks; /* a bit for each kind of block */
    guint modules;
    gboolean cut; /* a block runs past the end */
};

static guint32 word_at(const guint8 *at)
{
    guint32 word = 0;
    memcpy(&word, at, sizeof word);
    return GUINT32_FROM_LE(word);
}

/* Past Darwin's wrapper, if there is one. */
static size_t start_of(const guint8 *data)
{
    return memcmp(data, magic, sizeof magic) == 0 ? 0 : word_at(data + 8);
}

static gboolean has(const struct outline *outline, guint block)
{
    return (outline->blocks >> block & 1) != 0;
}

/* A top-level block starts with two words: ENTER_SUBBLOCK (2 bits), its kind (8 bits) and its
 * abbreviation width (4 bits); then its length in words. Returns its kind, or 0 if it is none. */
static guint read_block(const guint8 *at, guint64 *length)
{
    guint32 header = word_at(at);
    guint32 kind = header >> 2 & 0xff;
    *length = 8 + 4 * (guint64)word_at(at + 4);
    return (header & 3) != 1 || header >> 14 || kind < MODULE_BLOCK || kind >= 32 ? 0 : kind;
}

static struct outline outline_of(const guint8 *data, size_t size)
{
    struct outline outline = {.size = sizeof magic};
    while (size - outline.size >= 8) {
        guint64 length = 0;
        guint kind = read_block(data + outline.size, &length);
        outline.cut = kind && length > size - outline.size;
        if (!kind || outline.cut)
            break;
        outline.blocks |= 1U << kind;
        outline.modules += kind == MODULE_BLOCK;
        outline.size += length;
    }
    return outline;
}

/* A module is its identification block, its own block, and the next string table. */
static void add_each_module(GPtrArray *modules, const guint8 *data, size_t size)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    guint64 length = 0;
    for (size_t at = sizeof magic, start = at; at < size; at += length) {
        guint kind = read_block(data + at, &length);
        if (kind == MODULE_BLOCK) {
            GByteArray *module = g_byte_array_append(g_byte_array_new(), data, sizeof magic);
            g_ptr_array_add(
                waiting, g_byte_array_append(module, data + start, (guint)(at + length - start)));
        }
        for (guint i = 0; kind == STRING_TABLE_BLOCK && i < waiting->len; i++)
            g_byte_array_append(waiting->pdata[i], data + at, (guint)length);
        while ((kind == STRING_TABLE_BLOCK || at + length == size) && waiting->len)
            g_ptr_array_add(modules,
                            g_byte_array_free_to_bytes(g_ptr_array_remove_index(waiting, 0)));
        start = kind == IDENTIFICATION_BLOCK ? at : at + length;
    }
}

/* Each part gets a copy of the string table, so a file of countless modules is left whole. */
static gboolean has_several(const struct outline *outline)
{
    return !outline->cut && outline->modules > 1 &&
           (guint64)outline->modules * outline->size <= SPLIT_MAX_BYTES;
}

GPtrArray *cg_bitcode_split(GBytes *bitcode)
{
    GPtrArray *modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bitcode, &size);
    size_t start = cg_is_bitcode(bitcode) && size > WRAPPER_BYTES ? start_of(data) : size;
    struct outline outline = {0};
    if (start + sizeof magic <= size)
        outline = outline_of(data + start, size - start);
    if (has_several(&outline))
        add_each_module(modules, data + start, outline.size);
    else
        g_ptr_array_add(modules, g_bytes_ref(bitcode));
    return modules;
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
        if (has_several(&outline))
            add_each_module(modules, start, outline.size);
        else if (has(&outline, MODULE_BLOCK) ||
                 (outline.cut && has(&outline, IDENTIFICATION_BLOCK)))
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
    size_t start = start_of(data);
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

/* Gives zeros past the end. */
struct bits {
    const guint8 *data;
    guint64 at, end;
};

static guint64 read_fixed(struct bits *bits, guint width)
{
    guint64 value = 0;
    for (guint i = 0; i < width && bits->at < bits->end; i++, bits->at++)
        value |= (guint64)(bits->data[bits->at / 8] >> bits->at % 8 & 1) << i;
    return value;
}

/* The top bit of each chunk says that another follows. */
static guint64 read_chunks(struct bits *bits, guint width)
{
    guint64 value = 0;
    for (guint shift = 0, more = 1; more && shift < 64; shift += width - 1) {
        value |= read_fixed(bits, width - 1) << shift;
        more = (guint)read_fixed(bits, 1);
    }
    return value;
}

/* LLVM writes the triple before the module's block defines any abbreviation, so only other blocks
 * and plain records have to be passed. WIDTH is that of the tag before each. */
static char *read_triple(struct bits bits, guint width)
{
    enum {
        ENTER_BLOCK = 1,
        PLAIN_RECORD = 3,
        TRIPLE = 2
    };
    for (guint64 tag; (tag = read_fixed(&bits, width)) == ENTER_BLOCK || tag == PLAIN_RECORD;) {
        if (tag == ENTER_BLOCK) {
            read_chunks(&bits, 8);
            read_chunks(&bits, 4);
            bits.at += -bits.at % 32;
            guint64 words = read_fixed(&bits, 32);
            bits.at += words * 32;
            continue;
        }
        guint64 code = read_chunks(&bits, 6);
        g_autoptr(GString) text = g_string_new(NULL);
        for (guint64 left = read_chunks(&bits, 6); left && bits.at < bits.end; left--)
            g_string_append_c(text, (char)read_chunks(&bits, 6));
        if (code == TRIPLE)
            return g_strdup(text->str);
    }
    return NULL;
}

char *cg_bitcode_triple(GBytes *bitcode)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(bitcode, &size);
    guint64 length = 0;
    for (guint64 at = size > WRAPPER_BYTES ? start_of(data) + sizeof magic : size; at + 8 <= size;
         at += length) {
        if (read_block(data + at, &length) == MODULE_BLOCK)
            return read_triple((struct bits){data + at + 8, 0, (size - at - 8) * 8},
                               word_at(data + at) >> 10);
    }
    return NULL;
}

gboolean cg_is_bitcode(GBytes *module)
{
    /* The second is Darwin's wrapper. */
    return cg_span_in(cg_span_of_bytes(module), "BC\xc0\xde* \xde\xc0\x17\x0b*");
}
