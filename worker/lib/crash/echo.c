/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/echo.h"

#include <string.h>

#include "proto/base/pattern.h"

#define LINE_BREAK "\\0A"
#define DUMP "Stack dump:\\n\\d\\."
#define THEN_DUMP "\\n(?:PLEASE submit|" DUMP "|cgsweep: .*\\n\\z)"
#define NAME "(?s:.{0,1000}?)"

/* Group 1 is printed without escapes. Each pattern needs what LLVM prints after it too, so a paste
 * that is cut short does not swallow the next crash. */
static struct raw_echo {
    const char *hint;
    cg_pattern_t pattern;
} raw_echoes[] = {
    {"# End machine code",
     CG_PATTERN("(?m)^# Machine code for function ((" NAME "): [\\w, ]*$(?s:.{0,65000}?)"
                "^# End machine code for function \\2)\\.$")},
    {"- function: ", CG_PATTERN("(?m)^- function: +(" NAME
                                ")\\n(?:- [a-z]|\\n\\*\\*\\* [Bb]ad|LLVM ERROR: [Ff]ound )")},
    {"- basic block: ", CG_PATTERN("(?m)^- basic block: %bb\\.\\d+ (" NAME ") \\(0x")},
    {"LLVM ERROR: Broken ", CG_PATTERN("(?m)^in function (" NAME ")\\nLLVM ERROR: [Bb]roken ")},
    {"(in function: ", CG_PATTERN("(?m)\\(in function: (" NAME ")\\)" THEN_DUMP)},
    {" function '", CG_PATTERN("(?m)^LLVM ERROR: .*? function '(" NAME ")'" THEN_DUMP)},
    {"In function: ", CG_PATTERN("(?m)^[Ii]n function: (" NAME ")" THEN_DUMP)},
    {":0: in function ", CG_PATTERN("(?m)^error: \\S+:0: in function (" NAME ") \\(.*\\): ")},
    {"\" on function \"",
     CG_PATTERN("(?m)^\\d+\\.\\sRunning pass \".*\" on function \"(" NAME ")\"$")},
    {"LLVM ERROR: ",
     CG_PATTERN("(?m)^LLVM ERROR: [^'\"\\n]* ['\"]([^'\"]{1,1000})['\"](?![\\w@])")},
};

static gboolean append_folded(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer unused)
{
    const char *text = g_match_info_get_string(match);
    int start = 0;
    int end = 0;
    int echo_start = 0;
    int echo_end = 0;
    g_match_info_fetch_pos(match, 0, &start, &end);
    g_match_info_fetch_pos(match, 1, &echo_start, &echo_end);
    /* A stack dump there means that the name was cut short, and the end is another crash's. */
    static cg_pattern_t dump = CG_PATTERN(DUMP);
    g_autofree char *echo = g_match_info_fetch(match, 1);
    gboolean is_name = !cg_pattern_matches(&dump, echo);
    for (int i = start; i < end; i++) {
        if (text[i] == '\n' && is_name && i >= echo_start && i < echo_end)
            g_string_append(out, LINE_BREAK);
        else
            g_string_append_c(out, text[i]);
    }
    return FALSE;
}

char *cg_echo_fold(const char *text)
{
    char *result = g_strdup(text);
    for (struct raw_echo *echo = raw_echoes; echo < raw_echoes + G_N_ELEMENTS(raw_echoes); echo++) {
        char *folded = strcasestr(result, echo->hint)
                           ? g_regex_replace_eval(cg_pattern_regex(&echo->pattern), result, -1, 0,
                                                  0, append_folded, NULL, NULL)
                           : NULL;
        if (folded) {
            g_free(result);
            result = folded;
        }
    }
    return result;
}

size_t cg_echo_start(const char *line)
{
    static cg_pattern_t lead_in = CG_PATTERN(
        /* messages */
        "(?:LLVM ERROR|error in backend): |^[Ii]n function:? |:\\d+: in function |"
        "^(?:error|warning|note|remark): <[\\w -]+>:|^<[\\w -]+>[:\\d]+ \\w+: |constraint '|"
        "^(?:error|warning): call to |"
        /* machine code and SelectionDAG nodes */
        "^# (?:End m|M)achine code for function |^- (?:function|basic block|instruction): |"
        "^(?:\\d+B\\s+)?bb\\.\\d+\\.|\\b(?:0x\\w+|t\\d+): [\\w,]+ = |\\bINLINEASM|"
        /* IR's quoted names, and the strings in its definitions and calls */
        "[@%!&$]\"|%ir(?:-block)?\\.\"|^\"(?=[^\"]*\":\\s*(?:;|$))|"
        "^(?:[@%!$]\\S+ = |(?:\\w*tail )?call |(?:invoke|callbr|define|declare|attributes|"
        "module asm|source_filename) )[^\"]*\"");
    g_autoptr(GMatchInfo) match = cg_pattern_match(&lead_in, line);
    int end = 0;
    return match && g_match_info_fetch_pos(match, 0, NULL, &end) ? (size_t)end : strlen(line);
}

gboolean cg_echo_is_caret(const char *line)
{
    line += strspn(line, " \t~");
    return *line == '^' && strchr("\n", line[1 + strspn(line + 1, " ~")]);
}

char *cg_echo_unescape(const char *name)
{
    GString *out = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (*at == '\\' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2]) &&
            !g_str_has_prefix(at, LINE_BREAK)) {
            g_string_append_c(
                out, (char)(g_ascii_xdigit_value(at[1]) * 16 + g_ascii_xdigit_value(at[2])));
            at += 2;
        } else {
            g_string_append_c(out, *at);
            at += g_str_has_prefix(at, "\\\\");
        }
    }
    return g_string_free(out, FALSE);
}
