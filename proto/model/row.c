#include "proto/model/row.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"

/* A record starts with a number: one of these, or CELLS plus an outcome and its flags. */
enum {
    RECORD_COMPLAINT,
    RECORD_SLOWEST,
    RECORD_FORCED,
    RECORD_CELLS
};
enum {
    OUTCOME_MASK = 15,
    HAS_DETAIL = 16,
    IS_REPEATED = 32,
    FOLLOWS_PREVIOUS = 64,
    SOURCE_SHIFT = 7
};
enum {
    REPEAT_MAX = 255
};

cg_row_t *cg_row_new(void)
{
    cg_row_t *row = g_new0(cg_row_t, 1);
    row->cells = g_array_new(FALSE, FALSE, sizeof(cg_cell_t));
    return row;
}

void cg_row_free(cg_row_t *row)
{
    g_array_unref(row->cells);
    g_free(row->complaint);
    g_free(row);
}

static void reset(cg_row_t *row)
{
    g_array_set_size(row->cells, 0);
    g_clear_pointer(&row->complaint, g_free);
    row->slowest_ms = row->slowest_config = row->forced_in = 0;
}

static gboolean same_result(const cg_cell_t *a, const cg_cell_t *b)
{
    size_t skipped = G_STRUCT_OFFSET(cg_cell_t, finding);
    return memcmp(&a->finding, &b->finding, sizeof *a - skipped) == 0;
}

static void encode_cells(const cg_cell_t *cell, guint count, gboolean follows, GByteArray *out)
{
    gboolean detail =
        cell->reason || cell->dropped || cell->limit || cell->cut_short || cell->unmasked_count;
    cg_put_number(out,
                  RECORD_CELLS + (cell->outcome | (detail ? HAS_DETAIL : 0) |
                                  (count > 1 ? IS_REPEATED : 0) | (follows ? FOLLOWS_PREVIOUS : 0) |
                                  cell->source << SOURCE_SHIFT));
    if (!follows)
        cg_put_number(out, cell->config);
    if (count > 1)
        cg_put_number(out, count);
    if (cg_outcome_is_failure(cell->outcome))
        cg_put_number(out, cell->finding);
    if (!detail)
        return;
    cg_put_number(out, cell->reason);
    cg_put_number(out, cell->dropped);
    cg_put_number(out, cell->limit);
    cg_put_number(out, (guint)cell->unmasked_count << 1 | cell->cut_short);
    for (guint i = 0; i < cell->unmasked_count; i++)
        cg_put_number(out, cell->unmasked[i]);
}

void cg_row_encode(const cg_row_t *row, GByteArray *out)
{
    if (row->complaint) {
        cg_put_number(out, RECORD_COMPLAINT);
        cg_put_string(out, row->complaint);
    }
    if (row->slowest_ms) {
        cg_put_number(out, RECORD_SLOWEST);
        cg_put_number(out, row->slowest_ms);
        cg_put_number(out, row->slowest_config);
    }
    if (row->forced_in) {
        cg_put_number(out, RECORD_FORCED);
        cg_put_number(out, row->forced_in);
    }
    const cg_cell_t *cells = (const cg_cell_t *)row->cells->data;
    for (guint first = 0, end = 0; first < row->cells->len; first = end) {
        end = first + 1;
        while (end < row->cells->len && end - first < REPEAT_MAX &&
               cells[end].config == cells[end - 1].config + 1 &&
               same_result(&cells[first], &cells[end]))
            end++;
        gboolean follows = first > 0 && cells[first].config == cells[first - 1].config + 1;
        encode_cells(&cells[first], end - first, follows, out);
    }
}

/* The index of the first cell whose configuration is not below CONFIG. */
static guint lower_bound(const GArray *cells, guint32 config)
{
    guint low = 0;
    guint high = cells->len;
    if (high && g_array_index(cells, cg_cell_t, high - 1).config < config)
        return high;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(cells, cg_cell_t, middle).config < config)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void set_cell(GArray *cells, const cg_cell_t *cell)
{
    guint at = lower_bound(cells, cell->config);
    if (at < cells->len && g_array_index(cells, cg_cell_t, at).config == cell->config)
        g_array_index(cells, cg_cell_t, at) = *cell;
    else
        g_array_insert_vals(cells, at, cell, 1);
}

