/* roots.h - the sources that a user named, with file lists and seed ranges spelled out. */
#pragma once

#include <glib.h>

typedef struct cg_roots cg_roots_t;

/* Fails with CG_ERROR_INPUT if a source is missing or malformed. A missing file in a list is not
 * noticed here. */
cg_roots_t *cg_roots_new(const char *const *sources, GError **error);
void cg_roots_free(cg_roots_t *roots);

/* The next path, "-", or short seed range, owned by the caller; NULL at the end. */
char *cg_roots_next(cg_roots_t *roots);
