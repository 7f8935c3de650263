/* save.h - writing the files that users name. A wrong path is CG_ERROR_INPUT, and a failing disk
 * CG_ERROR_ENVIRONMENT. */
#pragma once

#include <glib.h>

/* Writes to PATH, or for "-" to standard output. A regular file is replaced atomically. */
gboolean cg_save(const char *path, const void *bytes, size_t size, GError **error);

/* Replaces PATH atomically, even if it is a link. */
gboolean cg_replace_file(const char *path, const void *bytes, size_t size, GError **error);

/* Sets ERROR from errno, and returns FALSE. */
gboolean cg_fail_to_write(const char *path, GError **error);
