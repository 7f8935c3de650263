#include "corpus-tools/filing/filing.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/error.h"
#include "proto/base/output.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/reduce/command.h"

enum {
    /* A reduced module that takes an optimized LLVM this long is stuck. */
    REPLAY_MS = 2000
};

/* The build that showed the bug, else the same version where distributions put it, else any. */
static void append_search(GString *out, const cg_filing_t *filing, const char *tool,
                          const char *variable)
{
    guint major = (guint)g_ascii_strtoull(filing->reduced->config.llvm, NULL, 10);
    g_autofree char *usual = g_strdup_printf("/usr/lib/llvm-%u/bin/%s", major, tool);
    g_autofree char *own = filing->toolchain
                               ? g_build_filename(filing->toolchain->tools, tool, NULL)
                               : g_strdup(usual);
    g_autofree char *quoted = cg_text_shell_word(own);
    g_string_append_printf(out, "tool=${%s:-}\nif [ -z \"$tool\" ]; then\n", variable);
    g_string_append_printf(out, "    for tool in %s %s-%u%s%s %s; do\n", quoted, tool, major,
                           g_str_equal(own, usual) ? "" : " ", g_str_equal(own, usual) ? "" : usual,
                           tool);
    g_string_append(out, "        command -v \"$tool\" >/dev/null 2>&1 && break\n    done\nfi\n");
}

static void append_limits(GString *out, const cg_filing_t *filing, gboolean is_unbounded)
{
    g_string_append(out, "# shellcheck disable=SC3045 # Every common shell has these options.\n{\n"
                         "    ulimit -c 0\n");
    if (filing->signature->outcome == CG_SIGNAL)
        g_string_append_printf(out, "    ulimit -s %d\n", CG_STACK_KB);
    if (is_unbounded && !(filing->toolchain && filing->toolchain->sanitized))
        g_string_append_printf(out, "    ulimit -d %" G_GUINT64_FORMAT "\n",
                               ((guint64)filing->reduced->limits.memory_mb + CG_TOOL_MEMORY_MB)
                                   << 10);
    g_string_append(out, "} 2>/dev/null\n");
}

/* A word with such a byte is in single quotes. */
static void spell_for_shell(GString *out, guchar byte)
{
    g_string_append_printf(out, "'\"$(printf '\\%03o')\"'", byte);
}

/* repro.sh, for any POSIX shell. */
static char *script_text(const cg_filing_t *filing)
{
    const cg_finding_t *reduced = filing->reduced;
    const char *tool = reduced->config.stages->argv[0];
    g_autofree char *variable = g_ascii_strup(tool, -1);
    g_autofree char *title = cg_text_line(filing->bug->title);
    g_autofree char *version =
        cg_text_line(cg_llvm_label(cg_catalog_llvm(filing->catalog, &reduced->config)));
    cg_outcome_t outcome = filing->signature->outcome;
    gboolean is_unbounded = cg_outcome_is_limit(outcome);

    GString *out = g_string_new("#!/bin/sh\n");
    g_string_append_printf(out,
                           "# Bug: %s\n# Seen with LLVM %s. Set %s to try another %s.\n"
                           "# Exits with its status%s: not 0 while the bug is there.\n",
                           title, version, variable, tool,
                           is_unbounded ? ", or with 124 after the time limit" : "");
    append_search(out, filing, tool, variable);
    append_limits(out, filing, is_unbounded);
    if (is_unbounded)
        g_string_append_printf(out, "timeout --foreground %u ",
                               (reduced->limits.cpu_ms + 999) / 1000);
    g_autofree char *flags = cg_command_flags(&reduced->config);
    g_string_append_printf(out, "\"$tool\" %s%s-o /dev/null \"$@\" <\"$(dirname -- \"$0\")/%s\"\n",
                           flags, *flags ? " " : "", cg_lit_file_name(&reduced->config));
    g_autofree char *script = g_string_free(out, FALSE);
    return cg_text_escape(script, "\n", spell_for_shell);
}

/* Maintainers ask which versions have a bug, and a sweep has only tried its original module. Adds
 * the label of each other LLVM to the list for its result. Of two builds with one label, the newer
 * counts.
 */
