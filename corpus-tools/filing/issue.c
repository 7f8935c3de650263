/* issue.c - issue.md, in GitHub's Markdown. Text from modules and from LLVM stands in code spans
 * and blocks, where it can neither mark up, link nor mention anyone. */
#include <string.h>

#include "coordinator/lib/catalog/grown.h"
#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/stack.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"

enum {
    MODULE_BYTES_MAX = 40000, /* GitHub takes 65,536 characters in all */
    MACHINE_TEST_BYTES_MAX = 10000,
    LIST_ITEMS_MAX = 24,
    SUBTARGETS_MAX = 6, /* beyond which their CPUs and flags cannot matter much */
    BACKEND_LABELS_MAX = 3,
    MESSAGE_LINES_MAX = 14,
    LINE_CHARACTERS_MAX = 400,
    FRAMES_MAX = 12,
    ADDRESS_BYTES_MAX = 8000,
    PHRASE_CHARACTERS_MAX = 120,
    OPERATIONS_MAX = 2 /* a search finds only issues that have every term */
};

static gboolean ends_message(const cg_line_t *line)
{
    return (line->kind >= CG_LINE_DUMP && line->kind <= CG_LINE_SLOW) ||
           g_str_has_prefix(line->text, "PLEASE submit");
}

static void append_line(GString *out, const cg_line_t *line)
{
    gboolean is_long = g_utf8_strlen(line->text, -1) > LINE_CHARACTERS_MAX;
    g_autofree char *text =
        is_long ? g_utf8_substring(line->text, 0, LINE_CHARACTERS_MAX) : g_strdup(line->text);
    g_string_append_printf(out, "%s%s%s\n", line->indented ? "  " : "", text, is_long ? "..." : "");
}

/* The machine verifier names its pass long before its complaint. The IR verifier's complaint, and
 * an unreachable's reason, come before the line that gives up. */
static void append_message(GString *out, const cg_lines_t *lines, const cg_crash_t *crash)
{
    const cg_line_t *line = lines->lines;
    const cg_line_t *end = line + lines->count;
    const cg_line_t *verified = NULL;
    for (; line < end && line != crash->cause && line->text != crash->message; line++)
        verified = line->kind == CG_LINE_VERIFIED_PASS ? line : verified;
    if (verified)
        append_line(out, verified);
    for (guint shown = 0; line < end && !ends_message(line); line++) {
        if (*line->text && (++shown <= MESSAGE_LINES_MAX || line->kind == CG_LINE_FATAL))
            append_line(out, line);
        else if (*line->text && shown == MESSAGE_LINES_MAX + 1)
            g_string_append(out, "...\n");
    }
}

static void append_gap(GString *out, guint frames)
{
    if (frames)
        g_string_append_printf(out, " ... %s left out\n", cg_phrase_count(frames, "frame"));
}

/* Frames keep their numbers, so that nobody takes two for caller and callee that are not. */
static void append_frames(GString *out, const cg_crash_t *crash)
{
    guint next = 0;
    for (guint i = 0, shown = 0; i < crash->frames->len && shown < FRAMES_MAX; i++) {
        const cg_frame_t *frame = &g_array_index(crash->frames, cg_frame_t, i);
        if (!g_ptr_array_find(crash->stack.names, frame->name, NULL))
            continue;
        append_gap(out, i - next);
        g_string_append_printf(out, " #%u %s\n", i, cg_phrase_line(frame->name));
        next = i + 1;
        shown++;
    }
    if (next)
        append_gap(out, crash->frames->len - next);
}

/* A release build calls a node by its address. This numbers them, as an assertion build does. */
static gboolean append_node(const GMatchInfo *match, GString *out, gpointer nodes)
{
    g_autofree char *address = g_match_info_fetch(match, 0);
    guint index = ((GPtrArray *)nodes)->len;
    if (!g_ptr_array_find(nodes, g_intern_string(address), &index))
        g_ptr_array_add(nodes, (char *)g_intern_string(address));
    g_string_append_printf(out, "t%u", index + 1);
    return FALSE;
}

