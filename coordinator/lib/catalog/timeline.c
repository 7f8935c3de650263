/* timeline.c - what a bug's reproducers do along the builds, oldest first. It tells a regression
 * from an old bug and from one that is already fixed, and which findings cannot be one bug. */
#include "coordinator/lib/catalog/internal.h"

static int compare_by_build(gconstpointer a, gconstpointer b, gpointer catalog)
{
    const cg_evidence_t *left = *(cg_evidence_t *const *)a;
    const cg_evidence_t *right = *(cg_evidence_t *const *)b;
    cg_side_t sides[] = {cg_side_of_evidence(left), cg_side_of_evidence(right)};
    int order = cg_builds_compare(catalog, &sides[0], &sides[1]);
    return order ? order : CG_ORDER(left->finding->key, right->finding->key);
}

/* A finding keeps one of the modules that show it, and on the next build perhaps another. Only a
 * replay shows that this one has not failed all along. */
static GPtrArray *member_continued_by(const cg_catalog_t *catalog, const GPtrArray *members,
                                      const cg_evidence_t *evidence)
{
    CG_EACH_POINTER (GPtrArray, member, members) {
        const cg_evidence_t *last = member->pdata[member->len - 1];
        const char *build = last->finding->config.build;
        if (build != evidence->finding->config.build && last->backend == evidence->backend &&
            g_str_equal(last->signature->id, evidence->signature->id) &&
            cg_evidence_presence(catalog, evidence, build).state != CG_PRESENCE_PASSES)
            return member;
    }
    return NULL;
}

GPtrArray *cg_bug_members(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if (!cg_evidence_is_noise(evidence) &&
            !(evidence->examination && evidence->examination->confirmation >= CG_FLAKY))
            g_ptr_array_add(sorted, evidence);
    }
    g_ptr_array_sort_with_data(sorted, compare_by_build, (gpointer)catalog);
    GPtrArray *members = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH_POINTER (cg_evidence_t, evidence, sorted) {
        const cg_evidence_t *first = evidence->owner ? evidence->owner : evidence;
        char *name =
            g_strjoin("\n", first->owner ? first->key : first->signature->id, first->backend->name,
                      first->finding->module, first->signature->function, NULL);
        GPtrArray *member = g_hash_table_lookup(by_name, name);
        member = member ? member : member_continued_by(catalog, members, evidence);
        if (!member)
            g_ptr_array_add(members, member = g_ptr_array_new());
        g_hash_table_insert(by_name, name, member);
        g_ptr_array_add(member, evidence);
    }
    return members;
}

cg_presence_state_t cg_member_presence(const cg_catalog_t *catalog, const GPtrArray *member,
                                       const char *build)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, member) {
        if (cg_is_shown_on(evidence, build))
            return CG_PRESENCE_FAILS;
    }
    cg_presence_state_t known = CG_PRESENCE_UNKNOWN;
    CG_EACH_POINTER (const cg_evidence_t, evidence, member) {
        cg_presence_state_t state = cg_evidence_presence(catalog, evidence, build).state;
        if (state != CG_PRESENCE_UNKNOWN && (known == CG_PRESENCE_UNKNOWN || state < known))
            known = state;
    }
    return known;
}

const cg_toolchain_t *cg_members_differ(const cg_catalog_t *catalog, const GPtrArray *members)
{
    gboolean has_failed = FALSE;
    for (guint i = 0; members->len > 1 && i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        gboolean seen[CG_PRESENCE_PASSES + 1] = {FALSE};
        CG_EACH_POINTER (const GPtrArray, member, members)
            seen[cg_member_presence(catalog, member, toolchain->build)] = TRUE;
        /* A later build on which it fails in another way has not fixed it. */
        if ((seen[CG_PRESENCE_FAILS] || (has_failed && seen[CG_PRESENCE_CHANGED])) &&
            seen[CG_PRESENCE_PASSES])
            return toolchain;
        has_failed |= seen[CG_PRESENCE_FAILS];
    }
    return NULL;
}

/* A member with a reduced module comes first. */
static void show_member_that_fails(const cg_catalog_t *catalog, cg_bug_t *bug, const char *build)
{
    cg_evidence_t *chosen = NULL;
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if ((chosen && !evidence->reduction) || cg_evidence_is_noise(evidence) ||
            cg_evidence_presence(catalog, evidence, build).state != CG_PRESENCE_FAILS)
            continue;
        chosen = evidence;
        if (evidence->reduction)
            break;
    }
    if (!chosen)
        return;
    g_ptr_array_remove(bug->evidence, chosen);
    g_ptr_array_insert(bug->evidence, 0, chosen);
    bug->best = chosen;
    bug->reduced = chosen->reduction ? chosen : NULL;
}

