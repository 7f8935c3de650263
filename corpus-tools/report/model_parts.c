#include "corpus-tools/report/model_parts.h"

#include <string.h>

void cg_add_to_set(json_t *set, const char *text)
{
    size_t at = json_array_size(set);
    int order = 1;
    while (at && (order = strcmp(text, json_string_value(json_array_get(set, at - 1)))) < 0)
        at--;
    if (order && *text)
        json_array_insert_new(set, at, cg_json_text(text));
}

void cg_add_all(GHashTable *set, GHashTable *more)
{
    GHashTableIter each;
    gpointer member = NULL;
    for (g_hash_table_iter_init(&each, more); g_hash_table_iter_next(&each, &member, NULL);)
        g_hash_table_add(set, member);
}

static int compare_by_key(gconstpointer a, gconstpointer b, gpointer key)
{
    double left = json_number_value(json_object_get(*(json_t *const *)a, key));
    double right = json_number_value(json_object_get(*(json_t *const *)b, key));
    return (left < right) - (left > right);
}

void cg_sort_by(json_t *rows, const char *key)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(sorted, json_incref(json_array_get(rows, i)));
    g_ptr_array_sort_with_data(sorted, compare_by_key, (gpointer)key);
    for (guint i = 0; i < sorted->len; i++)
        json_array_set_new(rows, i, sorted->pdata[i]);
}

const char *cg_target_label(const char *target)
{
    return *target ? target : "native";
}