char *cg_crash_excerpt(const char *text)
{
    static cg_pattern_t node = CG_PATTERN("(?<![\\w<(])0x[[:xdigit:]]{9,12}\\b");
    static cg_rewrite_t local_details[] = {
        /* The command in the issue gives the module on standard input. */
        {CG_PATTERN("/dev/stdin"), "<stdin>"},
        {CG_PATTERN("(?m)^/\\S*/(?=(?:llc|opt)[\\w.-]*: )"), ""},
        {CG_PATTERN("(?<![^\\s(])[./][^\\s:]*/(?=(?:lib|include)/(?:llvm|[A-Z]\\w+)/)"), "llvm/"},
        {CG_PATTERN(" +\\(0x[[:xdigit:]]{9,12}\\)"), ""},
    };
    g_autoptr(cg_lines_t) lines = cg_lines_read(text);
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, lines->lines, lines->count, &(cg_crash_context_t){0});
    g_autoptr(GString) out = g_string_new(NULL);
    append_message(out, lines, &crash);
    for (size_t i = 0; i < lines->count; i++) {
        if (lines->lines[i].kind == CG_LINE_PASS)
            append_line(out, &lines->lines[i]);
    }
    append_frames(out, &crash);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autofree char *numbered =
        g_regex_replace_eval(cg_pattern_regex(&node), out->str, -1, 0, 0, append_node, nodes, NULL);
    return cg_rewrite(local_details, G_N_ELEMENTS(local_details), numbered);
}

