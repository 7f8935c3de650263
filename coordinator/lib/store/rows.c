#include "coordinator/lib/store/rows.h"

#include "proto/model/row.h"

/* A piece's seal is SEAL_MARK, with which no piece itself begins, and three bytes of checksum. */
enum {
    SEAL_MARK = 0x12,
    SEAL_BYTES = 4,
    FIRST_SEALED_SCHEMA = 2
};
G_STATIC_ASSERT(CG_OUTCOMES <= 15); /* or a cell could begin with SEAL_MARK */

#define ROWS_OF "local function rows_of(module) return 'rows:' .. module:byte(1) % 64 end\n"
G_STATIC_ASSERT(CG_ROW_BUCKETS == 64);

/* ARGV: module and piece, repeated. Later pieces override earlier ones, so a piece that is already
 * there moves to the end, and the row does not grow. */
static const char append_script[] = ROWS_OF
    "local function after_piece(row, at)\n"
    "  local size, scale = 0, 1\n"
    "  repeat\n"
    "    local digit = row:byte(at) or 0\n"
    "    size, scale, at = size + digit % 128 * scale, scale * 128, at + 1\n"
    "  until digit < 128\n"
    "  return at + size\n"
    "end\n"
    "local function without(row, piece)\n"
    "  local at = row:find(piece, 1, true) and 1 or #row + 1\n"
    "  while at <= #row do\n"
    "    local after = after_piece(row, at)\n"
    "    if row:sub(at, after - 1) == piece then return row:sub(1, at - 1) .. row:sub(after) end\n"
    "    at = after\n"
    "  end\n"
    "  return row\n"
    "end\n"
    "for i = 1, #ARGV, 2 do\n"
    "  local hash, piece = rows_of(ARGV[i]), ARGV[i + 1]\n"
    "  local old = call('HGET', hash, ARGV[i]) or ''\n"
    "  local new = without(old, piece) .. piece\n"
    "  if new ~= old then call('HSET', hash, ARGV[i], new) end\n"
    "end";

static const char read_script[] =
    ROWS_OF "local rows = {}\n"
            "for i, module in ipairs(ARGV) do rows[i] = call('HGET', rows_of(module), module) end\n"
            "return rows";

char *cg_rows_hash(guint bucket)
{
    return g_strdup_printf("rows:%u", bucket);
}

/* FNV-1a, because a query checks millions of pieces of a few bytes each. */
static guint32 add_to_checksum(guint32 sum, const guint8 *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ data[i]) * 16777619U;
    return sum;
}

/* In the byte order of the store. */
static guint32 seal_of(const void *module, const guint8 *piece, size_t size)
{
    guint32 sum = add_to_checksum(2166136261U, module, sizeof(cg_hash_t));
    sum = add_to_checksum(sum, piece, size);
    return GUINT32_TO_LE(SEAL_MARK | (sum ^ sum >> 24) << 8);
}

void cg_rows_put_piece(const cg_store_t *store, const cg_hash_t *module, GBytes *piece,
                       GByteArray *out)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(piece, &size);
    guint32 seal = seal_of(module, data, size);
    guint seal_bytes = store->schema >= FIRST_SEALED_SCHEMA ? SEAL_BYTES : 0;
    cg_put_number(out, seal_bytes + size);
    g_byte_array_append(out, (const guint8 *)&seal, seal_bytes);
    g_byte_array_append(out, data, (guint)size);
}

gboolean cg_rows_append(cg_store_t *store, const GArray *pieces, GError **error)
{
    g_autoptr(GByteArray) counted = g_byte_array_new();
    for (guint next = 0; pieces && next < pieces->len;) {
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, append_script);
        while (next < pieces->len && !cg_request_is_full(request)) {
            const cg_row_piece_t *piece = &g_array_index(pieces, cg_row_piece_t, next++);
            cg_rows_put_piece(store, &piece->module, piece->piece,
                              g_byte_array_set_size(counted, 0));
            cg_request_add_data(request, &piece->module, sizeof piece->module);
            cg_request_add_data(request, counted->data, counted->len);
        }
        if (!cg_session_do_write(store, request, error))
            return FALSE;
    }
    return TRUE;
}

typedef enum {
    ROW_SEALED,
    ROW_UNSEALED,
    ROW_BROKEN
} row_state_t;

