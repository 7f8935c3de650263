#include "worker/lib/corpus/quoted_mir.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "worker/lib/corpus/report_command.h"
#include "worker/lib/ir/mir.h"

/* Where the RUN: lines above the line START begin. Other lines with "#" may be headings. */
static guint first_run_line(char **lines, guint start)
{
    guint first = start;
    for (guint at = start; at-- > 0 && (!*lines[at] || *lines[at] == '#');) {
        if (strstr(lines[at], "RUN:"))
            first = at;
    }
    return first;
}

static GString *take_lines(char **lines, guint first, guint end)
{
    GString *block = g_string_new(NULL);
    for (guint at = first; at < end; at++) {
        g_string_append_c(g_string_append(block, lines[at]), '\n');
        *lines[at] = '\0';
    }
    return block;
}

static char *reported_run_lines(char **lines)
{
    /* Commands are found by their input, which is expected to be IR. */
    static cg_rewrite_t as_ir = {CG_PATTERN("\\.mir\\b"), ".ll"};
    static cg_rewrite_t as_yaml = {CG_PATTERN("(?m)^;"), "#"};
    g_autofree char *text = g_strjoinv("\n", lines);
    g_autofree char *renamed = cg_rewrite(&as_ir, 1, text);
    g_autofree char *commands = cg_reported_command(renamed);
    return cg_rewrite(&as_yaml, 1, commands ? commands : "; RUN: llc %s\n");
}

void cg_take_quoted_mir(char **lines, GPtrArray *modules)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint at = 0; lines[at]; at++) {
        guint count = cg_count_mir_lines(lines + at);
        if (count)
            g_ptr_array_add(blocks, take_lines(lines, first_run_line(lines, at), at + count));
    }
    g_autofree char *commands = blocks->len ? reported_run_lines(lines) : NULL;
    CG_EACH_POINTER (GString, block, blocks) {
        if (!strstr(block->str, "RUN:"))
            g_string_prepend(block, commands);
        g_autoptr(GBytes) module = g_string_free_to_bytes(block);
        if (!g_ptr_array_find_with_equal_func(modules, module, g_bytes_equal, NULL))
            g_ptr_array_add(modules, g_steal_pointer(&module));
    }
}
