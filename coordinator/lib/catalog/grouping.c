/* grouping.c - makes bugs of findings: by signature, split by cause and by history, joined by
 * the rules, and then as users' marks say. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"

struct grouping {
    cg_catalog_t *catalog;
    GHashTable *by_id;
};

static cg_bug_t *bug_called(struct grouping *grouping, const char *id)
{
    cg_bug_t *bug = g_hash_table_lookup(grouping->by_id, id);
    if (!bug) {
        bug = cg_bug_new(id);
        g_ptr_array_add(grouping->catalog->bugs, bug);
        g_hash_table_insert(grouping->by_id, bug->id, bug);
    }
    return bug;
}

static void move_evidence(cg_evidence_t *evidence, cg_bug_t *to)
{
    if (evidence->bug)
        g_ptr_array_remove(evidence->bug->evidence, evidence);
    evidence->bug = to;
    g_ptr_array_add(to->evidence, evidence);
}

static void inherit_mark_keys(cg_bug_t *heir, const cg_bug_t *bug)
{
    for (guint i = 0; i < bug->marks->len; i++)
        cg_add_once(heir->marks, bug->marks->pdata[i]);
}

/* It comes from PARENT and QUALIFIER alone, so it is the same whatever else was found. */
static char *split_id(const char *parent, const char *qualifier)
{
    g_autofree char *seed = g_strconcat(parent, "\n", qualifier, NULL);
    cg_hash_t hash = cg_hash(seed, strlen(seed));
    char *id = cg_hash_hex(&hash);
    id[CG_ID_LENGTH] = '\0';
    return id;
}

/* Moves EVIDENCE to a bug of its own. */
static void split_off(struct grouping *grouping, cg_evidence_t *evidence, const char *parent,
                      const char *qualifier)
{
    g_autofree char *id = split_id(parent, qualifier);
    const cg_bug_t *whole = evidence->bug;
    cg_bug_t *separate = bug_called(grouping, id);
    if (!separate->qualifier)
        separate->qualifier = whole->qualifier
                                  ? g_strconcat(whole->qualifier, ", ", qualifier, NULL)
                                  : g_strdup(qualifier);
    separate->marked = cg_mark_values_over(separate->marked, whole->marked);
    inherit_mark_keys(separate, whole);
    move_evidence(evidence, separate);
}

/* What tells apart the findings behind an opaque message, or "". Where the failure also needs code
 * that leads there, two reductions of one bug may keep different everyday operations. */
static const char *cause_to_split_by(const cg_evidence_t *evidence)
{
    const cg_evidence_t *diagnosed = evidence->diagnosed;
    if (!evidence->signature->opaque)
        return "";
    if (*cg_evidence_cause(evidence) || !diagnosed || *diagnosed->reduction->unfinished)
        return cg_evidence_cause(evidence);
    const cg_ir_summary_t *summary = &diagnosed->summary;
    return summary->is_clear && summary->computes && (summary->is_rare || summary->type_rarity)
               ? summary->family
               : "";
}

static gboolean has_several_causes(const cg_bug_t *bug)
{
    const char *first = NULL;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const char *cause = cause_to_split_by(evidence);
        if (!*cause)
            continue;
        if (first && !g_str_equal(first, cause))
            return TRUE;
        first = cause;
    }
    return FALSE;
}

/* Findings that are not reduced stay under the signature's id. */
static void split_by_cause(struct grouping *grouping, cg_bug_t *bug)
{
    for (guint i = bug->evidence->len; i-- > 0;) {
        cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (!*cause_to_split_by(evidence))
            continue;
        split_off(grouping, evidence, bug->id, cause_to_split_by(evidence));
        evidence->bug->is_split_by_cause = TRUE;
    }
}

/* Of the members that PASS, the name that comes first among those of the oldest build. Later builds
 * then cannot change it. */
