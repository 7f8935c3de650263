/* issue.c - issue.md, in GitHub's Markdown. Text from modules and from LLVM stands in code spans
 * and blocks, where it can neither mark up, link nor mention anyone. */
#include <string.h>

#include "coordinator/lib/catalog/grown.h"
#include "corpus-tools/filing/excerpt.h"
#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/links.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/lit/commands.h"

enum {
    MODULE_BYTES_MAX = 40000, /* GitHub takes 65,536 characters in all */
    MACHINE_TEST_BYTES_MAX = 10000,
    LIST_ITEMS_MAX = 24,
    BACKEND_LABELS_MAX = 3
};

static const struct {
    const char *label, *symptom;
} outcomes[CG_OUTCOMES] = {
    [CG_ASSERTION] = {"crash-on-valid", "fails an assertion"},
    [CG_UNREACHABLE] = {"crash-on-valid", "reaches an unreachable"},
    [CG_FATAL] = {"crash-on-valid", "stops with a fatal error"},
    [CG_VERIFIER] = {"crash-on-valid", "produces code that the verifier rejects"},
    [CG_SIGNAL] = {"crash-on-valid", "crashes"},
    [CG_TIMEOUT] = {"hang", "does not finish"},
    [CG_MEMORY] = {NULL, "runs out of memory"},
    [CG_DIAGNOSTIC] = {NULL, "reports an error"},
};

static const char *const why_not_to_file[CG_VERDICTS] = {
    [CG_VERDICT_GAP] = "the backend declines a feature that it does not have",
    [CG_VERDICT_FOREIGN] = "the module is meant for another target",
    [CG_VERDICT_INVALID] = "the module or the command is not valid",
    [CG_VERDICT_RESOURCE] = "the job only needs more time or memory than it was given",
};

/* Longer than any run of backticks in TEXT. */
static char *fence_for(const char *text, size_t length)
{
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    return g_strnfill(length, '`');
}

static void append_span(GString *out, const char *text)
{
    g_autofree char *line = cg_text_line(text);
    g_autofree char *fence = fence_for(line, 1);
    const char *pad = fence[1] || !*line ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, pad, line, pad, fence);
}

static void append_block(GString *out, const char *language, const char *text)
{
    g_autofree char *block = g_strchomp(cg_text_block(text));
    g_autofree char *fence = fence_for(block, 3);
    if (*block)
        g_string_append_printf(out, "%s%s\n%s\n%s\n\n", fence, language, block, fence);
}

static void append_spans(GString *out, const GPtrArray *items)
{
    for (guint i = 0; i < MIN(items->len, LIST_ITEMS_MAX); i++)
        append_span(g_string_append(out, i ? ", " : ""), items->pdata[i]);
    if (items->len > LIST_ITEMS_MAX)
        g_string_append_printf(out, " and %u more", items->len - LIST_ITEMS_MAX);
}

static void append_item(GString *out, const char *name, const GPtrArray *items)
{
    if (!items->len)
        return;
    g_string_append_printf(out, "- %s: ", name);
    append_spans(out, items);
    g_string_append_c(out, '\n');
}

static void add_once(GPtrArray *items, const char *text)
{
    if (text && *text && !g_ptr_array_find(items, g_intern_string(text), NULL))
        g_ptr_array_add(items, (char *)g_intern_string(text));
}

static void append_warnings(GString *out, const cg_bug_t *bug)
{
    if (bug->verdict != CG_VERDICT_BUG) {
        g_string_append_printf(out,
                               "> **Warning: this is probably not a bug to file.** Its verdict is "
                               "`%s`: %s. Evidence: ",
                               cg_verdict_name(bug->verdict), why_not_to_file[bug->verdict]);
        append_span(out, bug->reason);
        g_string_append(out, "\n\n");
    }
    if (bug->status == CG_STATUS_FIXED) {
        append_span(g_string_append(out, "> **Warning: already fixed** in LLVM "),
                    cg_llvm_label(bug->fixed));
        g_string_append(out, ".\n\n");
    }
    if (*bug->url) {
        append_span(g_string_append(out, "> **Warning: already filed** as "), bug->url);
        g_string_append(out, ".\n\n");
    }
}

