/* status.c - each bug's status, from the history and replays. */
#include "coordinator/lib/catalog/internal.h"

static gboolean undoes_fix(const cg_bug_t *bug, const char *failing_version)
{
    return *bug->fixed.version && failing_version &&
           cg_version_compare(failing_version, bug->fixed.version) >= 0;
}

/* Builds of one version can differ, so a finding on the version of the fix does not undo it. Only
 * a failure on a sweep's newest build does, which the record then has under "reproduced". */
static gboolean is_after_fix(const cg_bug_t *bug, const char *failing_version)
{
    return *bug->fixed.version && cg_version_compare(failing_version, bug->fixed.version) > 0;
}

static void link_successor(cg_bug_t *old, cg_bug_t *next)
{
    old->became = old->became ? old->became : next;
    next->became = NULL; /* an id can come back */
    next->was = next->was && next->was->first_sweep ? next->was : old;
}

/* The link is recorded, because the old reproducer may not parse in later versions. */
static void record_successor(cg_bug_t *old, cg_bug_t *next, cg_history_t *record)
{
    if (old->became != next)
        json_object_set_new(record->became, old->best->key, json_string(next->best->key));
    link_successor(old, next);
}

static gboolean shows_on_newest_build(const cg_bug_t *bug, const cg_history_t *record)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (cg_history_lookup(record->findings, evidence) &&
            cg_is_shown_on(evidence, cg_side_of_record(record).build))
            return TRUE;
    }
    return FALSE;
}

/* Updates the bug's first and last sweep, fix and successor from one earlier RECORD. */
static void follow_record(const cg_catalog_t *catalog, cg_bug_t *bug, const cg_history_t *record)
{
    const cg_evidence_t *passing = NULL;
    if (shows_on_newest_build(bug, record))
        bug->became = NULL;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        gboolean seen = cg_history_lookup(record->findings, evidence) != NULL;
        if (seen) {
            bug->last_sweep = record->sweep;
            bug->first_sweep = bug->first_sweep ? bug->first_sweep : bug->last_sweep;
        }
        if ((seen && is_after_fix(bug, evidence->finding->config.llvm)) ||
            undoes_fix(bug, json_string_value(cg_history_lookup(record->reproduced, evidence))))
            bug->fixed = (cg_llvm_t){"", ""};
        const cg_evidence_t *next = cg_evidence_with_key(
            catalog, json_string_value(cg_history_lookup(record->became, evidence)));
        if (next && next->bug && next->bug != bug)
            link_successor(bug, next->bug);
        if (!passing && json_is_string(cg_history_lookup(record->passing, evidence)))
            passing = evidence;
    }
    if (!passing)
        return;
    const char *build = json_string_value(cg_history_lookup(record->passing_on, passing));
    bug->fixed =
        (cg_llvm_t){g_intern_string(json_string_value(cg_history_lookup(record->passing, passing))),
                    cg_catalog_revision(catalog, build)};
}

/* Passing on LLVM 15 does not fix a bug of LLVM 19, so use the latest sweep that is new enough. */
static cg_side_t deciding_side(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_side_t side = catalog->tables->newest;
    for (size_t i = catalog->history->len;
         cg_version_compare(side.version, bug->last.version) < 0;) {
        if (!i)
            return cg_side_of_evidence(bug->best);
        side = cg_side_of_record(catalog->history->pdata[--i]);
    }
    return side;
}

static void note_keys(json_t *map, const cg_bug_t *bug, const char *value)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence)
        json_object_set_new(map, evidence->key, json_string(value));
}

/* Whether BUG, which seemed fixed, has a reproducer that fails on the previous sweep's LLVM too.
 * A new module has then found it, and LLVM has not brought it back. */
static gboolean was_never_fixed(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    const GPtrArray *earlier = catalog->history;
    cg_side_t side = cg_side_of_record(earlier->len ? earlier->pdata[earlier->len - 1] : NULL);
    if (!undoes_fix(bug, side.version))
        return FALSE;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        gboolean is_own = evidence->finding->config.build == side.build;
        if (is_own ? evidence->sweep_jobs && !cg_history_lookup(side.record->findings, evidence)
                   : cg_evidence_presence(catalog, evidence, side.build).state == CG_PRESENCE_FAILS)
            return TRUE;
    }
    return FALSE;
}