static char *name_part(const cg_catalog_t *catalog, const GPtrArray *passing)
{
    char *least = NULL;
    cg_side_t oldest = {0};
    CG_EACH_POINTER (const cg_evidence_t, evidence, passing) {
        cg_side_t side = cg_side_of_evidence(evidence);
        int order = least ? cg_builds_compare(catalog, &side, &oldest) : -1;
        char *name =
            g_strchomp(g_strjoin(" ", evidence->backend->name, cg_evidence_cause(evidence), NULL));
        gboolean is_first = order < 0 || (order == 0 && strcmp(name, least) < 0);
        g_free(is_first ? least : name);
        least = is_first ? name : least;
        oldest = is_first ? side : oldest;
    }
    return least;
}

/* If one member fails on a build where another passes, they came or went with different commits.
 * Those that fail there keep the id: they are the older bug, or the one that is still open.
 * Returns the others, for the caller to own. */
static GPtrArray *members_to_split_off(const cg_catalog_t *catalog, const GPtrArray *members)
{
    const cg_toolchain_t *toolchain = cg_members_differ(catalog, members);
    if (!toolchain)
        return cg_members_of_other_commits(catalog, members);
    GPtrArray *passing = g_ptr_array_new();
    CG_EACH_POINTER (GPtrArray, member, members) {
        if (cg_member_presence(catalog, member, toolchain->build) == CG_PRESENCE_PASSES)
            g_ptr_array_add(passing, member);
    }
    return passing;
}

/* Returns the part that it has split off, or NULL. */
static cg_bug_t *split_off_passing(struct grouping *grouping, cg_bug_t *bug)
{
    const cg_catalog_t *catalog = grouping->catalog;
    g_autoptr(GPtrArray) members = bug->evidence->len > 1 ? cg_bug_members(catalog, bug) : NULL;
    g_autoptr(GPtrArray) leaving = members ? members_to_split_off(catalog, members) : NULL;
    if (!leaving || !leaving->len)
        return NULL;
    g_autoptr(GPtrArray) passing = g_ptr_array_new();
    CG_EACH_POINTER (const GPtrArray, member, leaving) {
        CG_EACH_POINTER (cg_evidence_t, evidence, member)
            g_ptr_array_add(passing, evidence);
    }
    g_autofree char *qualifier = name_part(catalog, passing);
    CG_EACH_POINTER (cg_evidence_t, evidence, passing)
        split_off(grouping, evidence, bug->id, qualifier);
    cg_bug_t *part = ((cg_evidence_t *)passing->pdata[0])->bug;
    part->is_split_by_cause = part->is_split_by_history = TRUE;
    return part;
}

static void split_by_history(struct grouping *grouping)
{
    GQueue waiting = G_QUEUE_INIT;
    CG_EACH_POINTER (cg_bug_t, bug, grouping->catalog->bugs)
        g_queue_push_tail(&waiting, bug);
    for (cg_bug_t *bug; (bug = g_queue_pop_head(&waiting));) {
        for (cg_bug_t *part; (part = split_off_passing(grouping, bug));)
            g_queue_push_tail(&waiting, part);
    }
}

static gboolean differ_in_history(const cg_catalog_t *catalog, const cg_bug_t *a, const cg_bug_t *b)
{
    g_autoptr(GPtrArray) members = cg_bug_members(catalog, a);
    g_autoptr(GPtrArray) more = cg_bug_members(catalog, b);
    CG_EACH_POINTER (GPtrArray, member, more)
        g_ptr_array_add(members, g_ptr_array_ref(member));
    g_autoptr(GPtrArray) leaving = members_to_split_off(catalog, members);
    return leaving->len > 0;
}

/* The pass or the family of operations that is to blame. */
static const char *culprit_of(const cg_evidence_t *evidence)
{
    const char *pass = cg_guilty_pass(evidence->diagnosed->reduction);
    return *pass ? pass : evidence->diagnosed->summary.family;
}

/* Adds the diagnosed findings of BUG to JOINABLE, unless they differ: a bug with two causes would
 * chain two others together. A crash in a shared pass has that pass for its cause. */
static void add_joinable(const cg_bug_t *bug, GPtrArray *joinable)
{
    guint start = joinable->len;
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if (!evidence->diagnosed || cg_evidence_is_noise(evidence))
            continue;
        const cg_evidence_t *first = joinable->len > start ? joinable->pdata[start] : evidence;
        if (!g_str_equal(culprit_of(first), culprit_of(evidence)) &&
            !*cg_crashed_shared_pass(evidence)) {
            g_ptr_array_set_size(joinable, (int)start);
            return;
        }
        g_ptr_array_add(joinable, evidence);
    }
}

