/* backup.h - a whole state as one stream. docs/state.md has the format. */
#pragma once

#include <stdio.h>

#include "coordinator/lib/store/store.h"

/* Sweeps may run meanwhile. NAME is the stream's, for messages. */
gboolean cg_backup_write(cg_store_t *store, FILE *out, const char *name, GError **error);

/* Reads the first line, and fails with CG_ERROR_INPUT unless it is that of a known format. */
gboolean cg_backup_read_header(FILE *in, const char *name, GError **error);

/* Reads the rest into STORE, which must be empty: all of it, or nothing. */
gboolean cg_backup_restore(cg_store_t *store, FILE *in, const char *name, GError **error);
