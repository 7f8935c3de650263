/* verdict.c - what a crash means, as far as its text decides it. */
#include "worker/lib/crash/crash.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/normalise.h"

#define BUG CG_VERDICT_BUG
#define GAP CG_VERDICT_GAP
#define FOREIGN CG_VERDICT_FOREIGN
#define INVALID CG_VERDICT_INVALID
#define RESOURCE CG_VERDICT_RESOURCE
#define ANY 0

typedef struct {
    cg_verdict_t verdict;
    const char *reason; /* "$" stands for a backend's title */
} judgement_t;

/* The reasons that stand for a cg_claim_t. */
static const char says_unsupported[] = "the backend says that it does not support this";
static const char global_isel_gap[] = "GlobalISel does not implement this yet";
static const char lacks_feature[] = "the intrinsic needs a feature that this CPU lacks";
static const char lacks_scalable[] =
    "the backend has no scalable vectors of this type with these features";
static const char refuses_tail_call[] = "the backend refuses a tail call that the IR guarantees";
static const char lacks_library[] = "the target has no runtime library";
static const struct {
    const char *reason;
    cg_claim_t claim;
} claims[] = {
    {says_unsupported, CG_CLAIM_UNSUPPORTED}, {lacks_library, CG_CLAIM_UNSUPPORTED},
    {global_isel_gap, CG_CLAIM_GLOBAL_ISEL},  {lacks_feature, CG_CLAIM_INTRINSIC},
    {lacks_scalable, CG_CLAIM_SCALABLE},      {refuses_tail_call, CG_CLAIM_TAIL_CALL},
};

/* For the normalised messages of errors, fatal or not. The first match decides, and a message that
 * none matches is a bug. */
