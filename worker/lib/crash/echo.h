/* echo.h - where LLVM's output repeats the module: names, strings, inline asm and metadata. These
 * can say anything, so they must not be read as LLVM's own words. */
#pragma once

#include <glib.h>

/* TEXT with the line breaks inside the module's names spelt as in IR, so that no name starts a
 * line. Owned by the caller. */
char *cg_echo_fold(const char *text);

/* How many bytes of LINE stand before the first that may come from the module. */
size_t cg_echo_start(const char *line);

/* Whether LINE is the caret under a line of source that a diagnostic shows. */
gboolean cg_echo_is_caret(const char *line);

/* NAME without IR's escapes, as LLVM prints it in messages. Owned by the caller. */
char *cg_echo_unescape(const char *name);
