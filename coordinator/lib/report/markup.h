/* markup.h - writing HTML and XML around users' text. */
#pragma once

#include <glib.h>

/* Appends as printf() would, with every argument escaped. Characters that XML 1.0 forbids or that
 * are invisible become escapes such as \x1b. Newlines and tabs stay. */
void cg_markup(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
