/* engines.h - which configurations have moved from the runner to the stock tools, because the two
 * kept disagreeing, and which stored results still count. */
#pragma once

#include "coordinator/sweep/ledger.h"

typedef struct cg_engines cg_engines_t;

/* Borrows STORE, which is NULL in a dry run, and LEDGER. With ONLY_TOOLS no result of a runner is
 * reused. */
cg_engines_t *cg_engines_new(cg_store_t *store, cg_ledger_t *ledger, gboolean only_tools,
                             GError **error);
void cg_engines_free(cg_engines_t *engines);

/* Whether a stored CELL came from an engine that this run accepts for its configuration. */
gboolean cg_engines_accept(cg_engines_t *engines, const cg_cell_t *cell);

/* Takes note of the disagreements in ANSWER, and of why runners left jobs to the tools. */
gboolean cg_engines_observe(cg_engines_t *engines, const cg_message_t *answer, GError **error);
