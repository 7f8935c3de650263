/* redact.h - takes out of a report what the corpus's owner may not want to publish. */
#pragma once

#include "coordinator/lib/report/model.h"

/* Leaves in REPORT only modules that are reduced and stripped, messages that do not quote any other
 * module, and paths relative to the corpus. CATALOG stays as it is. */
gboolean cg_report_redact(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                          GError **error);
