#include "proto/model/outcome.h"

static const char *const outcome_names[CG_OUTCOMES] = {
    "ok",      "assertion", "unreachable", "fatal",   "verifier", "signal",
    "timeout", "memory",    "diagnostic",  "invalid", "skipped",
};

static const char *const verdict_names[CG_VERDICTS] = {"bug", "gap", "foreign", "invalid",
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
};

const char *cg_outcome_name(cg_outcome_t outcome)
{
    return outcome_names[outcome];
}

const char *cg_verdict_name(cg_verdict_t verdict)
{
    return verdict_names[verdict];
}

gboolean cg_verdict_parse(const char *name, cg_verdict_t *verdict)
{
    for (cg_verdict_t each = 0; each < CG_VERDICTS; each++) {
        if (g_str_equal(name, verdict_names[each])) {
            *verdict = each;
            return TRUE;
        }
    }
    return FALSE;
}

const char *cg_reason_name(cg_reason_t reason)
{
    return reason_names[reason];
}