static guint first_record_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    guint index = 0;
    while (index < catalog->history->len &&
           !cg_bug_is_known_in(bug, catalog->history->pdata[index], FALSE))
        index++;
    return index;
}

/* A joined bug has the id of its oldest member, so that it keeps its id when later sweeps add to
 * it. Among those it takes the one that shows it most directly, and then the least. */
static void join(cg_catalog_t *catalog, GHashTable *ages, cg_bug_t *a, cg_bug_t *b,
                 const char *rule)
{
    int order = CG_ORDER(g_hash_table_lookup(ages, a), g_hash_table_lookup(ages, b));
    cg_bug_t *kept = (order ? order : strcmp(a->id, b->id)) > 0 ? b : a;
    cg_bug_t *ended = kept == a ? b : a;
    cg_add_once(kept->join_rules, rule);
    CG_EACH_POINTER (const char, earlier, ended->join_rules)
        cg_add_once(kept->join_rules, earlier);
    while (ended->evidence->len) {
        cg_remember_id(catalog, ended->id, ended->evidence->pdata[0]);
        move_evidence(ended->evidence->pdata[0], kept);
    }
}

/* Every rule needs one build, and one pass, operation, unusual type or backend, so only those
 * findings are compared.
 */
static void join_by_cause(cg_catalog_t *catalog)
{
    g_autoptr(GPtrArray) joinable = g_ptr_array_new();
    g_autoptr(GHashTable) ages = g_hash_table_new(NULL, NULL);
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        guint before = joinable->len;
        add_joinable(bug, joinable);
        if (joinable->len > before)
            g_hash_table_insert(ages, (gpointer)bug,
                                GUINT_TO_POINTER(3 * first_record_of(catalog, bug) +
                                                 cg_indirectness(joinable->pdata[before])));
    }
    g_autoptr(GHashTable) groups = cg_groups_new();
    CG_EACH_POINTER (cg_evidence_t, evidence, joinable) {
        const cg_ir_summary_t *summary = &evidence->diagnosed->summary;
        const char *const traits[] = {
            culprit_of(evidence),
            *cg_guilty_pass(evidence->diagnosed->reduction) ? summary->name : "",
            summary->has_usual_element ? "" : summary->element, cg_crashed_shared_pass(evidence),
            evidence->backend->usage < CG_USAGE_MEDIUM ||
                    evidence->diagnosed->diagnosis->needs_triple
                ? evidence->backend->name
                : ""};
        for (size_t t = 0; t < G_N_ELEMENTS(traits); t++) {
            if (t && !*traits[t])
                continue;
            char *name = g_strjoin(" ", evidence->finding->config.build, traits[t], NULL);
            const GPtrArray *group = g_hash_table_lookup(groups, name);
            for (guint i = 0; group && i < group->len; i++) {
                const cg_evidence_t *other = group->pdata[i];
                const char *rule =
                    other->bug != evidence->bug ? cg_join_rule(evidence, other) : NULL;
                if (rule && !differ_in_history(catalog, evidence->bug, other->bug))
                    join(catalog, ages, evidence->bug, other->bug, rule);
            }
            cg_groups_add(groups, name, evidence);
        }
    }
}

/* The bugs that ANCHOR, an id and finding keys, stands for today. */
static GPtrArray *bugs_at(struct grouping *grouping, const cg_anchor_t *anchor)
{
    GPtrArray *bugs = g_ptr_array_new();
    cg_bug_t *named = g_hash_table_lookup(grouping->by_id, anchor->id);
    if (named && named->evidence->len)
        g_ptr_array_add(bugs, named);
    for (guint i = 0; i < anchor->keys->len; i++) {
        cg_evidence_t *evidence = cg_evidence_with_key(grouping->catalog, anchor->keys->pdata[i]);
        if (evidence) {
            cg_add_once(bugs, evidence->bug);
            cg_remember_id(grouping->catalog, anchor->id, evidence);
        }
    }
    return bugs;
}

