#include "coordinator/lib/report/rows.h"

#include <string.h>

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

void cg_add_to_set(GPtrArray *set, const char *text)
{
    guint at = set->len;
    int order = 1;
    while (at && (order = strcmp(text, set->pdata[at - 1])) < 0)
        at--;
    if (order && *text)
        g_ptr_array_insert(set, (int)at, (gpointer)text);
}
