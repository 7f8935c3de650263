#include "coordinator/sweep/undone.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"

enum {
    CAUSES_BYTES_MAX = 2000
};

static const char *const advice[CG_REASONS] = {
    [CG_REASON_READ_ERROR] = "make it readable, or remove it from the corpus",
    [CG_REASON_CHANGED] = "keep the corpus readable and unchanged during a sweep",
    [CG_REASON_KILLED] = "the node may lack memory (see --node-memory)",
    [CG_REASON_DENIED] = "give --allow-read, or remove the module from the corpus",
    [CG_REASON_UNCONTAINED] = "use a kernel with Landlock, or remove it from the corpus",
    [CG_REASON_SET_ASIDE] = "its cause is named above; remove it from the corpus if it stays",
    [CG_REASON_NO_CLANG] = "install one, or remove the source from the corpus",
};

static void note_damaged_pack(cg_sweep_run_t *run, const char *cause)
{
    const char *known = run->tally.damaged++ ? run->tally.damage : "";
    const char *after_pack = strstr(cause, " is damaged: ");
    g_autofree char *pack = g_strndup(cause, after_pack ? (gsize)(after_pack - cause) + 1 : 0);
    if (*known && (strstr(known, pack) || strlen(known) > CAUSES_BYTES_MAX))
        return;
    g_autofree char *causes = g_strconcat(known, cause, "; ", NULL);
    run->tally.damage = g_intern_string(causes);
}

void cg_run_note_undone(cg_sweep_run_t *run, cg_reason_t reason, gboolean is_job, const char *name,
                        const char *detail)
{
    if (reason == CG_REASON_DAMAGED && detail)
        note_damaged_pack(run, detail);
    if (reason == CG_REASON_DAMAGED || !cg_reason_is_temporary(reason))
        return;
    cg_undone_t *undone = &run->tally.undone[reason];
    *(is_job ? &undone->jobs : &undone->others) += 1;
    undone->example = undone->example ? undone->example : g_intern_string(name);
}

gboolean cg_run_check_undone(const cg_sweep_run_t *run, GError **error)
{
    gboolean is_whole = TRUE;
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        const cg_undone_t *undone = &run->tally.undone[reason];
        if (!undone->example)
            continue;
        is_whole = FALSE;
        g_autoptr(GString) amount = g_string_new(NULL);
        if (undone->jobs)
            g_string_printf(amount, "%" G_GUINT64_FORMAT " job%s%s", undone->jobs,
                            cg_plural(undone->jobs), undone->others ? " and " : "");
        if (undone->others)
            g_string_append_printf(amount, "%" G_GUINT64_FORMAT " input%s", undone->others,
                                   cg_plural(undone->others));
        cg_note("%s left undone, first %s: %s; %s", amount->str, undone->example,
                cg_reason_name(reason), advice[reason] ? advice[reason] : "see above");
    }
    return is_whole || cg_fail(error, CG_ERROR_ENVIRONMENT,
                               "not all was swept; the same command tries what is left undone");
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
