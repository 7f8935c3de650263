#include "worker/runner/pipeline.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/runner/llc_flags.h"

enum {
    CAPTURED_BYTES_MAX = 1 << 20,
    METHODS_SEARCHED = 48,        /* of a target machine's virtual table */
    RUNTIME_INFO_BYTES = 96 << 10 /* LLVM 22 needs 24 KiB */
};

static int null_device, capture_file;
static int output; /* of every pipeline: a duplicate of one of those */

void pipeline_init(void)
{
    null_device = open("/dev/null", O_WRONLY);
    capture_file = memfd_create("assembly", 0);
    output = dup(null_device);
}

void pipeline_capture(void)
{
    lseek(capture_file, 0, SEEK_SET);
    dup2(capture_file, output);
}

string_ref_t pipeline_captured(void)
{
    /* Not on the heap, which a crash may have left in any state. */
    static char text[CAPTURED_BYTES_MAX];
    dup2(null_device, output);
    size_t size = (size_t)lseek(capture_file, 0, SEEK_CUR);
    ssize_t got = pread(capture_file, text, size < sizeof text ? size : sizeof text, 0);
    return (string_ref_t){text, got > 0 ? (size_t)got : 0};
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
    llvm.make_stream(stream, output, false, false, 0);
    return llvm.add_passes(machine, manager, stream, NULL, kind, false, NULL) ? NULL : manager;
}
