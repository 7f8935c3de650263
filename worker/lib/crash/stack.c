#include "worker/lib/crash/stack.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"

enum {
    REPORTING_DEPTH = 24, /* the frames that report a failure lie within so many of the top */
    HANDLER_DEPTH = 4,    /* a stripped signal handler takes at most so many frames */
    OVERFLOW_DEPTH = 200, /* LLVM prints at most 256 frames */
    REPEATS = 3,
    CUT_OVERFLOW_REPEATS = 12, /* enough to recognise an overflow whose trace was cut short */
    PAGE_MASK = 0xfff,
};

/* Function names without "llvm::", as cg_span_in() reads them. A stripped build may name the frame
 * of llvm_unreachable_internal after the next symbol, install_out_of_memory_new_handler. */
static const char reporting[] =
    "sys::PrintStackTrace* sys::RunSignalHandlers* sys::CleanupOnSignal* sys::Process::Exit* "
    "PrintStackTrace* SignalHandler* CrashRecoverySignalHandler* HandleAbort* "
    "CrashRecoveryContext::HandleExit* CrashRecoveryContextImpl::HandleCrash* LLVMErrorHandler* "
    "report_fatal_* report_bad_alloc_error* reportFatal* reportInvalidSizeRequest* "
    "llvm_unreachable_internal* install_out_of_memory_new_handler* __restore_rt* _sigtramp* "
    "__assert* _wassert* __GI_* __pthread_kill* pthread_kill* gsignal* _nl_load_domain* "
    "get_sysdep_segment_value* __cxa_throw* __asan* __ubsan* __msan* __sanitizer* __interceptor* "
    "rustc_driver_impl::signal_handler* abort raise";

static const char pass_managers[] =
    "MachineFunctionPass::runOnFunction* FPPassManager::* MPPassManager::* LPPassManager::* "
    "CGPassManager::* RGPassManager::* legacy::* PassManager::* detail::PassModel::* "
    "ModuleToFunctionPassAdaptor::* FunctionToLoopPassAdaptor::* CGSCCToFunctionPassAdaptor::* "
    "ModuleToPostOrderCGSCCPassAdaptor::* DevirtSCCRepeatedPass::* "
    "FunctionToMachineFunctionPassAdaptor::*";

static const char drivers[] =
    "compileModule* runCodeGenPipeline* runPassPipeline* optMain* LLVMTargetMachineEmit* "
    "LLVMRunPass* "
    "LLVMVerifyModule* LLVMParse* LLVMRust* __libc_start* start_thread* EmitAssemblyHelper::* "
    "clang::EmitBackendOutput* clang::emitBackendOutput* main _start";

static const char new_code_generator[] =
    "compileModuleWithNewPM runCodeGenPipeline FunctionToMachineFunctionPassAdaptor::run";

/* runCodeGenPipeline calls either pass manager. */
static const char legacy_pass_manager[] = "legacy::PassManager*";

static cg_pattern_t helpers = CG_PATTERN(
    "^(?:std::|__gnu_cxx::|detail::|operator|function_ref|unique_function|"
    "(?:dyn_)?cast|isa(?:_|$)|Cast(?:Info|Is)|ilist|iplist|simple_ilist|iterator_|"
    "Small(?:Vector|PtrSet|Set|BitVector|Dense)|Dense(?:Map|Set)|(?:Mutable)?ArrayRef|"
    "String(?:Ref|Map)|BitVector|FoldingSet|IntervalMap|IndexedMap|Optional|Expected|Pointer(?:Int|"
    "Union)|BumpPtr|allocate_buffer|AP(?:Int|SInt|Float)|KnownBits|ConstantRange|TypeSize|"
    "details::|Align|Twine|raw_|"
    "(?:Value(?:HandleBase)?|User?|Instruction|BasicBlock|Function|CallBase|DataLayout|"
    "Attribute\\w*|(?:Integer|Pointer|Struct|Array|Function|(?:Fixed|Scalable)?Vector)?Type|"
    "Constant(?:Int|FP|Expr|Vector|Folder)?|(?!MC)\\w+Inst|BinaryOperator|PHINode|"
    "IRBuilder\\w*|[EM]VT|LLT|SD(?:Value|Node|Use)|\\w+SDNode|(?:MC)?Register|"
    "Machine(?:Operand|Instr|InstrBuilder|InstrBundleIterator|BasicBlock|Function|RegisterInfo|"
    "FrameInfo|IRBuilder)|CSEMIRBuilder|MC(?:Operand|Inst|RegisterInfo|InstrInfo)|"
    "TargetRegister(?:Info|Class)|SlotIndex(?:es)?|Live(?:Range|Interval))::|BuildMI|"
    "SelectionDAG::(?:get|Replace|Remove|Update|Morph|Find|Add|Delete))");

gboolean cg_function_is_helper(const char *name)
{
    return *name && cg_pattern_matches(&helpers, cg_function_short_name(name));
}

static gboolean is_among(const cg_frame_t *frame, const char *names)
{
    return cg_span_in(cg_span_of(cg_function_short_name(frame->name)), names);
}

