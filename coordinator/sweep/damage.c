#include "coordinator/sweep/damage.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"

enum {
    CAUSES_BYTES_MAX = 2000
};

void cg_run_note_damaged_pack(cg_sweep_run_t *run, const char *cause)
{
    const char *known = run->tally.damaged++ ? run->tally.damage : "";
    const char *after_pack = strstr(cause, " is damaged: ");
    g_autofree char *pack = g_strndup(cause, after_pack ? (gsize)(after_pack - cause) + 1 : 0);
    if (*known && (strstr(known, pack) || strlen(known) > CAUSES_BYTES_MAX))
        return;
    g_autofree char *causes = g_strconcat(known, cause, "; ", NULL);
    run->tally.damage = g_intern_string(causes);
}

/* Damage that is found before a job is scheduled costs nothing: the job is done again. */
static gboolean has_lost_results(const cg_sweep_run_t *run, const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    return cg_store_damage(run->store) && (sweep->modules < run->tally.modules ||
                                           (sweep->complete && catalog->totals.jobs < sweep->jobs));
}

gboolean cg_run_check_damage(const cg_sweep_run_t *run, const cg_catalog_t *catalog, GError **error)
{
    if (run->tally.damaged)
        return cg_fail(error, CG_ERROR_DAMAGED,
                       "%s%u module%s or more could not be read, so the sweep is not complete. "
                       "Replace the pack, or save the rest with 'cgcorpus import'",
                       run->tally.damage, run->tally.damaged, cg_plural(run->tally.damaged));
    return !catalog || !has_lost_results(run, catalog) ||
           cg_fail(error, CG_ERROR_DAMAGED,
                   "results of this sweep were in corrupt records; the same command redoes them");
}
