/* recording.c - writes the history record of the catalog's sweep. */
#include "coordinator/lib/catalog/internal.h"

static void add_to(json_t *counts, const char *name, guint64 more)
{
    json_int_t count = json_integer_value(json_object_get(counts, name));
    json_object_set_new(counts, name, json_integer(count + (json_int_t)more));
}

static gboolean is_id_recorded(const GPtrArray *history, const char *id)
{
    CG_EACH_POINTER (cg_history_t, record, history) {
        if (json_object_get(record->ids, id))
            return TRUE;
    }
    return FALSE;
}

static void record_bug(cg_catalog_t *catalog, cg_bug_t *bug, cg_history_t *record)
{
    GPtrArray *lists[CG_STATUSES] = {[CG_STATUS_NEW] = record->new,
                                     [CG_STATUS_FIXED] = record->fixed,
                                     [CG_STATUS_REGRESSED] = record->regressed};
    gboolean has_changed = bug->status == CG_STATUS_FIXED
                               ? cg_history_lookup(record->passing, bug->best) != NULL
                               : cg_bug_is_new_or_regressed(bug);
    if (has_changed && cg_bug_is_listed(bug))
        g_ptr_array_add(lists[bug->status], (gpointer)g_intern_string(bug->id));
    if (bug->verdict == CG_VERDICT_BUG ? cg_bug_is_of_sweep(bug) : bug->sweep_jobs > 0)
        add_to(record->verdicts, cg_verdict_name(bug->verdict), 1);
    if (!bug->sweep_jobs)
        return;
    bug->last_sweep = catalog->sweep->number;
    bug->first_sweep = bug->first_sweep ? bug->first_sweep : bug->last_sweep;
    catalog->totals.verdicts[bug->verdict] += bug->sweep_results;
    if (!is_id_recorded(catalog->history, bug->id))
        json_object_set_new(record->ids, bug->id, json_string(bug->best->key));
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (!evidence->sweep_jobs)
            continue;
        add_to(record->findings, evidence->key, evidence->sweep_jobs);
        if (bug->verdict != CG_VERDICT_BUG && !bug->marked.verdict)
            json_object_set_new(record->noise, evidence->key, json_true());
    }
}

static cg_history_t *new_record(const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    cg_history_t *record = cg_record_new(&cg_history_record);
    json_t **maps[] = {&record->outcomes,   &record->verdicts,   &record->ids,
                       &record->findings,   &record->noise,      &record->passing,
                       &record->passing_on, &record->reproduced, &record->superseded,
                       &record->became};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        *maps[i] = json_object();
    record->version = CG_RECORD_VERSION;
    record->sweep = sweep->number;
    record->order = cg_history_order(catalog);
    record->started = sweep->description->started;
    record->complete = sweep->complete;
    record->modules = sweep->modules;
    record->duplicates = sweep->duplicates;
    record->left_out = sweep->left_out->len;
    record->jobs = catalog->totals.jobs;
    CG_EACH_POINTER (cg_run_progress_t, run, sweep->runs)
        record->seconds = MAX(record->seconds, run->seconds);
    for (guint i = 0; i < sweep->description->corpus->len; i++)
        g_ptr_array_add(record->corpus, sweep->description->corpus->pdata[i]);
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        if (!cg_builds_in_sweep(catalog, toolchain->build))
            continue;
        g_ptr_array_add(record->builds, (gpointer)toolchain->build);
        g_ptr_array_add(record->versions, (gpointer)toolchain->version);
        g_ptr_array_add(record->revisions,
                        (gpointer)cg_catalog_revision(catalog, toolchain->build));
    }
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++)
        add_to(record->outcomes, cg_outcome_name(outcome), catalog->totals.outcomes[outcome]);
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        add_to(record->verdicts, cg_verdict_name(verdict), 0);
    return record;
}

void cg_history_extend(cg_catalog_t *catalog)
{
    cg_history_t *record = new_record(catalog);
    cg_status_settle(catalog, record);
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs)
        record_bug(catalog, bug, record);
    CG_EACH_POINTER (const cg_evidence_t, evidence, catalog->tables->evidence) {
        const cg_history_t *last =
            evidence->bug ? NULL : cg_history_last_mention(catalog, evidence);
        if (last && cg_history_lookup(last->findings, evidence))
            json_object_set_new(record->superseded, evidence->key, json_true());
    }
    g_ptr_array_add(catalog->history, record);
}

gboolean cg_history_save(const cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    g_autofree char *key = g_strdup_printf("%u", catalog->sweep->number);
    return cg_store_put(store, CG_TABLE_HISTORY, key, cg_catalog_record(catalog), error);
}
