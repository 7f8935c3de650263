/* record.h - JSON with the project's conventions, and structs that are stored or sent as JSON.
 *
 * A record's members are described once, in a table. Writing, checked reading and freeing all come
 * from that table, so a misspelt member does not compile, and damaged JSON is an error:
 *
 *   CG_DEFINE_RECORD(cg_point, "a point", CG_FIELD(cg_point_t, x), CG_OPTIONAL(cg_point_t, label));
 *
 * A member's C type decides its JSON type:
 *   gboolean, guint32, guint64, gint64, double
 *   const char *    interned; "" when absent
 *   char *          owned; NULL when absent
 *   json_t *        any JSON, with a reference of its own; NULL when absent
 *   GPtrArray *     a list of interned strings; empty when absent
 * The macros below add enums, hex numbers, nested records and lists. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "proto/base/each.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A JSON string for any bytes: invalid UTF-8 becomes U+FFFD, and NULL becomes null. */
json_t *cg_json_text(const char *text);

/* An array of the same, for the NULL-terminated TEXTS. */
json_t *cg_json_texts(char *const *texts);

/* Compact text with sorted keys, so that equal values give equal bytes. Free with g_free. */
char *cg_json_dump(const json_t *value);

typedef gboolean (*cg_json_take_t)(const json_t *entry, gpointer data, GError **error);

/* Gives TAKE each entry of the lists in TEXT, which may be nested or follow each other as pages do.
 * An entry may also stand alone. Only one is in memory at a time, since parsed JSON can take 80
 * times its size. Fails with CG_ERROR_INPUT and the line. */
gboolean cg_json_read_entries(const char *text, cg_json_take_t take, gpointer data, GError **error);

typedef enum {
    CG_FIELD_BOOLEAN,
    CG_FIELD_UINT32,
    CG_FIELD_INT64,
    CG_FIELD_DOUBLE,
    CG_FIELD_INTERNED,
    CG_FIELD_OWNED,
    CG_FIELD_JSON,
    CG_FIELD_STRINGS,
    CG_FIELD_HEX,
    CG_FIELD_ENUM,
    CG_FIELD_RECORD,
    CG_FIELD_LIST,
} cg_field_kind_t;

typedef struct cg_record cg_record_t;

typedef struct cg_field {
    const char *name; /* in JSON; NULL ends a table */
    size_t offset;
    cg_field_kind_t kind;
    gboolean is_optional;       /* may be absent or null, and is left out when zero or empty */
    const char *const *names;   /* of an enum's values, ending in NULL */
    const cg_record_t *record;  /* of a nested record, or of a list's items */
    gboolean is_always_written; /* although it is optional */
    gboolean is_nullable; /* "", NULL and NaN are written as null, also in a list of strings */
    json_t *(*write)(const struct cg_field *field, const void *member); /* if KIND will not do */
} cg_field_t;

struct cg_record {
    const char *what; /* for messages, such as "a finding" */
    size_t size;
    const cg_field_t *fields;
    /* Optional, for members that the table cannot describe and that own nothing. They run
     * after the table. READ_REST is given a NULL object to initialize those members. */
    void (*write_rest)(const void *value, json_t *object);
    gboolean (*read_rest)(const json_t *object, void *value, GError **error);
};

// clang-format off
#define CG_KIND_OF(type, member) _Generic(((type *)0)->member, \
    gboolean: CG_FIELD_BOOLEAN, guint32: CG_FIELD_UINT32, guint64: CG_FIELD_INT64, \
    gint64: CG_FIELD_INT64, double: CG_FIELD_DOUBLE, const char *: CG_FIELD_INTERNED, \
    char *: CG_FIELD_OWNED, json_t *: CG_FIELD_JSON, GPtrArray *: CG_FIELD_STRINGS)

/* A member whose name in JSON is NAME, not its own. */
#define CG_NAMED(name, type, member, is_optional) \
    {name, offsetof(type, member), CG_KIND_OF(type, member), is_optional, .names = NULL}