static row_state_t join(cg_span_t module, const redisReply *value, GByteArray *row)
{
    if (!value->len || cg_span_length(module) != sizeof(cg_hash_t))
        return ROW_BROKEN;
    row_state_t state = ROW_SEALED;
    for (cg_reader_t in = cg_reader(value->str, value->len); cg_reader_has_more(&in);) {
        guint32 size = cg_get_count(&in);
        guint32 skipped = size && *in.at == SEAL_MARK ? SEAL_BYTES : 0;
        if (!size || size < skipped)
            return ROW_BROKEN;
        guint32 seal = seal_of(module.start, in.at + skipped, size - skipped);
        if (memcmp(in.at, &seal, skipped) != 0)
            return ROW_BROKEN;
        state = skipped ? state : ROW_UNSEALED;
        g_byte_array_append(row, in.at + skipped, size - skipped);
        in.at += size;
    }
    return state;
}

/* Whether ROW decodes, and has only numbers that were given out. */
static gboolean is_plausible(const cg_store_t *store, const GByteArray *bytes)
{
    g_autoptr(cg_row_t) row = cg_row_new();
    if (!cg_row_decode(row, bytes->data, bytes->len, NULL) || !row->cells->len)
        return FALSE;
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (!cell->config || cell->config > store->last_config ||
            cell->finding > store->last_finding ||
            (cg_outcome_is_failure(cell->outcome) && !cell->finding))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_counter(cg_store_t *store, const char *name, guint32 *last, GError **error)
{
    g_autoptr(redisReply) value = cg_session_get(store, "meta", name, error);
    *last = value && cg_reply_serial(value) ? cg_reply_serial(value) : CG_SERIAL_MAX;
    return value != NULL;
}

gboolean cg_rows_join_pieces(cg_store_t *store, cg_damage_t found, GByteArray *row, GError **error)
{
    g_byte_array_set_size(row, 0);
    row_state_t state = found.value->str ? join(found.field, found.value, row) : ROW_SEALED;
    if (state == ROW_SEALED || (state == ROW_UNSEALED && is_plausible(store, row)))
        return TRUE;
    if (state == ROW_UNSEALED) {
        /* Its numbers may be newer than the counters as they were last read. */
        if (!read_counter(store, "configs", &store->last_config, error) ||
            !read_counter(store, "finding-keys", &store->last_finding, error))
            return FALSE;
        if (is_plausible(store, row))
            return TRUE;
    }
    g_byte_array_set_size(row, 0);
    found.cause = "the row of results of that module";
    return cg_damage_set_aside(store, found, error);
}

GPtrArray *cg_store_rows(cg_store_t *store, const cg_hash_t *modules, guint count, GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_full(count, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GByteArray) row = g_byte_array_new();
    for (guint next = 0; next < count;) {
        g_autoptr(cg_request_t) request = cg_session_script(store, read_script);
        while (next < count && !cg_request_is_full(request))
            cg_request_add_data(request, &modules[next++], sizeof *modules);
        g_autoptr(redisReply) reply = cg_session_call(store, request, error);
        if (!reply)
            return NULL;
        for (size_t i = 0; i < reply->elements; i++) {
            const char *module = (const char *)&modules[rows->len];
            g_autofree char *hash = cg_rows_hash((guint8)*module % CG_ROW_BUCKETS);
            cg_damage_t found = {hash, {module, module + sizeof *modules}, reply->element[i], NULL};
            if (!cg_rows_join_pieces(store, found, row, error))
                return NULL;
            g_ptr_array_add(rows, g_bytes_new(row->data, row->len));
        }
    }
    return g_steal_pointer(&rows);
}

cg_hash_t cg_rows_module(const redisReply *field)
{
    cg_reader_t in = cg_reader(field->str, field->len);
    return cg_get_hash(&in);
}

gboolean cg_store_each_row(cg_store_t *store, cg_row_visitor_t visit, gpointer data, GError **error)
{
    g_autoptr(GByteArray) row = g_byte_array_new();
    for (guint bucket = 0; bucket < CG_ROW_BUCKETS; bucket++) {
        g_autofree char *hash = cg_rows_hash(bucket);
        g_auto(cg_scan_t) scan = {store, .hash = hash};
        while (cg_scan_next(&scan, error)) {
            cg_hash_t module = cg_rows_module(scan.field);
            if (!cg_rows_join_pieces(store, cg_scanned(&scan, NULL), row, error) ||
                (row->len && !visit(&module, row->data, row->len, data, error)))
                return FALSE;
        }
        if (!scan.is_whole)
            return FALSE;
    }
    return TRUE;
}
