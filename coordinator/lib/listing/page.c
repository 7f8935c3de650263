/* page.c - what `show` says of one bug, but for its crash text and reproducer. */
#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"

static CG_DEFINE_RECORD(cg_finding_row, "a finding", CG_FIELD(cg_finding_row_t, number),
                        CG_NAMED("llvm", cg_finding_row_t, llvm.version, FALSE),
                        CG_FIELDS(cg_finding_row_t, target, module, foreign, site, count),
                        CG_OPTIONAL(cg_finding_row_t, llvm.revision));

static CG_DEFINE_RECORD(cg_bug_page, "a bug's page",
                        CG_FIELDS(cg_bug_page_t, id, object, heading, backends, lookalikes),
                        CG_OPTIONAL(cg_bug_page_t, backend_lines),
                        CG_LIST(cg_bug_page_t, findings, &cg_finding_row_record, FALSE),
                        CG_OPTIONAL(cg_bug_page_t, reduced),
                        CG_OPTIONAL(cg_bug_page_t, reduced_module));

G_GNUC_PRINTF(3, 4) static void add_field(GString *out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cg_append_field(out, label, value);
}

static void add_status(GString *out, const cg_bug_t *bug)
{
    g_autoptr(GString) text = g_string_new(cg_status_name(bug->status));
    if (*bug->fixed.version)
        g_string_append_printf(text, bug->status == CG_STATUS_FIXED ? " in LLVM %s" : ", %s passed",
                               cg_llvm_label(bug->fixed));
    g_string_append_printf(text, "; seen in LLVM %s", cg_llvm_label(bug->first));
    if (!g_str_equal(cg_llvm_label(bug->first), cg_llvm_label(bug->last)))
        g_string_append_printf(text, " to %s", cg_llvm_label(bug->last));
    if (bug->first_sweep != bug->last_sweep)
        g_string_append_printf(text, ", first in sweep %u, last", bug->first_sweep);
    if (bug->last_sweep)
        g_string_append_printf(text, " in sweep %u", bug->last_sweep);
    add_field(out, "Status", "%s%s", text->str, bug->ignored ? "; ignored" : "");
    const cg_stretch_t *oldest = bug->timeline->len ? (cg_stretch_t *)bug->timeline->data : NULL;
    if (bug->timeline->len > 1 || (oldest && oldest->builds > 1))
        cg_append_field(out, "History", bug->history);
    for (guint i = 0; i < bug->join_rules->len; i++)
        cg_append_field(out, i ? "" : "Joined", bug->join_rules->pdata[i]);
    if (bug->was)
        add_field(out, "Was", "%s  %s", bug->was->id, bug->was->title);
    if (bug->became)
        add_field(out, "Became", "%s  %s", bug->became->id, bug->became->title);
}

static void add_commits(GString *out, const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
        cg_append_field(out, cg_goal_labels[goal], cg_phrase_bisection(bug->bisections[goal]));
        if (!*cg_bug_commit(bug, goal))
            continue;
        const cg_commit_t *commit = &bug->bisections[goal]->commit;
        add_field(out, "", "written by %s", commit->author);
        cg_append_field(out, "", commit->url);
        cg_append_field(out, "", commit->pull_request_url);
        CG_EACH_POINTER (const cg_bug_t, other, catalog->bugs) {
            if (goal == CG_FIRST_BAD && other != bug && cg_bug_commit(other, goal) == commit->hash)
                add_field(out, "", "which also broke %s  %s", other->id, other->title);
        }
    }
}

static char *heading_of(const cg_catalog_t *catalog, const cg_bug_t *bug, const GPtrArray *alike)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s  ", bug->id);
    cg_append_text(out, bug->title, G_MAXLONG);
    g_string_append(out, "\n\n");
    add_field(out, "Verdict", "%s: %s", cg_verdict_name(bug->verdict), bug->reason);
    add_field(out, "Rank", "%s", bug->why);
    add_field(out, "Outcome", "%s; %s", cg_outcome_name(bug->best->signature->outcome),
              cg_confirmation_meaning(bug->confirmation));
    add_field(out, "Pass", "%s", bug->best->signature->pass);
    add_status(out, bug);
    add_commits(out, catalog, bug);
    g_auto(GStrv) twins = cg_verifier_lines(bug);
    for (guint i = 0; twins[i]; i++)
        add_field(out, i ? "" : "Verifier", "%s", twins[i]);
    add_field(out, "Count", "%s of %s; %s in the latest sweep", cg_phrase_count(bug->jobs, "job"),
              cg_phrase_count(bug->modules, "module"), cg_phrase_count(bug->sweep_jobs, "job"));
    for (guint i = 0; i < bug->examples->len; i++)
        add_field(out, i ? "" : "Modules", "%s", (char *)bug->examples->pdata[i]);
    if (bug->sweep_modules > bug->examples->len)
        add_field(out, "", "... and %" G_GUINT64_FORMAT " more ('results' has them all)",
                  bug->sweep_modules - bug->examples->len);
    if (bug->best->signature->opaque && !bug->qualifier && !bug->is_diagnosed && bug->modules > 1)
        add_field(out, "Caution",
                  "this message can have several causes; a sweep's diagnosis tells them apart");
    const char *marked = cg_bug_link(bug) ? "" : bug->url;
    add_field(out, "Upstream", "%s", marked);
    for (guint i = 0; i < bug->links->len; i++)
        add_field(out, i || *marked ? "" : "Upstream", "%s",
                  cg_link_phrase(&g_array_index(bug->links, cg_match_t, i)));
    add_field(out, "Note", "%s", bug->note);
    for (guint i = 0; i < alike->len; i++) {
        const cg_bug_t *other = alike->pdata[i];
        add_field(out, i ? "" : "See also", "%s, perhaps a duplicate: %s", other->id, other->title);
    }
    return g_string_free(out, FALSE);
}

