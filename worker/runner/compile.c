#include "worker/runner/compile.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/runner/codegen.h"
#include "worker/runner/layout.h"
#include "worker/runner/snapshot.h"

enum {
    MACHINES_MAX = 1024,
    TRIPLE_BYTES = 128,
    FIRST_OPT_TO_INFER_LAYOUT = 18
};

static const char sample[] = "define i32 @f(i32 %a, i32 %b) {\n"
                             "  %c = add i32 %a, %b\n"
                             "  ret i32 %c\n"
                             "}\n";

struct job job;

static struct kept {
    LLVMTargetMachineRef machine;
    const char *layout;
    changes_t changes;
    LLVMPassManagerRef pipeline; /* or NULL */
    range_t range;               /* of the pipeline */
} kept[MACHINES_MAX + 1], warmed;
static uint32_t kept_count;
static int bitcode_file;
static capture_t assembly;
static bool has_mark, is_marked_warm;
static volatile bool needs_verifying; /* the job's pipeline had no IR verifier */

/* What ask_pass_manager() last found out. */
static struct {
    char triple[TRIPLE_BYTES];
    bool is_new;
} pass_manager;

/* In the job's heap, so that restoring a mark restores it. */
static struct parsed {
    LLVMContextRef context;
    LLVMModuleRef module;
    bool has_errors;
} * parsed;

static _Noreturn void fail(const char *prefix, const char *message)
{
    dprintf(2, "%s%s\n", prefix, message);
    exit(1);
}

/* Whether the job is llc's. Running passes and printing are opt's. */
static bool generates_code(void)
{
    return job.request.kind != CG_REQUEST_PRINT && job.strings[CG_STRING_PASSES] &&
           !*job.strings[CG_STRING_PASSES];
}

/* Like llc's, it lets the compile go on, which is when many crashes happen. opt has none. */
static void on_diagnostic(LLVMDiagnosticInfoRef info, void *data)
{
    struct parsed *state = data;
    LLVMDiagnosticSeverity severity = llvm.GetDiagInfoSeverity(info);
    if (severity != LLVMDSError && severity != LLVMDSWarning)
        return;
    state->has_errors |= severity == LLVMDSError;
    dprintf(2, "%s: %s\n", severity == LLVMDSError ? "error" : "warning",
            llvm.GetDiagInfoDescription(info));
}

static const char *normal_triple(void)
{
    return llvm.NormalizeTargetTriple(job.strings[CG_STRING_TRIPLE]);
}

static LLVMTargetMachineRef new_machine(void)
{
    if (strcmp(job.strings[CG_STRING_CPU], "native") == 0)
        guard_decline("the CPU is \"native\"");
    LLVMTargetMachineRef machine = machine_new(normal_triple(), job.strings[CG_STRING_CPU],
                                               job.strings[CG_STRING_FEATURES], &job.request);
    if (!machine)
        guard_decline("the library lacks a backend");
    return machine;
}

static void parse(const char *bytes, size_t size)
{
    job.phase = CG_PHASE_PARSE;
    parsed = calloc(1, sizeof *parsed);
    parsed->context = llvm.ContextCreate();
    if (generates_code())
        llvm.ContextSetDiagnosticHandler(parsed->context, on_diagnostic, parsed);
    LLVMMemoryBufferRef buffer = llvm.CreateMemoryBufferWithMemoryRange(bytes, size, "<stdin>", 1);
    char *message;
    if (llvm.parse_ir(parsed->context, buffer, &parsed->module, &message))
        fail("", message);
}

static void verify(void)
{
    job.phase = CG_PHASE_VERIFY;
    char *message;
    if (llvm.VerifyModule(parsed->module, LLVMReturnStatusAction, &message))
        fail("", message);
}

static bool is_bitcode(const char *bytes)
{
    return strncmp(bytes, "BC\xc0\xde", 4) == 0 || strncmp(bytes, "\xde\xc0\x17\x0b", 4) == 0;
}

static const char *layout_of(LLVMTargetMachineRef machine)
{
    return llvm.CopyStringRepOfTargetData(llvm.CreateTargetDataLayout(machine));
}

static void parse_for(const char *layout, const char *bytes, size_t size)
{
    if (!is_bitcode(bytes))
        bytes = layout_apply(bytes, &size, layout);
    parse(bytes, size);
    llvm.SetDataLayout(parsed->module, layout);
    llvm.SetTarget(parsed->module, normal_triple());
}

