#include "coordinator/lib/store/rows.h"

#include "proto/base/error.h"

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

gboolean cg_rows_append(cg_store_t *store, const GArray *pieces, GError **error)
{
    g_autoptr(GByteArray) counted = g_byte_array_new();
    for (guint next = 0; pieces && next < pieces->len;) {
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, append_script);
        while (next < pieces->len && !cg_request_is_full(request)) {
            const cg_row_piece_t *piece = &g_array_index(pieces, cg_row_piece_t, next++);
            cg_put_bytes(g_byte_array_set_size(counted, 0), piece->piece);
            cg_request_add_data(request, &piece->module, sizeof piece->module);
            cg_request_add_data(request, counted->data, counted->len);
        }
        if (!cg_session_do_write(store, request, error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_rows_join_pieces(const redisReply *value, GByteArray *row, GError **error)
{
    g_byte_array_set_size(row, 0);
    cg_reader_t in = cg_reader(value->str, value->str ? value->len : 0);
    while (cg_reader_has_more(&in)) {
        guint32 size = cg_get_count(&in);
        if (size)
            g_byte_array_append(row, in.at, size);
        in.at += size;
    }
    return !in.failed || cg_fail(error, CG_ERROR_FORMAT, "a stored row of results is corrupt");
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
            if (!cg_rows_join_pieces(reply->element[i], row, error))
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

struct row_scan {
    cg_row_visitor_t visit;
    gpointer data;
    GByteArray *row;
};

static gboolean visit_row(const redisReply *field, const redisReply *value, gpointer data,
                          GError **error)
{
    struct row_scan *scan = data;
    cg_hash_t module = cg_rows_module(field);
    return cg_rows_join_pieces(value, scan->row, error) &&
           scan->visit(&module, scan->row->data, scan->row->len, scan->data, error);
}

gboolean cg_store_each_row(cg_store_t *store, cg_row_visitor_t visit, gpointer data, GError **error)
{
    g_autoptr(GByteArray) row = g_byte_array_new();
    struct row_scan scan = {visit, data, row};
    for (guint bucket = 0; bucket < CG_ROW_BUCKETS; bucket++) {
        g_autofree char *hash = cg_rows_hash(bucket);
        if (!cg_session_scan(store, hash, visit_row, &scan, error))
            return FALSE;
    }
    return TRUE;
}