#define CG_FIELD(type, member) CG_NAMED(#member, type, member, FALSE)
#define CG_OPTIONAL(type, member) CG_NAMED(#member, type, member, TRUE)
/* A member that may be absent, but is written even when it is zero. */
#define CG_DEFAULTED(type, member) \
    {#member, offsetof(type, member), CG_KIND_OF(type, member), TRUE, .is_always_written = TRUE}
#define CG_NULLABLE(name, type, member) \
    {name, offsetof(type, member), CG_KIND_OF(type, member), .is_nullable = TRUE}

/* CG_FIELD for each of two to six members. */
#define CG_FIELDS(t, ...) CG_FIELDS_N(__VA_ARGS__, 6, 5, 4, 3, 2, 1, 0)(t, __VA_ARGS__)
#define CG_FIELDS_N(a, b, c, d, e, f, n, ...) CG_FIELDS_##n
#define CG_FIELDS_2(t, a, b) CG_FIELD(t, a), CG_FIELD(t, b)
#define CG_FIELDS_3(t, a, ...) CG_FIELD(t, a), CG_FIELDS_2(t, __VA_ARGS__)
#define CG_FIELDS_4(t, a, ...) CG_FIELD(t, a), CG_FIELDS_3(t, __VA_ARGS__)
#define CG_FIELDS_5(t, a, ...) CG_FIELD(t, a), CG_FIELDS_4(t, __VA_ARGS__)
#define CG_FIELDS_6(t, a, ...) CG_FIELD(t, a), CG_FIELDS_5(t, __VA_ARGS__)

/* A guint64 as 16 hex digits, since many readers of JSON lose precision past 53 bits. */
#define CG_HEX(type, member, is_optional) \
    {#member, offsetof(type, member), CG_FIELD_HEX, is_optional, .names = NULL}
#define CG_ENUM(type, member, names, is_optional) \
    {#member, offsetof(type, member), CG_FIELD_ENUM, is_optional, names, .record = NULL}
#define CG_NESTED(type, member, record, is_optional) \
    {#member, offsetof(type, member), CG_FIELD_RECORD, is_optional, NULL, record, .write = NULL}
/* A nested record whose members are written into the outer object. */
#define CG_INLINE(type, member, inner) {"", offsetof(type, member), CG_FIELD_RECORD, .record = (inner)}
/* A GArray of records, or of guint32 if RECORD is NULL; empty when absent. */
#define CG_LIST(type, member, record, is_optional) \
    {#member, offsetof(type, member), CG_FIELD_LIST, is_optional, NULL, record, .write = NULL}

/* Defines NAME_record for the struct NAME_t. */
#define CG_DEFINE_RECORD(name, what, ...) \
    const cg_record_t name##_record = {what, sizeof(name##_t), (const cg_field_t[]){__VA_ARGS__, {0}}, NULL, NULL}

/* Declares it, and allows g_autoptr() on what cg_record_new() and cg_record_read() return. */
#define CG_DECLARE_RECORD(name) \
    extern const cg_record_t name##_record; \
    G_DEFINE_AUTOPTR_CLEANUP_FUNC(name##_t, cg_record_unref)
// clang-format on

/* Sets the described members of VALUE as if all were absent, and zeroes the others. */
void cg_record_init(const cg_record_t *record, void *value);

/* Frees what the described members own. Safe on a zeroed struct. */
void cg_record_clear(const cg_record_t *record, void *value);

json_t *cg_record_to_json(const cg_record_t *record, const void *value);

/* Overwrites VALUE, which must be cleared afterwards even on failure. Unknown members are ignored.
 * A missing or mistyped one fails with CG_ERROR_FORMAT, and is named. */
gboolean cg_record_from_json(const cg_record_t *record, const json_t *object, void *value,
                             GError **error);

/* A record on the heap, with a reference count: empty, or read from OBJECT (NULL on failure). */
void *cg_record_new(const cg_record_t *record);
void *cg_record_read(const cg_record_t *record, const json_t *object, GError **error);

/* Both accept NULL. */
void *cg_record_ref(const void *value);
void cg_record_unref(void *value);

/* Rows are a GArray of structs. */
// NOLINTBEGIN(bugprone-macro-parentheses): TYPE is a type
#define CG_ROWS(type) g_array_new(FALSE, TRUE, sizeof(type))

/* Appends a row that has these initializers, and returns it. */
#define CG_ADD_ROW(rows, type, ...) ((type *)cg_add_row(rows, &(type){__VA_ARGS__}, sizeof(type)))

/* A stable sort by a numeric member, the largest first. */
#define CG_SORT_ROWS(rows, type, member) cg_sort_rows(rows, &(cg_field_t)CG_FIELD(type, member))
// NOLINTEND(bugprone-macro-parentheses)

void *cg_add_row(GArray *rows, const void *row, size_t size);
void cg_sort_rows(GArray *rows, const cg_field_t *key);

/* The member FIELD of ROW, which must be a number. */
double cg_row_number(const void *row, const cg_field_t *field);
