/* each.h - loops over GLib's arrays. The body must not add to the array or remove from it. */
#pragma once

#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): TYPE and ITEM are declared
/* ITEM points to each element of a GArray. */
#define CG_EACH(type, item, array)                                                                 \
    for (type *item = (void *)(array)->data;                                                       \
         item && item < (type *)(void *)(array)->data + (array)->len; item++)

/* ITEM is each pointer of a GPtrArray. */
#define CG_EACH_POINTER(type, item, array)                                                         \
    for (type * item, **item##_at = (type **)(array)->pdata;                                       \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len &&                        \
         (item = *item##_at, TRUE);                                                                \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* Compares two numbers as strcmp() does strings, for sorting. */
#define CG_ORDER(a, b) (((a) > (b)) - ((a) < (b)))
