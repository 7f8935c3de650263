/* text_file.h - reads a log or a report that a user names. */
#pragma once

#include <glib.h>

/* PATH "-" is standard input. Owned by the caller. Fails with CG_ERROR_INPUT. */
char *cg_read_text_file(const char *path, GError **error);
