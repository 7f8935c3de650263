/* show.c - cgcorpus show: all that is known of one bug. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "coordinator/catalog/lines.h"
#include "corpus-tools/command.h"
#include "corpus-tools/query.h"
#include "corpus-tools/show_grid.h"
#include "proto/backend.h"
#include "proto/text.h"
#include "worker/corpus/corpus.h"
#include "worker/exec/executor.h"

static const char usage[] = "show ID [--json | --reproducer | -o FILE]";

enum {
    FINDINGS_SHOWN = 8,
    CRASH_LINES = 36,
    MODULE_LINES = 60,
    LINE_WIDTH = 200
};

static const char *const confirmations[CG_CONFIRMATIONS] = {
    [CG_CONFIRMED] = "confirmed under the stock tool",
    [CG_UNEXAMINED] = "not rerun under the stock tool",
    [CG_FLAKY] = "flaky: the stock tool does not always fail this way",
    [CG_RUNNER_ONLY] = "runner-only: the stock tool does not fail this way",
};

struct page {
    const cg_query_t *query;
    const cg_bug_t *bug;
    const cg_finding_t *finding; /* with the reproducer to show */
    const char *chosen;          /* the value of --finding, or NULL */
    gboolean full;
    GString *out;
};

static gboolean is_reduced(const struct page *page)
{
    return page->bug->reduced && !page->chosen;
}

/* The reproducer as text, or NULL for bitcode whose LLVM is not there to print it. */
static char *module_text(const struct page *page)
{
    const cg_finding_t *finding = page->finding;
    g_auto(cg_run_t) run = {0};
    GBytes *module = finding->reproducer;
    if (cg_is_bitcode(module)) {
        const cg_toolchain_t *toolchain =
            cg_query_toolchain(page->query, finding->config.build, NULL);
        g_autoptr(cg_executor_t) executor = toolchain ? cg_executor_new(toolchain) : NULL;
        if (!executor || !cg_executor_print(executor, module, finding->limits, &run, NULL) ||
            !run.module)
            return NULL;
        module = run.module;
    }
    gsize size = 0;
    const char *bytes = g_bytes_get_data(module, &size);
    return size ? g_strndup(bytes, size) : g_strdup("");
}

static char *tool_command(const struct page *page)
{
    const cg_config_t *config = &page->finding->config;
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(page->query->catalog, config->build);
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    return cg_config_command(config, toolchain ? toolchain->tools : NULL, file);
}

static char *saving_command(const struct page *page)
{
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    return g_strdup_printf("cgcorpus%s show %s%s%s -o %s", cg_store_flags(page->query->store),
                           page->bug->id, page->chosen ? " --finding " : "",
                           page->chosen ? page->chosen : "", file);
}

G_GNUC_PRINTF(3, 4) static void add_field(GString *out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!*value)
        return;
    g_string_append_printf(out, "  %-10s", label);
    cg_append_text(out, value, G_MAXLONG);
    g_string_append_c(out, '\n');
}

static void add_status(const struct page *page)
{
    const cg_bug_t *bug = page->bug;
    g_autoptr(GString) text = g_string_new(cg_status_name(bug->status));
    if (*bug->fixed_version)
        g_string_append_printf(text, bug->status == CG_STATUS_FIXED ? " in LLVM %s" : ", %s passed",
                               bug->fixed_version);
    g_string_append_printf(text, "; seen in LLVM %s", bug->first_version);
    if (!g_str_equal(bug->first_version, bug->last_version))
        g_string_append_printf(text, " to %s", bug->last_version);
    if (bug->first_sweep)
        g_string_append_printf(text, ", first in sweep %u, last in sweep %u", bug->first_sweep,
                               bug->last_sweep);
    add_field(page->out, "Status", "%s%s", text->str, bug->ignored ? "; ignored" : "");
    if (bug->was)
        add_field(page->out, "Was", "%s  %s", bug->was->id, bug->was->title);
    if (bug->became)
        add_field(page->out, "Became", "%s  %s", bug->became->id, bug->became->title);
}

