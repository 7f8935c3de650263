#include "worker/runner/codegen.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MEMBERS_SEARCHED = 1024,
    METHODS_SEARCHED = 48, /* of a target machine's virtual table */
};

/* --- Options --- */

static const string_ref_t nothing = {"", 0};
static bool has_flags, takes_module_last, verifies;

bool llc_flags_are_usable(void)
{
    bool are_usable = !has_flags || can_use(CG_LLC_FLAGS);
    if (!are_usable)
        fputs("it cannot take the flags of llc\n", stderr);
    return are_usable;
}

bool llc_flags_parse(int count, const char **words)
{
    static object_t target_flags;
    if (can_use(CG_TARGET_OPTIONS))
        llvm.register_flags(&target_flags);
    for (int i = 0; i < count; i++)
        verifies |= strcmp(words[i], "-verify-machineinstrs") == 0;
    int mark = 0;
    while (mark < count && strcmp(words[mark], CG_RUNNER_FLAGS) != 0)
        mark++;
    has_flags = mark < count;
    if (!has_flags) {
        llvm.ParseCommandLineOptions(count, words, "");
        return true;
    }
    if (!llc_flags_are_usable())
        return false;
    takes_module_last = llvm_has(CG_SET_ATTRIBUTES_OF_MODULE_LAST);
    memmove(words + mark, words + mark + 1, (size_t)(count - mark - 1) * sizeof *words);
    /* The C API's parser passes over an unknown flag in silence. */
    return llvm.parse_options(count - 1, words, nothing, NULL, NULL, NULL, false);
}

bool llc_flags_verify_machine_code(void)
{
    return verifies;
}

/* The strings are a CPU, features and a CPU to tune for. */
void llc_flags_set_attributes(LLVMModuleRef module)
{
    typedef void (*before_23_t)(string_ref_t, string_ref_t, LLVMModuleRef);
    typedef void (*since_23_t)(LLVMModuleRef, string_ref_t, string_ref_t, string_ref_t);
    if (has_flags && takes_module_last)
        ((before_23_t)llvm.set_function_attributes)(nothing, nothing, module);
    else if (has_flags)
        ((since_23_t)llvm.set_function_attributes)(module, nothing, nothing, nothing);
}

/* --- Target machines ---
 *
 * The C API's have default TargetOptions. The tools' come from their flags and from the triple,
 * which turns on data sections for AIX, for example. So the runner asks LLVM for the tools'
 * options, and calls the backend's constructor itself, where it can. */

/* llvm::Target::TargetMachineCtorTy */
typedef LLVMTargetMachineRef (*constructor_t)(LLVMTargetRef target, const object_t *triple,
                                              string_ref_t cpu, string_ref_t features,
                                              const object_t *options, optional_t relocation_model,
                                              optional_t code_model, int level, bool is_for_jit);

/* The members of llvm::Target move between releases, so the constructor is found by showing one of
 * LLVM's getters a made-up object. */
static constructor_t constructor_of(LLVMTargetRef target)
{
    void *made_up[MEMBERS_SEARCHED] = {0};
    size_t place = 0;
    for (; place + 1 < MEMBERS_SEARCHED; place++) {
        made_up[place] = made_up;
        if (llvm.TargetHasTargetMachine((LLVMTargetRef)made_up))
            break;
    }
    return ((const constructor_t *)target)[place];
}

static optional_t model_of(uint32_t number)
{
    return (optional_t){number ? (int)number - 1 : 0, number != 0};
}

static LLVMTargetMachineRef construct_as_llc(LLVMTargetRef target, const char *triple,
                                             const char *cpu, const char *features,
                                             const cg_request_t *request)
{
    const object_t *parsed_triple = llvm_new_triple(triple);
    /* Initialized, not assigned: it holds pointers into itself, so it must not be copied. */
    object_t options = llvm.target_options(parsed_triple);
    return constructor_of(target)(target, parsed_triple, (string_ref_t){cpu, strlen(cpu)},
                                  (string_ref_t){features, strlen(features)}, &options,
                                  model_of(request->relocation_model),
                                  model_of(request->code_model), (int)request->level, false);
}

LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request)
{
    LLVMTargetRef target;
    char *message;
    if (llvm.GetTargetFromTriple(triple, &target, &message) || !llvm.TargetHasTargetMachine(target))
        return NULL;
    /* The C API's code models begin with two defaults, and its relocation models with one. */
    LLVMTargetMachineRef machine =
        can_use(CG_TARGET_OPTIONS)
            ? construct_as_llc(target, triple, cpu, features, request)
            : llvm.CreateTargetMachine(target, triple, cpu, features, request->level,
                                       request->relocation_model,
                                       request->code_model ? request->code_model + 1 : 0);
    llvm.SetTargetMachineAsmVerbosity(machine, true);
    return machine;
}

/* --- Pipelines ---
 *
 * The C API's own emit call is the last resort. It leaves out the IR verifier and, before LLVM 22,
 * the target's library info. It knows only the legacy pass manager. And it builds the pipeline anew
 * for each module, which is a third of a small job. */

static capture_t output; /* of every pipeline */

capture_t pipeline_init(void)
{
    return output = capture_new(open("/dev/null", O_WRONLY));
}

