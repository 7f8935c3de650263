/* quoted_source.h - the C and C++ in a report that gives a clang command. Pure and thread-safe. */
#pragma once

#include "worker/lib/corpus/unit.h"

/* Gets a unit, named like "REPORT/1.c", and the report's crash as comments. Both are borrowed. */
typedef void (*cg_unit_taker_t)(const cg_unit_t *unit, const char *crash, gpointer data);

/* Hands over each distinct program in DOCUMENT, from the file NAME. Returns how many. The ninth
 * has no source, and stands for all that are over the limit. */
guint cg_take_quoted_sources(const char *name, GBytes *document, cg_unit_taker_t take,
                             gpointer data);