/* The best finding of BACKEND, or NULL. */
static const cg_evidence_t *evidence_on(const cg_bug_t *bug, const char *backend)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (g_str_equal(cg_backend_of(evidence->finding->config.triple), backend))
            return evidence;
    }
    return NULL;
}

static char *backend_lines_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GString *out = g_string_new(NULL);
    CG_EACH_POINTER (const char, backend, bug->backends) {
        const cg_evidence_t *evidence = evidence_on(bug, backend);
        if (!evidence)
            continue;
        g_autofree char *line =
            g_strdup_printf("  %-12s finding %-5u LLVM %s  %s", backend, evidence->finding->number,
                            cg_llvm_label(cg_catalog_llvm(catalog, &evidence->finding->config)),
                            evidence->signature->title);
        cg_append_text(out, line, G_MAXLONG);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

cg_bug_page_t *cg_bug_page_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_bug_page_t *page = cg_record_new(&cg_bug_page_record);
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(catalog, bug);
    page->id = g_intern_string(bug->id);
    page->object = cg_bug_to_json(bug);
    page->lookalikes = cg_bug_ids(alike);
    page->heading = heading_of(catalog, bug, alike);
    page->backend_lines = bug->backends->len > 1 ? backend_lines_of(catalog, bug) : NULL;
    page->grid = cg_bug_grid(catalog, bug);
    CG_EACH_POINTER (char, backend, bug->backends)
        g_ptr_array_add(page->backends, backend);
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const cg_finding_t *finding = evidence->finding;
        cg_finding_row_t row = {finding->number,
                                cg_catalog_llvm(catalog, &finding->config),
                                cg_config_target(&finding->config),
                                g_intern_string(finding->module),
                                g_intern_string(finding->foreign),
                                g_intern_string(evidence->signature->code_offset),
                                evidence->jobs};
        g_array_append_val(page->findings, row);
    }
    if (bug->reduced) {
        g_autoptr(cg_finding_t) reduced = cg_bug_reproducer(bug, NULL, NULL);
        page->reduced = cg_record_to_json(&cg_finding_record, reduced);
        page->reduced_module = cg_bytes_to_string(reduced->reproducer);
    }
    return page;
}

void cg_bug_page_free(cg_bug_page_t *page)
{
    g_clear_pointer(&page->grid, g_array_unref);
    cg_record_unref(page);
}

/* A grid has hundreds of squares, which as JSON would make the index slow to write. */
void cg_bug_page_encode(const cg_bug_page_t *page, GByteArray *out)
{
    g_autoptr(json_t) document = cg_record_to_json(&cg_bug_page_record, page);
    cg_put_json(out, document);
    CG_EACH (const cg_square_t, square, page->grid) {
        const char *const names[] = {square->llvm.version, square->llvm.revision, square->target,
                                     square->level};
        const guint32 numbers[] = {square->isel,
                                   square->hit,
                                   square->passed,
                                   square->failed_otherwise,
                                   square->not_compiled,
                                   square->is_pipeline,
                                   square->is_optimized_first};
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            cg_put_string(out, names[i]);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            cg_put_number(out, numbers[i]);
    }
}

cg_bug_page_t *cg_bug_page_decode(GBytes *bytes)
{
    cg_reader_t in = cg_reader_of(bytes);
    g_autoptr(json_t) document = cg_get_json(&in);
    cg_bug_page_t *page = cg_record_read(&cg_bug_page_record, document, NULL);
    if (page)
        page->grid = g_array_new(FALSE, FALSE, sizeof(cg_square_t));
    while (page && cg_reader_has_more(&in)) {
        const char *names[4];
        guint32 numbers[7];
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
            g_autofree char *name = cg_get_string(&in);
            names[i] = g_intern_string(name);
        }
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            numbers[i] = cg_get_at_most(&in, G_MAXINT32);
        cg_square_t square = {{names[0], names[1]}, names[2],       names[3],   numbers[0],
                              numbers[1],           numbers[2],     numbers[3], numbers[4],
                              numbers[5] != 0,      numbers[6] != 0};
        g_array_append_val(page->grid, square);
    }
    return page;
}
