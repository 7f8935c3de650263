/* pack_fuzz.c - the pack reader on damaged packs.
 *
 * Random bytes would never pass the checksums. So the input is a list of edits to the parts of a
 * sound pack, made before each part is compressed and sealed; only edits to the last part, the
 * finished file, break a checksum. An edit is four bytes: part, position (two), and new value. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/format/pack_layout.h"

enum part {
    BLOCK,
    PAGE,
    DIRECTORY,
    HEADER,
    WHOLE,
    PARTS
};

enum {
    EDIT_BYTES = 4,
    LAST_PAGE_ENTRIES = 3,
    CUT = 0x80, /* in an edit's first byte: end the part at the position */
};

struct edits {
    const uint8_t *data;
    size_t size;
};

static void edit(GByteArray *bytes, enum part part, struct edits edits)
{
    for (size_t i = 0; i + EDIT_BYTES <= edits.size; i += EDIT_BYTES) {
        const uint8_t *one = edits.data + i;
        guint at = (guint)(one[1] | one[2] << 8) % (bytes->len + 1);
        if ((one[0] & ~CUT) % PARTS != part)
            continue;
        if (one[0] & CUT)
            g_byte_array_set_size(bytes, at);
        else if (at == bytes->len)
            g_byte_array_append(bytes, &one[3], 1);
        else
            bytes->data[at] = one[3];
    }
}

/* Takes CONTENT, and returns where its frame starts. */
static guint64 add_frame(GByteArray *file, GByteArray *content, enum part part, struct edits edits)
{
    edit(content, part, edits);
    g_autoptr(GBytes) frame = cg_pack_frame(content->data, content->len, 1);
    g_byte_array_unref(content);
    guint64 offset = file->len;
    g_byte_array_append(file, g_bytes_get_data(frame, NULL), (guint)g_bytes_get_size(frame));
    return offset;
}

static GByteArray *page_of(guint count, const char *module)
{
    g_autoptr(cg_entry_t) entry = cg_entry_new("a.ll");
    entry->size = strlen(module);
    entry->hash = cg_hash(module, entry->size);
    GByteArray *page = g_byte_array_new();
    for (guint i = 0; i < count; i++) {
        entry->reason = i < 2 ? CG_REASON_NONE : CG_REASON_EMPTY;
        cg_pack_record_encode(entry, (cg_pack_place_t){CG_PACK_BODY, 0}, page);
    }
    return page;
}

static void seal(GByteArray *file, cg_pack_header_t header, struct edits edits)
{
    g_autoptr(GByteArray) fields = g_byte_array_new();
    g_byte_array_append(fields, (const guint8 *)&header, sizeof header);
    edit(fields, HEADER, edits);
    memcpy(&header, fields->data, MIN(fields->len, sizeof header));
    cg_pack_header_encode(header, file->data);
    cg_pack_header_encode(header, file->data + CG_PACK_HEADER_BYTES);
}

static GByteArray *pack_with(struct edits edits)
{
    static const char module[] = "define void @f() { ret void }";
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), CG_PACK_BODY);
    GByteArray *block = g_byte_array_new();
    add_frame(file, g_byte_array_append(block, (const guint8 *)module, sizeof module), BLOCK,
              edits);
    guint64 full = add_frame(file, page_of(CG_PACK_PAGE_ENTRIES, module), PARTS, edits);
    guint64 last = add_frame(file, page_of(LAST_PAGE_ENTRIES, module), PAGE, edits);
    GByteArray *directory = g_byte_array_new();
    cg_put_number(directory, full);
    cg_put_number(directory, last - full);
    cg_pack_header_t header = {.count = CG_PACK_PAGE_ENTRIES + LAST_PAGE_ENTRIES};
    header.directory = add_frame(file, directory, DIRECTORY, edits);
    header.end = file->len;
    seal(file, header, edits);
    edit(file, WHOLE, edits);
    return file;
}

/* Returns whether entry INDEX gave a module. */
static gboolean check_entry(cg_pack_t *pack, guint64 index)
{
    g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, index, NULL);
    g_autoptr(GBytes) module = cg_pack_read(pack, index, NULL);
    if (!module)
        return FALSE;
    cg_hash_t hash = cg_hash_bytes(module);
    g_assert_true(entry && cg_hash_equal(&hash, &entry->hash));
    return TRUE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) file = pack_with((struct edits){data, size});
    int descriptor = memfd_create("pack", MFD_CLOEXEC);
    g_assert_cmpint(write(descriptor, file->data, file->len), ==, file->len);
    g_autoptr(cg_pack_t) pack = cg_pack_open_descriptor("pack", descriptor, NULL);
    close(descriptor);
    gboolean read = pack && check_entry(pack, 0);
    g_assert_true(read || size >= EDIT_BYTES);
    for (guint64 i = 0; pack && i <= LAST_PAGE_ENTRIES; i++)
        check_entry(pack, CG_PACK_PAGE_ENTRIES + i);
    return 0;
}