/* Only what could mark up is escaped, so that the line can still be copied as a title. */
static void append_title(GString *out, const char *title)
{
    static cg_rewrite_t markup = {
        CG_PATTERN("[\\\\`*<>&~#$@]|(?<![[:alnum:]])_|_(?![[:alnum:]])|(?<=\\])[(\\[]|:(?=//)|"
                   "(?<=www)\\."),
        "\\\\\\0"};
    g_autofree char *line = cg_text_line(title);
    g_autofree char *escaped = cg_rewrite(&markup, 1, line);
    g_string_append_printf(out, "# %s\n\n", escaped);
}

static const char *component_label(const cg_filing_t *filing)
{
    const cg_config_t *command = &filing->reduced->config;
    if (!cg_config_generates_code(command))
        return "llvm:optimizations";
    if (command->isel == CG_ISEL_GLOBAL || command->isel == CG_ISEL_GLOBAL_FALLBACK)
        return "llvm:globalisel";
    if (!filing->signature->shared)
        return NULL;
    return strstr(filing->signature->pass, "Selection") ? "llvm:SelectionDAG" : "llvm:codegen";
}

static void append_labels(GString *out, const cg_filing_t *filing)
{
    const GPtrArray *backends = filing->bug->backends;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; backends->len <= BACKEND_LABELS_MAX && i < backends->len; i++) {
        g_autofree char *label =
            g_strconcat("backend:", cg_backend_title(backends->pdata[i]), NULL);
        add_once(labels, *(const char *)backends->pdata[i] ? label : NULL);
    }
    add_once(labels, component_label(filing));
    add_once(labels, outcomes[filing->signature->outcome].label);
    if (filing->bug->status == CG_STATUS_REGRESSED)
        add_once(labels, "regression");
    append_item(out, "Labels", labels);
}

/* Ends a sentence about MODULE, and gives its COMMAND. */
static void append_module(GString *out, const char *module, const cg_config_t *command,
                          size_t bytes_max)
{
    const char *file = cg_lit_file_name(command);
    g_autofree char *visible = cg_lit_visible(module);
    if (strlen(module) > bytes_max)
        g_string_append_printf(out, ", which is too long to quote: attach `%s`.\n\n", file);
    else
        append_block(g_string_append(out, ":\n\n"),
                     cg_stage_reads_mir(command->stages) ? "yaml" : "llvm", visible);
    g_autofree char *shell = cg_lit_command(command, file);
    append_block(g_string_append(out, "Command:\n\n"), "sh", shell);
}

static void append_reproducer(GString *out, const cg_filing_t *filing)
{
    const cg_finding_t *reduced = filing->reduced;
    const char *symptom = outcomes[filing->signature->outcome].symptom;
    g_string_append_printf(out, "`%s` of LLVM ", reduced->config.stages->argv[0]);
    append_span(out, cg_llvm_label(cg_catalog_llvm(filing->catalog, &reduced->config)));
    if (filing->toolchain)
        g_string_append_printf(out, " (%s assertions)",
                               filing->toolchain->assertions ? "with" : "without");
    g_string_append_printf(out, " %s on this module", symptom ? symptom : "fails");
    if (filing->signature->outcome == CG_MEMORY)
        g_string_append_printf(out, " under a limit of %u MB", reduced->limits.memory_mb);
    append_module(out, filing->module, &reduced->config, MODULE_BYTES_MAX);
    g_autofree char *excerpt = cg_crash_excerpt(reduced->text, filing->signature);
    if (*excerpt)
        append_block(g_string_append(out, "Output, trimmed:\n\n"), "text", excerpt);
    const cg_reduction_t *test = filing->machine_test;
    if (test)
        append_module(g_string_append(out, "With `-run-pass` it fails the same way on this MIR"),
                      test->module, &test->config, MACHINE_TEST_BYTES_MAX);
}

/* The flags of llc or opt for a target "TRIPLE[:CPU[:FEATURES]]" and a selector. Interned. */
static const char *target_flags(const char *target, cg_isel_t isel)
{
    static const char *const names[] = {"-mtriple=", "-mcpu=", "-mattr="};
    g_auto(GStrv) parts = g_strsplit(target, ":", G_N_ELEMENTS(names));
    g_autoptr(GString) flags = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(names) && parts[i]; i++) {
        if (*parts[i])
            g_string_append_printf(flags, " %s%s", names[i], parts[i]);
    }
    g_autofree const char **options = cg_config_options(&(cg_config_t){.isel = isel});
    for (const char **option = options; *option; option++)
        g_string_append_printf(flags, " %s", *option);
    return g_intern_string(g_strchug(flags->str));
}

