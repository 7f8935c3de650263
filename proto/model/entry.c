#include "proto/model/entry.h"

cg_entry_t *cg_entry_new(const char *name)
{
    cg_entry_t *entry = g_new0(cg_entry_t, 1);
    entry->name = g_strdup(name);
    entry->detail = g_strdup("");
    entry->pack = g_strdup("");
    return entry;
}

cg_entry_t *cg_entry_of_module(const char *name, GBytes *module)
{
    cg_entry_t *entry = cg_entry_new(name);
    entry->hash = cg_hash_bytes(module);
    entry->size = g_bytes_get_size(module);
    return entry;
}

cg_entry_t *cg_entry_left_out(const char *name, cg_reason_t reason, const char *detail)
{
    cg_entry_t *entry = cg_entry_new(name);
    entry->reason = reason;
    g_free(entry->detail);
    entry->detail = g_strdup(detail);
    return entry;
}

cg_entry_t *cg_entry_copy(const cg_entry_t *entry, const GArray *configs)
{
    cg_entry_t *copy = g_new(cg_entry_t, 1);
    *copy = *entry;
    copy->name = g_strdup(entry->name);
    copy->detail = g_strdup(entry->detail);
    copy->pack = g_strdup(entry->pack);
    copy->bytes = entry->bytes ? g_bytes_ref(entry->bytes) : NULL;
    copy->configs = configs ? g_array_sized_new(FALSE, FALSE, sizeof(guint32), configs->len) : NULL;
    if (configs)
        g_array_append_vals(copy->configs, configs->data, configs->len);
    return copy;
}

void cg_entry_free(cg_entry_t *entry)
{
    g_free(entry->name);
    g_free(entry->detail);
    g_free(entry->pack);
    g_bytes_unref(entry->bytes);
    if (entry->configs)
        g_array_unref(entry->configs);
    g_free(entry);
}

void cg_entry_encode(const cg_entry_t *entry, GByteArray *out)
{
    cg_put_string(out, entry->name);
    cg_put_number(out, entry->reason);
    cg_put_string(out, entry->detail);
    cg_put_hash(out, &entry->hash);
    cg_put_number(out, entry->size);
    cg_put_string(out, entry->pack);
    cg_put_number(out, entry->index);
    guint count = entry->configs ? entry->configs->len : 0;
    cg_put_number(out, count);
    for (guint i = 0; i < count; i++)
        cg_put_number(out, g_array_index(entry->configs, guint32, i));
}

cg_entry_t *cg_entry_decode(cg_reader_t *in)
{
    cg_entry_t *entry = g_new0(cg_entry_t, 1);
    entry->name = cg_get_string(in);
    entry->reason = cg_get_at_most(in, CG_REASONS - 1);
    entry->detail = cg_get_string(in);
    entry->hash = cg_get_hash(in);
    entry->size = cg_get_number(in);
    entry->pack = cg_get_string(in);
    entry->index = cg_get_number(in);
    guint count = cg_get_count(in);
    if (count)
        entry->configs = g_array_sized_new(FALSE, FALSE, sizeof(guint32), count);
    for (guint i = 0; i < count; i++) {
        guint32 config = cg_get_at_most(in, G_MAXINT32);
        g_array_append_val(entry->configs, config);
    }
    return entry;
}