static void settle_by_replays(const cg_catalog_t *catalog, cg_bug_t *bug, cg_history_t *record)
{
    cg_side_t side = deciding_side(catalog, bug);
    cg_presence_t presence = cg_bug_presence(catalog, bug, &side);
    cg_llvm_t llvm = {side.version, cg_catalog_revision(catalog, side.build)};
    bug->status = CG_STATUS_OPEN;
    if (presence.state == CG_PRESENCE_FAILS) {
        bug->became = NULL;
        if (cg_llvm_compare(catalog, llvm, bug->last) > 0)
            bug->last = llvm;
        if (undoes_fix(bug, side.version)) {
            bug->status = was_never_fixed(catalog, bug) ? CG_STATUS_NEW : CG_STATUS_REGRESSED;
            note_keys(record->reproduced, bug, side.version);
        }
        if (bug->status == CG_STATUS_NEW)
            bug->fixed = (cg_llvm_t){"", ""};
    } else if (presence.state == CG_PRESENCE_PASSES) {
        bug->status = CG_STATUS_FIXED;
        if (!undoes_fix(bug, side.version) || is_after_fix(bug, bug->last.version)) {
            bug->fixed = llvm;
            note_keys(record->passing, bug, side.version);
            note_keys(record->passing_on, bug, side.build);
        }
    } else if (undoes_fix(bug, side.version)) {
        /* Whatever its reproducer does now, this bug has not been seen again. */
        bug->status =
            cg_version_compare(bug->last.version, bug->fixed.version) < 0 || !bug->sweep_jobs
                ? CG_STATUS_FIXED
                : CG_STATUS_OPEN;
    } else if (presence.shows_as && cg_bug_has_build(presence.shows_as, side.build)) {
        record_successor(bug, presence.shows_as, record);
    }
}

/* BUG seems new. If its reproducer fails as a known bug on the previous sweep's LLVM, it is that
 * bug under a new id, even if the known bug's reproducer no longer parses. */
static void find_predecessor(const cg_catalog_t *catalog, cg_bug_t *bug,
                             const cg_history_t *previous, cg_history_t *record)
{
    cg_side_t side = cg_side_of_record(previous);
    cg_bug_t *old = cg_bug_presence(catalog, bug, &side).shows_as;
    if (!old || old->status != CG_STATUS_OPEN || !cg_bug_has_build(old, side.build) ||
        cg_version_compare(side.version, catalog->tables->newest.version) > 0)
        return;
    if (cg_bug_presence(catalog, old, &catalog->tables->newest).state != CG_PRESENCE_FAILS)
        record_successor(old, bug, record);
}

/* A failure that earlier sweeps filed as noise is new when it first gets the verdict "bug". */
static gboolean was_seen_before(const cg_catalog_t *catalog, const cg_bug_t *seen,
                                const cg_bug_t *bug)
{
    for (size_t i = 0; seen && i < catalog->history->len; i++) {
        if (cg_bug_is_known_in(seen, catalog->history->pdata[i], bug->verdict == CG_VERDICT_BUG))
            return TRUE;
    }
    return FALSE;
}

/* A bug is also known if another one with its signature is, as after a split by a mark. But one
 * that was split off for its own cause or history is new. */
static gboolean is_known(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    if (was_seen_before(catalog, bug, bug) || was_seen_before(catalog, bug->was, bug))
        return TRUE;
    if (bug->is_split_by_cause)
        return FALSE;
    const GPtrArray *kin =
        g_hash_table_lookup(catalog->tables->by_former_id, bug->best->signature->id);
    CG_EACH_POINTER (cg_evidence_t, evidence, kin) {
        const cg_bug_t *other = evidence->bug;
        if (other && other != bug && other->status != CG_STATUS_FIXED &&
            !other->is_split_by_history && was_seen_before(catalog, other, bug))
            return TRUE;
    }
    return FALSE;
}

/* A bug whose id changed with the LLVM version keeps its first version and its marks. */
static void inherit(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    if (cg_llvm_compare(catalog, bug->was->first, bug->first) < 0) {
        bug->first = bug->was->first;
        bug->last_good = bug->was->last_good;
    }
    bug->marked = cg_mark_values_over(bug->marked, bug->was->marked);
    cg_verdict_apply_marks(bug);
}

void cg_status_settle(cg_catalog_t *catalog, cg_history_t *record)
{
    cg_bug_t **bugs = (cg_bug_t **)catalog->bugs->pdata;
    size_t earlier = catalog->history->len;
    for (size_t r = 0; r < earlier; r++) {
        for (guint i = 0; i < catalog->bugs->len; i++)
            follow_record(catalog, bugs[i], catalog->history->pdata[r]);
    }
    for (guint i = 0; i < catalog->bugs->len; i++)
        settle_by_replays(catalog, bugs[i], record);
    for (guint i = 0; earlier && i < catalog->bugs->len; i++) {
        if (bugs[i]->sweep_jobs && !bugs[i]->first_sweep && !bugs[i]->was)
            find_predecessor(catalog, bugs[i], catalog->history->pdata[earlier - 1], record);
    }
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = bugs[i];
        if (bug->status == CG_STATUS_OPEN && bug->sweep_jobs && !bug->became &&
            !is_known(catalog, bug))
            bug->status = CG_STATUS_NEW;
        cg_trace_bug(catalog, bug);
    }
    for (guint i = 0; i < catalog->bugs->len; i++) {
        /* Its successor is what is open or fixed, so that one fault is not counted twice. */
        if (bugs[i]->became)
            bugs[i]->status = CG_STATUS_CHANGED;
        if (bugs[i]->was)
            inherit(catalog, bugs[i]);
    }
}
