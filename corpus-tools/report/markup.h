/* markup.h - writing HTML and XML around users' text. */
#pragma once

#include <glib.h>

/* Appends as printf() would, with every argument escaped: what XML 1.0 cannot hold, and what a
 * reader could not see, becomes visible text. Newlines and tabs stay. */
void cg_markup(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
