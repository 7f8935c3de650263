/* dump.h - the reports in a file that was saved from a bug tracker. */
#pragma once

#include "coordinator/lib/store/filed.h"

#define CG_DUMP_RECIPE "\"gh api --paginate 'repos/OWNER/NAME/issues?state=all&per_page=100'\""

typedef struct {
    cg_filed_t *filed; /* with its address, title and state */
    char *text;        /* with its title and comments */
} cg_dumped_t;

void cg_dumped_free(cg_dumped_t *report);

/* Adds to REPORTS the cg_dumped_t in TEXT, the content of PATH: a list of issues in JSON, or one
 * report. Fails with CG_ERROR_INPUT, and adds nothing, if its JSON is damaged or of another kind.
 */
gboolean cg_dump_read(const char *path, const char *text, GPtrArray *reports, GError **error);
