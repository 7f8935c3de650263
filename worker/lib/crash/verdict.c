#include "worker/lib/crash/verdict.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/backend_names.h"
#include "worker/lib/crash/normalise.h"

#define BUG CG_VERDICT_BUG
#define GAP CG_VERDICT_GAP
#define FOREIGN CG_VERDICT_FOREIGN
#define INVALID CG_VERDICT_INVALID
#define RESOURCE CG_VERDICT_RESOURCE
#define ON(...) ((const char *const[]){__VA_ARGS__, NULL})

/* For the normalised messages of errors, fatal or not. The first match decides, and a message that
 * none matches is a bug. */
static struct message_rule {
    const char *const *backends; /* NULL for all */
    cg_pattern_t pattern;
    cg_verdict_t verdict;
    const char *reason;
} message_rules[] = {
    {NULL, CG_PATTERN("^(?:unable to (?:legalize|map|translate|lower)|cannot select) "), GAP,
     "GlobalISel does not implement this yet"},
    {ON("amdgpu"), CG_PATTERN("^Cannot select a 64-bit stack address"), FOREIGN,
     "the module's stack is in address space 0, and AMDGPU's is in 5"},
    {ON("amdgpu", "avr", "bpf", "lanai", "msp430", "nvptx", "xtensa"),
     CG_PATTERN("^Cannot select GlobalTLSAddress"), GAP, "the backend has no thread-local storage"},
    {ON("amdgpu", "bpf", "systemz", "xtensa"), CG_PATTERN("^Cannot select vaarg"), GAP,
     "the backend has no va_arg instruction"},
    {ON("amdgpu", "nvptx"), CG_PATTERN("(?i)^no libcall available|^unsupported library call"), GAP,
     "the target has no runtime library"},
    {ON("nvptx"), CG_PATTERN("^NVPTX aliasee must"), GAP,
     "PTX has aliases of plain functions only"},
    {ON("riscv"), CG_PATTERN("^riscv-v-vector-bits-m\\w+ specified is lower"), FOREIGN,
     "the function's vscale_range is that of another target's vectors"},
    {ON("bpf"), CG_PATTERN("^unable to allocate function return"), GAP,
     "BPF returns no more than one register"},
    {NULL,
     CG_PATTERN("^Cannot select intrinsic llvm\\.(?:coro|instrprof|(?:public\\.)?type|"
                "experimental\\.(?:guard|widenable))\\b"),
     GAP, "an IR pass has to lower this intrinsic before code generation"},
    {NULL, CG_PATTERN("^Cannot select "), BUG,
     "legalization left a node that the instruction selector has no pattern for"},
    {ON("aarch64", "riscv"),
     CG_PATTERN("^(?!Don't know how to legalize).*scalable (?:vector|size)"), BUG,
     "code for fixed-width vectors was given a scalable one"},
    {NULL, CG_PATTERN("scalable (?:vector|size)"), GAP,
     "the backend has no scalable vectors of this type with these features"},
    {NULL, CG_PATTERN("^Do not know how to "), BUG,
     "type legalization lacks a case for this operation"},
    {NULL, CG_PATTERN("(?i)^illegal .*copy"), BUG,
     "the backend made a copy between registers that it cannot emit"},
    {NULL,
     CG_PATTERN(
         "^Functions with the interrupt attribute|pass is not registered|^st\\w+-before and"),
     INVALID, "the module or the command breaks a rule of the backend"},
    {NULL, CG_PATTERN("^failed to perform tail call"), GAP,
     "the target cannot make this tail call"},
    {NULL, CG_PATTERN("\\bGHC (?:function|calling convention)"), GAP,
     "the function is outside what this target's ghccc allows"},
    {NULL, CG_PATTERN("^The optimization level .* is no longer supported"), INVALID,
     "this LLVM has no such pipeline"},
    {NULL, CG_PATTERN("^FastISel "), GAP, "FastISel does not implement this"},
    {NULL, CG_PATTERN("did not reach a fixpoint"), BUG,
     "InstCombine left work for a second iteration"},
    {NULL,
     CG_PATTERN("(?i)requires an? \\w+ CPU|64-bit code requested on a subtarget|"
                "one feature of 32bit|^Invalid (?:register name|type for "
                "register)|llvm\\.(?:read|write)_register|^Unsupported calling convention"),
     FOREIGN, "the module names a CPU, register or calling convention of another target"},
    {NULL,
     CG_PATTERN("(?i)inline[ -]?asm|constraint '|(?:allocate|allocation for) (?:in|out)put reg"),
     FOREIGN, "this target does not accept the module's inline asm"},
    {NULL, CG_PATTERN("(?i)address ?space"), FOREIGN,
     "the module uses an address space in a way that this target does not have"},
    {NULL,
     CG_PATTERN("(?i)stack limit|(?:stack|frame) size .*exceeds|exceeds limit|(?:stack|frame).* "
                "too (?:large|big)"),
     GAP, "the module is over a limit of the target"},
    {NULL,
     CG_PATTERN("(?i)^Unsupported expression in static init|^unsupported (?:library call|reloc)|"
                "Lower(?:ing|Operation)(?:::| Case)"),
     BUG, "the backend met something that it should have handled earlier"},
    {NULL,
     CG_PATTERN("(?i)unsupported|(?:not|n't) (?:yet |currently |be )?(?:support|implement)|"
                "unimplemented|only (?:\\S+ ){0,4}support|support(?:s|ed)? only|no support|"
                "only .*current frame|too many (?:arg|param)|with \\w+ disabled|\\brequires\\b|not "
                "available|not enabled|not allowed"),
     GAP, "the backend says that it does not support this"},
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

static cg_judgement_t judged(cg_verdict_t verdict, const char *reason)
{
    return (cg_judgement_t){verdict, g_strdup(reason)};
}

gboolean cg_crash_is_error(const cg_crash_t *crash)
{
    return crash->cause->kind == CG_LINE_ERROR || crash->outcome == CG_FATAL ||
           crash->outcome == CG_DIAGNOSTIC;
}

gboolean cg_crash_is_from_unknown_cpu(const cg_crash_t *crash)
{
    /* Other backends fall back to a default CPU, so there the warning explains nothing. */
    return *crash->unknown_cpu && g_str_equal(crash->backend, "hexagon") &&
           crash->cause->kind != CG_LINE_ERROR && !crash->stack.overflowed &&
           (crash->outcome == CG_SIGNAL || crash->outcome == CG_UNREACHABLE);
}

gboolean cg_error_blames_caller(const char *normalised)
{
    static cg_pattern_t checks =
        CG_PATTERN("^(?:Invalid size request|Possible incorrect use|Cannot implicitly convert a "
                   "scalable|SmallVector (?:unable|capacity))");
    return cg_pattern_matches(&checks, normalised);
}

static gboolean judge_intrinsic(const cg_crash_t *crash, const char *normalised,
                                cg_judgement_t *out)
{
    const char *name = strstr(normalised, " intrinsic llvm.");
    const char *owner = name ? cg_backend_of_intrinsic(name + strlen(" intrinsic "))
                             : cg_node_intrinsic_owner(normalised);
    if (!owner || !*crash->backend)
        return FALSE;
    if (!g_str_equal(owner, crash->backend))
        *out = (cg_judgement_t){
            FOREIGN, g_strdup_printf("the intrinsic belongs to %s", cg_backend_title(owner))};
    else if (g_str_has_prefix(normalised, "Cannot select"))
        *out = judged(GAP, "the intrinsic needs a feature that this CPU lacks");
    return out->reason != NULL;
}

static gboolean applies_to(const struct message_rule *rule, const char *backend)
{
    return !rule->backends || g_strv_contains(rule->backends, backend);
}

static cg_judgement_t judge_message(const cg_crash_t *crash, const char *normalised)
{
    if (crash->in_ir_pipeline && cg_error_blames_caller(normalised))
        return judged(BUG, bug_reasons[CG_FATAL]);
    if (strstr(crash->cause->file, "<inline asm>"))
        return judged(FOREIGN, "this target's assembler rejects the module's inline asm");
    for (size_t i = 0; i < G_N_ELEMENTS(message_rules); i++) {
        struct message_rule *rule = &message_rules[i];
        if (applies_to(rule, crash->backend) && cg_pattern_matches(&rule->pattern, normalised))
            return judged(rule->verdict, rule->reason);
    }
    return judged(
        BUG, bug_reasons[crash->cause->kind == CG_LINE_ERROR ? CG_DIAGNOSTIC : crash->outcome]);
}

cg_judgement_t cg_judge(const cg_crash_t *crash, const char *normalised)
{
    if (cg_crash_is_from_unknown_cpu(crash))
        return judged(FOREIGN, "the module names a CPU that this backend does not know");
    switch (crash->cause->kind) {
    case CG_LINE_BAD_INPUT:
        return judged(INVALID, "LLVM rejects the module");
    case CG_LINE_BAD_COMMAND:
        return judged(INVALID, "LLVM rejects the command line");
    case CG_LINE_SLOW:
        return judged(RESOURCE, "LLVM was still making progress at the time limit");
    case CG_LINE_NO_MEMORY:
        return judged(RESOURCE, "the job needs more memory than its limit");
    default:
        break;
    }
    cg_judgement_t judgement = {0};
    if (judge_intrinsic(crash, normalised, &judgement))
        return judgement;
    if (cg_crash_is_error(crash))
        return judge_message(crash, normalised);
    if (crash->outcome == CG_SIGNAL && crash->stack.overflowed)
        return judged(BUG, "recursion overflowed the stack");
    return judged(BUG, bug_reasons[crash->outcome]);
}
