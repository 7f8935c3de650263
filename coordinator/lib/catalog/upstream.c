#include "coordinator/lib/catalog/upstream.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"

const char *cg_certainty_name(cg_certainty_t certainty)
{
    static const char *const names[] = {"unrelated", "possible", "likely", "certain"};
    return names[certainty];
}

const cg_match_t *cg_bug_link(const cg_bug_t *bug)
{
    const cg_match_t *best = bug->links->len ? &g_array_index(bug->links, cg_match_t, 0) : NULL;
    return best && best->certainty >= CG_LIKELY ? best : NULL;
}

gboolean cg_bug_is_known(const cg_bug_t *bug)
{
    return *bug->url || cg_bug_link(bug);
}

gboolean cg_filed_is_outdated(const cg_filed_t *report)
{
    return (report->state == CG_FILED_OPEN && report->rerun == CG_RERUN_PASSES) ||
           (report->state == CG_FILED_CLOSED && report->rerun == CG_RERUN_REPRODUCES);
}

static gboolean has_operations(const cg_filed_crash_t *crash, const char *cause)
{
    g_auto(GStrv) names = g_strsplit(cause, " ", -1);
    for (char **name = names; *name; name++) {
        if (!g_ptr_array_find_with_equal_func(crash->operations, *name, g_str_equal, NULL))
            return FALSE;
    }
    return TRUE;
}

/* Several causes give this text, so something else must agree too. */
static cg_match_t weigh_vague(const cg_filed_t *report, const cg_filed_crash_t *crash,
                              const cg_evidence_t *evidence)
{
    const cg_signature_t *own = evidence->signature;
    const char *cause = cg_evidence_cause(evidence);
    if (*cause && *crash->build && crash->operations->len == 1 &&
        cg_signature_has_id(own, crash->id) && has_operations(crash, cause))
        return (cg_match_t){report, CG_CERTAIN, "its module fails this way"};
    if (*cause && crash->operations->len)
        return (cg_match_t){report, has_operations(crash, cause) ? CG_LIKELY : CG_UNRELATED,
                            "it fails alike, and has the operation at fault"};
    if (crash->build == evidence->finding->config.build) {
        if (own->outcome == CG_SIGNAL && *own->code_offset &&
            g_str_equal(own->code_offset, crash->code_offset))
            return (cg_match_t){report, CG_CERTAIN, "its module crashes at the same address"};
        if (*own->function && g_str_equal(own->function, crash->function) &&
            g_str_equal(own->backend, crash->backend))
            return (cg_match_t){report, CG_LIKELY, "its module fails alike, in the same function"};
    }
    /* A stripped build does not name the culprit, but it names the frames around it. */
    if (own->blames_caller && crash->frames->len && *own->frames)
        return (cg_match_t){report, CG_LIKELY, "it fails alike, with a stack that fits"};
    return (cg_match_t){report, CG_POSSIBLE, "it fails alike, but several causes do"};
}

/* CRASH and EVIDENCE are the same failure, as far as their text tells. */
static cg_match_t weigh(const cg_filed_t *report, const cg_filed_crash_t *crash,
                        const cg_evidence_t *evidence)
{
    gboolean is_exact = cg_signature_has_id(evidence->signature, crash->id);
    cg_match_t link = {report, CG_LIKELY,
                       is_exact ? "its crash text is this bug's" : "its crash text fits this bug"};
    if (crash->opaque || evidence->signature->opaque)
        link = weigh_vague(report, crash, evidence);
    else if (*crash->build)
        link = (cg_match_t){report, is_exact ? CG_CERTAIN : CG_LIKELY, "its module fails this way"};
    else if (!is_exact && (!*crash->backend && !crash->shared) && !crash->frames->len)
        link = (cg_match_t){report, CG_POSSIBLE, "it has this message, but names no backend"};
    /* Whoever fixes an open report will meet this failure too. */
    if (crash->is_changed && link.certainty >= CG_LIKELY)
        return (cg_match_t){report, report->state == CG_FILED_CLOSED ? CG_POSSIBLE : CG_LIKELY,
                            "its module fails this way, but it reports another failure"};
    if (link.certainty && !*crash->build &&
        g_ptr_array_find(report->passes_on, evidence->finding->config.build, NULL))
        return (cg_match_t){report, CG_POSSIBLE, "its crash text fits, but its module compiles"};
    return link;
}

/* A bug has one link for each report: the surest. */
static void add_link(cg_bug_t *bug, cg_match_t link)
{
    CG_EACH (cg_match_t, other, bug->links) {
        if (other->report != link.report)
            continue;
        if (link.certainty > other->certainty)
            *other = link;
        return;
    }
    if (link.certainty)
        g_array_append_val(bug->links, link);
}

static void link_report(const cg_catalog_t *catalog, const cg_filed_t *report)
{
    CG_EACH (const cg_filed_crash_t, crash, report->crashes) {
        g_autoptr(cg_signature_t) signature = cg_filed_signature(crash);
        g_autoptr(GPtrArray) alike = cg_evidence_like(catalog, signature);
        CG_EACH_POINTER (const cg_evidence_t, evidence, alike) {
            if (evidence->bug)
                add_link(evidence->bug, weigh(report, crash, evidence));
        }
    }
}

static void inherit_links(cg_bug_t *bug, const cg_bug_t *other, const char *why)
{
    if (!other || other == bug)
        return;
    CG_EACH (const cg_match_t, link, other->links)
        add_link(bug, (cg_match_t){link->report, MIN(link->certainty, CG_LIKELY), why});
}

/* The surest first, then open ones, then the oldest. */
static int compare_links(gconstpointer a, gconstpointer b)
{
    const cg_match_t *left = a;
    const cg_match_t *right = b;
    int order = CG_ORDER(right->certainty, left->certainty);
    if (!order)
        order = CG_ORDER(left->report->state == CG_FILED_CLOSED,
                         right->report->state == CG_FILED_CLOSED);
    return order ? order : strverscmp(left->report->address, right->report->address);
}

/* A user's URL decides, and removing it says that the bug is not reported. */
static void settle(cg_bug_t *bug)
{
    for (guint i = bug->links->len; bug->marked.url && i-- > 0;) {
        cg_match_t *link = &g_array_index(bug->links, cg_match_t, i);
        if (g_str_equal(link->report->address, bug->marked.url))
            *link = (cg_match_t){link->report, CG_CERTAIN, "marked so by a user"};
        else
            link->certainty = CG_POSSIBLE;
    }
    g_array_sort(bug->links, compare_links);
    const cg_match_t *best = cg_bug_link(bug);
    if (best && cg_is_web_address(best->report->address))
        bug->url = best->report->address;
}

void cg_link_upstream(cg_catalog_t *catalog)
{
    GHashTable *stored = catalog->tables->stored[CG_TABLE_UPSTREAM];
    g_autoptr(GList) addresses = cg_table_keys(stored);
    for (const GList *address = addresses; address; address = address->next) {
        cg_filed_t *report = g_hash_table_lookup(stored, address->data);
        g_ptr_array_add(catalog->filed, report);
        link_report(catalog, report);
    }
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        inherit_links(bug, bug->was, "it is what this bug was on an older LLVM");
        inherit_links(bug, bug->unverified, "it is what this bug shows without the verifier");
    }
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        settle(bug);
        bug->is_reported = catalog->filed->len && cg_bug_is_known(bug);
    }
}