static void add_heading(const struct page *page)
{
    const cg_bug_t *bug = page->bug;
    GString *out = page->out;
    g_string_append_printf(out, "%s  ", bug->id);
    cg_append_text(out, bug->title, G_MAXLONG);
    g_string_append(out, "\n\n");
    add_field(out, "Verdict", "%s: %s", cg_verdict_name(bug->verdict), bug->reason);
    add_field(out, "Outcome", "%s, %s", cg_outcome_name(bug->best->signature->outcome),
              confirmations[bug->confirmation]);
    add_field(out, "Pass", "%s", bug->best->signature->pass);
    add_status(page);
    g_autoptr(GString) spread = g_string_new(NULL);
    cg_append_count(spread, bug->jobs, "job");
    cg_append_count(g_string_append(spread, " of "), bug->modules, "module");
    cg_append_count(g_string_append(spread, "; "), bug->sweep_jobs, "job");
    add_field(out, "Count", "%s in the latest sweep", spread->str);
    for (guint i = 0; i < bug->examples->len; i++)
        add_field(out, i ? "" : "Modules", "%s", (char *)bug->examples->pdata[i]);
    if (bug->sweep_modules > bug->examples->len)
        add_field(out, "", "... and %" G_GUINT64_FORMAT " more ('results' has them all)",
                  bug->sweep_modules - bug->examples->len);
    add_field(out, "Upstream", "%s", bug->url);
    add_field(out, "Note", "%s", bug->note);
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(page->query->catalog, bug);
    for (guint i = 0; i < alike->len; i++) {
        const cg_bug_t *other = alike->pdata[i];
        add_field(out, i ? "" : "See also", "%s, perhaps a duplicate: %s", other->id, other->title);
    }
}

static void add_findings(const struct page *page)
{
    const GPtrArray *all = page->bug->evidence;
    guint shown = page->full ? all->len : MIN(all->len, FINDINGS_SHOWN);
    g_string_append(page->out, "\nFindings (--finding N shows one)\n");
    for (guint i = 0; i < shown; i++) {
        const cg_evidence_t *evidence = all->pdata[i];
        const cg_finding_t *finding = evidence->finding;
        g_autofree char *number = g_strdup_printf("%u", finding->number);
        add_field(page->out, number, "LLVM %s  %s  %" G_GUINT64_FORMAT " job%s  %s%s%s",
                  finding->config.llvm, cg_config_target(&finding->config), evidence->jobs,
                  cg_plural(evidence->jobs), finding->module, *finding->foreign ? ", with " : "",
                  finding->foreign);
    }
    if (shown < all->len)
        add_field(page->out, "", "... and %u more (--full)", all->len - shown);
}

/* A crash text is cut in the middle, because a verifier's complaint follows its long dump. */
static void add_block(const struct page *page, const char *text, guint head, guint tail)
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

/* Where the line with the failure's message starts: warnings and dumps may come before it. */
static const char *start_of_crash(const cg_finding_t *finding)
{
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    const char *start = strstr(finding->text, signature->message);
    while (start && start > finding->text && start[-1] != '\n')
        start--;
    return start ? start : finding->text;
}

static void add_crash(const struct page *page)
{
    const char *start = page->full ? page->finding->text : start_of_crash(page->finding);
    g_string_append(page->out, "\nCrash text\n");
    if (start > page->finding->text)
        g_string_append(page->out, "  ... earlier output (--full)\n");
    add_block(page, start, CRASH_LINES - 4, 4);
}

static void add_reproducer(const struct page *page)
{
    GString *out = page->out;
    g_string_append_printf(out, "\nReproducer (%s, ", is_reduced(page) ? "reduced" : "as compiled");
    cg_append_count(out, g_bytes_get_size(page->finding->reproducer), "byte");
    g_string_append(out, ", from ");
    cg_append_text(out, page->finding->module, G_MAXLONG);
    g_string_append(out, ")\n");
    g_autofree char *text = module_text(page);
    add_block(page, text ? text : "(bitcode that no LLVM here can print)", MODULE_LINES, 0);

    g_autofree char *saving = saving_command(page);
    g_autofree char *running =
        cg_reproducer_command(page->query->catalog, page->bug, page->finding);
    g_autofree char *both = g_strdup_printf("  %s\n  %s\n", saving, running);
    g_autofree char *commands = cg_text_block(both);
    g_string_append_printf(out, "\nTo reproduce\n%s", commands);
    g_string_append_printf(out, "\nTo %s\n  cgcorpus%s reduce %s -o bug-%s\n",
                           page->bug->reduced ? "draft a report" : "reduce it and draft a report",
                           cg_store_flags(page->query->store), page->bug->id, page->bug->id);
}

