/* backend_names.h - how each backend shows in crash text. Backends are named as by
 * cg_backend_of(), and results live as long as the process. */
#pragma once

#include "proto/model/backend.h"

/* The backend whose name begins a pass, class, file or node NAME, or NULL. LENGTH, if not NULL,
 * receives how much of NAME that is. */
const char *cg_backend_in_name(const char *name, size_t *length);

/* The backend in whose source folder or generated files PATH lies, or NULL. */
const char *cg_backend_of_source(const char *path);

/* The last part of a Unix or Windows PATH, borrowed from it. */
const char *cg_source_name(const char *path);