static gboolean has_any(const cg_frame_t *frames, guint count, const char *names)
{
    while (count && !is_among(&frames[count - 1], names))
        count--;
    return count > 0;
}

/* The index of the frame that failed, below those that only report the failure. */
static guint failing_frame(const cg_frame_t *frames, guint count)
{
    guint start = 0;
    gboolean left_handler = FALSE;
    for (guint i = 0; i < MIN(count, REPORTING_DEPTH); i++) {
        if (is_among(&frames[i], reporting))
            start = i + 1;
    }
    for (guint i = 0; i < start; i++)
        left_handler |= frames[i].system;
    for (guint i = start; !left_handler && i < MIN(count, start + HANDLER_DEPTH); i++) {
        left_handler = frames[i].system;
        if (left_handler)
            start = i;
        else if (*frames[i].name)
            break;
    }
    while (start < count && frames[start].system)
        start++;
    return start;
}

static void list_names(cg_stack_t *stack, const cg_frame_t *frames, guint count)
{
    const char *last = "";
    for (const cg_frame_t *frame = frames; frame < frames + count; frame++) {
        if (is_among(frame, pass_managers)) {
            gboolean is_new =
                g_str_has_suffix(frame->name, "::run") && !strstr(frame->name, "legacy::");
            if (is_new && !stack->new_pass_manager && g_str_has_suffix(last, "::run"))
                stack->pass_run = last;
            stack->new_pass_manager |= is_new;
        } else if (*frame->name && !frame->system && !g_str_has_prefix(frame->name, "std::") &&
                   !g_str_equal(frame->name, last)) {
            last = frame->name;
            g_ptr_array_add(stack->names, frame->name);
        }
    }
}

static gboolean is_blameless(const cg_frame_t *frame)
{
    return frame->system || frame->in_header || cg_function_is_helper(frame->name);
}

static void find_culprit(cg_stack_t *stack, const cg_frame_t *frames, guint count)
{
    guint at = 0;
    for (; at < count && is_blameless(&frames[at]); at++) {
        if (!frames[at].system)
            stack->helper = frames[at].name;
    }
    if (at == count)
        return;
    stack->culprit = frames[at].name;
    /* Address randomisation keeps the offset within a page, and every trace format prints it. */
    g_snprintf(stack->code_offset, sizeof stack->code_offset, "%03x",
               (guint)(frames[at].address & PAGE_MASK));
    for (; at < count && !*stack->caller; at++) {
        if (!g_str_equal(frames[at].name, stack->culprit) && !is_blameless(&frames[at]))
            stack->caller = frames[at].name;
    }
}

/* The top frame of an overflow is arbitrary, so only what repeats counts. */
static void find_cycle(cg_stack_t *stack, const cg_frame_t *frames, guint count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(count);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(names, frames[i].name);
    g_ptr_array_sort(names, cg_compare_strings);
    stack->overflowed = count >= OVERFLOW_DEPTH;
    stack->cycle_is_named = TRUE;
    for (guint first = 0, next = 0; first < count; first = next) {
        char *name = names->pdata[first];
        while (next < count && g_str_equal(names->pdata[next], name))
            next++;
        if (!*name)
            stack->cycle_is_named = next - first < CUT_OVERFLOW_REPEATS;
        else if (next - first >= MAX(REPEATS, count / 64))
            g_ptr_array_add(stack->cycle, name);
        stack->overflowed |= *name && next - first >= CUT_OVERFLOW_REPEATS;
    }
}

void cg_stack_init(cg_stack_t *stack, const GArray *frames, gboolean gave_up)
{
    *stack = (cg_stack_t){.names = g_ptr_array_new(),
                          .cycle = g_ptr_array_new(),
                          .culprit = "",
                          .helper = "",
                          .caller = "",
                          .pass_run = ""};
    if (frames->len == 0)
        return;
    const cg_frame_t *all = &g_array_index(frames, cg_frame_t, 0);
    guint end = 0;
    while (end < frames->len && !is_among(&all[end], drivers))
        end++;
    stack->generates_code = has_any(all, MIN(end + 1, frames->len), new_code_generator) &&
                            !has_any(all, end, legacy_pass_manager);
    guint start = failing_frame(all, end);
    /* A function that gives up ends with a call that never returns. Its return address lies past
     * its symbol, so its frame has no name. */
    if (gave_up && start > 0 && start + 1 < end && !*all[start].name &&
        (all[start - 1].system || cg_function_is_helper(all[start + 1].name)))
        start++;
    list_names(stack, all + start, end - start);

    /* What lies above the pass differs between llc, opt, clang and the runner. */
    guint pass_end = start;
    while (pass_end < end && !is_among(&all[pass_end], pass_managers))
        pass_end++;
    find_culprit(stack, all + start, pass_end - start);
    if (pass_end == frames->len || pass_end - start >= OVERFLOW_DEPTH)
        find_cycle(stack, all + start, pass_end - start);
}

void cg_stack_clear(cg_stack_t *stack)
{
    g_ptr_array_unref(stack->names);
    g_ptr_array_unref(stack->cycle);
}
