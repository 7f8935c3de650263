/* history.c - each bug's status, from the records of earlier sweeps; and this sweep's record.
 *
 * Records name findings by key, so they still hold after findings are regrouped:
 *   findings    key to the jobs of the sweep that showed it
 *   passing     key to the version on which its bug turned out fixed
 *   reproduced  key to the version on which its bug came back
 *   superseded  keys whose last cell was overwritten, to true
 *   became      key to a key of the bug that its bug turned into
 *   ids         a bug id that no earlier record has, to one of its keys */
#include "coordinator/catalog/parts.h"

static const char *const status_names[CG_STATUSES] = {"new", "open", "fixed", "regressed"};

const char *cg_status_name(cg_status_t status)
{
    return status_names[status];
}

static const json_t *member(const json_t *record, const char *name, const cg_evidence_t *evidence)
{
    return json_object_get(json_object_get(record, name), evidence->key);
}

guint64 cg_bug_jobs_in(const cg_bug_t *bug, const json_t *record)
{
    guint64 jobs = 0;
    for (guint i = 0; i < bug->evidence->len; i++)
        jobs += (guint64)json_integer_value(member(record, "findings", bug->evidence->pdata[i]));
    return jobs;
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

static cg_evidence_t *evidence_called(const cg_catalog_t *catalog, const json_t *key)
{
    const char *text = json_string_value(key);
    return text ? g_hash_table_lookup(catalog->tables->by_key, text) : NULL;
}

static void remember_ids(cg_catalog_t *catalog, const json_t *record)
{
    const char *id = NULL;
    json_t *key = NULL;
    json_object_foreach (json_object_get(record, "ids"), id, key) {
        cg_evidence_t *evidence = evidence_called(catalog, key);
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
        if (member(record, "findings", evidence) || member(record, "superseded", evidence))
            return record;
    }
    return NULL;
}

gboolean cg_history_was_pruned(const cg_catalog_t *catalog, const cg_evidence_t *evidence,
                               gboolean build_has_cells)
{
    const json_t *record = last_mention(catalog, evidence);
    g_autofree char *own = g_strdup_printf("%u", catalog->sweep->number);
    if (member(record, "superseded", evidence) ||
        member(json_object_get(catalog->tables->stored[CG_TABLE_HISTORY], own), "superseded",
               evidence))
        return FALSE;
    g_autofree char *sweep = g_strdup_printf("%u", (guint)cg_json_int(record, "sweep"));
    return !build_has_cells ||
           (record && !json_object_get(catalog->tables->stored[CG_TABLE_SWEEPS], sweep));
}

static gboolean undoes_fix(const cg_bug_t *bug, const char *failing_version)
{
    return *bug->fixed_version && failing_version &&
           cg_version_compare(failing_version, bug->fixed_version) >= 0;
}

static void link_looks(cg_bug_t *old, cg_bug_t *new)
{
    old->became = old->became ? old->became : new;
    new->was = new->was &&new->was->first_sweep ? new->was : old;
}

/* The link is recorded, because the old reproducer may not parse in later versions. */
static void record_looks(cg_bug_t *old, cg_bug_t *new, json_t *record)
{
    if (old->became != new)
        json_object_set_new(json_object_get(record, "became"), old->best->key,
                            json_string(new->best->key));
    link_looks(old, new);
}

/* Leaves the bug as RECORD's sweep knew it. */
static void follow_record(const cg_catalog_t *catalog, cg_bug_t *bug, const json_t *record)
{
    const char *passing = NULL;
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        gboolean seen = member(record, "findings", evidence) != NULL;
        if (seen) {
            bug->last_sweep = (guint32)cg_json_int(record, "sweep");
            bug->first_sweep = bug->first_sweep ? bug->first_sweep : bug->last_sweep;
        }
        if ((seen && undoes_fix(bug, evidence->finding->config.llvm)) ||
            undoes_fix(bug, json_string_value(member(record, "reproduced", evidence))))
            bug->fixed_version = "";
        const cg_evidence_t *next = evidence_called(catalog, member(record, "became", evidence));
        if (next && next->bug && next->bug != bug)
            link_looks(bug, next->bug);
        if (!passing)
            passing = json_string_value(member(record, "passing", evidence));
    }
    if (passing)
        bug->fixed_version = g_intern_string(passing);
}

/* That a bug of LLVM 19 passes on 15 does not fix it, so the latest sweep that is new enough
 * decides. */
static cg_side_t deciding_side(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_side_t side = catalog->tables->newest;
    for (size_t i = json_array_size(catalog->history);
         cg_version_compare(side.version, bug->last_version) < 0;) {
        if (!i)
            return cg_side_of_evidence(bug->best);
        side = cg_side_of_record(json_array_get(catalog->history, --i));
    }
    return side;
}

static void note_keys(json_t *record, const char *name, const cg_bug_t *bug, const char *version)
{
    for (guint i = 0; i < bug->evidence->len; i++)
        json_object_set_new(json_object_get(record, name),
                            ((cg_evidence_t *)bug->evidence->pdata[i])->key, json_string(version));
}

