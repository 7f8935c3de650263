/* pass_titles.h - one name for a pass of the code generator, under either pass manager. */
#pragma once

#include <glib.h>

/* The title that the legacy pass manager prints for the pass that the new one calls NAME: its
 * class, or its word in a pipeline. Owned by the caller. */
char *cg_pass_title(const char *name, const char *backend);
