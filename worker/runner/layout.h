/* layout.h - gives IR text the target's data layout before it is parsed, as llc does. Default
 * alignments and address spaces depend on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A copy of the *SIZE bytes of TEXT with LAYOUT, and the same line numbers. Updates *SIZE. */
char *layout_apply(const char *text, size_t *size, const char *layout);

/* Whether the module TEXT has a data layout that is not empty. */
bool layout_is_stated(const char *text);