static void settle_by_replays(const cg_catalog_t *catalog, cg_bug_t *bug, json_t *record)
{
    cg_side_t side = deciding_side(catalog, bug);
    cg_probe_t probe = cg_bug_probe(catalog, bug, &side, NULL);
    bug->status = CG_STATUS_OPEN;
    if (probe.state == CG_PROBE_FAILS) {
        bug->became = NULL;
        if (cg_version_compare(side.version, bug->last_version) > 0)
            bug->last_version = side.version;
        if (undoes_fix(bug, side.version)) {
            bug->status = CG_STATUS_REGRESSED;
            note_keys(record, "reproduced", bug, side.version);
        }
    } else if (probe.state == CG_PROBE_PASSES) {
        bug->status = CG_STATUS_FIXED;
        if (!undoes_fix(bug, side.version)) {
            bug->fixed_version = side.version;
            note_keys(record, "passing", bug, side.version);
        }
    } else if (undoes_fix(bug, side.version)) {
        /* Whatever its reproducer does now, this bug has not been seen again. */
        bug->status =
            cg_version_compare(bug->last_version, bug->fixed_version) < 0 || !bug->sweep_jobs
                ? CG_STATUS_FIXED
                : CG_STATUS_OPEN;
    } else if (probe.looks_like && cg_bug_has_build(probe.looks_like, side.build)) {
        record_looks(bug, probe.looks_like, record);
    }
}

/* A bug may also be a known one whose own reproducer does not parse any more. */
static void look_back(const cg_catalog_t *catalog, cg_bug_t *bug, const json_t *previous,
                      json_t *record)
{
    cg_side_t side = cg_side_of_record(previous);
    cg_bug_t *old = cg_bug_probe(catalog, bug, &side, NULL).looks_like;
    if (!old || old->status != CG_STATUS_OPEN || !cg_bug_has_build(old, side.build) ||
        cg_version_compare(side.version, catalog->tables->newest.version) > 0)
        return;
    if (cg_bug_probe(catalog, old, &catalog->tables->newest, NULL).state != CG_PROBE_FAILS)
        record_looks(old, bug, record);
}

/* What is left of a split bug is known through the other parts; a cause of its own is not. */
static gboolean is_known(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    if (bug->first_sweep || (bug->was && bug->was->first_sweep))
        return TRUE;
    if (bug->part && *cg_evidence_cause(bug->best))
        return FALSE;
    const GPtrArray *kin =
        g_hash_table_lookup(catalog->tables->by_former_id, bug->best->signature->id);
    for (guint i = 0; i < kin->len; i++) {
        const cg_bug_t *other = ((cg_evidence_t *)kin->pdata[i])->bug;
        if (other && other->first_sweep && other->status != CG_STATUS_FIXED)
            return TRUE;
    }
    return FALSE;
}

static void find_statuses(cg_catalog_t *catalog, json_t *record)
{
    cg_bug_t **bugs = (cg_bug_t **)catalog->bugs->pdata;
    size_t earlier = json_array_size(catalog->history);
    for (size_t r = 0; r < earlier; r++) {
        for (guint i = 0; i < catalog->bugs->len; i++)
            follow_record(catalog, bugs[i], json_array_get(catalog->history, r));
    }
    for (guint i = 0; i < catalog->bugs->len; i++)
        settle_by_replays(catalog, bugs[i], record);
    for (guint i = 0; earlier && i < catalog->bugs->len; i++) {
        if (bugs[i]->sweep_jobs && !bugs[i]->first_sweep && !bugs[i]->was)
            look_back(catalog, bugs[i], json_array_get(catalog->history, earlier - 1), record);
    }
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = bugs[i];
        if (bug->status == CG_STATUS_OPEN && bug->sweep_jobs && !bug->became &&
            !is_known(catalog, bug))
            bug->status = CG_STATUS_NEW;
    }
}

/* A bug that only changed its look keeps its age and what users said of it. */
static void inherit(cg_bug_t *bug)
{
    if (cg_version_compare(bug->was->first_version, bug->first_version) < 0)
        bug->first_version = bug->was->first_version;
    json_object_update_missing(bug->marked, bug->was->marked);
    cg_verdict_take_marks(bug);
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
                                       "reproduced", "superseded", "became",   "ids"};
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
    gboolean turned = bug->status == CG_STATUS_FIXED ? member(record, "passing", bug->best) != NULL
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
        if (evidence->sweep_jobs)
            add_to(json_object_get(record, "findings"), evidence->key, evidence->sweep_jobs);
    }
}

void cg_history_extend(cg_catalog_t *catalog)
{
    json_t *record = new_record(catalog);
    record_totals(catalog, record);
    find_statuses(catalog, record);
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = catalog->bugs->pdata[i];
        if (bug->was)
            inherit(bug);
        record_bug(catalog, bug, record);
    }
    for (guint i = 0; i < catalog->tables->evidence->len; i++) {
        const cg_evidence_t *evidence = catalog->tables->evidence->pdata[i];
        if (!evidence->bug && member(last_mention(catalog, evidence), "findings", evidence))
            json_object_set_new(json_object_get(record, "superseded"), evidence->key, json_true());
    }
    json_array_append_new(catalog->history, record);
}
