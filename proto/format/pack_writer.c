#include "proto/format/pack_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/compression.h"
#include "proto/format/pack_layout.h"

struct stored {
    cg_hash_t hash; /* first, since it is the key */
    cg_pack_place_t place;
};

struct cg_pack_writer {
    char *path;
    cg_pack_mode_t mode;
    int descriptor;
    gboolean is_new;            /* made here, and never committed */
    cg_pack_header_t committed; /* its end is 0 until the file is known to be a pack */
    guint64 count, end;
    GArray *pages;            /* of guint64: the full ones */
    GByteArray *page, *block; /* being filled; the block will be written at END */
    GHashTable *modules;      /* a set of struct stored */
    GHashTable *entries;      /* a set of cg_hash_t, from fingerprint() */
};

static gboolean cannot(const cg_pack_writer_t *writer, const char *verb, GError **error)
{
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot %s %s: %s", verb, writer->path,
                   g_strerror(errno));
}

static gboolean write_at(const cg_pack_writer_t *writer, guint64 offset, const void *data,
                         size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        gssize put = TEMP_FAILURE_RETRY(pwrite(writer->descriptor, (const char *)data + done,
                                               size - done, (off_t)(offset + done)));
        if (put < 0)
            return cannot(writer, "write", error);
        done += (size_t)put;
    }
    return TRUE;
}

static gboolean make_durable(const cg_pack_writer_t *writer, GError **error)
{
    return writer->mode == CG_PACK_SCRATCH || fdatasync(writer->descriptor) == 0 ||
           cannot(writer, "write", error);
}

static gboolean write_frame(cg_pack_writer_t *writer, const void *data, size_t size, GError **error)
{
    g_autoptr(GBytes) frame = cg_pack_frame(
        data, size, writer->mode == CG_PACK_SCRATCH ? CG_COMPRESS_FAST : CG_COMPRESS_SMALL);
    guint64 offset = writer->end;
    writer->end += g_bytes_get_size(frame);
    return write_at(writer, offset, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), error);
}

static gboolean flush_block(cg_pack_writer_t *writer, GError **error)
{
    gboolean written =
        !writer->block->len || write_frame(writer, writer->block->data, writer->block->len, error);
    g_byte_array_set_size(writer->block, 0);
    return written;
}

static gboolean write_page(cg_pack_writer_t *writer, GError **error)
{
    if (!flush_block(writer, error))
        return FALSE;
    g_array_append_val(writer->pages, writer->end);
    return write_frame(writer, writer->page->data, writer->page->len, error);
}

static cg_hash_t *fingerprint(const cg_entry_t *entry)
{
    g_autoptr(GByteArray) fields = g_byte_array_new();
    cg_put_string(fields, entry->name);
    cg_put_number(fields, entry->reason);
    cg_put_hash(fields, &entry->hash);
    cg_hash_t *hash = g_new(cg_hash_t, 1);
    *hash = cg_hash(fields->data, fields->len);
    return hash;
}

static struct stored *remember(cg_pack_writer_t *writer, cg_hash_t hash, cg_pack_place_t place)
{
    struct stored *stored = g_new(struct stored, 1);
    *stored = (struct stored){hash, place};
    g_hash_table_add(writer->modules, stored);
    return stored;
}

/* Reads the existing entries, to append to them. A last page that is not full is written again. */
static gboolean resume(cg_pack_writer_t *writer, GError **error)
{
    g_autoptr(cg_pack_t) pack = cg_pack_open_descriptor(writer->path, writer->descriptor, error);
    if (!pack)
        return FALSE;
    writer->count = cg_pack_count(pack);
    guint64 full_pages = writer->count / CG_PACK_PAGE_ENTRIES;
    for (guint64 i = 0; i < writer->count; i++) {
        g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, i, error);
        if (!entry)
            return FALSE;
        g_hash_table_add(writer->entries, fingerprint(entry));
        if (!entry->reason)
            remember(writer, entry->hash, cg_pack_place(pack, i));
        if (i / CG_PACK_PAGE_ENTRIES == full_pages)
            cg_pack_record_encode(entry, cg_pack_place(pack, i), writer->page);
    }
    g_array_append_vals(writer->pages, cg_pack_pages(pack)->data, (guint)full_pages);
    writer->committed = cg_pack_header(pack);
    writer->end = writer->committed.end;
    return TRUE;
}

static gboolean start(cg_pack_writer_t *writer, GError **error)
{
    writer->is_new = TRUE;
    writer->end = writer->committed.end = CG_PACK_BODY;
    guint8 headers[CG_PACK_BODY];
    cg_pack_header_encode(writer->committed, headers);
    cg_pack_header_encode(writer->committed, headers + CG_PACK_HEADER_BYTES);
    return write_at(writer, 0, headers, sizeof headers, error) && make_durable(writer, error);
}

static gboolean lock(const cg_pack_writer_t *writer, GError **error)
{
    if (writer->mode == CG_PACK_SCRATCH || flock(writer->descriptor, LOCK_EX | LOCK_NB) == 0)
        return TRUE;
    if (errno == EWOULDBLOCK)
        cg_note("waiting for another writer of %s", writer->path);
    return TEMP_FAILURE_RETRY(flock(writer->descriptor, LOCK_EX)) == 0 ||
           cannot(writer, "lock", error);
}

