#include "worker/runner/pipeline.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>

/* Well above the sizes of the C++ objects, and the length of a target machine's method table. */
enum {
    OBJECT_BYTES = 2048,
    METHODS_SEARCHED = 48
};

#define ADD_PASSES(class)                                                                          \
    "_ZN4llvm" class "19addPassesToEmitFileERNS_6legacy15PassManagerBaseERNS_17raw_pwrite_"        \
                     "streamEPS4_"                                                                 \
                     "NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE"
#define LIBRARY_INFO "_ZN4llvm21TargetLibraryInfoImplC1ERKNS_6Triple"

/* llvm::Twine, holding a C string. */
struct twine {
    const char *text;
    void *unused[3];
    unsigned char left_kind, right_kind;
};
enum {
    TWINE_EMPTY = 1,
    TWINE_C_STRING = 3
};

static bool (*add_passes)(LLVMTargetMachineRef machine, LLVMPassManagerRef manager, void *out,
                          void *split_dwarf_out, int kind, bool skips_verifier, void *module_info);
static void (*make_stream)(void *self, int descriptor, bool closes, bool is_unbuffered, int kind);
static void (*make_triple)(void *self, const struct twine *text);
static void (*make_library_info)(void *self, const void *triple, int vector_library);
static int null_device;

static void *find_either(const char *name, const char *later_name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    return function ? function : dlsym(RTLD_DEFAULT, later_name);
}

void pipeline_init(void)
{
    add_passes = (__typeof__(add_passes))find_either(ADD_PASSES("17LLVMTargetMachine"),
                                                     ADD_PASSES("24CodeGenTargetMachineImpl"));
    make_library_info = (__typeof__(make_library_info))find_either(LIBRARY_INFO "E", LIBRARY_INFO
                                                                   "ENS_13VectorLibraryE");
    make_stream = (__typeof__(make_stream))dlsym(
        RTLD_DEFAULT, "_ZN4llvm14raw_fd_ostreamC1EibbNS_11raw_ostream11OStreamKindE");
    make_triple = (__typeof__(make_triple))dlsym(RTLD_DEFAULT, "_ZN4llvm6TripleC1ERKNS_5TwineE");
    null_device = open("/dev/null", O_WRONLY);
}

bool pipeline_serves(LLVMTargetMachineRef machine)
{
    if (!add_passes || !make_library_info || !make_stream || !make_triple || null_device < 0)
        return false;
    void *const *methods = *(void *const **)machine;
    for (size_t i = 0; i < METHODS_SEARCHED; i++) {
        if (methods[i] == (void *)add_passes)
            return true;
    }
    return false;
}

LLVMPassManagerRef pipeline_new(LLVMTargetMachineRef machine, const char *triple,
                                LLVMCodeGenFileType kind)
{
    struct {
        char triple[OBJECT_BYTES], library_info[OBJECT_BYTES], stream[OBJECT_BYTES];
    } *objects = malloc(sizeof *objects);
    make_triple(objects->triple, &(struct twine){triple, {0}, TWINE_C_STRING, TWINE_EMPTY});
    make_library_info(objects->library_info, objects->triple, 0);
    make_stream(objects->stream, null_device, false, false, 0);
    LLVMPassManagerRef manager = llvm.CreatePassManager();
    llvm.AddTargetLibraryInfo((LLVMTargetLibraryInfoRef)objects->library_info, manager);
    return add_passes(machine, manager, objects->stream, NULL, kind, false, NULL) ? NULL : manager;
}
