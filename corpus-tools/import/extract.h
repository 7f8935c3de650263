/* extract.h - writes modules as files, which stay inside one folder whatever their names are. */
#pragma once

#include "proto/model/entry.h"

/* Writes MODULE below FOLDER under ENTRY's name, without its leading "/" and its "..". Nothing is
 * overwritten and no link is followed: a name that is taken by other content gets "~2" and so on.
 * Fails with CG_ERROR_ENVIRONMENT. */
gboolean cg_extract_module(const char *folder, const cg_entry_t *entry, GBytes *module,
                           GError **error);
