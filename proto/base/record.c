#include "proto/base/record.h"

#include <math.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"

enum {
    ENTRIES_MAX = 250000,
    ENTRY_VALUES_MAX = 200000
};

json_t *cg_json_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *cg_json_texts(char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, cg_json_text(*texts));
    return array;
}

char *cg_json_dump(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
}

static gboolean fail_at(const char *text, const char *at, const char *kind, const char *detail,
                        GError **error)
{
    guint line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return cg_fail(error, CG_ERROR_INPUT, "line %u: %s: %s", line, kind, detail);
}

static gboolean has_too_many_values(const char *entry)
{
    guint depth = 0;
    guint values = 0;
    gboolean in_string = FALSE;
    for (const char *at = entry; *at && (depth || at == entry) && values <= ENTRY_VALUES_MAX;
         at++) {
        in_string ^= *at == '"';
        if (in_string) {
            at += *at == '\\' && at[1];
        } else if (*at == '{' || *at == '[' || *at == ',') {
            depth += *at != ',';
            values++;
        } else if (depth && (*at == '}' || *at == ']')) {
            depth--;
        }
    }
    return values > ENTRY_VALUES_MAX;
}

gboolean cg_json_read_entries(const char *text, cg_json_take_t take, gpointer data, GError **error)
{
    static const char damaged[] = "damaged JSON";
    guint depth = 0;
    guint entries = 0;
    char last = '[';
    const char *at = text;
    while (*(at += strspn(at, " \t\r\n"))) {
        gboolean follows_value = depth && last != '[' && last != ',';
        if (follows_value ? *at == ',' || *at == ']'
                          : *at == '[' || (*at == ']' && depth && last == '[')) {
            depth += (*at == '[') - (*at == ']');
            last = *at++;
            continue;
        }
        if (follows_value)
            return fail_at(text, at, damaged, "',' or ']' expected", error);
        if (++entries > ENTRIES_MAX)
            return fail_at(text, at, "over 250,000 entries", "split the file", error);
        if (has_too_many_values(at))
            return fail_at(text, at, "too large", "an entry has over 200,000 values", error);
        json_error_t problem;
        g_autoptr(json_t) entry =
            json_loads(at, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &problem);
        at += problem.position;
        if (!entry)
            return fail_at(text, at, damaged, problem.text, error);
        if (!take(entry, data, error))
            return FALSE;
        last = '}';
    }
    return !depth || fail_at(text, at, damaged, "it ends inside a list", error);
}

// NOLINTBEGIN(misc-no-recursion): records nest only as deep as their types do

#define MEMBER(type) (*(type *)member)

static size_t item_size(const cg_field_t *field)
{
    return field->record ? field->record->size : sizeof(guint32);
}

static void *item_at(const cg_field_t *field, const GArray *list, size_t index)
{
    return list->data + index * item_size(field);
}

void cg_record_init(const cg_record_t *record, void *value)
{
    memset(value, 0, record->size);
    for (const cg_field_t *field = record->fields; field->name; field++) {
        void *member = (char *)value + field->offset;
        if (field->kind == CG_FIELD_INTERNED)
            MEMBER(const char *) = g_intern_static_string("");
        else if (field->kind == CG_FIELD_DOUBLE && field->is_nullable)
            MEMBER(double) = NAN;
        else if (field->kind == CG_FIELD_STRINGS)
            MEMBER(GPtrArray *) = g_ptr_array_new();
        else if (field->kind == CG_FIELD_LIST)
            MEMBER(GArray *) = g_array_new(FALSE, TRUE, (guint)item_size(field));
        else if (field->kind == CG_FIELD_RECORD)
            cg_record_init(field->record, member);
    }
    if (record->read_rest)
        record->read_rest(NULL, value, NULL);
}

void cg_record_clear(const cg_record_t *record, void *value)
{
    for (const cg_field_t *field = record->fields; field->name; field++) {
        void *member = (char *)value + field->offset;
        if (field->kind == CG_FIELD_OWNED) {
            g_clear_pointer(&MEMBER(char *), g_free);
        } else if (field->kind == CG_FIELD_JSON) {
            g_clear_pointer(&MEMBER(json_t *), json_decref);
        } else if (field->kind == CG_FIELD_STRINGS) {
            g_clear_pointer(&MEMBER(GPtrArray *), g_ptr_array_unref);
        } else if (field->kind == CG_FIELD_RECORD) {
            cg_record_clear(field->record, member);
        } else if (field->kind == CG_FIELD_LIST && MEMBER(GArray *)) {
            for (guint i = 0; field->record && i < MEMBER(GArray *)->len; i++)
                cg_record_clear(field->record, item_at(field, MEMBER(GArray *), i));
            g_clear_pointer(&MEMBER(GArray *), g_array_unref);
        }
    }
}

