#include "coordinator/lib/catalog/changes.h"

#include "coordinator/lib/catalog/internal.h"

static const char *const change_names[CG_CHANGE_KINDS] = {"new", "fixed", "changed", "same",
                                                          "unknown"};

/* The kind of change, by what the bug does on one side, given that it fails on the other. */
static const cg_change_kind_t kind_by_first[] = {[CG_PRESENCE_FAILS] = CG_CHANGE_SAME,
                                                 [CG_PRESENCE_CHANGED] = CG_CHANGE_CHANGED,
                                                 [CG_PRESENCE_UNKNOWN] = CG_CHANGE_UNKNOWN,
                                                 [CG_PRESENCE_PASSES] = CG_CHANGE_NEW};
static const cg_change_kind_t kind_by_second[] = {[CG_PRESENCE_FAILS] = CG_CHANGE_SAME,
                                                  [CG_PRESENCE_CHANGED] = CG_CHANGE_CHANGED,
                                                  [CG_PRESENCE_UNKNOWN] = CG_CHANGE_UNKNOWN,
                                                  [CG_PRESENCE_PASSES] = CG_CHANGE_FIXED};
static const char *const cause_by_kind[CG_CHANGE_KINDS] = {"llvm", "llvm", "llvm", "", "unknown"};

struct comparison {
    const cg_bug_t *bug;
    cg_presence_t first, second;
    gboolean in_first, in_second; /* whether each sweep showed it */
    const cg_bug_t *was;
    gboolean was_hidden; /* its reproducer hit another bug of the first sweep */
    cg_status_t event;   /* the status that it got in the second sweep, or CG_STATUS_OPEN */
};

const char *cg_change_name(cg_change_kind_t kind)
{
    return change_names[kind];
}

gboolean cg_change_is_listed(const cg_change_t *change)
{
    return cg_bug_is_listed(change->bug) ||
           (change->was && cg_bug_is_listed(change->was) && !change->bug->ignored);
}

static gboolean differ_in_build_only(const cg_config_t *a, const cg_config_t *b)
{
    return a->triple == b->triple && a->cpu == b->cpu && a->features == b->features &&
           a->opt == b->opt && a->passes == b->passes && a->origin == b->origin &&
           a->stages == b->stages && a->isel == b->isel && a->verify == b->verify &&
           a->raw == b->raw;
}

/* An older LLVM often cannot parse a reproducer that a newer one printed. If it was swept too, its
 * own results may show that one of the bug's modules passes there under the same configuration. */
static gboolean passed_when_swept(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                  const cg_side_t *side, const cg_side_t *failing)
{
    const cg_tally_t *tallies = (const cg_tally_t *)bug->tallies->data;
    for (guint i = 0; i < bug->tallies->len; i++) {
        const cg_config_t *config = cg_catalog_config(catalog, tallies[i].config);
        for (guint t = 0;
             tallies[i].hit && config->build == failing->build && t < bug->tallies->len; t++) {
            const cg_config_t *twin = cg_catalog_config(catalog, tallies[t].config);
            if (twin->build == side->build && differ_in_build_only(config, twin) &&
                tallies[t].passed + tallies[i].hit > bug->modules)
                return TRUE;
        }
    }
    return FALSE;
}

static struct comparison compare(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                 const cg_side_t *from, const cg_side_t *to)
{
    gboolean is_bug_now = cg_bug_is_known_in(bug, to->record, TRUE);
    struct comparison result = {bug,
                                cg_bug_presence(catalog, bug, from),
                                cg_bug_presence(catalog, bug, to),
                                cg_bug_is_known_in(bug, from->record, is_bug_now),
                                cg_bug_jobs_in(bug, to->record) > 0,
                                .event = CG_STATUS_OPEN};
    result.was_hidden = result.first.state == CG_PRESENCE_CHANGED && result.first.shows_as &&
                        cg_bug_jobs_in(result.first.shows_as, from->record) > 0;
    if (result.first.state == CG_PRESENCE_UNKNOWN && bug->confirmation < CG_FLAKY &&
        passed_when_swept(catalog, bug, from, to))
        result.first.state = CG_PRESENCE_PASSES;
    return result;
}

