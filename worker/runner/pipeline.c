#include "worker/runner/pipeline.h"

#include <fcntl.h>
#include <stdlib.h>

#include "worker/runner/llc_flags.h"

enum {
    METHODS_SEARCHED = 48,        /* of a target machine's virtual table */
    RUNTIME_INFO_BYTES = 96 << 10 /* LLVM 22 needs 24 KiB */
};

static int null_device;

void pipeline_init(void)
{
    null_device = open("/dev/null", O_WRONLY);
}

bool pipeline_serves(LLVMTargetMachineRef machine)
{
    void *const *methods = *(void *const **)machine;
    for (size_t i = 0; i < METHODS_SEARCHED; i++) {
        if (methods[i] == (void *)llvm.add_passes)
            return true;
    }
    return false;
}

LLVMPassManagerRef pipeline_new(LLVMTargetMachineRef machine, const char *triple,
                                LLVMCodeGenFileType kind)
{
    const object_t *parsed_triple = llvm_new_triple(triple);
    LLVMPassManagerRef manager = llvm.CreatePassManager();
    library_flags_t flags = llc_flags_for_libraries();
    object_t library_info;
    llvm.make_library_info(&library_info, parsed_triple, flags.vector_library);
    llvm.AddTargetLibraryInfo((LLVMTargetLibraryInfoRef)&library_info, manager);
    if (llvm.make_runtime_info) {
        void *pass = malloc(RUNTIME_INFO_BYTES);
        llvm.make_runtime_info(pass, parsed_triple, flags.exceptions, flags.float_abi, flags.eabi,
                               flags.abi, flags.vector_library);
        llvm.add_pass(manager, pass);
    }
    object_t *stream = malloc(sizeof *stream);
    llvm.make_stream(stream, null_device, false, false, 0);
    return llvm.add_passes(machine, manager, stream, NULL, kind, false, NULL) ? NULL : manager;
}
