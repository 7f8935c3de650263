#include "coordinator/lib/store/backup.h"

#include <errno.h>
#include <string.h>

#include "coordinator/lib/store/rows.h"
#include "proto/base/error.h"
#include "proto/format/compression.h"

#define MAGIC "cgsweep-export "
#define CHUNK_BYTES_MAX (2 * CG_MODULE_MAX_BYTES)

enum {
    CHUNK_BYTES = 1 << 20
};

/* Each hash is exported before those that it refers to, so that no reference dangles even while a
 * sweep is running. */
static GPtrArray *all_hashes(void)
{
    static const char *const before_rows[] = {
        "marks",    "history",       "parts",   "identities", "runs",
        "listings", "disagreements", "damaged", "checks",     "finished-hangs",
        "gates",    "bisections",    "commits", "coverage",   "blocks"};
    static const char *const after_rows[] = {"growth",     "reach",   "grown",        "findings",
                                             "evidence",   "folded",  "finding-keys", "sweeps",
                                             "toolchains", "configs", "upstream",     "meta"};
    GPtrArray *hashes = g_ptr_array_new_with_free_func(g_free);
    for (cg_experiment_kind_t kind = 0; kind < CG_EXPERIMENTS; kind++)
        g_ptr_array_add(hashes, g_strdup(cg_experiments[kind].table));
    for (size_t i = 0; i < G_N_ELEMENTS(before_rows); i++)
        g_ptr_array_add(hashes, g_strdup(before_rows[i]));
    for (guint bucket = 0; bucket < CG_ROW_BUCKETS; bucket++)
        g_ptr_array_add(hashes, cg_rows_hash(bucket));
    for (size_t i = 0; i < G_N_ELEMENTS(after_rows); i++)
        g_ptr_array_add(hashes, g_strdup(after_rows[i]));
    return hashes;
}

struct stream {
    FILE *file;
    const char *name;
    guint64 chunks;
};

static gboolean put(const struct stream *stream, const void *data, size_t size, GError **error)
{
    return fwrite(data, 1, size, stream->file) == size ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", stream->name,
                   g_strerror(errno));
}

/* Empties CHUNK but for the number of the next. */
static gboolean flush_chunk(struct stream *stream, GByteArray *chunk, GError **error)
{
    g_autoptr(GBytes) frame = cg_compress(chunk->data, chunk->len, CG_COMPRESS_FAST);
    cg_put_number(g_byte_array_set_size(chunk, 0), ++stream->chunks);
    guint32 size = GUINT32_TO_LE((guint32)g_bytes_get_size(frame));
    return put(stream, &size, sizeof size, error) &&
           put(stream, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame), error);
}

gboolean cg_backup_write(cg_store_t *store, FILE *out, const char *name, GError **error)
{
    struct stream stream = {out, name, 0};
    const char *header = cg_phrase(MAGIC "%d\n", CG_SCHEMA_VERSION);
    if (!put(&stream, header, strlen(header), error))
        return FALSE;
    g_autoptr(GPtrArray) hashes = all_hashes();
    g_autoptr(GByteArray) chunk = g_byte_array_new();
    cg_put_number(chunk, stream.chunks);
    CG_EACH_POINTER (const char, hash, hashes) {
        g_auto(cg_scan_t) scan = {store, .hash = hash};
        while (cg_scan_next(&scan, error)) {
            cg_put_string(chunk, hash);
            cg_put_data(chunk, scan.field->str, scan.field->len);
            cg_put_data(chunk, scan.value->str, scan.value->len);
            if (chunk->len >= CHUNK_BYTES && !flush_chunk(&stream, chunk, error))
                return FALSE;
        }
        if (!scan.is_whole)
            return FALSE;
    }
    cg_put_string(chunk, "");
    return flush_chunk(&stream, chunk, error);
}

gboolean cg_backup_read_header(FILE *in, const char *name, GError **error)
{
    char line[32] = "";
    if (!fgets(line, sizeof line, in) && ferror(in))
        return cg_fail(error, CG_ERROR_INPUT, "cannot read %s: %s", name, g_strerror(errno));
    if (!g_str_has_prefix(line, MAGIC) || !strchr(line, '\n'))
        return cg_fail(error, CG_ERROR_INPUT, "%s is not a file that 'cgcorpus export' wrote",
                       name);
    if (strchr(line, '\r'))
        return cg_fail(error, CG_ERROR_INPUT,
                       "%s had its line ends changed; copy it again as a binary file", name);
    const char *version = g_strchomp(line + strlen(MAGIC));
    return g_ascii_string_to_unsigned(version, 10, 1, CG_SCHEMA_VERSION, NULL, NULL) ||
           cg_fail(error, CG_ERROR_INPUT,
                   "%s has format version %s, and this release reads up to version %d; use a newer "
                   "cgcorpus",
                   name, version, CG_SCHEMA_VERSION);
}

