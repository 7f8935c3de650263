#include "proto/base/json.h"

#include <string.h>

#include "proto/base/error.h"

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