/* opt keeps a module's layout, and gives the target's only to a module that has none. */
static void parse_as_opt(const char *layout)
{
    bool infers = llvm.major >= FIRST_OPT_TO_INFER_LAYOUT;
    if (infers && !is_bitcode(job.module) && !layout_is_stated(job.module)) {
        parse_for(layout, job.module, job.module_size);
        return;
    }
    parse(job.module, job.module_size);
    if (infers && !*llvm.GetDataLayoutStr(parsed->module))
        llvm.SetDataLayout(parsed->module, layout);
    llvm.SetTarget(parsed->module, normal_triple());
}

static string_ref_t attribute_of(LLVMValueRef function, const char *key)
{
    LLVMAttributeRef attribute = llvm.GetStringAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, (unsigned)strlen(key));
    unsigned size = 0;
    const char *text = attribute ? llvm.GetStringAttributeValue(attribute, &size) : NULL;
    return (string_ref_t){text, size};
}

/* As in the tools, -mcpu goes to the functions that name no CPU, and -mattr is added to a
 * function's own features. */
static void set_function_attributes(void)
{
    const char *cpu = job.strings[CG_STRING_CPU];
    const char *features = job.strings[CG_STRING_FEATURES];
    for (LLVMValueRef function = llvm.GetFirstFunction(parsed->module); function;
         function = llvm.GetNextFunction(function)) {
        if (*cpu && !attribute_of(function, "target-cpu").text)
            llvm.AddTargetDependentFunctionAttr(function, "target-cpu", cpu);
        string_ref_t own = attribute_of(function, "target-features");
        char *joined;
        if (*features && asprintf(&joined, "%.*s%s%s", (int)own.size, own.size ? own.text : "",
                                  own.size ? "," : "", features) > 0)
            llvm.AddTargetDependentFunctionAttr(function, "target-features", joined);
    }
}

static void run_passes(LLVMTargetMachineRef machine, const char *passes)
{
    LLVMErrorRef error =
        llvm.RunPasses(parsed->module, passes, machine, llvm.CreatePassBuilderOptions());
    if (error)
        fail("opt: ", llvm.GetErrorMessage(error));
}

static codegen_t codegen_with(LLVMTargetMachineRef machine)
{
    return (codegen_t){machine, normal_triple(),
                       job.request.assembly ? LLVMAssemblyFile : LLVMObjectFile};
}

static void warm_pipeline(void)
{
    heap_t before = heap_use(HEAP_PIPELINES);
    warmed.range.start = heap_seal(HEAP_PIPELINES);
    warmed.pipeline = pipeline_new(codegen_with(warmed.machine));
    warmed.range.end = heap_seal(HEAP_PIPELINES);
    heap_use(before);
    snapshot_keep_pipeline(warmed.range);
}

void compile_first(void)
{
    assembly = pipeline_init();
    bitcode_file = memfd_create("bitcode", 0);
    parse(sample, sizeof sample - 1);
    verify();
    run_passes(NULL, "simplifycfg");
    llvm.ContextDispose(parsed->context);
}

/* Compiles once, so that the backend's lazy globals exist before the snapshot. That changes the
 * target machine, so a spare one is used. Returns whether its pipeline can be kept. */
static bool exercise(void)
{
    LLVMTargetMachineRef spare = new_machine();
    parse_for(layout_of(spare), sample, sizeof sample - 1);
    bool can_keep = pipeline_try(codegen_with(spare), parsed->module, parsed->context);
    llvm.ContextDispose(parsed->context);
    llvm.DisposeTargetMachine(spare);
    return can_keep;
}

/* Compiles a small function for LLVM's default target, in every way that a job might. */
static void compile_sample(void)
{
    job = (struct job){.strings = {llvm.GetDefaultTargetTriple(), "", "", ""}};
    if (exercise() && can_use(CG_NEW_PASS_MANAGER))
        pipeline_new(codegen_with(new_machine()));
}

/* Only llc can verify between the passes of the new pass manager. A warm pipeline is legacy. */
static bool needs_legacy_pass_manager(void)
{
    return generates_code() && llc_flags_verify_machine_code() && can_use(CG_NEW_PASS_MANAGER) &&
           !kept[job.request.machine].pipeline;
}

/* Learns, by compiling a sample, which pass manager the job's backend uses. */
static void ask_pass_manager(void)
{
    snprintf(pass_manager.triple, sizeof pass_manager.triple, "%s", job.strings[CG_STRING_TRIPLE]);
    pass_manager.is_new = false; /* in case the sample crashes */
    pass_manager.is_new = !exercise();
}