/* llc has no -Os or -Oz: those levels are attributes of functions. Interned; NULL for no level. */
static const char *level_flag(const cg_square_t *square)
{
    const char *level = square->level;
    if (square->is_optimized_first) {
        const char *pipe = strrchr(level, '|');
        g_autofree char *both = g_strdup_printf("opt -passes=%.*s| llc -O%c", (int)(pipe - level),
                                                level, g_ascii_isdigit(pipe[3]) ? pipe[3] : '2');
        return g_intern_string(both);
    }
    if (!square->is_pipeline && *level != 'O')
        return NULL;
    if (!square->is_pipeline && !g_ascii_isdigit(level[1]))
        return level[1] == 's' ? "-O2 with optsize" : "-O2 with minsize";
    g_autofree char *flag = g_strconcat(square->is_pipeline ? "-passes=" : "-", level, NULL);
    return g_intern_string(flag);
}

static void append_extent(GString *out, const cg_filing_t *filing)
{
    g_autoptr(GArray) grid = cg_bug_grid(filing->catalog, filing->bug);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_autoptr(GPtrArray) levels = g_ptr_array_new();
    CG_EACH (const cg_square_t, square, grid) {
        add_once(targets, square->hit ? target_flags(square->target, square->isel) : NULL);
        add_once(levels, square->hit ? level_flag(square) : NULL);
    }
    if (!targets->len) {
        CG_EACH_POINTER (const char, triple, filing->bug->targets)
            add_once(targets, target_flags(triple, CG_ISEL_DEFAULT));
    }
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < filing->bug->llvms->len; i++)
        add_once(versions, cg_llvm_label(g_array_index(filing->bug->llvms, cg_llvm_t, i)));
    g_string_append(out, "Before reduction, it was seen with:\n\n");
    append_item(out, "Targets", targets);
    append_item(out, "Levels", levels);
    append_item(out, "LLVM versions", versions);
    g_string_append_c(out, '\n');
    gsize length = out->len;
    append_item(out, "This module fails in the same way on", filing->replays[CG_REPLAY_SAME]);
    append_item(out, "This module fails in another way on", filing->replays[CG_REPLAY_CHANGED]);
    append_item(out, "This module compiles on", filing->replays[CG_REPLAY_PASSES]);
    if (out->len > length)
        g_string_insert(g_string_append_c(out, '\n'), (gssize)length, "With other versions:\n\n");
}

static void append_bugs(GString *out, const char *name, const GPtrArray *bugs)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, bugs)
        g_ptr_array_add(ids, bug->id);
    append_item(out, name, ids);
}

/* For whoever files the issue, and no part of it. */
static void append_notes(GString *out, const cg_filing_t *filing)
{
    g_autofree char *explorer =
        cg_link_to_compiler_explorer(filing->module, &filing->reduced->config);
    g_autofree char *duplicates =
        cg_link_to_duplicates(filing->signature, filing->module, filing->bug->backends->len <= 1);
    g_string_append_printf(out, "Before filing bug `%s`:\n\n", filing->bug->id);
    append_labels(out, filing);
    if (explorer)
        g_string_append_printf(out, "- [Try it on trunk in Compiler Explorer](%s)\n", explorer);
    else
        g_string_append(out, "- Try it on trunk. It is too long for a Compiler Explorer link.\n");
    g_string_append_printf(out, "- [Search for duplicates](%s)\n", duplicates);
    const char *origin = cg_grown_origin(filing->reduced->module);
    if (origin) {
        append_span(g_string_append(out, "- The module grew from "), origin);
        g_string_append_c(out, '\n');
    }

    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(filing->catalog, filing->bug);
    append_bugs(out, "Compare with these bugs, which reduce to something similar", alike);
    append_bugs(out, "Compare with what the same function shows with the verifier",
                filing->bug->with_verifier);
    append_bugs(out, "Compare with what the same function shows without the verifier",
                filing->bug->without_verifier);
    g_string_append(
        out,
        "\nThe heading is the title. Paste everything below this line as the body.\n\n---\n\n");
}

char *cg_filing_issue(const cg_filing_t *filing)
{
    GString *out = g_string_new(NULL);
    append_warnings(out, filing->bug);
    append_title(out, filing->bug->title);
    append_notes(out, filing);
    append_reproducer(out, filing);
    append_extent(out, filing);
    if (cg_is_grown_name(filing->reduced->module))
        g_string_append(out, "The module was made by a fuzzer, and is not from a real program.\n");
    g_string_append(out, "Found and reduced by cgsweep.\n");
    return g_string_free(out, FALSE);
}
