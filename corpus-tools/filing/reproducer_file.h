/* reproducer_file.h - a reproducer as a file. Its bytes must stay exact, so it has no seal. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* As cg_save(), but replaces only another reproducer that was saved so, and has not been edited. */
gboolean cg_save_reproducer(cg_store_t *store, const cg_catalog_t *catalog, GBytes *reproducer,
                            const char *path, GError **error);