static json_t *grid_json(const struct page *page)
{
    g_autoptr(GArray) grid = cg_bug_grid(page->query->catalog, page->bug);
    json_t *squares = json_array();
    for (guint i = 0; i < grid->len; i++) {
        const cg_square_t *square = &g_array_index(grid, cg_square_t, i);
        json_array_append_new(squares,
                              json_pack("{ss ss ss ss sI sI sI sI}", "llvm", square->llvm, "target",
                                        square->target, "level", square->level, "isel",
                                        cg_isel_name(square->isel), "hit", (json_int_t)square->hit,
                                        "passed", (json_int_t)square->passed, "failed_otherwise",
                                        (json_int_t)square->failed_otherwise, "not_compiled",
                                        (json_int_t)square->not_compiled));
    }
    return squares;
}

static json_t *findings_json(const cg_bug_t *bug)
{
    json_t *findings = json_array();
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        const cg_finding_t *finding = evidence->finding;
        json_array_append_new(
            findings,
            json_pack("{sI ss ss ss ss ss sI}", "number", (json_int_t)finding->number, "llvm",
                      finding->config.llvm, "target", cg_config_target(&finding->config), "module",
                      finding->module, "foreign", finding->foreign, "site",
                      evidence->signature->site, "count", (json_int_t)evidence->jobs));
    }
    return findings;
}

static void print_json(const struct page *page)
{
    json_t *frames = json_array();
    for (char **frame = page->bug->best->signature->frames; *frame; frame++)
        json_array_append_new(frames, cg_json_text(*frame));
    json_t *lookalikes = json_array();
    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(page->query->catalog, page->bug);
    for (guint i = 0; i < alike->len; i++)
        json_array_append_new(lookalikes, json_string(((cg_bug_t *)alike->pdata[i])->id));
    g_autofree char *file = cg_reproducer_name(page->bug, page->finding);
    g_autofree char *command = tool_command(page);
    g_autofree char *text = module_text(page);
    g_autoptr(json_t) more = json_pack(
        "{so so so so ss ss so so}", "frames", frames, "lookalikes", lookalikes, "findings",
        findings_json(page->bug), "grid", grid_json(page), "text", page->finding->text, "file",
        file, "command", cg_json_text(command), "reproducer", cg_json_text(text));
    g_autoptr(json_t) object = cg_bug_to_json(page->bug);
    json_object_update(object, more);
    cg_print_json(object);
}

static void print_text(struct page *page)
{
    g_autoptr(GString) out = page->out = g_string_new(NULL);
    add_heading(page);
    cg_show_grid(out, page->query->catalog, page->bug, page->full);
    if (page->bug->evidence->len > 1)
        add_findings(page);
    add_crash(page);
    add_reproducer(page);
    fputs(out->str, stdout);
}

/* FILE is opened in place, since it may be a device or a link. */
static gboolean write_reproducer(GBytes *module, const char *file, GError **error)
{
    gsize size = 0;
    const void *bytes = g_bytes_get_data(module, &size);
    if (!file || g_str_equal(file, "-"))
        return fwrite(bytes, 1, size, stdout) == size;
    FILE *out = fopen(file, "wbe");
    if (!out)
        return cg_fail(error, CG_ERROR_INPUT, "cannot write %s: %s", file, g_strerror(errno));
    gboolean written = fwrite(bytes, 1, size, out) == size;
    return (fclose(out) == 0 && written) ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", file, g_strerror(errno));
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    if (!cg_query_open_bug(&query, settings, usage, CG_CATALOG_GRIDS, error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_finding_t) finding = cg_query_reproducer(&query, settings, error);
    if (!finding)
        return CG_EXIT_USAGE;
    struct page page = {&query,
                        query.bug,
                        finding,
                        cg_settings_get(settings, "finding"),
                        cg_settings_switch(settings, "full"),
                        NULL};
    const char *file = cg_settings_get(settings, "output");
    gboolean bytes = file || cg_settings_switch(settings, "reproducer");
    if (bytes && !write_reproducer(finding->reproducer, file, error))
        return CG_EXIT_ENVIRONMENT;
    if (cg_settings_switch(settings, "json"))
        print_json(&page);
    else if (!bytes)
        print_text(&page);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {"full", 0, NULL, "Cut nothing", FALSE, NULL},
    {"reproducer", 0, NULL, "Print only the reproducer's bytes", FALSE, NULL},
    {"output", 'o', "FILE", "Save the reproducer", FALSE, NULL},
    {"finding", 0, "N", "This finding's crash text and reproducer, unreduced", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_show_command = {
    "show",
    {usage, "Show one bug: its grid, crash text, reproducer and command", CG_STORE_SETTINGS,
     options},
    run,
};