static void warm_machine(void)
{
    /* Keep the machine contiguous: fewer pages then have to be restored after each job. */
    heap_seal(HEAP_MACHINES);
    bool keeps_pipeline = generates_code() && exercise();
    warmed = (struct kept){.machine = new_machine()};
    warmed.layout = layout_of(warmed.machine);
    /* Any pass that asks for costs builds the subtarget, which is the expensive step. */
    parse_for(warmed.layout, sample, sizeof sample - 1);
    run_passes(warmed.machine, "simplifycfg");
    llvm.ContextDispose(parsed->context);
    if (keeps_pipeline)
        warm_pipeline();
}

static void parse_job(void)
{
    job.phase = CG_PHASE_TARGET;
    const char *layout =
        job.request.machine ? kept[job.request.machine].layout : layout_of(new_machine());
    if (generates_code())
        parse_for(layout, job.module, job.module_size);
    else
        parse_as_opt(layout);
    verify();
    set_function_attributes();
    llc_flags_set_attributes(parsed->module);
}

static bool is_usual_flag(LLVMValueRef flag)
{
    static const char *const usual[] = {
        "wchar_size",    "PIC Level",          "PIE Level",          "uwtable",    "frame-pointer",
        "Dwarf Version", "Debug Info Version", "EnableSplitLTOUnit", "RtLibUseGOT"};
    LLVMValueRef parts[3]; /* the verifier has counted them */
    llvm.GetMDNodeOperands(flag, parts);
    unsigned size;
    const char *name = llvm.GetMDString(parts[1], &size);
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        if (strlen(usual[i]) == size && memcmp(name, usual[i], size) == 0)
            return true;
    }
    return false;
}

/* Some module flags, such as the ABI, shape a machine or its subtarget, so a
 * warm one will not do. None of those that front ends put on every module does. */
static bool has_unusual_flags(void)
{
    static const char name[] = "llvm.module.flags";
    unsigned count = llvm.GetNamedMetadataNumOperands(parsed->module, name);
    LLVMValueRef *flags = calloc(count + 1, sizeof(LLVMValueRef));
    llvm.GetNamedMetadataOperands(parsed->module, name, flags);
    while (count && is_usual_flag(flags[count - 1]))
        count--;
    free(flags);
    return count > 0;
}

static void generate_code(LLVMTargetMachineRef machine, LLVMPassManagerRef warm_pipeline)
{
    const char *obstacle = codegen_obstacle(machine, parsed->module, &job.request);
    if (obstacle)
        guard_decline(obstacle);
    if (needs_legacy_pass_manager() && pass_manager.is_new)
        guard_decline("only llc verifies between the passes of the new pass manager");
    needs_verifying = !pipeline_verifies(machine);
    if (warm_pipeline)
        llvm.RunPassManager(warm_pipeline, parsed->module);
    else
        pipeline_run(codegen_with(machine), parsed->module);
}

/* The bitcode that opt hands to llc. Unlike the C API, opt keeps the order of each value's uses,
 * which can decide a crash. */
static string_ref_t opt_output_of(LLVMModuleRef module)
{
    if (!can_use(CG_OPT_OUTPUT))
        guard_decline("the C API's bitcode loses the order of uses");
    if (ftruncate(bitcode_file, 0) != 0 || lseek(bitcode_file, 0, SEEK_SET) != 0)
        guard_decline("there is no memory file for opt's output");
    object_t stream;
    llvm.make_stream(&stream, bitcode_file, false, true, 0);
    llvm.write_bitcode(module, &stream, true, NULL, false, NULL);
    off_t size = lseek(bitcode_file, 0, SEEK_CUR);
    char *bytes = size > 0 ? malloc((size_t)size) : NULL;
    if (!bytes || pread(bitcode_file, bytes, (size_t)size, 0) != size)
        guard_decline("opt's output cannot be read back");
    return (string_ref_t){bytes, (size_t)size};
}

/* Fails if the backend's IR passes left the module broken, however they ended. */
static void verify_afterwards(void)
{
    if (llvm.VerifyModule(parsed->module, LLVMReturnStatusAction, NULL))
        exit(1);
}