static json_t *write_text(const cg_field_t *field, const char *text)
{
    return text && *text ? cg_json_text(text) : cg_json_text(field->is_nullable ? NULL : "");
}

static json_t *write_strings(const cg_field_t *field, const GPtrArray *strings)
{
    json_t *array = json_array();
    for (guint i = 0; strings && i < strings->len; i++)
        json_array_append_new(array, write_text(field, strings->pdata[i]));
    return array;
}

static json_t *write_list(const cg_field_t *field, const GArray *list)
{
    json_t *array = json_array();
    for (guint i = 0; list && i < list->len; i++) {
        const void *item = item_at(field, list, i);
        json_array_append_new(array, field->record ? cg_record_to_json(field->record, item)
                                                   : json_integer(*(const guint32 *)item));
    }
    return array;
}

static json_t *write_member(const cg_field_t *field, const void *member)
{
    switch (field->kind) {
    case CG_FIELD_BOOLEAN:
        return json_boolean(MEMBER(const gboolean));
    case CG_FIELD_UINT32:
        return json_integer(MEMBER(const guint32));
    case CG_FIELD_INT64:
        return json_integer(MEMBER(const gint64));
    case CG_FIELD_DOUBLE:
        return isnan(MEMBER(const double)) ? json_null() : json_real(MEMBER(const double));
    case CG_FIELD_INTERNED:
    case CG_FIELD_OWNED:
        return write_text(field, MEMBER(char *const));
    case CG_FIELD_JSON:
        return MEMBER(json_t *const) ? json_incref(MEMBER(json_t *const)) : json_null();
    case CG_FIELD_STRINGS:
        return write_strings(field, MEMBER(GPtrArray *const));
    case CG_FIELD_HEX:
        return json_sprintf("%016" G_GINT64_MODIFIER "x", MEMBER(const guint64));
    case CG_FIELD_ENUM:
        return json_string(field->names[MEMBER(const guint)]);
    case CG_FIELD_RECORD:
        return cg_record_to_json(field->record, member);
    default:
        return write_list(field, MEMBER(GArray *const));
    }
}

static gboolean is_unset(const cg_field_t *field, const void *member, const json_t *written)
{
    if (field->kind == CG_FIELD_ENUM)
        return !MEMBER(const guint);
    if (field->kind == CG_FIELD_HEX)
        return !MEMBER(const guint64);
    if (field->kind == CG_FIELD_OWNED || field->kind == CG_FIELD_JSON)
        return !MEMBER(void *const);
    return !json_is_true(written) && json_number_value(written) == 0 &&
           !json_string_length(written) && !json_array_size(written) && !json_object_size(written);
}

json_t *cg_record_to_json(const cg_record_t *record, const void *value)
{
    json_t *object = json_object();
    for (const cg_field_t *field = record->fields; field->name; field++) {
        const void *member = (const char *)value + field->offset;
        g_autoptr(json_t) written = (field->write ? field->write : write_member)(field, member);
        if (!*field->name)
            json_object_update(object, written);
        else if (!field->is_optional || field->is_always_written ||
                 !is_unset(field, member, written))
            json_object_set(object, field->name, written);
    }
    if (record->write_rest)
        record->write_rest(value, object);
    return object;
}

static gboolean read_uint32(const json_t *json, guint32 *number)
{
    *number = (guint32)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) == *number;
}

static gboolean read_strings(const cg_field_t *field, const json_t *array, GPtrArray *strings)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        const char *text = field->is_nullable && json_is_null(item) ? "" : json_string_value(item);
        if (!text)
            return FALSE;
        g_ptr_array_add(strings, (char *)g_intern_string(text));
    }
    return json_is_array(array);
}

static gboolean read_list(const cg_field_t *field, const json_t *array, GArray *list,
                          GError **error)
{
    g_array_set_size(list, (guint)json_array_size(array));
    for (guint i = 0; i < list->len; i++) {
        const json_t *item = json_array_get(array, i);
        if (field->record
                ? !cg_record_from_json(field->record, item, item_at(field, list, i), error)
                : !read_uint32(item, item_at(field, list, i)))
            return FALSE;
    }
    return json_is_array(array);
}

