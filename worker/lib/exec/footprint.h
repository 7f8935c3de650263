/* footprint.h - the files that a program needs in order to run on this host. */
#pragma once

#include <glib.h>

typedef struct {
    const char *const *files; /* itself, its libraries, and the programs that it may start */
    gboolean is_wrapper;      /* it starts another program to do its work */
} cg_footprint_t;

/* Learns it from one run of "PROGRAM --version", which sees no input and is not contained. The
 * result is never freed. Thread-safe. */
const cg_footprint_t *cg_footprint_of(const char *program, GError **error);
