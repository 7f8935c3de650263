/* pack_file.h - a pack that a command writes. */
#pragma once

#include "proto/base/pattern.h"
#include "proto/format/pack.h"

/* Fails unless PATH is absent, empty or a pack. */
gboolean cg_pack_check_output(const char *path, GError **error);

/* Writes what FILL makes to PATH. A pack whose names all match OWN_NAMES is this command's earlier
 * output, and is replaced. Any other is added to. A failure leaves the pack as it was. */
typedef gboolean (*cg_pack_filler_t)(cg_pack_writer_t *writer, gpointer data, GError **error);
gboolean cg_pack_save(const char *path, cg_pattern_t *own_names, cg_pack_filler_t fill,
                      gpointer data, GError **error);