/* The target keeps its own verdict, and does not become ignored because BUG was. */
static void merge(struct grouping *grouping, cg_bug_t *bug, const cg_anchor_t *target)
{
    g_autoptr(GPtrArray) targets = bugs_at(grouping, target);
    if (!targets->len || targets->pdata[0] == bug)
        return;
    cg_bug_t *into = targets->pdata[0];
    bug->marked.verdict = NULL;
    bug->marked.ignored = NULL;
    into->marked = cg_mark_values_over(into->marked, bug->marked);
    inherit_mark_keys(into, bug);
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence)
        evidence->is_merged = TRUE;
    while (bug->evidence->len)
        move_evidence(bug->evidence->pdata[bug->evidence->len - 1], into);
}

static void split(struct grouping *grouping, cg_bug_t *bug, const cg_stored_mark_t *mark)
{
    for (guint i = bug->evidence->len; i-- > 0;) {
        cg_evidence_t *evidence = bug->evidence->pdata[i];
        g_autofree char *qualifier = cg_split_qualifier(mark->split, evidence);
        if (qualifier)
            split_off(grouping, evidence, mark->bug.id, qualifier);
    }
}

static void apply_mark(struct grouping *grouping, const char *key, const cg_stored_mark_t *mark)
{
    g_autoptr(GPtrArray) bugs = bugs_at(grouping, &mark->bug);
    CG_EACH_POINTER (cg_bug_t, bug, bugs) {
        cg_add_once(bug->marks, key);
        bug->marked = cg_mark_values_over(mark->set, bug->marked);
        if (*mark->merge.id)
            merge(grouping, bug, &mark->merge);
        if (mark->split)
            split(grouping, bug, mark);
    }
}

static void apply_marks(struct grouping *grouping)
{
    GHashTable *marks = grouping->catalog->tables->stored[CG_TABLE_MARKS];
    g_autoptr(GList) keys = cg_table_keys(marks);
    for (const GList *key = keys; key; key = key->next)
        apply_mark(grouping, key->data, g_hash_table_lookup(marks, key->data));
}

/* Under the new pass manager the text may lack the pass that is part of an id. If all else fits
 * only one id, that is the failure's. */
static const char *id_with_pass(const cg_catalog_t *catalog, const cg_evidence_t *evidence)
{
    const cg_signature_t *own = evidence->signature;
    const char *id = NULL;
    g_autoptr(GPtrArray) rivals =
        own->pass_is_unknown ? cg_evidence_like(catalog, own) : g_ptr_array_new();
    CG_EACH_POINTER (const cg_evidence_t, rival, rivals) {
        const cg_signature_t *other = rival->signature;
        if (!*other->pass || rival->finding->config.build == evidence->finding->config.build ||
            !g_str_equal(other->backend, own->backend))
            continue;
        if (id && !g_str_equal(id, other->id))
            return own->id;
        id = other->id;
    }
    return id ? id : own->id;
}

/* Earlier rules gave it other ids, and so other ids to what was split off by cause. */
static void remember_ids(cg_catalog_t *catalog, cg_evidence_t *evidence)
{
    const cg_signature_t *signature = evidence->signature;
    const char *cause = cause_to_split_by(evidence);
    for (guint i = 0; i <= signature->former_count; i++) {
        const char *id = i ? signature->former_ids[i - 1] : signature->id;
        g_autofree char *split = *cause ? split_id(id, cause) : NULL;
        cg_remember_id(catalog, id, evidence);
        if (split)
            cg_remember_id(catalog, split, evidence);
    }
}

void cg_group_findings(cg_catalog_t *catalog)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    struct grouping grouping = {catalog, by_id};
    CG_EACH_POINTER (cg_evidence_t, evidence, catalog->tables->evidence) {
        move_evidence(evidence, bug_called(&grouping, id_with_pass(catalog, evidence)));
        remember_ids(catalog, evidence);
    }
    for (guint i = catalog->bugs->len; i-- > 0;) {
        if (has_several_causes(catalog->bugs->pdata[i]))
            split_by_cause(&grouping, catalog->bugs->pdata[i]);
    }
    split_by_history(&grouping);
    join_by_cause(catalog);
    apply_marks(&grouping);
}
