/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/stack.h"

#include <stdlib.h>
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
    MANGLED_MAX = 1000,
};

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

static const char *const unnamed_scopes[] = {
    "(anonymous namespace)::", "{anonymous}::",   "`anonymous namespace'::",
    "`anonymous-namespace'::", "decltype(auto) ", "non-virtual thunk to ",
};

/* A frame is in system code if its library or source path contains one of these. */
static const char *const system_locations[] = {
    "libc.so",  "libc-2.",    "libpthread",  "libstdc++",  "libc++",     "libgcc_s",
    "ld-musl",  "libsystem_", "ucrtbase",    "KERNELBASE", "ntdll",      "/sysdeps/",
    "./nptl/",  "./stdlib/",  "./malloc/",   "./assert/",  "./intl/",    "./libio/",
    "./debug/", "/glibc-",    "compiler-rt", "libasan",    "linux-vdso", "cgsweep-runner",
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static gboolean skip(const char **text, const char *prefix)
{
    if (**text != *prefix || !g_str_has_prefix(*text, prefix))
        return FALSE;
    *text += strlen(prefix);
    return TRUE;
}

static gboolean skip_unnamed_scope(const char **text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unnamed_scopes); i++) {
        if (skip(text, unnamed_scopes[i]))
            return TRUE;
    }
    return FALSE;
}

static const char *skip_template_arguments(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '<') - (*text == '>');
        if (depth == 0)
            return text + 1;
    }
    return text;
}

/* Whether the word at TEXT is a library or source location, which follows a function's name. */
static gboolean is_location(const char *text)
{
    if (g_str_has_prefix(text, "at ") || g_str_has_prefix(text, "from "))
        return TRUE;
    if (strchr("+([", *text))
        return !skip_unnamed_scope(&text);
    char after_word = text[strcspn(text, " (<./\\")];
    return after_word && strchr("./\\", after_word);
}

char *cg_function_name(const char *declaration)
{
    GString *name = g_string_sized_new(64);
    const char *at = is_location(declaration) ? "" : declaration;
    while (*at) {
        if (skip_unnamed_scope(&at))
            continue;
        size_t word = strcspn(at, " <([*&.`{");
        g_string_append_len(name, at, (gssize)word);
        at += word;
        if (g_str_has_suffix(name->str, "operator")) {
            size_t symbol = g_str_has_prefix(at, "()") ? 2 : strcspn(at, "(");
            g_string_append_len(name, at, (gssize)symbol);
            break;
        }
        if (*at == '<') {
            at = skip_template_arguments(at);
        } else if (*at == '*' || *at == '&' || (*at == ' ' && !is_location(at + 1))) {
            g_string_truncate(name, 0);
            at++;
        } else if (!skip_unnamed_scope(&at)) {
            break;
        }
    }
    return g_string_free(name, FALSE);
}

const char *cg_function_short_name(const char *name)
{
    skip(&name, "llvm::");
    return name;
}

static char *symbol_name(const char *symbol)
{
    /* Mach-O adds an underscore. */
    const char *start = symbol + g_str_has_prefix(symbol, "__Z");
    size_t length = strcspn(start, " +).");
    if (!g_str_has_prefix(start, "_Z") || length > MANGLED_MAX)
        return cg_function_name(symbol);
    g_autofree char *mangled = g_strndup(start, length);
    char *demangled = __cxa_demangle(mangled, NULL, NULL, NULL);
    char *name = cg_function_name(demangled ? demangled : mangled);
    free(demangled);
    return name;
}

static gboolean is_system_location(const char *place, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(system_locations); i++) {
        if (memmem(place, length, system_locations[i], strlen(system_locations[i])))
            return TRUE;
    }
    return FALSE;
}

static gboolean read_address(const char **text, cg_frame_t *frame)
{
    if (!g_str_has_prefix(*text, "0x"))
        return FALSE;
    /* A paste may have its addresses blanked out. */
    frame->address = g_ascii_strtoull(*text, NULL, 16);
    *text = skip_spaces(*text + strcspn(*text, " \t"));
    return TRUE;
}

static gboolean read_number(const char **text, cg_frame_t *frame)
{
    size_t digits = strspn(*text, G_CSET_DIGITS);
    if (digits == 0 || digits > 6 || !(*text)[digits] || !strchr(" \t:", (*text)[digits]))
        return FALSE;
    frame->number = (int)g_ascii_strtoull(*text, NULL, 10);
    *text = skip_spaces(*text + digits + 1);
    return TRUE;
}

/* "#4 0x7f12 [in] name(int) PLACE"; gdb may leave out the address, lldb puts "llc`" first. */
static gboolean parse_numbered(const char *at, cg_frame_t *frame)
{
    if (!read_number(&at, frame))
        return FALSE;
    if (!read_address(&at, frame) && !strstr(at, ") at "))
        return FALSE;
    skip(&at, "in ");
    size_t module = strcspn(at, "` (");
    if (module > 0 && at[module] == '`') {
        frame->system = is_system_location(at, module);
        at += module + 1;
    } else {
        const char *build_id = strstr(at, " (BuildId");
        const char *end = build_id ? build_id : at + strlen(at);
        const char *space = memrchr(at, ' ', (size_t)(end - at));
        const char *place = space ? space : at;
        frame->system = is_system_location(place, (size_t)(end - place));
        frame->in_header = strstr(place, "include/llvm/") && strstr(place, ".h:");
    }
    frame->name = symbol_name(skip(&at, "??") ? "" : at);
    return TRUE;
}

/* "4  libLLVM.so 0x7f12 name(int) + 54", printed where there is no symbolizer. */
static gboolean parse_columns(const char *at, cg_frame_t *frame)
{
    if (!read_number(&at, frame))
        return FALSE;
    const char *module = at;
    size_t length = strcspn(module, " \t");
    at = skip_spaces(module + length);
    if (!read_address(&at, frame))
        return FALSE;
    frame->system = is_system_location(module, length);
    frame->name = symbol_name(at);
    return TRUE;
}

/* "/lib/libLLVM.so(_ZN4llvm3fooEv+0x12)[0x7f12]", from backtrace_symbols() in rustc. */
static gboolean parse_bracketed(const char *line, cg_frame_t *frame)
{
    const char *address = g_str_has_suffix(line, "]") ? strrchr(line, '[') : NULL;
    const char *symbol = strrchr(line, '(');
    if (!address || !symbol || symbol > address || !strstr(symbol, "+0x"))
        return FALSE;
    address++;
    if (!read_address(&address, frame))
        return FALSE;
    g_autofree char *bare = g_strndup(symbol + 1, strcspn(symbol + 1, "+"));
    frame->system = is_system_location(line, (size_t)(symbol - line));
    frame->name = symbol_name(bare);
    return TRUE;
}

gboolean cg_frame_parse(const char *line, cg_frame_t *frame)
{
    *frame = (cg_frame_t){.number = -1};
    if (skip(&line, "#") || skip(&line, "frame #") || skip(&line, "* frame #"))
        return parse_numbered(line, frame);
    return g_ascii_isdigit(*line) ? parse_columns(line, frame) : parse_bracketed(line, frame);
}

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
