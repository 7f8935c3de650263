#include "proto/format/pack.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/format/compression.h"
#include "proto/format/pack_layout.h"

enum {
    MAGIC_BYTES = sizeof CG_PACK_MAGIC - 1,
    SEALED_BYTES = CG_PACK_HEADER_BYTES - sizeof(cg_hash_t),
    PAGE_MAX_BYTES = CG_PACK_PAGE_ENTRIES * (2 * CG_PACK_TEXT_MAX + 64),
    DIRECTORY_MAX_BYTES = 64 << 20,
};

struct record {
    const guint8 *name, *detail; /* where these fields start in the page */
    cg_reason_t reason;
    cg_hash_t hash;
    guint32 size;
    cg_pack_place_t place;
};

struct cg_pack {
    char *path;
    int descriptor;
    cg_pack_header_t header;
    GArray *pages; /* of guint64: where each starts */
    /* The latest page and block, since neighbours are mostly read together. */
    GBytes *page, *block;
    guint64 page_number, block_offset;
    struct record records[CG_PACK_PAGE_ENTRIES];
};

void cg_pack_header_encode(cg_pack_header_t header, guint8 out[CG_PACK_HEADER_BYTES])
{
    g_autoptr(GByteArray) fields = g_byte_array_new();
    g_byte_array_append(fields, (const guint8 *)CG_PACK_MAGIC, MAGIC_BYTES);
    cg_put_number(fields, CG_PACK_VERSION);
    cg_put_number(fields, header.count);
    cg_put_number(fields, header.directory);
    cg_put_number(fields, header.end);
    memset(out, 0, CG_PACK_HEADER_BYTES);
    memcpy(out, fields->data, fields->len);
    cg_hash_t seal = cg_hash(out, SEALED_BYTES);
    memcpy(out + SEALED_BYTES, &seal, sizeof seal);
}

/* Returns the version of a whole header, or 0. */
static guint64 decode_header(const guint8 *data, cg_pack_header_t *header)
{
    cg_hash_t seal = cg_hash(data, SEALED_BYTES);
    if (memcmp(data + SEALED_BYTES, &seal, sizeof seal) != 0)
        return 0;
    cg_reader_t in = cg_reader(data + MAGIC_BYTES, SEALED_BYTES - MAGIC_BYTES);
    guint64 version = cg_get_number(&in);
    header->count = cg_get_number(&in);
    header->directory = cg_get_number(&in);
    header->end = cg_get_number(&in);
    return in.failed ? 0 : version;
}

static void put_text(GByteArray *out, const char *text)
{
    cg_put_data(out, text, strnlen(text, CG_PACK_TEXT_MAX));
}

void cg_pack_record_encode(const cg_entry_t *entry, cg_pack_place_t place, GByteArray *out)
{
    put_text(out, entry->name);
    put_text(out, entry->detail);
    cg_put_number(out, entry->reason);
    if (entry->reason)
        return;
    cg_put_hash(out, &entry->hash);
    cg_put_number(out, entry->size);
    cg_put_number(out, place.block);
    cg_put_number(out, place.start);
}

static const guint8 *skip_text(cg_reader_t *in)
{
    const guint8 *field = in->at;
    guint32 length = cg_get_count(in);
    in->at += length;
    return field;
}

static struct record decode_record(cg_reader_t *in)
{
    struct record record = {0};
    record.name = skip_text(in);
    record.detail = skip_text(in);
    record.reason = cg_get_at_most(in, CG_REASONS - 1);
    if (record.reason)
        return record;
    record.hash = cg_get_hash(in);
    record.size = cg_get_at_most(in, CG_MODULE_MAX_BYTES);
    record.place.block = cg_get_number(in);
    record.place.start = cg_get_at_most(in, CG_PACK_BLOCK_BYTES);
    return record;
}

GBytes *cg_pack_frame(const void *data, size_t size, int level)
{
    g_autoptr(GBytes) compressed = cg_compress(data, size, level);
    GByteArray *frame = g_byte_array_new();
    cg_put_bytes(frame, compressed);
    return g_byte_array_free_to_bytes(frame);
}

static gboolean damaged(const cg_pack_t *pack, const char *what, GError **error)
{
    return cg_fail(error, CG_ERROR_DAMAGED, "%s is damaged: %s", pack->path, what);
}

