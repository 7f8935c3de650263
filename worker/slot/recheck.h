/* recheck.h - which of a slot's passing jobs are compiled again by the stock tools.
 *
 * A failure is always confirmed by the tools, but a runner that wrongly passes would hide one. So a
 * slot spends a small share of its time on a sample of passes, spread over the configurations. */
#pragma once

#include "proto/base/bytes.h"

enum {
    CG_RECHECK_PERCENT = 3
};

typedef struct cg_recheck cg_recheck_t;

cg_recheck_t *cg_recheck_new(guint32 seed);
void cg_recheck_free(cg_recheck_t *recheck);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_recheck_t, cg_recheck_free)

/* Adds the sample's share of a job that took CPU_US. */
void cg_recheck_earn(cg_recheck_t *recheck, guint64 cpu_us);

/* Chooses which of a module's next jobs, CONFIGS (of guint32), is the one to recheck: the
 * configuration with the fewest turns so far, and among those by the seed. */
void cg_recheck_choose(cg_recheck_t *recheck, const cg_hash_t *module, const GArray *configs);

/* Whether to recheck the job of CONFIG that a runner has just passed in CPU_US. The first short job
 * is rechecked on credit, so that the shortest sweep has a sample too. */
gboolean cg_recheck_is_due(cg_recheck_t *recheck, guint32 config, guint64 cpu_us);

/* Records that the tools took TOOLS_US for that job, and whether they passed it too. */
void cg_recheck_record(cg_recheck_t *recheck, guint32 config, guint64 cpu_us, guint64 tools_us,
                       gboolean agrees);