static void compile_parsed(void)
{
    job.phase = CG_PHASE_COMPILE;
    /* Entry 0 is empty, and stands for no warm machine. */
    const struct kept *warm = &kept[has_unusual_flags() ? 0 : job.request.machine];
    if (warm->pipeline)
        snapshot_use_pipeline(warm->range);
    snapshot_apply(warm->changes);
    LLVMTargetMachineRef machine = warm->machine ? warm->machine : new_machine();
    if (!generates_code()) {
        run_passes(machine, job.strings[CG_STRING_PASSES]);
        run_passes(machine, "verify");
        if (job.request.wants_output)
            job.output = opt_output_of(parsed->module);
        else
            llvm.WriteBitcodeToMemoryBuffer(parsed->module);
    } else {
        generate_code(machine, warm->pipeline);
    }
    if (parsed->has_errors)
        exit(1);
}

static void print_module(void)
{
    job.phase = CG_PHASE_TARGET;
    if (*job.strings[CG_STRING_TRIPLE])
        parse_for(layout_of(new_machine()), job.module, job.module_size);
    else
        parse(job.module, job.module_size);
    verify();
    job.phase = CG_PHASE_COMPILE;
    const char *text = llvm.PrintModuleToString(parsed->module);
    job.output = (string_ref_t){text, strlen(text)};
}

/* --- Running those steps under the guard, each job from the snapshot --- */

void compile_distrust_what_fails(void)
{
    enum {
        MACHINES = CG_TARGET_OPTIONS | CG_LLC_FLAGS,
        PIPELINES = CG_WARM_PIPELINES | CG_LIBRARY_INFO
    };
    static const unsigned suspects[] = {0, CG_NEW_PASS_MANAGER, PIPELINES, MACHINES,
                                        CG_NEW_PASS_MANAGER | PIPELINES | MACHINES};
    for (size_t i = 0; i < sizeof suspects / sizeof *suspects; i++) {
        capabilities_distrust(suspects[i]);
        bool compiles = guard_run_silently(compile_sample);
        snapshot_restore();
        if (compiles)
            return;
    }
    capabilities_distrust(0);
}

/* Returns the number of the machine, or 0. One that prints a warning is not kept, since each job
 * must print that warning, as llc does. */
static uint32_t keep_machine(void)
{
    heap_use(HEAP_MACHINES);
    bool is_clean = guard_run_silently(warm_machine);
    heap_use(HEAP_JOB);
    if (!is_clean || kept_count == MACHINES_MAX || !snapshot_keep_machine(&warmed.changes))
        return 0;
    kept[++kept_count] = warmed;
    return kept_count;
}

static void decline_broken_ir(void)
{
    guard_decline("a backend breaks the IR, and only llc says where");
}

static void compile(cg_reply_t *reply)
{
    if (!has_mark) {
        guard_run(parse_job, reply);
        if (reply->end != CG_END_DONE)
            return;
        has_mark = snapshot_mark();
        is_marked_warm = job.request.machine;
    }
    needs_verifying = false;
    guard_run(compile_parsed, reply);
    if (needs_verifying && !guard_run_silently(verify_afterwards))
        guard_run(decline_broken_ir, reply);
}

cg_reply_t compile_request(void)
{
    if (job.request.kind == CG_REQUEST_COMPILE && needs_legacy_pass_manager() &&
        strcmp(pass_manager.triple, job.strings[CG_STRING_TRIPLE]) != 0) {
        snapshot_restore();
        guard_run_silently(ask_pass_manager);
        has_mark = false;
    }
    /* Reuse the last parse only if both jobs have a warm machine or both lack one. Without one, the
     * parse built a machine, which changed LLVM's globals. */
    has_mark &= job.request.same_parse && is_marked_warm == (job.request.machine != 0);
    if (has_mark)
        snapshot_restore_mark();
    else
        snapshot_restore();

    cg_reply_t reply = {0};
    job.output = (string_ref_t){"", 0};
    if (job.request.kind == CG_REQUEST_WARM) {
        reply.code = keep_machine();
    } else if (job.request.kind == CG_REQUEST_COMPILE) {
        bool captures = job.request.wants_output && !*job.strings[CG_STRING_PASSES];
        if (captures)
            capture_begin(assembly);
        compile(&reply);
        if (captures)
            job.output = capture_end(assembly);
    } else if (job.request.kind == CG_REQUEST_GROW) {
        job.is_output_final = false;
        guard_run(grow, &reply);
        reply.end = job.is_output_final ? CG_END_DONE : reply.end;
    } else {
        guard_run(print_module, &reply);
    }
    if (reply.end == CG_END_DECLINED)
        job.output = (string_ref_t){guard_reason(), strlen(guard_reason())};
    reply.phase = job.phase;
    return reply;
}
