/* history.c - reads the records of earlier sweeps, and writes this sweep's.
 *
 * Records name findings by key, so they still hold after findings are regrouped:
 *   findings    key to the jobs of the sweep that showed it
 *   noise       those keys whose bug then had another verdict than "bug", to true
 *   passing     key to the version on which its bug turned out fixed
 *   passing_on  the same key to that version's build
 *   reproduced  key to the version on which its bug came back
 *   superseded  keys whose last cell was overwritten, to true
 *   became      key to a key of the bug that its bug turned into
 *   ids         a bug id that no earlier record has, to one of its keys */
#include "coordinator/lib/catalog/internal.h"

const json_t *cg_record_member(const json_t *record, const char *name,
                               const cg_evidence_t *evidence)
{
    return json_object_get(json_object_get(record, name), evidence->key);
}

json_t *cg_catalog_record_of(const cg_catalog_t *catalog, guint32 sweep)
{
    for (size_t i = 0; i < json_array_size(catalog->history); i++) {
        if (cg_json_int(json_array_get(catalog->history, i), "sweep") == sweep)
            return json_array_get(catalog->history, i);
    }
    return NULL;
}

guint64 cg_bug_jobs_in(const cg_bug_t *bug, const json_t *record)
{
    guint64 jobs = 0;
    for (guint i = 0; i < bug->evidence->len; i++)
        jobs += (guint64)json_integer_value(
            cg_record_member(record, "findings", bug->evidence->pdata[i]));
    return jobs;
}

gboolean cg_bug_is_known_in(const cg_bug_t *bug, const json_t *record, gboolean as_bug)
{
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (cg_record_member(record, "findings", evidence) &&
            (!as_bug || cg_bug_has_marked_verdict(bug) ||
             !cg_record_member(record, "noise", evidence)))
            return TRUE;
    }
    return FALSE;
}

/* Sweeps are ordered by when they first closed. One that has not yet comes last. */
static gint64 order_of_sweep(const cg_catalog_t *catalog)
{
    gint64 last = 0;
    const char *key = NULL;
    json_t *record = NULL;
    json_object_foreach (catalog->tables->stored[CG_TABLE_HISTORY], key, record) {
        if (cg_json_int(record, "sweep") == catalog->sweep->number)
            return cg_json_int(record, "order");
        last = MAX(last, cg_json_int(record, "order"));
    }
    return last + 1;
}

static gboolean is_before(const json_t *record, gint64 order, gint64 sweep)
{
    gint64 own = cg_json_int(record, "order");
    return own < order || (own == order && cg_json_int(record, "sweep") < sweep);
}

cg_evidence_t *cg_evidence_called(const cg_catalog_t *catalog, const json_t *key)
{
    const char *text = json_string_value(key);
    return text ? g_hash_table_lookup(catalog->tables->by_key, text) : NULL;
}

static void remember_ids(cg_catalog_t *catalog, const json_t *record)
{
    const char *id = NULL;
    json_t *key = NULL;
    json_object_foreach (json_object_get(record, "ids"), id, key) {
        cg_evidence_t *evidence = cg_evidence_called(catalog, key);
        if (evidence)
            cg_group_remember(catalog, id, evidence);
    }
}

void cg_history_read(cg_catalog_t *catalog)
{
    gint64 order = order_of_sweep(catalog);
    const char *key = NULL;
    json_t *record = NULL;
    json_object_foreach (catalog->tables->stored[CG_TABLE_HISTORY], key, record) {
        remember_ids(catalog, record);
        if (!is_before(record, order, catalog->sweep->number))
            continue;
        size_t at = json_array_size(catalog->history);
        while (at && !is_before(json_array_get(catalog->history, at - 1),
                                cg_json_int(record, "order"), cg_json_int(record, "sweep")))
            at--;
        json_array_insert(catalog->history, at, record);
    }
}

/* The latest of the earlier records that shows EVIDENCE or says that it is gone, or NULL. */
static const json_t *last_mention(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    for (size_t i = json_array_size(catalog->history); i-- > 0;) {
        const json_t *record = json_array_get(catalog->history, i);
        if (cg_record_member(record, "findings", evidence) ||
            cg_record_member(record, "superseded", evidence))
            return record;
    }
    return NULL;
}

gboolean cg_history_was_pruned(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               gboolean build_has_cells)
{
    const json_t *record = last_mention(catalog, evidence);
    const json_t *own = cg_stored(catalog, CG_TABLE_HISTORY, catalog->sweep->number);
    if (cg_record_member(record, "superseded", evidence) ||
        cg_record_member(own, "superseded", evidence))
        return FALSE;
    return !build_has_cells ||
           (record && !cg_stored(catalog, CG_TABLE_SWEEPS, (guint32)cg_json_int(record, "sweep")));
}

