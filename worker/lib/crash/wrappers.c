#include "worker/lib/crash/wrappers.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/echo.h"

/* Such as "LINK : ", "ld.lld: error: " or "ERROR: LoadError: ", but no heading of a report. */
#define LABELS "(?:(?!(?i:title|subject|summary|re):)(?:fatal )?(?:[A-Z]:)?[^\\s:`;]+ ?: +){0,4}"
#define LINKER "\\S*?\\b(?:ld|lld|ld64|link|LINK)(?:[.-][\\w.-]+)? ?: +"
#define POWERSHELL_PLACE "(?!\\+).*:\\d+ \\w+:\\d+\\n"
#define JULIA_SIGNAL                                                                               \
    "(?:(?:\\[\\d+\\] )?signal \\(?(?:[4678]|1[01])\\b[^:\\n]*: .*|Exception: EXCEPTION_.*)\\n"
#define JULIA_FRAME                                                                                \
    "(?:(\\S+|operator .*?) at (.*?)(?: \\(unknown line\\)| \\[inlined\\])?|unknown function "     \
    "\\(ip.*)$"

/* Each rule is tried, in order, if the text has its hint. */
static struct wrapper {
    const char *hint;
    cg_rewrite_t rewrite;
} wrappers[] = {
    /* PowerShell wraps the first line of stderr, and then shows the command and the line again. */
    {"FullyQualifiedErrorId",
     {CG_PATTERN("(?m)(^\\S+ : .*|\\G(?!\\A).+)\\n(?=(?:.+\\n){1,8}?" POWERSHELL_PLACE
                 "\\+ )(?!" POWERSHELL_PLACE ")"),
      "\\1"}},
    {"FullyQualifiedErrorId",
     {CG_PATTERN("(?m)^\\S+ : (.*)\\n(?:" POWERSHELL_PLACE "\\+ (.*)\\n)?(?:.*\\n){0,8}?.*\\+ "
                 "FullyQualifiedErrorId.*(?:\\n *$)?"),
      "$ \\2\n\\1"}},
    /* MSBuild */
    {"proj]", {CG_PATTERN("(?m) \\[[A-Z]:\\\\[^]\\n]*proj\\]$"), ""}},
    /* swiftc */
    {"fatal error encountered",
     {CG_PATTERN("(?m)^.*error: fatal error encountered during compilation.*\\n+.*?note: "),
      "LLVM ERROR: "}},
    /* swiftc takes the "%llvm" of an intrinsic for a format. */
    {"<<INTERNAL ERROR", {CG_PATTERN("(?<=intrinsic )<<INTERNAL ERROR[^>\\n]*>>"), "%llvm"}},
    /* The dialog of Windows' C library becomes the line that it prints on a console. */
    {"Assertion failed!",
     {CG_PATTERN("Assertion failed!\\s+Program: .*\\s+File: (.*?),?\\s+Line:? (\\d+)\\s+"
                 "Expression: (.*)"),
      "Assertion failed: \\3, file \\1, line \\2"}},
    /* Julia's trace, if LLVM is near its top. */
    {" at ",
     {CG_PATTERN("(?m)^" JULIA_SIGNAL
                 "(?:.*in expression starting.*\\n)?(?=(?:.*\\n){0,12}.*(?i:llvm))"),
      "Stack dump:\n"}},
    {" at ",
     {CG_PATTERN("(?m)(^Stack dump:\\n|\\G(?!\\A)\\n)" JULIA_FRAME), "\\1#1 0x0 \\2 (\\3)"}},
    {"",
     {CG_PATTERN("(?m)^ *" LABELS "(?:(?i:LLVM error) ?|error in backend): +"), "LLVM ERROR: "}},
    {"error",
     {CG_PATTERN("(?m)^ *" LINKER "(?:fatal )?error ?: (?:LLVM gold plugin: )?(?!ld returned)"),
      "error: "}},
    /* A sentence goes on after its quotation. */
    {"`", {CG_PATTERN("(`(?:LLVM ERROR|(?:fatal error: )?error in backend): [^`\\n]*)`"), "\\1\n"}},
    /* A module keeps its crash in comments. */
    {";", {CG_PATTERN("(?m)^;+ (?:REPORTED: )?"), ""}},
};

char *cg_unwrap(const char *text)
{
    char *result = cg_echo_fold(text);
    for (struct wrapper *rule = wrappers; rule < wrappers + G_N_ELEMENTS(wrappers); rule++) {
        if (!strstr(result, rule->hint))
            continue;
        g_autofree char *wrapped = result;
        result = cg_rewrite(&rule->rewrite, 1, wrapped);
    }
    return result;
}
