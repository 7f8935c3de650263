/* publish.h - keeping every report in a folder that a web server can serve. */
#pragma once

#include "coordinator/lib/report/formats.h"

/* Writes REPORT into a dated folder in FOLDER and, if its sweep is the newest there, as the files
 * latest.*; then lists all that FOLDER holds in index.html. */
gboolean cg_report_publish(const cg_report_t *report, const char *folder, GError **error);

/* Fails if publishing would replace a file of FOLDER that is not cgsweep's. Call it first. */
gboolean cg_publish_check(const char *folder, GError **error);