static struct message_rule {
    guint traits; /* that the backend must have */
    cg_pattern_t pattern;
    cg_verdict_t verdict;
    const char *reason;
} message_rules[] = {
    {ANY, CG_PATTERN("^(?:(?i:unable to (?:legalize|map|translate|lower))|cannot select) "), GAP,
     global_isel_gap},
    {CG_STACK_IN_SPACE_5, CG_PATTERN("(?i)^Cannot select a 64-bit stack address"), FOREIGN,
     "the module's stack is in address space 0, and $'s is in 5"},
    {CG_NO_TLS, CG_PATTERN("(?i)^Cannot select GlobalTLSAddress"), GAP,
     "the backend has no thread-local storage"},
    {CG_NO_VA_ARG, CG_PATTERN("(?i)^Cannot select vaarg"), GAP,
     "the backend has no va_arg instruction"},
    {CG_NO_LIBCALLS, CG_PATTERN("(?i)^no libcall available|^unsupported lib(?:rary )?call"), GAP,
     lacks_library},
    {ANY, CG_PATTERN("(?i)^NVPTX aliasee must"), GAP, "PTX has aliases of plain functions only"},
    {ANY, CG_PATTERN("(?i)^riscv-v-vector-bits-m\\w+ specified is lower"), FOREIGN,
     "the function's vscale_range is that of another target's vectors"},
    {CG_ONE_RETURN_REGISTER, CG_PATTERN("(?i)^unable to allocate function return"), GAP,
     "$ returns no more than one register"},
    {ANY, CG_PATTERN("(?i)^Cannot select "), BUG,
     "legalization left a node that the instruction selector has no pattern for"},
    {CG_SCALABLE_VECTORS,
     CG_PATTERN(
         "(?i)^(?!Don't know how to legalize|.*not yet supported).*scalable (?:vector|size)"),
     BUG, "code for fixed-width vectors was given a scalable one"},
    {ANY, CG_PATTERN("(?i)scalable (?:vector|size)"), GAP, lacks_scalable},
    {ANY, CG_PATTERN("(?i)^Do not know how to "), BUG,
     "type legalization lacks a case for this operation"},
    {ANY, CG_PATTERN("(?i)^illegal .*copy"), BUG,
     "the backend made a copy between registers that it cannot emit"},
    {ANY,
     CG_PATTERN(
         "(?i)^Functions with the interrupt attribute|pass is not registered|^st\\w+-before and"),
     INVALID, "the module or the command breaks a rule of the backend"},
    {ANY, CG_PATTERN("(?i)^call to a function marked "), INVALID, "the module asks for this error"},
    {ANY, CG_PATTERN("(?i)^POWI exponent does not match"), FOREIGN,
     "the module's llvm.powi takes the int of another target"},
    {ANY, CG_PATTERN("(?i)^failed to perform tail call"), BUG, refuses_tail_call},
    {ANY, CG_PATTERN("(?i)\\bGHC (?:function|calling convention)"), GAP,
     "the function is outside what this target's ghccc allows"},
    {ANY, CG_PATTERN("(?i)^The optimization level .* is no longer supported"), INVALID,
     "this LLVM has no such pipeline"},
    {ANY, CG_PATTERN("(?i)Cannot create \\w+ operation: Invalid overload type"), GAP,
     "DXIL has this operation only for other types"},
    {ANY,
     CG_PATTERN("(?i)\\brequire the following SPIR-V extension|arbitrary operand bundles|^Circular "
                "dependency found in global"),
     GAP, says_unsupported},
    {ANY, CG_PATTERN("(?i)^FastISel "), GAP, "FastISel does not implement this"},
    {ANY, CG_PATTERN("(?i)did not reach a fixpoint"), BUG,
     "InstCombine left work for a second iteration"},
    {ANY,
     CG_PATTERN("(?i)requires an? \\w+ CPU|64-bit code requested on a subtarget|"
                "one feature of 32bit|^Invalid (?:register name|type for "
                "register)|llvm\\.(?:read|write)_register"),
     FOREIGN, "the module names a CPU or register of another target"},
    {ANY,
     CG_PATTERN("(?i)inline[ -]?asm|constraint '|(?:allocate|allocation for) (?:in|out)put reg"),
     FOREIGN, "this target does not accept the module's inline asm"},
    {ANY, CG_PATTERN("(?i)address ?space"), FOREIGN,
     "the module uses an address space in a way that this target does not have"},
    {ANY,
     CG_PATTERN("(?i)stack limit|(?:stack|frame) size .*exceeds|exceeds limit|(?:stack|frame).* "
                "too (?:large|big)|is too large for|is limited to"),
     GAP, "the module is over a limit of the target"},
    {ANY,
     CG_PATTERN("(?i)^Unsupported expression in static init|^unsupported (?:library call|reloc)|"
                "Lower(?:ing|Operation)(?:::| Case)"),
     BUG, "the backend met something that it should have handled earlier"},
    /* The default case of a switch over LLVM's own data, which no module spells out. */
    {ANY,
     CG_PATTERN("(?i)^(?:unsupported|unimplemented) (?:machine |select )?(?:op(?:code|erand)|"
                "condcode|fixup|modifier|terminator seq|load immediate|FP type|element size|"
                "constant bitwidth)|^(?:RegVT|MBB) (?:is )?not supported|^EmitRawText called|"
                "Printer does not support|"
                "reg-to-reg|copyPhysReg|reg(?:ister)? ?(?:class|copy|bank)|\\bspill|stack slot"),
     BUG, "one part of the backend made something that another has no case for"},
    {ANY,
     CG_PATTERN("(?i)unsupported|(?:not|n't) (?:yet |currently |be )?(?:support|implement)|"
                "unimplemented|only (?:\\S+ ){0,4}support|support(?:s|ed)? only|no support|"
                "only .*current frame|too many (?:arg|param)|with \\w+ disabled|\\brequires\\b|not "
                "available|not enabled|not allowed|only (?:available|implemented)"),
     GAP, says_unsupported},
};

static const char *const bug_reasons[CG_OUTCOMES] = {
    [CG_ASSERTION] = "an assertion failed",
    [CG_UNREACHABLE] = "code marked unreachable was reached",
    [CG_FATAL] = "LLVM gave up with an internal error",
    [CG_VERIFIER] = "a pass made code that the verifier rejects",
    [CG_SIGNAL] = "LLVM crashed",
    [CG_TIMEOUT] = "LLVM stayed in one pass on one function until the time limit",
    [CG_DIAGNOSTIC] = "an error that does not say the input is unsupported",
};

gboolean cg_crash_is_error(const cg_crash_t *crash)
{
    return crash->cause->kind == CG_LINE_ERROR || crash->outcome == CG_FATAL ||
           crash->outcome == CG_DIAGNOSTIC;
}

gboolean cg_crash_is_from_unknown_cpu(const cg_crash_t *crash)
{
    /* Other backends fall back to a default CPU, so there the warning explains nothing. */
    return *crash->unknown_cpu &&
           (cg_backend(crash->backend)->traits & CG_CRASHES_ON_UNKNOWN_CPU) &&
           crash->cause->kind != CG_LINE_ERROR && !crash->stack.overflowed &&
           (crash->outcome == CG_SIGNAL || crash->outcome == CG_UNREACHABLE);
}

