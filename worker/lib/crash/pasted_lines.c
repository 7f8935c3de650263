#include "worker/lib/crash/pasted_lines.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/command_line.h"
#include "worker/lib/crash/echo.h"
#include "worker/lib/crash/wrappers.h"

/* "Stack dump:" is LLVM's own only if LLVM's words stand next to it. */
static gboolean is_label(const cg_lines_t *lines, const cg_line_t *dump)
{
    const cg_line_t *next = dump + 1;
    const cg_line_t *end = lines->lines + lines->count;
    while (next < end && !*next->text)
        next++;
    if (dump > lines->lines && strstr(dump[-1].text, " submit a bug"))
        return FALSE;
    return next == end || (next->kind != CG_LINE_FRAME && !g_ascii_isdigit(*next->text));
}

static void read_command(const cg_lines_t *lines, cg_line_t *line)
{
    if (line + 1 < lines->lines + lines->count && cg_echo_is_caret(line[1].text))
        return;
    gboolean is_typed = FALSE;
    g_autofree char *own = g_strndup(line->text, cg_echo_start(line->text));
    line->command = cg_command_in_line(own, &is_typed);
    if (is_typed && line->kind == CG_LINE_OTHER)
        line->kind = CG_LINE_PROMPT;
}

cg_lines_t *cg_pasted_lines(const char *plain)
{
    static cg_pattern_t fence = CG_PATTERN("^(?:```|~~~)(?!.*```)");
    static cg_pattern_t debugger = CG_PATTERN(
        "^(?:\\((?:gdb|lldb)\\)|Process \\d+ (?:stopped|launched)|Starting program: |\\* thread #|"
        "(?:Program|Thread .*) received signal )");
    g_autofree char *text = cg_unwrap(plain);
    cg_lines_t *lines = cg_lines_read(text);
    guint fences = 0;
    for (cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        fences += (guint)cg_pattern_matches(&fence, line->text);
        line->fences = fences;
        if (line->kind == CG_LINE_DUMP && is_label(lines, line))
            line->kind = CG_LINE_OTHER;
        else if (line->kind == CG_LINE_OTHER && cg_pattern_matches(&debugger, line->text))
            line->kind = CG_LINE_DEBUGGER;
        else if (line->kind == CG_LINE_OTHER || line->in_prose)
            read_command(lines, line);
    }
    return lines;
}