static gboolean read_at(const cg_pack_t *pack, guint64 offset, void *buffer, size_t size,
                        GError **error)
{
    for (size_t done = 0; done < size;) {
        gssize got = TEMP_FAILURE_RETRY(
            pread(pack->descriptor, (char *)buffer + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return cg_fail(error, CG_ERROR_INPUT, "%s: %s", pack->path, g_strerror(errno));
        if (got == 0)
            return damaged(pack, "it is truncated", error);
        done += (size_t)got;
    }
    return TRUE;
}

static GBytes *read_frame(const cg_pack_t *pack, guint64 offset, size_t most, GError **error)
{
    guint8 prefix[5] = {0};
    guint64 left =
        offset >= CG_PACK_BODY && offset < pack->header.end ? pack->header.end - offset : 0;
    if (!read_at(pack, offset, prefix, MIN(sizeof prefix, left), error))
        return NULL;
    cg_reader_t in = cg_reader(prefix, MIN(sizeof prefix, left));
    guint64 size = cg_get_number(&in);
    guint64 skip = in.failed ? 0 : (guint64)(in.at - prefix);
    if (in.failed || size > left - skip || size > 2 * most) {
        damaged(pack, "a frame lies outside it", error);
        return NULL;
    }
    void *data = g_malloc(size);
    g_autoptr(GBytes) frame = g_bytes_new_take(data, size);
    if (!read_at(pack, offset + skip, data, size, error))
        return NULL;
    g_autoptr(GError) problem = NULL;
    GBytes *content = cg_decompress(frame, most, &problem);
    if (!content)
        damaged(pack, problem->message, error);
    return content;
}

/* A writer updates one copy after the other, so at any moment one of them is whole. */
static gboolean read_header(cg_pack_t *pack, GError **error)
{
    guint8 data[CG_PACK_BODY] = {0};
    if (!read_at(pack, 0, data, MAGIC_BYTES, NULL) || memcmp(data, CG_PACK_MAGIC, MAGIC_BYTES) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "%s is not a pack", pack->path);
    if (!read_at(pack, 0, data, sizeof data, error))
        return FALSE;
    guint64 version = 0;
    for (size_t at = 0; at < sizeof data; at += CG_PACK_HEADER_BYTES) {
        cg_pack_header_t copy = {0};
        guint64 stated = decode_header(data + at, &copy);
        version = MAX(version, stated);
        if (stated && copy.end > pack->header.end)
            pack->header = copy;
    }
    version = version ? version : data[MAGIC_BYTES];
    if (version > CG_PACK_VERSION)
        return cg_fail(error, CG_ERROR_FORMAT,
                       "%s is a pack of format %" G_GUINT64_FORMAT
                       ", and this cgsweep reads up to %d; use a newer one",
                       pack->path, version, CG_PACK_VERSION);
    if (pack->header.end < CG_PACK_BODY)
        return damaged(pack, "neither copy of its header is whole", error);
    struct stat status;
    return (fstat(pack->descriptor, &status) == 0 && (guint64)status.st_size >= pack->header.end) ||
           damaged(pack, "it is truncated", error);
}

static gboolean read_directory(cg_pack_t *pack, GError **error)
{
    if (!pack->header.count)
        return TRUE;
    g_autoptr(GBytes) directory =
        read_frame(pack, pack->header.directory, DIRECTORY_MAX_BYTES, error);
    if (!directory)
        return FALSE;
    cg_reader_t in = cg_reader_of(directory);
    for (guint64 offset = 0; cg_reader_has_more(&in);) {
        guint64 step = cg_get_number(&in);
        in.failed |= step == 0 || step >= pack->header.end - offset;
        offset += step;
        g_array_append_val(pack->pages, offset);
    }
    return (!in.failed &&
            pack->pages->len == (pack->header.count - 1) / CG_PACK_PAGE_ENTRIES + 1) ||
           damaged(pack, "its directory does not match its header", error);
}

cg_pack_t *cg_pack_open_descriptor(const char *path, int descriptor, GError **error)
{
    g_autoptr(cg_pack_t) pack = g_new0(cg_pack_t, 1);
    pack->path = g_strdup(path);
    pack->pages = g_array_new(FALSE, FALSE, sizeof(guint64));
    pack->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (pack->descriptor < 0) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    return read_header(pack, error) && read_directory(pack, error) ? g_steal_pointer(&pack) : NULL;
}

cg_pack_t *cg_pack_open(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
        cg_fail(error, CG_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    cg_pack_t *pack = cg_pack_open_descriptor(path, descriptor, error);
    close(descriptor);
    return pack;
}

void cg_pack_free(cg_pack_t *pack)
{
    if (pack->descriptor >= 0)
        close(pack->descriptor);
    g_clear_pointer(&pack->page, g_bytes_unref);
    g_clear_pointer(&pack->block, g_bytes_unref);
    g_array_unref(pack->pages);
    g_free(pack->path);
    g_free(pack);
}

const char *cg_pack_path(const cg_pack_t *pack)
{
    return pack->path;
}

cg_reason_t cg_pack_reason(const GError *problem, cg_reason_t otherwise)
{
    return g_error_matches(problem, CG_ERROR, CG_ERROR_DAMAGED) ? CG_REASON_DAMAGED : otherwise;
}

guint64 cg_pack_count(const cg_pack_t *pack)
{
    return pack->header.count;
}

static gboolean load_page(cg_pack_t *pack, guint64 number, GError **error)
{
    g_clear_pointer(&pack->page, g_bytes_unref);
    g_autoptr(GBytes) page =
        read_frame(pack, g_array_index(pack->pages, guint64, number), PAGE_MAX_BYTES, error);
    if (!page)
        return FALSE;
    cg_reader_t in = cg_reader_of(page);
    guint64 count = MIN(CG_PACK_PAGE_ENTRIES, pack->header.count - number * CG_PACK_PAGE_ENTRIES);
    for (guint64 i = 0; i < count; i++)
        pack->records[i] = decode_record(&in);
    if (in.failed || cg_reader_has_more(&in))
        return damaged(pack, "a page of its index is malformed", error);
    pack->page = g_steal_pointer(&page);
    pack->page_number = number;
    return TRUE;
}

static const struct record *find_record(cg_pack_t *pack, guint64 index, GError **error)
{
    if (index >= pack->header.count) {
        cg_fail(error, CG_ERROR_INPUT, "%s has no entry %" G_GUINT64_FORMAT, pack->path, index);
        return NULL;
    }
    guint64 number = index / CG_PACK_PAGE_ENTRIES;
    if ((!pack->page || pack->page_number != number) && !load_page(pack, number, error))
        return NULL;
    return &pack->records[index % CG_PACK_PAGE_ENTRIES];
}

static char *text_at(const cg_pack_t *pack, const guint8 *field)
{
    cg_reader_t in = cg_reader_of(pack->page);
    in.at = field;
    return cg_get_string(&in);
}

cg_entry_t *cg_pack_entry(cg_pack_t *pack, guint64 index, GError **error)
{
    const struct record *record = find_record(pack, index, error);
    if (!record)
        return NULL;
    cg_entry_t *entry = g_new0(cg_entry_t, 1);
    entry->name = text_at(pack, record->name);
    entry->detail = text_at(pack, record->detail);
    entry->reason = record->reason;
    entry->hash = record->hash;
    entry->size = record->size;
    entry->pack = g_strdup(record->reason ? "" : pack->path);
    entry->index = record->reason ? 0 : index;
    return entry;
}

GBytes *cg_pack_read(cg_pack_t *pack, guint64 index, GError **error)
{
    const struct record *record = find_record(pack, index, error);
    if (!record)
        return NULL;
    if (!pack->block || pack->block_offset != record->place.block) {
        g_clear_pointer(&pack->block, g_bytes_unref);
        pack->block = read_frame(pack, record->place.block, CG_MODULE_MAX_BYTES, error);
        pack->block_offset = record->place.block;
        if (!pack->block)
            return NULL;
    }
    gsize size = 0;
    const guint8 *block = g_bytes_get_data(pack->block, &size);
    g_autoptr(GBytes) module = NULL;
    if (size > CG_PACK_BLOCK_BYTES && record->size == size)
        module = g_steal_pointer(&pack->block); /* too large to copy or to keep */
    else if (size && (gsize)record->place.start + record->size <= size)
        module = g_bytes_new(block + record->place.start, record->size);
    cg_hash_t hash = module ? cg_hash_bytes(module) : record->hash;
    if (module && cg_hash_equal(&hash, &record->hash))
        return g_steal_pointer(&module);
    damaged(pack, "a module does not match its hash", error);
    return NULL;
}

struct stored {
    cg_hash_t hash; /* first, since it is the key */
    cg_pack_place_t place;
};

struct cg_pack_writer {
    char *path;
    char *replaced; /* the pack whose name this one takes at its commit, or NULL */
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
        cg_pack_place_t place = pack->records[i % CG_PACK_PAGE_ENTRIES].place;
        if (!entry->reason)
            remember(writer, entry->hash, place);
        if (i / CG_PACK_PAGE_ENTRIES == full_pages)
            cg_pack_record_encode(entry, place, writer->page);
    }
    g_array_append_vals(writer->pages, pack->pages->data, (guint)full_pages);
    writer->committed = pack->header;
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

cg_pack_writer_t *cg_pack_writer_replace(const char *path, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());
    cg_pack_writer_t *writer = cg_pack_writer_open(draft, CG_PACK_LASTING, error);
    if (writer)
        writer->replaced = g_strdup(path);
    return writer;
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
    g_free(writer->replaced);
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
    if (writer->is_new && writer->replaced && rename(writer->path, writer->replaced) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", writer->replaced,
                       g_strerror(errno));
    writer->is_new = FALSE;
    /* On a network file system, other nodes see a scratch pack only once it is flushed, which
     * closing a descriptor does. */
    return close(dup(writer->descriptor)) == 0 || cannot(writer, "write", error);
}

guint64 cg_pack_writer_count(const cg_pack_writer_t *writer)
{
    return writer->count;
}