gboolean cg_error_blames_caller(const char *normalised)
{
    static cg_pattern_t checks = CG_PATTERN(
        "(?i)^(?:Invalid size request|Possible incorrect use|Cannot implicitly convert a "
        "scalable|SmallVector (?:unable|capacity))");
    return cg_pattern_matches(&checks, normalised);
}

static judgement_t judge_message(const cg_crash_t *crash, const char *normalised)
{
    if (crash->in_ir_pipeline && cg_error_blames_caller(normalised))
        return (judgement_t){BUG, bug_reasons[CG_FATAL]};
    if (strstr(crash->cause->file, "<inline asm>"))
        return (judgement_t){FOREIGN, "this target's assembler rejects the module's inline asm"};
    /* A sweep finds this out by running the lowering, but a pasted crash has no module. */
    static cg_pattern_t unlowered = CG_PATTERN(
        "^Cannot select intrinsic "
        "llvm\\.(?:coro|instrprof|(?:public\\.)?type|experimental\\.(?:guard|widenable))\\b");
    if (crash->ending == CG_ENDING_NONE && cg_pattern_matches(&unlowered, normalised))
        return (judgement_t){GAP, "an IR pass has to lower this intrinsic before code generation"};
    guint traits = cg_backend(crash->backend)->traits;
    for (size_t i = 0; i < G_N_ELEMENTS(message_rules); i++) {
        struct message_rule *rule = &message_rules[i];
        if (!(rule->traits & ~traits) && cg_pattern_matches(&rule->pattern, normalised))
            return (judgement_t){rule->verdict, rule->reason};
    }
    /* Only DiagnosticInfoUnsupported names a function with its type. */
    if (crash->cause->kind == CG_LINE_ERROR && *crash->cause->function)
        return (judgement_t){GAP, says_unsupported};
    return (judgement_t){
        BUG, bug_reasons[crash->cause->kind == CG_LINE_ERROR ? CG_DIAGNOSTIC : crash->outcome]};
}

/* Sets *BACKEND if the reason is about another backend than the crash's. */
static judgement_t judge(const cg_crash_t *crash, const char *normalised, const char **backend)
{
    if (cg_crash_is_from_unknown_cpu(crash))
        return (judgement_t){FOREIGN, "the module names a CPU that this backend does not know"};
    if (crash->cause->kind == CG_LINE_BAD_INPUT)
        return (judgement_t){INVALID, "LLVM rejects the module"};
    if (crash->cause->kind == CG_LINE_BAD_COMMAND)
        return (judgement_t){INVALID, "LLVM rejects the command line"};
    if (crash->cause->kind == CG_LINE_SLOW)
        return (judgement_t){RESOURCE, "LLVM was still making progress at the time limit"};
    if (crash->cause->kind == CG_LINE_NO_MEMORY)
        return (judgement_t){RESOURCE, "the job needs more memory than its limit"};
    const char *name = strstr(normalised, " intrinsic llvm.");
    const cg_backend_t *owner =
        name ? cg_backend_owning(CG_INTRINSICS, cg_span_of(name + strlen(" intrinsic ")))
             : cg_node_intrinsic_owner(normalised);
    if (owner && *crash->backend && !g_str_equal(owner->name, crash->backend)) {
        *backend = owner->name;
        return (judgement_t){FOREIGN, "the intrinsic belongs to $"};
    }
    if (owner && *crash->backend && g_str_has_prefix(normalised, "Cannot select"))
        return (judgement_t){GAP, lacks_feature};
    if (cg_crash_is_error(crash))
        return judge_message(crash, normalised);
    if (crash->outcome == CG_SIGNAL && crash->stack.overflowed)
        return (judgement_t){BUG, "recursion overflowed the stack"};
    return (judgement_t){BUG, bug_reasons[crash->outcome]};
}

void cg_judge(const cg_crash_t *crash, cg_signature_t *signature)
{
    const char *backend = crash->backend;
    judgement_t judgement = judge(crash, signature->normalised, &backend);
    g_auto(GStrv) pieces = g_strsplit(judgement.reason, "$", -1);
    signature->verdict = judgement.verdict;
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++)
        signature->claim =
            judgement.reason == claims[i].reason ? claims[i].claim : signature->claim;
    signature->reason = g_strjoinv(cg_backend_title(backend), pieces);
}