/* Only a nested record sets ERROR. */
static gboolean read_member(const cg_field_t *field, json_t *json, void *member, GError **error)
{
    const char *text = json_string_value(json);
    switch (field->kind) {
    case CG_FIELD_BOOLEAN:
        MEMBER(gboolean) = json_is_true(json);
        return json_is_boolean(json);
    case CG_FIELD_UINT32:
        return read_uint32(json, member);
    case CG_FIELD_INT64:
        MEMBER(gint64) = json_integer_value(json);
        return json_is_integer(json);
    case CG_FIELD_DOUBLE:
        MEMBER(double) = json_number_value(json);
        return json_is_number(json);
    case CG_FIELD_INTERNED:
        MEMBER(const char *) = g_intern_string(text ? text : "");
        return text != NULL;
    case CG_FIELD_OWNED:
        MEMBER(char *) = g_strdup(text);
        return text != NULL;
    case CG_FIELD_JSON:
        MEMBER(json_t *) = json_incref(json);
        return json != NULL;
    case CG_FIELD_STRINGS:
        return read_strings(field, json, MEMBER(GPtrArray *));
    case CG_FIELD_HEX:
        return text && g_ascii_string_to_unsigned(text, 16, 0, G_MAXUINT64, member, NULL);
    case CG_FIELD_ENUM:
        return cg_words_find(field->names, text, member);
    case CG_FIELD_RECORD:
        cg_record_clear(field->record, member);
        return cg_record_from_json(field->record, json, member, error);
    default:
        return read_list(field, json, MEMBER(GArray *), error);
    }
}

gboolean cg_record_from_json(const cg_record_t *record, const json_t *object, void *value,
                             GError **error)
{
    cg_record_init(record, value);
    if (!json_is_object(object))
        return cg_fail(error, CG_ERROR_FORMAT, "%s is damaged: it is no JSON object", record->what);
    for (const cg_field_t *field = record->fields; field->name; field++) {
        json_t *json = *field->name ? json_object_get(object, field->name) : (json_t *)object;
        g_autoptr(GError) inner = NULL;
        if (((field->is_optional || field->is_nullable) && (!json || json_is_null(json))) ||
            read_member(field, json, (char *)value + field->offset, &inner))
            continue;
        return cg_fail(error, CG_ERROR_FORMAT, "%s is damaged: \"%s\" is %s%s%s", record->what,
                       field->name, json ? "wrong" : "missing", json && inner ? ": " : "",
                       json && inner ? inner->message : "");
    }
    return !record->read_rest || record->read_rest(object, value, error);
}

// NOLINTEND(misc-no-recursion)

/* Precedes a record on the heap. Its size keeps the record aligned. */
struct header {
    const cg_record_t *record;
    gint64 references;
};

void *cg_record_new(const cg_record_t *record)
{
    struct header *header = g_malloc(sizeof *header + record->size);
    *header = (struct header){record, 1};
    cg_record_init(record, header + 1);
    return header + 1;
}

void *cg_record_read(const cg_record_t *record, const json_t *object, GError **error)
{
    void *value = cg_record_new(record);
    cg_record_clear(record, value);
    if (!cg_record_from_json(record, object, value, error))
        g_clear_pointer(&value, cg_record_unref);
    return value;
}

void *cg_record_ref(const void *value)
{
    if (value)
        ((struct header *)value)[-1].references++;
    return (void *)value;
}

void cg_record_unref(void *value)
{
    struct header *header = value ? (struct header *)value - 1 : NULL;
    if (header && !--header->references) {
        cg_record_clear(header->record, value);
        g_free(header);
    }
}

void *cg_add_row(GArray *rows, const void *row, size_t size)
{
    g_assert(size == g_array_get_element_size(rows));
    return g_array_append_vals(rows, row, 1)->data + (rows->len - 1) * size;
}

double cg_row_number(const void *row, const cg_field_t *field)
{
    const void *member = (const char *)row + field->offset;
    if (field->kind == CG_FIELD_DOUBLE)
        return *(const double *)member;
    if (field->kind == CG_FIELD_UINT32)
        return *(const guint32 *)member;
    g_assert(field->kind == CG_FIELD_INT64);
    return (double)*(const gint64 *)member;
}

static int compare_rows(gconstpointer a, gconstpointer b, gpointer key)
{
    double difference = cg_row_number(b, key) - cg_row_number(a, key);
    return (difference > 0) - (difference < 0);
}

void cg_sort_rows(GArray *rows, const cg_field_t *key)
{
    g_array_sort_with_data(rows, compare_rows, (gpointer)key);
}