static gboolean fail_damaged(const struct stream *stream, GError **error)
{
    if (ferror(stream->file))
        return cg_fail(error, CG_ERROR_INPUT, "cannot read %s: %s", stream->name,
                       g_strerror(errno));
    return cg_fail(error, CG_ERROR_FORMAT, "%s is %s; nothing was restored", stream->name,
                   feof(stream->file) ? "truncated or corrupt" : "corrupt");
}

static GBytes *read_chunk(const struct stream *stream)
{
    guint32 size;
    if (fread(&size, sizeof size, 1, stream->file) != 1)
        return NULL;
    size = GUINT32_FROM_LE(size);
    g_autofree void *data = size <= CHUNK_BYTES_MAX ? g_try_malloc(size) : NULL;
    if (!data || fread(data, 1, size, stream->file) != size)
        return NULL;
    g_autoptr(GBytes) frame = g_bytes_new_static(data, size);
    return cg_decompress(frame, CHUNK_BYTES_MAX, NULL);
}

struct restorer {
    struct stream stream;
    cg_store_t *store;
    GPtrArray *hashes;
    gboolean ended;
};

/* ARGV: hash, field and value, repeated. */
static const char stage_script[] =
    "for i = 1, #ARGV, 3 do call('HSET', 'staged:' .. ARGV[i], ARGV[i + 1], ARGV[i + 2]) end";

/* These take every hash's name as ARGV. IF_EMPTY returns 1 if the state already has data. */
#define IF_EMPTY                                                                                   \
    "for _, hash in ipairs(ARGV) do\n"                                                             \
    "  if hash ~= 'meta' and call('EXISTS', hash) == 1 then return 1 end\n"                        \
    "end\n"
#define DISCARD "for _, hash in ipairs(ARGV) do call('UNLINK', 'staged:' .. hash) end"
static const char publish_script[] =
    IF_EMPTY "for _, hash in ipairs(ARGV) do\n"
             "  local staged = 'staged:' .. hash\n"
             "  if call('EXISTS', staged) == 1 then call('RENAME', staged, KEYS[1] .. hash) end\n"
             "end";

static void add_record(struct restorer *restorer, cg_reader_t *in, cg_request_t *request)
{
    g_autofree char *hash = cg_get_string(in);
    restorer->ended = !*hash;
    if (restorer->ended)
        return;
    in->failed |= !g_ptr_array_find_with_equal_func(restorer->hashes, hash, g_str_equal, NULL);
    g_autoptr(GBytes) field = cg_get_bytes(in);
    g_autoptr(GBytes) value = cg_get_bytes(in);
    cg_request_add(request, hash);
    cg_request_add_bytes(request, field);
    cg_request_add_bytes(request, value);
}

static gboolean stage_chunk(struct restorer *restorer, GError **error)
{
    g_autoptr(GBytes) chunk = read_chunk(&restorer->stream);
    cg_reader_t in = chunk ? cg_reader_of(chunk) : cg_reader(NULL, 0);
    in.failed |= cg_get_number(&in) != restorer->stream.chunks++;
    while (cg_reader_has_more(&in)) {
        g_autoptr(cg_request_t) request = cg_lock_script(restorer->store, stage_script, FALSE);
        do
            add_record(restorer, &in, request);
        while (cg_reader_has_more(&in) && !cg_request_is_full(request));
        if (!in.failed && !cg_session_do_write(restorer->store, request, error))
            return FALSE;
    }
    return !in.failed || fail_damaged(&restorer->stream, error);
}

static gboolean stage(struct restorer *restorer, GError **error)
{
    while (!restorer->ended) {
        if (!stage_chunk(restorer, error))
            return FALSE;
    }
    return fgetc(restorer->stream.file) == EOF ||
           cg_fail(error, CG_ERROR_FORMAT, "%s goes on after its end; nothing was restored",
                   restorer->stream.name);
}

static gboolean run_on_all(const struct restorer *restorer, const char *script, GError **error)
{
    g_autoptr(cg_request_t) request = cg_lock_script(restorer->store, script, TRUE);
    for (guint i = 0; i < restorer->hashes->len; i++)
        cg_request_add(request, restorer->hashes->pdata[i]);
    g_autoptr(redisReply) occupied = cg_session_write(restorer->store, request, error);
    return occupied &&
           (!occupied->integer ||
            cg_fail(error, CG_ERROR_INPUT,
                    "%s already holds a state, and two cannot be mixed; restore into a new "
                    "--state or --namespace",
                    restorer->store->name));
}

gboolean cg_backup_restore(cg_store_t *store, FILE *in, const char *name, GError **error)
{
    g_autoptr(GPtrArray) hashes = all_hashes();
    struct restorer restorer = {{in, name, 0}, store, hashes, FALSE};
    if (!cg_lock_take(store, error))
        return FALSE;
    gboolean restored = run_on_all(&restorer, IF_EMPTY DISCARD, error) && stage(&restorer, error) &&
                        run_on_all(&restorer, publish_script, error);
    if (!restored)
        run_on_all(&restorer, DISCARD, NULL);
    cg_lock_release(store);
    return restored;
}
