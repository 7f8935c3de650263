/* show_text.c - one bug as a page for the terminal. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/catalog/grown.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "corpus-tools/commands/show.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/tidy.h"

enum {
    FINDINGS_SHOWN = 8,
    PREAMBLE_BYTES = 400,
    CRASH_HEAD_LINES = 32,
    CRASH_TAIL_LINES = 4,
    MODULE_LINES = 60,
    LINE_WIDTH = 200
};

void cg_append_field(GString *out, const char *label, const char *value)
{
    g_autofree char *line = cg_text_line(value);
    if (*line)
        g_string_append_printf(out, "  %-10s%s\n", label, line);
}

#define add_field(out, label, ...) cg_append_field(out, label, cg_phrase(__VA_ARGS__))

static void add_status(const cg_shown_t *page)
{
    const cg_bug_t *bug = page->bug;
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
    add_field(page->out, "Status", "%s%s", text->str, bug->ignored ? "; ignored" : "");
    cg_append_field(page->out, "Since", cg_first_build_phrase(bug));
    if (bug->was)
        add_field(page->out, "Was", "%s  %s", bug->was->id, bug->was->title);
    if (bug->became)
        add_field(page->out, "Became", "%s  %s", bug->became->id, bug->became->title);
}

static void add_heading(const cg_shown_t *page)
{
    const cg_bug_t *bug = page->bug;
    GString *out = page->out;
    g_string_append_printf(out, "%s  %s\n\n", bug->id, cg_phrase_take(cg_text_line(bug->title)));
    add_field(out, "Verdict", "%s: %s", cg_verdict_name(bug->verdict), bug->reason);
    add_field(out, "Rank", "%s", bug->why);
    add_field(out, "Outcome", "%s; %s", cg_outcome_name(bug->best->signature->outcome),
              cg_confirmation_meaning(bug->confirmation));
    add_field(out, "Pass", "%s", bug->best->signature->pass);
    add_status(page);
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
    const char *origin = cg_grown_origin(page->finding->module);
    if (cg_is_grown_name(page->finding->module))
        add_field(out, "Grown", "its reproducer grew from %s", origin ? origin : "nothing");
    if (bug->best->signature->opaque && !bug->qualifier && !bug->is_diagnosed && bug->modules > 1)
        add_field(out, "Caution",
                  "this message can have several causes; a sweep's diagnosis tells them apart");
    const char *marked = cg_bug_link(bug) ? "" : bug->url;
    add_field(out, "Upstream", "%s", marked);
    for (guint i = 0; i < bug->links->len; i++)
        add_field(out, i || *marked ? "" : "Upstream", "%s",
                  cg_link_phrase(&g_array_index(bug->links, cg_match_t, i)));
    add_field(out, "Note", "%s", bug->note);
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(page->query->catalog, bug);
    for (guint i = 0; i < alike->len; i++) {
        const cg_bug_t *other = alike->pdata[i];
        add_field(out, i ? "" : "See also", "%s, perhaps a duplicate: %s", other->id, other->title);
    }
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

static void add_backends(const cg_shown_t *page)
{
    const cg_bug_t *bug = page->bug;
    g_string_append(page->out, "\nBackends\n");
    CG_EACH_POINTER (const char, backend, bug->backends) {
        const cg_evidence_t *evidence = evidence_on(bug, backend);
        if (!evidence)
            continue;
        const cg_finding_t *finding = evidence->finding;
        static const char *const statuses[] = {[CG_PRESENCE_FAILS] = "open",
                                               [CG_PRESENCE_CHANGED] = "changed",
                                               [CG_PRESENCE_UNKNOWN] = "unknown",
                                               [CG_PRESENCE_PASSES] = "fixed"};
        g_string_append_printf(
            page->out, "  %-12s finding %-5u LLVM %s  %-7s  %s\n",
            *backend ? cg_phrase_line(backend) : "(no target)", finding->number,
            cg_phrase_line(cg_llvm_label(cg_catalog_llvm(page->query->catalog, &finding->config))),
            statuses[cg_backend_presence(page->query->catalog, bug, backend)],
            cg_phrase_line(evidence->signature->title));
    }
    g_string_append_printf(page->out,
                           "  For one's crash text, reproducer and command: cgcorpus%s show %s "
                           "--finding N\n",
                           cg_store_flags(page->query->store), bug->id);
}

static void add_findings(const cg_shown_t *page)
{
    const GPtrArray *all = page->bug->evidence;
    guint shown = page->full ? all->len : MIN(all->len, FINDINGS_SHOWN);
    g_string_append(page->out, "\nFindings (--finding N shows one)\n");
    for (guint i = 0; i < shown; i++) {
        const cg_evidence_t *evidence = all->pdata[i];
        const cg_finding_t *finding = evidence->finding;
        add_field(page->out, cg_phrase("%u", finding->number),
                  "LLVM %s  %s  %" G_GUINT64_FORMAT " job%s  %s%s%s",
                  cg_llvm_label(cg_catalog_llvm(page->query->catalog, &finding->config)),
                  cg_config_target(&finding->config), evidence->jobs, cg_plural(evidence->jobs),
                  finding->module, *finding->foreign ? ", with " : "", finding->foreign);
    }
    if (shown < all->len)
        add_field(page->out, "", "... and %u more (--full)", all->len - shown);
}

/* Appends the first HEAD and the last TAIL lines of TEXT. */
static void add_block(const cg_shown_t *page, const char *text, guint head, guint tail)
{
    g_autofree char *safe = g_strchomp(cg_text_block(text));
    g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
    guint count = g_strv_length(lines);
    for (guint i = 0; i < count; i++) {
        if (!page->full && i == head && count > head + tail + 1) {
            g_string_append_printf(page->out, "  ... %u more lines (--full)\n",
                                   count - head - tail);
            i = count - tail - 1;
            continue;
        }
        gboolean cut = !page->full && g_utf8_strlen(lines[i], -1) > LINE_WIDTH;
        if (cut)
            *g_utf8_offset_to_pointer(lines[i], LINE_WIDTH) = '\0';
        g_string_append_printf(page->out, "%s%s%s\n", *lines[i] ? "  " : "", lines[i],
                               cut ? "..." : "");
    }
}

