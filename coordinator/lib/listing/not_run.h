/* not_run.h - says when a sweep tested so little that its lack of bugs would mislead. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* The jobs of the catalog's sweep that LLVM got as far as compiling. */
guint64 cg_jobs_that_ran(const cg_catalog_t *catalog);

/* Lines on how much of that sweep did not run, and on the commonest causes; NULL unless it is most
 * of the jobs or files, or LLVM rejects many commands. WITH_EXAMPLES adds LLVM's messages, which
 * may quote a module. Owned by the caller. */
char *cg_not_run_text(const cg_catalog_t *catalog, gboolean with_examples);
