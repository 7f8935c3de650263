/* split_file.h - the parts of a test that lit cuts up with split-file. Pure and thread-safe. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;
    GBytes *text;
} cg_test_part_t;

/* An array of cg_test_part_t, or NULL if TEST does not run split-file. A part that commands read is
 * a test of its own: it starts with those commands, and with TEST's conditions. */
GArray *cg_split_file(GBytes *test);