/* Skips long warnings and dumps before the failure, which starts at its message or its stack dump,
 * whichever comes first: for a hang or a signal, the message comes last. */
static const char *start_of_crash(const cg_shown_t *page)
{
    const char *text = page->finding->text;
    const char *message = page->signature->message;
    const char *start = *message ? strstr(text, message) : NULL;
    const char *dump = strstr(text, "Stack dump:");
    if (!start || (dump && dump < start))
        start = dump;
    if (!start || start - text < PREAMBLE_BYTES)
        return text;
    while (start > text && start[-1] != '\n')
        start--;
    const char *rest = strchrnul(start, '\n');
    return rest[strspn(rest, "\n")] ? start : text;
}

static void add_crash(const cg_shown_t *page)
{
    const char *start = page->full ? page->finding->text : start_of_crash(page);
    g_string_append(page->out, "\nCrash text\n");
    if (start > page->finding->text)
        g_string_append(page->out, "  ... earlier output (--full)\n");
    add_block(page, start, CRASH_HEAD_LINES, CRASH_TAIL_LINES);
}

/* The failing function with what it uses, or else the whole module, without comments. */
static void add_essence(const cg_shown_t *page)
{
    const char *function = page->signature->function;
    g_autofree char *plain = cg_tidy_comments(page->module);
    g_autofree char *isolated = cg_tidy_isolate(plain, function, page->finding->config.triple);
    gboolean is_cut = !g_str_equal(isolated, plain);
    g_autofree char *used = is_cut ? cg_tidy_unused(isolated) : g_strdup(plain);
    g_autofree char *spaced = cg_tidy_spacing(used);
    add_block(page, spaced, MODULE_LINES, 0);
    if (is_cut)
        g_string_append_printf(page->out, "  ... only @%s and what it uses (--full)\n",
                               cg_phrase_line(function));
}

static void add_reproducer(const cg_shown_t *page)
{
    GString *out = page->out;
    gboolean is_reduced = page->bug->reduced && !page->chosen;
    g_string_append_printf(out, "\nReproducer (%s, %s, from %s)\n",
                           is_reduced ? "reduced" : "as compiled",
                           cg_phrase_count(g_bytes_get_size(page->finding->reproducer), "byte"),
                           cg_phrase_take(cg_text_line(page->finding->module)));
    if (page->module && !is_reduced && !page->full)
        add_essence(page);
    else
        add_block(page, page->module ? page->module : "(bitcode that no LLVM here can print)",
                  MODULE_LINES, 0);

    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    g_autofree char *running =
        cg_reproducer_command(page->query->catalog, page->bug, page->finding);
    g_autofree char *commands = cg_text_block(cg_phrase(
        "  cgcorpus%s show %s%s -o %s\n  %s\n", cg_store_flags(page->query->store), page->bug->id,
        page->chosen ? cg_phrase(" --finding %s", page->chosen) : "", file, running));
    g_string_append_printf(out, "\nTo reproduce\n%s", commands);
    g_string_append_printf(out, "\nTo %s\n  cgcorpus%s reduce %s -o bug-%s\n",
                           page->bug->reduced ? "draft a report" : "reduce it and draft a report",
                           cg_store_flags(page->query->store), page->bug->id, page->bug->id);
}

void cg_show_text(cg_shown_t *page)
{
    g_autoptr(GString) out = page->out = g_string_new(NULL);
    add_heading(page);
    cg_show_grid(out, page->query->catalog, page->bug, page->full);
    if (page->bug->backends->len > 1)
        add_backends(page);
    if (page->bug->evidence->len > MAX(page->bug->backends->len, 1) ||
        (page->full && page->bug->evidence->len > 1))
        add_findings(page);
    add_crash(page);
    add_reproducer(page);
    fputs(out->str, stdout);
}