char *cg_link_to_compiler_explorer(const char *module, const cg_config_t *command)
{
    g_autofree char *compiler = g_strconcat(command->stages->argv[0], "-assertions-trunk", NULL);
    g_autofree char *options = cg_command_flags(command);
    g_autoptr(json_t) state = json_pack(
        "{s[{si ss so s[{ss so}]}]}", "sessions", "id", 1, "language", "llvm", "source",
        cg_json_text(module), "compilers", "id", compiler, "options", cg_json_text(options));
    g_autofree char *text = json_dumps(state, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *escaped = g_uri_escape_string(encoded, NULL, FALSE);
    return strlen(escaped) > ADDRESS_BYTES_MAX
               ? NULL
               : g_strconcat("https://godbolt.org/clientstate/", escaped, NULL);
}

/* The first plain words of MESSAGE, which other reports of the bug are likely to quote. */
static char *quotable_words(const char *message)
{
    static cg_pattern_t steady = CG_PATTERN("([A-Za-z][A-Za-z' -]{4,}[A-Za-z])(?!\\w)");
    char *phrase = cg_pattern_find(&steady, message);
    if (phrase && strlen(phrase) > PHRASE_CHARACTERS_MAX)
        phrase[PHRASE_CHARACTERS_MAX] = '\0';
    return phrase;
}

static void add_term(GString *query, const char *term)
{
    g_autofree char *plain = g_strdelimit(g_strdup(term ? term : ""), "\"\\", ' ');
    if (*plain)
        g_string_append_printf(query, " \"%s\"", plain);
}

/* Among many common operations none stands out, but a selector names the node that it refuses. */
static void add_operations(GString *query, const char *module, const char *message)
{
    static cg_pattern_t refused_node =
        CG_PATTERN("[Cc]annot select: \\w+: \\S+ = (\\w+(?:::\\w+)?)");
    g_auto(GStrv) rare = cg_operations(cg_span_of(module), CG_OPERATION_RARE);
    g_auto(GStrv) common = cg_operations(cg_span_of(module), CG_OPERATION_COMMON);
    char **operations = *rare ? rare : common;
    guint count = g_strv_length(operations);
    g_autofree char *node = cg_pattern_find(&refused_node, message);
    if (node && count != 1 && !*rare)
        add_term(query, node);
    else if (*rare || count <= OPERATIONS_MAX)
        for (guint i = 0; i < MIN(count, OPERATIONS_MAX); i++)
            add_term(query, operations[i]);
}

char *cg_link_to_duplicates(const cg_signature_t *signature, const char *module,
                            gboolean has_one_backend)
{
    g_autoptr(GString) query = g_string_new("is:issue");
    gboolean has_message = signature->outcome != CG_SIGNAL &&
                           !cg_outcome_is_limit(signature->outcome) &&
                           signature->outcome != CG_ASSERTION;
    g_autofree char *phrase = has_message ? quotable_words(signature->message) : NULL;
    if (phrase)
        add_term(query, phrase);
    else if (*signature->frames && !signature->opaque)
        add_term(query, cg_function_short_name(*signature->frames));
    else
        add_term(query, signature->pass);
    if (signature->outcome == CG_TIMEOUT)
        g_string_append(query, " hang");
    add_operations(query, module, signature->message);
    if (!signature->shared && has_one_backend)
        add_term(query, cg_backend_title(signature->backend));
    g_autofree char *escaped = g_uri_escape_string(query->str, NULL, FALSE);
    return g_strconcat("https://github.com/llvm/llvm-project/issues?q=", escaped, NULL);
}

static const struct {
    const char *label, *symptom;
} outcomes[CG_OUTCOMES] = {
    [CG_ASSERTION] = {"crash", "fails an assertion"},
    [CG_UNREACHABLE] = {"crash", "reaches an unreachable"},
    [CG_FATAL] = {"crash", "stops with a fatal error"},
    [CG_VERIFIER] = {"crash", "produces code that the verifier rejects"},
    [CG_SIGNAL] = {"crash", "crashes"},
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

/* TEXT as a code span. Interned. */
static const char *span(const char *text)
{
    g_autofree char *line = cg_text_line(text);
    g_autofree char *fence = cg_text_fence(line, 1);
    const char *pad = fence[1] || !*line ? " " : "";
    return cg_phrase("%s%s%s%s%s", fence, pad, line, pad, fence);
}

static void append_item(GString *out, const char *name, const GPtrArray *items)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new();
    CG_EACH_POINTER (const char, item, items)
        g_ptr_array_add(spans, (gpointer)span(item));
    if (spans->len)
        g_string_append_printf(out, "- %s: %s\n", name, cg_phrase_list(spans, LIST_ITEMS_MAX));
}

static void add_once(GPtrArray *items, const char *text)
{
    if (text && *text && !g_ptr_array_find(items, g_intern_string(text), NULL))
        g_ptr_array_add(items, (char *)g_intern_string(text));
}

static void append_warnings(GString *out, const cg_bug_t *bug)
{
    if (bug->verdict != CG_VERDICT_BUG)
        g_string_append_printf(out,
                               "> **Warning: this is probably not a bug to file.** Its verdict is "
                               "`%s`: %s. Evidence: %s\n\n",
                               cg_verdict_name(bug->verdict), why_not_to_file[bug->verdict],
                               span(bug->reason));
    if (bug->status == CG_STATUS_FIXED)
        g_string_append_printf(out, "> **Warning: already fixed** in LLVM %s.\n\n",
                               span(cg_llvm_label(bug->fixed)));
    if (*bug->url)
        g_string_append_printf(out, "> **Warning: already filed** as %s.\n\n", span(bug->url));
}

/* Only what could mark up is escaped, so that the line can still be copied as a title. */
static void append_title(GString *out, const char *title)
{
    static cg_rewrite_t markup = {
        CG_PATTERN("[\\\\`*~#$@]|<(?![ \\d])|&(?! "
                   ")|(?<![[:alnum:]])_|_(?![[:alnum:]])|(?<=\\])[(\\[]|:(?=//)|"
                   "(?<=www)\\."),
        "\\\\\\0"};
    /* A tracker shows a backslash in a title, so a type that reads like a tag becomes code. */
    static cg_rewrite_t scalable = {CG_PATTERN("\\\\(<vscale x \\d+ x \\w+>)"), "`\\1`"};
    g_autofree char *line = cg_text_line(title);
    g_autofree char *plain = cg_rewrite(&markup, 1, line);
    g_autofree char *escaped = cg_rewrite(&scalable, 1, plain);
    g_string_append_printf(out, "# %s\n\n", escaped);
}

static const char *component_label(const cg_filing_t *filing)
{
    const cg_config_t *command = &filing->reduced->config;
    if (!cg_config_generates_code(command))
        return "llvm:optimizations";
    /* A backend may choose GlobalISel without a flag. */
    if (command->isel == CG_ISEL_GLOBAL || command->isel == CG_ISEL_GLOBAL_FALLBACK ||
        cg_span_in(cg_span_of(filing->signature->pass),
                   "IRTranslator Legalizer RegBankSelect InstructionSelect"))
        return "llvm:globalisel";
    if (!filing->signature->shared)
        return NULL;
    return strstr(filing->signature->pass, "Selection") ? "llvm:SelectionDAG" : "llvm:codegen";
}

/* A reduction drops opt's triple unless the failure needs it. */
static gboolean has_target(const cg_filing_t *filing)
{
    const cg_config_t *command = &filing->reduced->config;
    return cg_config_generates_code(command) || cg_stage_flag(command->stages, "mtriple", NULL) ||
           strstr(filing->module, "target triple");
}

/* A sweep may have tried only one of the many backends on which shared code fails. */
static gboolean is_about_backends(const cg_filing_t *filing)
{
    const cg_diagnosis_t *diagnosis = filing->bug->reduced->diagnosis;
    guint alike = 0;
    for (guint i = 0; diagnosis && i < diagnosis->triggers->len; i++)
        alike += g_str_has_prefix(diagnosis->triggers->pdata[i], filing->signature->id);
    return has_target(filing) && MAX(alike, filing->bug->backends->len) <= BACKEND_LABELS_MAX;
}

static void append_labels(GString *out, const cg_filing_t *filing)
{
    const cg_bug_t *bug = filing->bug;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    CG_EACH_POINTER (const char, backend, bug->backends) {
        if (*backend && is_about_backends(filing))
            add_once(labels, cg_phrase("backend:%s", cg_backend_title(backend)));
    }
    add_once(labels, component_label(filing));
    const char *label = outcomes[filing->signature->outcome].label;
    gboolean is_valid = bug->is_diagnosed && bug->verdict == CG_VERDICT_BUG;
    add_once(labels, is_valid && g_strcmp0(label, "crash") == 0 ? "crash-on-valid" : label);
    if (bug->status == CG_STATUS_REGRESSED || cg_bug_is_regression(bug))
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
        cg_append_fenced(g_string_append(out, ":\n\n"),
                         cg_stage_reads_mir(command->stages) ? "yaml" : "llvm", visible);
    g_autofree char *shell = cg_lit_command(command, file);
    cg_append_fenced(g_string_append(out, "Command:\n\n"), "sh", shell);
}

static void append_reproducer(GString *out, const cg_filing_t *filing)
{
    const cg_finding_t *reduced = filing->reduced;
    const char *symptom = outcomes[filing->signature->outcome].symptom;
    g_string_append_printf(out, "`%s` of LLVM %s", reduced->config.stages->argv[0],
                           span(cg_llvm_label(cg_catalog_llvm(filing->catalog, &reduced->config))));
    if (filing->toolchain)
        g_string_append_printf(out, " (%s assertions)",
                               filing->toolchain->assertions ? "with" : "without");
    g_string_append_printf(out, " %s on this module", symptom ? symptom : "fails");
    if (filing->signature->outcome == CG_MEMORY)
        g_string_append_printf(out, " under a limit of %u MB", reduced->limits.memory_mb);
    append_module(out, filing->module, &reduced->config, MODULE_BYTES_MAX);
    g_autofree char *excerpt = cg_crash_excerpt(reduced->text);
    if (*excerpt)
        cg_append_fenced(g_string_append(out, filing->signature->outcome == CG_TIMEOUT
                                                  ? "Its stack when it was stopped:\n\n"
                                                  : "Output, trimmed:\n\n"),
                         "text", excerpt);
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
        return cg_phrase("opt -passes=%.*s| llc -O%c", (int)(pipe - level), level,
                         g_ascii_isdigit(pipe[3]) ? pipe[3] : '2');
    }
    if (!square->is_pipeline && *level != 'O')
        return NULL;
    if (!square->is_pipeline && !g_ascii_isdigit(level[1]))
        return level[1] == 's' ? "-O2 with optsize" : "-O2 with minsize";
    return cg_phrase("%s%s", square->is_pipeline ? "-passes=" : "-", level);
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
    if (targets->len > SUBTARGETS_MAX)
        g_ptr_array_set_size(targets, 0);
    if (!targets->len) {
        CG_EACH_POINTER (const char, triple, filing->bug->targets)
            add_once(targets, target_flags(triple, CG_ISEL_DEFAULT));
    }
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    CG_EACH (const cg_llvm_t, llvm, filing->bug->llvms)
        add_once(versions, cg_llvm_label(*llvm));
    g_string_append(out, "Before reduction, it was seen with:\n\n");
    if (has_target(filing))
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

/* These notes are for whoever files the issue, and are no part of its body. */
static void append_notes(GString *out, const cg_filing_t *filing)
{
    g_autofree char *explorer =
        cg_link_to_compiler_explorer(filing->module, &filing->reduced->config);
    g_autofree char *duplicates = cg_link_to_duplicates(
        filing->signature, filing->module, has_target(filing) && filing->bug->backends->len <= 1);
    g_string_append_printf(out, "Before filing bug `%s`:\n\n", filing->bug->id);
    if (filing->bug->passes_from)
        g_string_append_printf(out, "- It seems to be fixed already: it %s.\n",
                               cg_phrase_line(filing->bug->history));
    else if (cg_bug_is_gone(filing->bug))
        g_string_append(out, "- It is fixed already, by the commit that is named below.\n");
    append_labels(out, filing);
    if (explorer)
        g_string_append_printf(out, "- [Try it on trunk in Compiler Explorer](%s)\n", explorer);
    else
        g_string_append(out, "- Try it on trunk. It is too long for a Compiler Explorer link.\n");
    g_string_append_printf(out, "- [Search for duplicates](%s)\n", duplicates);
    const char *origin = cg_grown_origin(filing->reduced->module);
    if (origin && !filing->is_published)
        g_string_append_printf(out, "- The module grew from %s\n", span(origin));

    g_autoptr(GPtrArray) alike = cg_bug_lookalikes(filing->catalog, filing->bug);
    append_bugs(out, "Compare with these bugs, which reduce alike or have the same fix", alike);
    append_bugs(out, "Compare with what the same function shows with the verifier",
                filing->bug->with_verifier);
    append_bugs(out, "Compare with what the same function shows without the verifier",
                filing->bug->without_verifier);
    g_string_append(
        out,
        "\nThe heading is the title. Paste everything below this line as the body.\n\n---\n\n");
}

static void append_commits(GString *out, const cg_bug_t *bug)
{
    static const char *const leads[CG_GOALS] = {"The first bad commit is", "It is fixed by"};
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
        const cg_bisection_t *bisection = bug->bisections[goal];
        const cg_commit_t *commit = *cg_bisected_hash(bisection) ? &bisection->commit : NULL;
        if (commit) {
            g_string_append_printf(out, "%s [%.12s](%s), %s", leads[goal], commit->hash,
                                   commit->url, span(commit->subject));
            if (*commit->pull_request_url)
                g_string_append_printf(out, ", from pull request [#%u](%s)", commit->pull_request,
                                       commit->pull_request_url);
            g_string_append(out, ".\n\n");
        } else if (bisection && *bisection->until) {
            g_string_append_printf(out, "%s one of %s in %.12s..%.12s: %s.\n\n", leads[goal],
                                   cg_phrase_count(bisection->commits, "commit"), bisection->after,
                                   bisection->until, span(bisection->why));
        }
    }
}

char *cg_filing_issue(const cg_filing_t *filing)
{
    GString *out = g_string_new(NULL);
    append_warnings(out, filing->bug);
    append_title(out, filing->bug->title);
    append_notes(out, filing);
    if (filing->bug->regressed_after)
        g_string_append_printf(out, "This is a regression: it %s.\n\n",
                               cg_phrase_line(filing->bug->history));
    append_commits(out, filing->bug);
    append_reproducer(out, filing);
    append_extent(out, filing);
    if (cg_is_grown_name(filing->reduced->module))
        g_string_append(out, "The module was made by a fuzzer, and is not from a real program.\n");
    g_string_append(out, "Found and reduced by cgsweep.\n");
    return g_string_free(out, FALSE);
}
