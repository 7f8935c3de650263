/* data_files.h - the files in which the private Redis keeps its data.
 *
 * They hold commands as text, which every Redis and Valkey reads. Earlier releases let the server
 * write its first file as a snapshot (RDB), whose format differs from one server to the next.
 * FOLDER is a path to STATE/redis; STATE is for messages. */
#pragma once

#include <glib.h>

/* False once they have been deleted. The server does not notice that, and writes on. */
gboolean cg_data_files_exist(const char *folder);

gboolean cg_data_files_have_snapshot(const char *folder);

/* Makes a snapshot that holds nothing readable for every server. None may be running. */
void cg_data_files_drop_empty_snapshot(const char *folder);

/* For a server that would not start and wrote LOG: cuts the files at damage, keeping a copy.
 * Fails if the cause is a snapshot that it cannot read. */
gboolean cg_data_files_repair(const char *folder, const char *state, const char *log,
                              GError **error);