static json_t *new_record(const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    double seconds = 0;
    for (size_t i = 0; i < json_array_size(sweep->runs); i++)
        seconds = MAX(
            seconds, json_number_value(json_object_get(json_array_get(sweep->runs, i), "seconds")));
    json_t *corpus = json_object_get(sweep->document, "corpus");
    json_t *record = json_pack(
        "{si sI sI sI sb sf so sI sI sI sI}", "version", CG_CATALOG_FORMAT, "sweep",
        (json_int_t)sweep->number, "order", (json_int_t)order_of_sweep(catalog), "started",
        (json_int_t)cg_json_int(sweep->document, "started"), "complete", sweep->complete, "seconds",
        seconds, "corpus", corpus ? json_incref(corpus) : json_array(), "modules",
        (json_int_t)sweep->modules, "duplicates", (json_int_t)sweep->duplicates, "left_out",
        (json_int_t)sweep->left_out->len, "jobs", (json_int_t)catalog->totals.jobs);
    static const char *const lists[] = {"builds", "versions", "new", "regressed", "fixed"};
    static const char *const maps[] = {"outcomes",   "verdicts",   "findings", "passing",
                                       "reproduced", "superseded", "became",   "ids",
                                       "noise",      "passing_on"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        json_object_set_new(record, lists[i], json_array());
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        json_object_set_new(record, maps[i], json_object());
    return record;
}

static void add_to(json_t *counts, const char *name, guint64 more)
{
    json_object_set_new(counts, name, json_integer(cg_json_int(counts, name) + (json_int_t)more));
}

static void record_totals(const cg_catalog_t *catalog, json_t *record)
{
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (!cg_builds_in_sweep(catalog, toolchain->build))
            continue;
        json_array_append_new(json_object_get(record, "builds"), json_string(toolchain->build));
        json_array_append_new(json_object_get(record, "versions"), json_string(toolchain->version));
    }
    json_object_set_new(record, "revisions", cg_record_revisions(catalog, record));
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++)
        add_to(json_object_get(record, "outcomes"), cg_outcome_name(outcome),
               catalog->totals.outcomes[outcome]);
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        add_to(json_object_get(record, "verdicts"), cg_verdict_name(verdict), 0);
}

static gboolean is_id_recorded(const json_t *history, const char *id)
{
    for (size_t i = 0; i < json_array_size(history); i++) {
        if (json_object_get(json_object_get(json_array_get(history, i), "ids"), id))
            return TRUE;
    }
    return FALSE;
}

static void record_bug(cg_catalog_t *catalog, cg_bug_t *bug, json_t *record)
{
    gboolean turned = bug->status == CG_STATUS_FIXED
                          ? cg_record_member(record, "passing", bug->best) != NULL
                          : bug->status != CG_STATUS_OPEN;
    if (turned && cg_bug_is_listed(bug))
        json_array_append_new(json_object_get(record, cg_status_name(bug->status)),
                              json_string(bug->id));
    if (!bug->sweep_jobs)
        return;
    bug->last_sweep = catalog->sweep->number;
    bug->first_sweep = bug->first_sweep ? bug->first_sweep : bug->last_sweep;
    catalog->totals.verdicts[bug->verdict] += bug->sweep_results;
    add_to(json_object_get(record, "verdicts"), cg_verdict_name(bug->verdict), 1);
    if (!is_id_recorded(catalog->history, bug->id))
        json_object_set_new(json_object_get(record, "ids"), bug->id, json_string(bug->best->key));
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (!evidence->sweep_jobs)
            continue;
        add_to(json_object_get(record, "findings"), evidence->key, evidence->sweep_jobs);
        if (bug->verdict != CG_VERDICT_BUG && !cg_bug_has_marked_verdict(bug))
            json_object_set_new(json_object_get(record, "noise"), evidence->key, json_true());
    }
}

void cg_history_extend(cg_catalog_t *catalog)
{
    json_t *record = new_record(catalog);
    record_totals(catalog, record);
    cg_status_settle(catalog, record);
    for (guint i = 0; i < catalog->bugs->len; i++)
        record_bug(catalog, catalog->bugs->pdata[i], record);
    for (guint i = 0; i < catalog->tables->evidence->len; i++) {
        const cg_evidence_t *evidence = catalog->tables->evidence->pdata[i];
        if (!evidence->bug &&
            cg_record_member(last_mention(catalog, evidence), "findings", evidence))
            json_object_set_new(json_object_get(record, "superseded"), evidence->key, json_true());
    }
    json_array_append_new(catalog->history, record);
}
