/* float_literals.h - spells floating-point constants as every LLVM reads them. */
#pragma once

#include <glib.h>

/* Whether TEXT begins with a floating-point constant that an LLVM before 23 may reject. */
gboolean cg_starts_newer_float(const char *text);

/* MODULE with the bits of each such constant in the older hexadecimal forms, which are exact.
 * Owned by the caller. */
char *cg_with_older_floats(const char *module);
