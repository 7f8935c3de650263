#include "proto/format/wire.h"

#include "proto/base/error.h"
#include "proto/format/compression.h"

CG_DEFINE_RECORD(cg_plan, "the plan of a sweep",
                 CG_FIELDS(cg_plan_t, folder, spool, roots, target_tables, toolchains, configs),
                 CG_FIELDS(cg_plan_t, native, models, coverage),
                 CG_FIELDS(cg_plan_t, as_written, slots, node_memory, heartbeat_ms, seed),
                 CG_NESTED(cg_plan_t, containment, &cg_containment_record, FALSE),
                 CG_NAMED("cpu_ms", cg_plan_t, limits.cpu_ms, FALSE),
                 CG_NAMED("memory_mb", cg_plan_t, limits.memory_mb, FALSE));

CG_DEFINE_RECORD(cg_rank_status, "a rank's status",
                 CG_FIELDS(cg_rank_status_t, host, slots, fault, code));

/* Room for the largest module, printed as text, as a reproducer. */
#define MESSAGE_MAX_BYTES ((size_t)G_MAXINT32)

enum {
    HAS_ENTRY = 1,
    HAS_ROW = 2,
    IS_REJECTED = 4,
    HAS_BYTES = 8
};

cg_hint_t cg_hint_of_hang(guint64 key, const cg_hash_t *module)
{
    return (cg_hint_t){key ^ ((guint64)cg_hash_bucket(module) << 1 | 1), G_MAXUINT64,
                       CG_HINT_HANGS};
}

cg_hint_t cg_hint_of_move(guint32 config)
{
    /* The keys of findings are hashes, so the small numbers are free. */
    return (cg_hint_t){config, G_MAXUINT64, CG_HINT_MOVED};
}

cg_hint_t cg_hint_of_growth(guint64 key)
{
    return (cg_hint_t){~key, G_MAXUINT64, CG_HINT_GROWN};
}

static void clear_item(gpointer data)
{
    cg_item_t *item = data;
    g_clear_pointer(&item->entry, cg_entry_free);
    g_clear_pointer(&item->row, cg_row_free);
}

cg_message_t *cg_message_new(cg_message_kind_t kind, guint64 task)
{
    cg_message_t *message = g_new0(cg_message_t, 1);
    message->kind = kind;
    message->task = task;
    message->items = g_array_new(FALSE, FALSE, sizeof(cg_item_t));
    g_array_set_clear_func(message->items, clear_item);
    message->hints = g_array_new(FALSE, FALSE, sizeof(cg_hint_t));
    message->findings = g_ptr_array_new();
    message->reached = g_array_new(FALSE, FALSE, sizeof(guint64));
    return message;
}

void cg_message_free(cg_message_t *message)
{
    json_decref(message->details);
    g_array_unref(message->items);
    g_array_unref(message->hints);
    g_array_unref(message->reached);
    for (guint i = 0; i < message->findings->len; i++)
        g_clear_pointer((cg_finding_t **)&message->findings->pdata[i], cg_finding_free);
    g_ptr_array_unref(message->findings);
    g_free(message);
}

void cg_message_add_item(cg_message_t *message, cg_item_t item)
{
    g_array_append_val(message->items, item);
}

void cg_message_add_undone(cg_message_t *answer, guint32 place, const char *name,
                           cg_reason_t reason, const char *detail)
{
    cg_message_add_item(answer,
                        (cg_item_t){place, .entry = cg_entry_left_out(name, reason, detail)});
}

static void encode_item(const cg_item_t *item, GByteArray *out)
{
    cg_put_number(out, (item->entry ? HAS_ENTRY : 0) | (item->row ? HAS_ROW : 0) |
                           (item->is_rejected ? IS_REJECTED : 0) |
                           (item->entry && item->entry->bytes ? HAS_BYTES : 0));
    cg_put_number(out, item->place);
    cg_put_number(out, item->count);
    if (item->entry)
        cg_entry_encode(item->entry, out);
    if (item->entry && item->entry->bytes)
        cg_put_bytes(out, item->entry->bytes);
    if (item->row) {
        g_autoptr(GByteArray) piece = g_byte_array_sized_new(256);
        cg_row_encode(item->row, piece);
        cg_put_data(out, piece->data, piece->len);
    }
}