void cg_heed_newest_build(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    for (guint i = catalog->toolchains->len; i-- > 0 && bug->verdict == CG_VERDICT_BUG;) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (cg_bug_has_build(bug, toolchain->build))
            return;
        cg_presence_t presence =
            cg_bug_presence(catalog, bug, &(cg_side_t){NULL, toolchain->build, toolchain->version});
        if (presence.rejection && !bug->marked.verdict) {
            g_autofree char *reason = g_strdup_printf(
                "LLVM %s rejects the IR: %s", cg_toolchain_label(toolchain), presence.rejection);
            bug->verdict = CG_VERDICT_INVALID;
            bug->reason = g_intern_string(reason);
        }
        const cg_evidence_t *shown = bug->reduced ? bug->reduced : bug->best;
        if (presence.state == CG_PRESENCE_FAILS &&
            cg_evidence_presence(catalog, shown, toolchain->build).state != CG_PRESENCE_FAILS)
            show_member_that_fails(catalog, bug, toolchain->build);
        if (presence.state != CG_PRESENCE_UNKNOWN)
            return;
    }
}

/* To call a bug fixed takes all of its reproducers. To date it, one that passed is enough. */
static cg_presence_state_t state_on(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                    const cg_toolchain_t *toolchain, gboolean has_failed)
{
    cg_presence_state_t state = cg_presence_on(catalog, bug, toolchain);
    if (state == CG_PRESENCE_FAILS || has_failed || bug->confirmation >= CG_FLAKY)
        return state;
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (!cg_evidence_is_noise(evidence) &&
            cg_evidence_presence(catalog, evidence, toolchain->build).state == CG_PRESENCE_PASSES)
            return CG_PRESENCE_PASSES;
    }
    return state;
}

/* With IS_SHORT, a major version is enough unless two builds share it. */
static const char *name_of(const cg_catalog_t *catalog, const cg_toolchain_t *toolchain,
                           gboolean is_short)
{
    const cg_toolchain_t *all = (const cg_toolchain_t *)catalog->toolchains->data;
    const cg_toolchain_t *neighbours[] = {
        toolchain > all ? toolchain - 1 : NULL,
        toolchain + 1 < all + catalog->toolchains->len ? toolchain + 1 : NULL};
    gboolean shares_label = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(neighbours); i++) {
        is_short &= !neighbours[i] || neighbours[i]->major != toolchain->major;
        shares_label |= neighbours[i] && neighbours[i]->version == toolchain->version &&
                        neighbours[i]->revision == toolchain->revision;
    }
    if (is_short && strstr(toolchain->version, "git"))
        return "trunk";
    g_autofree char *name =
        is_short       ? g_strdup_printf("%u", toolchain->major)
        : shares_label ? g_strdup_printf("%s (build %.8s)", toolchain->version, toolchain->build)
                       : g_strdup(cg_toolchain_label(toolchain));
    return g_intern_string(name);
}

static char *phrase_of(const cg_catalog_t *catalog, const cg_bug_t *bug, gboolean is_short)
{
    static const char *const verbs[] = {[CG_PRESENCE_FAILS] = "fails",
                                        [CG_PRESENCE_CHANGED] = "fails in another way",
                                        [CG_PRESENCE_PASSES] = "passes"};
    GString *phrase = g_string_new(NULL);
    CG_EACH (const cg_stretch_t, stretch, bug->timeline) {
        g_string_append_printf(phrase, "%s%s on %s", phrase->len ? "; " : "", verbs[stretch->state],
                               name_of(catalog, stretch->first, is_short));
        if (stretch->builds > 1)
            g_string_append_printf(phrase, " %s %s", stretch->builds == 2 ? "and" : "to",
                                   name_of(catalog, stretch->last, is_short));
    }
    return g_string_free(phrase, FALSE);
}

/* If another build of the same version passes, the bug may be in a patch that no later release has
 * ever had. That such a release PASSES is then no fix. */
static gboolean is_of_own_patch(const cg_catalog_t *catalog, const cg_bug_t *bug,
                                const cg_stretch_t *passes)
{
    const char *version = passes[-1].last->version;
    return bug->regressed_after && bug->regressed_after->version == version &&
           passes->first->version != version &&
           cg_builds_in_sweep(catalog, passes[-1].last->build) && bug->status != CG_STATUS_FIXED;
}

void cg_trace_bug(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    const cg_toolchain_t *last_pass = NULL;
    cg_stretch_t *latest = NULL;
    gboolean has_failed = FALSE;
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        cg_presence_state_t state = state_on(catalog, bug, toolchain, has_failed);
        if (state == CG_PRESENCE_UNKNOWN)
            continue;
        if (!latest || latest->state != state) {
            g_array_append_vals(bug->timeline, &(cg_stretch_t){state, .first = toolchain}, 1);
            latest = &g_array_index(bug->timeline, cg_stretch_t, bug->timeline->len - 1);
        }
        latest->last = toolchain;
        latest->builds++;
        if (state == CG_PRESENCE_PASSES)
            last_pass = toolchain;
        if (state != CG_PRESENCE_FAILS)
            continue;
        bug->regressed_after = last_pass;
        if (!has_failed && cg_llvm_compare(catalog, cg_llvm_of(catalog, toolchain), bug->first) < 0)
            bug->first = cg_llvm_of(catalog, toolchain);
        if (!has_failed && last_pass)
            bug->last_good = cg_llvm_of(catalog, last_pass);
        has_failed = TRUE;
    }
    if (has_failed && latest->state == CG_PRESENCE_PASSES && !is_of_own_patch(catalog, bug, latest))
        bug->passes_from = latest->first;
    bug->history = phrase_of(catalog, bug, FALSE);
    bug->short_history = phrase_of(catalog, bug, TRUE);
}
