#include "proto/model/outcome.h"

#include <signal.h>

#include "proto/base/text.h"

const char *const cg_outcome_names[CG_OUTCOMES + 1] = {
    "ok",      "assertion", "unreachable", "fatal",   "verifier", "signal",
    "timeout", "memory",    "diagnostic",  "invalid", "skipped",
};

static const char *const verdict_names[CG_VERDICTS + 1] = {"bug", "gap", "foreign", "invalid",
                                                           "resource"};

static const char *const reason_names[CG_REASONS] = {
    [CG_REASON_NONE] = "",
    [CG_REASON_NOT_IR] = "not LLVM IR",
    [CG_REASON_EMPTY] = "empty",
    [CG_REASON_TOO_LARGE] = "over the size limit",
    [CG_REASON_UNREADABLE] = "unreadable",
    [CG_REASON_UNSAFE] = "refused as unsafe",
    [CG_REASON_SYNTAX] = "does not parse",
    [CG_REASON_BROKEN] = "does not verify",
    [CG_REASON_TRUNCATED] = "truncated",
    [CG_REASON_TOO_NEW] = "too new for this LLVM",
    [CG_REASON_NO_CODE] = "no code",
    [CG_REASON_INTRINSIC] = "intrinsic of another target",
    [CG_REASON_INLINE_ASM] = "inline asm of another target",
    [CG_REASON_CALLING_CONVENTION] = "calling convention of another target",
    [CG_REASON_ADDRESS_SPACE] = "address space of another target",
    [CG_REASON_TYPE] = "type of another target",
    [CG_REASON_PLATFORM] = "feature of another platform",
    [CG_REASON_NO_COMMAND] = "no usable llc or opt command",
    [CG_REASON_NO_BACKEND] = "target not in this LLVM",
    [CG_REASON_CHANGED] = "file changed or vanished during the sweep",
    [CG_REASON_KILLED] = "compiler killed from outside",
    [CG_REASON_NOT_FOR_TARGET] = "invalid only for this target or command",
    [CG_REASON_SURPLUS_TARGET] = "too many targets in RUN lines",
    [CG_REASON_DEAD_TARGET] = "target fails on an empty function",
    [CG_REASON_UNSUPPORTED] = "REQUIRES or UNSUPPORTED rules out this LLVM",
    [CG_REASON_DENIED] = "denied access to a file or program",
    [CG_REASON_UNCONTAINED] = "unsafe without Landlock (see --containment)",
    [CG_REASON_LONG_COMMAND] = "target or command over the length limit",
    [CG_REASON_TOO_DEEP] = "nested over the depth limit",
    [CG_REASON_SET_ASIDE] = "set aside after failing again and again",
    [CG_REASON_MIR] = "MIR, which runs only with --as-written",
    [CG_REASON_DAMAGED] = "corrupt in its pack",
    [CG_REASON_NO_CLANG] = "no clang found",
    [CG_REASON_NOT_COMPILED] = "does not compile",
    [CG_REASON_FRONT_END_CRASH] = "crash in clang's front end",
    [CG_REASON_READ_ERROR] = "unreadable this time",
    [CG_REASON_SLOW_MODULE] = "its module is too slow for --timeout",
};

const char *cg_outcome_name(cg_outcome_t outcome)
{
    return cg_outcome_names[outcome];
}

const char *cg_verdict_name(cg_verdict_t verdict)
{
    return verdict_names[verdict];
}

gboolean cg_verdict_parse(const char *name, cg_verdict_t *verdict)
{
    return cg_words_find(verdict_names, name, verdict);
}

const char *cg_reason_name(cg_reason_t reason)
{
    return reason_names[reason];
}

const char *cg_fault_name(int signal)
{
    static const char *const names[] = {
        [SIGSEGV] = "SIGSEGV", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS", [SIGFPE] = "SIGFPE",
        [SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP", [SIGSYS] = "SIGSYS",
    };
    return (size_t)signal < G_N_ELEMENTS(names) ? names[signal] : NULL;
}

static const char *const ending_lines[] = {
    [CG_ENDING_STATUS] = CG_ENDED_BY_STATUS,     [CG_ENDING_SIGNAL] = CG_ENDED_BY_SIGNAL,
    [CG_ENDING_STUCK] = CG_ENDED_STUCK,          [CG_ENDING_SLOW] = CG_ENDED_SLOW,
    [CG_ENDING_MEMORY] = CG_ENDED_OUT_OF_MEMORY,
};

char *cg_ending_append(const char *output, cg_ending_t ending)
{
    g_autofree char *status =
        ending.kind == CG_ENDING_STATUS ? g_strdup_printf("%d", ending.code) : NULL;
    const char *code = ending.kind == CG_ENDING_SIGNAL ? cg_fault_name(ending.code) : status;
    const char *gap = !*output || g_str_has_suffix(output, "\n") ? "" : "\n";
    return g_strconcat(output, gap, ending_lines[ending.kind], code ? code : "", "\n", NULL);
}

cg_ending_kind_t cg_ending_of_line(const char *line)
{
    cg_ending_kind_t kind = G_N_ELEMENTS(ending_lines) - 1;
    while (kind && !g_str_has_prefix(line, ending_lines[kind]))
        kind--;
    return kind;
}
