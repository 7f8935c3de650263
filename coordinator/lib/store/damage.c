#include "coordinator/lib/store/damage.h"

#include "proto/base/error.h"
#include "proto/base/text.h"

enum {
    NAMED_MAX = 10,
    FIELD_BYTES_SHOWN = 60
};

/* ARGV: hash, field and value. Another sweep may have replaced the record meanwhile. */
static const char set_aside_script[] = "local hash, field, value = unpack(ARGV)\n"
                                       "if call('HGET', hash, field) == value then\n"
                                       "  call('HDEL', hash, field)\n"
                                       "  call('HSET', 'damaged', hash .. ' ' .. field, value)\n"
                                       "end";

/* A row's field is a module's hash. */
static char *show_field(const cg_damage_t *damage)
{
    size_t size = MIN(cg_span_length(damage->field), FIELD_BYTES_SHOWN);
    if (g_str_has_prefix(damage->hash, "rows:") && size == sizeof(cg_hash_t))
        return cg_hash_hex((const cg_hash_t *)damage->field.start);
    g_autofree char *start = g_strndup(damage->field.start, size);
    return cg_text_line(start);
}

void cg_damage_name(cg_store_t *store, cg_damage_t damage)
{
    g_autofree char *field = show_field(&damage);
    char *name = g_strconcat(damage.hash, " ", field, NULL);
    if (g_hash_table_contains(store->damaged, name)) {
        g_free(name);
        return;
    }
    g_hash_table_add(store->damaged, name);
    if (cg_store_damage(store) <= NAMED_MAX)
        cg_note("the stored record '%s' is corrupt (%s); going on without it%s", name, damage.cause,
                store->is_repairing ? "" : " until the next sweep repairs the state");
    else if (cg_store_damage(store) == NAMED_MAX + 1)
        cg_note("more records are corrupt, and are not named");
}

gboolean cg_damage_set_aside(cg_store_t *store, cg_damage_t damage, GError **error)
{
    cg_damage_name(store, damage);
    if (!store->is_repairing)
        return TRUE;
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, set_aside_script);
    cg_request_add(request, damage.hash);
    cg_request_add_data(request, damage.field.start, cg_span_length(damage.field));
    cg_request_add_data(request, damage.value->str, damage.value->len);
    return cg_session_do_write(store, request, error);
}

gboolean cg_damage_read_record(cg_store_t *store, cg_damage_t found, const cg_record_t *type,
                               void **record, GError **error)
{
    *record = NULL;
    if (!found.value->str)
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) object = cg_reply_json(found.value, &problem);
    /* This is checked first, because a newer format may have other members. */
    if (json_integer_value(json_object_get(object, "version")) > CG_RECORD_VERSION)
        return cg_fail(error, CG_ERROR_FORMAT,
                       "%s was stored by a newer cgsweep; upgrade to read it", type->what);
    *record = object ? cg_record_read(type, object, &problem) : NULL;
    if (*record)
        return TRUE;
    found.cause = problem->message;
    return cg_damage_set_aside(store, found, error);
}

guint cg_store_damage(const cg_store_t *store)
{
    return g_hash_table_size(store->damaged);
}