/* Not if the backend builds its pipeline in its own way. */
static bool can_build_for(LLVMTargetMachineRef machine)
{
    void *const *methods = *(void *const **)machine;
    for (size_t i = 0; can_use(CG_WARM_PIPELINES) && i < METHODS_SEARCHED; i++) {
        if (methods[i] == (void *)llvm.add_passes)
            return true;
    }
    return false;
}

static _Noreturn void refuse_kind_of_file(void)
{
    dprintf(STDERR_FILENO, "error: target does not support generation of this file type\n");
    exit(1);
}

static object_t *new_stream(void)
{
    object_t *stream = malloc(sizeof *stream);
    llvm.make_stream(stream, output.descriptor, false, false, 0);
    return stream;
}

LLVMPassManagerRef pipeline_new(codegen_t codegen)
{
    LLVMPassManagerRef manager = llvm.CreatePassManager();
    if (can_use(CG_LIBRARY_INFO)) {
        object_t library_info;
        llvm.make_library_info(&library_info, llvm_new_triple(codegen.triple), 0);
        llvm.AddTargetLibraryInfo((LLVMTargetLibraryInfoRef)&library_info, manager);
    }
    if (llvm.add_passes(codegen.machine, manager, new_stream(), NULL, codegen.kind, false, NULL))
        refuse_kind_of_file();
    return manager;
}

/* LLVM chooses the pass manager, as llc does. */
static void run_as_llvm_chooses(codegen_t codegen, LLVMModuleRef module)
{
    void *no_file_system = NULL;
    object_t error = llvm.run_codegen(codegen.machine, module, new_stream(), NULL, codegen.kind,
                                      false, false, &no_file_system);
    /* An llvm::Error is a pointer. A build with assertions keeps a flag in its lowest bit. */
    uintptr_t payload;
    memcpy(&payload, &error, sizeof payload);
    if (payload > 1)
        guard_decline("the backend builds no pipeline, and only llc says why");
}

static void run_through_c_api(codegen_t codegen, LLVMModuleRef module)
{
    char *message;
    LLVMMemoryBufferRef code;
    if (llvm.TargetMachineEmitToMemoryBuffer(codegen.machine, module, codegen.kind, &message,
                                             &code))
        refuse_kind_of_file();
    ssize_t written = write(output.descriptor, llvm.GetBufferStart(code), llvm.GetBufferSize(code));
    (void)written;
}

void pipeline_run(codegen_t codegen, LLVMModuleRef module)
{
    if (can_use(CG_NEW_PASS_MANAGER)) {
        run_as_llvm_chooses(codegen, module);
    } else if (can_build_for(codegen.machine)) {
        LLVMPassManagerRef manager = pipeline_new(codegen);
        llvm.RunPassManager(manager, module);
        llvm.DisposePassManager(manager);
    } else {
        run_through_c_api(codegen, module);
    }
}

bool pipeline_verifies(LLVMTargetMachineRef machine)
{
    return can_use(CG_NEW_PASS_MANAGER) || can_build_for(machine);
}

static void note_yield(LLVMContextRef context, void *has_yielded)
{
    (void)context;
    *(bool *)has_yielded = true;
}

/* No function tells which pass manager a backend prefers, but only the legacy one ever yields. */
bool pipeline_try(codegen_t codegen, LLVMModuleRef module, LLVMContextRef context)
{
    bool is_legacy = false;
    llvm.ContextSetYieldCallback(context, note_yield, &is_legacy);
    pipeline_run(codegen, module);
    llvm.ContextSetYieldCallback(context, NULL, NULL);
    return is_legacy && can_build_for(codegen.machine);
}

/* A triple's defaults say how variables are laid out and reached. */
static bool depends_on_defaults(LLVMModuleRef module)
{
    static const char list_prefix[] = "llvm.global_";
    for (LLVMValueRef at = llvm.GetFirstGlobal(module); at; at = llvm.GetNextGlobal(at)) {
        size_t size;
        const char *name = llvm.GetValueName2(at, &size);
        const char *section = llvm.GetSection(at);
        if (llvm.IsThreadLocal(at) || (section && *section) ||
            (size >= sizeof list_prefix && !memcmp(name, list_prefix, sizeof list_prefix - 1)))
            return true;
    }
    return false;
}

const char *codegen_obstacle(LLVMTargetMachineRef machine, LLVMModuleRef module,
                             const cg_request_t *request)
{
    static const char code_model[] = "Code Model";
    if (!request->code_model && llvm.GetModuleFlag(module, code_model, strlen(code_model)))
        return "the module sets a code model";
    if (has_lost(CG_TARGET_OPTIONS) && depends_on_defaults(module))
        return "the module has thread-local variables, sections or constructors";
    bool lacks_info =
        has_lost(CG_LIBRARY_INFO) || (can_use(CG_LIBRARY_INFO) && !can_build_for(machine));
    for (LLVMValueRef at = llvm.GetFirstFunction(module); lacks_info && at;
         at = llvm.GetNextFunction(at)) {
        if (llvm.IsDeclaration(at) && !llvm.GetIntrinsicID(at))
            return "the module may call library functions";
    }
    return NULL;
}