static gboolean is_only_first(const struct comparison *each)
{
    return each->first.state == CG_PRESENCE_FAILS && each->second.state != CG_PRESENCE_FAILS &&
           each->second.state != CG_PRESENCE_PASSES;
}

static gboolean is_only_second(const struct comparison *each)
{
    return each->second.state == CG_PRESENCE_FAILS && each->first.state != CG_PRESENCE_FAILS;
}

/* If a bug's id changed between the sides, list it once, under the new id. */
static void pair_successors(struct comparison *all, guint count)
{
    for (guint i = 0; i < count; i++) {
        const cg_bug_t *next = all[i].second.shows_as;
        const cg_bug_t *former = all[i].first.shows_as;
        if (next && is_only_first(&all[i]) && is_only_second(&all[next->rank]))
            all[next->rank].was = all[next->rank].was ? all[next->rank].was : all[i].bug;
        if (former && is_only_second(&all[i]) && is_only_first(&all[former->rank]))
            all[i].was = all[i].was ? all[i].was : former;
    }
}

/* Between sweeps, a bug is also new if only the corpus or the matrix brought it in. */
static gboolean is_new_in_sweep(const struct comparison *each)
{
    return each->in_second && !each->in_first && each->second.state != CG_PRESENCE_PASSES &&
           !each->second.shows_as && !each->was;
}

/* A loop has one id when it runs out of time, and another when it runs out of memory. */
static gboolean changed_limit_only(const struct comparison *each)
{
    const cg_bug_t *const others[] = {each->was, each->first.shows_as, each->second.shows_as};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (others[i])
            return cg_signature_same_loop(each->bug->best->signature, others[i]->best->signature);
    }
    return FALSE;
}

/* Why a bug is new in a sweep. */
static const char *cause_of_new(const struct comparison *each)
{
    if (each->first.state == CG_PRESENCE_PASSES || each->was_hidden || each->was)
        return "llvm";
    return each->first.state == CG_PRESENCE_UNKNOWN ? "unknown" : "corpus";
}

/* Returns whether the bug is on either side. */
static gboolean classify(const struct comparison *each, gboolean of_sweeps, cg_change_t *change)
{
    cg_presence_state_t first = each->first.state;
    cg_presence_state_t second = each->second.state;
    *change = (cg_change_t){CG_CHANGE_CHANGED, each->bug, each->was, "llvm",
                            .other_titles = {each->first.title, each->second.title}};
    if (of_sweeps && is_new_in_sweep(each)) {
        change->kind = CG_CHANGE_NEW;
        change->cause = cause_of_new(each);
        return TRUE;
    }
    if (first != CG_PRESENCE_FAILS && second != CG_PRESENCE_FAILS)
        return FALSE;
    if (!each->was)
        change->kind = first == CG_PRESENCE_FAILS ? kind_by_second[second] : kind_by_first[first];
    if (change->kind == CG_CHANGE_CHANGED && changed_limit_only(each))
        change->kind = CG_CHANGE_SAME;
    change->cause = cause_by_kind[change->kind];
    if (of_sweeps && change->kind == CG_CHANGE_SAME && !each->in_second) {
        change->cause = "corpus";
        change->remark = "still fails, but is no longer swept";
    }
    return !of_sweeps || each->in_first || each->in_second || change->kind <= CG_CHANGE_FIXED;
}

/* Two sweeps alone do not tell whether a bug was known before them, or passes only because the
 * second LLVM is older. The statuses do, so they overrule. Returns whether to list the bug. */
static gboolean follow_status(const struct comparison *each, gboolean is_listed,
                              cg_change_t *change)
{
    if (each->event == CG_STATUS_FIXED) {
        *change = (cg_change_t){CG_CHANGE_FIXED, each->bug, .cause = "llvm"};
    } else if (each->event != CG_STATUS_OPEN) {
        const char *cause = cause_of_new(each);
        gboolean is_back = each->event == CG_STATUS_REGRESSED && !g_str_equal(cause, "unknown");
        *change =
            (cg_change_t){CG_CHANGE_NEW, each->bug, each->was, .cause = is_back ? "llvm" : cause};
    } else if (change->kind <= CG_CHANGE_FIXED) {
        change->remark = change->kind == CG_CHANGE_NEW
                             ? "known from an earlier sweep"
                             : "passes on the second LLVM, which is older or was known to pass";
        change->kind = CG_CHANGE_SAME;
        return is_listed && (each->in_first || each->in_second);
    }
    return is_listed || each->event != CG_STATUS_OPEN;
}