static gboolean replay_elsewhere(const cg_filing_t *filing, GError **error)
{
    const GArray *toolchains = filing->catalog->toolchains;
    cg_finding_t reduced = *filing->reduced;
    reduced.limits.cpu_ms = MIN(reduced.limits.cpu_ms, REPLAY_MS);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(tried,
                     (char *)cg_llvm_label(cg_catalog_llvm(filing->catalog, &reduced.config)));
    for (guint i = toolchains->len; i-- > 0;) {
        const cg_toolchain_t *other = &g_array_index(toolchains, cg_toolchain_t, i);
        char *label = (char *)cg_toolchain_label(other);
        if (!cg_toolchain_check(other, NULL) || !g_hash_table_add(tried, label))
            continue;
        g_autoptr(cg_executor_t) executor = cg_executor_new(other);
        cg_experiment_input_t input = {executor, .finding = &reduced};
        g_autoptr(cg_replay_t) replay = cg_experiment_run(CG_REPLAY, &input, error);
        if (!replay)
            return FALSE;
        if (replay->result == CG_REPLAY_CHANGED) {
            g_autoptr(cg_signature_t) now = cg_signature_of(replay->text, NULL);
            label =
                (char *)cg_phrase("%s: %s", label, *now->normalised ? now->normalised : now->title);
        }
        /* Without assertions, LLVM runs past one. */
        if (filing->replays[replay->result] &&
            (replay->result != CG_REPLAY_PASSES ||
             cg_can_show(filing->catalog, filing->bug->reduced, other->build)))
            g_ptr_array_insert(filing->replays[replay->result], 0, label);
    }
    return TRUE;
}

enum {
    IR_TEST,
    MIR_TEST,
    SCRIPT,
    ISSUE,
    FILES
};

/* The tests go into LLVM's tree as they are, so the sealed issue has the others' checksums. */
static const char *const file_names[FILES] = {"reduced.ll", "reduced.mir", "repro.sh", "issue.md"};
static cg_output_kind_t kinds[FILES] = {
    {"test", CG_PATTERN("\\A; RUN: ")},
    {"test", CG_PATTERN("\\A# RUN: ")},
    {"script", CG_PATTERN("(?s)\\A#!/bin/sh\\n# Bug: .*/reduced\\.\\w+\"\\n\\z")},
    {"draft", CG_PATTERN("(?s)Before filing bug .*\\nFound and reduced by cgsweep\\.\\n\\z")},
};

static const char *path_of(const char *folder, guint file)
{
    return cg_phrase_take(g_build_filename(folder, file_names[file], NULL));
}

/* Without a sealed issue, the other files are told by their shape alone. */
static cg_output_state_t state_of(const char *folder, guint file, GBytes **content)
{
    g_autoptr(GBytes) issue = NULL;
    cg_output_state_t state = cg_output_state(path_of(folder, file), &kinds[file], content);
    if (file == ISSUE || !*content ||
        cg_output_state(path_of(folder, ISSUE), &kinds[ISSUE], &issue) != CG_OUTPUT_SEALED)
        return state;
    g_autofree char *listed = cg_bytes_to_string(issue);
    g_autofree char *checksum = cg_output_checksum(
        file_names[file], g_bytes_get_data(*content, NULL), g_bytes_get_size(*content));
    return strstr(listed, checksum) ? CG_OUTPUT_SEALED : CG_OUTPUT_FOREIGN;
}

gboolean cg_filing_check(const char *folder, GError **error)
{
    for (guint file = FILES; file-- > 0;) {
        g_autoptr(GBytes) content = NULL;
        if (state_of(folder, file, &content) == CG_OUTPUT_FOREIGN)
            return cg_output_refuse(path_of(folder, file), kinds[file].name, error);
    }
    return TRUE;
}

static gboolean set_aside(const char *path, GError **error)
{
    const char *aside = NULL;
    for (guint number = 1; !aside || g_file_test(aside, G_FILE_TEST_EXISTS); number++)
        aside = cg_phrase("%s.~%u~", path, number);
    if (g_rename(path, aside) != 0)
        return cg_fail_to_write(aside, error);
    cg_note("%s may have been edited, so it is kept as %s", path, aside);
    return TRUE;
}

/* Makes room for TEXT, which is NULL if there is no such file any more. */
static gboolean clear_file(const char *folder, guint file, const char *text, GError **error)
{
    const char *path = path_of(folder, file);
    g_autoptr(GBytes) old = NULL;
    cg_output_state_t state = state_of(folder, file, &old);
    if (state == CG_OUTPUT_ABSENT || state == CG_OUTPUT_SEALED)
        return !old || g_unlink(path) == 0 || cg_fail_to_write(path, error);
    g_autoptr(GBytes) new = g_bytes_new_static(text, text ? strlen(text) : 0);
    return (old && g_bytes_equal(old, new)) || set_aside(path, error);
}

