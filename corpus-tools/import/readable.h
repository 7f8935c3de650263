/* readable.h - which of the user's files a project's compiles may read. What they read can end in
 * the pack, so it follows from where the project lies, and never from what its files say. */
#pragma once

#include <glib.h>

/* The paths that sources, or a database, in FOLDER may read. FOLDER has no links.
 * IS_NAMED says that the user gave the folder itself, and not a file in it. */
GPtrArray *cg_readable_from(const char *folder, gboolean is_named);

/* Adds to PATHS the source tree of the build that FOLDER holds, if it is in or beside one. */
void cg_readable_add_sources(GPtrArray *paths, const char *folder, const char *current);

gboolean cg_is_below(const char *path, const char *folder);
