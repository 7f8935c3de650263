/* subset.h - finds the items of a list that a test needs. */
#pragma once

#include <glib.h>

/* KEPT says for each item whether it is still there. */
typedef gboolean (*cg_subset_test_t)(const gboolean *kept, gpointer data);

/* Leaves out ever shorter runs of COUNT items, and keeps each omission that TEST accepts, until
 * no single item can go. The last subset that TEST accepted is the result. */
void cg_subset_shrink(guint count, cg_subset_test_t test, gpointer data);
