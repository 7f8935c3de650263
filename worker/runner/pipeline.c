#include "worker/runner/pipeline.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/runner/capabilities.h"
#include "worker/runner/guard.h"

enum {
    METHODS_SEARCHED = 48 /* of a target machine's virtual table */
};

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

const char *pipeline_obstacle(LLVMTargetMachineRef machine, LLVMModuleRef module)
{
    bool lacks_info =
        has_lost(CG_LIBRARY_INFO) || (can_use(CG_LIBRARY_INFO) && !can_build_for(machine));
    for (LLVMValueRef at = llvm.GetFirstFunction(module); lacks_info && at;
         at = llvm.GetNextFunction(at)) {
        if (llvm.IsDeclaration(at) && !llvm.GetIntrinsicID(at))
            return "the module may call library functions";
    }
    return NULL;
}
