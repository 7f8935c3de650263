/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/line.h"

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
    cg_span_t whole = cg_match_span(match, 0, text);
    cg_span_t name = cg_match_span(match, 1, text);
    /* A stack dump there means that the name was cut short, and the end is another crash's. */
    static cg_pattern_t dump = CG_PATTERN(DUMP);
    g_autofree char *echo = g_match_info_fetch(match, 1);
    gboolean is_name = !cg_pattern_matches(&dump, echo);
    for (const char *at = whole.start; at < whole.end; at++) {
        if (*at == '\n' && is_name && at >= name.start && at < name.end)
            g_string_append(out, LINE_BREAK);
        else
            g_string_append_c(out, *at);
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
    return match ? (size_t)(cg_match_span(match, 0, line).end - line) : strlen(line);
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

/* Longer lines are cut, which bounds the time that a pattern can take. */
enum {
    LINE_MAX_BYTES = 16384
};

#define TOOL "(?:\\S*\\b(?:llc|opt|llvm-as)(?:-\\d+)?(?:\\.exe)?: )"
#define PROSE "^(?<prose>.*?)"
#define SOURCE "(?<file>[^\\s:]+\\.\\w+)"
#define LOCATION "(?:(?:<[\\w -]+>|[^\\s:]+)(?::\\d+){1,2}: )"
#define RETURN_TYPE                                                                                \
    "(?:[a-z]\\w*|%[\\w.$-]+|%\"[^\"]*\"|[<{[].*?[]}>]|target\\(.*?\\))(?: "                       \
    "addrspace\\(\\d+\\)|\\*)*"

/* The first rule whose hint occurs in LLVM's own part of a line, in any letter case, and whose
 * pattern then matches, gives its kind. */
static struct line_rule {
    cg_line_kind_t kind;
    const char *hint;
    cg_pattern_t pattern;
} rules[] = {
    {CG_LINE_PASS, "Running pass",
     CG_PATTERN("^(?:\\d+\\.\\s*)?Running pass ['\"](?<what>.*?)['\"](?: on (?:function "
                "['\"]@?\"?(?<function>.*?)\"?['\"]\\.?$)?|\\.?$)")},
    {CG_LINE_ARGUMENTS, "Program arguments:", CG_PATTERN("Program arguments:\\s*(?<what>.*)")},
    {CG_LINE_DUMP, "Stack dump:", CG_PATTERN("Stack dump:$")},
    {CG_LINE_EXCEPTION,
     "Exception Code: ", CG_PATTERN("^Exception Code: 0x(?<what>[[:xdigit:]]{8})")},
    {CG_LINE_SIGNAL, CG_ENDED_BY_SIGNAL, CG_PATTERN("^" CG_ENDED_BY_SIGNAL "(?<what>.*)")},
    {CG_LINE_STATUS, CG_ENDED_BY_STATUS, CG_PATTERN("^cgsweep: (?<what>.*)")},
    {CG_LINE_STUCK, CG_ENDED_STUCK, CG_PATTERN("^cgsweep: (?<what>.*)")},
    {CG_LINE_SLOW, CG_ENDED_SLOW, CG_PATTERN("^cgsweep: (?<what>.*)")},
    {CG_LINE_NO_MEMORY, ": out of memory",
     CG_PATTERN("(?:^cgsweep|LLVM ERROR|error in backend): (?<what>(?i)out of memory)")},
    {CG_LINE_NO_MEMORY, "std::bad_alloc", CG_PATTERN("^terminat.*(?<what>std::bad_alloc)")},

    /* glibc */
    {CG_LINE_ASSERTION, "Assertion ",
     CG_PATTERN("^(?<prose>(?:#+ |\\[|`|Subject: |Title: )?)(?:.*?[\\s:`])??" SOURCE
                ":\\d+: (?:(?<function>.*?): )?Assertion [`'\"]?(?<what>.*?)(?:[`'\"]? "
                "failed\\b.*|'[ a-l]{0,6})?$")},
    /* macOS and the BSDs */
    {CG_LINE_ASSERTION, "Assertion failed: (",
     CG_PATTERN(PROSE "Assertion failed: \\((?<what>.*)\\), function (?<function>.*?), file "
                      "(?<file>.*?)(?:, line.*)?$")},
    /* Windows */
    {CG_LINE_ASSERTION, "Assertion failed: ",
     CG_PATTERN(PROSE "Assertion failed: (?<what>.*), file (?<file>.*?)(?:, line.*)?$")},
    /* musl */
    {CG_LINE_ASSERTION, "Assertion failed: ",
     CG_PATTERN(PROSE
                "Assertion failed: (?<what>.*) \\((?<file>[^:]+): (?<function>.*): \\d+\\)$")},
    /* cut short, or quoted without its place */
    {CG_LINE_ASSERTION, "Assertion failed: ", CG_PATTERN(PROSE "Assertion failed: (?<what>.+)")},
    {CG_LINE_ASSERTION, "ssertion `",
     CG_PATTERN("^(?<prose>.*?[Aa])ssertion `(?<what>.*?)[`']+ failed")},

    {CG_LINE_UNREACHABLE, "UNREACHABLE executed",
     CG_PATTERN(PROSE "UNREACHABLE executed(?: at (?<file>.*?)(?::\\d+.*)?$)?")},
    {CG_LINE_FATAL, "LLVM ERROR: ", CG_PATTERN(PROSE "(?:rustc-)?LLVM ERROR: (?<what>.*)")},
    {CG_LINE_FATAL, "error in backend: ",
     CG_PATTERN(PROSE "(?:\\S+: )?(?:(?:fatal )?error: )?error in backend: (?<what>.*)")},
    {CG_LINE_BAD_MACHINE_CODE, "*** Bad machine code: ",
     CG_PATTERN(PROSE "\\*\\*\\* (?i)Bad machine code: (?<what>.*?)(?: \\*\\*\\*.*)?$")},
    {CG_LINE_SANITIZER, "Sanitizer: ",
     CG_PATTERN("^(?:==\\d+== ?)?(?:ERROR|WARNING): (?<what>\\w+Sanitizer: [\\w-]+)")},
    {CG_LINE_SANITIZER,
     ": runtime error: ", CG_PATTERN("^" SOURCE "[:\\d]+ (?<what>runtime error: .*)")},
    {CG_LINE_ABORT, "terminat",
     CG_PATTERN("^(?<what>terminate called .*|libc\\+\\+abi.*: terminating.*|\\*\\*\\* .* "
                "\\*\\*\\*: terminated)")},
    {CG_LINE_ABORT, "interrupted by SIG", CG_PATTERN("^error: (?<what>rustc interrupted by \\w+)")},
    {CG_LINE_ABORT, "(): ", CG_PATTERN("^(?<what>(?:free|malloc|realloc|munmap_chunk)\\(\\): .*)")},
    {CG_LINE_ABORT, "corrupt",
     CG_PATTERN("^(?<what>(?:double free or |)corrupt(?:ion|ed) [(sd].*)")},

    {CG_LINE_BAD_COMMAND, ": ",
     CG_PATTERN(
         "^(?:" TOOL "|cgsweep-runner: |error: )+(?:: )?(?:error: )?(?i)(?<what>Unknown command "
         "line argument.*?(?=\\.  Try|$)|for the --?\\S+ option: .*|unknown (?:\\w+ )?pass.*|"
         "(?:unable to get|invalid) target.*|No available targets.*|Too many positional.*|"
         "invalid .*(?:pipeline|pass parameter|optimization level).*|invalid use of .*|"
         "unrecognized architecture.*|run-pass .*|Cannot specify .*|Could not parse .*|"
         "pass \\S+ requires TargetMachine)")},
    {CG_LINE_BAD_COMMAND, "syntax for the new pass", CG_PATTERN("^(?<what>The `opt .*?supported)")},
    {CG_LINE_BAD_INPUT, "input module ",
     CG_PATTERN("(?i)error: .*(?<what>input module (?:is broken|cannot be verified).*)")},
    {CG_LINE_BAD_INPUT,
     "error: ", CG_PATTERN("^" TOOL "(?:error: " TOOL ")?(?!error: ).*?: error: (?<what>.*)")},
    {CG_LINE_BAD_INPUT,
     "error: ", CG_PATTERN("^error: (?:\\S+\\.mir|/dev/stdin|YAML):[\\d:]* (?<what>.*)")},
    {CG_LINE_ERROR, "error: ",
     CG_PATTERN("^(?=(?:" TOOL "|" LOCATION ")?error: )(?<file>(?:" TOOL "|" LOCATION "|error: )+)"
                "(?:in function (?<function>.+?) " RETURN_TYPE " \\("
                ".*?\\)(?: addrspace\\(\\d+\\))?: )?(?<what>.*)")},

    {CG_LINE_SIGNAL, "Segmentation fault",
     CG_PATTERN("(?:^|\\d |command: )(?<what>Segmentation fault)(?:$|:| +\\(core| {2})")},
    {CG_LINE_VERIFIED_PASS, "# After ", CG_PATTERN("(?i)^# After (?<what>.*)")},
    {CG_LINE_VERIFIED_PASS, "# Broken machine function",
     CG_PATTERN("(?i)^# Broken machine function found after pass \"(?<what>[^\"<]*)")},
    {CG_LINE_INSTRUCTION, "- instruction: ", CG_PATTERN("^- instruction: (?<what>.*)")},
    {CG_LINE_NODE, " #", CG_PATTERN("^[A-Z]\\w+(?: Op)? #\\d+: (?<what>.* = .*)")},
    {CG_LINE_UNKNOWN_CPU, "is not a recognized processor", CG_PATTERN("^'(?<what>.*)' is not")},
    {CG_LINE_TRIPLE, "target triple", CG_PATTERN("^target triple = \"(?<what>.*)\"")},
};

static void classify(cg_line_t *line)
{
    if (!*line->text)
        return;
    /* Most lines are numbered frames, which cannot begin like an echo. */
    gboolean is_frame = cg_frame_parse(line->text, &line->frame);
    const char *echo =
        is_frame && line->frame.number >= 0 ? "" : line->text + cg_echo_start(line->text);
    if (is_frame && !*echo) {
        line->kind = CG_LINE_FRAME;
        return;
    }
    for (struct line_rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        const char *hint = strcasestr(line->text, rule->hint);
        if (!hint || hint >= echo)
            continue;
        g_autoptr(GMatchInfo) match = cg_pattern_match(&rule->pattern, line->text);
        if (!match)
            continue;
        g_autofree char *prose = cg_pattern_group(match, "prose");
        line->kind = rule->kind;
        line->ending = cg_ending_of_line(line->text);
        line->in_prose = *prose != '\0';
        line->what = cg_pattern_group(match, "what");
        line->file = cg_pattern_group(match, "file");
        line->function = cg_pattern_group(match, "function");
        return;
    }
}

gboolean cg_line_ends_machine_verifier(const cg_line_t *line)
{
    static cg_pattern_t count = CG_PATTERN("(?i)^Found .*machine code errors");
    return line->kind == CG_LINE_FATAL && cg_pattern_matches(&count, line->what);
}

cg_lines_t *cg_lines_read(const char *text)
{
    cg_lines_t *result = g_new(cg_lines_t, 1);
    GArray *lines = g_array_sized_new(FALSE, FALSE, sizeof(cg_line_t), 64);
    result->storage = cg_echo_fold(text);
    for (char *rest = result->storage; rest;) {
        char *start = strsep(&rest, "\n");
        if (strlen(start) > LINE_MAX_BYTES)
            start[LINE_MAX_BYTES] = '\0';
        size_t indent = strspn(g_strchomp(start), " \t");
        cg_line_t line = {.text = start + indent, .indented = indent > 0};
        if (!rest || !cg_echo_is_caret(rest))
            classify(&line);
        g_array_append_val(lines, line);
    }
    result->count = lines->len;
    result->lines = (cg_line_t *)(void *)g_array_free(lines, FALSE);
    return result;
}

void cg_lines_free(cg_lines_t *lines)
{
    for (cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        g_free(line->what);
        g_free(line->file);
        g_free(line->function);
        g_free(line->command);
        g_free(line->frame.name);
    }
    g_free(lines->lines);
    g_free(lines->storage);
    g_free(lines);
}
