/* script.c - repro.sh, for any POSIX shell. */
#include "corpus-tools/filing/filing.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/reduce/command.h"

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

char *cg_filing_script(const cg_filing_t *filing)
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
