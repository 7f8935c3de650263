#include "coordinator/lib/listing/upstream.h"

#include "proto/base/text.h"

static const char *take_line(char *text)
{
    g_autofree char *owned = text;
    g_autofree char *line = cg_text_line(owned);
    return g_intern_string(line);
}

const char *cg_link_phrase(const cg_match_t *link)
{
    cg_filed_state_t state = link->report->state;
    return take_line(g_strdup_printf("%s (%s%s%s: %s)", link->report->address,
                                     state ? cg_filed_state_names[state] : "", state ? "; " : "",
                                     cg_certainty_name(link->certainty), link->why));
}

const char *cg_known_label(const cg_bug_t *bug)
{
    const cg_match_t *link = cg_bug_link(bug);
    if (!link)
        return bug->is_reported ? "known" : "";
    return take_line(g_strconcat(link->certainty == CG_CERTAIN ? "known" : "likely known",
                                 link->report->state == CG_FILED_CLOSED ? ", closed" : "", NULL));
}

static void append_counts(GString *out, const cg_catalog_t *catalog)
{
    guint counts[2] = {0};
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug) && bug->status != CG_STATUS_FIXED &&
            bug->status != CG_STATUS_CHANGED)
            counts[bug->is_reported]++;
    }
    g_string_append_printf(
        out, "Against %u report%s of the tracker: %u open bug%s unreported, and %u known.\n",
        catalog->filed->len, cg_plural(catalog->filed->len), counts[FALSE],
        cg_plural(counts[FALSE]), counts[TRUE]);
}

static void append_outdated(GString *out, const cg_catalog_t *catalog, cg_filed_state_t state,
                            guint most)
{
    guint count = 0;
    CG_EACH_POINTER (const cg_filed_t, report, catalog->filed) {
        if (report->state != state || !cg_filed_is_outdated(report))
            continue;
        if (!count)
            g_string_append(out, state == CG_FILED_OPEN ? "Open reports that no longer reproduce:\n"
                                                        : "Closed reports that still reproduce:\n");
        if (count++ < most)
            g_string_append_printf(out, "  %s\n",
                                   take_line(g_strdup_printf("%s  on LLVM %s  %s", report->address,
                                                             report->llvm, report->title)));
    }
    if (count > most)
        g_string_append_printf(out, "  ... and %u more; 'cgcorpus link' lists all\n", count - most);
}

void cg_lines_of_upstream(GString *out, const cg_catalog_t *catalog, guint most)
{
    if (catalog->filed->len)
        append_counts(out, catalog);
    append_outdated(out, catalog, CG_FILED_OPEN, most);
    append_outdated(out, catalog, CG_FILED_CLOSED, most);
}

json_t *cg_filed_to_json(const cg_filed_t *report)
{
    return json_pack("{so so ss ss so so}", "url", cg_json_text(report->address), "title",
                     cg_json_text(report->title), "state", cg_filed_state_names[report->state],
                     "result", cg_rerun_names[report->rerun], "llvm",
                     cg_json_text(*report->llvm ? report->llvm : NULL), "remark",
                     cg_json_text(*report->remark ? report->remark : NULL));
}

json_t *cg_links_to_json(const cg_bug_t *bug)
{
    json_t *array = json_array();
    CG_EACH (const cg_match_t, link, bug->links) {
        json_t *object = cg_filed_to_json(link->report);
        json_object_set_new(object, "certainty", json_string(cg_certainty_name(link->certainty)));
        json_object_set_new(object, "why", json_string(link->why));
        json_array_append_new(array, object);
    }
    return array;
}
