/* save.h - saves a pack or a reproducer where the user says, and replaces only cgsweep's own. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"

/* Fails unless PATH is absent, empty or a pack. */
gboolean cg_pack_check_output(const char *path, GError **error);

/* A writer for PATH. A pack whose names all match OWN_NAMES is this command's earlier output, and
 * the commit replaces it. Any other is added to. Until the commit the pack stays as it was. */
cg_pack_writer_t *cg_pack_open_output(const char *path, cg_pattern_t *own_names, GError **error);

/* Like cg_save(), but replaces only an unedited reproducer that this function saved.
 * A reproducer's bytes must stay exact, so it has no seal. */
gboolean cg_save_reproducer(cg_store_t *store, const cg_catalog_t *catalog, GBytes *reproducer,
                            const char *path, GError **error);