static const cg_bug_t *bug_in(const json_t *keys, const GPtrArray *evidence)
{
    for (guint i = 0; evidence && i < evidence->len; i++) {
        const cg_evidence_t *each = evidence->pdata[i];
        if (each->bug && cg_history_lookup(keys, each))
            return each->bug;
    }
    return NULL;
}

/* An id may since have passed to another part of its bug. KEYS tell which part the record meant. */
static void note_events(const cg_catalog_t *catalog, const GPtrArray *ids, const json_t *keys,
                        cg_status_t event, struct comparison *all)
{
    CG_EACH_POINTER (const char, id, ids) {
        const cg_bug_t *bug = cg_catalog_find(catalog, id, NULL);
        const cg_bug_t *part =
            bug && !bug_in(keys, bug->evidence)
                ? bug_in(keys, g_hash_table_lookup(catalog->tables->by_former_id, id))
                : NULL;
        if (bug)
            all[(part ? part : bug)->rank].event = event;
    }
}

/* Returns whether TO is the sweep right after FROM, and if so notes what its record says. */
static gboolean read_events(const cg_catalog_t *catalog, const cg_side_t *from, const cg_side_t *to,
                            struct comparison *all)
{
    const cg_history_t *const *records = (const cg_history_t *const *)catalog->history->pdata;
    for (guint i = 1; from->record && to->record && i < catalog->history->len; i++) {
        if (records[i - 1]->sweep != from->record->sweep || records[i]->sweep != to->record->sweep)
            continue;
        note_events(catalog, records[i]->fixed, records[i]->passing, CG_STATUS_FIXED, all);
        note_events(catalog, records[i]->new, records[i]->findings, CG_STATUS_NEW, all);
        note_events(catalog, records[i]->regressed, records[i]->reproduced, CG_STATUS_REGRESSED,
                    all);
        /* The record cannot name a bug that a later sweep has split off. */
        CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
            if (bug->is_split_by_history && bug->first_sweep == to->record->sweep && !bug->was &&
                i + 1 < catalog->history->len && all[bug->rank].event == CG_STATUS_OPEN)
                all[bug->rank].event = CG_STATUS_NEW;
        }
        return TRUE;
    }
    return FALSE;
}

static const char *remark_on_new(const char *cause)
{
    if (g_str_equal(cause, "corpus"))
        return "it fails on the first LLVM too, where the sweep did not meet it";
    return g_str_equal(cause, "unknown") ? "could not be replayed on the first LLVM" : NULL;
}

GArray *cg_changes(const cg_catalog_t *catalog, const cg_side_t *from, const cg_side_t *to)
{
    guint count = catalog->bugs->len;
    g_autofree struct comparison *all = g_new0(struct comparison, count + 1);
    for (guint i = 0; i < count; i++)
        all[i] = compare(catalog, catalog->bugs->pdata[i], from, to);
    pair_successors(all, count);
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < count; i++)
        g_hash_table_add(replaced, (gpointer)all[i].was);
    gboolean are_consecutive = read_events(catalog, from, to, all);

    GArray *changes = g_array_new(FALSE, FALSE, sizeof(cg_change_t));
    for (guint i = 0; i < count; i++) {
        cg_change_t change;
        gboolean is_listed = classify(&all[i], from->record && to->record, &change) &&
                             !g_hash_table_contains(replaced, all[i].bug);
        /* A record has the events of the listed bugs only. */
        if (are_consecutive && cg_bug_is_listed(all[i].bug))
            is_listed = follow_status(&all[i], is_listed, &change);
        if (change.kind == CG_CHANGE_NEW)
            change.remark = remark_on_new(change.cause);
        if (is_listed)
            g_array_append_val(changes, change);
    }
    return changes;
}