/* The writer before us may have removed the file that we waited for. */
static gboolean open_locked(cg_pack_writer_t *writer, struct stat *status, GError **error)
{
    do {
        if (writer->descriptor >= 0)
            close(writer->descriptor);
        writer->descriptor = open(writer->path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
        if (writer->descriptor < 0)
            return cannot(writer, "write", error);
        if (!lock(writer, error))
            return FALSE;
        if (fstat(writer->descriptor, status) != 0)
            return cannot(writer, "write", error);
    } while (status->st_nlink == 0 && !g_file_test(writer->path, G_FILE_TEST_IS_SYMLINK));
    return S_ISREG(status->st_mode) ||
           cg_fail(error, CG_ERROR_INPUT, "%s: a pack must be a regular file", writer->path);
}

cg_pack_writer_t *cg_pack_writer_open(const char *path, cg_pack_mode_t mode, GError **error)
{
    g_autoptr(cg_pack_writer_t) writer = g_new0(cg_pack_writer_t, 1);
    writer->path = g_strdup(path);
    writer->mode = mode;
    writer->descriptor = -1;
    writer->pages = g_array_new(FALSE, FALSE, sizeof(guint64));
    writer->page = g_byte_array_new();
    writer->block = g_byte_array_new();
    writer->modules = g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, g_free, NULL);
    writer->entries = g_hash_table_new_full(cg_hash_bucket, cg_hash_equal, g_free, NULL);
    struct stat status = {0};
    if (!open_locked(writer, &status, error) ||
        !(status.st_size ? resume(writer, error) : start(writer, error)))
        return NULL;
    return g_steal_pointer(&writer);
}

void cg_pack_writer_free(cg_pack_writer_t *writer)
{
    if (writer->is_new)
        unlink(writer->path);
    else if (writer->committed.end &&
             ftruncate(writer->descriptor, (off_t)writer->committed.end) != 0)
        cg_note("cannot give back the unused end of %s: %s", writer->path, g_strerror(errno));
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    g_array_unref(writer->pages);
    g_byte_array_unref(writer->page);
    g_byte_array_unref(writer->block);
    g_hash_table_unref(writer->modules);
    g_hash_table_unref(writer->entries);
    g_free(writer->path);
    g_free(writer);
}

static const struct stored *store(cg_pack_writer_t *writer, cg_hash_t hash, GBytes *module,
                                  GError **error)
{
    gsize size = 0;
    const void *data = g_bytes_get_data(module, &size);
    if (writer->block->len + size > CG_PACK_BLOCK_BYTES && !flush_block(writer, error))
        return NULL;
    const struct stored *stored =
        remember(writer, hash, (cg_pack_place_t){writer->end, writer->block->len});
    if (size > CG_PACK_BLOCK_BYTES)
        return write_frame(writer, data, size, error) ? stored : NULL;
    g_byte_array_append(writer->block, data, (guint)size);
    return stored;
}

gboolean cg_pack_writer_add(cg_pack_writer_t *writer, const cg_entry_t *entry, GBytes *module,
                            cg_pack_added_t *added, GError **error)
{
    const struct stored *stored =
        module ? g_hash_table_lookup(writer->modules, &entry->hash) : NULL;
    gboolean known = !g_hash_table_add(writer->entries, fingerprint(entry));
    if (added && known)
        *added = CG_PACK_KNOWN;
    else if (added)
        *added = stored ? CG_PACK_DUPLICATE : CG_PACK_NEW;
    if (known)
        return TRUE;
    if (module && !stored && !(stored = store(writer, entry->hash, module, error)))
        return FALSE;
    cg_pack_record_encode(entry, stored ? stored->place : (cg_pack_place_t){0}, writer->page);
    if (++writer->count % CG_PACK_PAGE_ENTRIES)
        return TRUE;
    gboolean written = write_page(writer, error);
    g_byte_array_set_size(writer->page, 0);
    return written;
}

/* Writes the page being filled and the directory. Returns where that starts, or 0. */
static guint64 write_index(cg_pack_writer_t *writer, GError **error)
{
    guint full_pages = writer->pages->len;
    if (writer->page->len && !write_page(writer, error))
        return 0;
    g_autoptr(GByteArray) directory = g_byte_array_new();
    const guint64 *pages = (const guint64 *)writer->pages->data;
    for (guint i = 0; i < writer->pages->len; i++)
        cg_put_number(directory, pages[i] - (i ? pages[i - 1] : 0));
    g_array_set_size(writer->pages, full_pages);
    guint64 offset = writer->end;
    return write_frame(writer, directory->data, directory->len, error) ? offset : 0;
}

gboolean cg_pack_writer_commit(cg_pack_writer_t *writer, GError **error)
{
    if (writer->count > writer->committed.count) {
        guint64 directory = write_index(writer, error);
        if (!directory || !make_durable(writer, error))
            return FALSE;
        /* The header may now point at the new bytes, so they must not be discarded on a failure. */
        writer->committed = (cg_pack_header_t){writer->count, directory, writer->end};
        guint8 header[CG_PACK_HEADER_BYTES];
        cg_pack_header_encode(writer->committed, header);
        for (guint64 at = 0; at < CG_PACK_BODY; at += sizeof header) {
            if (!write_at(writer, at, header, sizeof header, error) || !make_durable(writer, error))
                return FALSE;
        }
    }
    writer->is_new = FALSE;
    /* On a network file system, other nodes see a scratch pack only once it is flushed, which
     * closing a descriptor does. */
    return close(dup(writer->descriptor)) == 0 || cannot(writer, "write", error);
}

guint64 cg_pack_writer_count(const cg_pack_writer_t *writer)
{
    return writer->count;
}