static void decode_cells(cg_reader_t *in, guint flags, guint32 *next_config, GArray *cells)
{
    cg_cell_t cell = {.outcome = flags & OUTCOME_MASK, .source = flags >> SOURCE_SHIFT};
    in->failed |= cell.outcome >= CG_OUTCOMES;
    cell.config = flags & FOLLOWS_PREVIOUS ? *next_config : cg_get_at_most(in, G_MAXINT32);
    guint count = flags & IS_REPEATED ? cg_get_at_most(in, REPEAT_MAX) : 1;
    if (cg_outcome_is_failure(cell.outcome))
        cell.finding = cg_get_at_most(in, G_MAXUINT32);
    if (flags & HAS_DETAIL) {
        cell.reason = (guint8)cg_get_at_most(in, CG_REASONS - 1);
        cell.dropped = cg_get_at_most(in, G_MAXUINT32);
        cell.limit = cg_get_at_most(in, G_MAXUINT32);
        guint packed = cg_get_at_most(in, CG_UNMASK_MAX << 1 | 1);
        cell.cut_short = packed & 1;
        cell.unmasked_count = (guint8)(packed >> 1);
        for (guint i = 0; i < cell.unmasked_count; i++)
            cell.unmasked[i] = cg_get_at_most(in, G_MAXUINT32);
    }
    guint end = cells->len;
    gboolean is_appended = !in->failed && lower_bound(cells, cell.config) == end;
    if (is_appended)
        g_array_set_size(cells, end + count);
    for (; count && !in->failed; count--, cell.config++) {
        if (is_appended)
            g_array_index(cells, cg_cell_t, end++) = cell;
        else
            set_cell(cells, &cell);
    }
    *next_config = cell.config;
}

gboolean cg_row_decode(cg_row_t *row, const void *data, size_t size, GError **error)
{
    return cg_row_decode_since(row, data, size, 0, error);
}

gboolean cg_row_decode_since(cg_row_t *row, const void *data, size_t size, guint32 forced,
                             GError **error)
{
    reset(row);
    cg_reader_t in = cg_reader(data, size);
    guint32 next_config = 0;
    while (cg_reader_has_more(&in)) {
        guint record = cg_get_at_most(&in, RECORD_CELLS + (CG_SOURCES << SOURCE_SHIFT) - 1);
        if (record == RECORD_COMPLAINT) {
            g_free(row->complaint);
            row->complaint = cg_get_string(&in);
        } else if (record == RECORD_SLOWEST) {
            guint32 ms = cg_get_at_most(&in, G_MAXUINT32);
            guint32 config = cg_get_at_most(&in, G_MAXUINT32);
            if (ms > row->slowest_ms) {
                row->slowest_ms = ms;
                row->slowest_config = config;
            }
        } else if (record == RECORD_FORCED) {
            row->forced_in = cg_get_at_most(&in, G_MAXUINT32);
            forced = row->forced_in == forced ? 0 : forced;
        } else {
            decode_cells(&in, record - RECORD_CELLS, &next_config, row->cells);
            if (forced)
                g_array_set_size(row->cells, 0);
        }
    }
    return !in.failed || cg_fail(error, CG_ERROR_FORMAT, "a row of results is corrupt");
}

const cg_cell_t *cg_row_find(const cg_row_t *row, guint32 config)
{
    /* Configurations are mostly consecutive. */
    const cg_cell_t *cells = (const cg_cell_t *)row->cells->data;
    guint at = row->cells->len ? config - cells[0].config : 0;
    if (at >= row->cells->len || cells[at].config != config)
        at = lower_bound(row->cells, config);
    if (at == row->cells->len)
        return NULL;
    return cells[at].config == config ? &cells[at] : NULL;
}

gboolean cg_cell_is_reusable(const cg_cell_t *cell, cg_limits_t limits)
{
    switch (cell->outcome) {
    case CG_TIMEOUT:
        return limits.cpu_ms <= cell->limit;
    case CG_MEMORY:
        return limits.memory_mb <= cell->limit;
    default:
        return cell->reason == CG_REASON_SLOW_MODULE ? limits.cpu_ms <= cell->limit
                                                     : !cg_reason_is_temporary(cell->reason);
    }
}
