/* ledger.h - from workers' answers to the store: numbers configurations and findings, and commits
 * in batches. Knows nothing of ranks or of the order of work. */
#pragma once

#include "coordinator/lib/store/store.h"
#include "proto/format/wire.h"

typedef struct cg_ledger cg_ledger_t;

/* Borrows STORE, which is NULL in a dry run: configurations are then numbered, and nothing else. */
cg_ledger_t *cg_ledger_new(cg_store_t *store, GError **error);
void cg_ledger_free(cg_ledger_t *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_ledger_t, cg_ledger_free)

gboolean cg_ledger_number_configs(cg_ledger_t *ledger, const cg_config_t *configs, guint count,
                                  guint32 *numbers, GError **error);
const cg_config_t *cg_ledger_config(const cg_ledger_t *ledger, guint32 number);

/* Takes ANSWER's evidence, and makes its cells point to findings by their stored numbers. */
gboolean cg_ledger_accept(cg_ledger_t *ledger, cg_message_t *answer, GError **error);

/* Queues ROW, from an accepted answer, for the next commit. */
void cg_ledger_record(cg_ledger_t *ledger, const cg_hash_t *module, const cg_row_t *row);

/* Whether the findings of a stored CELL were whole when the run began. If not, its job is redone.
 */
gboolean cg_ledger_had_findings(const cg_ledger_t *ledger, const cg_cell_t *cell);

/* Notes that a job of this run has FINDING. Returns whether its bug is new to the run. */
gboolean cg_ledger_sight(cg_ledger_t *ledger, guint32 finding);

/* Whether FINDING seems to be a bug, and the run has not asked about that bug before. */
gboolean cg_ledger_is_first_lead(cg_ledger_t *ledger, guint32 finding);

/* Whether a finding has the id BUG, which is interned. */
gboolean cg_ledger_knows_bug(const cg_ledger_t *ledger, const char *bug);

/* Commits what is queued if it is due, or with NOW in any case. */
gboolean cg_ledger_commit(cg_ledger_t *ledger, gboolean now, GError **error);

/* The number of the finding KEY, which an accepted answer has mentioned. */
guint32 cg_ledger_finding_number(const cg_ledger_t *ledger, guint64 key);

/* Adds FLAGS to the hint about FINDING, if there is such a finding. */
void cg_ledger_flag(cg_ledger_t *ledger, guint32 finding, guint32 flags);

/* Adds a HINT that is not about a finding. */
void cg_ledger_announce(cg_ledger_t *ledger, cg_hint_t hint);

/* What workers should know, as cg_hint_t. Only ever appended to. */
const GArray *cg_ledger_hints(const cg_ledger_t *ledger);
