/* source_kinds.h - source files, told by their names. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* What clang's -x calls the language of the file NAME, or NULL if cgsweep compiles no such file. */
const char *cg_source_language(const char *name);

gboolean cg_is_compilation_database(const char *name);

/* How to get IR from the file NAME, or NULL if it is no source. */
const char *cg_source_recipe(const char *name);
