/* publish.h - putting reports where others read them. */
#pragma once

#include "corpus-tools/report/formats.h"

/* Writes REPORT to PATH, or for "-" to standard output. A file is replaced atomically. */
gboolean cg_report_save(const json_t *report, const cg_format_t *format, const char *path,
                        GError **error);

/* Writes REPORT into a dated folder in FOLDER and, if its sweep is the newest there, as the files
 * latest.*; then lists all that FOLDER holds in index.html. */
gboolean cg_report_publish(const json_t *report, const char *folder, GError **error);