GBytes *cg_message_encode(const cg_message_t *message)
{
    g_autoptr(GByteArray) out = g_byte_array_sized_new(4096);
    cg_put_number(out, CG_WIRE_VERSION);
    cg_put_number(out, message->kind);
    cg_put_number(out, message->task);
    cg_put_number(out, message->is_last);
    cg_put_number(out, message->cpu_us);
    cg_put_number(out, message->details != NULL);
    if (message->details)
        cg_put_json(out, message->details);
    cg_put_number(out, message->hints->len);
    CG_EACH (const cg_hint_t, hint, message->hints) {
        cg_put_number(out, hint->key);
        cg_put_number(out, hint->weight);
        cg_put_number(out, hint->flags);
    }
    cg_put_number(out, message->findings->len);
    for (guint i = 0; i < message->findings->len; i++)
        cg_finding_encode(message->findings->pdata[i], out);
    cg_put_number(out, message->items->len);
    for (guint i = 0; i < message->items->len; i++)
        encode_item(&g_array_index(message->items, cg_item_t, i), out);
    cg_put_number(out, message->reached->len);
    guint64 last = 0;
    CG_EACH (const guint64, block, message->reached) {
        cg_put_number(out, *block - last);
        last = *block;
    }
    return cg_compress(out->data, out->len, CG_COMPRESS_FAST);
}

static gboolean points_into_hints(const cg_row_t *row, guint hint_count)
{
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (cg_outcome_is_failure(cell->outcome) && cell->finding - 1 >= hint_count)
            return FALSE;
        for (guint k = 0; k < cell->unmasked_count; k++) {
            if (cell->unmasked[k] - 1 >= hint_count)
                return FALSE;
        }
    }
    return TRUE;
}

static cg_item_t decode_item(cg_reader_t *in, guint hint_count)
{
    guint parts = cg_get_at_most(in, HAS_ENTRY | HAS_ROW | IS_REJECTED | HAS_BYTES);
    cg_item_t item = {.place = cg_get_at_most(in, G_MAXUINT32)};
    item.is_rejected = (parts & IS_REJECTED) != 0;
    item.count = cg_get_number(in);
    if (parts & HAS_ENTRY)
        item.entry = cg_entry_decode(in);
    if (item.entry && (parts & HAS_BYTES))
        item.entry->bytes = cg_get_bytes(in);
    if (parts & HAS_ROW) {
        g_autoptr(GBytes) piece = cg_get_bytes(in);
        item.row = cg_row_new();
        in->failed |= !cg_row_decode(item.row, g_bytes_get_data(piece, NULL),
                                     g_bytes_get_size(piece), NULL) ||
                      !points_into_hints(item.row, hint_count);
    }
    return item;
}

cg_message_t *cg_message_parse(GBytes *content, GError **error)
{
    cg_reader_t in = cg_reader_of(content);
    if (cg_get_number(&in) != CG_WIRE_VERSION) {
        cg_fail(error, CG_ERROR_FORMAT, "a message is from another release of cgsweep");
        return NULL;
    }
    cg_message_kind_t kind = cg_get_at_most(&in, CG_MESSAGE_KINDS - 1);
    g_autoptr(cg_message_t) message = cg_message_new(kind, cg_get_number(&in));
    message->is_last = (gboolean)cg_get_at_most(&in, 1);
    message->cpu_us = cg_get_number(&in);
    if (cg_get_at_most(&in, 1))
        message->details = cg_get_json(&in);
    for (guint left = cg_get_count(&in); left && !in.failed; left--) {
        cg_hint_t hint = {.key = cg_get_number(&in)};
        hint.weight = cg_get_number(&in);
        hint.flags = cg_get_at_most(&in, G_MAXUINT32);
        g_array_append_val(message->hints, hint);
    }
    for (guint left = cg_get_count(&in); left && !in.failed; left--)
        g_ptr_array_add(message->findings, cg_finding_decode(&in));
    for (guint left = cg_get_count(&in); left && !in.failed; left--)
        cg_message_add_item(message, decode_item(&in, message->hints->len));
    guint64 block = 0;
    for (guint left = cg_get_count(&in); left && !in.failed; left--) {
        block += cg_get_number(&in);
        g_array_append_val(message->reached, block);
    }
    if (in.failed || cg_reader_has_more(&in)) {
        cg_fail(error, CG_ERROR_FORMAT, "a message is corrupt");
        return NULL;
    }
    return g_steal_pointer(&message);
}

cg_message_t *cg_message_decode(GBytes *frame, GError **error)
{
    g_autoptr(GBytes) content = cg_decompress(frame, MESSAGE_MAX_BYTES, error);
    return content ? cg_message_parse(content, error) : NULL;
}
