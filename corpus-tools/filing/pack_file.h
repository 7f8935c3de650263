/* pack_file.h - a pack that a command writes anew. */
#pragma once

#include "proto/format/pack_writer.h"

/* Fails unless PATH is absent, empty or a pack. */
gboolean cg_pack_may_replace(const char *path, GError **error);

/* Writes the pack that FILL makes to PATH. A failure leaves the previous pack in place. */
typedef gboolean (*cg_pack_filler_t)(cg_pack_writer_t *writer, gpointer data, GError **error);
gboolean cg_pack_replace(const char *path, cg_pack_filler_t fill, gpointer data, GError **error);