static gboolean write_file(const char *folder, guint file, const char *text, GError **error)
{
    const char *path = path_of(folder, file);
    if (!cg_replace_file(path, text, strlen(text), error))
        return FALSE;
    /* Whoever may read the script may run it. */
    GStatBuf status;
    return file != SCRIPT ||
           (g_stat(path, &status) == 0 &&
            g_chmod(path, status.st_mode | (status.st_mode & 0444) >> 2) == 0) ||
           cg_fail_to_write(path, error);
}

/* The old files go first, so that an interruption leaves none that its issue does not list. */
static gboolean write_files(const cg_filing_t *filing, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) owner = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(owner, FILES);
    char **texts = (char **)owner->pdata;
    const cg_reduction_t *tests[] = {filing->bug->reduced->reduction, filing->machine_test};
    for (size_t i = 0; i < G_N_ELEMENTS(tests) && tests[i]; i++) {
        g_autofree char *test = cg_lit_regression_test(tests[i]);
        gboolean is_mir = g_str_equal(cg_lit_file_name(&tests[i]->config), file_names[MIR_TEST]);
        texts[is_mir ? MIR_TEST : IR_TEST] = cg_lit_visible(test);
    }
    texts[SCRIPT] = script_text(filing);
    texts[ISSUE] = cg_filing_issue(filing);
    for (guint file = 0; file < FILES; file++) {
        if (!clear_file(folder, file, texts[file], error))
            return FALSE;
    }
    g_autoptr(GString) issue = g_string_new(texts[ISSUE]);
    g_string_append(issue, "\n<!--");
    for (guint file = 0; file < ISSUE; file++) {
        if (!texts[file])
            continue;
        g_autofree char *checksum =
            cg_output_checksum(file_names[file], texts[file], strlen(texts[file]));
        g_string_append_printf(issue, " %s", checksum);
        if (!write_file(folder, file, texts[file], error))
            return FALSE;
    }
    cg_output_seal(g_string_append(issue, " -->\n"), kinds[ISSUE].name, TRUE);
    return write_file(folder, ISSUE, issue->str, error);
}

cg_experiment_request_t cg_machine_test_request(const cg_bug_t *bug)
{
    return cg_request_for_reduced(CG_ISOLATE, bug->reduced, bug->reduced->finding->config.build);
}

const cg_reduction_t *cg_machine_test(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_experiment_request_t request = cg_machine_test_request(bug);
    const cg_reduction_t *test = cg_catalog_result(catalog, &request);
    return test && test->module ? test : NULL;
}

static cg_filing_t filing_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_finding_t *reduced = cg_reduced_finding(bug->reduced->finding, bug->reduced->reduction);
    return (cg_filing_t){
        .catalog = catalog,
        .bug = bug,
        .reduced = reduced,
        .module = bug->reduced->reduction->module,
        .signature = cg_signature_of(reduced->text, cg_backend_of(reduced->config.triple)),
        .toolchain = cg_catalog_toolchain(catalog, reduced->config.build),
        .replays = {[CG_REPLAY_SAME] = g_ptr_array_new(),
                    [CG_REPLAY_CHANGED] = g_ptr_array_new(),
                    [CG_REPLAY_PASSES] = g_ptr_array_new()},
    };
}

static void clear_filing(cg_filing_t *filing)
{
    cg_finding_free((cg_finding_t *)filing->reduced);
    cg_signature_free((cg_signature_t *)filing->signature);
    for (size_t i = 0; i < G_N_ELEMENTS(filing->replays); i++)
        g_clear_pointer(&filing->replays[i], g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_filing_t, clear_filing)

gboolean cg_filing_write(const cg_catalog_t *catalog, const cg_bug_t *bug, const char *folder,
                         GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "cannot make the folder %s: %s", folder,
                       g_strerror(errno));
    g_auto(cg_filing_t) filing = filing_of(catalog, bug);
    filing.machine_test = cg_machine_test(catalog, bug);
    return replay_elsewhere(&filing, error) && cg_filing_check(folder, error) &&
           write_files(&filing, folder, error);
}

char *cg_filing_draft(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_auto(cg_filing_t) filing = filing_of(catalog, bug);
    filing.is_published = TRUE;
    return cg_filing_issue(&filing);
}
