/* rows.h - a report's lists: arrays of structs, and sorted sets of strings. */
#pragma once

#include "proto/base/each.h"
#include "proto/base/record.h"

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

/* Adds TEXT, unless it is "" or there already. SET stays sorted, and borrows TEXT. */
void cg_add_to_set(GPtrArray *set, const char *text);
